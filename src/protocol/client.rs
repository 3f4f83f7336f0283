//! What a client holds after a series of packets.

use std::collections::BTreeMap;

use super::Packet;
use crate::chunk::{BlockPos, Chunk, ChunkPos};
use crate::payload::{BlockChange, DecodeError, Registry};

/// The chunks that a client has loaded, all in memory.
#[derive(Clone, Debug, Default)]
pub struct ClientWorld {
    chunks: BTreeMap<ChunkPos, Received>,
}

impl ClientWorld {
    /// Applies a packet. As in the game, changes to a chunk that is not loaded have no effect.
    pub fn apply(&mut self, registry: &Registry, packet: &Packet) -> Result<(), DecodeError> {
        if let Packet::NewWorld { .. } = packet {
            self.chunks.clear();
        }
        for pos in packet.positions() {
            let mut received = self.chunks.remove(&pos).unwrap_or_else(|| Received::new(pos));
            received.apply(registry, packet)?;
            if received.is_loaded {
                self.chunks.insert(pos, received);
            }
        }
        Ok(())
    }

    /// The chunk at `pos`, if it is loaded.
    pub fn chunk(&self, pos: ChunkPos) -> Option<&Chunk<'static>> {
        self.chunks.get(&pos).map(|received| &received.chunk)
    }

    /// Every loaded chunk, ordered by position.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = &Chunk<'static>> {
        self.chunks.values().map(|received| &received.chunk)
    }
}

/// All that packets have said about one chunk, whether or not it was ever loaded.
#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub chunk: Chunk<'static>,
    /// Otherwise only the sections of partial packets are known.
    pub is_loaded: bool,
    pub has_sky: Option<bool>,
    /// Blocks that were set where no section is known, and whether by S23.
    pub lone_blocks: BTreeMap<BlockPos, (BlockChange, bool)>,
}

impl Received {
    pub fn new(pos: ChunkPos) -> Self {
        let chunk = Chunk::new(pos);
        Self { chunk, is_loaded: false, has_sky: None, lone_blocks: BTreeMap::new() }
    }

    /// Applies the part of `packet` that is about this chunk.
    pub fn apply(&mut self, registry: &Registry, packet: &Packet) -> Result<(), DecodeError> {
        let pos = self.chunk.pos();
        for payload in packet.payloads().iter().filter(|payload| payload.header.pos == pos) {
            let header = payload.header;
            if header.full {
                *self = Self { is_loaded: !packet.is_unload(), ..Self::new(pos) };
            }
            if !packet.is_unload() {
                let mut chunk = std::mem::replace(&mut self.chunk, Chunk::new(pos));
                registry.decode(payload, &mut chunk)?;
                self.chunk = chunk.into_owned();
                self.has_sky = payload.has_sky().or(self.has_sky);
                self.lone_blocks.retain(|block, _| {
                    !block.cell().is_some_and(|(y, _)| header.sections.contains(y))
                });
            }
        }
        for change in packet.changes().iter().filter(|change| change.pos.chunk() == pos) {
            let is_known = self.is_loaded
                || change.pos.cell().is_some_and(|(y, _)| self.chunk.section(y).is_some());
            if !is_known || self.chunk.set_block(change.pos, change.block()).is_err() {
                self.lone_blocks.insert(change.pos, (*change, matches!(packet, Packet::Block(_))));
            }
        }
        Ok(())
    }
}
