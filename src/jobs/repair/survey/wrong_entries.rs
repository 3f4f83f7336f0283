//! Telling an entry that leads to the wrong record from a chunk that gives a wrong position.
//!
//! Both look like a chunk in another's slot. But a wrong entry is dropped, and a chunk that gives a
//! wrong position is moved. Moving the chunk behind a wrong entry would put a copy of it where it
//! never was.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::RegionContents;
use super::copies::{BackupCopies, Wanted};
use crate::chunk::{BlockId, Chunk, ChunkPos, RegionPos};
use crate::jobs::repair::decide::slot::{OwnData, SlotFacts, SlotRequest, Spare};
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::recover::{Condition, Fix, RecordFault, SavedChunk};
use crate::region::SLOTS;
use crate::world::{Dimension, Visit, parse_chunk};

const BEDROCK: BlockId = BlockId(7);
/// If this many entries lead into chunks that are listed elsewhere, or into the middle of one, then
/// a misplaced chunk is put down to the header too.
const GARBLED_ENTRIES: usize = 3;

/// What shows, for one region file, that entries are wrong and the chunks behind them are right.
pub struct WrongEntries {
    /// Another file's header points at this file's records by chance.
    pub has_header_of_another_file: bool,
    /// How many entries lead into the middle of a chunk.
    inside_other_chunks: usize,
    /// The chunks that are known to give their true positions: by the slot whose entry leads to
    /// one, its own slot.
    true_slots: BTreeMap<u16, u16>,
}

impl WrongEntries {
    /// If an entry does not lead to its own chunk, the free sectors must have been searched.
    pub fn of(
        contents: &RegionContents,
        dimension: &Dimension,
        copies: &mut BackupCopies,
    ) -> Result<Self, RepairError> {
        let inside_other_chunks = count_inside_other_chunks(contents);
        let mut found = Self {
            has_header_of_another_file: is_header_of_another_file(contents, inside_other_chunks),
            inside_other_chunks,
            true_slots: BTreeMap::new(),
        };
        let misplaced = Vec::from_iter((0..SLOTS).filter_map(|slot| {
            let chunk = contents.chunk(slot).filter(|it| it.is_whole())?;
            let is_of_this_file = Some(RegionPos::of(chunk.pos)) == contents.region_pos;
            (is_of_this_file && !contents.belongs_in(slot, chunk)).then_some((slot, chunk))
        }));
        let Some(region_pos) = contents.region_pos.filter(|_| !misplaced.is_empty()) else {
            return Ok(found);
        };
        let first_sector = |slot| contents.entry(slot).map(|entry| entry.first_sector);
        let listed_twice = misplaced
            .iter()
            .filter(|(slot, it)| first_sector(*slot) == first_sector(it.pos.slot()));
        let is_header_garbled = listed_twice.count() + inside_other_chunks >= GARBLED_ENTRIES;
        let backups = if is_header_garbled {
            BTreeMap::new()
        } else {
            let wanted = misplaced.iter().map(|(_, it)| (it.pos.slot(), Wanted::NewestWithAnyIds));
            copies.chunks(dimension, region_pos, &wanted.collect())?.0
        };
        for (slot, saved) in misplaced {
            let in_backup = backups.get(&saved.pos.slot());
            let backups_bedrock =
                in_backup.and_then(|it| look_at(&it.chunk, |it| Some(bedrock(it, saved.pos))));
            let gives_true_pos = look_at(saved, |chunk| {
                let is_shown =
                    is_header_garbled || backups_bedrock == Some(bedrock(chunk, saved.pos));
                Some(is_shown && !has_object_in(chunk, contents.pos(slot)))
            });
            if gives_true_pos == Some(true) {
                found.true_slots.insert(slot, saved.pos.slot());
            }
        }
        Ok(found)
    }

    /// Whether a slot that is empty has lost its entry, and was not emptied on purpose.
    pub fn have_displaced(&self, slot: u16) -> bool {
        self.has_header_of_another_file || self.true_slots.values().any(|&it| it == slot)
    }

    /// The slots whose entries can go without the user's leave.
    pub fn strays(
        &self,
        contents: &RegionContents,
        slots: &[SlotFacts],
        dimension: &Dimension,
    ) -> Vec<u16> {
        let mut strays = self.copies(contents, slots, dimension);
        if self.has_header_of_another_file {
            // If the entries that lead to a chunk are mostly strays, then those that lead to no
            // chunk mean nothing either.
            let inside = self.inside_other_chunks;
            let readable = contents.records.values().filter(|record| record.chunk.is_some());
            if 2 * (strays.len() + inside) > readable.count() + inside {
                let slots = (0..SLOTS).filter(|&it| leads_to_no_chunk_of_its_own(contents, it));
                strays.extend(slots);
            }
        }
        strays
    }

