//! Tile entities that lie outside their chunk, or that the game drops as it loads them.

use rustc_hash::FxHashMap;

use super::tile_kinds::TileKinds;
use crate::chunk::{BlockId, BlockPos, ChunkObject};
use crate::finding::{Code, Effect, Finding};
use crate::support::words::excerpt;
use crate::world::{LevelDat, Visit};

/// Returns the kinds of the others, for the sake of reading each tile entity only once.
pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) -> TileKinds {
    let mut kinds = TileKinds::default();
    let chunk = visit.chunk;
    let mut taken = FxHashMap::with_capacity_and_hasher(
        chunk.tile_entities.len.min(1 << 16),
        Default::default(),
    );
    let orphan = |tile: &ChunkObject, cause: &str| {
        let message = "The game drops a tile entity as it loads its chunk, and comes to no harm.";
        let place = visit.dimension.place(Some(visit.pos())).at_block(tile.pos());
        let detail = format!("{}, {cause}", excerpt(&tile.id()));
        Finding::new(Code::TileOrphaned, message).at(place.with_detail(detail))
    };
    for tile in chunk.tiles() {
        let pos = tile.pos();
        let Some(id) = tile.stored_id() else {
            findings.push(orphan(&tile, "which the game skips"));
            continue;
        };
        if !tile.is_inside(visit.own_pos()) {
            let place = visit.place().at_block(pos).with_detail(excerpt(&tile.id()));
            findings.push(outside(visit, level, pos).at(place));
            continue;
        }
        let block = chunk.id_at(pos);
        if block == BlockId::AIR {
            findings.push(orphan(&tile, "on air"));
        } else if let Some(hidden) = taken.insert(pos, tile) {
            findings.push(orphan(&hidden, "hidden by a later one"));
        } else if visit.own_pos() == visit.pos() {
            kinds.add(block, id, pos);
        }
    }
    kinds
}

fn outside(visit: &Visit, level: &LevelDat, pos: BlockPos) -> Finding {
    let finding = |result| {
        Finding::new(
            Code::TileOutsideChunk,
            format!("A tile entity lies outside the chunk that stores it. {result}"),
        )
    };
    let corner = visit.own_pos().block(0, 0, 0);
    if visit.chunk.lookup_throws([
        pos.x.wrapping_sub(corner.x),
        pos.y,
        pos.z.wrapping_sub(corner.z),
    ]) {
        finding("The server crashes as it loads that chunk.").in_view(Effect::Crash)
    } else if level.features.rejects_tiles_outside_chunk {
        finding("This server's Hodgepodge crashes on that by default, as it loads the chunk.")
            .in_view(Effect::Crash)
    } else {
        finding(
            "The game drops it, or puts it on another block. With Hodgepodge 2.5.4 or later, the \
             server would crash.",
        )
        .with_effect(Effect::LostWork)
    }
}
