//! Deciding what each slot of one region file will hold, and writing that.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::action::{Action, Mend, age};
use super::backup::{Backup, Offer};
use super::edit::{Remover, relocated};
use super::patch::RegionDraft;
use super::{RepairError, Requests};
use crate::chunk::{BlockNames, ChunkPos, RegionPos};
use crate::finding::Findings;
use crate::jobs::checks::{Unloadable, unloadable};
use crate::region::{
    ChunkError, Compression, Damage, HeaderEntry, Record, RecordReader, Region, RegionFile,
    sectors_for,
};
use crate::support::compress::Deflater;
use crate::support::words::count;
use crate::world::{ChunkReader, Dimension, Parsed, SavedCopy, newest_copies, parse_chunk};

/// Whether the game can load its tags. How they are compressed is mended apart.
pub(super) fn is_loadable(parsed: &Parsed, record: &Record, dimension: &Dimension) -> bool {
    matches!(unloadable(parsed, record, dimension), None | Some(Unloadable::Compression(_)))
}

/// What a slot holds now.
enum State {
    Sound,
    /// With the position that it gives for itself.
    Misplaced(Option<ChunkPos>),
    /// It can be read here, and not by the game.
    Unloadable,
    Damaged,
    /// Another format, which is not ours to mend.
    Foreign,
}

/// What a slot will hold.
enum Content {
    Record {
        region: Arc<Region>,
        entry: HeaderEntry,
        relocates: bool,
    },
    /// Sectors that cannot be read, kept as they are.
    Raw(Arc<Region>, HeaderEntry),
}

/// Mends the files of one dimension.
pub(super) struct Surgeon<'a> {
    pub dimension: &'a Dimension,
    pub requests: &'a Requests,
    pub relocates: bool,
    pub drops_lost: bool,
    pub names: &'a BlockNames,
    /// The world's tick count at its last save.
    pub now: i64,
    pub backups: Vec<(&'a Backup<'a>, &'a Dimension)>,
    pub findings: &'a mut Findings,
}

/// One file, while it is being decided.
struct FilePlan<'a> {
    region: Option<Arc<Region>>,
    /// From the file's name, or else from its chunks.
    home: RegionPos,
    slots: BTreeMap<u16, Content>,
    actions: Vec<Action>,
    /// Searched for when the first is needed.
    copies: Option<BTreeMap<ChunkPos, SavedCopy>>,
    readers: Vec<ChunkReader<'a>>,
}

impl Content {
    fn of(region: &Arc<Region>, entry: HeaderEntry) -> Self {
        Self::Record { region: Arc::clone(region), entry, relocates: false }
    }
}

impl<'a> Surgeon<'a> {
    /// Writes the mended file to `draft`, and returns what was done; nothing if it needs no change.
    pub fn mend(
        &mut self,
        file: &RegionFile,
        draft: &mut RegionDraft,
    ) -> Result<Vec<Action>, RepairError> {
        let mut plan = FilePlan {
            region: None,
            home: file.pos.unwrap_or_default(),
            slots: BTreeMap::new(),
            actions: Vec::new(),
            copies: None,
            readers: self.backups.iter().map(|(_, dimension)| dimension.reader()).collect(),
        };
        match Region::open(file) {
            _ if file.location.is_missing() => {}
            Ok(region) if region.has_lost_its_header() => self.rebuild(region, true, &mut plan),
            Ok(region) => self.examine(region, &mut plan)?,
            Err(error) if matches!(error.damage, Damage::Io(_)) => return Ok(Vec::new()),
            Err(_) => {
                let region = Region::open_unlisted(file)
                    .map_err(|error| ChunkError::of_file(file.location.path(), error))?;
                self.rebuild(region, false, &mut plan);
            }
        }
        if self.requests.restores {
            self.restore_named(&mut plan)?;
        }
        self.write(plan, draft)
    }

    /// Goes through the slots of a file whose header stands.
    fn examine(&mut self, region: Region, plan: &mut FilePlan) -> Result<(), RepairError> {
        let region = plan.region.insert(Arc::new(region)).clone();
        let mut records = RecordReader::new(Arc::default());
        let mut states = Vec::new();
        for &entry in &region.entries {
            let read = records.read_once(&region, entry, |record| {
                let parsed = parse_chunk(record.nbt, region.chunk_pos(entry))?;
                plan.home = RegionPos::of(parsed.chunk.pos());
                self.now = self.now.max(parsed.chunk.last_update);
                Ok(match parsed.own_pos {
                    _ if !is_loadable(&parsed, &record, self.dimension) => State::Unloadable,
                    own if own.unwrap_or_default() != parsed.chunk.pos() => State::Misplaced(own),
                    _ => State::Sound,
                })
            });
            states.push(match read {
                Ok(state) => state,
                Err(Damage::Unsupported(_)) => State::Foreign,
                // A disk that fails now is no reason to give a chunk up.
                Err(damage @ Damage::Io(_)) => return Err(region.error(entry, damage).into()),
                Err(_) => State::Damaged,
            });
        }
        for (&entry, state) in region.entries.iter().zip(states) {
            let source = self.decide(&region, entry, state, plan);
            plan.slots.extend(source.map(|source| (entry.slot, source)));
        }
        if region.entries.iter().any(|&entry| region.overlap(entry).is_some()) {
            let what = "Lay the file out anew, so that no two chunks share sectors.";
            plan.actions.push(Action::new(Mend::SeparateSectors, None, what, Action::FREE));
        }
        Ok(())
    }

