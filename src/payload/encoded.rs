//! Which part of a chunk to encode, and the payload that results.

use std::ops::Range;

use super::WrongLength;
use crate::chunk::{ChunkPos, Losses, SectionMask};

/// Which part of a chunk to encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub(crate) full: bool,
    pub(crate) sections: SectionMask,
    pub(crate) has_sky: bool,
}

impl Request {
    /// The whole chunk: every section that is not empty, and the biomes.
    pub const fn full(has_sky: bool) -> Self {
        Self { full: true, sections: SectionMask::ALL, has_sky }
    }

    /// A partial packet: those of `sections` that exist, empty or not.
    pub const fn update(sections: SectionMask, has_sky: bool) -> Self {
        Self { full: false, sections, has_sky }
    }

    /// A full packet with no sections, which makes the client drop the chunk.
    pub const fn unload() -> Self {
        Self { full: true, sections: SectionMask::NONE, has_sky: true }
    }
}

/// What both ends know about a payload before its first byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The chunk.
    pub pos: ChunkPos,
    /// Whether it replaces the chunk, or only updates some sections.
    pub full: bool,
    /// The sections that are sent.
    pub sections: SectionMask,
    /// Those of them that have an `Add` array, in a profile whose packets say so (`vanilla`).
    pub add_sections: SectionMask,
    /// Whether sky light is sent.
    pub has_sky: bool,
}

/// The bytes that the handlers wrote for one chunk, with the framing between them.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    pub(crate) header: Header,
    pub(crate) bytes: Vec<u8>,
    pub(crate) slices: Vec<Range<usize>>,
    pub(crate) losses: Losses,
    /// The slices of handlers that the receiver's registry lacks.
    pub(crate) unknown: Vec<(String, Range<usize>)>,
    /// For each handler that the user added, its index and the least budget that is safe.
    pub(crate) safe_budgets: Vec<(usize, usize)>,
    /// The index of each handler whose stored array has a wrong length, with the first such array.
    pub(crate) wrong_lengths: Vec<(usize, WrongLength)>,
    /// Whether nothing that was received says if there is a sky, so that the header only guesses.
    pub(crate) is_sky_unknown: bool,
}

impl Payload {
    /// Which chunk it is, and what of it was sent.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// All of it, before it is deflated.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Each handler's own bytes, in the registry's order; none for one that was not sent.
    pub fn slices(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.slices.iter().map(|range| &self.bytes[range.clone()])
    }

    /// The name and bytes of each slice that was received for a handler which the registry lacks.
    pub fn unknown_slices(&self) -> impl ExactSizeIterator<Item = (&str, &[u8])> {
        self.unknown.iter().map(|(name, range)| (name.as_str(), &self.bytes[range.clone()]))
    }

    /// How many bytes are counts, names and lengths, and belong to no handler.
    pub fn framing_bytes(&self) -> usize {
        let unknown = self.unknown.iter().map(|(_, range)| range);
        self.bytes.len() - self.slices.iter().chain(unknown).map(Range::len).sum::<usize>()
    }

    /// The values that the profile could not carry. A receiver cannot know them, and sees none.
    pub fn losses(&self) -> Losses {
        self.losses
    }

    /// Whether there is a sky, if a section was sent that tells.
    pub(crate) fn has_sky(&self) -> Option<bool> {
        let tells = !self.is_sky_unknown && !self.header.sections.is_empty();
        tells.then_some(self.header.has_sky)
    }
}
