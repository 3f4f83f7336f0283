//! A handler from a registry file: it sends a stored array as it is.
//!
//! Nothing on the wire says which sections had the array, so what arrives must not overwrite the
//! model's own planes. It is kept under a name of this handler's, from which it encodes again.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

use crate::chunk::{Chunk, Section};
use crate::nbt::{Compound, Tag};
use crate::payload::{ChunkHandler, Declaration, DecodeError, Header, Outgoing, Reader, Scope};

pub(in crate::payload) struct TagHandler {
    spec: Declaration,
    received_tag: String,
}

impl TagHandler {
    pub fn new(spec: Declaration) -> Self {
        Self { received_tag: format!("received:{}", spec.name), spec }
    }

    /// What it sends: an array of each section, or one of a full chunk.
    fn arrays<'c>(&self, header: &Header, chunk: &'c Chunk<'c>) -> Vec<&'c [u8]> {
        match self.spec.per {
            Scope::Section => {
                let sections = header.sections.iter().filter_map(|y| chunk.section(y));
                let array =
                    |section: &'c Section| self.find(|tag| section.array(tag), section.nbt());
                sections.filter_map(array).collect()
            }
            Scope::Chunk if header.full => {
                Vec::from_iter(self.find(|tag| chunk.array(tag), chunk.nbt()))
            }
            Scope::Chunk => Vec::new(),
        }
    }

    /// The model's own arrays come first, since they may have changed since they were saved.
    fn find<'c>(
        &self,
        array: impl Fn(&str) -> Option<&'c [u8]>,
        saved: Option<Compound<'c>>,
    ) -> Option<&'c [u8]> {
        let path = self.spec.steps();
        let in_model = || if let [tag] = path { array(tag) } else { None };
        array(&self.received_tag).or_else(in_model).or_else(|| saved_array(saved?, path))
    }
}

/// NBT is big-endian, so an int array is sent as it is stored.
fn saved_array<'c>(root: Compound<'c>, path: &[String]) -> Option<&'c [u8]> {
    let (last, above) = path.split_last()?;
    match above.iter().try_fold(root, |compound, step| compound.compound(step))?.get(last)? {
        Tag::ByteArray(bytes) => Some(bytes),
        Tag::IntArray(values) => Some(values.as_flattened()),
        _ => None,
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
        for array in self.arrays(chunk.header(), chunk.stored()) {
            out.extend_from_slice(array);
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
                    input.rest(self.spec.steps().last().unwrap_or(&self.spec.name)).into(),
                );
            }
            Scope::Chunk => {}
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        self.spec.per
    }

    fn order(&self) -> i32 {
        self.spec.order
    }

    fn declaration(&self) -> Option<&Declaration> {
        Some(&self.spec)
    }

    fn largest_section_bytes(&self, chunk: &Outgoing) -> usize {
        self.arrays(chunk.header(), chunk.stored()).into_iter().map(<[u8]>::len).max().unwrap_or(0)
    }

    /// The arrays may be huge, and split differently on the two sides, so they are compared by
    /// digest.
    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        let digest = |chunk: &Chunk| {
            let mut hasher = XxHash3_64::new();
            for array in self.arrays(sent.header(), chunk) {
                hasher.write(array);
            }
            hasher.finish()
        };
        digest(sent.stored()) == digest(received)
    }
}
