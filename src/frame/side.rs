//! The six sides of a block, in the game's order.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::chunk::BlockPos;

/// A side of a block, or a direction. The game numbers them 0 to 5 in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Towards -y.
    Down,
    /// Towards +y.
    Up,
    /// Towards -z.
    North,
    /// Towards +z.
    South,
    /// Towards -x.
    West,
    /// Towards +x.
    East,
}

/// A set of sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sides(u8);

impl Side {
    /// All six, in the game's order.
    pub const ALL: [Self; 6] =
        [Self::Down, Self::Up, Self::North, Self::South, Self::West, Self::East];

    /// The side across the block.
    pub const fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The neighbour of `pos` on this side.
    pub const fn of(self, pos: BlockPos) -> BlockPos {
        let [dx, dy, dz] =
            [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]][self as usize];
        BlockPos::new(pos.x.wrapping_add(dx), pos.y.wrapping_add(dy), pos.z.wrapping_add(dz))
    }

    pub(super) fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }
}

impl Display for Side {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(["down", "up", "north", "south", "west", "east"][*self as usize])
    }
}

impl Sides {
    /// All six.
    pub const ALL: Self = Self(0b11_1111);

    /// Whether `side` is in the set.
    pub const fn contains(self, side: Side) -> bool {
        self.0 >> side as u8 & 1 == 1
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn iter(self) -> impl Iterator<Item = Side> {
        Side::ALL.into_iter().filter(move |&side| self.contains(side))
    }

    pub(super) const fn with(self, side: Side) -> Self {
        Self(self.0 | 1 << side as u8)
    }

    pub(super) const fn others(self) -> Self {
        Self(self.0 ^ Self::ALL.0)
    }
}

impl FromIterator<Side> for Sides {
    fn from_iter<I: IntoIterator<Item = Side>>(sides: I) -> Self {
        sides.into_iter().fold(Self::default(), Self::with)
    }
}
