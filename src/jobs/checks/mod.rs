//! What hurts a server in a chunk that reads well.
//!
//! A check is a function in a file of its own, listed here. It sees one chunk, on any thread.

mod chunk_size;
mod entities;
mod item_size;
mod loadable;
mod server;
mod ticks;
mod tile_places;
mod tile_size;
mod unknown_ids;
mod wire_limits;

pub(crate) use entities::is_dropped_item;
pub(crate) use item_size::check_player as check_player_items;
pub(crate) use loadable::{Unloadable, unloadable};
pub(crate) use server::{Server, Servers};

use crate::finding::{Finding, Findings};
use crate::world::{Dimension, Site, Visit};
use unknown_ids::{UnknownIds, UnknownTally};

pub(crate) type Check = fn(&Visit, &Server, &mut Vec<Finding>);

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
pub(crate) struct Symptoms {
    findings: Vec<Finding>,
    unknown: UnknownIds,
}

impl Symptoms {
    /// Runs `checks`, and looks up the chunk's ids.
    pub fn of(visit: &Visit, server: &Server, checks: &[Check]) -> Self {
        let mut findings = Vec::new();
        checks.iter().for_each(|check| check(visit, server, &mut findings));
        Self { findings, unknown: UnknownIds::of(visit, server) }
    }
}

/// Folds the symptoms of a scan's chunks into its findings.
#[derive(Default)]
pub(crate) struct Chart(UnknownTally);

impl Chart {
    pub fn record(
        &mut self,
        dimension: &Dimension,
        site: &mut Site,
        symptoms: Symptoms,
        findings: &mut Findings,
    ) {
        symptoms.findings.iter().for_each(|finding| site.note(finding));
        findings.extend(symptoms.findings);
        self.0.record(dimension, site, symptoms.unknown, findings);
    }

    pub fn finish(self, findings: &mut Findings) {
        self.0.report(findings);
    }
}
