//! The facts about each slot of one region file, from the file itself and from the backups.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::RegionContents;
use super::copies::{BackupChunk, BackupCopies, Wanted, save_of};
use super::requests::DimensionRequests;
use crate::chunk::{BlockId, Chunk, ChunkPos, RegionPos};
use crate::jobs::repair::action::WrongName;
use crate::jobs::repair::decide::region::{HeaderState, RegionFacts};
use crate::jobs::repair::decide::slot::{OwnData, SlotFacts, SlotRequest, Spare};
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::recover::{Condition, Fix, RecordFault, SavedChunk};
use crate::region::{RegionFile, SLOTS};
use crate::world::{Visit, parse_chunk};

const BEDROCK: BlockId = BlockId(7);

pub struct RegionSurvey {
    pub contents: RegionContents,
    pub facts: RegionFacts,
    /// By slot, for those that may need one.
    pub backups: BTreeMap<u16, BackupChunk>,
}

impl RegionSurvey {
    /// `None` for a file that must never be rewritten. If the scan has shown that every chunk in
    /// it `is_sound`, only those that a request may change are read again.
    pub fn of(
        file: &RegionFile,
        is_sound: bool,
        requests: &DimensionRequests,
        copies: &mut BackupCopies,
    ) -> Result<Option<Self>, RepairError> {
        let dimension = requests.dimension;
        let should_read =
            |slot| !is_sound || file.pos.is_none_or(|pos| requests.needs_record(pos.chunk(slot)));
        let Some(mut contents) = RegionContents::of(file, dimension, should_read)? else {
            return Ok(None);
        };
        let zeroed = contents.region.as_ref().map_or(&[][..], |region| region.zeroed_slots());
        let is_header_lost =
            contents.header != HeaderState::Present || contents.has_header_of_another_file();
        let facts_of = |slot| SlotFacts {
            own: own_data(&contents, slot, is_header_lost || zeroed.contains(&slot)),
            request: requests.for_slot(contents.pos(slot)),
            ..SlotFacts::default()
        };
        let mut slots = Vec::from_iter((0..SLOTS).map(facts_of));

        let is_restored = |slot: &SlotFacts| slot.request == Some(SlotRequest::Restore);
        let is_damaged = |slot: &SlotFacts| !matches!(slot.own, OwnData::Empty | OwnData::Loadable);
        if slots.iter().any(|it| is_damaged(it) || (it.request.is_some() && !is_restored(it))) {
            contents.search_free_sectors(dimension)?;
        }
        let mut wanted = BTreeMap::new();
        for (slot, facts) in (0..SLOTS).zip(&slots) {
            let copy = match facts.request {
                Some(SlotRequest::Delete) => continue,
                Some(SlotRequest::RestoreLost) => Wanted::LongestInhabited,
                Some(SlotRequest::Restore) => Wanted::Newest,
                _ if is_damaged(facts) => Wanted::Newest,
                _ if requests.restores_cells_of(contents.pos(slot)) => Wanted::ForSomeCells,
                _ => continue,
            };
            wanted.insert(slot, copy);
        }
        let (backups, refused) = match contents.region_pos {
            Some(region_pos) => copies.chunks(dimension, region_pos, &wanted)?,
            None => (BTreeMap::new(), BTreeSet::new()),
        };

        for (slot, facts) in (0..SLOTS).zip(&mut slots) {
            facts.spare = match contents.spares.get(&slot) {
                Some(spare) if spare.is_whole() => Spare::Whole(save_of(spare)),
                Some(_) => Spare::Partial,
                None => Spare::None,
            };
            facts.backup = backups.get(&slot).map(|backup| save_of(&backup.chunk));
            facts.has_refused_backup = refused.contains(&slot);
            if let (Some(own), Some(backup)) = (contents.chunk(slot), backups.get(&slot))
                && facts.own == OwnData::Loadable
                && own.is_whole()
                && matches!((own.nbt(), backup.chunk.nbt()), (Ok(own), Ok(copy)) if own == copy)
            {
                facts.request = None;
            }
        }
        let mut strays = strays(&contents, &slots, requests);
        // If the entries that lead to a chunk are mostly strays, then the header is another file's,
        // and those that lead to no chunk mean nothing either.
        let readable = contents.records.values().filter(|record| record.chunk.is_some());
        if contents.has_header_of_another_file() && 2 * strays.len() > readable.count() {
            strays.extend((0..SLOTS).filter(|&slot| leads_to_no_chunk_of_its_own(&contents, slot)));
        }
        for slot in strays {
            slots[usize::from(slot)].own = OwnData::Stray;
        }
        let wrong_name = contents.own_region_pos.map(|pos| wrong_name(file, pos));
        let facts = RegionFacts { header: contents.header, wrong_name, slots };
        Ok(Some(Self { contents, facts, backups }))
    }
}

