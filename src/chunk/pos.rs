//! Positions in the three spaces, and sets of sections.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// A block's position in a dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct BlockPos {
    /// Grows to the east.
    pub x: i32,
    /// Grows upwards. The world spans 0 to 255.
    pub y: i32,
    /// Grows to the south.
    pub z: i32,
}

/// A chunk's position, in units of 16 blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ChunkPos {
    /// Grows to the east.
    pub x: i32,
    /// Grows to the south.
    pub z: i32,
}

/// A region's position, in units of 32 chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RegionPos {
    pub x: i32,
    pub z: i32,
}

/// A set of a chunk's 16 sections: bit 0 is the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct SectionMask(pub u16);

impl BlockPos {
    /// The position `x`, `y`, `z`.
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// The chunk whose column holds this block.
    pub const fn chunk(self) -> ChunkPos {
        ChunkPos::new(self.x >> 4, self.z >> 4)
    }

    /// Whether `y` is within 0 to 255.
    pub const fn is_in_world(self) -> bool {
        self.y >= 0 && self.y < 256
    }

    /// The section and the cell index in it; `None` above and below the world.
    pub(crate) fn cell(self) -> Option<(u8, usize)> {
        let index = (self.y & 15) << 8 | (self.z & 15) << 4 | self.x & 15;
        self.is_in_world().then_some(((self.y >> 4) as u8, index as usize))
    }

    pub(crate) fn column(self) -> usize {
        ((self.z & 15) << 4 | self.x & 15) as usize
    }
}

impl ChunkPos {
    /// The position `x`, `z`.
    pub const fn new(x: i32, z: i32) -> Self {
        Self { x, z }
    }

    /// The world position of the block `x` and `z` (0 to 15) into this chunk, at height `y`.
    pub const fn block(self, x: u8, y: u8, z: u8) -> BlockPos {
        BlockPos::new(self.x << 4 | (x & 15) as i32, y as i32, self.z << 4 | (z & 15) as i32)
    }

    pub(crate) fn block_at_cell(self, section: u8, index: usize) -> BlockPos {
        self.block(index as u8, section << 4 | (index >> 8) as u8, (index >> 4) as u8)
    }

    pub(crate) fn slot(self) -> u16 {
        ((self.x & 31) + 32 * (self.z & 31)) as u16
    }

    /// In chunks along the longer axis, as the game measures a player's view.
    pub(crate) fn distance_to(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).max(self.z.abs_diff(other.z))
    }
}

impl RegionPos {
    pub fn of(chunk: ChunkPos) -> Self {
        Self { x: chunk.x >> 5, z: chunk.z >> 5 }
    }

    pub fn chunk(self, slot: u16) -> ChunkPos {
        ChunkPos::new(self.x << 5 | i32::from(slot & 31), self.z << 5 | i32::from(slot >> 5 & 31))
    }
}

impl SectionMask {
    /// No section.
    pub const NONE: Self = Self(0);
    /// All 16 sections.
    pub const ALL: Self = Self(u16::MAX);

    /// Whether section `y` is in the set.
    pub const fn contains(self, y: u8) -> bool {
        y < 16 && self.0 >> y & 1 == 1
    }

    /// How many sections are in the set.
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether no section is in the set.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The sections in the set, from the bottom up.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        set_bits(self.0.into()).map(|y| y as u8)
    }
}

/// The positions of the bits that are set, from the lowest.
#[inline(always)]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize % 64)?;
        bits &= bits - 1;
        Some(index)
    })
}

/// Numbers above 15 are left out.
impl FromIterator<u8> for SectionMask {
    fn from_iter<I: IntoIterator<Item = u8>>(sections: I) -> Self {
        Self(sections.into_iter().filter(|&y| y < 16).fold(0, |mask, y| mask | 1 << y))
    }
}

impl Display for BlockPos {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {} {}", self.x, self.y, self.z)
    }
}

impl Display for ChunkPos {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{},{}", self.x, self.z)
    }
}

impl Display for SectionMask {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:#06x}", self.0)
    }
}
