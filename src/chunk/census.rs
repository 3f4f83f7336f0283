//! Finding the ids in a section that a world's id map does not have.
//!
//! After inflating, this is the audit's largest cost, so it looks up as few cells as it can.

use rustc_hash::FxHashSet;

use super::{BlockFacts, BlockId, CELLS, IDS, Plane, Section};

/// Cells that are ruled out together.
const GROUP: usize = 128;

/// The vanilla ids and those added to them.
#[derive(Clone, Debug)]
pub(crate) struct IdSet {
    /// A bit for every 16-bit id would be smaller; a byte is read in one step.
    known: Box<[bool; 1 << 16]>,
    wider: FxHashSet<BlockId>,
    /// The bits of an id's low byte that may make it unknown. Ids below 128 are all vanilla, and a
    /// modpack soon fills the rest up to 255.
    suspect_bits: u8,
}

impl IdSet {
    pub fn new(modded: impl Iterator<Item = BlockId>) -> Self {
        let mut set = Self {
            known: Box::new([false; 1 << 16]),
            wider: FxHashSet::default(),
            suspect_bits: 0x80,
        };
        for id in BlockFacts::all().iter().map(|facts| facts.id).chain(modded) {
            match set.known.get_mut(id.0 as usize) {
                Some(known) => *known = true,
                None => set.wider.extend([id]),
            }
        }
        if set.known[..256].iter().all(|&known| known) {
            set.suspect_bits = 0;
        }
        set
    }

    /// Calls `found` with the index and id of each cell whose id is not in the set.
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
        let known = &*self.known;
        let knows_pair = |pair: usize| {
            let high = usize::from(add[pair]);
            known[(high & 15) << 8 | usize::from(blocks[2 * pair])]
                & known[high >> 4 << 8 | usize::from(blocks[2 * pair + 1])]
        };
        let knows_low = |(half, low): (usize, _)| {
            all_marked(low, [self.suspect_bits; 2], |cell| knows_pair((64 * half + cell) / 2 % 64))
        };
        all_marked(add, [0xff; 2], knows_pair)
            && (self.suspect_bits == 0 || blocks.as_chunks().0.iter().enumerate().all(knows_low))
    }

    #[inline]
    fn knows_wide(&self, wide: &[u8; 2 * GROUP]) -> bool {
        let known = &*self.known;
        wide.as_chunks().0.iter().all(|bytes| {
            all_marked(bytes, [0xff, self.suspect_bits], |byte| {
                known[usize::from(u16::from_be_bytes([bytes[byte & !1], bytes[byte | 1]]))]
            })
        })
    }
}

/// Whether `test` holds at the index of every byte that has a bit of its mask, one for even and one
/// for odd bytes. Most bytes have none, and word operations rule those out eight at a time.
#[inline(always)]
fn all_marked(bytes: &[u8; 64], [even, odd]: [u8; 2], test: impl Fn(usize) -> bool) -> bool {
    const LOW_SEVEN: u64 = u64::from_ne_bytes([0x7f; 8]);
    /// Multiplying by this moves the top bits of eight bytes into the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let mask = u64::from_le_bytes([even, odd, even, odd, even, odd, even, odd]);
    let words: [u64; 8] =
        std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]) & mask);
    if words.iter().fold(0, |all, word| all | word) == 0 {
        return true;
    }
    let top_bits = words.map(|word| (((word & LOW_SEVEN) + LOW_SEVEN) | word) & !LOW_SEVEN);
    let mut marked =
        u64::from_le_bytes(top_bits.map(|bits| (bits.wrapping_mul(GATHER) >> 56) as u8));
    let mut all = true;
    while marked != 0 {
        all &= test(marked.trailing_zeros() as usize % 64);
        marked &= marked - 1;
    }
    all
}