    /// The slots that hold a copy of a chunk whose own slot has, or will get, the same or a later
    /// save.
    fn copies(
        &self,
        contents: &RegionContents,
        slots: &[SlotFacts],
        dimension: &Dimension,
    ) -> Vec<u16> {
        let mut reader = dimension.reader();
        let mut is_copy = |slot: u16, chunk: &Chunk, home: ChunkPos| {
            // If only its `xPos` or `zPos` is damaged, it is the slot's own chunk and no copy.
            if has_object_in(chunk, contents.pos(slot)) {
                return None;
            }
            let home_slot = slots[usize::from(home.slot())];
            let is_of_this_file = contents.pos(home.slot()) == home;
            if is_of_this_file && home_slot.own != OwnData::Loadable {
                let Spare::Whole(spare) = home_slot.spare else { return None };
                let gets_the_spare = match home_slot.request {
                    None | Some(SlotRequest::Relist) => home_slot.own != OwnData::Empty,
                    Some(SlotRequest::RestoreLost) => home_slot
                        .backup
                        .is_some_and(|it| it <= spare || it.last_update >= spare.last_update),
                    Some(SlotRequest::Restore | SlotRequest::Delete) => false,
                };
                return Some(gets_the_spare && spare.last_update >= chunk.last_update);
            }
            let is_surely_of_home = (self.has_header_of_another_file && is_of_this_file)
                || self.true_slots.contains_key(&slot);
            let is_original = |other: &Visit| {
                other.own_pos() == home
                    && other.chunk.last_update >= chunk.last_update
                    && (is_surely_of_home || bedrock(other.chunk, home) == bedrock(chunk, home))
            };
            reader.visit(home, &mut Vec::new(), is_original).ok()?
        };
        let is_misplaced = |&slot: &u16| slots[usize::from(slot)].own == OwnData::Misplaced;
        Vec::from_iter((0..SLOTS).filter(is_misplaced).filter(|&slot| {
            let look = |saved| look_at(saved, |chunk| is_copy(slot, chunk, saved.pos));
            contents.chunk(slot).and_then(look) == Some(true)
        }))
    }
}

/// Whether more of the header's entries lead to other chunks, or into the middle of them, than to
/// their own. Two entries that have changed places do not show that, unless the header also lacks a
/// chunk that the file has.
fn is_header_of_another_file(contents: &RegionContents, inside_other_chunks: usize) -> bool {
    let chunks = contents.records.iter().filter_map(|(&slot, it)| Some((slot, it.chunk.as_ref()?)));
    let (own, other): (Vec<_>, Vec<_>) =
        chunks.partition(|&(slot, chunk)| contents.belongs_in(slot, chunk));
    let is_unlisted = |(&slot, spare): (&u16, &SavedChunk)| {
        contents.entry(slot).is_none()
            && spare.is_whole()
            && other.iter().all(|(_, listed)| listed.pos != spare.pos)
    };
    let wrong = other.len() + inside_other_chunks;
    wrong > own.len() && (wrong > 2 || contents.spares.iter().any(is_unlisted))
}

/// How many entries lead into the middle of an intact chunk, and are for a chunk of which the file
/// has nothing. No save leaves that behind, since it would have overwritten the other.
fn count_inside_other_chunks(contents: &RegionContents) -> usize {
    let intact = contents.spares.values().filter(|spare| spare.is_whole());
    let middles: BTreeSet<u32> = intact
        .filter_map(|spare| spare.stored_at)
        .flat_map(|it| it.first_sector + 1..it.first_sector + u32::from(it.sector_count))
        .collect();
    let entries = contents.region.iter().flat_map(|region| &region.entries);
    entries
        .filter(|it| middles.contains(&it.first_sector) && contents.chunk(it.slot).is_none())
        .filter(|it| !contents.spares.contains_key(&it.slot))
        .count()
}

/// `None` if the chunk cannot be read.
fn look_at<T>(saved: &SavedChunk, look: impl FnOnce(&Chunk) -> Option<T>) -> Option<T> {
    let nbt = saved.nbt().ok()?;
    look(&parse_chunk(&nbt, None).ok()?.chunk)
}

/// Whether one of its tile entities or entities lies in the chunk at `pos`.
fn has_object_in(chunk: &Chunk, pos: ChunkPos) -> bool {
    chunk.tiles().chain(chunk.listed_entities()).any(|object| object.pos().chunk() == pos)
}

/// Which of the lowest cells are bedrock. The generator scatters it anew for each chunk, and
/// players cannot change it, so this tells one chunk from another.
fn bedrock(chunk: &Chunk, pos: ChunkPos) -> Vec<bool> {
    (0..5 * 256).map(|cell| chunk.id_at(pos.block_at_cell(0, cell)) == BEDROCK).collect()
}

/// Whether a slot's record cannot be read, and nothing in it says that it is the slot's chunk.
fn leads_to_no_chunk_of_its_own(contents: &RegionContents, slot: u16) -> bool {
    let Some(record) = contents.records.get(&slot) else { return false };
    let may_be_its_own = record.chunk.as_ref().is_some_and(|chunk| match &chunk.condition {
        Condition::Salvaged(salvage) => {
            contents.belongs_in(slot, chunk) && !salvage.fixes.done.contains(&Fix::SetPosition)
        }
        _ => true,
    });
    matches!(record.fault, Some(RecordFault::Unreadable(_)))
        && !record.is_foreign
        && !may_be_its_own
}
