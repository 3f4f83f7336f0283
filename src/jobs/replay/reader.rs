//! Rebuilding a chunk from the packets that affect it.

use super::Replay;
use crate::chunk::ChunkPos;
use crate::protocol::{Packet, PacketDecoder, Received};
use crate::support::FileError;

/// Rebuilds chunks. Each thread has its own.
pub(in crate::jobs) struct ReplayReader<'a> {
    replay: &'a Replay<'a>,
    decoder: PacketDecoder<'a>,
    /// A bulk packet serves its next chunks too.
    last: Option<(u64, Packet)>,
}

impl<'a> ReplayReader<'a> {
    pub fn new(replay: &'a Replay<'a>) -> Self {
        let decoder = PacketDecoder::new(replay.registry, replay.stream.has_sky);
        Self { replay, decoder, last: None }
    }

    /// What the stream leaves of a chunk; `None` if it never mentions it.
    pub fn read(&mut self, pos: ChunkPos) -> Result<Option<Received>, FileError> {
        self.replay.histories.offsets(pos).map(|offsets| self.rebuild(pos, offsets)).transpose()
    }

    /// What the packets at `offsets` make of a chunk.
    pub(super) fn rebuild(
        &mut self,
        pos: ChunkPos,
        offsets: impl IntoIterator<Item = u64>,
    ) -> Result<Received, FileError> {
        let Replay { stream, registry, .. } = self.replay;
        let mut received = Received::new(pos);
        for offset in offsets {
            let packet = match self.last.take() {
                Some((last, packet)) if last == offset => packet,
                _ => self.packet_at(offset)?,
            };
            received.apply(registry, &packet).map_err(|error| stream.error(error))?;
            self.last = Some((offset, packet));
        }
        Ok(received)
    }

    fn packet_at(&mut self, offset: u64) -> Result<Packet, FileError> {
        let stream = self.replay.stream;
        let frame = stream.frames(offset).next();
        let frame = frame.ok_or_else(|| stream.error("it changed while it was being read"))?;
        let decoded = frame.and_then(|frame| self.decoder.decode(&frame, None));
        decoded.map(|decoded| decoded.packet).map_err(|error| stream.error(error))
    }
}
