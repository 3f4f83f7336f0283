//! Deciding what each slot of one region file will hold.
//!
//! A chunk that the game cannot load gets the first of these that is to be had: its own data,
//! mended; the newest sound copy; what can be read of it; nothing. The last two have to be asked
//! for.

mod contents;
mod header;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use super::action::{Action, ActionKind, age, some_of};
use super::backup::{BackupChunk, Backups};
use super::edit::{ChunkEditor, relocated};
use super::recover::{Condition, RecordState, SavedChunk};
use super::requests::Requests;
use super::words::recovery::{fixes_cost, fixes_done, salvage_cost, salvage_keeps};
use super::{NeededToMend, RepairError, RepairNotes};
use crate::chunk::ChunkPos;
use crate::finding::Request;
use crate::region::{HeaderEntry, RegionFile};
use crate::support::words::count;
use crate::world::{Dimension, LevelDat};
use contents::{RegionContents, SLOTS};

/// What a slot will hold.
enum SlotContent {
    Chunk(SavedChunk),
    /// Sectors that the game cannot load, kept in case a backup or another tool can do more.
    Unmended(HeaderEntry),
}

/// What the files of one dimension are mended with.
pub(super) struct RegionSources<'a> {
    pub dimension: &'a Dimension,
    /// The world's, as it will be after the repair.
    pub level: &'a LevelDat,
    pub backups: &'a Backups<'a>,
    pub requests: Requests<'a>,
}

/// The plan for one file.
pub(super) struct RegionRepair<'a> {
    sources: &'a RegionSources<'a>,
    file: &'a RegionFile,
    contents: RegionContents,
    slots: BTreeMap<u16, SlotContent>,
    actions: Vec<Action>,
    /// Whether the new file has only the listed chunks, and not every byte of the old one.
    is_laid_out_anew: bool,
    /// The tick count at the last save that can be read.
    now: i64,
    /// What each chunk that stays unmended would need; with `None`, what the whole file would.
    pub needs: BTreeMap<Option<ChunkPos>, NeededToMend>,
}

impl<'a> RegionRepair<'a> {
    /// `None` for a file that is not a region of 1.2 to 1.12, and so is never rewritten.
    pub fn plan(
        sources: &'a RegionSources<'a>,
        file: &'a RegionFile,
        noted: &mut RepairNotes,
    ) -> Result<Option<Self>, RepairError> {
        let Some(contents) = RegionContents::of(file, sources.dimension)? else { return Ok(None) };
        let listed = contents.listed.values().filter_map(|(_, state)| state.chunk.as_ref());
        let whole = listed.chain(contents.copies.values()).filter(|chunk| chunk.is_whole());
        let now = whole.map(|chunk| chunk.last_update).fold(sources.level.time, i64::max);
        let mut repair = Self {
            sources,
            file,
            contents,
            slots: BTreeMap::new(),
            actions: Vec::new(),
            is_laid_out_anew: false,
            now,
            needs: BTreeMap::new(),
        };
        repair.decide(noted)?;
        Ok(Some(repair))
    }

