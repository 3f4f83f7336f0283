//! The chunks that a server loads around the overworld's spawn point.

use crate::chunk::{BlockPos, ChunkPos};

/// As it starts, a server loads this many chunks to each side of the spawn point: 25 x 25 in all.
pub(crate) const LOADED_RADIUS_CHUNKS: u8 = 12;

/// It never unloads those whose middle is at most this far from the spawn point on both axes.
const KEPT_RADIUS_BLOCKS: u64 = 128;

#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) fn stays_loaded(chunk: ChunkPos, spawn: BlockPos) -> bool {
    let is_near = |chunk: i32, spawn: i32| {
        (i64::from(chunk) * 16 + 8).abs_diff(spawn.into()) <= KEPT_RADIUS_BLOCKS
    };
    is_near(chunk.x, spawn.x) && is_near(chunk.z, spawn.z)
}
