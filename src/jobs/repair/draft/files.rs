//! A world's other files, such as `data/villages.dat` and those of mods.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use super::patch::Patch;
use crate::finding::Request;
use crate::jobs::repair::action::{Action, Change, FileReason, Holder};
use crate::jobs::repair::edit::stacks::StackRemovals;
use crate::jobs::repair::error::{Refusal, RepairError};
use crate::jobs::repair::survey::copies::BackupCopies;
use crate::store::StorePath;
use crate::world::{FileDamage, LevelDat, World};

/// Takes each damaged file from its newest sound copy, if it has one.
pub fn restore_damaged(
    world: &World,
    damaged: &[(StorePath, FileDamage)],
    copies: &mut BackupCopies,
    patch: &mut Patch,
) -> Result<(), RepairError> {
    for (file, damage) in damaged {
        if let Some((copy, origin)) = copies.other_file(world, file) {
            let reason = FileReason::Damaged(*damage);
            patch.copy(file, &copy, Change::RestoreFile { origin, reason })?;
        }
    }
    Ok(())
}

/// Carries out the requests to remove a stack from a file.
pub fn remove_items(
    world: &World,
    level: &LevelDat,
    requests: &[Request],
    patch: &mut Patch,
) -> Result<(), RepairError> {
    let mut removals = BTreeMap::<&str, StackRemovals>::new();
    for (index, request) in requests.iter().enumerate() {
        if let Request::RemoveFileItem(name, path) = request {
            removals.entry(name).or_default().add(index, path);
        }
    }
    for (name, stacks) in removals {
        let is_inside = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        let file = world.folder.join(name);
        if !is_inside || !remove_from_file(&file, Holder::File, &stacks, level, patch)? {
            return Err(Refusal::NoSuchFile(name.into()).into());
        }
    }
    Ok(())
}

/// Removes stacks from the root of a file. Returns whether the file could be read.
pub fn remove_from_file(
    file: &StorePath,
    holder: Holder,
    stacks: &StackRemovals,
    level: &LevelDat,
    patch: &mut Patch,
) -> Result<bool, RepairError> {
    patch.edit_nbt(file, |splice, root, remarks| {
        let removed = stacks.apply(splice, root, &holder, level, &mut remarks.matched).into_iter();
        Some(removed.map(|(change, loses)| Action::on_file(change, loses)).collect())
    })
}
