//! The `Add` arrays of the sections that have one, even one of zeros.

use super::{check_mask, plane_arrived, read_mask, read_plane};
use crate::chunk::{Chunk, Plane, SectionMask};
use crate::payload::{ChunkHandler, DecodeError, Header, Outgoing, Reader, Scope};

pub(in crate::payload) struct AddHandler {
    pub name: &'static str,
    pub max_bytes: usize,
    pub mask: AddMask,
    /// ChunkAPI sends each section's `Blocks` just before its `Add`, and drops an absent `Add` on
    /// partial packets too. The game and Foundation leave a stale one there.
    pub with_blocks: bool,
}

/// Where the receiver learns which sections have the array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::payload) enum AddMask {
    InEnvelope,
    /// A u16 before the arrays.
    InSlice,
}

impl Outgoing<'_> {
    pub(in crate::payload) fn add_sections(&self) -> SectionMask {
        self.sections().filter(|(_, section)| section.has(Plane::Add)).map(|(y, _)| y).collect()
    }
}

impl ChunkHandler for AddHandler {
    fn name(&self) -> &str {
        self.name
    }

    fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        if self.mask == AddMask::InSlice {
            out.extend(chunk.add_sections().0.to_be_bytes());
        }
        for (_, section) in chunk.sections() {
            if self.with_blocks {
                out.extend_from_slice(section.plane_or_zeros(Plane::Blocks));
            }
            out.extend_from_slice(section.plane(Plane::Add).unwrap_or_default());
        }
    }

    fn known_bytes(&self, chunk: &Outgoing) -> Option<usize> {
        let sections = chunk.sections().count();
        let without_add = sections - chunk.add_sections().len();
        Some(self.worst_case_bytes(sections) - without_add * Plane::Add.size_bytes())
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        let with_add = match self.mask {
            AddMask::InEnvelope => {
                check_mask(input, "add mask", header.add_sections, header.sections)?
            }
            AddMask::InSlice => read_mask(input, "add mask", header.sections)?,
        };
        for (y, section) in chunk.sections_mut(header.sections) {
            if self.with_blocks {
                read_plane(input, y, section, Plane::Blocks)?;
            }
            if with_add.contains(y) {
                read_plane(input, y, section, Plane::Add)?;
            } else if header.full || self.with_blocks {
                section.remove_plane(Plane::Add);
            }
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        Scope::Section
    }

    fn worst_case_bytes(&self, sections: usize) -> usize {
        let mask_bytes = if self.mask == AddMask::InSlice { 2 } else { 0 };
        let blocks_bytes = if self.with_blocks { Plane::Blocks.size_bytes() } else { 0 };
        mask_bytes + sections * (blocks_bytes + Plane::Add.size_bytes())
    }

    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        plane_arrived(sent, received, Plane::Add)
            && (!self.with_blocks || plane_arrived(sent, received, Plane::Blocks))
    }
}
