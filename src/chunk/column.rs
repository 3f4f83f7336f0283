//! The chunk: a column of 16 sections, and what goes with it.

use std::borrow::Cow;

use super::{Biomes, Block, BlockFacts, BlockId, BlockPos, ChunkPos, IDS, Layout, METADATA};
use super::{NamedArrays, Plane, Section, SectionMask};
use crate::nbt::{Compound, List, kind};

/// A column of 16 x 256 x 16 blocks.
///
/// It borrows its arrays from the buffer that it was read or decoded from, and copies one only when
/// it is changed. [`Chunk::into_owned`] cuts that tie. Methods that take a [`BlockPos`] use only
/// the low four bits of `x` and `z`, so world and local coordinates both work.
#[derive(Clone, Debug, Default)]
pub struct Chunk<'a> {
    pub(crate) pos: ChunkPos,
    mask: SectionMask,
    /// Those in `mask`, from the bottom up. Sixteen inline slots would make every move 5 KB.
    sections: Vec<Section<'a>>,
    pub(crate) biomes: Biomes<'a>,
    /// As stored, until a section is changed.
    pub(crate) heights: Option<Cow<'a, [[u8; 4]]>>,
    pub(crate) tile_entities: CompoundList<'a>,
    pub(crate) entities: CompoundList<'a>,
    /// `TileTicks`: the block updates that are pending.
    pub(crate) ticks: CompoundList<'a>,
    pub(crate) others: NamedArrays<'a>,
    pub(crate) terrain_populated: bool,
    pub(crate) light_populated: bool,
    /// The world's tick count when it was saved.
    pub(crate) last_update: i64,
    /// The ticks that players have spent nearby, added up.
    pub(crate) inhabited_ticks: i64,
    /// The entries of `Level`, already checked.
    pub(crate) nbt: Option<Cow<'a, [u8]>>,
}

/// A change that a chunk cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The height is not within 0 to 255.
    #[error("y {0} is outside the world, which spans 0 to 255")]
    OutsideWorld(i32),
    /// The id is above [`BlockId::MAX`].
    #[error("block id {0} needs more than 24 bits")]
    IdTooLarge(BlockId),
    /// An array of a fixed size was given another.
    #[error("{tag} holds {found} values, not {expected}")]
    WrongLength {
        /// The array's tag.
        tag: &'static str,
        /// The length that was given.
        found: usize,
        /// The length that it must have.
        expected: usize,
    },
}

impl EditError {
    pub(crate) fn check_length(
        tag: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::WrongLength { tag, found, expected }) }
    }
}

impl<'a> Chunk<'a> {
    /// A chunk with no sections and no biomes.
    pub fn new(pos: ChunkPos) -> Self {
        Self { pos, ..Self::default() }
    }

    /// Where it is.
    pub fn pos(&self) -> ChunkPos {
        self.pos
    }

