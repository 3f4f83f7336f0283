//! A handler from a registry file: it sends a stored byte array as it is.
//!
//! Nothing on the wire says which sections had the array, so what arrives must not overwrite the
//! model's own planes. It is kept under a name of this handler's, from which it encodes again.

use crate::chunk::Chunk;
use crate::packet::{ChunkHandler, DecodeError, HandlerSpec, Header, Outgoing, Reader, Scope};

pub(in crate::packet) struct TagHandler {
    spec: HandlerSpec,
    received_tag: String,
}

impl TagHandler {
    pub fn new(spec: HandlerSpec) -> Self {
        Self { received_tag: format!("received:{}", spec.name), spec }
    }
}

impl ChunkHandler for TagHandler {
    fn name(&self) -> &str {
        &self.spec.name
    }

    fn max_bytes(&self) -> usize {
        self.spec.max_bytes
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        let (stored, tags) = (chunk.stored(), [&self.received_tag, &self.spec.tag]);
        let mut send = |array: Option<&[u8]>| out.extend_from_slice(array.unwrap_or_default());
        match self.spec.per {
            Scope::Section => {
                for section in chunk.header().sections.iter().filter_map(|y| stored.section(y)) {
                    send(tags.iter().find_map(|tag| section.array(tag)));
                }
            }
            Scope::Chunk if chunk.header().full => {
                send(tags.iter().find_map(|tag| stored.array(tag)))
            }
            Scope::Chunk => {}
        }
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        match self.spec.per {
            Scope::Section => {
                let share = input.remaining().div_ceil(header.sections.len().max(1));
                for (y, section) in chunk.sections_mut(header.sections) {
                    let bytes = input.bytes(
                        share.min(input.remaining()),
                        format_args!("share of section {y}"),
                    )?;
                    section.others.set(&self.received_tag, bytes.into());
                }
            }
            Scope::Chunk if header.full => {
                chunk.others.set(
                    &self.received_tag,
                    input.bytes(input.remaining(), &self.spec.tag)?.into(),
                );
            }
            Scope::Chunk => {}
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        self.spec.per
    }
}