/// `is_lost` says that if the slot is empty, nobody has emptied it on purpose.
fn own_data(contents: &RegionContents, slot: u16, is_lost: bool) -> OwnData {
    match (contents.entry(slot), contents.records.get(&slot), contents.chunk(slot)) {
        (None, ..) if is_lost => OwnData::Unlisted,
        (None, ..) => OwnData::Empty,
        (_, None, _) => OwnData::Loadable,
        (_, Some(record), _) if record.is_foreign => OwnData::Loadable,
        (.., None) => OwnData::Unreadable,
        (.., Some(chunk)) => match (contents.belongs_in(slot, chunk), chunk.is_salvaged()) {
            (true, false) => OwnData::Loadable,
            (true, true) => OwnData::Partial,
            (false, false) => OwnData::Misplaced,
            (false, true) => OwnData::Unreadable,
        },
    }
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

/// The slots that hold a copy of a chunk whose own slot has, or will get, the same or a later save.
fn strays(
    contents: &RegionContents,
    slots: &[SlotFacts],
    requests: &DimensionRequests,
) -> Vec<u16> {
    let mut reader = requests.dimension.reader();
    let has_foreign_header = contents.has_header_of_another_file();
    let mut is_stray = |slot: u16, saved: &SavedChunk| {
        let home = saved.pos;
        let nbt = saved.nbt().ok()?;
        let chunk = parse_chunk(&nbt, None).ok()?.chunk;
        // If only its `xPos` or `zPos` is damaged, it is the slot's own chunk and no copy.
        let mut objects = chunk.tiles().chain(chunk.listed_entities());
        let fits_the_slot = objects.any(|object| object.pos().chunk() == contents.pos(slot));
        if fits_the_slot {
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
        // Another file's header points at this file's records by chance, so there is no doubt about
        // the positions that they give.
        let is_surely_of_home = has_foreign_header && is_of_this_file;
        let is_original = |other: &Visit| {
            other.own_pos() == home
                && other.chunk.last_update >= chunk.last_update
                && (is_surely_of_home || bedrock(other.chunk, home).eq(bedrock(&chunk, home)))
        };
        reader.visit(home, &mut Vec::new(), is_original).ok()?
    };
    let misplaced = (0..SLOTS).filter(|&slot| slots[usize::from(slot)].own == OwnData::Misplaced);
    misplaced
        .filter(|&slot| contents.chunk(slot).and_then(|it| is_stray(slot, it)) == Some(true))
        .collect()
}

/// Which of the lowest cells are bedrock. The generator scatters it anew for each chunk, and
/// players cannot change it, so this tells one chunk from another.
fn bedrock<'a>(chunk: &'a Chunk, pos: ChunkPos) -> impl Iterator<Item = bool> + 'a {
    (0..5 * 256).map(move |cell| chunk.id_at(pos.block_at_cell(0, cell)) == BEDROCK)
}

fn wrong_name(file: &RegionFile, proper_pos: RegionPos) -> WrongName {
    let proper_name = format!("r.{}.{}.mca", proper_pos.x, proper_pos.z);
    let is_proper_name_taken = !file.location.parent().join(&proper_name).is_missing();
    WrongName { file: file.location.path().to_owned(), proper_name, is_proper_name_taken }
}