    fn decide(&mut self, noted: &mut RepairNotes) -> Result<(), RepairError> {
        let requests = &self.sources.requests;
        let is_misnamed = self.check_name(noted);
        if is_misnamed && self.contents.has_lost_header {
            return Ok(());
        }
        let troubled = if is_misnamed { BTreeSet::new() } else { self.troubled_slots() };
        let lost = self.slots_lost_from_header();
        let to_restore = self.selected_for(&Request::RestoreChunks);
        let to_delete = self.selected_for(&Request::DeleteChunks);
        let mut wanted = &troubled | &lost;
        if !wanted.is_empty() || !to_delete.is_empty() || requests.has(&Request::RecoverUnlisted) {
            self.contents.search_free_sectors(self.sources.dimension)?;
        }
        wanted.extend(&to_restore);
        let mut from_backups = match self.contents.region_pos {
            Some(region_pos) => {
                let RegionSources { dimension, level, backups, .. } = self.sources;
                backups.newest_chunks(dimension, level, region_pos, &wanted, noted)?
            }
            None => BTreeMap::new(),
        };

        let mut relisted = Vec::new();
        let mut deleted = Vec::new();
        for slot in 0..SLOTS {
            let listed = self.contents.listed.get(&slot).cloned();
            let backup = from_backups.remove(&slot);
            if to_delete.contains(&slot) {
                if listed.is_some()
                    || (lost.contains(&slot) && self.contents.copies.contains_key(&slot))
                {
                    deleted.push(self.contents.pos(slot));
                }
                continue;
            }
            if to_restore.contains(&slot) {
                if let Some(backup) = backup {
                    noted.chunks_in_backups += 1;
                    self.restore_on_request(slot, backup, listed);
                    continue;
                }
                noted.chunks_not_in_backups += usize::from(listed.is_some());
            }
            match listed {
                Some((entry, state)) if troubled.contains(&slot) => {
                    self.replace(entry, state, backup);
                }
                Some((entry, state)) => self.keep(entry, state),
                None if lost.contains(&slot) => self.refill(slot, backup, &mut relisted),
                None => {}
            }
        }
        if requests.has(&Request::RecoverUnlisted) {
            self.recover_unlisted(&deleted);
        }
        self.describe_header(&lost, &relisted, &deleted);
        self.delete(&deleted);
        self.keep_a_header();
        Ok(())
    }

    /// The listed slots whose own data is not enough.
    fn troubled_slots(&self) -> BTreeSet<u16> {
        let mut troubled = BTreeSet::new();
        for (&slot, (_, state)) in &self.contents.listed {
            let is_usable = state.chunk.as_ref().is_some_and(|chunk| self.is_usable(slot, chunk));
            if !is_usable && !state.is_foreign {
                troubled.insert(slot);
            }
        }
        troubled
    }

    fn is_usable(&self, slot: u16, chunk: &SavedChunk) -> bool {
        !chunk.is_salvaged() && self.contents.belongs_in(slot, chunk)
    }

    /// The slots of the selected chunks, if `request` was made.
    fn selected_for(&self, request: &Request) -> BTreeSet<u16> {
        let requests = &self.sources.requests;
        let is_selected =
            |&slot: &u16| requests.has(request) && requests.selects(self.contents.pos(slot));
        (0..SLOTS).filter(is_selected).collect()
    }

    /// Whether the chunks must be left alone, because they are sound and the file's name is wrong.
    fn check_name(&mut self, noted: &mut RepairNotes) -> bool {
        let Some(region_pos) = self.contents.own_region_pos else { return false };
        let proper_file =
            self.file.location.parent().join(format!("r.{}.{}.mca", region_pos.x, region_pos.z));
        let name = proper_file.name();
        let is_free = proper_file.is_missing();
        let advice = if is_free {
            format!("rename it to {name}")
        } else {
            format!("{name} is there too, so decide which of the two to keep")
        };
        let note = format!(
            "{} has the wrong name: its chunks are those of another region. To mend that, \
             {advice}.",
            self.file.location
        );
        noted.notes.push(note.clone());
        self.needs.insert(None, NeededToMend::Rename(note));
        let relocates = self.sources.requests.has(&Request::Relocate);
        self.contents.has_lost_header || (is_free && !relocates)
    }

    fn act(&mut self, kind: ActionKind, pos: ChunkPos, what: String, cost: impl Into<String>) {
        self.actions.push(Action::new(kind, what, cost).in_chunk(pos));
    }

    /// Keeps a slot's own chunk, mended if it has to be.
    fn keep(&mut self, entry: HeaderEntry, state: RecordState) {
        let stays = |chunk: &SavedChunk| state.fault.is_none() || self.is_usable(entry.slot, chunk);
        match state.chunk.filter(stays) {
            Some(chunk) => self.put(entry.slot, chunk),
            None => {
                self.slots.insert(entry.slot, SlotContent::Unmended(entry));
            }
        }
    }

