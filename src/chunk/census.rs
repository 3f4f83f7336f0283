//! Finding the ids in a section that a world's id map does not have.
//!
//! After inflating, this is the audit's largest cost, so it looks up as few cells as it can.

use rustc_hash::FxHashSet;
use wide::{i16x16, u8x16};

use super::pos::set_bits;
use super::{BlockFacts, BlockId, CELLS, IDS, Plane, Section};

/// Cells that are ruled out together.
const GROUP: usize = 128;

/// The vanilla ids and those added to them.
#[derive(Clone, Debug)]
pub(crate) struct IdSet {
    /// A bit for every 16-bit id would be smaller; a byte is read in one step.
    known: Box<[bool; 1 << 16]>,
    wider: FxHashSet<BlockId>,
    /// Per `Blocks` byte, a bit for each `Add` nibble that makes an unknown id of it.
    unknown_nibbles: [u16; 256],
    /// The bits of an id's low byte that may make it unknown. Ids below 128 are all vanilla, and a
    /// modpack soon fills the rest up to 255.
    suspect_bits: u8,
}

impl IdSet {
    pub fn new(modded: impl Iterator<Item = BlockId>) -> Self {
        let mut set = Self {
            known: Box::new([false; 1 << 16]),
            wider: FxHashSet::default(),
            unknown_nibbles: [0; 256],
            suspect_bits: 0x80,
        };
        for id in BlockFacts::all().iter().map(|facts| facts.id).chain(modded) {
            match set.known.get_mut(id.0 as usize) {
                Some(known) => *known = true,
                None => set.wider.extend([id]),
            }
        }
        for id in (0..1 << 12).filter(|&id| !set.known[id]) {
            set.unknown_nibbles[id & 0xff] |= 1 << (id >> 8);
        }
        if set.known[..256].iter().all(|&known| known) {
            set.suspect_bits = 0;
        }
        set
    }

    /// Calls `found` with the index and id of each cell whose id is not in the set.
    #[inline(never)]
    pub fn find_unknown(&self, section: &Section, mut found: impl FnMut(usize, BlockId)) {
        let mut look_closely = |group: usize| {
            let ids = (group * GROUP..(group + 1) * GROUP)
                .map(|index| (index, BlockId(section.value(&IDS, index))));
            ids.filter(|&(_, id)| !self.contains(id)).for_each(|(index, id)| found(index, id));
        };
        if let Some(wide) = section.plane(Plane::Blocks16) {
            let groups = wide.as_chunks().0.iter().enumerate();
            groups
                .filter(|(_, wide)| !self.knows_wide(wide))
                .for_each(|(group, _)| look_closely(group));
        } else if !section.is_zero(Plane::BlocksB2Hi) || !section.is_zero(Plane::BlocksB3) {
            (0..CELLS / GROUP).for_each(look_closely);
        } else if self.suspect_bits != 0 || section.has(Plane::Add) {
            let (blocks, add) =
                (section.plane_or_zeros(Plane::Blocks), section.plane_or_zeros(Plane::Add));
            let groups = blocks.as_chunks().0.iter().zip(add.as_chunks().0).enumerate();
            groups
                .filter(|(_, (blocks, add))| !self.knows_split(blocks, add))
                .for_each(|(group, _)| look_closely(group));
        }
    }

    fn contains(&self, id: BlockId) -> bool {
        self.known.get(id.0 as usize).map_or_else(|| self.wider.contains(&id), |&known| known)
    }

    #[inline]
    fn knows_split(&self, blocks: &[u8; GROUP], add: &[u8; GROUP / 2]) -> bool {
        let mut pairs = nonzero_bytes(add);
        if self.suspect_bits != 0 {
            pairs |= marked_pairs(blocks, [self.suspect_bits; 2]);
        }
        let unknown = set_bits(pairs).fold(0, |unknown, pair| {
            let [even, odd] = NIBBLE_BITS[usize::from(add[pair])];
            unknown
                | self.unknown_nibbles[usize::from(blocks[2 * pair])] & even
                | self.unknown_nibbles[usize::from(blocks[2 * pair + 1])] & odd
        });
        unknown == 0
    }

    #[inline]
    fn knows_wide(&self, wide: &[u8; 2 * GROUP]) -> bool {
        wide.as_chunks().0.iter().all(|bytes| {
            let ids: &[[u8; 2]] = bytes.as_chunks().0;
            set_bits(marked_pairs(bytes, [0xff, self.suspect_bits]))
                .all(|cell| self.known[usize::from(u16::from_be_bytes(ids[cell]))])
        })
    }
}

/// For each `Add` byte, `1 << nibble` of its even and of its odd cell.
static NIBBLE_BITS: [[u16; 2]; 256] = {
    let (mut table, mut byte) = ([[0; 2]; 256], 0);
    while byte < 256 {
        table[byte] = [1 << (byte & 15), 1 << (byte >> 4)];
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
