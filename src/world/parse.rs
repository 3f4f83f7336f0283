//! From a chunk's NBT to the model, in the same pass that checks its structure.
//!
//! It reads tags as the game does: of two with one name the last counts, and a missing number is 0.
//! They come in any order, and what looks like damage may turn out to be a later format, so faults
//! are collected on the way and judged at the end.

use crate::chunk::{
    Biomes, Chunk, ChunkPos, CompoundList, EditError, NamedArrays, Plane, Section, SectionMask,
};
use crate::nbt::{Compound, Cursor, NbtError, RejectedTag, Tag, decode_string, kind};
use crate::region::{BadShape, Damage, Foreign};

/// The first snapshot of 1.13 in which blocks have palettes in place of ids.
const FLATTENING: i64 = 1451;
const LATER: &str = "Minecraft 1.13 or later";
const JEID: &str = "JustEnoughIDs";
/// Bounds the memory that a list of unknown byte arrays can take.
const MAX_OTHER_ARRAYS: usize = 4096;
const KEPT_FAULTS: usize = 4;

pub(crate) struct Parsed<'a> {
    pub chunk: Chunk<'a>,
    /// What `xPos` and `zPos` say.
    pub own_pos: Option<ChunkPos>,
    /// The first section that lacks an array which the game always writes.
    pub incomplete: Option<(u8, Plane)>,
    /// What it has that 1.7.10 cannot read.
    pub rejected_tag: Option<RejectedTag>,
    /// A `SkyLight` of the wrong type or length. The game reads that tag only where there is a sky.
    pub sky_light_fault: Option<BadShape>,
}

/// Reads a chunk. `slot_pos`, from the file's name, wins over the chunk's own position.
pub(crate) fn parse_chunk(nbt: &[u8], slot_pos: Option<ChunkPos>) -> Result<Parsed<'_>, Damage> {
    let (mut parsed, faults) = parse_despite_faults(nbt)?;
    if let Some(foreign) = faults.foreign {
        return Err(Damage::Unsupported(foreign));
    }
    if let Some(fault) = faults.worst {
        return Err(fault.into());
    }
    parsed.chunk.pos = slot_pos.or(parsed.own_pos).ok_or(BadShape::NoPosition)?;
    Ok(parsed)
}

/// Why sound NBT is no chunk that can be used.
pub(super) struct Faults {
    pub foreign: Option<Foreign>,
    /// The one that decides what the game does.
    pub worst: Option<BadShape>,
}

/// Reads what there is of a chunk. Its position is left at 0,0.
pub(super) fn parse_despite_faults(nbt: &[u8]) -> Result<(Parsed<'_>, Faults), NbtError> {
    let mut parser = Parser::default();
    let mut cursor = Cursor::in_root(nbt)?;
    parser.root(&mut cursor)?;
    let faults = parser.faults();
    let Parser { mut chunk, x, z, sky_light_fault, .. } = parser;
    // EndlessIDs prefers this older tag to `Biomes`, and drops its second half, the high bytes.
    if let Some(low_bytes) = chunk.others.get("Biomes16").and_then(|bytes| bytes.get(..256)) {
        chunk.biomes.bytes = Some(low_bytes.to_vec().into());
    }
    let own_pos = x.zip(z).map(|(x, z)| ChunkPos::new(x, z));
    let incomplete = chunk.sections().find_map(|(y, section)| Some((y, section.missing_plane()?)));
    let rejected_tag = cursor.rejected_by_game();
    Ok((Parsed { chunk, own_pos, incomplete, rejected_tag, sky_light_fault }, faults))
}

/// The position that a chunk of any version, or an entities file, gives for itself.
pub(crate) fn own_position(root: Compound) -> Option<ChunkPos> {
    if let Some(Tag::IntArray(&[x, z])) = root.get("Position") {
        return Some(ChunkPos::new(i32::from_be_bytes(x), i32::from_be_bytes(z)));
    }
    let level = root.compound("Level").unwrap_or(root);
    Some(ChunkPos::new(level.int("xPos")?, level.int("zPos")?))
}

#[derive(Default)]
struct Parser<'a> {
    chunk: Chunk<'a>,
    x: Option<i32>,
    z: Option<i32>,
    has_level: bool,
    has_sections: bool,
    /// Before 1.13, this gives JustEnoughIDs away even in a chunk with no sections.
    has_int_biomes: bool,
    data_version: Option<i64>,
    /// A format that one of the tags gives away.
    foreign: Option<&'static str>,
    /// Each with the name of the tag of `Level` that has it. A sound chunk has none.
    faults: Vec<(&'a [u8], BadShape)>,
    sky_light_fault: Option<BadShape>,
}

