//! The facts about each slot of one region file, from the file itself and from the backups.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::RegionContents;
use super::copies::{BackupChunk, BackupCopies, Wanted, save_of};
use super::requests::DimensionRequests;
use super::wrong_entries::WrongEntries;
use crate::chunk::RegionPos;
use crate::jobs::repair::action::WrongName;
use crate::jobs::repair::decide::region::{HeaderState, RegionFacts};
use crate::jobs::repair::decide::slot::{OwnData, SlotFacts, SlotRequest, Spare};
use crate::jobs::repair::error::RepairError;
use crate::region::{RegionFile, SLOTS};

pub struct RegionSurvey {
    pub contents: RegionContents,
    pub facts: RegionFacts,
    pub has_header_of_another_file: bool,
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
        let is_damaged = |own: OwnData| !matches!(own, OwnData::Empty | OwnData::Loadable);
        if (0..SLOTS).any(|slot| is_damaged(own_data(&contents, slot, false))) {
            contents.search_free_sectors(dimension)?;
        }
        let wrong_entries = WrongEntries::of(&contents, dimension, copies)?;
        let zeroed = contents.region.as_ref().map_or(&[][..], |region| region.zeroed_slots());
        let has_lost_entry = |slot| {
            contents.header != HeaderState::Present
                || zeroed.contains(&slot)
                || wrong_entries.have_displaced(slot)
        };
        let facts_of = |slot| SlotFacts {
            own: own_data(&contents, slot, has_lost_entry(slot)),
            request: requests.for_slot(contents.pos(slot)),
            ..SlotFacts::default()
        };
        let mut slots = Vec::from_iter((0..SLOTS).map(facts_of));

        let is_restored = |slot: &SlotFacts| slot.request == Some(SlotRequest::Restore);
        if slots.iter().any(|it| is_damaged(it.own) || (it.request.is_some() && !is_restored(it))) {
            contents.search_free_sectors(dimension)?;
        }
        let mut wanted = BTreeMap::new();
        for (slot, facts) in (0..SLOTS).zip(&slots) {
            let copy = match facts.request {
                Some(SlotRequest::Delete) => continue,
                Some(SlotRequest::RestoreLost) => Wanted::LongestInhabited,
                Some(SlotRequest::Restore) => Wanted::Newest,
                _ if is_damaged(facts.own) => Wanted::Newest,
                _ if requests.restores_cells_of(contents.pos(slot)) => Wanted::NewestWithAnyIds,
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
        for slot in wrong_entries.strays(&contents, &slots, dimension) {
            slots[usize::from(slot)].own = OwnData::Stray;
        }
        let wrong_name = contents.own_region_pos.map(|pos| wrong_name(file, pos));
        let facts = RegionFacts { header: contents.header, wrong_name, slots };
        let has_header_of_another_file = wrong_entries.has_header_of_another_file;
        Ok(Some(Self { contents, facts, has_header_of_another_file, backups }))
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

fn wrong_name(file: &RegionFile, proper_pos: RegionPos) -> WrongName {
    let proper_name = format!("r.{}.{}.mca", proper_pos.x, proper_pos.z);
    let is_proper_name_taken = !file.location.parent().join(&proper_name).is_missing();
    WrongName { file: file.location.path().to_owned(), proper_name, is_proper_name_taken }
}