    /// Puts a chunk in a slot, and says what was done to its data.
    fn put(&mut self, slot: u16, chunk: SavedChunk) {
        let pos = self.contents.pos(slot);
        match &chunk.condition {
            Condition::Sound | Condition::Unchecked => {}
            Condition::Recompressed(storage) => {
                let what = format!("Store chunk {pos} as zlib; its compression was {storage}.");
                self.act(ActionKind::Recompress, pos, what, Action::FREE);
            }
            Condition::Mended(fixes) => {
                let what = format!("Mend chunk {pos} from its own data: {}.", fixes_done(fixes));
                self.act(ActionKind::MendChunk, pos, what, fixes_cost(fixes));
            }
            Condition::Salvaged(salvage) => {
                let kept = salvage_keeps(salvage);
                let what = format!("Salvage what can be read of chunk {pos}. Kept: {kept}.");
                self.act(ActionKind::SalvageChunk, pos, what, salvage_cost(salvage));
            }
        }
        self.slots.insert(slot, SlotContent::Chunk(chunk));
    }

    /// Decides for a slot whose record is damaged, or is another chunk's.
    fn replace(&mut self, entry: HeaderEntry, state: RecordState, backup: Option<BackupChunk>) {
        let slot = entry.slot;
        let pos = self.contents.pos(entry.slot);
        let misplaced_chunk =
            state.chunk.as_ref().filter(|chunk| !self.contents.belongs_in(slot, chunk));
        let why = match (misplaced_chunk, &state.fault) {
            (Some(chunk), _) => format!("its slot holds chunk {}", chunk.pos),
            (None, Some(fault)) => format!("it is damaged ({fault})"),
            (None, None) => "it is damaged".into(),
        };
        let copy = self.contents.copies.get(&slot).filter(|copy| copy.is_whole()).cloned();
        match (copy, backup) {
            (Some(copy), backup) if !is_newer(backup.as_ref(), &copy) => {
                let what = format!(
                    "Restore chunk {pos} from a copy elsewhere in the file, because {why}."
                );
                self.act(ActionKind::RestoreChunk, pos, what, age(copy.last_update, self.now));
                self.put(slot, copy);
            }
            (_, Some(backup)) => self.restore(slot, backup, &format!(", because {why}")),
            (_, None) => self.replace_without_copy(entry, state, &why),
        }
    }

    fn replace_without_copy(&mut self, entry: HeaderEntry, state: RecordState, why: &str) {
        let slot = entry.slot;
        let pos = self.contents.pos(entry.slot);
        let requests = &self.sources.requests;
        let own = state.chunk.clone().filter(|chunk| self.contents.belongs_in(slot, chunk));
        let part = own.or_else(|| self.contents.copies.get(&slot).cloned());
        let misplaced_chunk = state.chunk.clone().filter(|chunk| !chunk.is_salvaged());
        let need = match (&part, &misplaced_chunk) {
            (Some(_), _) => NeededToMend::Request(Request::Salvage),
            // Moving a chunk that its own slot lists too would only make a second one.
            (None, Some(chunk)) if !self.is_listed_in_own_slot(chunk) => {
                NeededToMend::Request(Request::Relocate)
            }
            _ => NeededToMend::Backup,
        };
        if requests.has(&Request::Salvage)
            && let Some(part) = part.clone()
        {
            self.put(slot, part);
        } else if requests.has(&Request::Relocate)
            && let Some(chunk) = misplaced_chunk
        {
            self.relocate(slot, chunk);
        } else if requests.has(&Request::DropLost) && self.contents.own_region_pos.is_none() {
            let what = format!("Drop chunk {pos}, because {why} and there is no sound copy.");
            let mut cost = String::from("All of it is lost: the game generates it anew.");
            if let Some(Condition::Salvaged(salvage)) = part.map(|part| part.condition) {
                cost += &format!(
                    " Salvaging it would lose less. It would keep {}.",
                    salvage_keeps(&salvage)
                );
            }
            self.act(ActionKind::DropChunk, pos, what, cost);
            self.contents.timestamps[usize::from(slot)] = 0;
        } else {
            self.needs.insert(Some(pos), need);
            self.keep(entry, state);
        }
    }

    fn is_listed_in_own_slot(&self, chunk: &SavedChunk) -> bool {
        let first_sector = |entry: HeaderEntry| entry.first_sector;
        let in_own_slot = self.contents.listed.get(&chunk.pos.slot()).map(|&(entry, _)| entry);
        self.contents.pos(chunk.pos.slot()) == chunk.pos
            && in_own_slot.map(first_sector) == chunk.stored_at.map(first_sector)
    }