impl<'a> Parser<'a> {
    fn faults(&self) -> Faults {
        let mut format = self.foreign;
        if format.is_none() && self.data_version.is_some_and(|version| version >= FLATTENING) {
            format = Some(LATER);
        } else if format.is_none() && self.has_int_biomes {
            format = Some(JEID);
        }
        let mut worst = None;
        if !self.has_level {
            worst = Some(BadShape::NoLevel);
        } else if !self.has_sections {
            worst = Some(BadShape::NoSections);
        }
        for (_, fault) in &self.faults {
            keep_worse(&mut worst, fault.clone());
        }
        let foreign = format.map(|format| Foreign { format, data_version: self.data_version });
        Faults { foreign, worst }
    }

    fn root(&mut self, cursor: &mut Cursor<'a>) -> Result<(), NbtError> {
        let mut other_file = None;
        while let Some((kind, name)) = cursor.entry()? {
            if name == b"Level" && self.has_level {
                *self = Self { data_version: self.data_version, ..Self::default() };
            }
            if (name, kind) == (b"Level", kind::COMPOUND) {
                self.level(cursor)?;
                continue;
            }
            match (name, cursor.value(kind, 1)?) {
                (b"DataVersion", tag) => self.data_version = tag.integer(),
                (b"Position", Tag::IntArray(_)) => {
                    other_file = Some("an entities file of 1.17 or later");
                }
                (b"Sections", Tag::Compound(_)) => other_file = Some("a poi file of 1.14 or later"),
                _ => {}
            }
        }
        if !self.has_level {
            self.foreign = other_file;
        }
        Ok(())
    }

    fn level(&mut self, cursor: &mut Cursor<'a>) -> Result<(), NbtError> {
        self.has_level = true;
        let start = cursor.clone();
        while let Some((kind, name)) = cursor.entry()? {
            if !self.faults.is_empty() {
                self.faults.retain(|&(earlier, _)| earlier != name);
            }
            match name {
                b"Sections" => self.sections(cursor, kind)?,
                b"TileEntities" => self.chunk.tile_entities = compound_list(cursor, kind)?,
                b"Entities" => self.chunk.entities = compound_list(cursor, kind)?,
                b"TileTicks" => self.chunk.ticks = compound_list(cursor, kind)?,
                _ => {
                    if let Err(fault) = self.level_tag(name, cursor.value(kind, 2)?) {
                        self.add_fault(name, fault);
                    }
                }
            }
        }
        self.chunk.nbt = Some(cursor.since(&start).into());
        Ok(())
    }

    fn level_tag(&mut self, name: &'a [u8], tag: Tag<'a>) -> Result<(), BadShape> {
        let chunk = &mut self.chunk;
        match (name, tag) {
            (b"xPos", _) => self.x = Some(tag.as_game_int()),
            (b"zPos", _) => self.z = Some(tag.as_game_int()),
            (b"LastUpdate", _) => chunk.last_update = tag.integer().unwrap_or(0),
            (b"InhabitedTime", _) => chunk.inhabited_ticks = tag.integer().unwrap_or(0),
            (b"TerrainPopulated", _) => chunk.terrain_populated = tag.as_game_int() != 0,
            (b"LightPopulated", _) => chunk.light_populated = tag.as_game_int() != 0,
            (b"Blocks", Tag::ByteArray(blocks)) if blocks.len() >= 32_768 => {
                self.foreign = Some("McRegion, the format before Minecraft 1.2");
            }
            (b"HeightMap", Tag::IntArray(heights)) => {
                // It is never sent, so one that is too long does no harm.
                let used = &heights[..heights.len().min(256)];
                EditError::check_length("HeightMap", used.len(), 256)
                    .map_err(BadShape::LevelArray)?;
                chunk.heights = Some(used.into());
            }
            (b"HeightMap", _) => chunk.heights = None,
            (b"Biomes", Tag::ByteArray(bytes)) => {
                chunk.set_array(Biomes::TAG, bytes).map_err(BadShape::LevelArray)?;
            }
            (b"Biomes16v2", Tag::ByteArray(bytes)) => {
                chunk.set_array(Biomes::WIDE_TAG, bytes).map_err(BadShape::LevelArray)?;
            }
            (b"Biomes", Tag::IntArray(_)) => self.has_int_biomes = true,
            (b"Biomes", _) => chunk.biomes.bytes = None,
            (_, Tag::ByteArray(bytes)) => keep_array(&mut chunk.others, name, bytes)?,
            _ => {}
        }
        Ok(())
    }

    fn sections(&mut self, cursor: &mut Cursor<'a>, kind: u8) -> Result<(), NbtError> {
        if self.has_sections {
            self.chunk.retain_sections(SectionMask(0));
            self.sky_light_fault = None;
        }
        self.has_sections = kind == kind::LIST;
        for _ in 0..compound_count(cursor, kind)? {
            self.section(cursor)?;
        }
        Ok(())
    }

