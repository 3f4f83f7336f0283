//! Looking for what can take the place of a `level.dat` that is damaged, or was made anew.

use crate::chunk::Counter;
use crate::jobs::backups::{Backup, SaveInfo};
use crate::jobs::repair::action::{LevelReplacement, Origin};
use crate::jobs::repair::recover::{Fixes, recover_dat};
use crate::store::StorePath;
use crate::world::{
    Dimension, LevelDat, LevelFile, LevelState, World, is_saved_long_after, level_state, read_level,
};

/// Enough to meet a mod's ore, in a world that has any.
const SAMPLED_CHUNKS: usize = 64;

pub enum LevelSource {
    OwnData(Vec<u8>, Fixes),
    Copy(StorePath, LevelReplacement),
}

/// A file that could take the place of `level.dat`.
struct Candidate {
    file: StorePath,
    save: SaveInfo,
    has_sound_ids: bool,
    has_owner: bool,
    may_be_of_another_world: bool,
    has_original_seed: bool,
}

/// For a `level.dat` that the game cannot read or that is missing. `None` if it is sound, or if
/// nothing can take its place.
pub fn source_for_damaged<'a>(
    world: &World,
    dimensions: impl Iterator<Item = &'a Dimension>,
    backups: &[Backup],
) -> Option<LevelSource> {
    let file = world.level_file();
    if matches!(level_state(&file), LevelState::Sound | LevelState::BrokenIds(_)) {
        return None;
    }
    if let Some((nbt, fixes)) = recover_dat(&file)
        && LevelDat::parse(&nbt).is_ok_and(|level| level.has_data)
    {
        return Some(LevelSource::OwnData(nbt, fixes));
    }
    best(candidates(world, backups), world, dimensions)
}

/// For a `level.dat` that the game has made anew. A later backup may have the new one too, so only
/// a file counts that has the terrain's seed, or has run for much longer.
pub fn source_for_reset<'a>(
    world: &World,
    dimensions: impl Iterator<Item = &'a Dimension>,
    backups: &[Backup],
) -> Option<LevelSource> {
    let time = world.level().time;
    let mut candidates = candidates(world, backups);
    candidates.retain(|it| it.has_original_seed || is_saved_long_after(it.save.time, time));
    best(candidates, world, dimensions)
}

fn candidates(world: &World, backups: &[Backup]) -> Vec<Candidate> {
    let candidate = |file: StorePath, backup: Option<&Backup>| {
        let LevelFile { state, level } = LevelFile::read(&file).ok()?;
        let has_sound_ids = match state {
            LevelState::Sound => true,
            LevelState::BrokenIds(_) => false,
            LevelState::Missing | LevelState::Unreadable(_) => return None,
        };
        Some(Candidate {
            file,
            save: SaveInfo::of(&level),
            has_sound_ids,
            has_owner: level.player.is_some() && world.properties_file().is_missing(),
            may_be_of_another_world: backup.is_some_and(|backup| !backup.is_verified),
            has_original_seed: backup
                .is_some_and(|backup| backup.is_before_reset && backup.save.seed == level.seed),
        })
    };
    let mut candidates = Vec::from_iter(candidate(world.old_level_file(), None));
    for backup in backups {
        let Some(theirs) = backup.world() else { continue };
        let files = [theirs.level_file(), theirs.old_level_file()].into_iter();
        candidates.extend(files.filter_map(|file| candidate(file, Some(backup))));
    }
    candidates
}

/// The newest with a sound id map, or else the newest. A Forge world gets none without a map.
fn best<'a>(
    mut candidates: Vec<Candidate>,
    world: &World,
    dimensions: impl Iterator<Item = &'a Dimension>,
) -> Option<LevelSource> {
    if candidates.iter().any(|it| it.save.has_id_map) || is_modded(world, dimensions) {
        candidates.retain(|it| it.save.has_id_map);
    }
    // `max_by_key` takes the last of equals, and the first is wanted.
    let best =
        candidates.into_iter().rev().max_by_key(|it| (it.has_sound_ids, it.save.recency()))?;
    let Candidate { file, save, has_owner, may_be_of_another_world, .. } = best;
    let origin = Origin { name: file.to_string(), may_be_of_another_world, ..Origin::default() };
    let SaveInfo { time, has_id_map, .. } = save;
    let replacement =
        LevelReplacement { origin, time, has_owner, has_id_map, saved_since_reset: None };
    Some(LevelSource::Copy(file, replacement))
}

/// Whether anything but its `level.dat` shows that Forge has run the world.
fn is_modded<'a>(world: &World, mut dimensions: impl Iterator<Item = &'a Dimension>) -> bool {
    let has_modded_blocks = |dimension: &Dimension| {
        let mut reader = dimension.reader();
        let mut counter = Counter::default();
        dimension.chunks().flatten().take(SAMPLED_CHUNKS).any(|pos| match reader.read(pos) {
            Ok(Some(chunk)) => counter.census(&chunk).any(|(id, _)| id.0 > u8::MAX.into()),
            _ => false,
        })
    };
    !world.folder.join("forcedchunks.dat").is_missing()
        || world.level_copies().any(|file| read_level(&file).is_some_and(|it| it.has_id_map))
        || dimensions.any(has_modded_blocks)
}