    /// Section `y` (0 to 15), if it exists.
    pub fn section(&self, y: u8) -> Option<&Section<'a>> {
        self.mask.contains(y).then(|| &self.sections[self.index_of(y)])
    }

    /// The sections that exist, from the bottom up, each with its `y`.
    pub fn sections(&self) -> impl Iterator<Item = (u8, &Section<'a>)> {
        self.mask.iter().zip(&self.sections)
    }

    /// The sections in `mask`, from the bottom up, to change them. Missing ones are created.
    pub fn sections_mut(
        &mut self,
        mask: SectionMask,
    ) -> impl Iterator<Item = (u8, &mut Section<'a>)> {
        self.heights = None;
        for y in SectionMask(mask.0 & !self.mask.0).iter() {
            self.put_section(y, Section::default());
        }
        self.mask.iter().zip(&mut self.sections).filter(move |&(y, _)| mask.contains(y))
    }

    /// The block at `pos`; air in a missing section and outside the world.
    pub fn block(&self, pos: BlockPos) -> Block {
        self.locate(pos).map_or(Block::AIR, |(section, index)| section.block(index))
    }

    /// Sets a block, creating its section and any high plane that it needs. Light is left as it is.
    pub fn set_block(&mut self, pos: BlockPos, block: Block) -> Result<(), EditError> {
        let (y, index) = pos.cell().ok_or(EditError::OutsideWorld(pos.y))?;
        if block.id > BlockId::MAX {
            return Err(EditError::IdTooLarge(block.id));
        }
        // As in the game, air does not bring a section into being.
        if block.is_air() && self.section(y).is_none() {
            return Ok(());
        }
        for (_, section) in self.sections_mut(SectionMask(1 << y)) {
            section.set_value(&IDS, index, block.id.0);
            section.set_value(&METADATA, index, block.meta.into());
        }
        Ok(())
    }

    /// The stored block light at `pos`; `None` where there is no section.
    pub fn block_light(&self, pos: BlockPos) -> Option<u8> {
        self.locate(pos).map(|(section, index)| section.cell(Plane::BlockLight, index) as u8)
    }

    /// The stored sky light at `pos`; `None` where there is no section.
    pub fn sky_light(&self, pos: BlockPos) -> Option<u8> {
        self.locate(pos).map(|(section, index)| section.cell(Plane::SkyLight, index) as u8)
    }

    /// The biome of the column at `pos`; 255 if the chunk stores none.
    pub fn biome(&self, pos: BlockPos) -> u16 {
        self.biomes.get(pos.column())
    }

    /// Per column, at index `z * 16 + x`: one above the top block that takes light away.
    ///
    /// This is the stored map until a section changes. After that it is worked out from the blocks,
    /// and modded blocks count as opaque.
    pub fn height_map(&self) -> [i32; 256] {
        std::array::from_fn(|column| self.height(column))
    }

    /// Its tile entities, as stored.
    pub fn tile_entities(&self) -> impl Iterator<Item = Compound<'_>> {
        self.tile_entities.iter()
    }

    /// The tile entity whose `x`, `y` and `z` are `pos`, in world coordinates.
    pub fn tile_entity(&self, pos: BlockPos) -> Option<Compound<'_>> {
        self.tile_entities().filter(|tile| BlockPos::of_tile(tile) == Some(pos)).last()
    }

    /// Its entities, as stored.
    pub fn entities(&self) -> impl Iterator<Item = Compound<'_>> {
        self.entities.iter()
    }

    /// Its `Level` tag as it was saved, mods' tags too, whatever has been changed since. `None` for
    /// a chunk that did not come from a save.
    pub fn nbt(&self) -> Option<Compound<'_>> {
        self.nbt.as_deref().map(Compound::checked)
    }

    /// Any byte array stored directly in `Level`, by tag name.
    pub fn array(&self, tag: &str) -> Option<&[u8]> {
        match tag {
            Biomes::TAG => self.biomes.bytes.as_deref(),
            Biomes::WIDE_TAG => self.biomes.wide.as_deref(),
            _ => self.others.get(tag),
        }
    }

    /// Stores a byte array by tag name. Fails for `Biomes` or `Biomes16v2` of the wrong length.
    pub fn set_array(
        &mut self,
        tag: &str,
        bytes: impl Into<Cow<'a, [u8]>>,
    ) -> Result<(), EditError> {
        let bytes = bytes.into();
        match tag {
            Biomes::TAG => {
                EditError::check_length(Biomes::TAG, bytes.len(), 256)?;
                self.biomes.bytes = Some(bytes);
            }
            Biomes::WIDE_TAG => {
                EditError::check_length(Biomes::WIDE_TAG, bytes.len(), 512)?;
                self.biomes.wide = Some(bytes);
            }
            _ => self.others.set(tag, bytes),
        }
        Ok(())
    }

    /// The widest layout among its sections and biomes.
    pub fn layout(&self) -> Layout {
        let biomes = if self.biomes.wide.is_some() { Layout::EndlessIds } else { Layout::Vanilla };
        self.sections().map(|(_, section)| section.layout()).fold(biomes, Layout::max)
    }

    /// Whether it has been decorated and lit, so that a server would send it as it is.
    pub fn is_populated(&self) -> bool {
        self.terrain_populated && self.light_populated
    }

    /// Copies whatever is still borrowed.
    pub fn into_owned(self) -> Chunk<'static> {
        Chunk {
            pos: self.pos,
            mask: self.mask,
            sections: self.sections.into_iter().map(Section::into_owned).collect(),
            biomes: self.biomes.into_owned(),
            heights: self.heights.map(|heights| heights.into_owned().into()),
            tile_entities: self.tile_entities.into_owned(),
            entities: self.entities.into_owned(),
            ticks: self.ticks.into_owned(),
            others: self.others.into_owned(),
            terrain_populated: self.terrain_populated,
            light_populated: self.light_populated,
            last_update: self.last_update,
            inhabited_ticks: self.inhabited_ticks,
            nbt: self.nbt.map(|nbt| nbt.into_owned().into()),
        }
    }

    pub(crate) fn height(&self, column: usize) -> i32 {
        if let Some(heights) = &self.heights {
            return i32::from_be_bytes(heights[column]);
        }
        let shades = |&y: &u8| {
            let id = self.block(self.pos.block(column as u8, y, (column >> 4) as u8)).id;
            BlockFacts::of(id).is_none_or(|facts| facts.light_opacity > 0)
        };
        (0..=255).rev().find(shades).map_or(0, |y| i32::from(y) + 1)
    }

    /// [`Chunk::block`] without the metadata.
    pub(crate) fn id_at(&self, pos: BlockPos) -> BlockId {
        BlockId(self.locate(pos).map_or(0, |(section, index)| section.value(&IDS, index)))
    }

    /// A copy of its ids and metadata alone.
    pub(crate) fn blocks_only(&self) -> Chunk<'static> {
        let mut copy = Chunk::new(self.pos);
        for (y, section) in self.sections().filter(|(_, section)| !section.is_empty()) {
            let mut section =
                Section { others: NamedArrays::default(), nbt: None, ..section.borrowed() };
            section.remove_plane(Plane::BlockLight);
            section.remove_plane(Plane::SkyLight);
            copy.put_section(y, section.into_owned());
        }
        copy
    }

    /// The sections that exist.
    pub(crate) fn mask(&self) -> SectionMask {
        self.mask
    }

    /// `y` must be below 16.
    #[inline]
    pub(crate) fn put_section(&mut self, y: u8, section: Section<'a>) {
        let index = self.index_of(y);
        if self.mask.contains(y) {
            self.sections[index] = section;
        } else {
            self.sections.reserve_exact(16 - self.sections.len());
            self.sections.insert(index, section);
            self.mask.0 |= 1 << y;
        }
    }

    pub(crate) fn retain_sections(&mut self, mask: SectionMask) {
        let mut ys = self.mask.iter();
        self.sections.retain(|_| ys.next().is_some_and(|y| mask.contains(y)));
        self.mask.0 &= mask.0;
    }

    /// Where section `y`, which must be below 16, is or would be in the list.
    fn index_of(&self, y: u8) -> usize {
        SectionMask(self.mask.0 & ((1 << y) - 1)).len()
    }

    fn locate(&self, pos: BlockPos) -> Option<(&Section<'a>, usize)> {
        let (y, index) = pos.cell()?;
        Some((self.section(y)?, index))
    }
}

impl BlockPos {
    pub(crate) fn of_tile(tile: &Compound) -> Option<Self> {
        Some(Self::new(tile.int("x")?, tile.int("y")?, tile.int("z")?))
    }
}

/// A checked NBT list of compounds.
#[derive(Clone, Debug, Default)]
pub(crate) struct CompoundList<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub len: usize,
    /// The size of the largest element as a document, so that most lists need no second walk.
    pub largest_bytes: usize,
}

impl CompoundList<'_> {
    pub fn iter(&self) -> impl Iterator<Item = Compound<'_>> {
        List::checked(kind::COMPOUND, self.len, &self.bytes).compounds()
    }

    fn into_owned(self) -> CompoundList<'static> {
        CompoundList {
            bytes: self.bytes.into_owned().into(),
            len: self.len,
            largest_bytes: self.largest_bytes,
        }
    }
}
