//! Bytes used against bytes declared.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::chunk::{ChunkPos, Layout};
use crate::payload::{ChunkHandler, MAX_HANDLERS, Registry};
use crate::world::Sky;

/// What a registry's handlers wrote for some chunks.
///
/// The handlers' `bytes` and `framing_bytes` add up to `payload_bytes`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// The profile's name.
    pub profile: &'static str,
    /// How many chunks were encoded.
    pub chunks: u64,
    /// How many of them had no section to send.
    pub empty_chunks: u64,
    /// How many sections were sent.
    pub sections: u64,
    /// The registry's budget for one chunk.
    #[serde(rename = "budget")]
    pub budget_bytes: usize,
    /// The part of that budget that is for framing; Foundation has none.
    #[serde(rename = "framing_budget")]
    pub framing_budget_bytes: usize,
    /// The largest payload that the registry can produce.
    pub worst_case_bytes: usize,
    /// The sum of all payloads.
    pub payload_bytes: u64,
    /// The part of that sum that belongs to no handler.
    pub framing_bytes: u64,
    /// The largest payload.
    pub peak_bytes: usize,
    /// The first chunk with that payload.
    pub peak_chunk: Option<ChunkAt>,
    /// The size of all the packets, deflated and framed, if that was asked for.
    pub wire_bytes: Option<u64>,
    /// Each handler's share, in the registry's order.
    pub handlers: Vec<HandlerUsage>,
    /// Each dimension's share.
    pub dimensions: Vec<DimensionUsage>,
}

/// What one handler wrote.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct HandlerUsage {
    /// Its name.
    pub name: String,
    /// What it declared for one chunk.
    #[serde(rename = "budget")]
    pub budget_bytes: usize,
    /// The sum over all chunks.
    pub bytes: u64,
    /// That sum with each slice deflated by itself, if that was asked for. It estimates what the
    /// handler costs on the wire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deflated_bytes: Option<u64>,
    /// Its largest slice.
    pub peak_bytes: usize,
    /// The first chunk with that slice.
    pub peak_chunk: Option<ChunkAt>,
    /// The most that it can write, going by what it declares.
    pub worst_case_bytes: usize,
    /// The smallest budget that is safe. For a user's handler this comes from the scanned chunks:
    /// its peak, or 16 times the most that it wrote for a single section.
    #[serde(rename = "safe_budget")]
    pub safe_budget_bytes: usize,
}

/// What was encoded of one dimension.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DimensionUsage {
    /// Its name.
    pub name: String,
    /// Whether sky light was sent, and why.
    #[serde(flatten)]
    pub sky: Sky,
    /// The widest storage layout of its chunks.
    pub layout: Layout,
    /// How many chunks were encoded.
    pub chunks: u64,
    /// How many sections were sent.
    pub sections: u64,
    /// The sum of their payloads.
    pub payload_bytes: u64,
}

/// A chunk of a named dimension.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ChunkAt {
    /// The dimension's name.
    pub dimension: String,
    /// The chunk.
    #[serde(flatten)]
    pub pos: ChunkPos,
}

impl Display for ChunkAt {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", self.dimension, self.pos)
    }
}

impl Usage {
    /// The registry's own figures, before any chunk.
    pub(crate) fn new(registry: &Registry) -> Self {
        // The safe budget of a handler that declares its size is known without any chunk.
        let is_measured = |handler: &dyn ChunkHandler| {
            let declared = handler.declaration();
            registry.is_added(handler)
                && declared.is_none_or(|it| !it.steps().is_empty() && it.length.is_none())
        };
        let mut handlers = Vec::new();
        for handler in registry.handlers() {
            let worst_case_bytes = handler.worst_case_bytes(16);
            handlers.push(HandlerUsage {
                name: handler.name().into(),
                budget_bytes: handler.max_bytes(),
                worst_case_bytes,
                safe_budget_bytes: if is_measured(handler) { 0 } else { worst_case_bytes },
                ..HandlerUsage::default()
            });
        }
        let worst_cases = handlers.iter().map(|handler| handler.worst_case_bytes);
        Self {
            profile: registry.profile().name(),
            chunks: 0,
            empty_chunks: 0,
            sections: 0,
            budget_bytes: registry.budget_bytes(),
            framing_budget_bytes: registry.budgeted_framing_bytes(),
            worst_case_bytes: worst_cases.fold(registry.framing_bytes(), usize::saturating_add),
            payload_bytes: 0,
            framing_bytes: 0,
            peak_bytes: 0,
            peak_chunk: None,
            wire_bytes: None,
            handlers,
            dimensions: Vec::new(),
        }
    }

    /// The index of the row for a handler that the registry, with its `known` handlers, lacks. It
    /// has no budget. Past the limit, all further ones share a row.
    pub(crate) fn unknown_row(&mut self, name: &str, known: usize) -> usize {
        let find = |name: &str| self.handlers.iter().position(|row| row.name == name);
        let has_room = self.handlers.len() < known + MAX_HANDLERS;
        let name = if has_room || find(name).is_some() { name } else { "(others)" };
        find(name).unwrap_or_else(|| {
            self.handlers.push(HandlerUsage { name: name.into(), ..HandlerUsage::default() });
            self.handlers.len() - 1
        })
    }

    /// Counts one payload. `lengths` has each handler's slice.
    pub(crate) fn add(
        &mut self,
        lengths: &[usize],
        total_bytes: usize,
        sections: usize,
        at: impl Fn() -> ChunkAt,
    ) {
        self.chunks += 1;
        self.empty_chunks += u64::from(sections == 0);
        self.sections += sections as u64;
        self.payload_bytes += total_bytes as u64;
        self.framing_bytes += (total_bytes - lengths.iter().sum::<usize>()) as u64;
        if total_bytes > self.peak_bytes {
            (self.peak_bytes, self.peak_chunk) = (total_bytes, Some(at()));
        }
        for (handler, &len) in self.handlers.iter_mut().zip(lengths) {
            handler.bytes += len as u64;
            if len > handler.peak_bytes {
                (handler.peak_bytes, handler.peak_chunk) = (len, Some(at()));
            }
        }
    }
}
