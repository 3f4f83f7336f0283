//! Mending a world's small files: `level.dat`, and its players.

use super::RepairError;
use super::action::{Action, Mend};
use super::backup::{Backup, counterpart};
use super::patch::Patch;
use crate::finding::Findings;
use crate::jobs::doctor::{LevelState, level_state};
use crate::jobs::renamed::Renames;
use crate::region::ChunkError;
use crate::support::words::count;
use crate::world::{Input, LevelDat, World, read_document};

/// Replaces a `level.dat` that stops the server, and returns the one that the world will have.
pub(super) fn mend_level(
    world: &World,
    backups: &[Input],
    patch: &mut Patch,
) -> Result<LevelDat, RepairError> {
    let (file, old, current) = (world.level_file(), world.old_level_file(), world.read_level());
    let is_broken = match level_state(&file) {
        LevelState::Sound => false,
        LevelState::Missing => !old.is_missing(),
        LevelState::Unreadable(_) | LevelState::BrokenIds(_) => true,
    };
    let theirs = backups.iter().filter_map(|backup| counterpart(backup, Some(world)));
    let mut candidates = [old]
        .into_iter()
        .chain(theirs.flat_map(|world| [world.level_file(), world.old_level_file()]));
    let source = if is_broken {
        candidates.find(|file| matches!(level_state(file), LevelState::Sound))
    } else {
        None
    };
    let Some(source) = source else { return Ok(current) };

    let level = read_document(&source, LevelDat::parse)
        .map_err(|damage| ChunkError::of_file(source.path(), damage))?;
    let mut cost = String::from("The world's time, weather and game rules go back to that save.");
    let renames = Renames::between(&current, &level);
    let mut lost = renames.all().filter(|renamed| renamed.id >= 0 && renamed.old.is_some());
    if let Some(first) = lost.next() {
        let first = first.describe(["level.dat", "the new one"]);
        cost += &format!(" It names {} otherwise: {first}.", count(1 + lost.count(), "id"));
    }
    patch.copy(
        &file,
        &source,
        Action::new(Mend::ReplaceLevel, None, format!("Replace level.dat with {source}."), cost),
    )?;
    Ok(level)
}

/// Restores each player whose file cannot be read from the first backup that has a sound one.
pub(super) fn mend_players(
    world: &World,
    backups: &[Backup],
    patch: &mut Patch,
    findings: &mut Findings,
) -> Result<(), RepairError> {
    if backups.is_empty() {
        return Ok(());
    }
    // An empty level leaves out the owner of a single-player world, who has no file to restore.
    let players = |world: &World| world.players(&LevelDat::default(), &mut Vec::new());
    for player in players(world).into_iter().filter(|player| player.read(|_| ()).is_err()) {
        let sound_copy = |backup: &Backup| {
            let copy = players(backup.world?)
                .into_iter()
                .find(|copy| copy.file.name() == player.file.name())?;
            let is_accepted =
                copy.read(|root| backup.accepts_player(root, player.place(), findings)).ok()?;
            is_accepted.then(|| (copy.file, backup.name()))
        };
        if let Some((source, origin)) = backups.iter().find_map(sound_copy) {
            let what = format!("Restore the player {} from {origin}.", player.label());
            let cost = "They are back where they were then, with what they had then.";
            patch.copy(
                &player.file,
                &source,
                Action::new(Mend::RestorePlayer, None, what, cost),
            )?;
        }
    }
    Ok(())
}
