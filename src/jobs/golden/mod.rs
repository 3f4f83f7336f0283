//! Golden files: a record of every chunk's payload, to check in CI.

mod format;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::diff::HandlerChange;
use super::ledger::{Books, Measure};
use crate::chunk::{ChunkPos, SectionMask};
use crate::finding::Finding;
use crate::payload::{Header, Payload, Registry, Request};
use crate::support::Workers;
use crate::world::{Coverage, Dimension, Input, Selection, Visit};

/// The name of files that are in no dimension, where there is only one such group.
const LOOSE: &str = "(files)";

#[derive(Debug)]
pub struct Golden {
    pub registry: Registry,
    pub selection: Selection,
    dimensions: BTreeMap<String, Entries>,
}

/// One dimension.
type Entries = BTreeMap<ChunkPos, Entry>;

#[derive(Clone, Debug)]
struct Entry {
    sections: SectionMask,
    add_sections: SectionMask,
    /// Each handler's length and digest.
    slices: Vec<(usize, u64)>,
    /// Where it stands in the file that it was read from.
    line: Option<usize>,
}

/// A fresh record of a world.
#[derive(Debug)]
pub struct Recording {
    pub golden: Golden,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Changed,
    /// In the file, and not in the world.
    Missing,
    New,
}

#[derive(Debug, Serialize)]
pub struct Mismatch {
    pub dimension: String,
    #[serde(flatten)]
    pub pos: ChunkPos,
    pub status: Change,
    pub line: Option<usize>,
    pub handlers: Vec<HandlerChange>,
    /// The old and the new mask, where other sections, or other sections' `Add` arrays, are sent.
    pub masks: Option<[SectionMask; 2]>,
}

impl Entry {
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
    /// Records `input`, to which `selection` has been applied.
    pub fn record(
        input: &Input,
        registry: &Registry,
        selection: Selection,
        workers: &Workers,
    ) -> Recording {
        let visitor = || {
            let mut payload = Payload::default();
            move |visit: &Visit| {
                let request = Request::full(visit.has_sky());
                let measure = Measure::of_visit(registry, visit, request, &mut payload);
                (measure.map(|measure| vec![measure]), Entry::of(&payload))
            }
        };
        let mut chunks = vec![BTreeMap::new(); input.dimensions().len()];
        let registries = std::slice::from_ref(registry);
        let Ok(mut books) =
            Books::scan(input, registries, workers, visitor, |site, measures, entry, _| {
                if let (Some(entry), [_]) = (entry, measures) {
                    chunks[site.dimension].insert(site.pos, entry);
                }
                Ok::<_, Infallible>(())
            });
        books.close();
        let named = recorded_names(input.dimensions()).into_iter().zip(chunks);
        let dimensions = named.filter(|(_, chunks)| !chunks.is_empty()).collect();
        Recording {
            golden: Self { registry: registry.clone(), selection, dimensions },
            findings: books.findings.finish(),
            coverage: books.coverage,
        }
    }

    pub fn chunk_count(&self) -> usize {
        self.dimensions.values().map(BTreeMap::len).sum()
    }

    /// Whether its registry has handlers that a profile's name alone does not give.
    pub fn has_own_handlers(&self) -> bool {
        !self.registry.declared.is_empty()
    }

    /// How `now` differs from this file, by dimension and chunk. Handlers are matched by name.
    pub fn mismatches(&self, now: &Self) -> Vec<Mismatch> {
        let mut handlers: Vec<(&str, [Option<usize>; 2])> = Vec::new();
        for (side, golden) in [self, now].into_iter().enumerate() {
            for (index, handler) in golden.registry.handlers().enumerate() {
                if !handlers.iter().any(|(name, _)| *name == handler.name()) {
                    handlers.push((handler.name(), [None; 2]));
                }
                handlers
                    .iter_mut()
                    .filter(|(name, _)| *name == handler.name())
                    .for_each(|(_, at)| at[side] = Some(index));
            }
        }
        let mut mismatches = Vec::new();
        for (name, chunks) in self.pair_up(now) {
            let positions: BTreeSet<_> =
                chunks.iter().flatten().flat_map(|chunks| chunks.keys()).collect();
            for &pos in positions {
                let entries = chunks.map(|chunks| chunks?.get(&pos));
                mismatches.extend(Mismatch::between(name, pos, entries, &handlers));
            }
        }
        mismatches
    }

    /// By name, except that a lone file is compared with whichever single dimension the other has.
    fn pair_up<'a>(&'a self, now: &'a Self) -> Vec<(&'a str, [Option<&'a Entries>; 2])> {
        let names: BTreeSet<_> =
            self.dimensions.keys().chain(now.dimensions.keys()).map(String::as_str).collect();
        let sides = [&self.dimensions, &now.dimensions];
        if sides.iter().all(|side| side.len() == 1) && names.contains(LOOSE) {
            return names
                .last()
                .map(|&name| (name, sides.map(|side| side.values().next())))
                .into_iter()
                .collect();
        }
        names.into_iter().map(|name| (name, sides.map(|side| side.get(name)))).collect()
    }
}

impl Mismatch {
    fn between(
        dimension: &str,
        pos: ChunkPos,
        entries: [Option<&Entry>; 2],
        handlers: &[(&str, [Option<usize>; 2])],
    ) -> Option<Self> {
        let change = |&(name, at): &(&str, [Option<usize>; 2])| {
            let [old, new] = [0, 1].map(|side| entries[side]?.slices.get(at[side]?));
            let len = |slice: Option<&(usize, u64)>| slice.map_or(0, |&(len, _)| len as i64);
            (old != new).then(|| HandlerChange { name: name.into(), change: len(new) - len(old) })
        };
        let handlers: Vec<_> = handlers.iter().filter_map(change).collect();
        let (status, masks) = match entries {
            [Some(old), Some(new)] => {
                let pairs = [[old.sections, new.sections], [old.add_sections, new.add_sections]];
                (Change::Changed, pairs.into_iter().find(|[old, new]| old != new))
            }
            [Some(_), None] => (Change::Missing, None),
            [None, _] => (Change::New, None),
        };
        let line = entries[0].and_then(|entry| entry.line);
        (!handlers.is_empty() || masks.is_some()).then(|| Self {
            dimension: dimension.into(),
            pos,
            status,
            line,
            handlers,
            masks,
        })
    }
}
