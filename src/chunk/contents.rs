//! The tile entities, entities and pending ticks of a chunk, as the game reads them.

use std::borrow::Cow;

use super::{BlockId, BlockPos, Chunk, ChunkPos, IDS};
use crate::nbt::{Compound, Tag, decode_string};

/// A tile entity, an entity or a pending tick, with the tags that say what and where it is.
#[derive(Clone, Copy)]
pub(crate) struct ChunkObject<'a> {
    pub nbt: Compound<'a>,
    id: Option<&'a [u8]>,
    /// `x`, `y` and `z`, or else `Pos`. What is missing is 0, as in the game.
    pub exact: [f64; 3],
    pub has_position: bool,
    /// A tick's `i`.
    pub block: Option<BlockId>,
    /// What an entity rides.
    mount: Option<Compound<'a>>,
}

impl<'a> ChunkObject<'a> {
    /// A tile entity or a pending tick.
    pub fn at_block(nbt: Compound<'a>) -> Self {
        let mut object =
            Self { nbt, id: None, exact: [0.0; 3], has_position: true, block: None, mount: None };
        for (name, tag) in nbt.entries() {
            match (name, tag) {
                (b"id", Tag::String(id)) => object.id = Some(id),
                (b"x", _) => object.exact[0] = tag.as_game_int().into(),
                (b"y", _) => object.exact[1] = tag.as_game_int().into(),
                (b"z", _) => object.exact[2] = tag.as_game_int().into(),
                (b"i", _) => object.block = tag.integer().map(|id| BlockId(id as u32)),
                _ => {}
            }
        }
        object
    }

    /// An entity or a player.
    pub fn entity(nbt: Compound<'a>) -> Self {
        let mut object =
            Self { nbt, id: None, exact: [0.0; 3], has_position: false, block: None, mount: None };
        for (name, tag) in nbt.entries() {
            match (name, tag) {
                (b"id", Tag::String(id)) => object.id = Some(id),
                (b"Riding", _) => object.mount = tag.compound(),
                (b"Pos", Tag::List(axes)) => {
                    for (exact, axis) in object.exact.iter_mut().zip(axes.iter()) {
                        if let Tag::Double(value) = axis {
                            (*exact, object.has_position) = (value, true);
                        }
                    }
                }
                _ => {}
            }
        }
        object
    }

    /// An entity, then what it rides, and so on: only the top of such a stack is in the chunk's
    /// list.
    pub fn with_mounts(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |rider| rider.mount.map(Self::entity))
    }

    pub fn is(&self, id: &str) -> bool {
        self.id == Some(id.as_bytes())
    }

    /// `None` if it has none. The game then skips it before it looks at anything else.
    pub fn stored_id(&self) -> Option<&'a [u8]> {
        self.id.filter(|id| !id.is_empty())
    }

    pub fn id(&self) -> Cow<'a, str> {
        self.id.map_or("(no id)".into(), decode_string)
    }

    pub fn is_finite(&self) -> bool {
        self.exact.iter().all(|axis| axis.is_finite())
    }

    /// The block that it is in. NaN counts as 0, as in the game.
    pub fn pos(&self) -> BlockPos {
        let [x, y, z] = self.exact.map(|axis| axis.floor() as i32);
        BlockPos::new(x, y, z)
    }

    /// The block that it is in; `None` if its position is not a number.
    pub fn finite_pos(&self) -> Option<BlockPos> {
        if self.is_finite() { Some(self.pos()) } else { None }
    }

    /// Whether a tile entity lies in the column of `chunk`, between its bottom and its top.
    pub fn is_inside(&self, chunk: ChunkPos) -> bool {
        self.pos().is_in_world() && self.pos().chunk() == chunk
    }
}

impl Chunk<'_> {
    pub(crate) fn tiles(&self) -> impl Iterator<Item = ChunkObject<'_>> {
        self.tile_entities.iter().map(ChunkObject::at_block)
    }

    /// The elements of `Entities`. The tags of each include those of whatever it rides.
    pub(crate) fn listed_entities(&self) -> impl Iterator<Item = ChunkObject<'_>> {
        self.entities.iter().map(ChunkObject::entity)
    }

    /// Every entity that the game loads: each listed one, followed by what it rides.
    pub(crate) fn entities_with_mounts(&self) -> impl Iterator<Item = ChunkObject<'_>> {
        self.listed_entities().flat_map(ChunkObject::with_mounts)
    }

    pub(crate) fn pending_ticks(&self) -> impl Iterator<Item = ChunkObject<'_>> {
        self.ticks.iter().map(ChunkObject::at_block)
    }

    /// Whether the game's look-up of the block under a tile entity runs out of its arrays. It does
    /// not mask the offsets from the chunk's corner, `x` and `z`, and ORs them into a cell index.
    pub(crate) fn lookup_throws(&self, [x, y, z]: [i32; 3]) -> bool {
        let has_section = (0..256).contains(&y) && self.section((y >> 4) as u8).is_some();
        let cell = ((y & 15) << 8) | (z << 4) | x;
        y < 0 || (has_section && !(0..4096).contains(&cell))
    }

    /// One above the top block in the middle of the chunk; `None` over the void.
    pub(crate) fn surface(&self) -> Option<i32> {
        let middle = 8 * 16 + 8;
        (0..16).rev().find_map(|y| {
            let section = self.section(y)?;
            let top = (0..16).rev().find(|&dy| section.value(&IDS, dy << 8 | middle) != 0)?;
            Some(i32::from(y) * 16 + top as i32 + 1)
        })
    }
}
