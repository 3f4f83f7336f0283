//! Mending the id map in `level.dat`. Every other tag of the file keeps its bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::RepairError;
use super::action::{Action, ActionKind, some_of};
use super::backup::Backups;
use super::level::read_level;
use super::patch::Patch;
use crate::nbt::{Compound, Splice, kind};
use crate::store::{PathKind, StorePath, identify};
use crate::support::words::{count, excerpt};
use crate::world::{IdKind, IdMap, LevelDat, World, read_document};

/// What an entry of the map is for.
type Name = (IdKind, String);

/// The changes to a map that has broken entries.
#[derive(Default)]
pub(super) struct IdMend {
    /// Each with the file that it comes from.
    new_ids: BTreeMap<Name, (i32, String)>,
    /// The entries that are still broken after that, with their ids.
    pub unmended: BTreeMap<Name, i32>,
}

fn entries(map: &IdMap) -> impl Iterator<Item = (Name, i32)> {
    [IdKind::Block, IdKind::Item]
        .into_iter()
        .flat_map(|kind| map.iter(kind).map(move |(id, name)| ((kind, name.into_owned()), id)))
}

/// The entries that have a part in a conflict. Of two that share an id, either may be wrong.
fn broken_names(map: &IdMap) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for conflict in map.conflicts() {
        names.extend(conflict.taken_by.map(|other| (conflict.kind, other)));
        names.insert((conflict.kind, conflict.name));
    }
    names
}

impl IdMend {
    /// Looks for the right ids in `level.dat_old`, then in each dimension's copy, then in the
    /// backups.
    pub fn plan(map: &IdMap, world: &World, backups: &Backups) -> Result<Self, RepairError> {
        let mut mend = Self::default();
        let broken = broken_names(map);
        if broken.is_empty() {
            return Ok(mend);
        }
        let sound = BTreeMap::from_iter(entries(map).filter(|(name, _)| !broken.contains(name)));
        let mut taken = BTreeSet::from_iter(sound.iter().map(|((kind, _), &id)| (*kind, id)));
        // Returns something once every broken entry has an id.
        let mut take_from = |file: StorePath| {
            let other = read_level(&file)?.ids;
            let broken_there = broken_names(&other);
            let mut sound_there = entries(&other).filter(|(name, _)| !broken_there.contains(name));
            if sound_there.any(|(name, id)| sound.get(&name).is_some_and(|&own| own != id)) {
                return None;
            }
            for (name, id) in entries(&other) {
                let is_wanted = broken.contains(&name) && !mend.new_ids.contains_key(&name);
                if is_wanted && !broken_there.contains(&name) && taken.insert((name.0, id)) {
                    mend.new_ids.insert(name, (id, file.to_string()));
                }
            }
            if mend.new_ids.len() == broken.len() { Some(()) } else { None }
        };
        let copies_in = |world: &World| {
            let folders = world.folder.subfolders().into_iter();
            let of_dimensions = folders.map(|folder| folder.join("level.dat"));
            [world.old_level_file()].into_iter().chain(of_dimensions)
        };
        if copies_in(world).find_map(&mut take_from).is_none() {
            backups.find_map(|_, theirs| {
                [theirs.level_file()].into_iter().chain(copies_in(theirs)).find_map(&mut take_from)
            })?;
        }
        // One of two that shared an id keeps it if the other has moved, or else if it comes first.
        for (name, id) in entries(map) {
            let is_open = broken.contains(&name) && !mend.new_ids.contains_key(&name);
            if is_open && (id < 0 || map.is_blocked(id) || !taken.insert((name.0, id))) {
                mend.unmended.insert(name, id);
            }
        }
        Ok(mend)
    }

    /// With `drops_lost`, the entries that stay broken are removed.
    pub fn write_to(
        mut self,
        patch: &mut Patch,
        file: &StorePath,
        map: &IdMap,
        drops_lost: bool,
    ) -> Result<(), RepairError> {
        let stored = BTreeSet::from_iter(entries(map));
        self.new_ids.retain(|name, &mut (id, _)| {
            map.is_blocked(id) || !stored.contains(&(name.clone(), id))
        });
        if !drops_lost {
            self.unmended.clear();
        }
        let actions = self.actions();
        if actions.is_empty() {
            return Ok(());
        }
        let edited = edit_forge_tag(&patch.current(file), |splice, forge| {
            let mut new_ids = Vec::new();
            splice.retain(forge, "ItemData", |entry| {
                let Some(name) = name_of(entry) else { return true };
                new_ids.extend(self.new_ids.get(&name).map(|&(id, _)| (entry, id)));
                !self.unmended.contains_key(&name)
            });
            for &(entry, id) in &new_ids {
                splice.set_int(entry, "V", id);
            }
            if new_ids.iter().any(|&(_, id)| map.is_blocked(id)) {
                let blocked = forge.int_array("BlockedItemIds").into_iter().flatten();
                let is_free = |id: &i32| new_ids.iter().all(|(_, given)| given != id);
                splice.set_int_array(
                    forge,
                    "BlockedItemIds",
                    &Vec::from_iter(blocked.filter(is_free)),
                );
            }
        });
        match edited {
            Some(nbt) => patch.put_nbt(file, &nbt, actions),
            None => Ok(()),
        }
    }

