//! Writing a mended region file: a copy of the old one, with new records at its end.

use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::Path;

use super::contents::SLOTS;
use super::{RegionRepair, SlotContent};
use crate::jobs::repair::RepairError;
use crate::jobs::repair::action::{Action, ActionKind};
use crate::jobs::repair::patch::Patch;
use crate::region::{HeaderEntry, Region, RegionFile, RegionWriter, sectors_for};
use crate::store::StorePath;
use crate::support::words::count;

impl RegionRepair<'_> {
    /// Adds the file to the patch, if anything in it changes.
    pub fn write_to(mut self, patch: &mut Patch) -> Result<(), RepairError> {
        let in_place = self.entries_that_stay();
        if self.actions.is_empty() {
            return Ok(());
        }
        for (&slot, content) in &self.slots {
            if let SlotContent::Chunk(chunk) = content
                && chunk.stored_at.is_none()
                && sectors_for(chunk.data.len()) > usize::from(u8::MAX)
            {
                let pos = self.contents.pos(slot);
                let what = format!("Keep chunk {pos} at its size of 256 sectors or more.");
                let cost = "The server needs Hodgepodge or Crucible to load and save it.";
                self.actions.push(Action::new(ActionKind::KeepOversized, what, cost).in_chunk(pos));
            }
        }
        let actions = std::mem::take(&mut self.actions);
        let write = |out: &mut _| self.write(&in_place, out);
        patch.write(&self.file.location, write, |written| self.reads_back(written), actions)
    }

    /// The entries whose sectors stay where they are. Of two that share sectors, only one does.
    fn entries_that_stay(&mut self) -> Vec<HeaderEntry> {
        let Some(region) = &self.contents.region else { return Vec::new() };
        if self.is_laid_out_anew {
            return Vec::new();
        }
        let mut candidates = Vec::new();
        for (&slot, content) in &self.slots {
            let (is_unmended, entry) = match content {
                SlotContent::Chunk(chunk) => (false, chunk.stored_at),
                SlotContent::Unmended(entry) => (true, Some(*entry)),
            };
            let timestamp = self.contents.timestamp(slot);
            candidates
                .extend(entry.map(|entry| (is_unmended, HeaderEntry { slot, timestamp, ..entry })));
        }
        // One wrong entry may claim the sectors of many sound chunks, so it is the one to move.
        candidates.sort_by_key(|&(is_unmended, entry)| (is_unmended, entry.sector_count));
        let mut staying = Vec::new();
        let mut taken = Vec::<Range<u32>>::new();
        let mut moved = 0;
        for (_, entry) in candidates {
            let sectors = entry.first_sector..entry.first_sector + region.sector_count(entry);
            let is_in_body = entry.first_sector >= 2 && entry.offset() < region.size_bytes;
            if !is_in_body || sectors.is_empty() {
                staying.push(entry);
            } else if taken
                .iter()
                .any(|other| other.start < sectors.end && sectors.start < other.end)
            {
                moved += 1;
            } else {
                staying.push(entry);
                taken.push(sectors);
            }
        }
        if moved > 0 {
            let what = format!(
                "Copy {} to the end of the file, so that no two chunks share sectors.",
                count(moved, "chunk")
            );
            self.actions.push(Action::new(ActionKind::SeparateSectors, what, Action::FREE));
        }
        staying
    }

    fn write(&self, in_place: &[HeaderEntry], out: &mut (impl Write + Seek)) -> io::Result<()> {
        let mut writer = if self.is_laid_out_anew || self.contents.region.is_none() {
            RegionWriter::new(out)?
        } else {
            let mut writer =
                RegionWriter::after_copy_of(self.file.location.open()?.into_reader(), out)?;
            for slot in 0..SLOTS {
                writer.set_timestamp(slot, self.contents.timestamp(slot));
            }
            writer
        };
        for &entry in in_place {
            writer.list(entry);
        }
        for (&slot, content) in &self.slots {
            if in_place.iter().any(|entry| entry.slot == slot) {
                continue;
            }
            let timestamp = self.contents.timestamp(slot);
            match (content, &self.contents.region) {
                (SlotContent::Chunk(chunk), _) => {
                    writer.add(slot, timestamp, chunk.compression, &chunk.data)?;
                }
                (SlotContent::Unmended(entry), Some(region)) => {
                    writer.add_raw(slot, timestamp, &region.raw_sectors(*entry)?)?;
                }
                (SlotContent::Unmended(_), None) => {}
            }
        }
        writer.finish().map(drop)
    }

    /// Whether the file lists just the planned slots, and each chunk's data where its entry points.
    fn reads_back(&self, written: &Path) -> bool {
        let file = RegionFile { location: StorePath::on_disk(written), ..self.file.clone() };
        let Ok(region) = Region::open(&file) else { return false };
        let holds = |(entry, content): (&HeaderEntry, &SlotContent)| {
            let SlotContent::Chunk(chunk) = content else { return true };
            let mut record = vec![0; 1 + chunk.data.len()];
            region.read_at(entry.offset() + 4, &mut record).is_ok()
                && record[0] == chunk.compression as u8
                && record[1..] == chunk.data
        };
        region.entries.iter().map(|entry| entry.slot).eq(self.slots.keys().copied())
            && region.entries.iter().zip(self.slots.values()).all(holds)
    }
}
