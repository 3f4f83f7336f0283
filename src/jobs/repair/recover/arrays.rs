//! Giving a chunk the arrays that the game needs, at the lengths that it expects.

use crate::chunk::{Biomes, CELLS, Chunk, ChunkPos, IDS, METADATA, Plane, Section};
use crate::nbt::{Compound, Splice, Tag, kind};

const COLUMNS: usize = 256;

pub(super) struct ArrayMender<'a> {
    pub splice: Splice<'a>,
    level: Compound<'a>,
    /// What was changed without loss, as phrases that follow "Mend it:".
    pub fixes: Vec<String>,
    /// The blocks that could not be kept, as phrases that follow "Not kept:".
    pub losses: Vec<String>,
    /// The `Y` of each section that is kept.
    pub kept_sections: Vec<u8>,
}

impl<'a> ArrayMender<'a> {
    /// `level` is the `Level` tag of `nbt`. With `is_cut_off`, sections may be missing, so the
    /// stored heights and light cannot be believed.
    pub fn run(nbt: &'a [u8], level: Compound<'a>, has_sky: bool, is_cut_off: bool) -> Self {
        let mut mender = Self {
            splice: Splice::new(nbt),
            level,
            fixes: Vec::new(),
            losses: Vec::new(),
            kept_sections: Vec::new(),
        };
        let mut blocks = Chunk::new(ChunkPos::default());
        let mut sections = Vec::new();
        let mut is_kept = Vec::new();
        for stored in level.compounds("Sections") {
            let mended = mender.section(stored);
            is_kept.push(mended.is_some());
            if let Some((y, section)) = mended {
                blocks.put_section(y, section);
                mender.kept_sections.push(y);
                sections.push((y, stored));
            }
        }
        let mut is_kept = is_kept.into_iter();
        mender.splice.retain(level, "Sections", |_| is_kept.next().unwrap_or(true));

        let has_lost_blocks = is_cut_off || !mender.losses.is_empty();
        let heights = blocks.height_map();
        mender.height_map(&heights, has_lost_blocks);
        let mut needs_light = has_lost_blocks;
        for (y, stored) in sections {
            needs_light |= mender.light(y, stored, Plane::BlockLight, None);
            if has_sky || stored.get(Plane::SkyLight.tag()).is_some() {
                let heights = if has_sky { Some(&heights) } else { None };
                needs_light |= mender.light(y, stored, Plane::SkyLight, heights);
            }
        }
        if needs_light {
            mender.splice.set(level, "LightPopulated", kind::BYTE, &[0]);
        }
        mender.biomes(Biomes::TAG, COLUMNS);
        mender.biomes(Biomes::WIDE_TAG, 2 * COLUMNS);
        mender
    }

    fn fix(&mut self, phrase: String) {
        if !self.fixes.contains(&phrase) {
            self.fixes.push(phrase);
        }
    }

    /// Mends a section's ids and metadata, and returns its `Y` and its blocks if it is kept.
    fn section(&mut self, stored: Compound<'a>) -> Option<(u8, Section<'static>)> {
        // The game takes the lowest byte of any number, and 0 if there is none.
        let y = stored.integer("Y").unwrap_or(0) as i8;
        let has = |plane: Plane| stored.byte_array(plane.tag()).is_some();
        if Plane::all().all(|plane| stored.get(plane.tag()).is_none()) {
            self.fix("remove the sections that hold nothing".into());
            return None;
        }
        if !(0..16).contains(&y) {
            self.losses.push(format!("the section whose Y is {y}"));
            return None;
        }
        if !has(Plane::Blocks) && !has(IDS.wide) {
            self.losses.push(format!("section {y}, which has no block ids"));
            return None;
        }
        let mut section = Section::default();
        for field in [IDS, METADATA] {
            for plane in field.parts.iter().map(|&(plane, _)| plane).chain([field.wide]) {
                let is_hidden = plane != field.wide && has(field.wide);
                if let Some(bytes) = self.block_array(y, stored, plane, is_hidden) {
                    section.set_plane(plane, bytes).ok()?;
                }
            }
        }
        Some((y as u8, section))
    }

    /// The array as it will be. One that `is_hidden` by a wider array is not read by the game.
    fn block_array(
        &mut self,
        y: i8,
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
                self.losses.push(format!("{tag} of section {y}, which is no array"));
                return None;
            }
            _ => &[],
        };
        let mut bytes = stored.to_vec();
        bytes.resize(size, 0);
        if stored.len() != size {
            self.splice.set_byte_array(section, tag, &bytes);
            if stored.len() > size || is_hidden {
                self.fix(format!("bring {tag} to its proper length"));
            } else {
                let missing = size - stored.len();
                self.losses.push(format!(
                    "{missing} of the {size} bytes of {tag} in section {y}, which become zeros"
                ));
            }
        }
        Some(bytes)
    }

    fn height_map(&mut self, heights: &[i32; COLUMNS], has_lost_blocks: bool) {
        let stored = self.level.int_array("HeightMap").map_or(0, |stored| stored.len());
        if stored < COLUMNS || has_lost_blocks {
            self.splice.set_int_array(self.level, "HeightMap", heights);
            self.fix("work out its height map anew".into());
        }
    }

    /// Returns whether light had to be made up: full from `heights` on upwards, and else none.
    fn light(
        &mut self,
        y: u8,
        section: Compound<'a>,
        plane: Plane,
        heights: Option<&[i32; COLUMNS]>,
    ) -> bool {
        let tag = plane.tag();
        let size = plane.size_bytes();
        if let Some(stored) = section.byte_array(tag).filter(|stored| stored.len() >= size) {
            if stored.len() > size {
                self.splice.set_byte_array(section, tag, &stored[..size]);
                self.fix(format!("bring {tag} to its proper length"));
            }
            return false;
        }
        let mut light = vec![0; size];
        for cell in 0..CELLS {
            let cell_y = i32::from(y) * 16 + (cell / COLUMNS) as i32;
            if heights.is_some_and(|heights| cell_y >= heights[cell % COLUMNS]) {
                plane.set(&mut light, cell, 15);
            }
        }
        self.splice.set_byte_array(section, tag, &light);
        self.fix("fill in its light, for the game to work out again".into());
        true
    }

    fn biomes(&mut self, tag: &str, size: usize) {
        let Some(stored) = self.level.byte_array(tag) else { return };
        if stored.len() > size {
            self.splice.set_byte_array(self.level, tag, &stored[..size]);
            self.fix(format!("bring {tag} to its proper length"));
        } else if stored.len() < size {
            self.splice.remove_entry(self.level, tag);
            self.fix("leave its biomes for the game to work out".into());
        }
    }
}
