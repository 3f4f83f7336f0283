//! A section's cells by id, 64 at a time: most groups hold only two or three kinds of block.

use memchr::memchr;
use rustc_hash::FxHashMap;
use wide::{i16x16, u8x16};

use super::pos::set_bits;
use super::{BlockId, BlockPos, Chunk, IDS, Plane, Section};

const GROUP_CELLS: usize = 64;

/// Cells with one id, among 64 that follow each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cells {
    pub id: BlockId,
    group: u8,
    mask: u64,
}

impl Cells {
    pub fn len(self) -> u64 {
        self.mask.count_ones().into()
    }

    pub fn indices(self) -> impl Iterator<Item = usize> {
        set_bits(self.mask).map(move |bit| usize::from(self.group) * GROUP_CELLS + bit)
    }

    /// Those whose index `keep` accepts; `None` if there are none.
    pub fn filter(self, keep: impl Fn(usize) -> bool) -> Option<Self> {
        let mask = self
            .indices()
            .filter(|&index| keep(index))
            .fold(0, |mask, index| mask | 1 << (index % GROUP_CELLS));
        if mask == 0 { None } else { Some(Self { mask, ..self }) }
    }
}

impl Chunk<'_> {
    /// Where `id` is, from the bottom up.
    pub(crate) fn places_of(&self, id: BlockId) -> impl Iterator<Item = BlockPos> {
        self.sections().flat_map(move |(y, section)| {
            let mut groups = Vec::new();
            section.cells_with(id, |cells| groups.push(cells));
            let indices = groups.into_iter().flat_map(Cells::indices);
            indices.map(move |index| self.pos().block_at_cell(y, index))
        })
    }
}

impl Section<'_> {
    /// Shows `each` every cell, air too.
    pub(crate) fn all_cells(&self, mut each: impl FnMut(Cells)) {
        if let Some(wide) = self.plane(Plane::Blocks16) {
            for (group, pairs) in (0..).zip(wide.as_chunks().0.as_chunks::<GROUP_CELLS>().0) {
                let id_at = |cell: usize| u16::from_be_bytes(pairs[cell]).into();
                split(group, id_at, |cell| equal_pairs(pairs, pairs[cell]), &mut each);
            }
            return;
        }
        let add = self.plane_or_zeros(Plane::Add).as_chunks().0;
        let has_higher = self.has_ids_above_add();
        for (group, low) in (0..).zip(self.plane_or_zeros(Plane::Blocks).as_chunks().0) {
            let add: &[u8; 32] = &add[usize::from(group)];
            if has_higher {
                let ids: [u32; GROUP_CELLS] = std::array::from_fn(|cell| {
                    self.value(&IDS, usize::from(group) * GROUP_CELLS + cell)
                });
                let same = |cell: usize| {
                    ids.iter().rfold(0, |mask, &id| mask << 1 | u64::from(id == ids[cell]))
                };
                split(group, |cell| ids[cell], same, &mut each);
            } else if *add == [0; 32] {
                split(
                    group,
                    |cell| low[cell].into(),
                    |cell| equal_bytes(low, low[cell]),
                    &mut each,
                );
            } else {
                let high = unpack_nibbles(add);
                let id_at = |cell: usize| u32::from(high[cell]) << 8 | u32::from(low[cell]);
                let same =
                    |cell: usize| equal_bytes(low, low[cell]) & equal_bytes(&high, high[cell]);
                split(group, id_at, same, &mut each);
            }
        }
    }

    /// Shows `each` the cells of one id, without looking at the others.
    pub(crate) fn cells_with(&self, id: BlockId, mut each: impl FnMut(Cells)) {
        let mut found = |group, mask| {
            if mask != 0 {
                each(Cells { id, group, mask });
            }
        };
        if let Some(wide) = self.plane(Plane::Blocks16) {
            let Ok(wanted) = u16::try_from(id.0) else { return };
            for (group, pairs) in (0..).zip(wide.as_chunks().0.as_chunks().0) {
                found(group, equal_pairs(pairs, wanted.to_be_bytes()));
            }
        } else if self.has_ids_above_add() {
            self.all_cells(|cells| found(cells.group, if cells.id == id { cells.mask } else { 0 }));
        } else if id.0 < 256 || (id.0 < 4096 && self.has(Plane::Add)) {
            let low = self.plane_or_zeros(Plane::Blocks).as_chunks().0;
            let add = self.plane_or_zeros(Plane::Add).as_chunks().0;
            let mut group = 0;
            while let Some(cell) = memchr(id.0 as u8, low[group..].as_flattened()) {
                group += cell / GROUP_CELLS;
                let high = equal_bytes(&unpack_nibbles(&add[group]), (id.0 >> 8) as u8);
                found(group as u8, equal_bytes(&low[group], id.0 as u8) & high);
                group += 1;
            }
        }
    }

    pub(super) fn has_ids_above_add(&self) -> bool {
        !self.is_zero(Plane::BlocksB2Hi) || !self.is_zero(Plane::BlocksB3)
    }
}

