//! Finding the ids in a section that a world's id map does not have.

use super::{BlockFacts, BlockId, CELLS, Plane, Section};

/// Cells in a row along x.
const ROW: usize = 16;

/// The vanilla ids and those added to them.
#[derive(Clone, Debug)]
pub(crate) struct IdSet {
    /// By id, up to the largest one that was added; always at least the 4,096 of 12 bits.
    known: Vec<bool>,
}

impl IdSet {
    pub fn new(modded: impl Iterator<Item = BlockId>) -> Self {
        let mut known = vec![false; 4096];
        let vanilla = BlockFacts::all().iter().map(|facts| facts.id);
        for id in vanilla.chain(modded).filter(|&id| id <= BlockId::MAX) {
            let index = id.0 as usize;
            known.resize(known.len().max(index + 1), false);
            known[index] = true;
        }
        Self { known }
    }

    #[inline]
    pub fn contains(&self, id: BlockId) -> bool {
        self.known.get(id.0 as usize).is_some_and(|&known| known)
    }

    /// Calls `found` with the index and id of each cell whose id is not in the set.
    ///
    /// Ids below 128 are all vanilla, and most rows hold nothing else: a few word operations rule
    /// those out, and only the other rows are looked up cell by cell.
    pub fn find_unknown(&self, section: &Section, mut found: impl FnMut(usize, BlockId)) {
        if let Some(wide) = section.plane(Plane::Blocks16) {
            let rows: &[[u8; 2 * ROW]] = wide.as_chunks().0;
            let high_bits = u64::from_be_bytes([0xff, 0x80, 0xff, 0x80, 0xff, 0x80, 0xff, 0x80]);
            let suspect = rows.iter().map(|row| or_words(row).to_be() & high_bits != 0);
            self.check_rows(suspect, &mut found, |row| {
                let pairs = rows[row].as_chunks().0;
                std::array::from_fn(|x| u16::from_be_bytes(pairs[x]))
            });
        } else if section.is_zero(Plane::BlocksB2Hi) && section.is_zero(Plane::BlocksB3) {
            let low: &[[u8; ROW]] = section.plane_or_zeros(Plane::Blocks).as_chunks().0;
            let add: &[[u8; ROW / 2]] = section.plane_or_zeros(Plane::Add).as_chunks().0;
            let high_bits = u64::from_ne_bytes([0x80; 8]);
            let suspect = low
                .iter()
                .zip(add)
                .map(|(low, add)| or_words(low) & high_bits | or_words(add) != 0);
            self.check_rows(suspect, &mut found, |row| {
                let (low, add) = (low[row], u64::from_le_bytes(add[row]));
                std::array::from_fn(|x| u16::from(low[x]) | ((add >> (4 * x)) as u16 & 15) << 8)
            });
        } else {
            let cells = section.ids().enumerate();
            cells.filter(|&(_, id)| !self.contains(id)).for_each(|(index, id)| found(index, id));
        }
    }

    #[inline]
    fn check_rows(
        &self,
        suspect: impl Iterator<Item = bool>,
        found: &mut impl FnMut(usize, BlockId),
        ids_of: impl Fn(usize) -> [u16; ROW],
    ) {
        // Listing the rows first keeps a branch that cannot be predicted out of the loop.
        let mut rows = [0u8; CELLS / ROW];
        let mut count = 0;
        for (row, is_suspect) in suspect.enumerate() {
            rows[count % rows.len()] = row as u8;
            count += usize::from(is_suspect);
        }
        for row in rows[..count].iter().map(|&row| usize::from(row)) {
            let ids = ids_of(row).map(|id| BlockId(id.into()));
            if !ids.iter().fold(true, |all, &id| all & self.contains(id)) {
                let unknown = ids.into_iter().enumerate().filter(|&(_, id)| !self.contains(id));
                unknown.for_each(|(x, id)| found(row * ROW + x, id));
            }
        }
    }
}

#[inline]
fn or_words<const N: usize>(bytes: &[u8; N]) -> u64 {
    bytes.as_chunks().0.iter().fold(0, |all, &word| all | u64::from_ne_bytes(word))
}
