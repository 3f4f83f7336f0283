//! From a chunk's NBT to the model, in the same pass that checks its structure.
//!
//! Tags come in any order, and what looks like damage may turn out to be a later format, so the
//! verdict waits until the end.

use crate::chunk::{Biomes, Chunk, ChunkPos, CompoundList, EditError, NamedArrays, Plane, Section};
use crate::nbt::{Compound, Cursor, NbtError, Tag, decode_string, kind};
use crate::region::{BadShape, Damage, Foreign};

/// The first snapshot of 1.13 in which blocks have palettes in place of ids.
const FLATTENING: i64 = 1451;
const LATER: &str = "Minecraft 1.13 or later";
const JEID: &str = "JustEnoughIDs";
/// Bounds the memory that a list of unknown byte arrays can take.
const MAX_OTHER_ARRAYS: usize = 4096;

pub(crate) struct Parsed<'a> {
    pub chunk: Chunk<'a>,
    /// What `xPos` and `zPos` say.
    pub own_pos: Option<ChunkPos>,
    /// The first section that lacks an array which the game always writes.
    pub incomplete: Option<(u8, Plane)>,
    /// The first name or string that Java would reject.
    pub rejected_string: Option<&'a [u8]>,
}

/// Reads a chunk. `slot_pos`, from the file's name, wins over the chunk's own position.
pub(crate) fn parse_chunk(nbt: &[u8], slot_pos: Option<ChunkPos>) -> Result<Parsed<'_>, Damage> {
    let mut parser = Parser::default();
    let mut cursor = Cursor::in_root(nbt)?;
    parser.root(&mut cursor)?;
    let Parser { mut chunk, x, z, .. } = parser.verdict()?;
    // EndlessIDs prefers this older tag to `Biomes`, and drops its second half, the high bytes.
    if let Some(low_bytes) = chunk.others.get("Biomes16").and_then(|bytes| bytes.get(..256)) {
        chunk.biomes.bytes = Some(low_bytes.to_vec().into());
    }
    let own_pos = x.zip(z).map(|(x, z)| ChunkPos::new(x, z));
    chunk.pos = slot_pos.or(own_pos).ok_or(BadShape::NoPosition)?;
    let incomplete = chunk.sections().find_map(|(y, section)| Some((y, section.missing_plane()?)));
    Ok(Parsed { chunk, own_pos, incomplete, rejected_string: cursor.rejected_string })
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
    damage: Option<BadShape>,
}

impl<'a> Parser<'a> {
    fn verdict(self) -> Result<Self, Damage> {
        let is_later = self.data_version.is_some_and(|version| version >= FLATTENING);
        let format =
            self.foreign.or(is_later.then_some(LATER)).or(self.has_int_biomes.then_some(JEID));
        if let Some(format) = format {
            return Err(Damage::Unsupported(Foreign { format, data_version: self.data_version }));
        }
        match self.damage {
            Some(damage) => Err(Damage::Shape(damage)),
            None if !self.has_level => Err(BadShape::NoLevel.into()),
            None if !self.has_sections => Err(BadShape::NoSections.into()),
            None => Ok(self),
        }
    }

