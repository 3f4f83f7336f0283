//! Sets of a region file's slots.

pub(crate) const SLOTS: u16 = 1024;

/// Some of a region's 1,024 slots, in 128 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SlotSet([u64; SLOTS as usize / 64]);

impl SlotSet {
    pub fn insert(&mut self, slot: u16) {
        self.0[usize::from(slot % SLOTS / 64)] |= 1 << (slot % 64);
    }

    pub fn contains(&self, slot: u16) -> bool {
        self.0[usize::from(slot % SLOTS / 64)] & (1 << (slot % 64)) != 0
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = u16> {
        (0..SLOTS).filter(|&slot| self.contains(slot))
    }
}

impl Extend<u16> for SlotSet {
    fn extend<I: IntoIterator<Item = u16>>(&mut self, slots: I) {
        for slot in slots {
            self.insert(slot);
        }
    }
}
