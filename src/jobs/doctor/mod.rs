//! Will this world start, crash, kick or lose work? Nothing is encoded.

mod level;
mod players;
mod verdict;

use super::checks::{self, CheckTotals, ChunkFindings};
use super::ranking::{ChunkRecord, Load, Weight};
use crate::chunk::BlockPos;
use crate::finding::{Code, Finding, Findings, Level, Place};
use crate::support::Workers;
use crate::world::{Coverage, Input, PerWorld, Visit, World, scan};
use players::{Hazards, Roster};

pub(crate) use level::{LevelState, level_state};
pub(crate) use players::{Whereabouts, focus_on};
pub(crate) use verdict::{order, verdict};

/// What [`doctor`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// How many chunks were read.
    pub chunks: u64,
    /// How many players' files were read.
    pub players: u64,
    /// Everything worth saying: what stops the server first, and then crashes, lost work, kicks and lag.
    pub findings: Vec<Finding>,
    pub(crate) coverage: Coverage,
    /// How many `level.dat` files were looked at.
    pub(crate) levels: usize,
    pub(crate) whereabouts: Vec<Whereabouts>,
    /// A chunk that crashes the server, and that it loads as it starts.
    pub(crate) fatal_spawn_chunk: Option<Place>,
}

impl Diagnosis {
    /// Whether nothing could be read, and not for damage: the input is another kind of file or world.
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
    /// Whether each chunk's record counts its dropped items.
    pub counts_items: bool,
}

/// What was found in a world's `level.dat` and its players' files.
struct WorldFiles {
    findings: Vec<Finding>,
    has_level: bool,
    spawn: Option<BlockPos>,
    roster: Roster,
}

impl WorldFiles {
    fn check(world: &World) -> Self {
        let level = world.level();
        Self {
            findings: level::check(world, &level),
            has_level: !world.level_file().is_missing(),
            spawn: level.spawn,
            roster: Roster::read(world, &level),
        }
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

/// [`doctor`] that shows each chunk to `observe`.
pub(crate) fn doctor_each<'a>(
    input: &'a Input,
    workers: &Workers,
    focus: Focus,
    mut observe: impl FnMut(ChunkRecord<'a>),
) -> Diagnosis {
    let world_files = PerWorld::new(input);
    let files_of = |world| world_files.get_or_init(Some(world), || WorldFiles::check(world));
    let (mut findings, mut chart, mut hazards) =
        (Findings::new(workers), CheckTotals::default(), Hazards::default());
    let visitor = || {
        |visit: &Visit| {
            visit
                .dimension
                .world()
                .map(|world| world_files.get_or_init(Some(world), || WorldFiles::check(world)));
            let load = if focus.counts_items {
                Load::with_items(visit.chunk)
            } else {
                Load::of(visit.chunk)
            };
            (ChunkFindings::of(visit, &visit.dimension.level(), checks::ALL), load)
        }
    };
    let coverage = scan(input, workers, &mut findings, visitor, |mut scanned, seen, findings| {
        let (chunk_findings, load) = seen.unzip();
        chart.record(&mut scanned, chunk_findings.unwrap_or_default(), findings);
        hazards.add(&scanned);
        observe(ChunkRecord::new(scanned, load));
    });
    chart.finish(&mut findings);

    let mut diagnosis = Diagnosis {
        chunks: coverage.read,
        players: 0,
        findings: Vec::new(),
        coverage,
        levels: 0,
        whereabouts: Vec::new(),
        fatal_spawn_chunk: None,
    };
    for world in input.worlds() {
        let home = files_of(world);
        if focus.player.is_none() {
            findings.extend(home.findings.iter().cloned());
            diagnosis.levels += usize::from(home.has_level);
            let in_spawn = home.spawn.and_then(|spawn| hazards.crash_in_spawn(input, world, spawn));
            diagnosis.fatal_spawn_chunk = diagnosis.fatal_spawn_chunk.take().or(in_spawn);
        }
        let seen = home.roster.report(input, world, focus.player, &hazards, &mut findings);
        diagnosis.players += seen.len() as u64;
        diagnosis.whereabouts.extend(seen);
    }
    diagnosis.findings = findings.finish();
    for finding in &mut diagnosis.findings {
        finding.level = level_here(finding.code, finding.level);
    }
    order(&mut diagnosis.findings);
    diagnosis
}

/// Other jobs go by a misplaced chunk's slot and come to no harm. The game does not.
pub(crate) fn level_here(code: Code, usual: Level) -> Level {
    if code == Code::ChunkMisplaced { Level::Error } else { usual }
}

/// For each row of a ranking, the commonest of what it counts. Only these chunks are read for it.
pub(crate) fn commonest_in(records: &[ChunkRecord], weight: Weight) -> Vec<Option<(String, u64)>> {
    let commonest = |record: &ChunkRecord| {
        let dimension = record.scanned.dimension;
        let count = |visit: &Visit| weight.commonest(visit.chunk, &dimension.level());
        // The scan has reported what is wrong with it.
        dimension
            .reader()
            .visit(record.scanned.pos, &mut Vec::new(), count)
            .ok()
            .flatten()
            .flatten()
    };
    records.iter().map(commonest).collect()
}
