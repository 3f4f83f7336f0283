//! What hurts a server in a chunk that reads well.
//!
//! A check is a function in a file of its own, listed here. It sees one chunk, on any thread.

mod chunk_size;
mod entities;
mod item_size;
mod loadable;
mod ticks;
mod tile_kinds;
mod tile_places;
mod tile_size;
mod unknown_ids;
mod unknown_totals;
mod wire_limits;

pub(crate) use entities::is_dropped_item;
pub(crate) use item_size::check_player as check_player_items;
pub(crate) use unknown_ids::UnknownIds;
pub(crate) use wire_limits::is_too_large_to_send;

use std::collections::{BTreeMap, BTreeSet};

use super::renamed::Id;
use crate::finding::{Finding, Findings};
use crate::world::{LevelDat, Player, ScannedChunk, Visit};
use tile_kinds::{TileKindTotals, TileKinds};
use unknown_totals::UnknownTotals;

type Check = fn(&Visit, &LevelDat, &mut Vec<Finding>);

/// Those that bear on a chunk's size or its packets, which `audit` runs too.
const OF_PACKETS: &[Check] = &[chunk_size::check, tile_size::check];

/// Those that only `doctor` runs.
const OF_HEALTH: &[Check] = &[loadable::check, item_size::check, entities::check, ticks::check];

/// All that `doctor` finds in a chunk without looking at the rest of the world.
pub(crate) fn chunk_findings(visit: &Visit) -> Vec<Finding> {
    let (level, mut findings) = (visit.dimension.level(), Vec::new());
    run_all(visit, &level, &mut findings);
    findings
}

fn run_all(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) -> TileKinds {
    for check in OF_HEALTH.iter().chain(OF_PACKETS) {
        check(visit, level, findings);
    }
    tile_places::check(visit, level, findings)
}

/// What the checks found in one chunk.
#[derive(Default)]
pub(crate) struct ChunkFindings {
    findings: Vec<Finding>,
    unknown: UnknownIds,
    tile_kinds: TileKinds,
}

impl ChunkFindings {
    pub fn of_packets(visit: &Visit, level: &LevelDat) -> Self {
        let mut findings = Vec::new();
        for check in OF_PACKETS {
            check(visit, level, &mut findings);
        }
        Self { findings, unknown: UnknownIds::of_blocks(visit, level), ..Self::default() }
    }

    pub fn of_all(visit: &Visit, level: &LevelDat) -> Self {
        let mut findings = Vec::new();
        let tile_kinds = run_all(visit, level, &mut findings);
        let mut unknown = UnknownIds::of_blocks(visit, level);
        unknown.add_items(visit, level);
        Self { findings, unknown, tile_kinds }
    }
}

/// Adds what was found in each chunk to the findings of a scan, and keeps the totals that can only
/// be judged at its end.
#[derive(Default)]
pub(crate) struct CheckTotals<'a> {
    unknown: UnknownTotals,
    /// The names that earlier id maps give to unknown ids.
    pub former_names: BTreeMap<Id, String>,
    tile_kinds: TileKindTotals<'a>,
}

impl<'a> CheckTotals<'a> {
    pub fn record(
        &mut self,
        scanned: &mut ScannedChunk<'a>,
        chunk_findings: ChunkFindings,
        findings: &mut Findings,
    ) {
        for finding in &chunk_findings.findings {
            scanned.note(finding);
        }
        findings.extend(chunk_findings.findings);
        self.tile_kinds.record(scanned, chunk_findings.tile_kinds);
        self.unknown.record(chunk_findings.unknown, findings, |code, block| {
            scanned.flags.insert(code);
            scanned.dimension.place(Some(scanned.pos)).at_block(block)
        });
    }

    pub fn record_player(&mut self, player: &Player, unknown: UnknownIds, findings: &Findings) {
        self.unknown.record(unknown, findings, |_, _| player.place());
    }

    /// Those that the id map lacks.
    pub fn unknown_ids(&self) -> BTreeSet<Id> {
        self.unknown.ids()
    }

    pub fn finish(self, findings: &mut Findings) {
        self.unknown.report(&self.former_names, findings);
        self.tile_kinds.report(findings);
    }
}
