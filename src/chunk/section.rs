//! A cube of 16 x 16 x 16 cells.

use std::borrow::Cow;

use super::{
    Block, BlockFacts, BlockId, CELLS, EditError, Field, IDS, Layout, METADATA, NamedArrays, Plane,
    Storage,
};
use crate::nbt::Compound;

static ZEROS: [u8; 2 * CELLS] = [0; 2 * CELLS];

/// One of a chunk's 16 sections: its arrays as they were stored, usually borrowed.
///
/// An array that is not stored reads as zeros. Counts are worked out when they are asked for, so
/// they always follow the blocks.
#[derive(Clone, Debug, Default)]
pub struct Section<'a> {
    /// Each is exactly [`Plane::size_bytes`] long.
    pub(super) planes: [Option<Cow<'a, [u8]>>; Plane::COUNT],
    pub(crate) others: NamedArrays<'a>,
    /// Its entries, already checked.
    pub(crate) nbt: Option<Cow<'a, [u8]>>,
}

impl<'a> Section<'a> {
    /// The bytes of `plane`, if it is stored.
    pub fn plane(&self, plane: Plane) -> Option<&[u8]> {
        self.planes[plane as usize].as_deref()
    }

    /// The bytes of `plane`, or zeros if it is not stored.
    pub fn plane_or_zeros(&self, plane: Plane) -> &[u8] {
        self.plane(plane).unwrap_or(&ZEROS[..plane.size_bytes()])
    }

    /// Stores `plane`. Fails unless `bytes` is [`Plane::size_bytes`] long.
    pub fn set_plane(
        &mut self,
        plane: Plane,
        bytes: impl Into<Cow<'a, [u8]>>,
    ) -> Result<(), EditError> {
        let bytes = bytes.into();
        EditError::check_length(plane.tag(), bytes.len(), plane.size_bytes())?;
        self.planes[plane as usize] = Some(bytes);
        Ok(())
    }

    /// Stops storing `plane`.
    pub fn remove_plane(&mut self, plane: Plane) {
        self.planes[plane as usize] = None;
    }

    /// Any stored byte array, by tag name: a plane, or one that a mod added.
    pub fn array(&self, tag: &str) -> Option<&[u8]> {
        match Plane::from_tag(tag.as_bytes()) {
            Some(plane) => self.plane(plane),
            None => self.others.get(tag),
        }
    }

    /// Stores a byte array by tag name. Fails for a plane of the wrong length.
    pub fn set_array(
        &mut self,
        tag: &str,
        bytes: impl Into<Cow<'a, [u8]>>,
    ) -> Result<(), EditError> {
        match Plane::from_tag(tag.as_bytes()) {
            Some(plane) => return self.set_plane(plane, bytes),
            None => self.others.set(tag, bytes.into()),
        }
        Ok(())
    }

    /// Its tag as it was saved, mods' tags too, whatever has been changed since. `None` for a
    /// section that did not come from a save.
    pub fn nbt(&self) -> Option<Compound<'_>> {
        self.nbt.as_deref().map(Compound::checked)
    }

    /// The planes that are stored.
    pub fn planes(&self) -> impl Iterator<Item = Plane> {
        Plane::all().filter(|&plane| self.has(plane))
    }

    /// The widest layout that one of its planes belongs to.
    pub fn layout(&self) -> Layout {
        let has_any =
            |layout| Plane::all().any(|plane| plane.layout() == layout && self.has(plane));
        [Layout::EndlessIds, Layout::NotEnoughIds]
            .into_iter()
            .find(|&layout| has_any(layout))
            .unwrap_or_default()
    }

    /// Whether every id is 0. Light and metadata do not count.
    pub fn is_empty(&self) -> bool {
        if self.has(IDS.wide) {
            return self.is_zero(IDS.wide);
        }
        IDS.parts.iter().all(|&(plane, _)| self.is_zero(plane))
    }

    /// All 4,096 blocks, in the order `y << 8 | z << 4 | x`.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..CELLS).map(|index| self.block(index))
    }

    /// How many blocks are not air.
    pub fn non_air_count(&self) -> usize {
        self.ids().filter(|&id| id != BlockId::AIR).count()
    }

    /// How many blocks tick at random. A save does not tell this of modded blocks: they are left
    /// out.
    pub fn random_tick_count(&self) -> usize {
        self.ids().filter_map(BlockFacts::of).filter(|facts| facts.random_ticks).count()
    }

    /// The first array that the game always writes, and that it lacks. Sky light comes last.
    pub(crate) fn missing_plane(&self) -> Option<Plane> {
        let fields = [IDS, METADATA].into_iter().filter(|field| !self.has(field.wide));
        let mut needed =
            fields.map(|field| field.parts[0].0).chain([Plane::BlockLight, Plane::SkyLight]);
        needed.find(|&plane| !self.has(plane))
    }

    pub(crate) fn has(&self, plane: Plane) -> bool {
        self.planes[plane as usize].is_some()
    }

    /// Whether `plane` is absent or all zeros.
    pub(crate) fn is_zero(&self, plane: Plane) -> bool {
        self.plane(plane).is_none_or(|bytes| *bytes == ZEROS[..bytes.len()])
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = BlockId> {
        (0..CELLS).map(|index| BlockId(self.value(&IDS, index)))
    }

    pub(crate) fn block(&self, index: usize) -> Block {
        Block::new(self.value(&IDS, index), self.value(&METADATA, index) as u16)
    }

    #[inline]
    pub(crate) fn cell(&self, plane: Plane, index: usize) -> u32 {
        self.plane(plane).map_or(0, |bytes| plane.get(bytes, index))
    }

    #[inline]
    pub(crate) fn value(&self, field: &Field, index: usize) -> u32 {
        if self.has(field.wide) {
            return self.cell(field.wide, index);
        }
        field
            .parts
            .iter()
            .fold(0, |value, &(plane, shift)| value | self.cell(plane, index) << shift)
    }

    /// Sets one cell, and adds the high planes that its value needs.
    pub(crate) fn set_value(&mut self, field: &Field, index: usize, value: u32) {
        if self.has(field.wide) {
            if value <= u16::MAX.into() {
                for &(stale, _) in field.parts {
                    self.remove_plane(stale);
                }
                return self.set_cell(field.wide, index, value);
            }
            self.convert(field, Storage::Split { bits: 24 });
        }
        for &(plane, shift) in field.parts {
            if shift == 0 || value >> shift != 0 || self.has(plane) {
                self.set_cell(plane, index, value >> shift);
            }
        }
    }

    /// Sets one cell of `plane`, which is added, as zeros, if it is not stored.
    pub(crate) fn set_cell(&mut self, plane: Plane, index: usize, value: u32) {
        let bytes =
            self.planes[plane as usize].get_or_insert(Cow::from(&ZEROS[..plane.size_bytes()]));
        plane.set(bytes.to_mut(), index, value);
    }

    /// A copy that shares this section's bytes.
    pub(crate) fn borrowed(&self) -> Section<'_> {
        Section {
            planes: self.planes.each_ref().map(|plane| plane.as_deref().map(Cow::from)),
            others: self.others.borrowed(),
            nbt: self.nbt.as_deref().map(Cow::from),
        }
    }

    pub(crate) fn into_owned(self) -> Section<'static> {
        Section {
            planes: self.planes.map(|plane| plane.map(|bytes| bytes.into_owned().into())),
            others: self.others.into_owned(),
            nbt: self.nbt.map(|nbt| nbt.into_owned().into()),
        }
    }
}
