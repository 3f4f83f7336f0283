//! Listing again the chunks that a header has lost.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::contents::SLOTS;
use super::{RegionRepair, SlotContent, is_newer};
use crate::chunk::ChunkPos;
use crate::finding::Request;
use crate::jobs::repair::NeededToMend;
use crate::jobs::repair::action::{Action, ActionKind, some_of};
use crate::jobs::repair::backup::BackupChunk;
use crate::region::SECTOR_BYTES;
use crate::support::words::count;

/// The game writes a chunk, and so its timestamp, a little after the tick at which it was saved.
const WRITE_DELAY_TICKS: i64 = 1200;

impl RegionRepair<'_> {
    /// The empty slots that nobody emptied on purpose. A lost header does not tell, so then it is
    /// all of them.
    pub(super) fn slots_lost_from_header(&self) -> BTreeSet<u16> {
        if self.contents.has_lost_header {
            (0..SLOTS).collect()
        } else {
            self.contents.zeroed_slots().into_iter().collect()
        }
    }

    /// Decides for such a slot, and adds it to `relisted` if it gets the file's own copy.
    pub(super) fn refill(
        &mut self,
        slot: u16,
        backup: Option<BackupChunk>,
        relisted: &mut Vec<u16>,
    ) {
        let own = self.contents.copies.get(&slot).cloned();
        match (own, backup) {
            (Some(own), backup) if own.is_whole() && !is_newer(backup.as_ref(), &own) => {
                relisted.push(slot);
                self.put(slot, own);
            }
            (Some(own), Some(backup)) if own.is_whole() => {
                self.restore(slot, backup, ", because the file has only an older copy");
            }
            (_, Some(backup)) => self.restore(slot, backup, ", because the file has lost it"),
            (Some(part), None) if self.sources.requests.has(&Request::Salvage) => {
                self.put(slot, part)
            }
            (Some(_), None) => {
                self.needs
                    .insert(Some(self.contents.pos(slot)), NeededToMend::Request(Request::Salvage));
            }
            (None, None) => {}
        }
    }

    pub(super) fn recover_unlisted(&mut self, deleted: &[ChunkPos]) {
        let mut recovered = Vec::new();
        for slot in Vec::from_iter(self.contents.emptied_slots()) {
            let Some(copy) = self.contents.copies.get(&slot).filter(|copy| copy.is_whole()) else {
                continue;
            };
            if !self.slots.contains_key(&slot) && !deleted.contains(&copy.pos) {
                recovered.push(slot);
                self.put(slot, copy.clone());
            }
        }
        if !recovered.is_empty() {
            let positions = self.positions(recovered.iter().copied());
            let what = format!(
                "List {} again ({}).",
                count(recovered.len(), "intact chunk"),
                some_of(&positions)
            );
            let cost =
                format!("Any that was deleted on purpose is back.{}", self.stale(&recovered));
            self.actions.push(Action::new(ActionKind::RelistChunks, what, cost));
        }
    }

    /// Adds the action for a lost header or an unaligned file, ahead of those for its chunks.
    pub(super) fn describe_header(
        &mut self,
        lost: &BTreeSet<u16>,
        relisted: &[u16],
        deleted: &[ChunkPos],
    ) {
        let intact = count(relisted.len(), "intact chunk");
        let mut costs = self.still_missing(lost, deleted) + &self.stale(relisted);
        if !relisted.is_empty() || (self.contents.has_lost_header && !self.slots.is_empty()) {
            costs.insert_str(0, " Any chunk that was deleted on purpose is back.");
        }
        let action = if !self.contents.has_lost_header {
            if self.contents.odd_bytes() == 0 {
                return;
            }
            let padding = count(SECTOR_BYTES - self.contents.odd_bytes(), "byte");
            let mut what = format!("Pad the file with {padding} to a whole number of sectors.");
            if !relisted.is_empty() {
                what += &format!(" List again {intact} whose entries the game has zeroed.");
            }
            let cost = if costs.is_empty() { Action::FREE } else { costs.trim_start() };
            Action::new(ActionKind::PadFile, what, cost)
        } else if !self.slots.is_empty() {
            let what = match relisted.len() {
                0 => "Give the file a new header. It holds no intact chunk of its own.".into(),
                _ => format!("Rebuild the header from the {intact} that the file still holds."),
            };
            Action::new(ActionKind::RebuildHeader, what, costs.trim_start())
        } else if self.sources.requests.has(&Request::DropLost) {
            self.is_laid_out_anew = true;
            let what = "Leave only an empty header in the file, in which no chunk is intact.";
            let cost = format!("The game generates all of its terrain anew.{costs}");
            Action::new(ActionKind::DropChunk, what, cost)
        } else {
            let need = self.needs.values().next().cloned().unwrap_or(NeededToMend::Backup);
            self.needs.insert(None, need);
            return;
        };
        self.actions.insert(0, action);
    }

    /// Sentences on the slots of `lost` that had a chunk and now have none.
    fn still_missing(&self, lost: &BTreeSet<u16>, deleted: &[ChunkPos]) -> String {
        let mut missing = Vec::new();
        let mut partly_readable = 0;
        for &slot in lost {
            let pos = self.contents.pos(slot);
            let has_part = self.contents.copies.contains_key(&slot);
            let had_a_chunk = has_part || self.contents.timestamp(slot) != 0;
            if had_a_chunk && !self.slots.contains_key(&slot) && !deleted.contains(&pos) {
                missing.push(pos);
                partly_readable += usize::from(has_part);
            }
        }
        let mut text = String::new();
        if !missing.is_empty() {
            text += &format!(
                " No intact copy is left of {} ({}), which the game generates anew.",
                count(missing.len(), "chunk"),
                some_of(&missing)
            );
        }
        if partly_readable > 0 {
            text +=
                &format!(" Salvaging in this same repair would keep a part of {partly_readable}.");
        }
        let has_timestamps = self.contents.emptied_slots().next().is_some();
        if self.contents.has_lost_header && !has_timestamps && !self.slots.is_empty() {
            text += " The timestamps are lost too, so nothing shows whether other chunks are gone.";
        }
        text
    }

    /// A sentence on those of `relisted` whose copy is older than the one that the header had: a
    /// chunk whose timestamp is no later was saved at a later tick.
    fn stale(&self, relisted: &[u16]) -> String {
        let mut saves = Vec::new();
        for (&slot, content) in &self.slots {
            if let SlotContent::Chunk(chunk) = content
                && chunk.stored_at.is_some()
                && self.contents.timestamp(slot) != 0
            {
                saves.push((self.contents.timestamp(slot), Reverse(chunk.last_update), slot));
            }
        }
        saves.sort_unstable();
        let mut latest_tick = i64::MIN;
        let mut stale = Vec::new();
        for (_, Reverse(tick), slot) in saves {
            latest_tick = latest_tick.max(tick);
            if latest_tick.saturating_sub(tick) > WRITE_DELAY_TICKS && relisted.contains(&slot) {
                stale.push(slot);
            }
        }
        if stale.is_empty() {
            return String::new();
        }
        format!(
            " Of {} ({}), only a copy older than its timestamp is left.",
            count(stale.len(), "chunk"),
            some_of(&self.positions(stale.iter().copied()))
        )
    }

    /// Data behind a header that lists nothing reads as a lost header. So when the last chunk is
    /// dropped its data goes too, unless an intact chunk lies there.
    pub(super) fn keep_a_header(&mut self) {
        let has_intact_copy = self.contents.copies.values().any(|copy| copy.is_whole());
        self.is_laid_out_anew |= self.slots.is_empty() && !has_intact_copy;
    }

    fn positions(&self, slots: impl Iterator<Item = u16>) -> Vec<ChunkPos> {
        slots.map(|slot| self.contents.pos(slot)).collect()
    }
}
