//! Finding blocks. Each world has ids of its own, so names become ids once for each.

use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::{Finder, Match, Query};
use crate::chunk::{BlockId, Cells, Chunk, Counter, IdSet, Section};
use crate::finding::Finding;
use crate::world::{Coverage, Dimension, LevelDat, PerWorld, Visit, scan};

/// Up to this many ids are each looked for on their own, which beats sorting out every cell.
const FEW_IDS: usize = 3;

/// The ids that a pattern stands for in one world.
struct Wanted {
    /// Sorted.
    ids: Vec<BlockId>,
    /// Whether ids that have no name fit too, as they do `*`.
    nameless: Option<IdSet>,
    /// Why the world has no names.
    finding: Option<Finding>,
}

impl Wanted {
    fn new(query: &Query, level: &LevelDat) -> Self {
        let pattern = &query.pattern;
        let is_air =
            ["air", "minecraft:air"].iter().any(|air| pattern.text().eq_ignore_ascii_case(air));
        let mut ids: Vec<_> = match pattern.number() {
            Some(number) => vec![BlockId(number as u32)],
            None => {
                let names = level.block_names();
                let named = names
                    .iter()
                    .filter(|&(id, name)| pattern.matches(name) && (is_air || id != BlockId::AIR));
                named.map(|(id, _)| id).collect()
            }
        };
        ids.sort_unstable();
        let fits_nameless =
            pattern.number().is_none() && pattern.matches("#1") && pattern.matches("#23456");
        Self {
            ids,
            nameless: fits_nameless.then(|| IdSet::new(level.ids.block_ids())),
            finding: level.finding.clone(),
        }
    }

    fn contains(&self, id: BlockId) -> bool {
        self.ids.binary_search(&id).is_ok()
            || self.nameless.as_ref().is_some_and(|known| !known.contains(id))
    }

    /// Shows `each` at least the cells that are wanted.
    fn candidates(&self, section: &Section, mut each: impl FnMut(Cells)) {
        if self.nameless.is_none() && self.ids.len() <= FEW_IDS {
            self.ids.iter().for_each(|&id| section.cells_with(id, &mut each));
        } else {
            section.all_cells(each);
        }
    }
}

/// What one chunk has.
#[derive(Default)]
struct InChunk {
    counts: Vec<(BlockId, u64)>,
    /// With their section. Empty once enough places have been listed.
    places: Vec<(u8, Cells)>,
}

impl InChunk {
    fn search(
        chunk: &Chunk,
        wanted: &Wanted,
        meta: Option<u16>,
        with_places: bool,
        counter: &mut Counter,
    ) -> Self {
        let mut places = Vec::new();
        for (y, section) in chunk.sections() {
            if meta.is_none() && !with_places {
                wanted.candidates(section, |cells| counter.add(cells));
                continue;
            }
            wanted.candidates(section, |cells| {
                let cells = match meta {
                    _ if !wanted.contains(cells.id) => None,
                    Some(meta) => cells.filter(|index| section.block(index).meta == meta),
                    None => Some(cells),
                };
                if let Some(cells) = cells {
                    counter.add(cells);
                    places.extend(with_places.then_some((y, cells)));
                }
            });
        }
        Self { counts: counter.drain().filter(|&(id, _)| wanted.contains(id)).collect(), places }
    }
}

impl Finder<'_, '_> {
    pub(super) fn blocks(&mut self) -> Coverage {
        let (input, query, listener) = (self.input, self.query, &mut self.listener);
        let wanted_by_world = &PerWorld::new(input);
        let wanted_in = &|dimension: &Dimension| {
            wanted_by_world
                .get_or_init(dimension.world(), || Wanted::new(query, &dimension.level()))
        };
        // Threads may see this late, which only costs them places that nobody lists.
        let with_places = &AtomicBool::new(listener.wanted > 0);
        let visitor = || {
            let mut counter = Counter::default();
            move |visit: &Visit| {
                InChunk::search(
                    visit.chunk,
                    wanted_in(visit.dimension),
                    query.meta,
                    with_places.load(Ordering::Relaxed),
                    &mut counter,
                )
            }
        };
        let mut counts = vec![FxHashMap::<BlockId, u64>::default(); input.dimensions().len()];
        let coverage =
            scan(input, self.workers, &mut self.findings, visitor, |scanned, found, _| {
                let (found, dimension) = (found.unwrap_or_default(), scanned.dimension);
                if !found.counts.is_empty() {
                    (listener.on_chunk)(scanned.dimension_index, scanned.pos);
                }
                for (id, count) in found.counts {
                    *counts[scanned.dimension_index].entry(id).or_default() += count;
                }
                let cells = found
                    .places
                    .iter()
                    .flat_map(|&(y, cells)| cells.indices().map(move |index| (cells.id, y, index)));
                for (id, y, index) in cells.take(listener.wanted) {
                    listener.offer(|| Match {
                        dimension: dimension.name().into(),
                        pos: scanned.pos.block_at_cell(y, index),
                        name: dimension.level().block_names().label(id).into(),
                        ..Match::default()
                    });
                }
                with_places.store(listener.wanted > 0, Ordering::Relaxed);
            });

        let has_matches = counts.iter().any(|counts| !counts.is_empty());
        for (dimension, counts) in input.dimensions().iter().zip(counts) {
            self.findings.extend_once(wanted_in(dimension).finding.clone());
            for (id, count) in counts {
                self.count(&dimension.level().block_names().label(id), count, None);
            }
            if !has_matches {
                self.known
                    .extend(dimension.level().block_names().iter().map(|(_, name)| name.into()));
            }
        }
        coverage
    }
}
