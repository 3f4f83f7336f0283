//! One plane of every sent section, and nothing else.

use super::{plane_arrived, read_plane};
use crate::chunk::{Chunk, Plane};
use crate::payload::{ChunkHandler, DecodeError, Header, Outgoing, Reader, Scope};

pub(in crate::payload) struct PlaneHandler(pub &'static str, pub Plane);

impl PlaneHandler {
    fn is_sent(&self, header: &Header) -> bool {
        self.1 != Plane::SkyLight || header.has_sky
    }
}

impl ChunkHandler for PlaneHandler {
    fn name(&self) -> &str {
        self.0
    }

    fn max_bytes(&self) -> usize {
        16 * self.1.size_bytes()
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        if self.is_sent(chunk.header()) {
            for (_, section) in chunk.sections() {
                out.extend_from_slice(section.plane_or_zeros(self.1));
            }
        }
    }

    fn known_bytes(&self, chunk: &Outgoing) -> Option<usize> {
        let sections = if self.is_sent(chunk.header()) { chunk.sections().count() } else { 0 };
        Some(sections * self.1.size_bytes())
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        // Foundation's own reader throws on the empty slice that its writer sends without a sky.
        if !self.is_sent(header) || self.1 == Plane::SkyLight && input.is_empty_slice() {
            return Ok(());
        }
        for (y, section) in chunk.sections_mut(header.sections) {
            read_plane(input, y, section, self.1)?;
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        Scope::Section
    }

    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        !self.is_sent(sent.header()) || plane_arrived(sent, received, self.1)
    }
}
