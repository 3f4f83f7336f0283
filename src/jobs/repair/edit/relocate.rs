//! Moving a chunk to another position.

use crate::chunk::{ChunkObject, ChunkPos};
use crate::nbt::{Compound, Splice};
use crate::region::Damage;
use crate::world::parse_chunk;

/// A chunk with its tile entities, entities and ticks, moved from one position to another.
pub fn relocated(nbt: &[u8], from: ChunkPos, to: ChunkPos) -> Result<Vec<u8>, Damage> {
    let chunk = parse_chunk(nbt, Some(to))?.chunk;
    let mut splice = Splice::new(nbt);
    let dx = to.x.wrapping_sub(from.x).wrapping_mul(16);
    let dz = to.z.wrapping_sub(from.z).wrapping_mul(16);
    let mut shift = |nbt: Compound, [x, z]: [&str; 2]| {
        splice.shift_int(nbt, x, dx);
        splice.shift_int(nbt, z, dz);
    };
    // If only `xPos` or `zPos` was damaged, the contents are in the right place already.
    let must_move = |object: &ChunkObject| {
        let chunk = object.pos().chunk();
        chunk.distance_to(from) < chunk.distance_to(to)
    };
    for object in chunk.tiles().chain(chunk.pending_ticks()).filter(must_move) {
        shift(object.nbt, ["x", "z"]);
    }
    let entities = Vec::from_iter(chunk.entities_with_mounts().filter(must_move));
    for entity in &entities {
        // A painting or an item frame hangs on this block, and a lead is tied to that one.
        shift(entity.nbt, ["TileX", "TileZ"]);
        if let Some(leash) = entity.nbt.compound("Leash") {
            shift(leash, ["X", "Z"]);
        }
    }
    for entity in entities {
        splice.shift_doubles(entity.nbt, "Pos", &[dx.into(), 0.0, dz.into()]);
    }
    // A chunk that was parsed always has its tags. If it had none, it would stay misplaced.
    if let Some(level) = chunk.nbt() {
        splice.set_int(level, "xPos", to.x);
        splice.set_int(level, "zPos", to.z);
    }
    Ok(splice.finish())
}