/// Splits a group by id: takes the first cell that is left, and with it all the cells that `same`
/// gives for it, until none is left.
#[inline(always)]
fn split(
    group: u8,
    id_at: impl Fn(usize) -> u32,
    same: impl Fn(usize) -> u64,
    each: &mut impl FnMut(Cells),
) {
    let mut left = u64::MAX;
    while left != 0 {
        let cell = left.trailing_zeros() as usize % GROUP_CELLS;
        let mask = same(cell);
        each(Cells { id: BlockId(id_at(cell)), group, mask });
        left &= !mask;
    }
}

#[inline(always)]
fn equal_bytes(bytes: &[u8; GROUP_CELLS], wanted: u8) -> u64 {
    let equal =
        |&lanes: &[u8; 16]| u8x16::from_array(lanes).simd_eq(u8x16::splat(wanted)).to_bitmask();
    bytes.as_chunks().0.iter().rfold(0, |mask, lanes| mask << 16 | u64::from(equal(lanes)))
}

#[inline(always)]
fn equal_pairs(pairs: &[[u8; 2]; GROUP_CELLS], wanted: [u8; 2]) -> u64 {
    let wanted = i16x16::splat(i16::from_ne_bytes(wanted));
    let equal = |lanes: &[[u8; 2]; 16]| {
        i16x16::from_array(lanes.map(i16::from_ne_bytes)).simd_eq(wanted).to_bitmask()
    };
    pairs.as_chunks().0.iter().rfold(0, |mask, lanes| mask << 16 | u64::from(equal(lanes)))
}

#[inline(always)]
pub(super) fn unpack_nibbles(nibbles: &[u8; 32]) -> [u8; GROUP_CELLS] {
    let mut cells = [0; GROUP_CELLS];
    for (pair, &lanes) in cells.as_chunks_mut::<32>().0.iter_mut().zip(nibbles.as_chunks::<16>().0)
    {
        let even = u8x16::from_array(lanes.map(|byte| byte & 15));
        let odd = u8x16::from_array(lanes.map(|byte| byte >> 4));
        pair[..16].copy_from_slice(&u8x16::interleave_low(even, odd).to_array());
        pair[16..].copy_from_slice(&u8x16::interleave_high(even, odd).to_array());
    }
    cells
}

/// Counts blocks by id, in tables that are reused from chunk to chunk.
pub(crate) struct Counter {
    narrow: Box<[u32; 1 << 16]>,
    /// The ids in `narrow` that are not 0.
    seen: Vec<u16>,
    wider: FxHashMap<BlockId, u64>,
}

impl Default for Counter {
    fn default() -> Self {
        Self { narrow: Box::new([0; 1 << 16]), seen: Vec::new(), wider: FxHashMap::default() }
    }
}

impl Counter {
    #[inline]
    pub fn add(&mut self, cells: Cells) {
        let Ok(id) = u16::try_from(cells.id.0) else {
            *self.wider.entry(cells.id).or_default() += cells.len();
            return;
        };
        let count = &mut self.narrow[usize::from(id)];
        if *count == 0 {
            self.seen.push(id);
        }
        *count += cells.len() as u32;
    }

    /// Each id with its count, in no particular order. The counter is then empty.
    pub fn drain(&mut self) -> impl Iterator<Item = (BlockId, u64)> {
        let take = |id: u16| {
            (BlockId(id.into()), std::mem::take(&mut self.narrow[usize::from(id)]).into())
        };
        self.seen.drain(..).map(take).chain(self.wider.drain())
    }

    /// Every id of a chunk, air too, with its count.
    pub fn census(&mut self, chunk: &Chunk) -> impl Iterator<Item = (BlockId, u64)> + use<'_> {
        for (_, section) in chunk.sections() {
            section.all_cells(|cells| self.add(cells));
        }
        self.drain()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chunk::{Block, ChunkPos};

    #[test]
    fn a_census_counts_ids_of_every_width_and_leaves_the_counter_empty() {
        let mut chunk = Chunk::new(ChunkPos::new(0, 0));
        let blocks = [(0, 1), (1, 1), (2, 257), (16, 300), (32, 70_000)];
        for (y, id) in blocks {
            chunk.set_block(BlockPos::new(3, y, 5), Block::new(id, 0)).unwrap();
        }
        let mut counter = Counter::default();
        let mut census: Vec<_> = counter.census(&chunk).map(|(id, count)| (id.0, count)).collect();
        census.sort_unstable();
        assert_eq!(census, [(0, 3 * 4096 - 5), (1, 2), (257, 1), (300, 1), (70_000, 1)]);
        assert_eq!(counter.drain().count(), 0);
        assert_eq!(Vec::from_iter(chunk.places_of(BlockId(257))), [BlockPos::new(3, 2, 5)]);
    }
}
