//! What a search needs to know of a world: its blocks and tile entities.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use super::{Side, Sides};
use crate::chunk::{Block, BlockPos};
use crate::nbt::Compound;

/// A world of blocks. [`WorldBlocks`](super::WorldBlocks) is a save; a `HashMap` is one in memory.
pub trait Blocks {
    /// The block at `pos`, whose `y` is within 0 to 255; `None` if its chunk is absent or
    /// unreadable.
    fn block(&self, pos: BlockPos) -> Option<Block>;

    /// The tile entity at `pos`.
    fn tile(&self, _pos: BlockPos) -> Option<Tile> {
        None
    }
}

/// What is not in the map is air.
impl<S: BuildHasher> Blocks for HashMap<BlockPos, Block, S> {
    fn block(&self, pos: BlockPos) -> Option<Block> {
        Some(self.get(&pos).copied().unwrap_or(Block::AIR))
    }
}

/// Above and below the world is air.
pub(crate) fn block_at(blocks: &dyn Blocks, pos: BlockPos) -> Option<Block> {
    if pos.is_in_world() { blocks.block(pos) } else { Some(Block::AIR) }
}

/// A tile entity, as far as frames care.
#[derive(Clone, Debug)]
pub struct Tile {
    id: Arc<str>,
    /// MCFrames calls the orientation byte `orient`.
    pub(super) orient: u8,
    /// ProjectRed calls it `rot`.
    pub(super) rot: u8,
    /// ProjectRed saves whether a machine has the charge to run, as `ch`.
    pub(super) is_uncharged: bool,
    pub(super) has_parts: bool,
    pub(super) has_frame_part: bool,
    pub(super) covered: Sides,
}

impl Tile {
    /// A tile entity with orientation 0 and no parts.
    pub fn new(id: &str) -> Self {
        Self {
            id: id.into(),
            orient: 0,
            rot: 0,
            is_uncharged: false,
            has_parts: false,
            has_frame_part: false,
            covered: Sides::default(),
        }
    }

    /// Reads a saved tile entity.
    pub fn from_nbt(nbt: Compound) -> Self {
        let byte = |compound: Compound, name| compound.integer(name).unwrap_or(0) as u8;
        let mut tile = Self {
            orient: byte(nbt, "orient"),
            rot: byte(nbt, "rot"),
            is_uncharged: nbt.integer("ch") == Some(0),
            ..Self::new(&nbt.string("id").unwrap_or_default())
        };
        for part in nbt.compounds("parts") {
            tile = tile.with_part(&part.string("id").unwrap_or_default(), byte(part, "shape"));
        }
        tile
    }

    /// Sets a motor's orientation byte: `side << 2 | rotation`.
    pub fn with_orientation(self, orientation: u8) -> Self {
        Self { orient: orientation, rot: orientation, ..self }
    }

    /// Adds a multipart's part: `rfmp_frame`, or a cover such as `mcr_face` with `1 << 4 | side`.
    pub fn with_part(mut self, id: &str, shape: u8) -> Self {
        self.has_parts = true;
        self.has_frame_part |= id == "rfmp_frame";
        // The high nibble is the thickness, and only the thinnest covers.
        if let ("mcr_face" | "mcr_hllw", 1, Some(side)) =
            (id, shape >> 4, Side::from_number(shape & 15))
        {
            self.covered = self.covered.with(side);
        }
        self
    }

    /// Its `id` tag.
    pub fn id(&self) -> &str {
        &self.id
    }
}
