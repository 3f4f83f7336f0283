//! A handler from a registry file: it sends a stored array as it is.
//!
//! What arrives must not overwrite the model's own planes, since nothing on the wire says how long
//! each section's array is. It is shared out equally and kept under a name of this handler's, from
//! which it encodes to the same bytes again.

use std::hash::Hasher;

use smallvec::SmallVec;
use twox_hash::XxHash3_64;

use super::read_mask;
use crate::chunk::{Chunk, SectionMask};
use crate::nbt::{Compound, Tag};
use crate::payload::{ChunkHandler, Declaration, DecodeError, Header, Outgoing, Reader, Scope};

pub(in crate::payload) struct TagHandler {
    spec: Declaration,
    received_tag: String,
}

/// A stored array that does not have the `length` that its handler declares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrongLength {
    /// `None` for an array of `Level`.
    pub section: Option<u8>,
    pub bytes: usize,
}

impl TagHandler {
    pub fn new(spec: Declaration) -> Self {
        Self { received_tag: format!("received:{}", spec.name), spec }
    }

    /// What it sends: an array of each section, or one of a full chunk.
    fn arrays<'c>(&self, header: &Header, chunk: &'c Chunk<'c>) -> SmallVec<[&'c [u8]; 16]> {
        match self.spec.per {
            _ if self.spec.is_silent(header) => SmallVec::new(),
            Scope::Section => {
                header.sections.iter().filter_map(|y| self.section_array(chunk, y)).collect()
            }
            Scope::Chunk if header.full => {
                SmallVec::from_iter(self.find(|tag| chunk.array(tag), chunk.nbt()))
            }
            Scope::Chunk => SmallVec::new(),
        }
    }

    fn section_array<'c>(&self, chunk: &'c Chunk<'c>, y: u8) -> Option<&'c [u8]> {
        let section = chunk.section(y)?;
        self.find(|tag| section.array(tag), section.nbt())
    }

    /// The sent sections that have the array, if it sends that mask.
    fn mask(&self, header: &Header, chunk: &Chunk) -> Option<SectionMask> {
        if !self.spec.mask || self.spec.is_silent(header) {
            return None;
        }
        Some(header.sections.iter().filter(|&y| self.section_array(chunk, y).is_some()).collect())
    }

    fn find<'c>(
        &self,
        array: impl Fn(&str) -> Option<&'c [u8]>,
        saved: Option<Compound<'c>>,
    ) -> Option<&'c [u8]> {
        array(&self.received_tag).or_else(|| self.spec.stored_array(array, saved))
    }
}

impl Declaration {
    /// Each place where `chunk` could store the array, sent or not, with the array's length if it
    /// is there. A place is a section, or `None` for `Level`.
    pub(crate) fn stored_lengths(&self, chunk: &Chunk) -> Vec<(Option<u8>, Option<usize>)> {
        if self.per == Scope::Chunk {
            let array = self.stored_array(|tag| chunk.array(tag), chunk.nbt());
            return vec![(None, array.map(<[u8]>::len))];
        }
        let mut lengths = Vec::new();
        for (y, section) in chunk.sections() {
            let array = self.stored_array(|tag| section.array(tag), section.nbt());
            lengths.push((Some(y), array.map(<[u8]>::len)));
        }
        lengths
    }

    /// The first array of `chunk` that breaks `length`.
    pub(in crate::payload) fn wrong_length(&self, chunk: &Chunk) -> Option<WrongLength> {
        let length = self.length?;
        self.stored_lengths(chunk).into_iter().find_map(|(section, bytes)| match bytes {
            Some(bytes) if bytes != length => Some(WrongLength { section, bytes }),
            _ => None,
        })
    }

    /// The model's own arrays come first, since they may have changed since they were saved.
    fn stored_array<'c>(
        &self,
        array: impl Fn(&str) -> Option<&'c [u8]>,
        saved: Option<Compound<'c>>,
    ) -> Option<&'c [u8]> {
        let path = self.steps();
        let in_model = if let [tag] = path { array(tag) } else { None };
        in_model.or_else(|| saved_array(saved?, path))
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
        if let Some(mask) = self.mask(chunk.header(), chunk.stored()) {
            out.extend(mask.0.to_be_bytes());
        }
        for array in self.arrays(chunk.header(), chunk.stored()) {
            out.extend_from_slice(array);
        }
    }

    fn known_bytes(&self, chunk: &Outgoing) -> Option<usize> {
        if self.spec.is_silent(chunk.header()) {
            return Some(0);
        }
        let arrays = self.arrays(chunk.header(), chunk.stored());
        Some(self.spec.mask_bytes() + arrays.into_iter().map(<[u8]>::len).sum::<usize>())
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        // Whether that agrees with the sky is for `Declaration::check_slice` to say.
        if self.spec.sky && input.remaining() == 0 {
            return Ok(());
        }
        match self.spec.per {
            Scope::Section => {
                let sent = header.sections;
                let with_array =
                    if self.spec.mask { read_mask(input, "mask", sent)? } else { sent };
                let even_share = input.remaining().div_ceil(with_array.len().max(1));
                let share = even_share.max(self.spec.length.unwrap_or(0));
                for (y, section) in chunk.sections_mut(sent) {
                    if with_array.contains(y) {
                        let len = share.min(input.remaining());
                        let bytes = input.bytes(len, format_args!("share of section {y}"))?;
                        section.others.set(&self.received_tag, bytes.into());
                    } else {
                        section.others.retain(|tag| tag != self.received_tag);
                    }
                }
            }
            Scope::Chunk if header.full => {
                let label = self.spec.steps().last().unwrap_or(&self.spec.name);
                chunk.others.set(&self.received_tag, input.rest(label).into());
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

    fn worst_case_bytes(&self, sections: usize) -> usize {
        self.spec.worst_case_bytes(sections)
    }

    /// The arrays may be huge, and split differently on the two sides, so they are compared by
    /// digest.
    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        let digest = |chunk: &Chunk| {
            let mut hasher = XxHash3_64::new();
            if let Some(mask) = self.mask(sent.header(), chunk) {
                hasher.write_u16(mask.0);
            }
            for array in self.arrays(sent.header(), chunk) {
                hasher.write(array);
            }
            hasher.finish()
        };
        digest(sent.stored()) == digest(received)
    }
}
