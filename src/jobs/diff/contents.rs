//! How two saves of a chunk differ in what no chunk packet carries.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::Status;
use super::names::SideNames;
use crate::chunk::{BlockPos, Chunk, ChunkObject};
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
    pub entities: Vec<CountChange>,
    pub ticks: Vec<CountChange>,
    #[serde(skip)]
    pub(super) tile_totals: TotalsByName,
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
pub struct CountChange {
    pub name: String,
    pub old: u64,
    pub new: u64,
}

/// How many blocks, entities or ticks of one name came and went, in the chunks on both sides.
#[derive(Clone, Debug, Default, Serialize)]
pub struct NameTotals {
    pub name: String,
    pub removed: u64,
    pub added: u64,
    /// Only tile entities change and stay.
    pub changed: u64,
}

#[derive(Debug, Default)]
pub struct TotalsByName(BTreeMap<String, NameTotals>);

impl Serialize for TotalsByName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

impl TotalsByName {
    pub fn of(&mut self, name: &str) -> &mut NameTotals {
        self.0
            .entry(name.into())
            .or_insert_with(|| NameTotals { name: name.into(), ..NameTotals::default() })
    }

    pub fn add(&mut self, other: &Self) {
        for theirs in other.0.values() {
            let ours = self.of(&theirs.name);
            ours.removed += theirs.removed;
            ours.added += theirs.added;
            ours.changed += theirs.changed;
        }
    }

    pub fn add_count_changes(&mut self, changes: &[CountChange]) {
        for CountChange { name, old, new } in changes {
            let ours = self.of(name);
            ours.removed += old.saturating_sub(*new);
            ours.added += new.saturating_sub(*old);
        }
    }

    /// Those with the most changes come first.
    pub fn rows(&self) -> Vec<NameTotals> {
        let mut rows = Vec::from_iter(self.0.values().cloned());
        rows.sort_by_key(|row| Reverse(row.removed + row.added + row.changed));
        rows
    }
}

impl ContentsDiff {
    pub(super) fn between(chunks: [&Chunk; 2], names: &SideNames) -> Self {
        let mut diff = Self::default();
        let [old, new] = chunks;
        if old.tile_entities.bytes != new.tile_entities.bytes {
            diff.compare_tiles(chunks);
        }
        if old.entities.bytes != new.entities.bytes {
            diff.entities = count_changes(
                chunks.map(|chunk| chunk.entities_with_mounts().map(|entity| entity.id())),
            );
        }
        if old.ticks.bytes != new.ticks.bytes {
            let blocks = |side: usize| {
                let names = names.blocks(side);
                chunks[side].pending_ticks().filter_map(move |tick| Some(names.label(tick.block?)))
            };
            diff.ticks = count_changes([blocks(0), blocks(1)]);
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
            for tile in chunk.tiles() {
                tiles.entry(tile.pos()).or_default()[side] = Some(tile);
            }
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
                    if let Some(tile) = old {
                        self.add_tile(tile, Status::OnlyInA, TagChanges::default());
                    }
                    if let Some(tile) = new {
                        self.add_tile(tile, Status::OnlyInB, TagChanges::default());
                    }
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

fn count_changes<'a>(sides: [impl Iterator<Item = Cow<'a, str>>; 2]) -> Vec<CountChange> {
    let mut counts = BTreeMap::<_, [u64; 2]>::new();
    for (side, names) in sides.into_iter().enumerate() {
        for name in names {
            counts.entry(name).or_default()[side] += 1;
        }
    }
    let differing = counts.into_iter().filter(|(_, [old, new])| old != new);
    differing.map(|(name, [old, new])| CountChange { name: excerpt(&name), old, new }).collect()
}
