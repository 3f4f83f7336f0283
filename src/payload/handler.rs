//! The trait for one slice of a chunk packet.

use super::{Declaration, DecodeError, Header, Reader};
use crate::chunk::{Chunk, Losses, Section, SectionMask};

/// Writes and reads one part of every chunk packet.
///
/// ```
/// use chunkpkt::{Chunk, ChunkHandler, ChunkPos, DecodeError, Header, Outgoing, Reader};
/// use chunkpkt::{Registry, Request};
///
/// /// Sends a mod's `Pollution` array with every full packet.
/// struct Pollution;
///
/// impl ChunkHandler for Pollution {
///     fn name(&self) -> &str {
///         "pollution"
///     }
///
///     fn max_bytes(&self) -> usize {
///         256
///     }
///
///     fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
///         if chunk.header().full {
///             out.extend(chunk.stored().array("Pollution").unwrap_or_default());
///         }
///     }
///
///     fn decode<'a>(
///         &self,
///         input: &mut Reader<'a>,
///         header: &Header,
///         chunk: &mut Chunk<'a>,
///     ) -> Result<(), DecodeError> {
///         if header.full {
///             let levels = input.bytes(input.remaining(), "levels")?;
///             chunk.set_array("Pollution", levels).map_err(|error| input.invalid(error))?;
///         }
///         Ok(())
///     }
/// }
///
/// let mut registry = Registry::foundation();
/// registry.register(Pollution)?;
/// let mut chunk = Chunk::new(ChunkPos::new(0, 0));
/// chunk.set_array("Pollution", vec![7; 256])?;
///
/// let payload = registry.encode(&chunk, Request::full(true));
/// let mut received = Chunk::new(chunk.pos());
/// registry.decode(&payload, &mut received)?;
/// assert_eq!(received.array("Pollution"), Some(&[7; 256][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ChunkHandler: Send + Sync {
    /// Its name in reports, and on the wire where slices are named.
    fn name(&self) -> &str;

    /// Its budget: the most that it declares it will write for one chunk.
    fn max_bytes(&self) -> usize;

    /// Appends its bytes to `out`, which starts empty or with other handlers' bytes.
    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>);

    /// How many bytes [`encode`](Self::encode) would append, if that is known without doing it.
    /// It spares a copy where only sizes are wanted.
    fn known_bytes(&self, _chunk: &Outgoing) -> Option<usize> {
        None
    }

    /// Reads all of its bytes into `chunk`, where the sections in `header` already exist.
    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError>;

    /// Whether its size grows with the sections sent. The audit derives worst cases from this.
    fn scope(&self) -> Scope {
        Scope::Chunk
    }

    /// Where it goes among the others, lowest first. The built-in handlers have 0, except that
    /// `gregtech:clientmeta` has 1000. Of two with the same order, ChunkAPI puts first the one
    /// whose name sorts first, and Foundation the one that was registered first.
    fn order(&self) -> i32 {
        0
    }

    /// What a registry file said of it. A handler that is written in Rust has none.
    fn declaration(&self) -> Option<&Declaration> {
        None
    }

    /// The most that it writes for any one section of `chunk`; a safe budget is 16 times that. It
    /// is asked only of [`Scope::Section`], and by default encodes each section alone.
    fn largest_section_bytes(&self, chunk: &Outgoing) -> usize {
        let mask_bytes = self.declaration().map_or(0, Declaration::mask_bytes);
        let lengths = chunk.sections().map(|(y, _)| chunk.only(SectionMask(1 << y)).bytes_of(self));
        lengths.max().unwrap_or(0).saturating_sub(mask_bytes)
    }

    /// The most that it can really write for a chunk of this many sections, 0 to 16.
    fn worst_case_bytes(&self, sections: usize) -> usize {
        match self.scope() {
            Scope::Chunk => self.max_bytes(),
            Scope::Section => self.max_bytes().saturating_mul(sections) / 16,
        }
    }

    /// Whether `received` holds what this handler sent. By default: whether both encode alike.
    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        let again = Outgoing {
            header: sent.header,
            stored: received,
            narrowed: received.clone(),
            losses: sent.losses,
        };
        let (mut first, mut second) = (Vec::new(), Vec::new());
        self.encode(sent, &mut first);
        self.encode(&again, &mut second);
        first == second
    }
}

/// What a handler's size depends on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// It writes something for each section sent.
    Section,
    /// It writes once for a chunk.
    Chunk,
}

/// A chunk on its way out, as the handlers see it.
#[derive(Debug)]
pub struct Outgoing<'c> {
    pub(super) header: Header,
    pub(super) stored: &'c Chunk<'c>,
    /// The sent sections and the biomes, in the profile's widths.
    pub(crate) narrowed: Chunk<'c>,
    pub(crate) losses: Losses,
}

impl<'c> Outgoing<'c> {
    /// Which sections are sent, and how.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The sections that are sent, from the bottom up, narrowed to what the profile can carry.
    /// Light whose handler is [disabled](super::Registry::disable) is only in [`Outgoing::stored`].
    pub fn sections(&self) -> impl Iterator<Item = (u8, &Section<'c>)> {
        self.narrowed.sections()
    }

    /// The whole chunk as it is stored, before any narrowing.
    pub fn stored(&self) -> &Chunk<'c> {
        self.stored
    }

    /// The section whose data is at `offset` of the `len` bytes that `handler` writes. That is
    /// known if it writes a header and then each section in turn, so that the lengths add up.
    pub(crate) fn section_at(
        &self,
        handler: &dyn ChunkHandler,
        offset: usize,
        len: usize,
    ) -> Option<u8> {
        if handler.scope() != Scope::Section {
            return None;
        }
        let header_bytes = self.only(SectionMask::NONE).bytes_of(handler);
        let (mut end, mut found) = (header_bytes, None);
        for (y, _) in self.sections() {
            let start = end;
            end += self.only(SectionMask(1 << y)).bytes_of(handler).checked_sub(header_bytes)?;
            if (start..end).contains(&offset) {
                found = Some(y);
            }
        }
        if end == len { found } else { None }
    }

    /// How many bytes `handler` writes.
    pub(crate) fn bytes_of(&self, handler: &(impl ChunkHandler + ?Sized)) -> usize {
        handler.known_bytes(self).unwrap_or_else(|| {
            let mut out = Vec::new();
            handler.encode(self, &mut out);
            out.len()
        })
    }

    /// The same packet with only these of its sections.
    pub(crate) fn only(&self, sections: SectionMask) -> Outgoing<'_> {
        let mut narrowed = Chunk::new(self.header.pos);
        for (y, section) in self.sections().filter(|&(y, _)| sections.contains(y)) {
            narrowed.put_section(y, section.borrowed());
        }
        let header = Header { sections, ..self.header };
        Outgoing { header, stored: self.stored, narrowed, losses: self.losses }
    }
}
