//! What `repair` can do about a finding.

use crate::chunk::{BlockPos, ChunkPos};

/// How `repair` mends the findings of one code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// It cannot.
    None,
    /// It does so without being asked.
    Automatic,
    /// Only from a backup.
    FromBackup,
    /// Each place carries the [`Request`] that mends it. One without is mended unasked.
    ByPlace,
}

/// A change that `repair` makes only when it is asked to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Request {
    RemoveBlock(BlockPos),
    /// All the entities with exactly this id.
    RemoveEntities {
        id: String,
        chunk: ChunkPos,
    },
    ClearTicks(ChunkPos),
}
