//! A `level.dat` that the game has made anew, because it found none that it could read.
//!
//! Its clock then starts again at 0, while the chunks keep the ticks at which they were saved.

use std::collections::BTreeMap;

use super::WorldLosses;
use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::{Code, Finding, Findings, Level, Place};
use crate::jobs::backups::Backup;
use crate::region::SlotSet;
use crate::support::Workers;
use crate::support::words::{Grouped, count, list};
use crate::world::{Dimension, DimensionKind, Input, LevelDat, ScannedChunk, Visit, World};
use crate::world::{is_saved_long_after, scan};

#[derive(Clone, Debug, Default)]
pub(crate) struct LevelReset {
    /// The slots of the chunks that the game has saved since, by dimension and region.
    saved_since: BTreeMap<String, BTreeMap<RegionPos, SlotSet>>,
}

impl LevelReset {
    /// The chunks whose ids may be those of the new map, each with its dimension's name.
    pub fn saved_since(&self) -> impl Iterator<Item = (&str, ChunkPos)> {
        self.saved_since.iter().flat_map(|(dimension, regions)| {
            let chunks =
                regions.iter().flat_map(|(pos, slots)| slots.iter().map(|it| pos.chunk(it)));
            chunks.map(|chunk| (dimension.as_str(), chunk))
        })
    }
}

/// When a chunk was saved.
#[derive(Clone, Copy)]
pub(in crate::jobs::doctor) struct SaveTime {
    last_update: i64,
    /// By the clock, in seconds.
    timestamp: u32,
    is_long_after_level: bool,
}

impl SaveTime {
    pub fn of(visit: &Visit, level: &LevelDat) -> Self {
        let last_update = visit.chunk.last_update;
        Self {
            last_update,
            timestamp: visit.record.entry.timestamp,
            is_long_after_level: level.has_time && is_saved_long_after(last_update, level.time),
        }
    }
}

/// When the chunks of each dimension of an input were saved.
pub(in crate::jobs::doctor) struct SaveTimes<'a> {
    input: &'a Input,
    dimensions: Vec<DimensionTimes>,
}

#[derive(Clone, Copy, Default)]
struct DimensionTimes {
    chunks: u64,
    long_after_level: u64,
    /// Of those that are long after it. A reset came later than this.
    newest_timestamp: u32,
    newest_update: i64,
}

impl<'a> SaveTimes<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self { input, dimensions: vec![DimensionTimes::default(); input.dimensions().len()] }
    }

    pub fn add(&mut self, scanned: &ScannedChunk, saved: SaveTime) {
        let times = &mut self.dimensions[scanned.dimension_index];
        times.chunks += 1;
        times.newest_update = times.newest_update.max(saved.last_update);
        if saved.is_long_after_level {
            times.long_after_level += 1;
            times.newest_timestamp = times.newest_timestamp.max(saved.timestamp);
        }
    }

    /// Judges the `level.dat` of `world` by its chunks and its backups.
    pub fn check(
        &self,
        (world, backups): (&World, &[Backup]),
        workers: &Workers,
        losses: &mut WorldLosses,
        findings: &mut Findings,
    ) {
        let all = self.input.dimensions().iter().zip(&self.dimensions);
        let own = Vec::from_iter(all.filter(|(dimension, _)| dimension.is_in(world)));
        let newest_update = own.iter().map(|(_, times)| times.newest_update).max();
        losses.newest_updates.insert(world.folder.path().into(), newest_update.unwrap_or(0));

        let overworld =
            own.iter().find(|(dimension, _)| dimension.kind == DimensionKind::Overworld);
        let overworld = overworld.map(|&(_, &times)| times).unwrap_or_default();
        let earlier = backups.iter().find(|backup| backup.is_before_reset);
        let Some(finding) = finding(world, overworld, earlier) else { return };
        findings.push(finding);
        let backed_up = earlier.and_then(|it| u32::try_from(it.save.last_played / 1000).ok());
        let reset_after =
            own.iter().map(|(_, times)| times.newest_timestamp).chain(backed_up).max();
        let reset = self.find_saved_since(world, reset_after.unwrap_or(0), workers);
        losses.resets.insert(world.folder.path().into(), reset);
    }

    /// Reads the chunks once more, which spares a sound world from keeping a time for each.
    fn find_saved_since(&self, world: &World, reset_after: u32, workers: &Workers) -> LevelReset {
        let mut reset = LevelReset::default();
        let is_since = |dimension: &Dimension, saved: SaveTime| {
            dimension.is_in(world) && !saved.is_long_after_level && saved.timestamp >= reset_after
        };
        let visitor = || |visit: &Visit| SaveTime::of(visit, &visit.dimension.level());
        scan(self.input, workers, &mut Findings::new(workers), visitor, |scanned, saved, _| {
            if saved.is_some_and(|saved| is_since(scanned.dimension, saved)) {
                let regions = reset.saved_since.entry(scanned.dimension.name().into()).or_default();
                regions.entry(RegionPos::of(scanned.pos)).or_default().insert(scanned.pos.slot());
            }
        });
        reset
    }
}

/// `earlier` is a backup that has the seed of the world's terrain, if `level.dat` has another.
fn finding(world: &World, overworld: DimensionTimes, earlier: Option<&Backup>) -> Option<Finding> {
    let DimensionTimes { chunks, long_after_level, .. } = overworld;
    let mut signs = Vec::new();
    let mut is_certain = 10 * long_after_level > 9 * chunks;
    if long_after_level > 0 && 2 * long_after_level >= chunks {
        signs.push(format!(
            "{} of the overworld's {} were saved more than an hour after its time",
            Grouped(long_after_level),
            count(chunks, "chunk")
        ));
    }
    if let Some(backup) = earlier {
        let level = world.level();
        // A damaged file has a finding of its own.
        if !level.has_data {
            return None;
        }
        signs.push(format!("{} has the same terrain and another seed", backup.name()));
        let shifted = level.ids.shifted_since(&backup.level().ids).len();
        if shifted > 0 {
            signs.push(format!("{} changed", count(shifted, "id")));
        }
        // An admin who changes the seed on purpose keeps the time and the ids.
        is_certain |= shifted > 0 || level.time < backup.save.time;
    }
    if signs.is_empty() {
        return None;
    }
    let result = "New terrain then does not fit the old, and blocks and items of mods load as \
                  others. Do not start the server before level.dat is back from a backup.";
    let finding = if is_certain {
        let cause = "The game has made level.dat anew, with a new seed and new ids, as it does when \
                     it finds none that it can read.";
        Finding::new(Code::LevelReset, format!("{cause} {result}"))
    } else {
        let cause = "Unless its seed was changed or chunks were copied in on purpose, the game has \
                     made level.dat anew, with a new seed and new ids.";
        Finding::new(Code::LevelReset, format!("{cause} {result}")).with_level(Level::Warning)
    };
    Some(finding.at(Place::in_file(world.level_file().path()).with_detail(list(signs))))
}
