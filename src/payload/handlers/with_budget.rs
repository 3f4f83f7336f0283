//! A handler of the profile to which `[budgets]` in a registry file gives another budget.

use std::sync::Arc;

use crate::chunk::Chunk;
use crate::payload::{ChunkHandler, DecodeError, Header, Outgoing, Reader, Scope};

/// Everything but the budget is that of `handler`, its worst case too.
pub(in crate::payload) struct WithBudget {
    pub handler: Arc<dyn ChunkHandler>,
    pub max_bytes: usize,
}

impl ChunkHandler for WithBudget {
    fn name(&self) -> &str {
        self.handler.name()
    }

    fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        self.handler.encode(chunk, out);
    }

    fn known_bytes(&self, chunk: &Outgoing) -> Option<usize> {
        self.handler.known_bytes(chunk)
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        self.handler.decode(input, header, chunk)
    }

    fn scope(&self) -> Scope {
        self.handler.scope()
    }

    fn order(&self) -> i32 {
        self.handler.order()
    }

    fn worst_case_bytes(&self, sections: usize) -> usize {
        self.handler.worst_case_bytes(sections)
    }

    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        self.handler.round_trips(sent, received)
    }
}
