//! Reading the sectors of many chunks in a few calls. Neighbours mostly lie together in their file,
//! and a call for each is a large part of what a small chunk costs.

use std::ops::Range;
use std::sync::Arc;

use super::buffer::SectorBuffer;
use super::{HeaderEntry, Region, SECTOR_BYTES};

/// Larger chunks are read when their turn comes, so that the buffer stays in the processor's cache.
const MAX_CHUNK_SECTORS: u8 = 4;

#[derive(Default)]
pub(super) struct ReadAhead {
    region: Option<Arc<Region>>,
    buffer: SectorBuffer,
    /// The first sector of each run, in order, and where the run is in the buffer.
    runs: Vec<(u32, Range<usize>)>,
}

impl ReadAhead {
    /// What cannot be read here is left out, and fails when its chunk is asked for.
    pub fn fill(&mut self, region: &Arc<Region>, entries: impl Iterator<Item = HeaderEntry>) {
        let small = entries.filter(|entry| entry.sector_count <= MAX_CHUNK_SECTORS);
        let mut wanted: Vec<_> = small
            .map(|entry| entry.first_sector..entry.first_sector + u32::from(entry.sector_count))
            .collect();
        wanted.sort_unstable_by_key(|sectors| sectors.start);
        wanted.dedup_by(|next, run| {
            let joins = next.start <= run.end;
            if joins {
                run.end = run.end.max(next.end);
            }
            joins
        });
        self.region = Some(Arc::clone(region));
        self.runs.clear();
        let mut start = 0;
        for sectors in wanted {
            let end = start + sectors.len() * SECTOR_BYTES;
            let buffer = &mut self.buffer.first_mut(end)[start..];
            let offset = u64::from(sectors.start) * SECTOR_BYTES as u64;
            let filled = region.read_at(offset, buffer).unwrap_or(0);
            self.runs.push((sectors.start, start..start + filled));
            start = end;
        }
    }

    /// Lets go of the file.
    pub fn clear(&mut self) {
        self.region = None;
    }

    /// An entry's sectors, if all of them are here.
    pub fn get(&self, region: &Region, entry: HeaderEntry) -> Option<&[u8]> {
        if !std::ptr::eq(self.region.as_deref()?, region) {
            return None;
        }
        let after = self.runs.partition_point(|&(first, _)| first <= entry.first_sector);
        let (first, run) = &self.runs[after.checked_sub(1)?];
        let skipped_bytes = ((entry.first_sector - first) as usize).checked_mul(SECTOR_BYTES)?;
        let rest = self.buffer.bytes()[run.clone()].get(skipped_bytes..)?;
        rest.get(..usize::from(entry.sector_count) * SECTOR_BYTES)
    }
}
