//! Carrying out the decision for one region file: what each slot will hold, and the actions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::chunk_edits::{ChunkEdits, EditSources};
use super::patch::{Patch, Remarks};
use super::region_file::{RegionLayout, SlotContent};
use crate::chunk::{ChunkPos, Counter};
use crate::jobs::repair::action::{Action, Change, ChunkReason, Note, Relisted};
use crate::jobs::repair::decide::region::{HeaderMend, RegionDecision};
use crate::jobs::repair::decide::slot::{OwnData, SlotMend, Spare};
use crate::jobs::repair::edit::relocate::relocated;
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::holdings::{Holdings, LostContents};
use crate::jobs::repair::recover::{Condition, SavedChunk};
use crate::jobs::repair::survey::copies::BackupChunk;
use crate::jobs::repair::survey::deletions::ChunkToDelete;
use crate::jobs::repair::survey::region::RegionSurvey;
use crate::jobs::repair::survey::scan::Scan;
use crate::region::{RecordReader, RegionFile, SECTOR_BYTES, SLOTS, sectors_for};
use crate::world::{VISIT_TICKS, Visit, parse_chunk, read_slot};

/// The game writes a chunk, and so its timestamp, a little after the tick at which it was saved.
const WRITE_DELAY_TICKS: i64 = 1200;

/// Adds the file to the patch, if anything in it changes. If `scan` has shown that it is sound, its
/// chunks are looked into only for a request.
pub fn draft_region(
    file: &RegionFile,
    scan: &Scan,
    (survey, decision): (&RegionSurvey, &RegionDecision),
    sources: &EditSources,
    patch: &mut Patch,
) -> Result<(), RepairError> {
    if let HeaderMend::Unmended(_) = decision.header {
        return Ok(());
    }
    let contents = &survey.contents;
    let listed = contents.records.values().filter_map(|record| record.chunk.as_ref());
    let whole = listed.chain(contents.spares.values()).filter(|chunk| chunk.is_whole());
    let mut draft = RegionDraft {
        survey,
        sources,
        now: whole.map(|chunk| chunk.last_update).fold(sources.level.time, i64::max),
        layout: RegionLayout::new(contents, decision.is_laid_out_anew),
        actions: Vec::new(),
        groups: Groups::default(),
        to_delete: scan.to_delete.take(file),
        records: RecordReader::new(Arc::default()),
        counter: Counter::default(),
        remarks: &mut patch.remarks,
    };
    for (slot, mend) in (0..SLOTS).zip(&decision.slots) {
        draft.mend_slot(slot, mend)?;
    }
    draft.announce_groups(&decision.header);
    draft.edit_chunks(file, scan.is_sound(sources.requests.dimension, file))?;
    let RegionDraft { layout, mut actions, .. } = draft;
    let placement = layout.place();
    if placement.sharing_sectors > 0 {
        let change = Change::SeparateSectors { moved_chunks: placement.sharing_sectors };
        actions.push(Action::on_chunks(Vec::new(), change));
    }
    if actions.is_empty() {
        return Ok(());
    }
    for (&slot, content) in &layout.slots {
        if let SlotContent::Chunk(chunk) = content
            && chunk.stored_at.is_none()
            && sectors_for(chunk.data.len()) > usize::from(u8::MAX)
        {
            let pos = contents.pos(slot);
            actions.push(Action::on_chunk(pos, Change::KeepOversized, LostContents::NOTHING));
        }
    }
    patch.write(&file.location, |out| layout.write(&placement, out), actions)
}

struct RegionDraft<'a, 'r> {
    survey: &'a RegionSurvey,
    sources: &'a EditSources<'a>,
    /// The tick count at the last save that can be read.
    now: i64,
    layout: RegionLayout<'a>,
    actions: Vec<Action>,
    groups: Groups,
    /// By slot, as far as the scan has counted them.
    to_delete: BTreeMap<u16, ChunkToDelete>,
    records: RecordReader,
    counter: Counter,
    remarks: &'r mut Remarks,
}

/// The slots that share one action.
#[derive(Default)]
struct Groups {
    /// They had lost their entries, and get the file's own copies.
    refilled: Vec<u16>,
    /// They may have been emptied on purpose, and get the file's own copies.
    recovered: Vec<u16>,
    strays: Vec<(ChunkPos, LostContents)>,
    deleted: BTreeMap<u16, LostContents>,
}

