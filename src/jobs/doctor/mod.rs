//! Will this world start, crash, kick or lose work? Nothing is encoded.

mod crash;
mod crash_players;
mod crash_report;
mod duplicates;
mod files;
mod level;
mod losses;
mod players;
mod regions;
mod stack_trace;
mod verdict;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::backups::{Backup, Backups};
use super::checks::{CheckTotals, ChunkFindings};
use super::ranking::{ChunkRecord, Load, LoadCounter};
use crate::chunk::BlockPos;
use crate::finding::{Code, Finding, Findings, Level, Place};
use crate::region::{RecordReader, Region};
use crate::store::StorePath;
use crate::support::Workers;
use crate::world::{Coverage, Dimension, FileDamage, Input, PerWorld, ScannedChunk};
use crate::world::{LevelDat, Visit, Visitor, World, scan};
use files::FileCounts;
use losses::{SaveTime, SaveTimes};
use players::{HarmfulChunks, SavedPlayers};

pub use crash::explain_crash;
pub use crash_report::CrashReport;
pub(crate) use losses::{WorldLosses, report_unused};
pub(crate) use players::Whereabouts;
#[cfg(feature = "cli")]
pub(crate) use players::focus_on;
pub(crate) use verdict::{order, verdict};

/// What [`doctor`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// How many chunks were read.
    pub chunks: u64,
    /// How many players' files were read.
    pub players: u64,
    /// How many of the world's other files, the game's and those of mods, were checked.
    pub other_files: u64,
    /// Everything worth saying: what stops the server first, then crashes, lost work, kicks and
    /// lag.
    pub findings: Vec<Finding>,
    /// What the input left out, each in a few words, such as a missing `level.dat`. The wording is
    /// not stable. What could not be opened is a finding instead, [`Code::NotChecked`].
    pub not_checked: Vec<String>,
    pub(crate) coverage: Coverage,
    /// How many `level.dat` files were looked at.
    pub(crate) levels: usize,
    /// How many backups it was compared with.
    pub(crate) backups: usize,
    pub(crate) losses: WorldLosses,
    /// Those of each world's other files that are damaged, by the world's folder.
    pub(crate) damaged_files: BTreeMap<PathBuf, Vec<(StorePath, FileDamage)>>,
    pub(crate) whereabouts: Vec<Whereabouts>,
    /// A chunk that crashes the server, and that it loads as it starts.
    pub(crate) fatal_spawn_chunk: Option<Place>,
}

impl Diagnosis {
    /// One sentence: the worst thing that will happen and where, or else what was and was not
    /// checked. The wording is not stable.
    pub fn verdict(&self) -> String {
        verdict(self, &self.findings)
    }

    /// Whether chunks were read, everything could be opened, and no finding is an error or a
    /// warning.
    pub fn is_all_clear(&self) -> bool {
        self.chunks > 0 && self.findings.iter().all(|finding| finding.level == Level::Note)
    }

    /// Whether nothing could be read because the input is some other kind of file or world, as
    /// opposed to a damaged one.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn has_no_subject(&self) -> bool {
        let is_damage = |finding: &Finding| match finding.code {
            Code::ChunkDamaged => finding.places.iter().any(|place| place.chunk.is_some()),
            Code::ChunkUnsupported => false,
            _ => finding.level == Level::Error,
        };
        self.coverage.is_unreadable() && !self.findings.iter().any(is_damage)
    }
}

/// How much of a world to look at.
#[derive(Clone, Copy, Default)]
pub(crate) struct Focus<'a> {
    /// Only this player, once [`focus_on`] has narrowed the input to their view.
    pub player: Option<&'a str>,
    /// Counts each chunk's load, for a ranking or a map.
    pub counter: Option<LoadCounter<'a>>,
    /// What to compare the world with, to find what it has lost.
    pub backups: Option<&'a Backups>,
    /// It is shown each chunk that can be read, on the scan's threads and in no fixed order.
    pub inspect: Option<&'a (dyn Fn(&Visit) + Sync)>,
}

