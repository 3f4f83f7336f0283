//! Mending a `level.dat` that the game cannot read.

use super::action::{Action, ActionKind};
use super::backup::Backups;
use super::patch::Patch;
use super::recover::recover_dat;
use super::{RepairError, files};
use crate::chunk::Counter;
use crate::jobs::doctor::{LevelState, level_state};
use crate::nbt::Compound;
use crate::store::StorePath;
use crate::support::words::count;
use crate::world::{Dimension, LevelDat, World, read_document};

/// Enough to meet a mod's ore, in a world that has any.
const SAMPLED_CHUNKS: usize = 64;

/// What tells one save of a world from another.
#[derive(Default)]
pub(super) struct SaveInfo {
    pub name: Option<String>,
    pub seed: Option<i64>,
    pub has_id_map: bool,
    time: i64,
    /// By the clock, in milliseconds.
    last_played: i64,
}

impl SaveInfo {
    /// From its `level.dat`, or else from the one before.
    pub fn of(world: &World) -> Self {
        let info = Self::read(&world.level_file()).or_else(|| Self::read(&world.old_level_file()));
        info.unwrap_or_default()
    }

    fn read(file: &StorePath) -> Option<Self> {
        let read = read_document(file, |nbt| {
            let LevelDat { name, seed, has_id_map, time, .. } = LevelDat::parse(nbt)?;
            let data = Compound::parse(nbt)?.compound("Data");
            let last_played = data.map(|data| data.integer("LastPlayed").unwrap_or(0));
            Ok(last_played.map(|last_played| Self { name, seed, has_id_map, time, last_played }))
        });
        read.ok().flatten()
    }

    /// Greater for a later save. The tick count alone would mislead after a roll-back.
    pub fn recency(&self) -> (i64, i64) {
        (self.last_played, self.time)
    }
}

/// `None` unless it is a `level.dat` that can be read here, gzipped or not.
pub(super) fn read_level(file: &StorePath) -> Option<LevelDat> {
    read_document(file, LevelDat::parse).ok().filter(|level| level.has_data)
}

/// A world's `level.dat`, or else the one before.
pub(super) fn readable_level(world: &World) -> Option<LevelDat> {
    read_level(&world.level_file()).or_else(|| read_level(&world.old_level_file()))
}

/// A file that could take the place of `level.dat`.
struct Candidate {
    file: StorePath,
    save: SaveInfo,
    has_sound_ids: bool,
    caveat: &'static str,
}

/// How a `level.dat` that the game cannot read is mended.
pub(super) enum LevelMend {
    FromOwnData(Vec<u8>, Action),
    FromCopy(StorePath, Action),
}

/// `None` if it needs no mend, or if there is none. With `is_lost`, a missing file needs one.
pub(super) fn plan(
    world: &World,
    dimensions: &[&Dimension],
    backups: &Backups,
    is_lost: bool,
) -> Result<Option<LevelMend>, RepairError> {
    let file = world.level_file();
    match level_state(&file) {
        LevelState::Unreadable(_) => {}
        LevelState::Missing if is_lost => {}
        _ => return Ok(None),
    }
    if let Some((nbt, fixes)) = recover_dat(&file)
        && LevelDat::parse(&nbt).is_ok_and(|level| level.has_data)
    {
        return Ok(Some(LevelMend::FromOwnData(nbt, files::mend_action("level.dat", &fixes))));
    }
    let mut candidates = Vec::from_iter(candidate(world.old_level_file(), ""));
    backups.find_map(|backup, theirs| {
        let own_files = [theirs.level_file(), theirs.old_level_file()].into_iter();
        candidates.extend(own_files.filter_map(|file| candidate(file, backup.identity_caveat())));
        None::<()>
    })?;
    if candidates.iter().any(|candidate| candidate.save.has_id_map) || is_modded(world, dimensions)
    {
        candidates.retain(|candidate| candidate.save.has_id_map);
    }
    // Of equals, the first.
    let rank = |candidate: &Candidate| (candidate.has_sound_ids, candidate.save.recency());
    let Some(best) = candidates.into_iter().rev().max_by_key(rank) else { return Ok(None) };
    let what = format!("Replace level.dat with {}.", best.file);
    let action = Action::new(ActionKind::ReplaceLevel, what, cost(world, &best));
    Ok(Some(LevelMend::FromCopy(best.file, action)))
}

impl LevelMend {
    pub fn write_to(self, patch: &mut Patch, file: &StorePath) -> Result<(), RepairError> {
        match self {
            Self::FromOwnData(nbt, action) => patch.put_nbt(file, &nbt, vec![action]),
            Self::FromCopy(source, action) => patch.copy(file, &source, action),
        }
    }
}

fn candidate(file: StorePath, caveat: &'static str) -> Option<Candidate> {
    let has_sound_ids = match level_state(&file) {
        LevelState::Sound => true,
        LevelState::BrokenIds(_) => false,
        LevelState::Missing | LevelState::Unreadable(_) => return None,
    };
    Some(Candidate { save: SaveInfo::read(&file)?, file, has_sound_ids, caveat })
}

/// Whether anything but its `level.dat` shows that Forge has run the world.
fn is_modded(world: &World, dimensions: &[&Dimension]) -> bool {
    let has_map = |folder: &StorePath| {
        read_level(&folder.join("level.dat")).is_some_and(|level| level.has_id_map)
    };
    let has_modded_blocks = |dimension: &&Dimension| {
        let mut reader = dimension.reader();
        let mut counter = Counter::default();
        dimension.chunks().flatten().take(SAMPLED_CHUNKS).any(|pos| match reader.read(pos) {
            Ok(Some(chunk)) => counter.census(&chunk).any(|(id, _)| id.0 > u8::MAX.into()),
            _ => false,
        })
    };
    !world.folder.join("forcedchunks.dat").is_missing()
        || world.folder.subfolders().iter().any(has_map)
        || dimensions.iter().any(has_modded_blocks)
}

fn cost(world: &World, source: &Candidate) -> String {
    let mut cost = format!(
        "The world's time, weather, spawn point and game rules go back to that save, made after {} \
         of play.",
        count(source.save.time / 72_000, "hour")
    );
    let has_owner = read_level(&source.file).is_some_and(|level| level.player.is_some());
    if has_owner && world.properties_file().is_missing() {
        cost += " So do the inventory and the position of the world's owner.";
    }
    if source.save.has_id_map {
        cost += " The blocks and items of any mod that was added since get new ids, which can turn \
                 those that are stored into others.";
    }
    cost + source.caveat
}
