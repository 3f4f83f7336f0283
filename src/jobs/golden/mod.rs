//! Golden files: a record of every chunk's payload, to check in CI.

mod check;
mod format;
mod registry;
mod sent;

use std::collections::BTreeMap;

use twox_hash::XxHash3_64;

use super::ledger::{EncodingScan, Measure};
use crate::chunk::{ChunkPos, SectionMask};
use crate::finding::Finding;
use crate::payload::{BlockDeclaration, BlockHandler, Header, Payload, Registry, Request};
use crate::support::Workers;
use crate::world::{Coverage, Dimension, Input, Selection, Visit};

pub use check::{GoldenCheck, Mismatch, MismatchKind};
pub use registry::RegistryChange;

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
    dimensions: BTreeMap<String, RecordedChunks>,
}

/// The chunks of one dimension.
type RecordedChunks = BTreeMap<ChunkPos, RecordedChunk>;

#[derive(Clone, Debug)]
struct RecordedChunk {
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
pub struct Recording {
    /// It lacks the chunks that could not be read.
    pub golden: Golden,
    /// What is wrong with the world, or with its payloads.
    pub findings: Vec<Finding>,
    pub(crate) coverage: Coverage,
}

impl RecordedChunk {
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
        let visitor = || {
            let mut payload = Payload::default();
            move |visit: &Visit| {
                let request = Request::full(visit.has_sky());
                let measure = Measure::of_visit(registry, visit, request, &mut payload);
                (measure.map(|measure| [measure].into()), RecordedChunk::of(&payload))
            }
        };
        let mut chunks = vec![BTreeMap::new(); input.dimensions().len()];
        let registries = std::slice::from_ref(registry);
        let mut encoded = EncodingScan::run(
            input,
            registries,
            workers,
            visitor,
            |scanned, measures, entry, _| {
                if let (Some(entry), [_]) = (entry, measures) {
                    chunks[scanned.dimension_index].insert(scanned.pos, entry);
                }
            },
        );
        encoded.close();
        let named = recorded_names(input.dimensions()).into_iter().zip(chunks);
        let dimensions = named.filter(|(_, chunks)| !chunks.is_empty()).collect();
        Recording {
            golden: Self { dimensions, ..Self::empty(registry.clone()) },
            findings: encoded.findings.finish(),
            coverage: encoded.coverage,
        }
    }

    /// How many chunks it records.
    pub fn chunk_count(&self) -> usize {
        self.dimensions.values().map(BTreeMap::len).sum()
    }

    /// The name of a recorded handler that only its own Rust code can run.
    pub(crate) fn rust_handler(&self) -> Option<&str> {
        self.stand_ins.iter().chain(&self.block_stand_ins).next().map(String::as_str)
    }

    fn empty(registry: Registry) -> Self {
        let (stand_ins, block_stand_ins, selection, dimensions) = Default::default();
        Self { registry, stand_ins, block_stand_ins, selection, dimensions }
    }

    fn declaration_of<'h>(&self, handler: &'h dyn BlockHandler) -> Option<&'h BlockDeclaration> {
        let is_stand_in = self.block_stand_ins.iter().any(|name| name == handler.name());
        if is_stand_in { None } else { handler.declaration() }
    }
}
