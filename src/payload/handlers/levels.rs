//! EndlessIDs' ids and metadata: a u32 with a two-bit level for each section, then each section's
//! planes from the lowest up to its level.

use super::{plane_arrived, read_plane};
use crate::chunk::{Chunk, Field, Section};
use crate::payload::{ChunkHandler, DecodeError, Header, Outgoing, Reader, Scope};

pub(in crate::payload) struct LevelHandler(pub &'static str, pub &'static Field);

impl LevelHandler {
    /// Level 3 always means every part, so metadata, which has three, starts at level 1.
    fn lowest_level(&self) -> usize {
        4 - self.1.parts.len()
    }

    /// The index of the highest part that is stored, zeros or not.
    fn top_part(&self, section: &Section) -> usize {
        self.1.parts.iter().rposition(|&(plane, _)| section.has(plane)).unwrap_or(0)
    }
}

impl ChunkHandler for LevelHandler {
    fn name(&self) -> &str {
        self.0
    }

    fn max_bytes(&self) -> usize {
        self.worst_case_bytes(16)
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        let level = |(y, section): (u8, &Section)| {
            ((self.lowest_level() + self.top_part(section)) as u32) << (2 * y)
        };
        out.extend(chunk.sections().map(level).sum::<u32>().to_be_bytes());
        for (_, section) in chunk.sections() {
            for &(plane, _) in &self.1.parts[..=self.top_part(section)] {
                out.extend_from_slice(section.plane_or_zeros(plane));
            }
        }
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        let levels = input.number("levels, two bits a section", u32::from_be_bytes)?;
        for (y, section) in chunk.sections_mut(header.sections) {
            let level = (levels >> (2 * y) & 3) as usize;
            let top_part = level.checked_sub(self.lowest_level());
            let top_part = top_part
                .ok_or_else(|| input.invalid(format_args!("section {y} has level {level}")))?;
            for (part, &(plane, _)) in self.1.parts.iter().enumerate() {
                if part <= top_part {
                    read_plane(input, y, section, plane)?
                } else {
                    section.remove_plane(plane)
                }
            }
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        Scope::Section
    }

    fn worst_case_bytes(&self, sections: usize) -> usize {
        4 + sections * self.1.parts.iter().map(|(plane, _)| plane.size_bytes()).sum::<usize>()
    }

    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        self.1.parts.iter().all(|&(plane, _)| plane_arrived(sent, received, plane))
    }
}
