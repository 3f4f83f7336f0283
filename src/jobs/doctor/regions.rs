//! Region files as wholes: their length, and what their header leaves out.

use std::collections::BTreeMap;

use crate::chunk::ChunkPos;
use crate::finding::{Code, Effect, Finding, Level, Place, Request};
use crate::region::{HeaderEntry, RecordReader, Region, SECTOR_BYTES, SLOTS};
use crate::support::words::{Grouped, count};
use crate::world::{Dimension, intact_in_free_sectors, parse_chunk};

pub(super) fn check(
    dimension: &Dimension,
    region: &Region,
    records: &mut RecordReader,
    findings: &mut Vec<Finding>,
) {
    let place = || Place { file: Some(region.location.to_string()), ..dimension.place(None) };
    if region.size_bytes == 0 {
        findings.extend(empty(dimension).map(|finding| finding.at(place())));
        return;
    }
    let excess_bytes = region.odd_bytes();
    // These were emptied by the game, and belong to the finding on the length.
    let erased_slots = region.zeroed_slots();
    if excess_bytes > 0 && !is_of_another_format(region, records) {
        let message = "A region file's length is not a multiple of 4,096. Each time the game opens \
                       such a file, it writes zeros over the start of its header, and generates \
                       the chunks that were listed there anew. Mend it before the server starts.";
        let erased = intact_among(region, records, |slot| erased_slots.contains(&slot)).len();
        let detail = unaligned_detail(region, excess_bytes, erased);
        findings.push(Finding::new(Code::RegionUnaligned, message).at(place().with_detail(detail)));
    }
    if let Some((finding, detail)) = unlisted(region, records, erased_slots) {
        findings.push(finding.at(place().with_detail(detail).mended_by(Request::RecoverUnlisted)));
    }
}

/// The finding for intact chunks whose slots are empty, and its detail.
fn unlisted(
    region: &Region,
    records: &mut RecordReader,
    erased_slots: &[u16],
) -> Option<(Finding, String)> {
    let is_empty = |slot| region.entry(slot).is_none() && !erased_slots.contains(&slot);
    let note = || {
        let message = "A region file holds intact chunks that its header no longer lists, so the \
                       game generates them anew. Editors delete chunks in this way; if nobody \
                       meant to delete these, they can be listed again.";
        Finding::new(Code::ChunksUnlisted, message)
    };
    if !has_unexplained_records(region) {
        // Healthy worlds hold thousands of deleted chunks, so only the first is looked for.
        let emptied = region.vacated_slots.len() - erased_slots.len();
        if emptied == 0 {
            return None;
        }
        let (first, _) =
            intact_in_free_sectors(region, records).find(|(pos, _)| is_empty(pos.slot()))?;
        return Some((
            note(),
            format!("chunk {first} is intact, of {} emptied", count(emptied, "slot")),
        ));
    }
    let intact = intact_among(region, records, is_empty);
    let (first, _) = intact.first_key_value()?;
    let has_timestamp = |pos: &ChunkPos| region.vacated_slots.binary_search(&pos.slot()).is_ok();
    let lost =
        Vec::from_iter(intact.iter().filter(|&(pos, &visited)| visited && !has_timestamp(pos)));
    let chunks = count(intact.len(), "intact chunk");
    let Some((first_lost, _)) = lost.first() else {
        return Some((note(), format!("{chunks}, such as {first}")));
    };
    let message = "A region file holds intact chunks, where players had spent time, that its header \
                   has lost along with their timestamps. An editor would have left those. The game \
                   generates the chunks anew and saves over them, so list them again first.";
    let finding = Finding::new(Code::ChunksUnlisted, message).with_level(Level::Warning);
    let detail = format!("{chunks}, {} of them visited, such as {first_lost}", Grouped(lost.len()));
    Some((finding.with_effect(Effect::LostWork), detail))
}

/// Whether its free sectors hold more records than an editor's deletions account for. Each of those
/// leaves a timestamp and one record, or now and then an older copy as well.
fn has_unexplained_records(region: &Region) -> bool {
    let vacated = region.vacated_slots.len();
    let explained = vacated + vacated / 8;
    let free_sectors = || region.free_sectors().iter().map(ExactSizeIterator::len).sum::<usize>();
    region.entries.len() + vacated < SLOTS.into()
        && free_sectors() > explained
        && region.free_candidates().nth(explained).is_some()
}

/// The chunks of the wanted slots that lie in free sectors, and whether any copy was visited.
fn intact_among(
    region: &Region,
    records: &mut RecordReader,
    is_wanted: impl Fn(u16) -> bool,
) -> BTreeMap<ChunkPos, bool> {
    let mut intact = BTreeMap::new();
    for (pos, is_visited) in
        intact_in_free_sectors(region, records).filter(|(pos, _)| is_wanted(pos.slot()))
    {
        *intact.entry(pos).or_default() |= is_visited;
    }
    intact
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
fn is_of_another_format(region: &Region, records: &mut RecordReader) -> bool {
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
