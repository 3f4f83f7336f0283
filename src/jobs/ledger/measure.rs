//! The figures of one payload.

use smallvec::SmallVec;

use super::ClientOverflow;
use crate::chunk::{Chunk, Layout, Losses};
use crate::finding::{Code, Finding, Place};
use crate::payload::{
    Case, EncodeError, Header, MAX_PAYLOAD_BYTES, Payload, Registry, Request, WrongLength,
};
use crate::support::compress::Deflater;
use crate::world::Visit;

/// zlib's header and checksum, which a packet has only once.
const ZLIB_WRAPPER_BYTES: usize = 6;

/// Each handler's bytes, in the registry's order.
pub(crate) type Lengths = SmallVec<[usize; 8]>;

/// One for each registry of a job.
pub(crate) type Measures = SmallVec<[Measure; 1]>;

/// What the ledger needs to know of one payload. It is sent between threads, so it avoids the
/// heap: freeing memory that another thread allocated makes that thread wait.
#[derive(Default)]
pub(crate) struct Measure {
    pub header: Header,
    pub lengths: Lengths,
    pub total_bytes: usize,
    pub losses: Losses,
    pub layout: Layout,
    /// For each handler that the user added, its index and the least budget that is safe.
    pub safe_budgets: Vec<(usize, usize)>,
    pub wrong_lengths: Vec<(usize, WrongLength)>,
    /// The job sets this, since it knows which packets the chunk travels in.
    pub client_overflow: Option<ClientOverflow>,
    /// Each handler's slice deflated by itself; empty unless the job asks for that.
    pub deflated_lengths: Vec<usize>,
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
            wrong_lengths: payload.wrong_lengths.clone(),
            ..Self::default()
        }
    }

    /// Holds the payload to the client's buffer, as the S21 that it is.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn judge_as_s21(&mut self, registry: &Registry) {
        self.client_overflow = ClientOverflow::of_packet(registry, &self.header, &self.lengths);
    }

    /// Holds an update of the same sections to the client's buffer, unless a worse one is known.
    pub fn judge_update(&mut self, registry: &Registry, header: &Header, lengths: &[usize]) {
        let overflow = ClientOverflow::of_update(registry, header, lengths);
        self.client_overflow = ClientOverflow::worse(self.client_overflow.take(), overflow);
    }

    pub fn deflate_slices(&mut self, payload: &Payload, deflater: &mut Deflater) {
        let deflated = |slice: &[u8]| match slice {
            [] => 0,
            _ => deflater.zlib(slice).len().saturating_sub(ZLIB_WRAPPER_BYTES),
        };
        self.deflated_lengths = payload.slices().map(deflated).collect();
    }

    /// Encodes a chunk in every case, and shows each payload to `each`. The measure is that of the
    /// first case, the full packet, with the worst overflow of any.
    pub fn of_cases(
        registry: &Registry,
        visit: &Visit,
        payload: &mut Payload,
        mut each: impl FnMut(Case, &Payload),
    ) -> Result<Self, EncodeError> {
        let mut first = None;
        for case in Case::ALL {
            let measure = Self::of_visit(registry, visit, case.request(), payload)?;
            each(case, payload);
            let (header, lengths) = (measure.header, measure.lengths.clone());
            first.get_or_insert(measure).judge_update(registry, &header, &lengths);
        }
        Ok(first.unwrap_or_default())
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
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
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