impl RegionDraft<'_, '_> {
    fn mend_slot(&mut self, slot: u16, mend: &SlotMend) -> Result<(), RepairError> {
        let RegionSurvey { contents, facts, backups, .. } = self.survey;
        let pos = contents.pos(slot);
        let own_data = facts.slots[usize::from(slot)].own;
        let (own, spare) = (contents.chunk(slot), contents.spares.get(&slot));
        // The decision names only copies that the survey has.
        let found = |chunk: Option<&SavedChunk>| {
            chunk.cloned().ok_or_else(|| RepairError::editing_chunk(pos, "its copy is not there"))
        };
        match mend {
            SlotMend::Keep | SlotMend::Unmended(_) => self.keep(slot, own_data),
            SlotMend::UseSpare => match own_data {
                OwnData::Unlisted | OwnData::Empty => {
                    let Groups { refilled, recovered, .. } = &mut self.groups;
                    if own_data == OwnData::Unlisted { refilled } else { recovered }.push(slot);
                    self.put(slot, found(spare)?, LostContents::NOTHING);
                }
                _ => self.restore(slot, found(spare)?, None)?,
            },
            SlotMend::UseBackup => {
                let backup = backups.get(&slot);
                self.restore(slot, found(backup.map(|it| &it.chunk))?, backup)?;
            }
            SlotMend::SalvageOwn | SlotMend::SalvageSpare => {
                let part = found(if let SlotMend::SalvageOwn = mend { own } else { spare })?;
                let loses = self.lost_by_replacing(slot, Some(&part))?;
                self.put(slot, part, loses);
            }
            SlotMend::Relocate => {
                let mut chunk = found(own)?;
                let nbt = chunk.nbt().map_err(|cause| RepairError::editing_chunk(pos, cause))?;
                let moved = relocated(&nbt, chunk.pos, pos);
                chunk.set_nbt(&moved.map_err(|cause| RepairError::editing_chunk(pos, cause))?);
                self.act(slot, Change::RelocateChunk { from: chunk.pos }, LostContents::NOTHING);
                self.put(slot, SavedChunk { pos, ..chunk }, LostContents::NOTHING);
            }
            SlotMend::DropStray => {
                let loses = self.lost_by_replacing(slot, None)?;
                self.groups.strays.push((pos, loses));
                self.layout.timestamps[usize::from(slot)] = 0;
            }
            SlotMend::Drop => {
                let part = if own_data == OwnData::Partial { own } else { spare };
                let salvage = match part.map(|part| &part.condition) {
                    Some(Condition::Salvaged(salvage)) => Some(salvage.clone()),
                    _ => None,
                };
                let (reason, can_relocate) = (self.reason(slot), own_data == OwnData::Misplaced);
                let loses = self.lost_by_replacing(slot, None)?;
                self.act(slot, Change::DropChunk { reason, salvage, can_relocate }, loses);
                self.layout.timestamps[usize::from(slot)] = 0;
            }
            SlotMend::Delete => self.delete(slot),
        }
        Ok(())
    }

    fn act(&mut self, slot: u16, change: Change, loses: LostContents) {
        self.actions.push(Action::on_chunk(self.survey.contents.pos(slot), change, loses));
    }

    /// A slot keeps its own chunk, mended if it has to be, or else the sectors that it has.
    fn keep(&mut self, slot: u16, own_data: OwnData) {
        let contents = &self.survey.contents;
        let Some(entry) = contents.entry(slot) else { return };
        let stays =
            |chunk: &&SavedChunk| own_data == OwnData::Loadable || chunk.stored_at.is_some();
        match contents.chunk(slot).filter(stays) {
            Some(chunk) => self.put(slot, chunk.clone(), LostContents::NOTHING),
            None => drop(self.layout.slots.insert(slot, SlotContent::AsStored(entry))),
        }
    }

    /// Puts a chunk in a slot, and announces what was done to its data, which `loses` that.
    fn put(&mut self, slot: u16, chunk: SavedChunk, loses: LostContents) {
        let change = match chunk.condition.clone() {
            Condition::Sound | Condition::Unchecked => None,
            Condition::Recompressed(storage) => Some(Change::Recompress { storage }),
            Condition::Mended(fixes) => Some(Change::MendChunk(fixes)),
            Condition::Salvaged(salvage) => Some(Change::SalvageChunk(salvage)),
        };
        if let Some(change) = change {
            self.act(slot, change, loses);
        }
        if chunk.is_whole() {
            self.remarks.newest_update = self.remarks.newest_update.max(chunk.last_update);
        }
        self.layout.slots.insert(slot, SlotContent::Chunk(chunk));
    }

    /// `copy` is from `backup`, or else from elsewhere in the file.
    fn restore(
        &mut self,
        slot: u16,
        copy: SavedChunk,
        backup: Option<&BackupChunk>,
    ) -> Result<(), RepairError> {
        let origin = backup.map(|backup| backup.origin.clone());
        let age_ticks = self.now.saturating_sub(copy.last_update);
        let loses = self.lost_by_replacing(slot, Some(&copy))?;
        self.act(
            slot,
            Change::RestoreChunk { origin, reason: self.reason(slot), age_ticks },
            loses,
        );
        if let Some(backup) = backup {
            self.layout.timestamps[usize::from(slot)] = backup.timestamp;
        }
        self.put(slot, copy, LostContents::NOTHING);
        Ok(())
    }

