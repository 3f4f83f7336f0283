//! Converting a chunk to the storage that a wire format expects.
//!
//! A value that does not fit becomes 0 and is counted. The loops work on whole planes of `u16`,
//! which the compiler vectorises.

use std::borrow::Cow;

use super::{BlockPos, CELLS, Chunk, ChunkPos, Field, IDS, METADATA, Plane, Section, SectionMask};

/// How a format stores one field.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Storage {
    /// In the field's parts, as far as they go within `bits`.
    Split { bits: u32 },
    /// In the field's 16-bit plane, of which `bits` may be used.
    Wide { bits: u32 },
}

/// How a format stores a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Widths {
    pub ids: Storage,
    pub metadata: Storage,
    pub wide_biomes: bool,
}

/// The values of one kind that a profile could not carry, and sent as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// How many there were.
    pub count: u64,
    /// The largest of them.
    pub largest: u32,
    /// `y << 8 | z << 4 | x` within the chunk.
    pub(super) first_cell: usize,
}

/// What a profile could not carry of one chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Losses {
    /// Block ids.
    pub ids: Loss,
    /// Block metadata.
    pub metadata: Loss,
    /// Biomes.
    pub biomes: Loss,
}

impl Storage {
    pub fn bits(self) -> u32 {
        match self {
            Self::Split { bits } | Self::Wide { bits } => bits,
        }
    }
}

impl Loss {
    pub(crate) fn add(&mut self, other: Self) {
        if self.count == 0 {
            self.first_cell = other.first_cell;
        }
        self.count += other.count;
        self.largest = self.largest.max(other.largest);
    }

    pub(crate) fn first_block(&self, chunk: ChunkPos) -> BlockPos {
        chunk.block_at_cell((self.first_cell / CELLS) as u8, self.first_cell % CELLS)
    }

    fn in_section(self, y: u8) -> Self {
        Self { first_cell: usize::from(y) * CELLS + self.first_cell, ..self }
    }
}

impl Losses {
    pub(crate) fn add(&mut self, other: Self) {
        self.ids.add(other.ids);
        self.metadata.add(other.metadata);
        self.biomes.add(other.biomes);
    }

    pub(crate) fn total(&self) -> u64 {
        self.ids.count + self.metadata.count + self.biomes.count
    }
}

impl Chunk<'_> {
    /// What a packet carries: the sections that it sends, in `widths`, and the biomes.
    pub(crate) fn narrowed(
        &self,
        widths: Widths,
        full: bool,
        requested: SectionMask,
    ) -> (Chunk<'_>, Losses) {
        let mut view = Chunk::new(self.pos);
        let mut losses = Losses::default();
        for (y, section) in self.sections().filter(|&(y, _)| requested.contains(y)) {
            let mut section = section.borrowed();
            losses.ids.add(section.convert(&IDS, widths.ids).in_section(y));
            if !(full && section.is_empty()) {
                losses.metadata.add(section.convert(&METADATA, widths.metadata).in_section(y));
                view.put_section(y, section);
            }
        }
        view.others = self.others.borrowed();
        view.biomes = self.biomes.borrowed();
        let lost_biomes = view.biomes.convert(widths.wide_biomes);
        if full {
            losses.biomes = lost_biomes;
        }
        (view, losses)
    }
}

type Values = [u16; CELLS];