    fn section(&mut self, cursor: &mut Cursor<'a>) -> Result<(), NbtError> {
        let mut section = Section::default();
        let mut y = 0;
        let mut plane_faults = Vec::new();
        let start = cursor.clone();
        while let Some((kind, name)) = cursor.entry()? {
            let tag = cursor.value(kind, 4)?;
            if let Some(plane) = Plane::from_tag(name) {
                plane_faults.retain(|&(earlier, _)| earlier != plane);
                if let Err(fault) = read_plane(&mut section, plane, tag) {
                    plane_faults.push((plane, fault));
                }
                continue;
            }
            match (name, tag) {
                (b"Y", _) => y = tag.as_game_int() as i8,
                (b"Palette", Tag::IntArray(_)) => self.foreign = Some(JEID),
                (b"BlockStates", Tag::LongArray(_)) => self.foreign = Some(LATER),
                (_, Tag::ByteArray(bytes)) => {
                    if let Err(fault) = keep_array(&mut section.others, name, bytes) {
                        self.add_fault(b"Sections", fault);
                    }
                }
                _ => {}
            }
        }
        for (plane, fault) in plane_faults {
            if plane == Plane::SkyLight {
                keep_worse(&mut self.sky_light_fault, fault);
            } else {
                self.add_fault(b"Sections", fault);
            }
        }
        section.nbt = Some(cursor.since(&start).into());
        if (0..16).contains(&y) {
            self.chunk.put_section(y as u8, section);
        } else {
            self.add_fault(b"Sections", BadShape::YOutside(y.into()));
        }
        Ok(())
    }

    /// A chunk can have any number of faults, and the first few are enough to judge it by.
    fn add_fault(&mut self, tag: &'a [u8], fault: BadShape) {
        let alike = self.faults.iter().filter(|(_, known)| severity(known) == severity(&fault));
        if alike.count() < KEPT_FAULTS {
            self.faults.push((tag, fault));
        }
    }
}

/// Orders faults by which of them decides what the game does.
fn severity(fault: &BadShape) -> u8 {
    match fault {
        // The game looks for these before it reads any array.
        BadShape::NoLevel | BadShape::NoSections => 3,
        // The limit is ours alone.
        BadShape::TooManyArrays(_) => 0,
        array if array.is_long_array() => 1,
        _ => 2,
    }
}

/// Of two equally bad faults, the first is kept.
fn keep_worse(worst: &mut Option<BadShape>, fault: BadShape) {
    if worst.as_ref().is_none_or(|known| severity(known) < severity(&fault)) {
        *worst = Some(fault);
    }
}

/// An array that is too long is a fault, and is stored cut to length.
fn read_plane<'a>(section: &mut Section<'a>, plane: Plane, tag: Tag<'a>) -> Result<(), BadShape> {
    let Tag::ByteArray(bytes) = tag else {
        section.remove_plane(plane);
        // `Add` is the only array whose type the game looks at before it reads it.
        return if plane == Plane::Add {
            Ok(())
        } else {
            Err(BadShape::NotAByteArray(plane.tag()))
        };
    };
    let expected = plane.size_bytes();
    section
        .set_plane(plane, &bytes[..bytes.len().min(expected)])
        .map_err(BadShape::SectionArray)?;
    EditError::check_length(plane.tag(), bytes.len(), expected).map_err(BadShape::SectionArray)
}

fn keep_array<'a>(
    arrays: &mut NamedArrays<'a>,
    name: &'a [u8],
    bytes: &'a [u8],
) -> Result<(), BadShape> {
    if arrays.len() >= MAX_OTHER_ARRAYS {
        return Err(BadShape::TooManyArrays(MAX_OTHER_ARRAYS));
    }
    arrays.push(decode_string(name), bytes.into());
    Ok(())
}

/// Moves to the first compound of a list in `Level`, and says how many there are. As in the game,
/// any other kind of list or tag counts as an empty list, and is stepped over.
fn compound_count(cursor: &mut Cursor, kind: u8) -> Result<usize, NbtError> {
    if kind != kind::LIST {
        cursor.skip(kind, 2)?;
        return Ok(0);
    }
    let (element, len) = cursor.list_header()?;
    if element == kind::COMPOUND {
        return Ok(len);
    }
    for _ in 0..len {
        cursor.skip(element, 3)?;
    }
    Ok(0)
}

fn compound_list<'a>(cursor: &mut Cursor<'a>, kind: u8) -> Result<CompoundList<'a>, NbtError> {
    let len = compound_count(cursor, kind)?;
    let start = cursor.clone();
    let mut largest_bytes = 0;
    for _ in 0..len {
        largest_bytes = largest_bytes.max(cursor.compound(3)?.document_bytes());
    }
    Ok(CompoundList { bytes: cursor.since(&start).into(), len, largest_bytes })
}
