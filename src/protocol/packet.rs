//! A packet, as far as it concerns chunks.

use super::PacketKind;
use crate::chunk::ChunkPos;
use crate::payload::{BlockChange, Payload};

/// A decoded packet. Its payloads have been checked against the registry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Packet {
    /// S21: loads a chunk, updates some of its sections, or, if full and without any, unloads it.
    Chunk(Payload),
    /// S26: loads chunks.
    Bulk(Vec<Payload>),
    /// S23: sets one block.
    Block(BlockChange),
    /// S22: sets blocks of one chunk.
    Blocks(Vec<BlockChange>),
    /// S07 to another dimension, or a second S01: the client drops every chunk.
    #[non_exhaustive]
    NewWorld {
        /// Which of the two packets it is.
        id: i32,
        /// The dimension that the player is now in.
        dimension: i32,
    },
    /// A packet of this other id, which changes no chunk.
    Other(i32),
}

impl Packet {
    /// Its id on the wire.
    pub fn id(&self) -> i32 {
        match self {
            Self::Chunk(_) => PacketKind::S21.id().0,
            Self::Bulk(_) => PacketKind::S26.id().0,
            Self::Block(_) => PacketKind::S23.id().0,
            Self::Blocks(_) => PacketKind::S22.id().0,
            Self::NewWorld { id, .. } | Self::Other(id) => *id,
        }
    }

    /// The chunks that it carries.
    pub fn payloads(&self) -> &[Payload] {
        match self {
            Self::Chunk(payload) => std::slice::from_ref(payload),
            Self::Bulk(payloads) => payloads,
            _ => &[],
        }
    }

    /// The blocks that it sets.
    pub fn changes(&self) -> &[BlockChange] {
        match self {
            Self::Block(change) => std::slice::from_ref(change),
            Self::Blocks(changes) => changes,
            _ => &[],
        }
    }

    /// Whether it makes the client drop a chunk. An all-air chunk in S21 reads as one.
    pub fn is_unload(&self) -> bool {
        let Self::Chunk(Payload { header, .. }) = self else { return false };
        header.full && header.sections.is_empty()
    }

    /// The chunks that it touches.
    pub(crate) fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        let changed = self.changes().first().map(|change| change.pos.chunk());
        self.payloads().iter().map(|payload| payload.header.pos).chain(changed)
    }
}
