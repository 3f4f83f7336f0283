//! Giving a chunk the arrays that the game needs, at the lengths that it expects.

use super::outcome::{Fix, Fixes, Lost};
use crate::chunk::{Biomes, BlockFacts, Chunk, IDS, Light, METADATA, Plane, Section};
use crate::nbt::{Compound, Splice, Tag, kind};

const COLUMNS: usize = 256;

pub(super) struct ArrayMender<'a> {
    pub splice: Splice<'a>,
    pub fixes: Fixes,
    pub lost: Vec<Lost>,
    /// The sections that are kept, with the light that they had.
    pub kept: Chunk<'static>,
    level: Compound<'a>,
    /// Whether the data is cut off or fails its checksum. Sections may then be missing or garbled,
    /// so neither a repeated `Y` nor the stored heights can be believed.
    is_doubtful: bool,
}

impl<'a> ArrayMender<'a> {
    /// `level` is the `Level` tag of `nbt`, and `fixes` are those that were made before.
    pub fn new(nbt: &'a [u8], level: Compound<'a>, fixes: Fixes, is_doubtful: bool) -> Self {
        let splice = Splice::new(nbt);
        Self { splice, fixes, lost: Vec::new(), kept: Chunk::default(), level, is_doubtful }
    }

    pub fn mend(&mut self, has_sky: bool) {
        let level = self.level;
        let stored = Vec::from_iter(level.compounds("Sections"));
        let kept_as = Vec::from_iter(stored.iter().map(|&section| self.section(section)));
        let mut is_kept = kept_as.iter().map(Option::is_some);
        self.splice.retain(level, "Sections", |_| is_kept.next().unwrap_or(true));
        let kept = kept_as.into_iter().zip(stored).filter_map(|(y, stored)| Some((y?, stored)));
        let kept = Vec::from_iter(kept);

        let may_lack_blocks = self.is_doubtful || !self.lost.is_empty();
        let stored_heights = level.int_array("HeightMap").map_or(0, |heights| heights.len());
        if stored_heights < COLUMNS || may_lack_blocks {
            self.splice.set_int_array(level, "HeightMap", &self.kept.height_map());
            self.fixes.add(Fix::WorkOutHeights);
        }
        let lacked_block_light = self.light(&kept, Plane::BlockLight);
        // The game does not read `SkyLight` where there is no sky.
        let lacked_sky_light = has_sky && self.light(&kept, Plane::SkyLight);
        if may_lack_blocks || lacked_block_light || lacked_sky_light {
            self.splice.set(level, "LightPopulated", kind::BYTE, &[0]);
        }
        self.biomes(Biomes::TAG, COLUMNS);
        self.biomes(Biomes::WIDE_TAG, 2 * COLUMNS);
    }

    /// Mends a section's ids and metadata, and returns its `Y` if it is kept.
    fn section(&mut self, stored: Compound<'a>) -> Option<u8> {
        if !self.is_doubtful && Plane::all().all(|plane| stored.get(plane.tag()).is_none()) {
            self.fixes.add(Fix::RemoveEmptySections);
            return None;
        }
        let y = self.place_of(stored).map_err(|lost| self.lose(lost)).ok()?;
        let mut section = Section::default();
        for field in [IDS, METADATA] {
            let has_wide = stored.byte_array(field.wide.tag()).is_some();
            for plane in field.planes() {
                let is_hidden = has_wide && plane != field.wide;
                if let Some(bytes) = self.block_array(y, stored, plane, is_hidden) {
                    section.set_plane(plane, bytes).ok()?;
                }
            }
        }
        for plane in [Plane::BlockLight, Plane::SkyLight] {
            if let Some(light) = whole_array(stored, plane) {
                section.set_plane(plane, &light[..plane.size_bytes()]).ok()?;
            }
        }
        self.kept.put_section(y, section.into_owned());
        Some(y)
    }

    fn lose(&mut self, part: Lost) {
        if !self.lost.contains(&part) {
            self.lost.push(part);
        }
    }

