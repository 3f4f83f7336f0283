//! The arrays that a section can store, and how ids and metadata are spread over them.
//!
//! A cell's index is `y << 8 | z << 4 | x`. In a nibble array an even index is the low nibble, and
//! 16-bit values are big-endian.

use std::borrow::Cow;

use serde::Serialize;

/// Cells in a section.
pub(crate) const CELLS: usize = 4096;

/// One of a section's arrays, named for its NBT tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum Plane {
    /// Id bits 0 to 7.
    Blocks,
    /// Id bits 8 to 11.
    Add,
    /// Id bits 12 to 15 (EndlessIDs).
    BlocksB2Hi,
    /// Id bits 16 to 23 (EndlessIDs).
    BlocksB3,
    /// The whole id (NotEnoughIds). Wins over the other id planes.
    Blocks16,
    /// Metadata bits 0 to 3.
    Data,
    /// Metadata bits 4 to 7 (EndlessIDs).
    Data1High,
    /// Metadata bits 8 to 15 (EndlessIDs).
    Data2,
    /// The whole metadata (NotEnoughIds). Wins over the other metadata planes.
    Data16,
    /// Light from blocks.
    BlockLight,
    /// Light from the sky.
    SkyLight,
}

/// Which game or mod wrote a section's arrays, from the narrowest to the widest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub enum Layout {
    /// `Blocks`, `Add` and `Data`.
    #[default]
    #[serde(rename = "vanilla")]
    Vanilla,
    /// `Blocks16` and `Data16`.
    NotEnoughIds,
    /// The vanilla arrays and further high planes.
    #[serde(rename = "EndlessIDs")]
    EndlessIds,
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Vanilla => "vanilla",
            Self::NotEnoughIds => "NotEnoughIds",
            Self::EndlessIds => "EndlessIDs",
        })
    }
}

/// Per plane, in declaration order: its tag, its bits per cell and the layout that introduced it.
/// A `const` would be copied to the stack for each lookup.
static PLANES: [(Plane, &str, usize, Layout); Plane::COUNT] = [
    (Plane::Blocks, "Blocks", 8, Layout::Vanilla),
    (Plane::Add, "Add", 4, Layout::Vanilla),
    (Plane::BlocksB2Hi, "BlocksB2Hi", 4, Layout::EndlessIds),
    (Plane::BlocksB3, "BlocksB3", 8, Layout::EndlessIds),
    (Plane::Blocks16, "Blocks16", 16, Layout::NotEnoughIds),
    (Plane::Data, "Data", 4, Layout::Vanilla),
    (Plane::Data1High, "Data1High", 4, Layout::EndlessIds),
    (Plane::Data2, "Data2", 8, Layout::EndlessIds),
    (Plane::Data16, "Data16", 16, Layout::NotEnoughIds),
    (Plane::BlockLight, "BlockLight", 4, Layout::Vanilla),
    (Plane::SkyLight, "SkyLight", 4, Layout::Vanilla),
];

impl Plane {
    pub(crate) const COUNT: usize = 11;

    /// The name of its tag.
    pub const fn tag(self) -> &'static str {
        PLANES[self as usize].1
    }

    /// Its exact size.
    pub const fn size_bytes(self) -> usize {
        CELLS * self.bits() / 8
    }

    pub(crate) const fn bits(self) -> usize {
        PLANES[self as usize].2
    }

    pub(crate) const fn layout(self) -> Layout {
        PLANES[self as usize].3
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        PLANES.iter().map(|row| row.0)
    }

    #[inline]
    pub(crate) fn from_tag(tag: &[u8]) -> Option<Self> {
        Self::all().find(|plane| plane.tag().as_bytes() == tag)
    }

    /// The value of cell `index`, which must be below [`CELLS`].
    #[inline]
    pub(crate) fn get(self, bytes: &[u8], index: usize) -> u32 {
        match self.bits() {
            4 => u32::from(bytes[index / 2] >> (index % 2 * 4) & 15),
            8 => bytes[index].into(),
            _ => u16::from_be_bytes([bytes[2 * index], bytes[2 * index + 1]]).into(),
        }
    }

    /// Stores the low bits of `value`.
    pub(crate) fn set(self, bytes: &mut [u8], index: usize, value: u32) {
        match self.bits() {
            4 => {
                let shift = index % 2 * 4;
                bytes[index / 2] = bytes[index / 2] & !(15 << shift) | (value as u8 & 15) << shift;
            }
            8 => bytes[index] = value as u8,
            _ => bytes[2 * index..][..2].copy_from_slice(&(value as u16).to_be_bytes()),
        }
    }
}

/// A value that is stored either in one 16-bit plane or split over several.
#[derive(Debug)]
pub(crate) struct Field {
    pub wide: Plane,
    /// Each part with the position of its lowest bit, from low to high.
    pub parts: &'static [(Plane, u32)],
}

impl Field {
    /// Its parts, and then its 16-bit plane.
    pub fn planes(&self) -> impl Iterator<Item = Plane> + use<> {
        self.parts.iter().map(|&(plane, _)| plane).chain([self.wide])
    }
}

pub(crate) const IDS: Field = Field {
    wide: Plane::Blocks16,
    parts: &[(Plane::Blocks, 0), (Plane::Add, 8), (Plane::BlocksB2Hi, 12), (Plane::BlocksB3, 16)],
};

pub(crate) const METADATA: Field = Field {
    wide: Plane::Data16,
    parts: &[(Plane::Data, 0), (Plane::Data1High, 4), (Plane::Data2, 8)],
};

/// Byte arrays that mods added to a section or a chunk, by tag name.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedArrays<'a>(Vec<(Cow<'a, str>, Cow<'a, [u8]>)>);

impl<'a> NamedArrays<'a> {
    /// The last of a name wins, as in the game.
    pub fn get(&self, tag: &str) -> Option<&[u8]> {
        self.0.iter().rev().find(|(name, _)| name == tag).map(|(_, bytes)| &**bytes)
    }

    pub fn push(&mut self, tag: Cow<'a, str>, bytes: Cow<'a, [u8]>) {
        self.0.push((tag, bytes));
    }

    pub fn set(&mut self, tag: &str, bytes: Cow<'a, [u8]>) {
        self.retain(|name| name != tag);
        self.push(tag.to_owned().into(), bytes);
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(name, _)| keep(name));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn borrowed(&self) -> NamedArrays<'_> {
        NamedArrays(
            self.0.iter().map(|(name, bytes)| (Cow::from(&**name), Cow::from(&**bytes))).collect(),
        )
    }

    pub fn into_owned(self) -> NamedArrays<'static> {
        let own = |(name, bytes): (Cow<str>, Cow<[u8]>)| {
            (name.into_owned().into(), bytes.into_owned().into())
        };
        NamedArrays(self.0.into_iter().map(own).collect())
    }
}