impl Section<'_> {
    /// Stores `field` as `storage` asks. Planes that already fit stay borrowed.
    pub(crate) fn convert(&mut self, field: &Field, storage: Storage) -> Loss {
        let bits = storage.bits();
        let was_wide = self.has(field.wide);
        if was_wide {
            for &(shadowed, _) in field.parts {
                self.remove_plane(shadowed);
            }
        }
        let fits = match storage {
            Storage::Split { .. } => {
                !was_wide
                    && field.parts.iter().all(|&(plane, shift)| shift < bits || !self.has(plane))
            }
            Storage::Wide { .. } => {
                self.plane(field.wide).is_some_and(|wide| wide_fits(wide, bits))
            }
        };
        if fits { Loss::default() } else { self.repack(field, storage, was_wide) }
    }

    #[inline(never)]
    fn repack(&mut self, field: &Field, storage: Storage, was_wide: bool) -> Loss {
        let bits = storage.bits();
        let mut values = [0; CELLS];
        let loss = self.unpack(field, bits, &mut values);
        self.remove_plane(field.wide);
        for &(plane, shift) in field.parts {
            let wanted = if matches!(storage, Storage::Wide { .. }) || shift >= bits.min(16) {
                false
            } else if was_wide {
                shift == 0 || bits >= 16 || used_bits(&values) >> shift != 0
            } else {
                shift == 0 || self.has(plane)
            };
            self.planes[plane as usize] = wanted.then(|| pack(&values, plane, shift));
        }
        if let Storage::Wide { .. } = storage {
            self.planes[field.wide as usize] = Some(pack(&values, field.wide, 0));
        }
        loss
    }

    /// Fills `values` with the field, and 0 wherever it needs more than `bits`, or more than 16.
    fn unpack(&self, field: &Field, bits: u32, values: &mut Values) -> Loss {
        let mut above_16_bits = None;
        for (plane, shift) in field.parts.iter().copied().chain([(field.wide, 0)]) {
            match self.plane(plane) {
                Some(bytes) if shift < 16 => merge(values, bytes, plane, shift),
                Some(bytes) => above_16_bits = Some(bytes),
                None => {}
            }
        }
        let most = u16::MAX >> 16u32.saturating_sub(bits);
        if let Some(high) = above_16_bits {
            let mut loss = Loss::default();
            for (first_cell, (value, &high)) in values.iter_mut().zip(high).enumerate() {
                let whole = u32::from(high) << 16 | u32::from(*value);
                if whole > most.into() {
                    loss.add(Loss { count: 1, largest: whole, first_cell });
                    *value = 0;
                }
            }
            return loss;
        }
        if used_bits(values) <= most {
            return Loss::default();
        }
        let largest = values.iter().fold(0, |largest: u16, &value| largest.max(value));
        let first_cell = values.iter().position(|&value| value > most).unwrap_or(0);
        let mut count = 0u16;
        for value in values {
            let lost = *value > most;
            count += u16::from(lost);
            *value = if lost { 0 } else { *value };
        }
        Loss { count: count.into(), largest: largest.into(), first_cell }
    }
}

fn used_bits(values: &Values) -> u16 {
    values.iter().fold(0, |all, value| all | value)
}

fn wide_fits(wide: &[u8], bits: u32) -> bool {
    let used = || wide.as_chunks().0.iter().fold(0, |all, &pair| all | u16::from_ne_bytes(pair));
    bits >= 16 || u16::from_be(used()) >> bits == 0
}

fn merge(values: &mut Values, bytes: &[u8], plane: Plane, shift: u32) {
    match plane.bits() {
        4 => {
            for ([even, odd], &byte) in values.as_chunks_mut().0.iter_mut().zip(bytes) {
                *even |= u16::from(byte & 15) << shift;
                *odd |= u16::from(byte >> 4) << shift;
            }
        }
        8 => {
            for (value, &byte) in values.iter_mut().zip(bytes) {
                *value |= u16::from(byte) << shift;
            }
        }
        _ => {
            for (value, &pair) in values.iter_mut().zip(bytes.as_chunks().0) {
                *value = u16::from_be_bytes(pair);
            }
        }
    }
}

fn pack(values: &Values, plane: Plane, shift: u32) -> Cow<'static, [u8]> {
    Cow::Owned(match plane.bits() {
        4 => {
            let nibbles = |&[even, odd]: &[u16; 2]| {
                let both = (u32::from(odd) << 16 | u32::from(even)) >> shift & 0x000f_000f;
                (both | both >> 12) as u8
            };
            values.as_chunks().0.iter().map(nibbles).collect()
        }
        8 => values.iter().map(|value| (value >> shift) as u8).collect(),
        _ => values.iter().map(|value| value.to_be_bytes()).collect::<Vec<_>>().into_flattened(),
    })
}
