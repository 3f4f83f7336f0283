//! What a diff adds up, chunk by chunk.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

use std::collections::BTreeSet;

use serde::Serialize;

use super::comparer::{Outcome, SlicePair};
use super::contents::TotalsByName;
use super::names::SideNames;
use super::slices::SliceComparer;
use super::{ChunkDiff, HandlerChange, Status};
use crate::chunk::{BlockId, ChunkPos};
use crate::finding::{Code, Finding, Findings, Place};
use crate::jobs::renamed::{Id, Renamed};
use crate::payload::{Case, FailingCases, Registry};
use crate::support::Workers;

#[derive(Debug, Default, Serialize)]
pub struct Diff {
    /// On either side.
    pub chunks: u64,
    pub equal: u64,
    pub changed: u64,
    pub only_in_a: u64,
    pub only_in_b: u64,
    /// Chunks and files that could not be read, on either side.
    pub unreadable: u64,
    /// Values of a world that the profile cannot carry, and that count as 0 against a stream.
    pub narrowed_values: u64,
    pub handlers: Vec<HandlerTotals>,
    pub framing: HandlerTotals,
    /// By name, over the chunks that are on both sides.
    pub block_totals: TotalsByName,
    /// `None` where only blocks were compared.
    #[serde(flatten)]
    pub beyond_blocks: Option<BeyondBlocks>,
    /// The first chunks that differ: those that changed, and then those on one side only.
    pub differences: Vec<ChunkDiff>,
    /// How many of the changed chunks differ in nothing but their handlers' bytes.
    #[serde(skip)]
    pub only_in_bytes: u64,
    /// Against a slice folder: the handlers that were compared, each with how far.
    #[serde(skip)]
    pub compared_slices: Vec<String>,
    /// The handlers that only one of two slice folders has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_compared: Vec<String>,
    /// The handlers whose values a stream has, and that nothing can be compared with.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub skipped_values: BTreeSet<String>,
    /// `None` unless a side is a case folder.
    #[serde(flatten)]
    pub(crate) failing_cases: Option<FailingCases>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default, Serialize)]
pub struct BeyondBlocks {
    pub tile_entity_totals: TotalsByName,
    pub entity_totals: TotalsByName,
    pub tick_totals: TotalsByName,
    /// Every id that the two maps name differently, stored or not.
    pub id_changes: Vec<Renamed>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct HandlerTotals {
    pub name: String,
    pub bytes_a: u64,
    pub bytes_b: u64,
    /// B less A.
    pub change: i64,
    /// In how many chunks its bytes differ.
    pub chunks_changed: u64,
    #[serde(skip)]
    pub first: Option<FirstChange>,
    /// Whether it is the profile's own, and its blocks are compared as well as its bytes.
    #[serde(skip)]
    pub is_built_in: bool,
}

/// The first chunk that both sides have and in which a handler's bytes differ.
#[derive(Clone, Debug)]
pub struct FirstChange {
    pub dimension: String,
    pub pos: ChunkPos,
    pub(crate) case: Option<Case>,
    pub change: HandlerChange,
    /// How many such chunks there are.
    pub chunks: u64,
    /// Whether no block, light or biome was found to differ there.
    pub has_same_blocks: bool,
}

impl Diff {
    /// How many chunks differ.
    pub fn differing(&self) -> u64 {
        self.changed + self.only_in_a + self.only_in_b
    }

    pub fn id_changes(&self) -> &[Renamed] {
        self.beyond_blocks.as_ref().map_or(&[], |beyond| &beyond.id_changes)
    }

    /// Whether something was there to compare, and none of it could be read.
    pub fn is_unreadable(&self) -> bool {
        self.unreadable > 0 && self.chunks == 0
    }