    fn root(&mut self, cursor: &mut Cursor<'a>) -> Result<(), NbtError> {
        let mut other_file = None;
        while let Some((kind, name)) = cursor.entry()? {
            match (name, kind) {
                (b"Level", kind::COMPOUND) => self.level(cursor)?,
                (b"DataVersion", _) => self.data_version = cursor.value(kind, 1)?.integer(),
                _ => {
                    match (name, kind) {
                        (b"Position", kind::INT_ARRAY) => {
                            other_file = Some("an entities file of 1.17 or later")
                        }
                        (b"Sections", kind::COMPOUND) => {
                            other_file = Some("a poi file of 1.14 or later")
                        }
                        _ => {}
                    }
                    cursor.skip(kind, 1)?;
                }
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
            match (name, kind) {
                (b"Sections", kind::LIST) => self.sections(cursor)?,
                (b"TileEntities", kind::LIST) => self.chunk.tile_entities = compound_list(cursor)?,
                (b"Entities", kind::LIST) => self.chunk.entities = compound_list(cursor)?,
                (b"TileTicks", kind::LIST) => self.chunk.ticks = compound_list(cursor)?,
                _ => self.level_tag(name, cursor.value(kind, 2)?),
            }
        }
        self.chunk.nbt = Some(cursor.since(&start).into());
        Ok(())
    }

    fn level_tag(&mut self, name: &'a [u8], tag: Tag<'a>) {
        let int = || tag.integer().and_then(|value| value.try_into().ok());
        match (name, tag) {
            (b"xPos", _) => self.x = int(),
            (b"zPos", _) => self.z = int(),
            (b"LastUpdate", _) => self.chunk.last_update = tag.integer().unwrap_or(0),
            (b"InhabitedTime", _) => self.chunk.inhabited_ticks = tag.integer().unwrap_or(0),
            (b"TerrainPopulated", _) => {
                self.chunk.terrain_populated = int().is_some_and(|flag| flag != 0)
            }
            (b"LightPopulated", _) => {
                self.chunk.light_populated = int().is_some_and(|flag| flag != 0)
            }
            (b"Blocks", Tag::ByteArray(blocks)) if blocks.len() >= 32_768 => {
                self.foreign = Some("McRegion, the format before Minecraft 1.2");
            }
            (b"HeightMap", Tag::IntArray(heights)) => {
                match EditError::check_length("HeightMap", heights.len(), 256) {
                    Ok(()) => self.chunk.heights = Some(heights.into()),
                    Err(error) => self.damaged(BadShape::LevelArray(error)),
                }
            }
            (b"Biomes", Tag::ByteArray(bytes)) => self.biomes(Biomes::TAG, bytes),
            (b"Biomes16v2", Tag::ByteArray(bytes)) => self.biomes(Biomes::WIDE_TAG, bytes),
            (b"Biomes", Tag::IntArray(_)) => self.has_int_biomes = true,
            (b"Biomes" | b"Biomes16v2", _) => self.damaged(BadShape::NotAByteArray(Biomes::TAG)),
            (_, Tag::ByteArray(bytes)) => {
                keep_array(&mut self.chunk.others, name, bytes, &mut self.damage)
            }
            _ => {}
        }
    }

    fn biomes(&mut self, tag: &str, bytes: &'a [u8]) {
        if let Err(error) = self.chunk.set_array(tag, bytes) {
            self.damaged(BadShape::LevelArray(error));
        }
    }

    fn sections(&mut self, cursor: &mut Cursor<'a>) -> Result<(), NbtError> {
        self.has_sections = true;
        let (element, len) = cursor.list_header()?;
        for _ in 0..len {
            if element == kind::COMPOUND {
                self.section(cursor)?;
            } else {
                self.damaged(BadShape::SectionsNotCompounds);
                cursor.skip(element, 3)?;
            }
        }
        Ok(())
    }

    fn section(&mut self, cursor: &mut Cursor<'a>) -> Result<(), NbtError> {
        let mut section = Section::default();
        let (mut y, start) = (None, cursor.clone());
        while let Some((kind, name)) = cursor.entry()? {
            match (name, Plane::from_tag(name), cursor.value(kind, 4)?) {
                (_, Some(plane), Tag::ByteArray(bytes)) => {
                    if let Err(error) = section.set_plane(plane, bytes) {
                        self.damaged(BadShape::SectionArray(error));
                    }
                }
                (_, Some(plane), _) => self.damaged(BadShape::NotAByteArray(plane.tag())),
                (b"Y", _, tag) => y = tag.integer(),
                (b"Palette", _, Tag::IntArray(_)) => self.foreign = Some(JEID),
                (b"BlockStates", _, Tag::LongArray(_)) => self.foreign = Some(LATER),
                (_, _, Tag::ByteArray(bytes)) => {
                    keep_array(&mut section.others, name, bytes, &mut self.damage)
                }
                _ => {}
            }
        }
        section.nbt = Some(cursor.since(&start).into());
        match y {
            Some(y @ 0..=15) => self.chunk.put_section(y as u8, section),
            Some(y) => self.damaged(BadShape::YOutside(y)),
            None => self.damaged(BadShape::NoY),
        }
        Ok(())
    }

    fn damaged(&mut self, cause: BadShape) {
        self.damage.get_or_insert(cause);
    }
}

fn keep_array<'a>(
    arrays: &mut NamedArrays<'a>,
    name: &'a [u8],
    bytes: &'a [u8],
    damage: &mut Option<BadShape>,
) {
    if arrays.len() < MAX_OTHER_ARRAYS {
        arrays.push(decode_string(name), bytes.into());
    } else {
        damage.get_or_insert(BadShape::TooManyArrays(MAX_OTHER_ARRAYS));
    }
}

/// A list of any other type reads as empty, as in the game.
fn compound_list<'a>(cursor: &mut Cursor<'a>) -> Result<CompoundList<'a>, NbtError> {
    let (element, len) = cursor.list_header()?;
    if element != kind::COMPOUND {
        return (0..len)
            .try_for_each(|_| cursor.skip(element, 3))
            .map(|()| CompoundList::default());
    }
    let start = cursor.clone();
    let mut largest_bytes = 0;
    for _ in 0..len {
        largest_bytes = largest_bytes.max(cursor.compound(3)?.document_bytes());
    }
    Ok(CompoundList { bytes: cursor.since(&start).into(), len, largest_bytes })
}
