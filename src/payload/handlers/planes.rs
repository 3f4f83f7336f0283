//! A slice that holds some planes of each sent section, one section after another.

use super::{check_mask, read_mask};
use crate::chunk::{Chunk, Plane, Section, SectionMask};
use crate::payload::{DecodeError, Header, Outgoing, Reader};

#[derive(Clone)]
pub(super) struct Planes {
    /// In the order in which they are sent. A section may leave out the last ones.
    pub planes: Vec<Plane>,
    pub presence: Presence,
}

/// How the receiver learns which of the planes a section sends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::payload) enum Presence {
    /// Every section sends them all.
    Always,
    /// The last plane is `Add`, which the sections that have one send, even one of zeros. The
    /// envelope has their mask.
    AddMaskInEnvelope,
    /// The same, but the mask is a u16 before the planes.
    AddMaskInSlice,
    /// EndlessIDs: a u32 comes first, with a two-bit level for each section. Level 3 means every
    /// plane, and each level below it one fewer.
    Levels,
}

impl Outgoing<'_> {
    pub(in crate::payload) fn add_sections(&self) -> SectionMask {
        self.sections().filter(|(_, section)| section.has(Plane::Add)).map(|(y, _)| y).collect()
    }
}

impl Planes {
    pub fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        if self.presence == Presence::AddMaskInSlice {
            out.extend(chunk.add_sections().0.to_be_bytes());
        } else if self.presence == Presence::Levels {
            let mut levels: u32 = 0;
            for (y, section) in chunk.sections() {
                let left_out = self.planes.len() - self.sent(chunk, section).len();
                levels |= (3 - left_out as u32) << (2 * y);
            }
            out.extend(levels.to_be_bytes());
        }
        for (_, section) in chunk.sections() {
            for &plane in self.sent(chunk, section) {
                out.extend_from_slice(section.plane_or_zeros(plane));
            }
        }
    }

    pub fn encoded_bytes(&self, chunk: &Outgoing) -> usize {
        let sections = chunk.sections().map(|(_, section)| size_bytes(self.sent(chunk, section)));
        self.head_bytes() + sections.sum::<usize>()
    }

    pub fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        // Foundation's own reader throws on the empty slice that its writer sends without a sky.
        if self.is_sky_light() && (!header.has_sky || input.is_empty_slice()) {
            return Ok(());
        }
        let (mut with_add, mut levels) = (header.add_sections, 0);
        match self.presence {
            Presence::Always => {}
            Presence::AddMaskInEnvelope => {
                check_mask(input, "add mask", with_add, header.sections)?
            }
            Presence::AddMaskInSlice => with_add = read_mask(input, "add mask", header.sections)?,
            Presence::Levels => {
                levels = input.number("levels, two bits a section", u32::from_be_bytes)?;
            }
        }
        for (y, section) in chunk.sections_mut(header.sections) {
            let level = (levels >> (2 * y) & 3) as usize;
            let left_out = match self.presence {
                Presence::Always => 0,
                Presence::Levels => 3 - level,
                _ => usize::from(!with_add.contains(y)),
            };
            if self.presence == Presence::Levels && left_out >= self.planes.len() {
                return Err(input.invalid(format_args!("section {y} has level {level}")));
            }
            let (sent, absent) = self.planes.split_at(self.planes.len() - left_out);
            for &plane in sent {
                let label = format_args!("section {y} {}", plane.tag());
                let bytes = input.bytes(plane.size_bytes(), label)?;
                section.set_plane(plane, bytes).map_err(|error| input.invalid(error))?;
            }
            // The game and Foundation send `Add` alone, and a partial packet leaves a stale one
            // there. ChunkAPI and EndlessIDs drop an absent plane on partial packets too.
            if header.full || !sent.is_empty() {
                for &plane in absent {
                    section.remove_plane(plane);
                }
            }
        }
        Ok(())
    }

    pub fn worst_case_bytes(&self, sections: usize) -> usize {
        self.head_bytes() + sections * size_bytes(&self.planes)
    }

    pub fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        if self.is_sky_light() && !sent.header().has_sky {
            return true;
        }
        sent.sections().all(|(y, ours)| {
            let Some(theirs) = received.section(y) else { return false };
            let mut stored = self.planes.iter().filter(|&&it| ours.has(it) || theirs.has(it));
            stored.all(|&plane| ours.plane_or_zeros(plane) == theirs.plane_or_zeros(plane))
        })
    }

    /// The planes that `section` of `chunk` sends.
    fn sent(&self, chunk: &Outgoing, section: &Section) -> &[Plane] {
        if self.is_sky_light() && !chunk.header().has_sky {
            return &[];
        }
        let count = match self.presence {
            Presence::Always => self.planes.len(),
            // Up to the highest that is stored, zeros or not.
            Presence::Levels => {
                1 + self.planes.iter().rposition(|&it| section.has(it)).unwrap_or(0)
            }
            _ => self.planes.len() - usize::from(!section.has(Plane::Add)),
        };
        &self.planes[..count]
    }

    fn is_sky_light(&self) -> bool {
        self.planes == [Plane::SkyLight]
    }

    fn head_bytes(&self) -> usize {
        match self.presence {
            Presence::Always | Presence::AddMaskInEnvelope => 0,
            Presence::AddMaskInSlice => 2,
            Presence::Levels => 4,
        }
    }
}

fn size_bytes(planes: &[Plane]) -> usize {
    planes.iter().map(|plane| plane.size_bytes()).sum()
}