    /// `cases` are the differences of one chunk.
    fn note_first_changes(&mut self, cases: &[ChunkDiff], dimension: &str) {
        self.only_in_bytes += u64::from(cases.iter().all(ChunkDiff::differs_only_in_bytes));
        if let Some(failing) = &mut self.failing_cases {
            failing.0.extend(cases.iter().filter_map(|chunk| chunk.case));
        }
        for totals in &mut self.handlers {
            let first_change = cases.iter().find_map(|chunk| {
                Some((chunk, chunk.handlers.iter().find(|it| it.name == totals.name)?))
            });
            let Some((chunk, change)) = first_change else { continue };
            let first = totals.first.get_or_insert_with(|| FirstChange {
                dimension: dimension.into(),
                pos: chunk.pos,
                case: chunk.case,
                change: change.clone(),
                chunks: 0,
                has_same_blocks: chunk.values == 0,
            });
            first.chunks += 1;
        }
    }
}

/// A diff under way.
pub(super) struct DiffTotals {
    pub diff: Diff,
    pub findings: Findings,
    /// For each side of the pair of worlds at hand, the stored ids that the maps name differently.
    pub renamed: [BTreeSet<Id>; 2],
    limit: usize,
    /// The first chunks that changed, each with the cases that differ.
    changed: Vec<Vec<ChunkDiff>>,
    one_sided: Vec<Vec<ChunkDiff>>,
}

impl DiffTotals {
    pub fn new(
        registry: &Registry,
        of_slices: Option<&SliceComparer>,
        workers: &Workers,
        beyond_blocks: bool,
        limit: usize,
    ) -> Self {
        let totals = |name: &str| HandlerTotals { name: name.into(), ..HandlerTotals::default() };
        let mut diff = Diff { framing: totals("framing"), ..Diff::default() };
        if beyond_blocks {
            diff.beyond_blocks = Some(BeyondBlocks::default());
        }
        if let Some(comparer) = of_slices {
            diff.handlers = comparer.names.iter().map(|name| totals(name)).collect();
            diff.compared_slices = comparer.names.iter().map(|it| comparer.describe(it)).collect();
            diff.failing_cases = comparer.has_cases.then(FailingCases::default);
            diff.not_compared = comparer.left_out.iter().map(|&name| name.into()).collect();
        } else {
            for handler in registry.handlers() {
                let is_built_in = !registry.is_added(handler);
                diff.handlers.push(HandlerTotals { is_built_in, ..totals(handler.name()) });
            }
        }
        let findings = Findings::new(workers);
        let (renamed, changed, one_sided) = Default::default();
        Self { diff, findings, renamed, limit, changed, one_sided }
    }

    pub fn add(&mut self, outcome: Outcome, dimension: &str, names: &SideNames) {
        let diff = &mut self.diff;
        diff.chunks += 1;
        diff.narrowed_values += outcome.narrowed_values;
        let rows = diff.handlers.iter_mut().chain([&mut diff.framing]);
        for (totals, SlicePair { bytes: [a, b], differs }) in rows.zip(outcome.slices) {
            totals.bytes_a += a as u64;
            totals.bytes_b += b as u64;
            totals.change += b as i64 - a as i64;
            totals.chunks_changed += u64::from(differs);
        }
        let mut cases = outcome.differences;
        let Some(chunk) = cases.first() else {
            diff.equal += 1;
            return;
        };
        if chunk.status == Status::Changed {
            diff.note_first_changes(&cases, dimension);
        }
        for (&[old, new], &cells) in &chunk.replaced {
            if old != BlockId::AIR {
                diff.block_totals.of(&names.blocks(0).label(old)).removed += cells;
            }
            if new != BlockId::AIR {
                diff.block_totals.of(&names.blocks(1).label(new)).added += cells;
            }
        }
        if let (Some(contents), Some(beyond)) = (&chunk.contents, &mut diff.beyond_blocks) {
            beyond.tile_entity_totals.add(&contents.tile_totals);
            beyond.entity_totals.add_count_changes(&contents.entities);
            beyond.tick_totals.add_count_changes(&contents.ticks);
        }
        let (count, kept) = match chunk.status {
            Status::Changed => (&mut diff.changed, &mut self.changed),
            Status::OnlyInA => (&mut diff.only_in_a, &mut self.one_sided),
            Status::OnlyInB => (&mut diff.only_in_b, &mut self.one_sided),
        };
        *count += 1;
        if kept.len() < self.limit {
            for chunk in &mut cases {
                chunk.label(dimension, [names.blocks(0), names.blocks(1)]);
            }
            kept.push(cases);
        }
    }

    /// Takes in a pair of worlds, before any of their chunks.
    pub fn add_names(&mut self, names: &SideNames) {
        self.findings.extend_once(names.findings.iter().cloned());
        if let Some(beyond) = &mut self.diff.beyond_blocks {
            beyond.id_changes.extend(names.renames.all().cloned());
        }
    }

    /// Closes a pair of worlds, after all of their chunks.
    pub fn report_renamed(&mut self, names: &SideNames) {
        let [in_a, in_b] = std::mem::take(&mut self.renamed);
        let message = "The two saves give a stored id different names, so equal ids are not the \
                       same block or item. Do not copy chunks from one to the other.";
        for id in in_a.union(&in_b) {
            let Some(renamed) = names.renames.get(id) else { continue };
            // An id that only the side which names it stores is a mod that came or went.
            if in_a.contains(id) && renamed.new.is_some()
                || in_b.contains(id) && renamed.old.is_some()
            {
                let place = Place::default().with_detail(renamed.describe(["A", "B"]));
                self.findings.extend_once([Finding::new(Code::IdMapDiffers, message).at(place)]);
            }
        }
    }

    pub fn finish(self) -> Diff {
        let mut diff = self.diff;
        let chunks = self.changed.into_iter().chain(self.one_sided).take(self.limit);
        diff.differences = chunks.flatten().collect();
        Diff { findings: self.findings.finish(), ..diff }
    }
}
