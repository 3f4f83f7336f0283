//! Region files as wholes: their length, and what their header leaves out.

use std::sync::Arc;

use crate::chunk::ChunkPos;
use crate::finding::{Code, Finding, Place, Request};
use crate::region::{HeaderEntry, RecordReader, Region, SECTOR_BYTES};
use crate::support::words::count;
use crate::world::{Dimension, intact_in_free_sectors, parse_chunk};

pub(super) fn check(dimension: &Dimension, region: &Region, findings: &mut Vec<Finding>) {
    let place = || Place { file: Some(region.location.to_string()), ..dimension.place(None) };
    if region.size_bytes == 0 {
        findings.extend(empty(dimension).map(|finding| finding.at(place())));
        return;
    }
    let excess_bytes = region.odd_bytes();
    // The slots at the start of an unaligned file were emptied by the game, and belong to that
    // finding.
    let (erased_slots, other_slots) = region.vacated_slots.split_at(region.zeroed_slots().len());
    if excess_bytes > 0 && !is_of_another_format(region) {
        let message = "A region file's length is not a multiple of 4,096. Each time the game opens \
                       such a file, it writes zeros over the start of its header, and generates \
                       the chunks that were listed there anew. Mend it before the server starts.";
        let erased = intact_chunks_of(region, erased_slots).count();
        let detail = unaligned_detail(region, excess_bytes, erased);
        findings.push(Finding::new(Code::RegionUnaligned, message).at(place().with_detail(detail)));
    }
    // Healthy worlds hold thousands of these, so only the first of a file is looked for.
    if let Some(first) = intact_chunks_of(region, other_slots).next() {
        let message = "A region file holds intact chunks that its header no longer lists, so the \
                       game generates them anew. Editors delete chunks in this way; if nobody \
                       meant to delete these, they can be listed again.";
        let detail =
            format!("chunk {first} is intact, of {} emptied", count(other_slots.len(), "slot"));
        let place = place().with_detail(detail).mended_by(Request::RecoverUnlisted);
        findings.push(Finding::new(Code::ChunksUnlisted, message).at(place));
    }
}

/// The chunks of these empty slots, which must be in order, that are still in the file.
fn intact_chunks_of(region: &Region, slots: &[u16]) -> impl Iterator<Item = ChunkPos> {
    let search = if slots.is_empty() { None } else { Some(intact_in_free_sectors(region)) };
    search.into_iter().flatten().filter(|pos| slots.binary_search(&pos.slot()).is_ok())
}

/// Later versions of the game leave empty files, so this depends on what saved the world.
fn empty(dimension: &Dimension) -> Option<Finding> {
    if dimension.level().is_after_1_7 {
        return None;
    }
    let has_level = dimension.world().is_some_and(|world| {
        !world.level_file().is_missing() || !world.old_level_file().is_missing()
    });
    let message = "A region file has no bytes. 1.7.10 never leaves one so; whatever chunks it had \
                   are generated anew.";
    if has_level {
        let advice = "Take it from a backup, or delete it if nothing was built there.";
        return Some(Finding::new(Code::RegionEmpty, format!("{message} {advice}")));
    }
    let doubt = "Without a level.dat there is no telling whether a later version made it.";
    Some(Finding::new(Code::RegionEmpty, format!("{message} {doubt}")).harmless())
}

fn unaligned_detail(region: &Region, excess_bytes: usize, erased: usize) -> String {
    let whole_sectors = region.size_bytes / SECTOR_BYTES as u64;
    let is_lost = |entry: &&HeaderEntry| {
        let location = ((entry.first_sector << 8) | u32::from(entry.sector_count)).to_be_bytes();
        let zeroed = excess_bytes.saturating_sub(4 * usize::from(entry.slot)).min(4);
        let end_sector = u64::from(entry.first_sector) + u64::from(entry.sector_count);
        location[..zeroed].iter().any(|&byte| byte != 0) || end_sector > whole_sectors
    };
    let mut detail = format!(
        "{}; the game will lose {} of its {}",
        count(region.size_bytes, "byte"),
        region.entries.iter().filter(is_lost).count(),
        count(region.entries.len(), "chunk")
    );
    if erased > 0 {
        detail += &format!(", and has unlisted {erased} more that are still intact");
    }
    detail
}

/// Later servers and other tools leave their files unpadded, and come to no harm. The first chunk
/// that can be read tells.
fn is_of_another_format(region: &Region) -> bool {
    let mut records = RecordReader::new(Arc::default());
    for &entry in &region.entries {
        let parsed = records.read(region, entry, |record| {
            parse_chunk(record.nbt, region.chunk_pos(entry))?;
            Ok(())
        });
        match parsed {
            Ok(()) => return false,
            Err(error) if error.is_unsupported() => return true,
            Err(_) => {}
        }
    }
    false
}