    fn decide(
        &mut self,
        region: &Arc<Region>,
        entry: HeaderEntry,
        state: State,
        plan: &mut FilePlan,
    ) -> Option<Content> {
        let pos = plan.home.chunk(entry.slot);
        match state {
            State::Sound => return Some(Content::of(region, entry)),
            State::Foreign => return Some(Content::Raw(Arc::clone(region), entry)),
            State::Misplaced(_) | State::Unloadable | State::Damaged => {}
        }
        let own = self.own_copy(plan, pos).map(|offer| Offer {
            entry: HeaderEntry { timestamp: entry.timestamp, ..offer.entry },
            ..offer
        });
        if let Some(offer) = self.newest(own, plan, pos) {
            return Some(self.restore(offer, pos, plan));
        }
        let mut act =
            |mend, what: String, cost| plan.actions.push(Action::new(mend, Some(pos), what, cost));
        match state {
            State::Misplaced(own) if self.relocates => {
                let own = own.map_or("no position".into(), |own| own.to_string());
                let what = format!(
                    "Move what the slot of chunk {pos} holds from {own} to there, with its tile entities, entities and ticks."
                );
                act(
                    Mend::RelocateChunk,
                    what,
                    "Its terrain may not fit its neighbours', and places that mods saved in their own tags stay as they are.",
                );
                Some(Content::Record { region: Arc::clone(region), entry, relocates: true })
            }
            _ if self.drops_lost => {
                act(
                    Mend::DropChunk,
                    format!("Drop chunk {pos}, of which there is no sound copy."),
                    "All of it is lost: the game generates it anew.",
                );
                None
            }
            State::Damaged => Some(Content::Raw(Arc::clone(region), entry)),
            _ => Some(Content::of(region, entry)),
        }
    }

    /// A lost header says nothing of which slots were emptied on purpose, so backups fill them too.
    fn rebuild(&mut self, region: Region, has_times: bool, plan: &mut FilePlan) {
        let region = plan.region.insert(Arc::new(region)).clone();
        let copies = self.copies(plan).clone();
        if let (None, Some(&first)) = (region.pos, copies.keys().next()) {
            plan.home = RegionPos::of(first);
        }
        self.now = copies.values().map(|copy| copy.last_update).fold(self.now, i64::max);
        let (mut kept, is_placed) = (0, region.pos.is_some() || !copies.is_empty());
        for slot in 0..1024 {
            let pos = plan.home.chunk(slot);
            let own = copies.get(&pos);
            let timestamp = if has_times && own.is_some() { region.timestamp(slot) } else { 0 };
            let newer = |offer: &Offer| {
                own.is_none_or(|own| !own.is_sound || offer.last_update > own.last_update)
            };
            let offer = if is_placed { self.newest(None, plan, pos).filter(newer) } else { None };
            let source = match (offer, own) {
                (Some(offer), _) => self.restore(offer, pos, plan),
                (None, Some(own)) if own.is_sound || !self.drops_lost => {
                    kept += 1;
                    Content::of(&region, HeaderEntry { timestamp, ..own.entry })
                }
                (None, _) => continue,
            };
            plan.slots.insert(slot, source);
        }
        let action = if !plan.slots.is_empty() {
            let what = format!(
                "Rebuild the header from the {} that the file still holds.",
                count(kept, "intact chunk")
            );
            let cost = "Any chunk that is not intact is generated anew, and any that was deleted on purpose is back.";
            Action::new(Mend::RebuildHeader, None, what, cost)
        } else if self.drops_lost {
            Action::new(
                Mend::DropChunk,
                None,
                "Empty the file, in which no chunk is intact.",
                "The game generates all of it anew.",
            )
        } else {
            return;
        };
        plan.actions.insert(0, action);
    }

    /// Takes the chunks that were named from the backups, whatever their slots hold.
    fn restore_named(&mut self, plan: &mut FilePlan) -> Result<(), RepairError> {
        let (requests, home) = (self.requests, plan.home);
        for &pos in requests.chunks.iter().filter(|&&pos| RegionPos::of(pos) == home) {
            let offer = self.newest(None, plan, pos).ok_or(RepairError::NoCopy(pos))?;
            let is_stored_so = plan.region.as_ref().and_then(|region| {
                let (entry, [mut ours, mut theirs]) = (
                    region.entry(pos.slot())?,
                    [(); 2].map(|()| RecordReader::new(Arc::default())),
                );
                theirs
                    .read_once(&offer.region, offer.entry, |new| {
                        ours.read_once(region, entry, |old| Ok(old.nbt == new.nbt))
                    })
                    .ok()
            });
            if is_stored_so != Some(true) {
                plan.actions.retain(|action| action.chunk != Some(pos));
                let source = self.restore(offer, pos, plan);
                plan.slots.insert(pos.slot(), source);
            }
        }
        Ok(())
    }