    /// Why a slot does not keep what it has.
    fn reason(&self, slot: u16) -> ChunkReason {
        let contents = &self.survey.contents;
        let facts = self.survey.facts.slots[usize::from(slot)];
        let pos = contents.pos(slot);
        let requests = self.sources.requests;
        match (facts.own, contents.chunk(slot)) {
            _ if requests.restores_whole(pos) => ChunkReason::Asked,
            (OwnData::Loadable, _) => ChunkReason::GeneratedAnew,
            (OwnData::Empty | OwnData::Unlisted, _) => match facts.spare {
                Spare::Whole(_) => ChunkReason::OnlyOlderCopy,
                Spare::Partial | Spare::None => ChunkReason::Gone,
            },
            (_, Some(chunk)) if chunk.pos != pos => ChunkReason::Misplaced(chunk.pos),
            _ => {
                let fault = contents.records.get(&slot).and_then(|record| record.fault.as_ref());
                ChunkReason::Damaged(fault.map(ToString::to_string).unwrap_or_default())
            }
        }
    }

    /// Shows `look` the chunk that the slot has now; `None` if that cannot be read.
    fn read_present<T>(
        &mut self,
        slot: u16,
        look: impl Fn(&Visit, &mut Counter) -> T,
    ) -> Option<T> {
        let region = self.survey.contents.region.as_ref()?;
        let stored = (region, region.entry(slot)?);
        let dimension = self.sources.requests.dimension;
        let look = |visit: &Visit| look(visit, &mut self.counter);
        read_slot(&mut self.records, dimension, stored, None, &mut Vec::new(), look).ok()
    }

    fn lost_by_replacing(
        &mut self,
        slot: u16,
        new: Option<&SavedChunk>,
    ) -> Result<LostContents, RepairError> {
        // What a stray copy holds is in its own slot too. Of garbled data that is not known.
        if self.survey.facts.slots[usize::from(slot)].own == OwnData::Stray
            && self.survey.contents.chunk(slot).is_some_and(|chunk| !chunk.is_salvaged())
        {
            return Ok(LostContents::NOTHING);
        }
        let before = self.read_present(slot, |it, counter| Holdings::of_chunk(it.chunk, counter));
        let Some(before) = before else { return Ok(LostContents::NOTHING) };
        let Some(new) = new else { return Ok(before.total()) };
        let nbt = new.nbt().map_err(|cause| RepairError::editing_chunk(new.pos, cause))?;
        let parsed =
            parse_chunk(&nbt, None).map_err(|cause| RepairError::editing_chunk(new.pos, cause))?;
        Ok(before.missing_from(&Holdings::of_chunk(&parsed.chunk, &mut self.counter)))
    }

    fn delete(&mut self, slot: u16) {
        let counted = self.to_delete.get(&slot).copied();
        let present = counted.or_else(|| self.read_present(slot, ChunkToDelete::of));
        let deletion = &mut self.remarks.deletion;
        deletion.chunks += 1;
        deletion.unreadable += u64::from(present.is_none());
        let ChunkToDelete { holds, inhabited_ticks } = present.unwrap_or_default();
        deletion.visited += u64::from(inhabited_ticks >= VISIT_TICKS);
        deletion.longest_inhabited_ticks = deletion.longest_inhabited_ticks.max(inhabited_ticks);
        self.groups.deleted.insert(slot, holds);
    }

