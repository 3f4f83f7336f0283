//! What hurts a server in a chunk that reads well.
//!
//! A check is a function in a file of its own, listed here. It sees one chunk, on any thread.

mod chunk_size;
mod entities;
mod item_size;
mod loadable;
mod ticks;
mod tile_places;
mod tile_size;
mod unknown_ids;
mod wire_limits;

pub(crate) use entities::is_dropped_item;
pub(crate) use item_size::check_player as check_player_items;

use crate::finding::{Finding, Findings};
use crate::world::{LevelDat, ScannedChunk, Visit};
use unknown_ids::{UnknownIds, UnknownTally};

pub(crate) type Check = fn(&Visit, &LevelDat, &mut Vec<Finding>);

/// Those that bear on a chunk's size or its packets, which `audit` runs too.
pub(crate) const OF_PACKETS: &[Check] = &[chunk_size::check, tile_size::check];

pub(crate) const ALL: &[Check] = &[
    loadable::check,
    chunk_size::check,
    tile_places::check,
    tile_size::check,
    item_size::check,
    entities::check,
    ticks::check,
];

/// What the checks found in one chunk.
#[derive(Default)]
pub(crate) struct ChunkFindings {
    findings: Vec<Finding>,
    unknown: UnknownIds,
}

impl ChunkFindings {
    /// Runs `checks`, and looks up the chunk's ids.
    pub fn of(visit: &Visit, level: &LevelDat, checks: &[Check]) -> Self {
        let mut findings = Vec::new();
        for check in checks {
            check(visit, level, &mut findings);
        }
        Self { findings, unknown: UnknownIds::of(visit, level) }
    }
}

/// Adds what was found in each chunk to the findings of a scan, and totals the unknown ids.
#[derive(Default)]
pub(crate) struct CheckTotals(UnknownTally);

impl CheckTotals {
    pub fn record(
        &mut self,
        scanned: &mut ScannedChunk,
        chunk_findings: ChunkFindings,
        findings: &mut Findings,
    ) {
        for finding in &chunk_findings.findings {
            scanned.note(finding);
        }
        findings.extend(chunk_findings.findings);
        self.0.record(scanned, chunk_findings.unknown, findings);
    }

    pub fn finish(self, findings: &mut Findings) {
        self.0.report(findings);
    }
}
