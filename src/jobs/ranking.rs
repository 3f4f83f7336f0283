//! Each chunk's figures, and the heaviest chunks, kept in bounded memory.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

pub(crate) mod teleport;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::LazyLock;

use super::checks::is_dropped_item;
use super::ledger::Lengths;
use crate::chunk::{Chunk, ChunkObject, Stack};
use crate::support::{Pattern, commonest};
use crate::world::{LevelDat, ScannedChunk, Visit};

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

impl<'a> ChunkRecord<'a> {
    pub fn new(scanned: ScannedChunk<'a>, load: Option<Load>) -> Self {
        Self { scanned, load, lengths: Lengths::new(), payload_bytes: 0 }
    }
}

/// What a chunk asks of a server.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub tile_entities: usize,
    /// Mounts included.
    pub entities: usize,
    /// The entities that are dropped items.
    pub items: usize,
    pub ticks: usize,
    /// The tile entities, entities and ticks that a pattern kept out of those counts.
    pub ignored: usize,
    pub inhabited_ticks: u64,
    /// One above the top block in its middle; `None` over the void.
    pub surface: Option<i32>,
}

/// Counts what chunks hold. A job that nobody ranks or maps has none, and saves the work.
#[derive(Clone, Copy, Debug)]
pub struct LoadCounter<'a> {
    /// The ids to leave out: of tile entities, of entities, of dropped items and of ticked blocks.
    pub ignored: &'a [Pattern],
}

impl LoadCounter<'_> {
    /// GregTech and BartWorks give every ore a tile entity, which never ticks. A ranking by tile
    /// entities would list nothing else.
    pub fn ores() -> &'static [Pattern] {
        static ORES: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
            ["GT_TileEntity_Ores", "bw.blockores*"].into_iter().flat_map(Pattern::new).collect()
        });
        &ORES
    }

    pub fn count(self, visit: &Visit) -> Load {
        let chunk = visit.chunk;
        let mut load = Load {
            tile_entities: chunk.tile_entities.len,
            ticks: chunk.ticks.len,
            inhabited_ticks: chunk.inhabited_ticks.try_into().unwrap_or(0),
            surface: chunk.surface(),
            ..Load::default()
        };
        let level = visit.dimension.level();
        for entity in chunk.entities_with_mounts() {
            if self.ignores_entity(&entity, &level) {
                load.ignored += 1;
            } else {
                load.entities += 1;
                load.items += usize::from(is_dropped_item(&entity));
            }
        }
        if !self.ignored.is_empty() {
            let (tiles, ticks) =
                (self.ignored_of(tile_ids(chunk)), self.ignored_of(tick_names(chunk, &level)));
            load.tile_entities -= tiles;
            load.ticks -= ticks;
            load.ignored += tiles + ticks;
        }
        load
    }

    /// The commonest of what `weight` counts in a ranked chunk, which is read again for it. For a
    /// size or a time, it is the commonest tile entity, or else entity.
    pub fn commonest(self, record: &ChunkRecord, weight: Weight) -> Option<(String, u64)> {
        let ScannedChunk { dimension, pos, .. } = record.scanned;
        let level = dimension.level();
        let find = |&Visit { chunk, .. }: &Visit| {
            let entities =
                || chunk.entities_with_mounts().filter(|one| !self.ignores_entity(one, &level));
            let of_tiles = || self.commonest_of(tile_ids(chunk));
            let of_entities = || self.commonest_of(entities().map(|entity| entity.id()));
            match weight {
                Weight::TileEntities => of_tiles(),
                Weight::Entities => of_entities(),
                Weight::Items => {
                    self.commonest_of(entities().filter_map(|entity| item_name(&entity, &level)))
                }
                Weight::Ticks => self.commonest_of(tick_names(chunk, &level)),
                Weight::Payload | Weight::Stored | Weight::Inhabited => {
                    of_tiles().or_else(of_entities)
                }
            }
        };
        // The scan has reported what is wrong with it.
        dimension.reader().visit(pos, &mut Vec::new(), find).ok()?.flatten()
    }

    fn ignores(self, name: &str) -> bool {
        self.ignored.iter().any(|pattern| pattern.matches(name))
    }

    fn ignores_entity(self, entity: &ChunkObject, level: &LevelDat) -> bool {
        !self.ignored.is_empty()
            && (self.ignores(&entity.id())
                || item_name(entity, level).is_some_and(|name| self.ignores(&name)))
    }

    /// A chunk has thousands of names and few different ones, so each is matched once.
    fn ignored_of<'n>(self, names: impl Iterator<Item = Cow<'n, str>>) -> usize {
        let ignored = commonest(names).filter(|(name, _)| self.ignores(name));
        ignored.map(|(_, count)| count as usize).sum()
    }

    fn commonest_of<'n>(self, names: impl Iterator<Item = Cow<'n, str>>) -> Option<(String, u64)> {
        let (name, count) = commonest(names).find(|(name, _)| !self.ignores(name))?;
        Some((name.into(), count))
    }
}

fn tile_ids<'c>(chunk: &'c Chunk) -> impl Iterator<Item = Cow<'c, str>> {
    chunk.tiles().map(|tile| tile.id())
}

fn tick_names<'l>(chunk: &Chunk, level: &'l LevelDat) -> impl Iterator<Item = Cow<'l, str>> {
    chunk.pending_ticks().filter_map(|tick| Some(level.block_names().label(tick.block?)))
}

/// What a dropped item is; `None` for any other entity.
fn item_name<'l>(entity: &ChunkObject, level: &'l LevelDat) -> Option<Cow<'l, str>> {
    if !is_dropped_item(entity) {
        return None;
    }
    let stack = Stack::of(entity.nbt.compound("Item")?)?;
    Some(level.item_names().label(stack.id).to_string().into())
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
    pub fn name(self) -> &'static str {
        match self {
            Self::Payload => "payload",
            Self::Stored => "stored",
            Self::TileEntities => "tile-entities",
            Self::Entities => "entities",
            Self::Items => "items",
            Self::Ticks => "ticks",
            Self::Inhabited => "inhabited",
        }
    }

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
}

/// The heaviest chunks so far. One that weighs nothing is never ranked.
#[derive(Debug)]
pub struct Ranking<'a> {
    pub weight: Weight,
    most: usize,
    records: Vec<ChunkRecord<'a>>,
}

impl<'a> Ranking<'a> {
    pub fn new(weight: Weight, most: usize) -> Self {
        Self { weight, most, records: Vec::new() }
    }

    pub fn add(&mut self, record: &ChunkRecord<'a>) {
        if self.weight.of(record) > 0 {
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
