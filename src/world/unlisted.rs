//! The chunks that a region file holds in sectors which its header does not list.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::parse_chunk;
use crate::chunk::{ChunkPos, RegionPos};
use crate::region::{RecordReader, Region};

/// The position of each chunk of this region that lies intact in free sectors, once. Each record is
/// inflated only when the iterator comes to it.
pub(crate) fn intact_in_free_sectors(region: &Region) -> impl Iterator<Item = ChunkPos> {
    let mut records = RecordReader::new(Arc::default());
    let mut region_pos = region.pos;
    let mut seen = FxHashSet::default();
    region.free_candidates().filter_map(move |entry| {
        let read = records
            .read_once(region, entry, |record| Ok(parse_chunk(record.nbt, None)?.chunk.pos()));
        let pos = read.ok()?;
        // In a file whose name gives no position, the first chunk tells which region it is.
        let belongs = *region_pos.get_or_insert(RegionPos::of(pos)) == RegionPos::of(pos);
        if belongs && seen.insert(pos) { Some(pos) } else { None }
    })
}
