//! Comparing fresh records of chunks with those of a golden file.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::registry::{HandlerPair, pair_handlers};
use super::{
    Golden, LOOSE, RecordedChunk, RecordedChunks, RecordedPacket, Recording, RegistryChange,
};
use crate::chunk::{ChunkPos, SectionMask};
use crate::finding::{Finding, Level};
use crate::jobs::diff::HandlerChange;
use crate::payload::{Case, Registry};
use crate::support::Workers;
use crate::support::words::{count, list};
use crate::world::{Input, InputError};

/// What [`Golden::check`] found.
#[derive(Debug)]
#[non_exhaustive]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct GoldenCheck {
    /// How many chunks the world has now.
    pub chunks: usize,
    /// How the handlers differ from the recorded ones.
    pub handler_changes: Vec<RegistryChange>,
    /// The chunks that differ, by dimension and position; with cases, once for each that differs.
    pub mismatches: Vec<Mismatch>,
    /// What is wrong with the world, or with its payloads.
    pub findings: Vec<Finding>,
    /// Whether there were chunks, and none could be read.
    pub(crate) is_unreadable: bool,
}

/// How a chunk differs from its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MismatchKind {
    /// Its payload differs.
    Changed,
    /// It is in the file, and not in the world.
    Missing,
    /// It is in the world, and not in the file.
    New,
}

/// A chunk that differs from its record. It displays with the handlers whose bytes differ.
#[derive(Debug, Serialize)]
pub struct Mismatch {
    /// The dimension's name in the file.
    pub dimension: String,
    /// The chunk.
    #[serde(flatten)]
    pub pos: ChunkPos,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) case: Option<Case>,
    /// How it differs.
    pub status: MismatchKind,
    /// Its line in the file, if it was read from one.
    pub line: Option<usize>,
    pub(crate) handlers: Vec<HandlerChange>,
    /// The old and the new mask, where other sections, or other sections' `Add` arrays, are sent.
    pub(crate) masks: Option<[SectionMask; 2]>,
}

impl GoldenCheck {
    /// Whether nothing differs, and no finding is an error.
    pub fn passes(&self) -> bool {
        self.handler_changes.is_empty()
            && self.mismatches.is_empty()
            && self.findings.iter().all(|finding| finding.level != Level::Error)
    }
}

impl Golden {
    /// Encodes `input` with `registry`, and compares that with this record. Whatever selection of
    /// dimension and chunks the file has is applied to `input` first.
    pub fn check(
        &self,
        mut input: Input,
        registry: &Registry,
        workers: &Workers,
    ) -> Result<GoldenCheck, InputError> {
        self.selection.apply(&mut input)?;
        let Recording { golden: now, findings, coverage, .. } =
            Self::record_with(&input, registry, workers, self.has_cases);
        let check = self.compare(&now, &self.pair_up(&now));
        Ok(GoldenCheck { findings, is_unreadable: coverage.is_unreadable(), ..check })
    }

    /// Compares the handlers with those of `now`, and the chunks of these dimensions.
    pub(super) fn compare(&self, now: &Self, dimensions: &[DimensionPair]) -> GoldenCheck {
        let send_alike = |[old, new]: [usize; 2]| {
            let mut shared = chunk_pairs(dimensions).filter_map(|(.., [a, b])| a.zip(b)).peekable();
            shared.peek().is_some() && shared.all(|(a, b)| a.full.slices[old] == b.full.slices[new])
        };
        let (handlers, mut handler_changes) =
            pair_handlers([&self.registry, &now.registry], send_alike);
        // Of another profile, it goes without saying that these differ.
        if self.registry.profile().name() == now.registry.profile().name() {
            handler_changes.extend(self.budget_changes(&now.registry));
            let [from, to] = [self, now].map(Self::block_handlers);
            if from != to {
                handler_changes.push(RegistryChange::Blocks { from, to });
            }
        }
        let differing = |(name, pos, chunks): (_, _, [Option<&RecordedChunk>; 2])| {
            let compare = |case| {
                let packets = chunks.map(|chunk| chunk?.packet(case));
                Mismatch::between(name, pos, case, packets, &handlers)
            };
            let mut mismatches = Vec::new();
            if self.has_cases && now.has_cases {
                mismatches.extend(Case::ALL.map(Some).into_iter().filter_map(compare));
            }
            // If every case is equal, the full packet can still differ, by the dimension's sky.
            if mismatches.is_empty() {
                mismatches.extend(compare(None));
            }
            mismatches
        };
        GoldenCheck {
            chunks: now.chunk_count(),
            handler_changes,
            mismatches: chunk_pairs(dimensions).flat_map(differing).collect(),
            findings: Vec::new(),
            is_unreadable: false,
        }
    }

