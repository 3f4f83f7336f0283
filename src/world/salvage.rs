//! The sound chunks that a region file holds, whether or not its header lists them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::parse_chunk;
use crate::chunk::{ChunkPos, RegionPos};
use crate::region::{Entry, RecordReader, Region};

/// One saved version of a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SavedCopy {
    /// Where it lies in the file. Its slot is the chunk's own.
    pub entry: Entry,
    /// The game's tick count when it was saved.
    pub last_update: i64,
}

/// For each chunk of this region, the copy with the greatest `LastUpdate`; of equals, the last.
pub(crate) fn newest_copies(region: &Region) -> BTreeMap<ChunkPos, SavedCopy> {
    let mut records = RecordReader::new(Arc::default());
    let mut copies = BTreeMap::<ChunkPos, SavedCopy>::new();
    for entry in region.candidates() {
        let read = records.read_once(region, entry, |record| {
            let chunk = parse_chunk(record.nbt, None)?.chunk;
            Ok((chunk.pos(), chunk.last_update))
        });
        let Ok((pos, last_update)) = read else { continue };
        let belongs = region.pos.is_none_or(|own| own == RegionPos::of(pos));
        if belongs && copies.get(&pos).is_none_or(|known| known.last_update <= last_update) {
            copies
                .insert(pos, SavedCopy { entry: Entry { slot: pos.slot(), ..entry }, last_update });
        }
    }
    copies
}
