//! Golden files: a record of every chunk's payload, to check in CI.

mod check;
mod format;
mod overruns;
mod registry;
mod sent;
mod untested;

use std::collections::BTreeMap;

use twox_hash::XxHash3_64;

use super::ledger::{EncodingScan, Measure};
use crate::chunk::{ChunkPos, SectionMask};
use crate::finding::Finding;
use crate::payload::{
    BlockDeclaration, BlockHandler, Case, EncodeError, Header, Payload, Registry, Request,
};
use crate::support::Workers;
use crate::world::{Coverage, Dimension, Input, Selection, Visit};

pub use check::{GoldenCheck, Mismatch, MismatchKind};
pub use registry::RegistryChange;
use untested::Tested;

/// The name of files that are in no dimension, where there is only one such group.
const LOOSE: &str = "(files)";

/// The length and digest of what each handler writes for each chunk of a world, to keep in a file.
///
/// ```
/// use chunkpkt::{Golden, Input, Registry, Workers};
///
/// let (registry, workers) = (Registry::foundation(), Workers::default());
/// let mut file = Vec::new();
/// Golden::record(&Input::open("fixtures/demo")?, &registry, &workers).golden.write(&mut file)?;
///
/// let golden = Golden::from_reader("demo.golden", &file[..])?;
/// let check = golden.check(Input::open("fixtures/demo")?, &registry, &workers)?;
/// assert!(check.passes(), "{check:?}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Golden {
    /// In one that was read, stand-ins take the places of handlers that are written in Rust.
    pub(crate) registry: Registry,
    /// The names of the chunk handlers that are stand-ins.
    stand_ins: Vec<String>,
    /// The names of the block handlers that are stand-ins.
    block_stand_ins: Vec<String>,
    pub(crate) selection: Selection,
    /// Whether every chunk has its eight cases too.
    pub(crate) has_cases: bool,
    dimensions: BTreeMap<String, RecordedChunks>,
}

/// The chunks of one dimension.
type RecordedChunks = BTreeMap<ChunkPos, RecordedChunk>;

#[derive(Clone, Debug)]
struct RecordedChunk {
    /// With the sky of its dimension.
    full: RecordedPacket,
    /// Every case in order, or none.
    cases: Vec<(Case, RecordedPacket)>,
}

#[derive(Clone, Debug)]
struct RecordedPacket {
    sections: SectionMask,
    add_sections: SectionMask,
    /// Each handler's length and digest.
    slices: Vec<(usize, u64)>,
    /// Where it stands in the file that it was read from.
    line: Option<usize>,
}

/// A fresh record of a world.
#[derive(Debug)]
#[non_exhaustive]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Recording {
    /// It lacks the chunks that could not be read.
    pub golden: Golden,
    /// What is wrong with the world, or with its payloads.
    pub findings: Vec<Finding>,
    pub(crate) coverage: Coverage,
    /// With cases: a sentence for each kind of section or chunk that the world lacks.
    pub(crate) untested: Vec<String>,
}

impl RecordedChunk {
    fn without_cases(full: RecordedPacket) -> Self {
        Self { full, cases: Vec::new() }
    }

    /// The packet of a case, or the full one.
    fn packet(&self, case: Option<Case>) -> Option<&RecordedPacket> {
        let Some(case) = case else { return Some(&self.full) };
        self.cases.iter().find(|(other, _)| *other == case).map(|(_, packet)| packet)
    }

    fn of_visit(
        registry: &Registry,
        visit: &Visit,
        has_cases: bool,
        payload: &mut Payload,
    ) -> Result<(Measure, Self), EncodeError> {
        let request = Request::full(visit.has_sky());
        let mut measure = Measure::of_visit(registry, visit, request, payload)?;
        let mut chunk = Self::without_cases(RecordedPacket::of(payload));
        if has_cases {
            let keep =
                |case, payload: &Payload| chunk.cases.push((case, RecordedPacket::of(payload)));
            measure = Measure::of_cases(registry, visit, payload, keep)?;
        } else {
            measure.judge_update(registry, payload.header(), &chunk.full.lengths());
        }
        Ok((measure, chunk))
    }
}

