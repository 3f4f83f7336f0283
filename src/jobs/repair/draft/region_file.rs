//! Laying out a mended region file: a copy of the old one, with new records at its end.

use std::collections::BTreeMap;
use std::io::{self, Seek, Write};
use std::ops::Range;

use crate::jobs::repair::recover::SavedChunk;
use crate::jobs::repair::survey::contents::RegionContents;
use crate::region::{HeaderEntry, Region, RegionWriter, SECTOR_BYTES, SLOTS};

pub enum SlotContent {
    Chunk(SavedChunk),
    /// The sectors that it has: those of a sound chunk that was not read, or of one that the game
    /// cannot load. A backup or another tool may do more with those.
    AsStored(HeaderEntry),
}

/// What the new file will hold.
pub struct RegionLayout<'a> {
    old: Option<&'a Region>,
    /// Whether it has only the listed chunks, and not every byte of the old file.
    is_new: bool,
    pub slots: BTreeMap<u16, SlotContent>,
    /// By slot.
    pub timestamps: Vec<u32>,
}

/// Which records stay where they are. The others are added at the end.
#[derive(Default)]
pub struct Placement {
    staying: BTreeMap<u16, HeaderEntry>,
    /// How many of the others have to move because their sectors are another chunk's too.
    pub sharing_sectors: usize,
}

impl<'a> RegionLayout<'a> {
    pub fn new(contents: &'a RegionContents, is_laid_out_anew: bool) -> Self {
        Self {
            old: contents.region.as_ref(),
            is_new: is_laid_out_anew,
            slots: BTreeMap::new(),
            timestamps: contents.timestamps.clone(),
        }
    }

    /// The old file, if the new one starts as a copy of it.
    fn copied(&self) -> Option<&'a Region> {
        if self.is_new { None } else { self.old }
    }

    /// How many entries would reach past the end of the padded file. The game would write a chunk
    /// there and leave the file unaligned, so they get sectors at the end.
    pub fn entries_past_the_end(&self) -> usize {
        let Some(region) = self.copied() else { return 0 };
        self.stored_entries().filter(|&(_, entry)| reaches_past_the_end(region, entry)).count()
    }

    /// Where each slot's record lies in the old file, and whether it is known to be a chunk.
    fn stored_entries(&self) -> impl Iterator<Item = (bool, HeaderEntry)> {
        self.slots.iter().filter_map(|(&slot, content)| {
            let (is_chunk, entry) = match content {
                SlotContent::Chunk(chunk) => (true, chunk.stored_at?),
                SlotContent::AsStored(entry) => (false, *entry),
            };
            let timestamp = self.timestamps[usize::from(slot)];
            Some((is_chunk, HeaderEntry { slot, timestamp, ..entry }))
        })
    }

    pub fn place(&self) -> Placement {
        let mut placement = Placement::default();
        let Some(region) = self.copied() else { return placement };
        let mut candidates = Vec::from_iter(self.stored_entries());
        candidates.retain(|&(_, entry)| !reaches_past_the_end(region, entry));
        // One wrong entry may claim the sectors of many sound chunks, so it is the one to move.
        candidates.sort_by_key(|&(is_chunk, entry)| (!is_chunk, entry.sector_count));
        let mut taken = Vec::<Range<u32>>::new();
        for (_, entry) in candidates {
            let sectors = entry.first_sector..entry.first_sector + region.sector_count(entry);
            let overlaps = |it: &Range<u32>| it.start < sectors.end && sectors.start < it.end;
            if entry.first_sector < 2 || sectors.is_empty() {
                placement.staying.insert(entry.slot, entry);
            } else if taken.iter().any(overlaps) {
                placement.sharing_sectors += 1;
            } else {
                placement.staying.insert(entry.slot, entry);
                taken.push(sectors);
            }
        }
        placement
    }

    pub fn write(&self, placement: &Placement, out: &mut (impl Write + Seek)) -> io::Result<()> {
        let mut writer = match self.copied() {
            Some(old) => RegionWriter::after_copy_of(old.location.open()?.into_reader(), out)?,
            None => RegionWriter::new(out)?,
        };
        if self.copied().is_some() {
            for slot in 0..SLOTS {
                writer.set_timestamp(slot, self.timestamps[usize::from(slot)]);
            }
        }
        for (&slot, content) in &self.slots {
            let timestamp = self.timestamps[usize::from(slot)];
            match (placement.staying.get(&slot), content, self.old) {
                (Some(&entry), ..) => writer.list(entry),
                (None, SlotContent::Chunk(chunk), _) => {
                    writer.add(slot, timestamp, chunk.compression, &chunk.data)?;
                }
                (None, SlotContent::AsStored(entry), Some(old)) => {
                    writer.add_raw(slot, timestamp, &old.raw_sectors(*entry)?)?;
                }
                (None, SlotContent::AsStored(_), None) => {}
            }
        }
        writer.finish().map(drop)
    }
}

fn reaches_past_the_end(region: &Region, entry: HeaderEntry) -> bool {
    let end_sector = u64::from(entry.first_sector) + u64::from(entry.sector_count);
    end_sector > region.size_bytes.div_ceil(SECTOR_BYTES as u64)
}
