//! The handlers from a registry file whose content no save holds.

use super::read_mask;
use crate::chunk::Chunk;
use crate::payload::{BlockChange, BlockDeclaration, BlockHandler};
use crate::payload::{ChunkHandler, Declaration, DecodeError, Header, Outgoing, Reader, Scope};

/// It sends zeros if it has `bytes`, and nothing if it is `opaque`. What arrives is skipped.
pub(in crate::payload) struct PlaceholderHandler(pub Declaration);

impl ChunkHandler for PlaceholderHandler {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn max_bytes(&self) -> usize {
        self.0.max_bytes
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        let header = chunk.header();
        if self.0.is_silent(header) {
            return;
        }
        if self.0.mask {
            out.extend(header.sections.0.to_be_bytes());
        }
        out.resize(out.len() + self.0.fixed_bytes(header), 0);
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        _: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        // Whether that agrees with the sky is for `Declaration::check_slice` to say.
        if self.0.sky && input.remaining() == 0 {
            return Ok(());
        }
        match (self.0.bytes, self.0.per) {
            (None, _) => {
                input.rest("opaque bytes");
            }
            (Some(bytes), Scope::Section) => {
                let sent = header.sections;
                let sections = if self.0.mask { read_mask(input, "mask", sent)? } else { sent };
                for y in sections.iter() {
                    input.bytes(bytes, format_args!("section {y}"))?;
                }
            }
            (Some(bytes), Scope::Chunk) => {
                input.bytes(if header.full { bytes } else { 0 }, "the chunk's data")?;
            }
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        self.0.per
    }

    fn order(&self) -> i32 {
        self.0.order
    }

    fn declaration(&self) -> Option<&Declaration> {
        Some(&self.0)
    }

    fn worst_case_bytes(&self, sections: usize) -> usize {
        self.0.worst_case_bytes(sections)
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