impl RecordedPacket {
    fn lengths(&self) -> Vec<usize> {
        self.slices.iter().map(|&(len, _)| len).collect()
    }

    fn of(payload: &Payload) -> Self {
        let Header { sections, add_sections, .. } = *payload.header();
        let slices = payload.slices().map(|slice| (slice.len(), XxHash3_64::oneshot(slice)));
        Self { sections, add_sections, slices: slices.collect(), line: None }
    }
}

/// A loose folder's name is part of the path, which the file must not depend on. So where only one
/// group of files has no name of its own, it gets a fixed one.
fn recorded_names(dimensions: &[Dimension]) -> Vec<String> {
    let is_nameless = |dimension: &Dimension| {
        let is_a_folder = dimension.files.iter().all(|file| file.pos.is_some());
        dimension.is_loose() && (dimensions.len() == 1 || is_a_folder)
    };
    let only_one = dimensions.iter().filter(|dimension| is_nameless(dimension)).count() == 1;
    let name = |dimension: &Dimension| {
        if only_one && is_nameless(dimension) { LOOSE.into() } else { dimension.name().into() }
    };
    dimensions.iter().map(name).collect()
}

impl Golden {
    /// Records every chunk of `input` as a full packet.
    pub fn record(input: &Input, registry: &Registry, workers: &Workers) -> Recording {
        Self::record_with(input, registry, workers, false)
    }

    /// Also records eight cases of every chunk: a full packet, updates of the even and of the odd
    /// sections, and an unload, each with and without a sky. [`Golden::check`] then checks them all.
    pub fn record_cases(input: &Input, registry: &Registry, workers: &Workers) -> Recording {
        Self::record_with(input, registry, workers, true)
    }

    pub(crate) fn record_with(
        input: &Input,
        registry: &Registry,
        workers: &Workers,
        has_cases: bool,
    ) -> Recording {
        let visitor = || {
            let mut payload = Payload::default();
            move |visit: &Visit| {
                let tested = has_cases.then(|| Tested::of(registry, visit.chunk));
                match RecordedChunk::of_visit(registry, visit, has_cases, &mut payload) {
                    Ok((measure, chunk)) => (Ok([measure].into()), Some((chunk, tested))),
                    Err(error) => (Err(error), None),
                }
            }
        };
        let mut chunks = vec![BTreeMap::new(); input.dimensions().len()];
        let mut all_tested = Tested::default();
        let registries = std::slice::from_ref(registry);
        let mut encoded =
            EncodingScan::run(input, registries, workers, visitor, |scanned, _, recorded, _| {
                if let Some((chunk, tested)) = recorded.flatten() {
                    chunks[scanned.dimension_index].insert(scanned.pos, chunk);
                    all_tested.add(tested.unwrap_or_default());
                }
            });
        let mut untested = Vec::new();
        if has_cases {
            encoded.ledgers[0].report_unused(&mut encoded.findings);
            untested = all_tested.gaps(registry);
        }
        encoded.close();
        let named = recorded_names(input.dimensions()).into_iter().zip(chunks);
        let dimensions = named.filter(|(_, chunks)| !chunks.is_empty()).collect();
        Recording {
            golden: Self { dimensions, has_cases, ..Self::empty(registry.clone()) },
            findings: encoded.findings.finish(),
            coverage: encoded.coverage,
            untested,
        }
    }

    /// How many chunks it records.
    pub fn chunk_count(&self) -> usize {
        self.dimensions.values().map(BTreeMap::len).sum()
    }

    /// The name of a recorded handler that only its own Rust code can run.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn rust_handler(&self) -> Option<&str> {
        self.stand_ins.iter().chain(&self.block_stand_ins).next().map(String::as_str)
    }

    fn empty(registry: Registry) -> Self {
        let (stand_ins, block_stand_ins, selection, dimensions) = Default::default();
        Self { registry, stand_ins, block_stand_ins, selection, has_cases: false, dimensions }
    }

    fn declaration_of<'h>(&self, handler: &'h dyn BlockHandler) -> Option<&'h BlockDeclaration> {
        let is_stand_in = self.block_stand_ins.iter().any(|name| name == handler.name());
        if is_stand_in { None } else { handler.declaration() }
    }
}
