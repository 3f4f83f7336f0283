//! How two saves of a chunk differ in what no chunk packet carries.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Status;
use crate::chunk::{BlockNames, BlockPos, Chunk, ChunkObject};
use crate::nbt::{TagChange, TagChanges};
use crate::support::words::excerpt;

/// A chunk keeps this many of its tile entities that differ.
const KEPT_TILES: usize = 8;

#[derive(Debug, Default, Serialize)]
pub struct ContentsDiff {
    /// How many differ.
    pub tile_entity_changes: u64,
    /// The first of them.
    pub tile_entities: Vec<TileDiff>,
    /// The ids whose number differs.
    pub entities: Vec<Recount>,
    pub ticks: Vec<Recount>,
    #[serde(skip)]
    pub(super) tile_totals: Turnovers,
}

#[derive(Debug, Serialize)]
pub struct TileDiff {
    #[serde(flatten)]
    pub pos: BlockPos,
    pub id: String,
    pub status: Status,
    /// How many tags differ, and the first of them.
    pub tag_changes: u64,
    pub tags: Vec<TagChange>,
}

#[derive(Debug, Serialize)]
pub struct Recount {
    pub name: String,
    pub old: u64,
    pub new: u64,
}

/// What became of the things of one name, over the chunks that are on both sides.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Turnover {
    pub name: String,
    pub removed: u64,
    pub added: u64,
    /// Only tile entities change and stay.
    pub changed: u64,
}

#[derive(Debug, Default)]
pub(super) struct Turnovers(BTreeMap<String, Turnover>);

impl Turnovers {
    pub fn of(&mut self, name: &str) -> &mut Turnover {
        self.0
            .entry(name.into())
            .or_insert_with(|| Turnover { name: name.into(), ..Turnover::default() })
    }

    pub fn add(&mut self, other: &Self) {
        for theirs in other.0.values() {
            let ours = self.of(&theirs.name);
            ours.removed += theirs.removed;
            ours.added += theirs.added;
            ours.changed += theirs.changed;
        }
    }

    pub fn add_recounts(&mut self, recounts: &[Recount]) {
        for Recount { name, old, new } in recounts {
            let ours = self.of(name);
            ours.removed += old.saturating_sub(*new);
            ours.added += new.saturating_sub(*old);
        }
    }

    /// The busiest first.
    pub fn finish(self) -> Vec<Turnover> {
        let mut rows = Vec::from_iter(self.0.into_values());
        rows.sort_by_key(|row| Reverse(row.removed + row.added + row.changed));
        rows
    }
}

impl ContentsDiff {
    pub(super) fn between<'n>(
        chunks: [&Chunk; 2],
        names: impl Fn(usize) -> &'n BlockNames,
    ) -> Self {
        let mut diff = Self::default();
        let [old, new] = chunks;
        if old.tile_entities.bytes != new.tile_entities.bytes {
            diff.compare_tiles(chunks);
        }
        if old.entities.bytes != new.entities.bytes {
            diff.entities =
                recount(chunks.map(|chunk| chunk.entities_with_mounts().map(|entity| entity.id())));
        }
        if old.ticks.bytes != new.ticks.bytes {
            let blocks = |side: usize| {
                let names = names(side);
                chunks[side].pending_ticks().filter_map(move |tick| Some(names.label(tick.block?)))
            };
            diff.ticks = recount([blocks(0), blocks(1)]);
        }
        diff
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tile_entity_changes == 0 && self.entities.is_empty() && self.ticks.is_empty()
    }

    /// Of two at one position, the later counts, as in the game.
    fn compare_tiles(&mut self, chunks: [&Chunk; 2]) {
        let mut tiles = BTreeMap::<_, [Option<ChunkObject>; 2]>::new();
        for (side, chunk) in chunks.iter().enumerate() {
            chunk.tiles().for_each(|tile| tiles.entry(tile.pos()).or_default()[side] = Some(tile));
        }
        for pair in tiles.into_values() {
            match pair {
                [Some(old), Some(new)] if old.id() == new.id() => {
                    let tags = TagChanges::between(old.nbt, new.nbt);
                    if tags.count > 0 {
                        self.add_tile(new, Status::Changed, tags);
                    }
                }
                [old, new] => {
                    old.into_iter().for_each(|tile| {
                        self.add_tile(tile, Status::OnlyInA, TagChanges::default())
                    });
                    new.into_iter().for_each(|tile| {
                        self.add_tile(tile, Status::OnlyInB, TagChanges::default())
                    });
                }
            }
        }
    }

    fn add_tile(&mut self, tile: ChunkObject, status: Status, tags: TagChanges) {
        let id = excerpt(&tile.id());
        let totals = self.tile_totals.of(&id);
        match status {
            Status::Changed => totals.changed += 1,
            Status::OnlyInA => totals.removed += 1,
            Status::OnlyInB => totals.added += 1,
        }
        self.tile_entity_changes += 1;
        if self.tile_entities.len() < KEPT_TILES {
            self.tile_entities.push(TileDiff {
                pos: tile.pos(),
                id,
                status,
                tag_changes: tags.count,
                tags: tags.first,
            });
        }
    }
}

fn recount<'a>(sides: [impl Iterator<Item = Cow<'a, str>>; 2]) -> Vec<Recount> {
    let mut counts = BTreeMap::<_, [u64; 2]>::new();
    for (side, names) in sides.into_iter().enumerate() {
        names.for_each(|name| counts.entry(name).or_default()[side] += 1);
    }
    let differing = counts.into_iter().filter(|(_, [old, new])| old != new);
    differing.map(|(name, [old, new])| Recount { name: excerpt(&name), old, new }).collect()
}
