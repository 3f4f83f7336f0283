//! Handlers whose bytes a save does not hold: they are measured when they arrive, and not read.

use crate::chunk::Chunk;
use crate::payload::{
    BlockChange, BlockDeclaration, BlockHandler, ChunkHandler, DecodeError, Header, Outgoing,
    Reader, Scope,
};

/// Sends an empty slice, and takes any.
pub(crate) struct OpaqueHandler {
    pub name: String,
    pub max_bytes: usize,
    pub scope: Scope,
    pub order: i32,
}

impl ChunkHandler for OpaqueHandler {
    fn name(&self) -> &str {
        &self.name
    }

    fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    fn encode(&self, _: &Outgoing, _: &mut Vec<u8>) {}

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        _: &Header,
        _: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        input.rest("run-time state");
        Ok(())
    }

    fn scope(&self) -> Scope {
        self.scope
    }

    fn order(&self) -> i32 {
        self.order
    }

    fn round_trips(&self, _: &Outgoing, _: &Chunk) -> bool {
        true
    }
}

/// Sends a fixed number of zeros with each block, and skips as many bytes.
pub(crate) struct OpaqueBlockHandler(pub BlockDeclaration);

impl BlockHandler for OpaqueBlockHandler {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn encode(&self, _: &BlockChange, out: &mut Vec<u8>) {
        out.resize(out.len() + usize::from(self.0.bytes), 0);
    }

    fn decode(&self, input: &mut Reader, _: &mut BlockChange) -> Result<(), DecodeError> {
        input.bytes(self.0.bytes.into(), "value").map(drop)
    }

    fn order(&self) -> i32 {
        self.0.order.unwrap_or(0)
    }

    fn declaration(&self) -> Option<&BlockDeclaration> {
        Some(&self.0)
    }
}