    /// The budget of a handler that is written in Rust is not recorded.
    fn budget_changes(&self, registry: &Registry) -> Vec<RegistryChange> {
        let mut changes = Vec::new();
        for old in self.registry.handlers() {
            if let Some(new) = registry.handler(old.name())
                && new.max_bytes() != old.max_bytes()
                && !self.stand_ins.iter().any(|name| name == old.name())
            {
                let (from, to) = (old.max_bytes(), new.max_bytes());
                changes.push(RegistryChange::Budget { handler: old.name().into(), from, to });
            }
        }
        changes
    }

    /// The block handlers' names in order, with the widths that a registry file gave.
    fn block_handlers(&self) -> Vec<String> {
        let described =
            self.registry.block_handlers().map(|handler| match self.declaration_of(handler) {
                Some(declared) => format!("{} ({})", declared.name, count(declared.bytes, "byte")),
                None => handler.name().into(),
            });
        described.collect()
    }

    /// By name, except that a lone file is compared with whichever single dimension the other has.
    fn pair_up<'a>(&'a self, now: &'a Self) -> Vec<DimensionPair<'a>> {
        let names: BTreeSet<_> =
            self.dimensions.keys().chain(now.dimensions.keys()).map(String::as_str).collect();
        let sides = [&self.dimensions, &now.dimensions];
        if sides.iter().all(|side| side.len() == 1) && names.contains(LOOSE) {
            let only = sides.map(|side| side.values().next());
            return Vec::from_iter(names.last().map(|&name| (name, only)));
        }
        names.into_iter().map(|name| (name, sides.map(|side| side.get(name)))).collect()
    }
}

/// A dimension's name, with its chunks in the file and its chunks today.
pub(super) type DimensionPair<'a> = (&'a str, [Option<&'a RecordedChunks>; 2]);

/// Every chunk of either side, with its dimension's name and what each side has of it.
fn chunk_pairs<'a>(
    dimensions: &[DimensionPair<'a>],
) -> impl Iterator<Item = (&'a str, ChunkPos, [Option<&'a RecordedChunk>; 2])> {
    dimensions.iter().flat_map(|&(name, sides)| {
        let positions: BTreeSet<_> =
            sides.into_iter().flatten().flat_map(|side| side.keys()).collect();
        positions.into_iter().map(move |pos| (name, *pos, sides.map(|side| side?.get(pos))))
    })
}

impl Mismatch {
    /// The name of the case that differs, such as `update-5555-no-sky`, if cases were checked.
    pub fn case(&self) -> Option<&'static str> {
        self.case.map(Case::name)
    }

    fn between(
        dimension: &str,
        pos: ChunkPos,
        case: Option<Case>,
        entries: [Option<&RecordedPacket>; 2],
        handlers: &[HandlerPair],
    ) -> Option<Self> {
        let change = |HandlerPair { name, indices }: &HandlerPair| {
            let [old, new] = [0, 1].map(|side| entries[side]?.slices.get(indices[side]?));
            let lengths = [old, new].map(|slice| slice.map_or(0, |&(len, _)| len));
            if old == new { None } else { Some(HandlerChange::of_lengths(name, lengths)) }
        };
        let handlers: Vec<_> = handlers.iter().filter_map(change).collect();
        let (status, masks) = match entries {
            [Some(old), Some(new)] => {
                let pairs = [[old.sections, new.sections], [old.add_sections, new.add_sections]];
                (MismatchKind::Changed, pairs.into_iter().find(|[old, new]| old != new))
            }
            [Some(_), None] => (MismatchKind::Missing, None),
            [None, _] => (MismatchKind::New, None),
        };
        let line = entries[0].and_then(|entry| entry.line);
        if status == MismatchKind::Changed && handlers.is_empty() && masks.is_none() {
            return None;
        }
        Some(Self { dimension: dimension.into(), pos, case, status, line, handlers, masks })
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let masks = self.masks.map(|[old, new]| format!("mask {old} -> {new}"));
        let changes = list(self.handlers.iter().map(ToString::to_string).chain(masks));
        let case = self.case.map_or(String::new(), |case| format!(", case {case}"));
        write!(f, "{} chunk {}{case}: {changes}", self.dimension, self.pos)
    }
}
