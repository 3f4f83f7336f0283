//! What to tell a user who asks about a player whom only a backup has.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::repair_command::command_for_player;
use crate::finding::PlayerRequest;
use crate::jobs::Backups;
use crate::world::{Input, PlayerLookupError};

/// Fails, with the command that restores them, if the player is in one of the backups at `paths`
/// and not in `input`.
pub fn refuse_if_only_in_a_backup(wanted: &str, input: &Input, paths: &[PathBuf]) -> Result<()> {
    if paths.is_empty()
        || !matches!(input.find_player(wanted), Err(PlayerLookupError::Unknown { .. }))
    {
        return Ok(());
    }
    let backups = Backups::open(paths, input)?;
    for world in input.worlds() {
        let mut of_world = backups.of(Some(world)).iter();
        if let Some(backup) = of_world.find(|it| it.player_called(wanted).is_some()) {
            bail!(
                "the file of {wanted} is gone from this world, but {} has it; to see the plan for \
                 bringing it back, run: {}",
                backup.name(),
                command_for_player(
                    Some(world.folder.path()),
                    wanted,
                    PlayerRequest::Restore,
                    paths
                )
            );
        }
    }
    Ok(())
}
