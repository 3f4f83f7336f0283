//! Each chunk's figures, and the heaviest chunks, kept in bounded memory.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::checks::is_dropped_item;
use super::ledger::Lengths;
use crate::chunk::{Chunk, Stack};
use crate::support::commonest;
use crate::world::{LevelDat, ScannedChunk};

/// One chunk's figures, for rankings and maps.
#[derive(Clone, Debug)]
pub struct ChunkRecord<'a> {
    pub scanned: ScannedChunk<'a>,
    /// `None` for a chunk that cannot be read.
    pub load: Option<Load>,
    /// Each handler's bytes, in a job that encodes.
    pub lengths: Lengths,
    pub payload_bytes: usize,
}

/// What a chunk asks of a server.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Load {
    pub tile_entities: usize,
    pub entities: usize,
    /// The entities that are dropped items; 0 unless they were counted.
    #[serde(skip)]
    pub items: usize,
    pub ticks: usize,
    pub inhabited_ticks: u64,
    /// One above the top block in its middle; `None` over the void.
    #[serde(skip)]
    pub surface: Option<i32>,
}

impl Load {
    pub fn of(chunk: &Chunk) -> Self {
        Self {
            tile_entities: chunk.tile_entities.len,
            entities: chunk.entities.len,
            items: 0,
            ticks: chunk.ticks.len,
            inhabited_ticks: chunk.inhabited_ticks.try_into().unwrap_or(0),
            surface: chunk.surface(),
        }
    }

    /// With `items`, which takes a walk over the entities.
    pub fn with_items(chunk: &Chunk) -> Self {
        Self { items: chunk.listed_entities().filter(is_dropped_item).count(), ..Self::of(chunk) }
    }
}

/// Where to stand in a chunk: its middle, and a height if there is ground.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Teleport {
    pub x: i32,
    pub y: Option<i32>,
    pub z: i32,
}

impl<'a> ChunkRecord<'a> {
    pub fn new(scanned: ScannedChunk<'a>, load: Option<Load>) -> Self {
        Self { scanned, load, lengths: Lengths::new(), payload_bytes: 0 }
    }

    pub fn teleport(&self) -> Teleport {
        let middle = self.scanned.pos.block(8, 0, 8);
        Teleport { x: middle.x, y: self.load.and_then(|load| load.surface), z: middle.z }
    }
}

/// The game's `~` keeps the player's own height.
impl Display for Teleport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.y {
            Some(y) => write!(f, "/tp {} {y} {}", self.x, self.z),
            None => write!(f, "/tp {} ~ {}", self.x, self.z),
        }
    }
}

/// What makes a chunk heavy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Payload,
    Stored,
    TileEntities,
    Entities,
    Items,
    Ticks,
    Inhabited,
}

impl Weight {
    pub fn of(self, record: &ChunkRecord) -> u64 {
        let load = record.load.unwrap_or_default();
        match self {
            Self::Payload => record.payload_bytes as u64,
            Self::Stored => record.scanned.stored_bytes as u64,
            Self::TileEntities => load.tile_entities as u64,
            Self::Entities => load.entities as u64,
            Self::Items => load.items as u64,
            Self::Ticks => load.ticks as u64,
            Self::Inhabited => load.inhabited_ticks,
        }
    }

    /// The commonest of what this counts. A size or a time counts nothing, so there it is the
    /// commonest tile entity, or else entity.
    pub(crate) fn commonest(self, chunk: &Chunk, level: &LevelDat) -> Option<(String, u64)> {
        fn first<T: Ord + Into<String>>(names: impl Iterator<Item = T>) -> Option<(String, u64)> {
            commonest(names).next().map(|(name, count)| (name.into(), count))
        }
        let tiles = || first(chunk.tiles().map(|tile| tile.id()));
        let entities = || first(chunk.entities_with_mounts().map(|entity| entity.id()));
        match self {
            Self::TileEntities => tiles(),
            Self::Entities => entities(),
            Self::Items => {
                let dropped = chunk.listed_entities().filter(is_dropped_item);
                let stacks = dropped.filter_map(|entity| Stack::of(entity.nbt.compound("Item")?));
                first(stacks.map(|stack| level.item_names().label(stack.id)))
            }
            Self::Ticks => first(
                chunk
                    .pending_ticks()
                    .filter_map(|tick| Some(level.block_names().label(tick.block?))),
            ),
            Self::Payload | Self::Stored | Self::Inhabited => tiles().or_else(entities),
        }
    }
}

#[derive(Debug)]
pub struct Ranking<'a> {
    weight: Weight,
    most: usize,
    records: Vec<ChunkRecord<'a>>,
}

impl<'a> Ranking<'a> {
    pub fn new(weight: Weight, most: usize) -> Self {
        Self { weight, most, records: Vec::new() }
    }

    pub fn add(&mut self, record: &ChunkRecord<'a>) {
        if record.load.is_some() {
            self.records.push(record.clone());
        }
        if self.records.len() > self.most.saturating_mul(2).max(256) {
            self.trim();
        }
    }

    /// The heaviest first; ties in the order of dimension and position.
    pub fn finish(mut self) -> Vec<ChunkRecord<'a>> {
        self.trim();
        self.records
    }

    fn trim(&mut self) {
        let key = |record: &ChunkRecord| {
            (Reverse(self.weight.of(record)), record.scanned.dimension_index, record.scanned.pos)
        };
        self.records.sort_by_key(key);
        self.records.truncate(self.most);
    }
}
