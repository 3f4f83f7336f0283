//! Finding the ids in a section that a world's id map does not have.
//!
//! After inflating, this is the audit's largest cost, so it looks up as few cells as it can.

use rustc_hash::FxHashSet;

use super::{BlockFacts, BlockId, CELLS, Plane, Section};

/// Cells in a row along x.
const ROW: usize = 16;
const ROWS: usize = CELLS / ROW;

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
    ///
    /// Most rows hold only low ids. A few word operations rule those out, and just the other rows
    /// are looked up cell by cell.
    pub fn find_unknown(&self, section: &Section, mut found: impl FnMut(usize, BlockId)) {
        let low = self.suspect_bits;
        if let Some(wide) = section.plane(Plane::Blocks16) {
            let rows: &[[u8; 2 * ROW]] = wide.as_chunks().0;
            let mask = u64::from_ne_bytes([0xff, low, 0xff, low, 0xff, low, 0xff, low]);
            let suspect = rows.iter().map(|row| or_words(row) & mask != 0);
            self.check_rows(suspect, &mut found, |row, x| {
                u16::from_be_bytes(rows[row].as_chunks().0[x])
            });
        } else if !section.is_zero(Plane::BlocksB2Hi) || !section.is_zero(Plane::BlocksB3) {
            let is_known = |id: BlockId| {
                self.known
                    .get(id.0 as usize)
                    .map_or_else(|| self.wider.contains(&id), |&known| known)
            };
            section
                .ids()
                .enumerate()
                .filter(|&(_, id)| !is_known(id))
                .for_each(|(index, id)| found(index, id));
        } else if low != 0 || section.has(Plane::Add) {
            let blocks: &[[u8; ROW]] = section.plane_or_zeros(Plane::Blocks).as_chunks().0;
            let add: &[[u8; ROW / 2]] = section.plane_or_zeros(Plane::Add).as_chunks().0;
            let id = |row: usize, x: usize| {
                let high = u64::from_le_bytes(add[row]) >> (4 * x) << 8 & 0xf00;
                high as u16 | u16::from(blocks[row][x])
            };
            if low == 0 {
                self.check_rows(add.iter().map(|add| or_words(add) != 0), &mut found, id);
            } else {
                let mask = u64::from_ne_bytes([low; 8]);
                let suspect = blocks
                    .iter()
                    .zip(add)
                    .map(|(blocks, add)| or_words(blocks) & mask | or_words(add) != 0);
                self.check_rows(suspect, &mut found, id);
            }
        }
    }

    #[inline(never)]
    fn check_rows(
        &self,
        suspect: impl Iterator<Item = bool>,
        found: &mut impl FnMut(usize, BlockId),
        id: impl Fn(usize, usize) -> u16,
    ) {
        // Listing the rows first keeps a branch that cannot be predicted out of the loop.
        let (mut rows, mut count) = ([0u8; ROWS], 0);
        for (row, is_suspect) in suspect.enumerate() {
            rows[count % ROWS] = row as u8;
            count += usize::from(is_suspect);
        }
        let is_known = |row, x| self.known[usize::from(id(row, x))];
        for row in rows[..count].iter().map(|&row| usize::from(row)) {
            if (0..ROW).any(|x| !is_known(row, x)) {
                (0..ROW)
                    .filter(|&x| !is_known(row, x))
                    .for_each(|x| found(row * ROW + x, BlockId(id(row, x).into())));
            }
        }
    }
}

#[inline]
fn or_words<const N: usize>(bytes: &[u8; N]) -> u64 {
    bytes.as_chunks().0.iter().fold(0, |all, &word| all | u64::from_ne_bytes(word))
}
