//! Who connected, to what, and how it ended.

use serde::Serialize;

use crate::capture::Conversation;
use crate::cli::render::units::{self, or_blank};
use crate::cli::render::{Page, Table, row};
use crate::jobs::replay::Replay;
use crate::support::words::{Grouped, list};
use crate::world::Mod;

const SHOWN_CONNECTIONS: usize = 20;
const SHOWN_MODS: usize = 8;

#[derive(Serialize)]
pub struct About<'a> {
    /// Empty for a stream that is no capture.
    connections: Vec<Listed<'a>>,
    player: Option<&'a str>,
    mods: &'a [Mod],
    dimension: Option<i32>,
    disconnect: Option<&'a str>,
    lost_bytes: u64,
}

#[derive(Serialize)]
struct Listed<'a> {
    number: usize,
    #[serde(flatten)]
    conversation: &'a Conversation,
    decoded: bool,
}

impl<'a> About<'a> {
    pub fn of(Replay { stream, connection, .. }: &'a Replay) -> Self {
        let (mut connections, mut player) = (Vec::new(), connection.player());
        if let Some(capture) = &stream.capture {
            for (index, conversation) in capture.conversations.iter().enumerate() {
                let decoded = index == capture.chosen;
                connections.push(Listed { number: index + 1, conversation, decoded });
            }
            player = player.or(capture.conversations[capture.chosen].player.as_deref());
        }
        Self {
            player,
            connections,
            mods: &connection.mods,
            dimension: connection.dimension(),
            disconnect: connection.disconnect(),
            lost_bytes: stream.lost_bytes(),
        }
    }
}

pub fn table(page: &mut Page, about: &About) {
    if about.connections.len() > 1 {
        page.table(connections(&about.connections));
    }
    let decoded = about.connections.iter().find(|listed| listed.decoded);
    let ends = decoded.map(|Listed { number, conversation, .. }| {
        let ends = format!("{} to {}", conversation.client, conversation.server);
        match about.connections.len() {
            1 => ends,
            all => format!("{ends} ({number} of {all}; --connection picks another)"),
        }
    });
    let fields = [
        ("connection", ends),
        ("player", about.player.map(String::from)),
        ("mods", if about.mods.is_empty() { None } else { Some(mods(about.mods)) }),
        ("dimension", about.dimension.map(|number| number.to_string())),
        ("disconnected", about.disconnect.map(String::from)),
    ];
    page.fields(fields.into_iter().filter_map(|(name, value)| Some((name, value?))));
}

fn connections(all: &[Listed]) -> Table {
    let row = |Listed { number, conversation: one, decoded }: &Listed| {
        let state = match (decoded, one.is_encrypted) {
            (true, _) => "decoded",
            (_, true) => "encrypted",
            _ => "",
        };
        let player = or_blank(one.player.as_ref());
        row![number, player, one.client, one.server, units::size(one.bytes), state]
    };
    let remainder = |rest: &[Listed]| {
        let bytes = rest.iter().map(|listed| listed.conversation.bytes).sum();
        row!["", format!("({} more)", Grouped(rest.len())), "", "", units::size(bytes)]
    };
    let columns = [">number", "player", "client", "server", ">sent", ""];
    Table::folded(&columns, all, SHOWN_CONNECTIONS, row, remainder)
}

fn mods(all: &[Mod]) -> String {
    let shown = list(all.iter().take(SHOWN_MODS).map(|one| format!("{} {}", one.id, one.version)));
    match all.len().saturating_sub(SHOWN_MODS) {
        0 => shown,
        more => format!("{shown} and {} more; `--format json` lists them all", Grouped(more)),
    }
}
