//! Block ids and states.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// A block's number. Above the vanilla range it means something else in every world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct BlockId(pub u32);

impl BlockId {
    /// Id 0.
    pub const AIR: Self = Self(0);
    /// The largest id that any storage layout holds: 24 bits.
    pub const MAX: Self = Self(0xff_ffff);
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What one cell holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Block {
    /// Which block it is.
    pub id: BlockId,
    /// Its metadata: 4 bits in vanilla, up to 16 with an id extension.
    pub meta: u16,
}

impl Block {
    /// Air with metadata 0.
    pub const AIR: Self = Self::new(0, 0);

    /// The block `id` with metadata `meta`.
    pub const fn new(id: u32, meta: u16) -> Self {
        Self { id: BlockId(id), meta }
    }

    /// Whether the id is 0, whatever the metadata.
    pub const fn is_air(self) -> bool {
        self.id.0 == 0
    }

    /// `id << 4 | meta`, as the game numbers states from 1.8 on; `None` if the two do not fit.
    pub fn state_id(self) -> Option<u32> {
        (self.meta < 16 && self.id <= BlockId::MAX).then(|| self.id.0 << 4 | u32::from(self.meta))
    }
}
