//! Players whose file is gone, or the ground that they stood on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::WorldLosses;
use crate::chunk::RegionPos;
use crate::finding::{Code, Finding, Findings, Level, Place};
use crate::jobs::backups::Backup;
use crate::jobs::doctor::Whereabouts;
use crate::store::StorePath;
use crate::world::{Input, LevelDat, Player, World};

/// A player whom a backup has, and the world lacks.
#[derive(Clone, Debug)]
pub(crate) struct LostPlayer {
    /// The folder of the world.
    pub world: PathBuf,
    /// Where their file belongs in the world.
    pub file: StorePath,
    /// The player in the newest backup in which their file is sound.
    pub in_backup: Player,
}

/// Adds them to `findings` too.
pub(super) fn find(world: &World, backups: &[Backup], findings: &mut Findings) -> Vec<LostPlayer> {
    let mut lost = Vec::new();
    if backups.is_empty() {
        return lost;
    }
    // The owner of a single-player world has a save in `level.dat`, with or without a file.
    let present = world.players(&world.level(), &mut Vec::new());
    let mut known_uuids = BTreeSet::from_iter(present.iter().filter_map(|player| player.uuid));
    let mut known_files = BTreeSet::new();
    // From 1.7.6 on, the game moves the files that are named after players to this folder.
    let goes_by_uuids = world.players_folder().name() == "playerdata";
    for backup in backups {
        let Some(theirs) = backup.world() else { continue };
        let folder = world.folder.join(theirs.players_folder().name());
        for player in theirs.players(&LevelDat::default(), &mut Vec::new()) {
            if player.uuid.map_or(goes_by_uuids, |uuid| known_uuids.contains(&uuid)) {
                continue;
            }
            let file = folder.join(player.file.name());
            if file.is_missing() && player.read(|_| ()).is_ok() && known_files.insert(file.name()) {
                known_uuids.extend(player.uuid);
                let message = "A backup has a player whose file is gone from the world. They start \
                               afresh at their next login, with nothing.";
                let detail = format!("{}, who is in {}", player.label(), backup.name());
                let place = Place::in_file(file.path()).with_detail(detail);
                findings.push(Finding::new(Code::PlayerLost, message).at(place));
                let world = world.folder.path().to_owned();
                lost.push(LostPlayer { world, file, in_backup: player });
            }
        }
    }
    lost
}

/// A finding for each player who is saved where there is no chunk, unless a backup has shown that
/// chunk to be lost. The game saves the chunks around a player along with them.
pub(in crate::jobs::doctor) fn without_ground(
    input: &Input,
    players: &[Whereabouts],
    losses: &WorldLosses,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for dimension in input.dimensions().iter().filter(|it| it.has_all_files(input)) {
        let is_here = |player: &&Whereabouts| player.dimension.as_deref() == Some(dimension.name());
        let mut players = Vec::from_iter(players.iter().filter(is_here));
        players.sort_by_key(|player| RegionPos::of(player.pos.chunk()));
        let mut reader = dimension.reader();
        for Whereabouts { name, pos, .. } in players {
            let chunk = pos.chunk();
            let missing = losses.missing_slots(dimension.name(), chunk);
            if input.only.as_ref().is_none_or(|only| only.contains(&chunk))
                && !missing.is_some_and(|slots| slots.contains(chunk.slot()))
                && matches!(reader.find(chunk), Ok(None))
            {
                let message = "There is no chunk where a player is saved, so terrain that they knew \
                               has been deleted or lost. The game generates it anew as they log in.";
                let place =
                    dimension.place(Some(chunk)).with_detail(format_args!("{name} is at {pos}"));
                findings.push(
                    Finding::new(Code::ChunksLost, message).with_level(Level::Warning).at(place),
                );
            }
        }
    }
    findings
}
