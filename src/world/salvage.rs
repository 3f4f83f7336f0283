//! The sound chunks that a region file holds, whether or not its header lists them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Parsed, parse_chunk};
use crate::chunk::{ChunkPos, RegionPos};
use crate::region::{HeaderEntry, Record, RecordReader, Region};

/// One saved version of a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SavedCopy {
    /// Where it lies in the file. Its slot is the chunk's own.
    pub entry: HeaderEntry,
    /// The game's tick count when it was saved.
    pub last_update: i64,
    /// Whether the caller's judge accepted it.
    pub is_sound: bool,
}

/// For each chunk of this region, the best copy: a sound one, then the one with the greatest
/// `LastUpdate`, then the last in the file.
pub(crate) fn newest_copies(
    region: &Region,
    is_sound: impl Fn(&Parsed, &Record) -> bool,
) -> BTreeMap<ChunkPos, SavedCopy> {
    newest_among(region, region.candidates(), is_sound)
}

fn newest_among(
    region: &Region,
    candidates: impl Iterator<Item = HeaderEntry>,
    is_sound: impl Fn(&Parsed, &Record) -> bool,
) -> BTreeMap<ChunkPos, SavedCopy> {
    let mut records = RecordReader::new(Arc::default());
    let mut copies = BTreeMap::<ChunkPos, SavedCopy>::new();
    let mut region_pos = region.pos;
    for entry in candidates {
        let read = records.read_once(region, entry, |record| {
            let parsed = parse_chunk(record.nbt, None)?;
            let (pos, last_update) = (parsed.chunk.pos(), parsed.chunk.last_update);
            let entry = HeaderEntry { slot: pos.slot(), ..entry };
            Ok((pos, SavedCopy { entry, last_update, is_sound: is_sound(&parsed, &record) }))
        });
        let Ok((pos, copy)) = read else { continue };
        let rank = |copy: &SavedCopy| (copy.is_sound, copy.last_update);
        let belongs = *region_pos.get_or_insert(RegionPos::of(pos)) == RegionPos::of(pos);
        if belongs && copies.get(&pos).is_none_or(|known| rank(known) <= rank(&copy)) {
            copies.insert(pos, copy);
        }
    }
    copies
}