    /// The `Y` of a section that can be kept, or else why it cannot.
    fn place_of(&self, section: Compound) -> Result<u8, Lost> {
        // The game takes the lowest byte of any number, and 0 if there is none.
        let stored_y = section.get("Y").map_or(0, Tag::as_game_int) as i8;
        let Ok(y @ 0..16) = u8::try_from(stored_y) else {
            return Err(Lost::SectionOutsideWorld(stored_y));
        };
        if [Plane::Blocks, IDS.wide].iter().all(|ids| section.byte_array(ids.tag()).is_none()) {
            Err(section.get("Y").map_or(Lost::GarbledSections, |_| Lost::SectionWithoutIds(y)))
        } else if self.is_doubtful && self.kept.section(y).is_some() {
            Err(Lost::RepeatedSection(y))
        } else {
            Ok(y)
        }
    }

    /// Returns the array as it will be. The game does not read one that `is_hidden` by a wider one.
    fn block_array(
        &mut self,
        y: u8,
        section: Compound<'a>,
        plane: Plane,
        is_hidden: bool,
    ) -> Option<Vec<u8>> {
        let tag = plane.tag();
        let size = plane.size_bytes();
        let stored = match section.get(tag) {
            Some(Tag::ByteArray(bytes)) => bytes,
            None if plane != Plane::Data || is_hidden => return None,
            // The game ignores an `Add` of another type.
            Some(_) if plane == Plane::Add => return None,
            Some(_) if plane == IDS.wide || plane == METADATA.wide => {
                self.splice.remove_entry(section, tag);
                self.lose(Lost::Array { section: y, plane });
                return None;
            }
            _ => &[],
        };
        let mut bytes = stored.to_vec();
        bytes.resize(size, 0);
        if stored.len() != size {
            self.splice.set_byte_array(section, tag, &bytes);
            if stored.len() > size || is_hidden {
                self.fixes.add(Fix::ResizeArray(tag));
            } else {
                let missing_bytes = size - stored.len();
                self.lose(Lost::EndOfArray { section: y, plane, missing_bytes });
            }
        }
        Some(bytes)
    }

    /// Returns whether this kind of light had to be worked out for any of the sections.
    fn light(&mut self, sections: &[(u8, Compound<'a>)], plane: Plane) -> bool {
        let mut worked_out = None;
        for &(y, section) in sections {
            if let Some(stored) = whole_array(section, plane) {
                self.cut_to(section, plane.tag(), stored, plane.size_bytes());
            } else {
                let light = worked_out.get_or_insert_with(|| Light::work_out(&self.kept, plane));
                self.splice.set_byte_array(section, plane.tag(), &light.of_section(y));
            }
        }
        if worked_out.is_some() && plane == Plane::SkyLight {
            self.fixes.add(Fix::WorkOutSkyLight);
        } else if worked_out.is_some() {
            let mut ids = self.kept.sections().flat_map(|(_, section)| section.ids());
            let has_modded_blocks = ids.any(|id| BlockFacts::of(id).is_none());
            self.fixes.add(Fix::WorkOutBlockLight { has_modded_blocks });
        }
        worked_out.is_some()
    }

    fn biomes(&mut self, tag: &'static str, size: usize) {
        let Some(stored) = self.level.byte_array(tag) else { return };
        if stored.len() < size {
            self.splice.remove_entry(self.level, tag);
            self.fixes.add(Fix::RemoveBiomes);
        } else {
            self.cut_to(self.level, tag, stored, size);
        }
    }

    fn cut_to(&mut self, parent: Compound, tag: &'static str, stored: &[u8], size: usize) {
        if stored.len() > size {
            self.splice.set_byte_array(parent, tag, &stored[..size]);
            self.fixes.add(Fix::ResizeArray(tag));
        }
    }
}

/// The section's array, if it is there and at least as long as it should be.
fn whole_array(section: Compound<'_>, plane: Plane) -> Option<&[u8]> {
    section.byte_array(plane.tag()).filter(|stored| stored.len() >= plane.size_bytes())
}