    fn restore(&self, offer: Offer, pos: ChunkPos, plan: &mut FilePlan) -> Content {
        let what = format!("Restore chunk {pos} from {}.", offer.origin);
        plan.actions.push(Action::new(
            Mend::RestoreChunk,
            Some(pos),
            what,
            age(offer.last_update, self.now) + offer.caveat,
        ));
        Content::of(&offer.region, offer.entry)
    }

    fn copies<'l>(&self, plan: &'l mut FilePlan) -> &'l BTreeMap<ChunkPos, SavedCopy> {
        plan.copies.get_or_insert_with(|| {
            let is_sound =
                |parsed: &Parsed, record: &Record| is_loadable(parsed, record, self.dimension);
            plan.region.as_ref().map(|region| newest_copies(region, is_sound)).unwrap_or_default()
        })
    }

    fn own_copy(&self, plan: &mut FilePlan, pos: ChunkPos) -> Option<Offer> {
        let SavedCopy { entry, last_update, .. } =
            *self.copies(plan).get(&pos).filter(|copy| copy.is_sound)?;
        let origin = "a copy elsewhere in the file".into();
        Some(Offer { region: plan.region.clone()?, entry, last_update, origin, caveat: "" })
    }

    /// The newest of `own` and the backups' copies; of equals, the first.
    fn newest(&mut self, own: Option<Offer>, plan: &mut FilePlan, pos: ChunkPos) -> Option<Offer> {
        let backups = self.backups.iter().zip(&mut plan.readers);
        let offers = backups.filter_map(|((backup, _), reader)| {
            backup.offer(reader, self.dimension, pos, self.findings)
        });
        own.into_iter().chain(offers).min_by_key(|offer| Reverse(offer.last_update))
    }

    /// Whether a chunk needs an edit shows only as it is read, so the file is written either way.
    fn write(&self, plan: FilePlan, draft: &mut RegionDraft) -> Result<Vec<Action>, RepairError> {
        let FilePlan { home, slots, mut actions, .. } = plan;
        let (mut records, mut deflater) = (RecordReader::new(Arc::default()), Deflater::default());
        let mut oversized = Vec::new();
        for (slot, source) in slots {
            let (region, entry, relocates) = match source {
                Content::Record { region, entry, relocates } => (region, entry, relocates),
                Content::Raw(region, entry) => {
                    let sectors = region
                        .raw_sectors(entry)
                        .map_err(|error| region.error(entry, error.into()))?;
                    draft.add_raw(slot, entry.timestamp, &sectors)?;
                    continue;
                }
            };
            let pos = home.chunk(slot);
            let written = records.read_once(&region, entry, |record| {
                let nbt = self.edit(&record, region.pos.map(|_| pos), relocates, &mut actions)?;
                let (compression, data) = match &nbt {
                    Some(nbt) => (Compression::Zlib, deflater.zlib(nbt)),
                    None => (record.compression, record.stored),
                };
                oversized.extend((sectors_for(data.len()) > 255).then_some(pos));
                Ok(draft.add(
                    slot,
                    entry.timestamp,
                    compression,
                    data,
                    nbt.as_deref().unwrap_or(record.nbt),
                ))
            });
            written.map_err(|damage| region.error(entry, damage))??;
        }
        if !actions.is_empty() {
            let keep = |pos| {
                let what = format!("Keep chunk {pos} at its size of 256 sectors or more.");
                Action::new(
                    Mend::KeepOversized,
                    Some(pos),
                    what,
                    "The server needs Hodgepodge to load and save it.",
                )
            };
            actions.extend(oversized.into_iter().map(keep));
        }
        Ok(actions)
    }

    /// The NBT to store anew; `None` if the record can stay as it is.
    fn edit(
        &self,
        record: &Record,
        pos: Option<ChunkPos>,
        relocates: bool,
        actions: &mut Vec<Action>,
    ) -> Result<Option<Vec<u8>>, Damage> {
        let moved = if relocates {
            Some(relocated(&parse_chunk(record.nbt, pos)?, record.nbt))
        } else {
            None
        };
        let nbt = moved.as_deref().unwrap_or(record.nbt);
        let parsed = parse_chunk(nbt, pos)?;
        let is_unknown_to_the_game = !record.is_known_to_the_game();
        if is_unknown_to_the_game {
            let pos = parsed.chunk.pos();
            let what =
                format!("Store chunk {pos} as zlib; its compression was {}.", record.storage());
            actions.push(Action::new(Mend::Recompress, Some(pos), what, Action::FREE));
        }
        Ok(match Remover::run(&parsed, nbt, self.requests, self.names) {
            Some((edited, removals)) => {
                actions.extend(removals);
                Some(edited)
            }
            None => (relocates || is_unknown_to_the_game).then(|| nbt.to_vec()),
        })
    }
}
