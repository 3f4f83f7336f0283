//! What a repair is given besides the world.

use std::path::PathBuf;

use crate::chunk::{BlockBox, ChunkPos, RegionPos};
use crate::finding::Request;
use crate::region::SLOTS;
use crate::world::ChunkSet;

/// The mends that lose something, and so are made only with the user's leave.
///
/// Each applies wherever nothing that loses less is possible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowed {
    /// Keep what can be read of a chunk that has no sound copy.
    pub salvage: bool,
    /// Move a misplaced chunk to its slot, if the slot's own chunk has no copy.
    pub relocate: bool,
    /// Give up the chunks and the entries of the id map that nothing else can mend.
    pub drop_lost: bool,
}

impl Allowed {
    pub(crate) const NOTHING: Self = Self { salvage: false, relocate: false, drop_lost: false };
    pub(crate) const SALVAGE: Self = Self { salvage: true, ..Self::NOTHING };
    pub(crate) const RELOCATE: Self = Self { relocate: true, ..Self::NOTHING };
    pub(crate) const EVERYTHING: Self = Self { salvage: true, relocate: true, drop_lost: true };

    pub(crate) fn add(&mut self, other: Self) {
        self.salvage |= other.salvage;
        self.relocate |= other.relocate;
        self.drop_lost |= other.drop_lost;
    }
}

/// What a repair may use and may lose, and what it is asked to change besides damage.
///
/// The default mends what the world's own data can mend. A finding's [`Remedy`](crate::Remedy) has
/// the options that mend that finding.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RepairOptions {
    /// Each is a world, a zip, or a folder of any number of either.
    pub backups: Vec<PathBuf>,
    /// The mends that may lose something.
    pub allowed: Allowed,
    pub(crate) requests: Vec<Request>,
    /// The name of the dimension that positions and selected chunks are in. Without it, they are
    /// in the input's main dimension.
    pub(crate) dimension: Option<String>,
    pub(crate) chunks: Option<ChunkSet>,
    /// The cells that blocks are restored in or removed from, in place of whole chunks.
    pub(crate) cells: Option<BlockBox>,
}

impl RepairOptions {
    /// Whether a request of the same kind as `wanted` was made.
    pub(crate) fn has(&self, wanted: &Request) -> bool {
        let kind = std::mem::discriminant;
        self.requests.iter().any(|request| kind(request) == kind(wanted))
    }

    pub(crate) fn selects(&self, pos: ChunkPos) -> bool {
        match (&self.cells, &self.chunks) {
            (Some(cells), _) => cells.part_in(pos).is_some(),
            (None, Some(chunks)) => chunks.contains(&pos),
            (None, None) => false,
        }
    }

    pub(crate) fn selects_any_of(&self, region: RegionPos) -> bool {
        match (&self.cells, &self.chunks) {
            (Some(_), _) => (0..SLOTS).any(|slot| self.selects(region.chunk(slot))),
            (None, Some(chunks)) => chunks.touches(region),
            (None, None) => false,
        }
    }
}
