//! A handler from a registry file: it sends a stored byte array as it is.
//!
//! Nothing on the wire says which sections had the array, so what arrives must not overwrite the
//! model's own planes. It is kept under a name of this handler's, from which it encodes again.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

use crate::chunk::{Chunk, SectionMask};
use crate::payload::{ChunkHandler, DecodeError, HandlerSpec, Header, Outgoing, Reader, Scope};

pub(in crate::payload) struct TagHandler {
    spec: HandlerSpec,
    received_tag: String,
}

impl TagHandler {
    pub fn new(spec: HandlerSpec) -> Self {
        Self { received_tag: format!("received:{}", spec.name), spec }
    }

    fn arrays<'c>(
        &'c self,
        header: &Header,
        chunk: &'c Chunk<'c>,
    ) -> impl Iterator<Item = &'c [u8]> + use<'c> {
        let tags = [&*self.received_tag, &self.spec.tag];
        stored_arrays(chunk, tags, self.spec.per, header.sections, header.full)
    }
}

/// What a handler sends: of each section or of a full chunk, the first of `tags` that is stored.
fn stored_arrays<'c, const N: usize>(
    chunk: &'c Chunk<'c>,
    tags: [&'c str; N],
    per: Scope,
    sections: SectionMask,
    full: bool,
) -> impl Iterator<Item = &'c [u8]> {
    let (sections, is_whole) = match per {
        Scope::Section => (sections, false),
        Scope::Chunk => (SectionMask::NONE, full),
    };
    let of_sections = sections
        .iter()
        .filter_map(move |y| tags.iter().find_map(|tag| chunk.section(y)?.array(tag)));
    let of_chunk = if is_whole { tags.iter().find_map(|tag| chunk.array(tag)) } else { None };
    of_sections.chain(of_chunk)
}

impl ChunkHandler for TagHandler {
    fn name(&self) -> &str {
        &self.spec.name
    }

    fn max_bytes(&self) -> usize {
        self.spec.max_bytes
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        self.arrays(chunk.header(), chunk.stored()).for_each(|array| out.extend_from_slice(array));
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

    /// The arrays may be huge, and split differently on the two sides, so they are compared by digest.
    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        let digest = |chunk: &Chunk| {
            let mut hasher = XxHash3_64::new();
            self.arrays(sent.header(), chunk).for_each(|array| hasher.write(array));
            hasher.finish()
        };
        digest(sent.stored()) == digest(received)
    }
}
