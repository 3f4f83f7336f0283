//! The figures of one payload.

use crate::chunk::{Chunk, Layout, Losses};
use crate::payload::{Header, Payload, Registry, Request};

/// What the ledger needs to know of one payload; small, so that it can cross threads.
pub(crate) struct Measure {
    pub header: Header,
    pub lengths: Vec<usize>,
    pub total_bytes: usize,
    pub losses: Losses,
    pub layout: Layout,
}

impl Measure {
    pub fn new(chunk: &Chunk, payload: &Payload) -> Self {
        Self {
            header: *payload.header(),
            lengths: payload.slices().map(<[u8]>::len).collect(),
            total_bytes: payload.bytes().len(),
            losses: payload.losses(),
            layout: chunk.layout(),
        }
    }

    /// Encodes `chunk` into the reused `payload`.
    pub fn encode(
        registry: &Registry,
        chunk: &Chunk,
        request: Request,
        payload: &mut Payload,
    ) -> Self {
        registry.encode_into(&registry.prepare(chunk, request), payload);
        Self::new(chunk, payload)
    }
}
