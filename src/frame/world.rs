//! A saved dimension as [`Blocks`]: chunks are loaded on demand, and unloaded past a bound.

use std::sync::Mutex;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Blocks, Tile};
use crate::chunk::{Block, BlockPos, Chunk, ChunkPos, Plane, Section};
use crate::finding::{Finding, Findings};
use crate::support::lock;
use crate::world::{ChunkReader, Dimension};

/// Holds the frontier of a million-block search, with ids and metadata for 16 sections a chunk.
const DEFAULT_CACHE_BYTES: usize = 48 << 20;

/// The blocks of a saved dimension. Any number of threads can share it.
pub struct WorldBlocks<'d> {
    cache: Mutex<Cache<'d>>,
}

struct Cache<'d> {
    reader: ChunkReader<'d>,
    /// `None` for a chunk that is absent or unreadable.
    chunks: LruCache<ChunkPos, Option<Box<LoadedChunk>>, FxBuildHasher>,
    used_bytes: usize,
    limit_bytes: usize,
    findings: Findings,
}

struct LoadedChunk {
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
        let cache = Cache {
            reader: dimension.reader(),
            chunks: LruCache::unbounded_with_hasher(FxBuildHasher),
            used_bytes: 0,
            limit_bytes,
            findings: Findings::unbounded(),
        };
        Self { cache: Mutex::new(cache) }
    }

    /// How many chunks are loaded now.
    pub fn loaded_chunks(&self) -> usize {
        lock(&self.cache).chunks.iter().filter(|(_, loaded)| loaded.is_some()).count()
    }

    /// What is wrong with the chunks that were asked for so far, and with their files.
    pub fn findings(&self) -> Vec<Finding> {
        lock(&self.cache).findings.clone().finish()
    }

    fn with_chunk<T>(
        &self,
        pos: ChunkPos,
        use_chunk: impl FnOnce(&LoadedChunk) -> Option<T>,
    ) -> Option<T> {
        let cache = &mut *lock(&self.cache);
        if let Some(loaded) = cache.chunks.get(&pos) {
            return use_chunk(loaded.as_ref()?);
        }
        let loaded = cache.load(pos);
        use_chunk(cache.chunks.get_or_insert(pos, || loaded).as_ref()?)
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
    /// Reads a chunk, and makes room for it by unloading the least recently used.
    fn load(&mut self, pos: ChunkPos) -> Option<Box<LoadedChunk>> {
        let mut findings = Vec::new();
        let read =
            self.reader.visit(pos, &mut findings, |visit| Box::new(LoadedChunk::new(visit.chunk)));
        self.findings.extend_once(findings);
        let loaded = read.ok().flatten();
        self.used_bytes += slot_bytes(loaded.as_deref());
        while self.used_bytes > self.limit_bytes
            && let Some((_, oldest)) = self.chunks.pop_lru()
        {
            self.used_bytes -= slot_bytes(oldest.as_deref());
        }
        loaded
    }
}

/// An absent chunk takes room too.
fn slot_bytes(loaded: Option<&LoadedChunk>) -> usize {
    64 + loaded.map_or(0, LoadedChunk::bytes)
}

impl LoadedChunk {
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
