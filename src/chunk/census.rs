//! Finding the ids in a section that a world's id map does not have.
//!
//! The audit does this for every section, so it looks up as few cells as it can: it tests 16 cells
//! at a time for an id above 127 or 255, and looks up only those cells, the *suspects*.

use rustc_hash::FxHashSet;
use wide::{i16x16, u8x16};

use super::pos::set_bits;
use super::{BlockFacts, BlockId, Plane, Section};

/// The vanilla ids and those added to them.
#[derive(Clone, Debug)]
pub(crate) struct IdSet {
    /// A bit for every 16-bit id would be smaller; a byte is read in one step.
    known: Box<[bool; 1 << 16]>,
    wider: FxHashSet<BlockId>,
    /// Per `Blocks` byte, a bit for each `Add` nibble that makes an unknown id of it: in the low
    /// half for even cells, and again in the high half for odd ones.
    unknown_nibbles: [[u32; 256]; 2],
    /// The bits of an id's low byte that may make it unknown. Ids below 128 are all vanilla, and a
    /// modpack soon fills the rest up to 255.
    suspect_bits: u8,
}

impl IdSet {
    pub fn new(modded: impl Iterator<Item = BlockId>) -> Self {
        let mut set = Self {
            known: Box::new([false; 1 << 16]),
            wider: FxHashSet::default(),
            unknown_nibbles: [[0; 256]; 2],
            suspect_bits: 0x80,
        };
        for id in BlockFacts::all().iter().map(|facts| facts.id).chain(modded) {
            match set.known.get_mut(id.0 as usize) {
                Some(known) => *known = true,
                None => {
                    set.wider.insert(id);
                }
            }
        }
        for id in (0..1 << 12).filter(|&id| !set.known[id]) {
            set.unknown_nibbles[0][id & 0xff] |= 1 << (id >> 8);
            set.unknown_nibbles[1][id & 0xff] |= 1 << (16 + (id >> 8));
        }
        if set.known[..256].iter().all(|&known| known) {
            set.suspect_bits = 0;
        }
        set
    }

    /// Calls `found` with the index and id of each cell whose id is not in the set.
    #[inline(never)]
    pub fn find_unknown(&self, section: &Section, mut found: impl FnMut(usize, BlockId)) {
        let mut check = |index, id| {
            if !self.contains(id) {
                found(index, id);
            }
        };
        if let Some(wide) = section.plane(Plane::Blocks16) {
            self.suspects_in_wide(wide, check);
        } else if section.has_ids_above_add() {
            for (index, id) in section.ids().enumerate() {
                check(index, id);
            }
        } else if self.suspect_bits != 0 || section.has(Plane::Add) {
            let blocks = section.plane_or_zeros(Plane::Blocks);
            self.suspects_in_split(blocks, section.plane_or_zeros(Plane::Add), check);
        }
    }

    pub fn contains(&self, id: BlockId) -> bool {
        self.known.get(id.0 as usize).map_or_else(|| self.wider.contains(&id), |&known| known)
    }

    /// Passes on at least the cells whose id is unknown.
    fn suspects_in_wide(&self, wide: &[u8], mut suspect: impl FnMut(usize, BlockId)) {
        for (group, bytes) in wide.as_chunks().0.iter().enumerate() {
            let ids: &[[u8; 2]] = bytes.as_chunks().0;
            for cell in set_bits(marked_pairs(bytes, [0xff, self.suspect_bits])) {
                suspect(64 * group + cell, BlockId(u16::from_be_bytes(ids[cell]).into()));
            }
        }
    }

    /// The same for `Blocks` and `Add`, in groups of 64 pairs of cells.
    fn suspects_in_split(
        &self,
        blocks: &[u8],
        add: &[u8],
        mut suspect: impl FnMut(usize, BlockId),
    ) {
        let (blocks, add) = (blocks.as_chunks().0, add.as_chunks().0);
        // About half of the groups have no suspect, in no pattern that the processor could predict.
        // So a first pass without branches notes which do, as a bit each in `groups`.
        let (mut suspects, mut groups) = ([0; 32], 0);
        for (group, (pairs, (blocks, add))) in
            suspects.iter_mut().zip(blocks.iter().zip(add)).enumerate()
        {
            *pairs = nonzero_bytes(add);
            if self.suspect_bits != 0 {
                *pairs |= marked_pairs(blocks, [self.suspect_bits; 2]);
            }
            groups |= u64::from(*pairs != 0) << group;
        }
        for group in set_bits(groups) {
            let (pairs, blocks, add) = (suspects[group], &blocks[group], &add[group]);
            let mut unknown = 0;
            for pair in set_bits(pairs) {
                let even = self.unknown_nibbles[0][usize::from(blocks[2 * pair])];
                let odd = self.unknown_nibbles[1][usize::from(blocks[2 * pair + 1])];
                unknown |= (even | odd) & NIBBLE_BITS[usize::from(add[pair])];
            }
            if unknown == 0 {
                continue;
            }
            for pair in set_bits(pairs) {
                for cell in [2 * pair, 2 * pair + 1] {
                    let id = Plane::Add.get(add, cell) << 8 | u32::from(blocks[cell]);
                    suspect(128 * group + cell, BlockId(id));
                }
            }
        }
    }
}

/// For each `Add` byte, the bits that its two nibbles have in `unknown_nibbles`.
static NIBBLE_BITS: [u32; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = 1 << (byte & 15) | 1 << (16 + (byte >> 4));
        byte += 1;
    }
    table
};

/// A bit for each byte that is not 0.
#[inline(always)]
fn nonzero_bytes(bytes: &[u8; 64]) -> u64 {
    let zeros = |&lanes: &[u8; 16]| u8x16::from_array(lanes).simd_eq(u8x16::ZERO).to_bitmask();
    !bytes.as_chunks().0.iter().rfold(0, |bits, lanes| bits << 16 | u64::from(zeros(lanes)))
}

/// A bit for each pair of bytes that has a bit of `mask`.
#[inline(always)]
fn marked_pairs(bytes: &[u8; 128], mask: [u8; 2]) -> u64 {
    let unmarked = |lanes: &[[u8; 2]; 16]| {
        let marks = i16x16::from_array(lanes.map(i16::from_ne_bytes)) & i16::from_ne_bytes(mask);
        marks.simd_eq(i16x16::ZERO).to_bitmask()
    };
    let pairs = bytes.as_chunks().0;
    !pairs.as_chunks().0.iter().rfold(0, |bits, lanes| bits << 16 | u64::from(unmarked(lanes)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chunk::{CELLS, IDS};

    #[test]
    fn the_fast_search_finds_what_a_look_at_every_cell_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (id_bits, is_wide) in [(8, false), (12, false), (17, false), (8, true), (16, true)] {
            let mut section = Section::default();
            if is_wide {
                section.set_plane(Plane::Blocks16, vec![0; 2 * CELLS]).unwrap();
            }
            for _ in 0..300 {
                section.set_value(&IDS, rng.usize(..CELLS), rng.u32(..1 << id_bits));
            }
            // With the second, every id below 256 is known, which takes another path.
            for known_below in [0, 256] {
                let known = section.ids().filter(|id| id.0 % 2 == 0);
                let set = IdSet::new(known.chain((0..known_below).map(BlockId)));
                let mut found = Vec::new();
                set.find_unknown(&section, |index, id| found.push((index, id)));
                let unknown = section.ids().enumerate().filter(|&(_, id)| !set.contains(id));
                assert_eq!(found, Vec::from_iter(unknown), "{id_bits} bits");
                assert!(!found.is_empty() || (id_bits, known_below) == (8, 256));
            }
        }
    }
}