impl<'a> Focus<'a> {
    fn backups_of(&self, world: Option<&World>) -> &'a [Backup] {
        self.backups.map_or(&[], |backups| backups.of(world))
    }
}

/// What was found in a world's `level.dat` and its players' files.
struct WorldFiles {
    findings: Vec<Finding>,
    has_level: bool,
    spawn: Option<BlockPos>,
    players: SavedPlayers,
}

impl WorldFiles {
    fn check(world: &World, focus: Focus) -> Self {
        let level = world.level();
        Self {
            findings: level::check(world, &level, focus.backups_of(Some(world))),
            has_level: !world.level_file().is_missing(),
            spawn: level.spawn,
            players: SavedPlayers::read(world, &level),
        }
    }
}

/// One thread's part of the scan.
struct ChunkChecker<'a> {
    world_files: &'a PerWorld<'a, WorldFiles>,
    focus: Focus<'a>,
    /// The last chunk's, with its `level.dat`. Asking the input's cache for each chunk would have
    /// the threads contend for its lock.
    last_world: Option<Arc<World>>,
    level: Arc<LevelDat>,
}

impl ChunkChecker<'_> {
    fn enter_world_of(&mut self, dimension: &Dimension) {
        if self.last_world.as_ref().map(Arc::as_ptr) == dimension.world.as_ref().map(Arc::as_ptr) {
            return;
        }
        (self.last_world, self.level) = (dimension.world.clone(), dimension.level());
        // Now, while this world's `level.dat` is in the cache, and other threads have work.
        if let Some(world) = dimension.world() {
            self.world_files.get_or_init(Some(world), || WorldFiles::check(world, self.focus));
        }
    }
}

impl Visitor for ChunkChecker<'_> {
    type Output = (ChunkFindings, Load, SaveTime);

    fn visit(&mut self, visit: &Visit) -> Self::Output {
        self.enter_world_of(visit.dimension);
        if let Some(inspect) = self.focus.inspect {
            inspect(visit);
        }
        let load = self.focus.counter.map(|counter| counter.count(visit)).unwrap_or_default();
        (ChunkFindings::of_all(visit, &self.level), load, SaveTime::of(visit, &self.level))
    }

    fn check_region(
        dimension: &Dimension,
        region: &Region,
        records: &mut RecordReader,
        findings: &mut Vec<Finding>,
    ) {
        regions::check(dimension, region, records, findings);
    }
}

/// Checks a world for what the 1.7.10 game would do with it, in bounded memory.
///
/// ```
/// use chunkpkt::{Code, Input, Workers, doctor};
///
/// let diagnosis = doctor(&Input::open("fixtures/sick/world")?, &Workers::default());
/// assert_eq!(diagnosis.findings[0].code, Code::IdMapBroken);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn doctor(input: &Input, workers: &Workers) -> Diagnosis {
    doctor_each(input, workers, Focus::default(), drop)
}

/// [`doctor`] that also finds what the world has lost since its backups.
///
/// ```
/// use chunkpkt::{Backups, Code, Input, Workers, doctor_with_backups};
///
/// let input = Input::open("fixtures/sick/world")?;
/// let backups = Backups::open(["fixtures/sick/backup"], &input)?;
/// let diagnosis = doctor_with_backups(&input, &backups, &Workers::default());
/// assert!(!diagnosis.findings.iter().any(|finding| finding.code == Code::ChunksLost));
/// // That backup lacks the Nether.
/// assert_eq!(diagnosis.not_checked.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn doctor_with_backups(input: &Input, backups: &Backups, workers: &Workers) -> Diagnosis {
    let focus = Focus { backups: Some(backups), ..Focus::default() };
    let mut diagnosis = doctor_each(input, workers, focus, drop);
    report_unused(&mut diagnosis, backups, workers);
    diagnosis
}

