//! Changing the id map in `level.dat`. Every other tag of the file keeps its bytes.

use std::collections::BTreeSet;
use std::path::Path;

use super::patch::Patch;
use crate::jobs::repair::action::{Action, Change, IdEntry};
use crate::jobs::repair::decide::ids::IdMend;
use crate::jobs::repair::error::{Refusal, RepairError};
use crate::jobs::repair::holdings::LostContents;
use crate::nbt::{Compound, kind};
use crate::store::{PathKind, StorePath, identify};
use crate::world::{IdKind, IdMap, LevelDat, World, read_document, read_level};

/// The tag of a `level.dat` that has the map in the form of 1.7.10.
fn forge_tag(root: Compound<'_>) -> Option<Compound<'_>> {
    root.compound("FML").filter(|forge| forge.get("ItemData").is_some())
}

/// Whether a row of the map is for the block or the item that `entry` is for. The first character
/// of the row's key says which of the two it names.
fn is_row_of(row: Compound, entry: &IdEntry) -> bool {
    let prefix = match entry.kind {
        IdKind::Block => '\u{1}',
        IdKind::Item => '\u{2}',
    };
    row.string("K").is_some_and(|key| key.strip_prefix(prefix) == Some(&entry.name))
}

/// Gives entries their new ids, and removes those that `mend` has as unmended.
pub fn change_entries(world: &World, mend: IdMend, patch: &mut Patch) -> Result<(), RepairError> {
    let IdMend { given, unblocked, unmended } = mend;
    if given.is_empty() && unblocked.is_empty() && unmended.is_empty() {
        return Ok(());
    }
    let edited = patch.edit_nbt(&world.level_file(), |splice, root, _| {
        let forge = forge_tag(root)?;
        let mut new_ids = Vec::new();
        splice.retain(forge, "ItemData", |row| {
            let new_entry = given.iter().find(|(entry, _)| is_row_of(row, entry));
            new_ids.extend(new_entry.map(|(entry, _)| (row, entry.id)));
            !unmended.iter().any(|entry| is_row_of(row, entry) && row.int("V") == Some(entry.id))
        });
        for (row, id) in new_ids {
            splice.set_int(row, "V", id);
        }
        let in_use = given.iter().map(|(entry, _)| entry).chain(&unblocked);
        let in_use = BTreeSet::from_iter(in_use.map(|entry| entry.id));
        let mut blocked = Vec::from_iter(forge.int_array("BlockedItemIds").into_iter().flatten());
        if blocked.iter().any(|id| in_use.contains(id)) {
            blocked.retain(|id| !in_use.contains(id));
            splice.set_int_array(forge, "BlockedItemIds", &blocked);
        }
        let changes = (given.into_iter().map(|(entry, source)| Change::GiveId { entry, source }))
            .chain(unblocked.into_iter().map(Change::UnblockId))
            .chain(unmended.into_iter().map(Change::RemoveId));
        Some(changes.map(|change| Action::on_file(change, LostContents::NOTHING)).collect())
    });
    edited.map(drop)
}

/// Gives `level.dat` the map of `source`, which is a `level.dat` or a world. Returns whether that
/// changes anything.
pub fn replace_map(world: &World, source: &Path, patch: &mut Patch) -> Result<bool, RepairError> {
    let refused = |cause| Refusal::NoIdMap { file: source.to_owned(), cause };
    let file = match identify(source).map_err(|error| RepairError::reading(source, error))? {
        (folder, PathKind::Folder) => folder.join("level.dat"),
        (file, _) => file,
    };
    let (nbt, other) = read_document(&file, |nbt| Ok((nbt.to_vec(), LevelDat::parse(nbt)?)))
        .map_err(|_| refused("it cannot be read as a level.dat"))?;
    let their_forge = Compound::parse(&nbt).ok().and_then(forge_tag).filter(|_| other.has_id_map);
    let their_forge = their_forge.ok_or_else(|| refused("it has no map of Forge for 1.7.10"))?;
    if !other.ids.conflicts().is_empty() {
        return Err(refused("its own map is broken").into());
    }
    let rows = Vec::from_iter(their_forge.compounds("ItemData").map(|row| row.document_parts()[1]));
    let blocked = Vec::from_iter(their_forge.int_array("BlockedItemIds").into_iter().flatten());

    let mut has_changed = false;
    for (target, is_spare) in [(world.level_file(), false), (world.old_level_file(), true)] {
        let level = read_level(&patch.current(&target));
        // The game falls back on level.dat_old, which must not bring the wrong ids back.
        if is_spare && level.as_ref().is_none_or(|old| other.ids.shifted_since(&old.ids).is_empty())
        {
            continue;
        }
        let level = level.ok_or(Refusal::NoLevelForIds)?;
        if level.ids == other.ids {
            continue;
        }
        let is_edited = patch.edit_nbt(&target, |splice, root, _| {
            let forge = forge_tag(root)?;
            splice.set_list(forge, "ItemData", kind::COMPOUND, &rows);
            if !blocked.is_empty() || forge.get("BlockedItemIds").is_some() {
                splice.set_int_array(forge, "BlockedItemIds", &blocked);
            }
            Some(vec![Action::on_file(replacement(&level, &other, &file), LostContents::NOTHING)])
        })?;
        if !is_edited {
            return Err(Refusal::NoLevelForIds.into());
        }
        has_changed = true;
    }
    Ok(has_changed)
}

fn replacement(level: &LevelDat, other: &LevelDat, source: &StorePath) -> Change {
    let names = |map: &IdMap| {
        let of_kind = |kind| map.iter(kind).map(|(_, name)| name.into_owned());
        BTreeSet::from_iter(of_kind(IdKind::Block).chain(of_kind(IdKind::Item)))
    };
    Change::ReplaceIds {
        source: source.to_string(),
        shifted: level.ids.shifted_since(&other.ids).len(),
        unknown: names(&level.ids).difference(&names(&other.ids)).cloned().collect(),
        has_other_seed: level.seed.zip(other.seed).is_some_and(|(own, other)| own != other),
    }
}
