//! The packets that carry chunks and blocks, by name.

use std::fmt::{self, Debug, Display, Formatter};

use serde::Serialize;

/// The game's own names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum PacketKind {
    /// One chunk, full or partial.
    S21,
    /// Blocks of one chunk.
    S22,
    /// One block.
    S23,
}

impl Display for PacketKind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Debug::fmt(self, f)
    }
}