/// [`doctor`] that shows each chunk to `observe`.
pub(crate) fn doctor_each<'a>(
    input: &'a Input,
    workers: &Workers,
    focus: Focus,
    mut observe: impl FnMut(ChunkRecord<'a>),
) -> Diagnosis {
    let world_files = PerWorld::new(input);
    let mut findings = Findings::new(workers);
    let mut totals = CheckTotals::default();
    let mut harmful_chunks = HarmfulChunks::default();
    let mut save_times = SaveTimes::new(input);
    let visitor = || ChunkChecker {
        world_files: &world_files,
        focus,
        last_world: None,
        level: Arc::default(),
    };
    let coverage = scan(input, workers, &mut findings, visitor, |mut scanned, seen, findings| {
        let load = seen.map(|(chunk_findings, load, saved)| {
            totals.record(&mut scanned, chunk_findings, findings);
            save_times.add(&scanned, saved);
            load
        });
        harmful_chunks.add(&scanned);
        observe(ChunkRecord::new(scanned, load));
    });

    let mut diagnosis = Diagnosis {
        chunks: coverage.read,
        players: 0,
        other_files: 0,
        findings: Vec::new(),
        not_checked: Vec::new(),
        coverage,
        levels: 0,
        backups: focus.backups.map_or(0, |backups| backups.iter().count()),
        losses: WorldLosses::default(),
        damaged_files: BTreeMap::new(),
        whereabouts: Vec::new(),
        fatal_spawn_chunk: None,
    };
    let mut file_counts = FileCounts::default();
    for world in input.worlds() {
        let checked = world_files.get_or_init(Some(world), || WorldFiles::check(world, focus));
        let backups = focus.backups_of(Some(world));
        if focus.player.is_none() {
            save_times.check((world, backups), workers, &mut diagnosis.losses, &mut findings);
            findings.extend(checked.findings.iter().cloned());
            diagnosis.levels += usize::from(checked.has_level);
            if diagnosis.fatal_spawn_chunk.is_none()
                && let Some(spawn) = checked.spawn
            {
                diagnosis.fatal_spawn_chunk = harmful_chunks.crash_in_spawn(input, world, spawn);
            }
        }
        if input.is_whole {
            let damaged = files::check(world, backups, workers, &mut file_counts, &mut findings);
            diagnosis.damaged_files.insert(world.folder.path().into(), damaged);
        }
        let players = &checked.players;
        players.add_items(focus.player, &mut totals, &findings);
        players.report(
            (input, world),
            focus.player,
            &harmful_chunks,
            &mut diagnosis,
            &mut findings,
        );
    }
    if let Some(backups) = focus.backups {
        diagnosis.losses.compare(input, backups, workers, &mut findings);
    }
    findings.extend(losses::without_ground(input, &diagnosis.whereabouts, &diagnosis.losses));
    let mut unknown_ids = totals.unknown_ids();
    for world in input.worlds() {
        let backups = focus.backups_of(Some(world));
        level::find_former_names((world, backups), &mut unknown_ids, &mut totals.former_names);
    }
    totals.finish(&mut findings);
    diagnosis.other_files = file_counts.checked;
    diagnosis.findings = findings.finish();
    for finding in &mut diagnosis.findings {
        // Other jobs go by a misplaced chunk's slot and come to no harm. The game does not.
        if finding.code == Code::ChunkMisplaced && finding.effect.is_some() {
            finding.level = Level::Error;
        }
    }
    order(&mut diagnosis.findings);
    diagnosis.not_checked = verdict::left_out(&diagnosis, input, focus, file_counts);
    diagnosis
}

/// Whether `doctor` counts a finding of this chunk as an error.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) fn is_error_in(scanned: &ScannedChunk, code: Code) -> bool {
    if code == Code::ChunkMisplaced {
        return !scanned.dimension.level().features.relocates_misplaced_chunks;
    }
    code.level() == Level::Error
}
