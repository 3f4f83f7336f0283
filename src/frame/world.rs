//! A saved dimension as [`Blocks`]: chunks are loaded on demand, and unloaded past a bound.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::{Blocks, Tile};
use crate::chunk::{Block, BlockPos, Chunk, ChunkPos, Plane, Section};
use crate::finding::{Finding, Findings};
use crate::support::lock;
use crate::world::{ChunkReader, Dimension};

/// Holds the frontier of a million-block search, with ids and metadata for 16 sections a chunk.
const DEFAULT_CACHE_BYTES: usize = 48 << 20;

/// The blocks of a saved dimension. Any number of threads can share it.
pub struct WorldBlocks<'d> {
    dimension: &'d Dimension,
    cache: Mutex<Cache<'d>>,
}

struct Cache<'d> {
    reader: ChunkReader<'d>,
    slots: FxHashMap<ChunkPos, Slot>,
    used_bytes: usize,
    limit_bytes: usize,
    /// Counts uses, to tell which slot has gone longest without one.
    clock: u64,
    failed: FxHashMap<ChunkPos, Finding>,
}

struct Slot {
    /// `None` for a chunk that is absent or unreadable.
    loaded: Option<Box<Loaded>>,
    last_used: u64,
    bytes: usize,
}

struct Loaded {
    chunk: Chunk<'static>,
    tiles: FxHashMap<BlockPos, Tile>,
}

impl<'d> WorldBlocks<'d> {
    /// Keeps up to 48 MiB of chunks loaded.
    pub fn new(dimension: &'d Dimension) -> Self {
        Self::with_cache_bytes(dimension, DEFAULT_CACHE_BYTES)
    }

    /// Keeps about `limit_bytes` of chunks loaded, and always the one in use.
    pub fn with_cache_bytes(dimension: &'d Dimension, limit_bytes: usize) -> Self {
        let (slots, failed) = Default::default();
        let cache = Cache {
            reader: dimension.reader(),
            slots,
            used_bytes: 0,
            limit_bytes,
            clock: 0,
            failed,
        };
        Self { dimension, cache: Mutex::new(cache) }
    }

    /// How many chunks are loaded now.
    pub fn loaded_chunks(&self) -> usize {
        lock(&self.cache).slots.values().filter(|slot| slot.loaded.is_some()).count()
    }

    /// Why chunks that were asked for so far could not be read.
    pub fn findings(&self) -> Vec<Finding> {
        let mut failed: Vec<_> = lock(&self.cache).failed.clone().into_iter().collect();
        failed.sort_by_key(|(pos, _)| *pos);
        let mut findings = Findings::default();
        findings.extend(failed.into_iter().map(|(_, finding)| finding));
        findings.finish()
    }

    fn with_chunk<T>(
        &self,
        pos: ChunkPos,
        use_chunk: impl FnOnce(&Loaded) -> Option<T>,
    ) -> Option<T> {
        let cache = &mut *lock(&self.cache);
        cache.clock += 1;
        if let Some(slot) = cache.slots.get_mut(&pos) {
            slot.last_used = cache.clock;
            return use_chunk(slot.loaded.as_ref()?);
        }
        let slot = cache.load(self.dimension, pos);
        use_chunk(cache.slots.entry(pos).or_insert(slot).loaded.as_ref()?)
    }
}

impl Blocks for WorldBlocks<'_> {
    fn block(&self, pos: BlockPos) -> Option<Block> {
        self.with_chunk(pos.chunk(), |loaded| Some(loaded.chunk.block(pos)))
    }

    fn tile(&self, pos: BlockPos) -> Option<Tile> {
        self.with_chunk(pos.chunk(), |loaded| loaded.tiles.get(&pos).cloned())
    }
}

impl Cache<'_> {
    fn load(&mut self, dimension: &Dimension, pos: ChunkPos) -> Slot {
        let loaded = self
            .reader
            .with_chunk(pos, |chunk| Box::new(Loaded::new(&chunk)))
            .unwrap_or_else(|error| {
                self.failed.insert(pos, error.finding(Some(dimension.name())));
                None
            });
        let bytes = size_of::<Slot>() + loaded.as_deref().map_or(0, Loaded::bytes);
        if self.used_bytes + bytes > self.limit_bytes {
            self.unload_oldest();
        }
        self.used_bytes += bytes;
        Slot { loaded, last_used: self.clock, bytes }
    }

    /// Frees a quarter at once, so that the sort is paid for rarely.
    fn unload_oldest(&mut self) {
        let mut by_age: Vec<_> =
            self.slots.iter().map(|(&pos, slot)| (slot.last_used, pos)).collect();
        by_age.sort_unstable();
        for (_, pos) in by_age {
            self.used_bytes -= self.slots.remove(&pos).map_or(0, |slot| slot.bytes);
            if self.used_bytes <= self.limit_bytes / 4 * 3 {
                break;
            }
        }
    }
}

impl Loaded {
    fn new(chunk: &Chunk) -> Self {
        let own = |pos: &BlockPos| pos.chunk() == chunk.pos() && pos.is_in_world();
        let tiles = chunk
            .tile_entities()
            .filter_map(|nbt| Some((BlockPos::of_tile(&nbt).filter(own)?, Tile::from_nbt(nbt))));
        Self { chunk: chunk.blocks_only(), tiles: tiles.collect() }
    }

    fn bytes(&self) -> usize {
        let section_bytes =
            |section: &Section| section.planes().map(Plane::size_bytes).sum::<usize>();
        let tile_bytes = |tile: &Tile| 2 * size_of::<(BlockPos, Tile)>() + tile.id().len();
        size_of::<(Self, [Section; 16])>()
            + self.chunk.sections().map(|(_, section)| section_bytes(section)).sum::<usize>()
            + self.tiles.values().map(tile_bytes).sum::<usize>()
    }
}
