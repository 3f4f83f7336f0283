//! Finding blocks. Each world has ids of its own, so names become ids once for each.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::finder::Finder;
use super::matches::Match;
use super::query::Query;
use super::totals::Sum;
use crate::chunk::{BlockId, Cells, Chunk, Counter, IdSet, Section};
use crate::finding::Finding;
use crate::world::{Coverage, Dimension, LevelDat, PerWorld, Visit, try_scan};

/// Up to this many ids are each looked for on their own, which beats sorting out every cell.
const FEW_IDS: usize = 3;

/// The ids that a pattern stands for in one world.
struct WantedIds {
    /// Sorted.
    ids: Vec<BlockId>,
    /// The ids that have a name, if the pattern also fits all others, as `*` does.
    named: Option<IdSet>,
    /// Why the world has no names.
    finding: Option<Finding>,
}

impl WantedIds {
    fn new(query: &Query, level: &LevelDat) -> Self {
        let pattern = &query.pattern;
        let is_air =
            ["air", "minecraft:air"].iter().any(|air| pattern.text().eq_ignore_ascii_case(air));
        let mut ids: Vec<_> = match pattern.number() {
            Some(number) => vec![BlockId(number as u32)],
            None => {
                let matching = level.block_names().iter().filter(|(_, name)| pattern.matches(name));
                matching.map(|(id, _)| id).filter(|&id| is_air || id != BlockId::AIR).collect()
            }
        };
        ids.sort_unstable();
        let fits_nameless =
            pattern.number().is_none() && pattern.matches("#1") && pattern.matches("#23456");
        let named = if fits_nameless { Some(IdSet::new(level.ids.block_ids())) } else { None };
        Self { ids, named, finding: level.finding.clone() }
    }

    fn contains(&self, id: BlockId) -> bool {
        self.ids.binary_search(&id).is_ok()
            || self.named.as_ref().is_some_and(|known| !known.contains(id))
    }

    /// Calls `each` with the cells that are wanted, and perhaps with others.
    fn candidates(&self, section: &Section, mut each: impl FnMut(Cells)) {
        if self.named.is_none() && self.ids.len() <= FEW_IDS {
            for &id in &self.ids {
                section.cells_with(id, &mut each);
            }
        } else {
            section.all_cells(each);
        }
    }
}

/// What one chunk has.
#[derive(Default)]
struct ChunkBlocks {
    counts: Vec<(BlockId, u64)>,
    /// With their section. Empty once enough places have been listed.
    places: Vec<(u8, Cells)>,
}

impl ChunkBlocks {
    fn search(
        chunk: &Chunk,
        wanted: &WantedIds,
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
                if !wanted.contains(cells.id) {
                    return;
                }
                let cells = match meta {
                    Some(meta) => cells.filter(|index| section.block(index).meta == meta),
                    None => Some(cells),
                };
                if let Some(cells) = cells {
                    counter.add(cells);
                    if with_places {
                        places.push((y, cells));
                    }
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
                .get_or_init(dimension.world(), || WantedIds::new(query, &dimension.level()))
        };
        // Threads may see this late, which only costs them places that nobody lists.
        let with_places = &AtomicBool::new(listener.list.wanted > 0);
        let visitor = || {
            let mut counter = Counter::default();
            move |visit: &Visit| {
                let (wanted, with_places) = (wanted_in(visit.dimension), with_places.load(Relaxed));
                ChunkBlocks::search(visit.chunk, wanted, query.meta, with_places, &mut counter)
            }
        };
        let mut counts = vec![FxHashMap::<BlockId, u64>::default(); input.dimensions().len()];
        let coverage =
            try_scan(input, self.workers, &mut self.findings, visitor, |scanned, found, _| {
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
                for (id, y, index) in cells {
                    if listener.list.wanted == 0 {
                        break;
                    }
                    listener.list.offer(|| Match {
                        name: dimension.level().block_names().label(id).into(),
                        ..Match::at(dimension.name(), Some(scanned.pos.block_at_cell(y, index)))
                    });
                }
                with_places.store(listener.list.wanted > 0, Relaxed);
                listener.go_on()
            });

        let has_matches = counts.iter().any(|counts| !counts.is_empty());
        for (dimension, counts) in input.dimensions().iter().zip(counts) {
            self.findings.extend_once(wanted_in(dimension).finding.clone());
            for (id, count) in counts {
                self.tally.add(&dimension.level().block_names().label(id), Sum::of(count));
            }
            if !has_matches {
                self.known_names
                    .extend(dimension.level().block_names().iter().map(|(_, name)| name.into()));
            }
        }
        coverage.unwrap_or_default()
    }
}
