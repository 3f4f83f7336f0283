//! The figures of one payload.

use smallvec::SmallVec;

use crate::chunk::{Chunk, Layout, Losses};
use crate::finding::{Code, Finding, Place};
use crate::payload::{EncodeError, Header, MAX_PAYLOAD_BYTES, Payload, Registry, Request};
use crate::world::Visit;

/// Each handler's bytes, in the registry's order.
pub(crate) type Lengths = SmallVec<[usize; 8]>;

/// One for each registry of a job.
pub(crate) type Measures = SmallVec<[Measure; 1]>;

/// What the ledger needs to know of one payload. It is sent between threads, so it avoids the
/// heap: freeing memory that another thread allocated makes that thread wait.
pub(crate) struct Measure {
    pub header: Header,
    pub lengths: Lengths,
    pub total_bytes: usize,
    pub losses: Losses,
    pub layout: Layout,
    /// For each handler that the user added, its index and the least budget that is safe.
    pub safe_budgets: Vec<(usize, usize)>,
}

impl Measure {
    pub fn new(chunk: &Chunk, payload: &Payload) -> Self {
        Self {
            header: *payload.header(),
            lengths: payload.slices().map(<[u8]>::len).collect(),
            total_bytes: payload.bytes().len(),
            losses: payload.losses(),
            layout: chunk.layout(),
            safe_budgets: payload.safe_budgets.clone(),
        }
    }

    /// Encodes a chunk into the reused `payload`, for a job that builds no packet.
    pub fn of_visit(
        registry: &Registry,
        visit: &Visit,
        request: Request,
        payload: &mut Payload,
    ) -> Result<Self, EncodeError> {
        let outgoing = registry.prepare(visit.chunk, request);
        registry.encode_into(&outgoing, payload, measuring_limit(visit))?;
        Ok(Self::new(visit.chunk, payload))
    }

    /// Encodes `chunk` into the reused `payload`, unless no packet could hold it.
    pub fn encode(
        registry: &Registry,
        chunk: &Chunk,
        request: Request,
        payload: &mut Payload,
    ) -> Result<Self, EncodeError> {
        registry.encode_into(&registry.prepare(chunk, request), payload, MAX_PAYLOAD_BYTES)?;
        Ok(Self::new(chunk, payload))
    }
}

/// The largest payload that a job which builds no packet will encode. It leaves room to send each
/// of the chunk's arrays once, and stops a registry whose handlers all send the same large one.
pub(crate) fn measuring_limit(visit: &Visit) -> usize {
    visit.record.nbt.len().max(MAX_PAYLOAD_BYTES / 2) + MAX_PAYLOAD_BYTES / 2
}

/// The finding for a sound chunk that was left out.
pub(crate) fn unsendable(place: Place, error: &EncodeError) -> Finding {
    let message = "A chunk does not fit in a packet, and was left out. A handler must send less.";
    Finding::new(Code::ChunkDamaged, message).at(place.with_detail(error))
}