    fn relocate(&mut self, slot: u16, mut chunk: SavedChunk) {
        let Ok(nbt) = chunk.nbt() else { return self.put(slot, chunk) };
        let from = chunk.pos;
        let to = self.contents.pos(slot);
        let what = format!(
            "Move what the slot of chunk {to} holds from {from} to there, with its tile entities, \
             entities and ticks."
        );
        let cost = "Its terrain may not fit its neighbours', and positions that mods saved in \
                    their own tags stay as they are.";
        self.act(ActionKind::RelocateChunk, to, what, cost);
        chunk.set_nbt(&relocated(&nbt, from, to));
        self.put(slot, SavedChunk { pos: to, ..chunk });
    }

    /// `because` ends the sentence.
    fn restore(&mut self, slot: u16, backup: BackupChunk, because: &str) {
        let pos = self.contents.pos(slot);
        let what = format!("Restore chunk {pos} from {}{because}.", backup.origin);
        let cost = age(backup.chunk.last_update, self.now) + &backup.caveats;
        self.act(ActionKind::RestoreChunk, pos, what, cost);
        self.contents.timestamps[usize::from(slot)] = backup.timestamp;
        self.put(slot, backup.chunk);
    }

    fn restore_on_request(
        &mut self,
        slot: u16,
        backup: BackupChunk,
        listed: Option<(HeaderEntry, RecordState)>,
    ) {
        let is_same = |own: &SavedChunk| {
            own.is_whole()
                && matches!((own.nbt(), backup.chunk.nbt()), (Ok(own), Ok(theirs)) if own == theirs)
        };
        match listed {
            Some((entry, state)) if state.chunk.as_ref().is_some_and(is_same) => {
                self.keep(entry, state);
            }
            _ => self.restore(slot, backup, ""),
        }
    }

    fn delete(&mut self, deleted: &[ChunkPos]) {
        if deleted.is_empty() {
            return;
        }
        self.is_laid_out_anew = true;
        let what = format!(
            "Delete {} ({}), and lay the file out anew to give the space back.",
            count(deleted.len(), "chunk"),
            some_of(deleted)
        );
        let mut cost =
            String::from("All that was built there is lost: the game generates it anew.");
        let is_discarded = |(slot, copy): &(&u16, &SavedChunk)| {
            copy.is_whole() && !self.slots.contains_key(slot) && !deleted.contains(&copy.pos)
        };
        let discarded = self.contents.copies.iter().filter(is_discarded).count();
        if discarded > 0 {
            cost += &format!(" It also discards {}.", count(discarded, "unlisted chunk"));
        }
        self.actions.push(Action::new(ActionKind::DeleteChunks, what, cost));
    }

    /// Removes from each chunk what crashes the game, and what was asked for. Unless the scan
    /// `has_found_faults` in the file, the chunks that it read are opened only for a request.
    pub fn edit_chunks(&mut self, has_found_faults: bool, noted: &mut RepairNotes) {
        let RegionSources { requests, level, .. } = self.sources;
        for (&slot, content) in &mut self.slots {
            let SlotContent::Chunk(chunk) = content else { continue };
            let pos = self.file.pos.map_or(chunk.pos, |region_pos| region_pos.chunk(slot));
            if let Condition::Unchecked = chunk.condition {
                noted.notes.push(format!(
                    "Chunk {pos} in {} fails its checksum. The game loads it, so it is kept, but \
                     it may be garbled: consider restoring it from a backup.",
                    self.file.location
                ));
            }
            let was_scanned = self.contents.listed.get(&slot).map(|&(entry, _)| entry)
                == chunk.stored_at
                && chunk.stored_at.is_some();
            if was_scanned && !has_found_faults && !requests.edit(pos) {
                continue;
            }
            if let Ok(nbt) = chunk.nbt()
                && let Some((nbt, actions)) = ChunkEditor::new(pos, requests, level, noted).run(nbt)
            {
                chunk.set_nbt(&nbt);
                self.actions.extend(actions);
            }
        }
    }
}

/// Of two that were saved at the same tick, the file's own wins.
fn is_newer(backup: Option<&BackupChunk>, own: &SavedChunk) -> bool {
    backup.is_some_and(|backup| backup.chunk.last_update > own.last_update)
}
