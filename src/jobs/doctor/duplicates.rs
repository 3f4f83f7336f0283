//! One name with several saves. A player's UUID changes with the server's `online-mode`, and they
//! then start afresh while their old file lies unused.

use std::collections::BTreeMap;

use crate::chunk::StoredItem;
use crate::finding::{Code, Finding};
use crate::support::words::{count, excerpt};
use crate::world::{Player, offline_uuid};

/// A finding for each such name, with the players that it is about.
pub(super) fn check<'p>(players: &[&'p Player]) -> Vec<(Vec<&'p Player>, Finding)> {
    let nameless = players.iter().filter(|player| player.name.is_none());
    let mut nameless = BTreeMap::from_iter(nameless.filter_map(|&it| Some((it.uuid?, it))));
    let mut by_name = BTreeMap::<String, Vec<&Player>>::new();
    for &player in players {
        let Some(name) = &player.name else { continue };
        let saves = by_name.entry(name.to_ascii_lowercase()).or_default();
        saves.push(player);
        if !nameless.is_empty() {
            saves.extend(nameless.remove(&offline_uuid(name)));
        }
    }
    let mut found = Vec::new();
    for saves in by_name.into_values().filter(|saves| saves.len() > 1) {
        let message = "One name has several saves, as after a change of online-mode. The player gets \
                       only the one with the UUID that they log in with now. If that is the wrong \
                       one, set online-mode back, or move that file away and give the other its name.";
        let descriptions = Vec::from_iter(saves.iter().map(|save| describe(save)));
        let detail = format!("{} has {}", excerpt(saves[0].label()), descriptions.join("; and "));
        let place = saves[0].place().with_detail(detail);
        found.push((saves, Finding::new(Code::PlayerDuplicated, message).at(place)));
    }
    found
}

fn describe(save: &Player) -> String {
    let mut text = save.uuid.map_or_else(|| save.file.name(), |uuid| uuid.to_string());
    if let Some(saved) = save.file.modified() {
        text += &format!(", saved {}", saved.strftime("%Y-%m-%d %H:%M"));
    }
    let stacks = save.read(|root| {
        let mut stacks = 0;
        StoredItem::find_all(root, |item| stacks += u64::from(item.amount().is_some()));
        stacks
    });
    match stacks {
        Ok(stacks) => format!("{text}, with {}", count(stacks, "stack")),
        Err(_) => format!("{text}, which cannot be read"),
    }
}
