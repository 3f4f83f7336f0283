//! What was done to a chunk's or a file's own data, and what could not be kept of it.

use crate::chunk::{Plane, SectionMask};

/// What had to be done to a chunk's record so that the game loads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Sound,
    /// The game loads it as it is, but it fails its checksum. It is left in its own slot, and is
    /// never taken for a sound copy.
    Unchecked,
    /// Its tags are sound, but it had the compression of this name, which the game does not know.
    Recompressed(&'static str),
    /// No block, tile entity or entity is lost.
    Mended(Fixes),
    /// Only a part could be read, or nothing shows that what was read is right.
    Salvaged(Salvage),
}

/// The changes to a document that lose no block, tile entity or entity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fixes {
    /// In the order in which they were made, each once.
    pub done: Vec<Fix>,
    /// The tags that [`Fix::RemoveTags`] counts.
    pub removed_tags: Vec<RemovedTag>,
}

impl Fixes {
    pub(super) fn add(&mut self, fix: Fix) {
        if !self.done.contains(&fix) {
            self.done.push(fix);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fix {
    /// The record gets the right length and compression type.
    StoreAgain,
    CompressWithGzip,
    /// This many strings are written as Java writes them.
    RewriteStrings(usize),
    /// This many tags that 1.7.10 cannot read are removed.
    RemoveTags(usize),
    RemoveEmptySections,
    /// The array of this name gets its proper length.
    ResizeArray(&'static str),
    RemoveBiomes,
    SetPosition,
    WorkOutHeights,
    WorkOutSkyLight,
    /// Only the vanilla blocks of the chunk itself are known to shine.
    WorkOutBlockLight {
        has_modded_blocks: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemovedTag {
    pub name: String,
    pub size_bytes: usize,
}

/// What is kept of a chunk that is not known to be whole, and what is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Salvage {
    pub kept_sections: SectionMask,
    pub kept_tile_entities: usize,
    pub kept_entities: usize,
    /// What is known to be lost, each once. Unless the checksum is right, more may be.
    pub lost: Vec<Lost>,
    pub checksum: Checksum,
    /// The changes to the part that is kept.
    pub fixes: Fixes,
}

/// Whether the inflated bytes can be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    /// The stream ends as it should, and whatever is left of its checksum is right.
    Right,
    /// The data ends early, or turns to zeros. What comes before that is most likely as it was saved.
    Missing,
    /// The data is invalid or fails its checksum, so any of the bytes may be wrong.
    Failed,
}

/// A part of a chunk that could not be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lost {
    /// A section whose `Y` is this, which is not within 0 to 15.
    SectionOutsideWorld(i8),
    /// A further section with the `Y` of one that is kept.
    RepeatedSection(u8),
    SectionWithoutIds(u8),
    /// Sections that have neither a `Y` nor block ids.
    GarbledSections,
    /// The array is stored as a tag of another type.
    Array {
        section: u8,
        plane: Plane,
    },
    /// The array is too short, and is filled up with zeros.
    EndOfArray {
        section: u8,
        plane: Plane,
        missing_bytes: usize,
    },
    WholeList(ChunkList),
    RestOfList(ChunkList),
    /// Any tags that were stored after the place where the data breaks off.
    LaterTags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkList {
    Sections,
    TileEntities,
    Entities,
}
