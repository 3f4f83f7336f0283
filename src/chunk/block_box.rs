//! A box of blocks.

use std::fmt::{self, Display, Formatter};

use super::{BlockPos, ChunkPos};

/// The blocks between two opposite corners, which are both part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockBox {
    low: BlockPos,
    high: BlockPos,
}

impl BlockBox {
    /// The box between any two opposite corners.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn new(a: BlockPos, b: BlockPos) -> Self {
        let low = BlockPos::new(a.x.min(b.x), a.y.min(b.y), a.z.min(b.z));
        let high = BlockPos::new(a.x.max(b.x), a.y.max(b.y), a.z.max(b.z));
        Self { low, high }
    }

    /// Its lowest corner and its highest.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn corners(self) -> [BlockPos; 2] {
        [self.low, self.high]
    }

    /// Whether the block at `pos` is part of it.
    pub fn contains(self, pos: BlockPos) -> bool {
        let Self { low, high } = self;
        (low.x..=high.x).contains(&pos.x)
            && (low.y..=high.y).contains(&pos.y)
            && (low.z..=high.z).contains(&pos.z)
    }

    /// The part that lies in `chunk`, between y 0 and 255, if there is one.
    pub(crate) fn part_in(self, chunk: ChunkPos) -> Option<Self> {
        let (first, last) = (chunk.block(0, 0, 0), chunk.block(15, 255, 15));
        let Self { low, high } = self;
        let low = BlockPos::new(low.x.max(first.x), low.y.max(first.y), low.z.max(first.z));
        let high = BlockPos::new(high.x.min(last.x), high.y.min(last.y), high.z.min(last.z));
        (low.x <= high.x && low.y <= high.y && low.z <= high.z).then_some(Self { low, high })
    }

    /// Every position in it, in the order in which positions sort.
    pub(crate) fn cells(self) -> impl Iterator<Item = BlockPos> {
        let Self { low, high } = self;
        (low.x..=high.x).flat_map(move |x| {
            (low.y..=high.y)
                .flat_map(move |y| (low.z..=high.z).map(move |z| BlockPos::new(x, y, z)))
        })
    }
}

/// `X,Y,Z..X,Y,Z`.
impl Display for BlockBox {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { low, high } = self;
        write!(f, "{},{},{}..{},{},{}", low.x, low.y, low.z, high.x, high.y, high.z)
    }
}