    /// Adds the actions that are about the header, or about many chunks at once.
    fn announce_groups(&mut self, header: &HeaderMend) {
        let contents = &self.survey.contents;
        let Groups { refilled, mut recovered, strays, deleted } = std::mem::take(&mut self.groups);
        let losing_nothing = |slots: &[u16]| {
            Vec::from_iter(slots.iter().map(|&slot| (contents.pos(slot), LostContents::NOTHING)))
        };
        let odd_bytes = contents.region.as_ref().map_or(0, |region| region.odd_bytes());
        let moved_entries = self.layout.entries_past_the_end();
        let missing = self.missing(&deleted);
        let relisted = Relisted { stale: self.stale(&refilled), ..missing };
        let of_header = match header {
            HeaderMend::Rebuild => Some(Change::RebuildHeader(relisted)),
            HeaderMend::Empty => Some(Change::EmptyFile(relisted)),
            _ if odd_bytes > 0 || moved_entries > 0 => {
                let bytes = (SECTOR_BYTES - odd_bytes) % SECTOR_BYTES;
                Some(Change::PadFile { bytes, moved_entries, relisted })
            }
            _ => None,
        };
        match of_header {
            Some(change) => {
                self.actions.insert(0, Action::on_chunks(losing_nothing(&refilled), change));
            }
            None => recovered.extend(refilled),
        }
        if !recovered.is_empty() {
            let relisted = Relisted { stale: self.stale(&recovered), ..Relisted::default() };
            let change = Change::RelistChunks(relisted);
            self.actions.push(Action::on_chunks(losing_nothing(&recovered), change));
        }
        if !strays.is_empty() {
            self.actions.push(Action::on_chunks(strays, Change::DropStrays));
        }
        if !deleted.is_empty() {
            let is_discarded = |(slot, spare): &(&u16, &SavedChunk)| {
                spare.is_whole()
                    && !self.layout.slots.contains_key(slot)
                    && !deleted.contains_key(slot)
            };
            let discarded_unlisted = contents.spares.iter().filter(is_discarded).count();
            let chunks = deleted.iter().map(|(&slot, &loses)| (contents.pos(slot), loses));
            let change = Change::DeleteChunks { discarded_unlisted };
            self.actions.push(Action::on_chunks(chunks.collect(), change));
        }
    }

    /// The slots that have lost their entries, once had a chunk, and now get none.
    fn missing(&self, deleted: &BTreeMap<u16, LostContents>) -> Relisted {
        let RegionSurvey { contents, facts, .. } = self.survey;
        let mut relisted = Relisted::default();
        for (slot, facts) in (0..SLOTS).zip(&facts.slots) {
            let has_part = facts.spare != Spare::None;
            let had_a_chunk = has_part || contents.timestamps[usize::from(slot)] != 0;
            let stays_empty =
                !self.layout.slots.contains_key(&slot) && !deleted.contains_key(&slot);
            if facts.own == OwnData::Unlisted && had_a_chunk && stays_empty {
                relisted.missing.push(contents.pos(slot));
                relisted.partly_readable += usize::from(has_part);
            }
        }
        relisted.has_lost_timestamps = contents.timestamps.iter().all(|&timestamp| timestamp == 0);
        relisted
    }

    /// Those of `relisted` whose copy is older than the one that the header had. That shows where a
    /// chunk whose timestamp is no later was saved at a later tick.
    fn stale(&self, relisted: &[u16]) -> Vec<ChunkPos> {
        let contents = &self.survey.contents;
        if relisted.is_empty() || self.survey.has_header_of_another_file {
            return Vec::new();
        }
        let mut saves = Vec::new();
        for (&slot, content) in &self.layout.slots {
            let timestamp = contents.timestamps[usize::from(slot)];
            if let SlotContent::Chunk(chunk) = content
                && chunk.stored_at.is_some()
                && timestamp != 0
            {
                saves.push((timestamp, Reverse(chunk.last_update), slot));
            }
        }
        saves.sort_unstable();
        let mut latest_tick = i64::MIN;
        let mut stale = Vec::new();
        for (_, Reverse(tick), slot) in saves {
            latest_tick = latest_tick.max(tick);
            if latest_tick.saturating_sub(tick) > WRITE_DELAY_TICKS && relisted.contains(&slot) {
                stale.push(contents.pos(slot));
            }
        }
        stale
    }

    /// Removes from each chunk what crashes the game, and makes the changes that were asked for.
    fn edit_chunks(&mut self, file: &RegionFile, is_sound: bool) -> Result<(), RepairError> {
        let RegionSurvey { contents, backups, .. } = self.survey;
        for (&slot, content) in &mut self.layout.slots {
            let SlotContent::Chunk(chunk) = content else { continue };
            let pos = file.pos.map_or(chunk.pos, |region_pos| region_pos.chunk(slot));
            if chunk.condition == Condition::Unchecked {
                let file = file.location.to_string();
                self.remarks.notes.push(Note::FailsChecksum { chunk: pos, file });
            }
            let was_scanned = chunk.stored_at.is_some() && chunk.stored_at == contents.entry(slot);
            if was_scanned && is_sound && !self.sources.requests.edit(pos) {
                continue;
            }
            let nbt = chunk.nbt().map_err(|cause| RepairError::editing_chunk(pos, cause))?;
            let mut edits =
                ChunkEdits::new(pos, contents.pos(slot), nbt, self.sources, self.remarks);
            edits.run(backups.get(&slot), self.now)?;
            if !edits.actions.is_empty() {
                chunk.set_nbt(&edits.nbt);
                self.actions.append(&mut edits.actions);
            }
        }
        Ok(())
    }
}