    fn actions(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        for ((kind, name), (id, source)) in &self.new_ids {
            let what = format!("Give the {kind} {} the id {id}, as in {source}.", excerpt(name));
            actions.push(Action::new(ActionKind::MendIds, what, Action::FREE));
        }
        for ((kind, name), id) in &self.unmended {
            let name = excerpt(name);
            let what = format!("Remove the {kind} {name}, whose id is {id}, from the id map.");
            let cost = format!(
                "Forge gives it a new id, so any {name} that is stored in the world vanishes or \
                 turns into something else."
            );
            actions.push(Action::new(ActionKind::MendIds, what, cost));
        }
        actions
    }
}

/// The first character of its key says what it names.
fn name_of(entry: Compound) -> Option<Name> {
    let key = entry.string("K")?;
    match key.split_at_checked(1)? {
        ("\u{1}", name) => Some((IdKind::Block, name.into())),
        ("\u{2}", name) => Some((IdKind::Item, name.into())),
        _ => None,
    }
}

/// The NBT of a `level.dat` after `edit`; `None` if it has no map in the form of 1.7.10.
fn edit_forge_tag(
    file: &StorePath,
    edit: impl for<'a> FnOnce(&mut Splice<'a>, Compound<'a>),
) -> Option<Vec<u8>> {
    let edited = read_document(file, |nbt| {
        let forge = Compound::parse(nbt)?.compound("FML");
        Ok(forge.filter(|forge| forge.get("ItemData").is_some()).map(|forge| {
            let mut splice = Splice::new(nbt);
            edit(&mut splice, forge);
            splice.finish()
        }))
    });
    edited.ok().flatten()
}

/// Gives `level.dat` the map of `source`, which is a `level.dat` or a world. Returns whether that
/// changes anything.
pub(super) fn replace_map(
    world: &World,
    source: &Path,
    patch: &mut Patch,
) -> Result<bool, RepairError> {
    let refused = |cause| RepairError::NoIdMap { file: source.to_owned(), cause };
    let file = match identify(source).map_err(|error| RepairError::reading(source, error))? {
        (folder, PathKind::Folder) => folder.join("level.dat"),
        (file, _) => file,
    };
    let nbt = read_document(&file, |nbt| Ok(nbt.to_vec())).unwrap_or_default();
    let other = LevelDat::parse(&nbt).map_err(|_| refused("it cannot be read as a level.dat"))?;
    let their_forge = Compound::parse(&nbt).ok().and_then(|root| root.compound("FML"));
    let their_forge =
        their_forge.filter(|forge| other.has_id_map && forge.get("ItemData").is_some());
    let their_forge = their_forge.ok_or_else(|| refused("it has no map of Forge for 1.7.10"))?;
    if !other.ids.conflicts().is_empty() {
        return Err(refused("its own map is broken"));
    }
    let rows = Vec::from_iter(their_forge.compounds("ItemData").map(|row| row.document_parts()[1]));
    let blocked = Vec::from_iter(their_forge.int_array("BlockedItemIds").into_iter().flatten());

    let mut has_changed = false;
    for (target, is_spare) in [(world.level_file(), false), (world.old_level_file(), true)] {
        let current = patch.current(&target);
        let level = read_level(&current);
        // The game falls back on level.dat_old, which must not bring the wrong ids back.
        if is_spare && level.as_ref().is_none_or(|old| other.ids.shifted_since(&old.ids).is_empty())
        {
            continue;
        }
        let level = level.ok_or(RepairError::NoLevelForIds)?;
        if level.ids == other.ids {
            continue;
        }
        let edited = edit_forge_tag(&current, |splice, forge| {
            splice.set_list(forge, "ItemData", kind::COMPOUND, &rows);
            if !blocked.is_empty() || forge.get("BlockedItemIds").is_some() {
                splice.set_int_array(forge, "BlockedItemIds", &blocked);
            }
        });
        let action = replacement(&level, &other, &file);
        patch.put_nbt(&target, &edited.ok_or(RepairError::NoLevelForIds)?, vec![action])?;
        has_changed = true;
    }
    Ok(has_changed)
}

fn replacement(level: &LevelDat, other: &LevelDat, source: &StorePath) -> Action {
    let shifted = count(level.ids.shifted_since(&other.ids).len(), "name");
    let what = format!("Take the id map from {source}, which gives {shifted} another id.");
    let mut cost = String::from(
        "What was placed or picked up while the present map was in use turns into whatever has \
         its id in that one.",
    );
    let known = BTreeSet::from_iter(entries(&other.ids).map(|(name, _)| name));
    let unknown = entries(&level.ids).filter(|(name, _)| !known.contains(name));
    let unknown = Vec::from_iter(unknown.map(|((_, name), _)| excerpt(&name)));
    if !unknown.is_empty() {
        cost += &format!(
            " Forge gives new ids to what that map lacks ({}), so what is stored of those is lost.",
            some_of(&unknown)
        );
    }
    if level.seed.zip(other.seed).is_some_and(|(own, other)| own != other) {
        cost += " That file has another seed, so make sure that it is of this world.";
    }
    Action::new(ActionKind::ReplaceIds, what, cost)
}
