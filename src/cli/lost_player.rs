//! What to tell a user who asks about a player whom only a backup has.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::shell::{option, quoted_path};
use crate::jobs::Backups;
use crate::world::{Input, LevelDat, PlayerLookupError};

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
        for backup in backups.of(Some(world)) {
            let players =
                backup.world().map(|it| it.players(&LevelDat::default(), &mut Vec::new()));
            if !players.iter().flatten().any(|player| player.is_called(wanted)) {
                continue;
            }
            let mut words = vec!["chunkpkt repair".to_owned(), quoted_path(world.folder.path())];
            words.push(format!("{} --restore", option("--player", wanted)));
            words.extend(paths.iter().map(|path| format!("--from {}", quoted_path(path))));
            bail!(
                "the file of {wanted} is gone from this world, but {} has it; to see the plan for \
                 bringing it back, run: {}",
                backup.name(),
                words.join(" ")
            );
        }
    }
    Ok(())
}
