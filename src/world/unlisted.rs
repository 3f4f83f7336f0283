//! The chunks that a region file holds in sectors which its header does not list.

use super::parse_chunk;
use crate::chunk::{ChunkPos, RegionPos};
use crate::region::{RecordReader, Region};

/// A chunk counts as visited once players have spent a minute near it.
pub(crate) const VISIT_TICKS: i64 = 1200;

/// The position of each chunk of this region that lies intact in free sectors, and whether it was
/// visited. A chunk comes again for each further copy. Each record is inflated only when the
/// iterator comes to it.
pub(crate) fn intact_in_free_sectors(
    region: &Region,
    records: &mut RecordReader,
) -> impl Iterator<Item = (ChunkPos, bool)> {
    let mut region_pos = region.pos;
    region.free_candidates().filter_map(move |entry| {
        let read = records.read_once(region, entry, |record| {
            let chunk = parse_chunk(record.nbt, None)?.chunk;
            Ok((chunk.pos(), chunk.inhabited_ticks >= VISIT_TICKS))
        });
        let (pos, is_visited) = read.ok()?;
        // In a file whose name gives no position, the first chunk tells which region it is.
        let belongs = *region_pos.get_or_insert(RegionPos::of(pos)) == RegionPos::of(pos);
        if belongs { Some((pos, is_visited)) } else { None }
    })
}
