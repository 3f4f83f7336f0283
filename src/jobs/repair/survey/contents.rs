//! What one region file holds: the chunks that its header lists, and those in its free sectors.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use crate::chunk::{ChunkPos, RegionPos};
use crate::jobs::repair::decide::region::HeaderState;
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::recover::{ChunkRecovery, RecordState, SavedChunk};
use crate::region::{Damage, HeaderEntry, Region, RegionFile, SECTOR_BYTES, SLOTS};
use crate::support::commonest;
use crate::world::Dimension;

const HEADER_BYTES: u64 = 2 * SECTOR_BYTES as u64;

pub struct RegionContents {
    /// `None` for a file that is not there yet.
    pub region: Option<Region>,
    pub header: HeaderState,
    /// From the file's name, or else from its chunks.
    pub region_pos: Option<RegionPos>,
    /// The region that most of its chunks say that they are in, if that is another.
    pub own_region_pos: Option<RegionPos>,
    /// The slots whose records were read. The others are known to be sound, or are empty.
    pub records: BTreeMap<u16, RecordState>,
    /// By slot. A timestamp may outlast the entry of its slot.
    pub timestamps: Vec<u32>,
    /// For each slot, the best copy that is not listed there. Empty until it is searched for.
    pub spares: BTreeMap<u16, SavedChunk>,
    has_searched: bool,
    /// How many records are of a later or foreign format.
    foreign: usize,
}

impl RegionContents {
    /// Reads the header, and the listed records that `should_read` picks. Returns `None` for a file
    /// that must never be rewritten: one of another format, or no region outside a world.
    pub fn of(
        file: &RegionFile,
        dimension: &Dimension,
        should_read: impl Fn(u16) -> bool,
    ) -> Result<Option<Self>, RepairError> {
        let name = file.location.name().to_lowercase();
        if name.ends_with(".mcr") || name.ends_with(".linear") {
            return Ok(None);
        }
        let mut contents = Self {
            region: None,
            header: HeaderState::Present,
            region_pos: file.pos,
            own_region_pos: None,
            records: BTreeMap::new(),
            timestamps: vec![0; SLOTS.into()],
            spares: BTreeMap::new(),
            has_searched: false,
            foreign: 0,
        };
        if file.location.is_missing() {
            return Ok(Some(contents));
        }
        let failed = |error| RepairError::reading(file.location.path(), error);
        match Region::open(file) {
            Ok(region) => contents.read_listed(region, dimension, should_read).map_err(failed)?,
            Err(error) if matches!(error.damage, Damage::Io(_)) => return Err(error.into()),
            Err(error) => {
                contents.region = Some(Region::open_unlisted(file).map_err(failed)?);
                contents.header = match error.damage {
                    Damage::HeaderCutOff(_) => HeaderState::Lost,
                    _ => HeaderState::OtherData,
                };
            }
        }
        if contents.header != HeaderState::Present {
            contents.search_free_sectors(dimension)?;
        }
        // An archive of a region may hold its records too, but not at the start of a sector.
        let has_chunk_in_place = contents.spares.values().any(|spare| spare.stored_at.is_some());
        if contents.header == HeaderState::OtherData && !has_chunk_in_place {
            contents.spares.clear();
            if dimension.world().is_none() || dimension.is_loose() {
                return Ok(None);
            }
        } else if contents.header == HeaderState::OtherData {
            contents.header = HeaderState::Lost;
        }
        let readable = contents.records.values().filter(|record| record.chunk.is_some());
        let is_foreign =
            contents.foreign > 0 && contents.foreign >= readable.count() + contents.spares.len();
        let has_known_place = contents.region_pos.is_some() || !contents.records.is_empty();
        Ok(if has_known_place && !is_foreign { Some(contents) } else { None })
    }

    fn read_listed(
        &mut self,
        region: Region,
        dimension: &Dimension,
        should_read: impl Fn(u16) -> bool,
    ) -> io::Result<()> {
        if region.entries.is_empty() && region.size_bytes != HEADER_BYTES {
            self.header = HeaderState::Lost;
        }
        for &slot in &region.vacated_slots {
            self.timestamps[usize::from(slot)] = region.timestamp(slot);
        }
        let mut recovery = ChunkRecovery::new(dimension);
        let mut own_regions = Vec::new();
        for &entry in &region.entries {
            self.timestamps[usize::from(entry.slot)] = entry.timestamp;
            if !should_read(entry.slot) {
                continue;
            }
            let record = recovery.read(&region, entry, region.chunk_pos(entry))?;
            self.foreign += usize::from(record.is_foreign);
            let in_slot = record.chunk.iter().filter(|chunk| chunk.pos.slot() == entry.slot);
            own_regions.extend(in_slot.map(|chunk| RegionPos::of(chunk.pos)));
            self.records.insert(entry.slot, record);
        }
        self.settle_region_pos(own_regions, region.entries.len());
        self.region = Some(region);
        Ok(())
    }

    /// `own_regions` has the region of each chunk that says where it is, out of `total` chunks.
    fn settle_region_pos(&mut self, own_regions: Vec<RegionPos>, total: usize) {
        let Some((commonest, count)) = commonest(own_regions.into_iter()).next() else { return };
        if *self.region_pos.get_or_insert(commonest) != commonest && 2 * count as usize > total {
            self.own_region_pos = Some(commonest);
        }
    }

    /// Fills `spares`. Of two for one slot, a whole one wins, then the newer, then the later in
    /// the file.
    pub fn search_free_sectors(&mut self, dimension: &Dimension) -> Result<(), RepairError> {
        let Some(region) = &self.region else { return Ok(()) };
        if self.has_searched {
            return Ok(());
        }
        let is_in_place = |entry: &&HeaderEntry| match self.records.get(&entry.slot) {
            Some(record) => record.chunk.as_ref().is_some_and(|it| self.belongs_in(entry.slot, it)),
            None => true,
        };
        let in_place = region.entries.iter().filter(is_in_place);
        let in_use = BTreeSet::from_iter(in_place.map(|entry| entry.first_sector));
        let failed = |error| RepairError::reading(region.location.path(), error);
        let mut best = BTreeMap::<ChunkPos, SavedChunk>::new();
        let mut keep_if_best = |spare: SavedChunk| {
            let rank = |spare: &SavedChunk| (spare.is_whole(), spare.last_update);
            if best.get(&spare.pos).is_none_or(|known| rank(known) <= rank(&spare)) {
                best.insert(spare.pos, spare);
            }
        };
        let mut recovery = ChunkRecovery::new(dimension);
        // Records were left unread only if all are sound. Then none has shifted, and none of those
        // that are listed is a spare.
        let is_sound = self.records.len() < region.entries.len();
        let candidates = if is_sound {
            Vec::from_iter(region.free_candidates())
        } else {
            recovery
                .shifted_chunks(region)
                .map_err(failed)?
                .into_iter()
                .for_each(&mut keep_if_best);
            Vec::from_iter(region.candidates().filter(|it| !in_use.contains(&it.first_sector)))
        };
        let mut foreign = 0;
        for entry in candidates {
            let record = recovery.read_unlisted(region, entry).map_err(failed)?;
            foreign += usize::from(record.is_foreign);
            record.chunk.into_iter().for_each(&mut keep_if_best);
        }
        if self.header != HeaderState::Present {
            self.foreign = foreign;
            self.settle_region_pos(best.keys().copied().map(RegionPos::of).collect(), best.len());
        }
        best.retain(|&pos, _| Some(RegionPos::of(pos)) == self.region_pos);
        self.spares = best.into_iter().map(|(pos, spare)| (pos.slot(), spare)).collect();
        self.has_searched = true;
        Ok(())
    }

    /// Where a file's name gives no position, its chunks are taken at their word.
    pub fn belongs_in(&self, slot: u16, chunk: &SavedChunk) -> bool {
        let named = self.region.as_ref().and_then(|region| region.pos);
        named.is_none_or(|region_pos| region_pos.chunk(slot) == chunk.pos)
    }

    pub fn entry(&self, slot: u16) -> Option<HeaderEntry> {
        self.region.as_ref()?.entry(slot)
    }

    /// The chunk that was read from a slot, whichever chunk that is.
    pub fn chunk(&self, slot: u16) -> Option<&SavedChunk> {
        self.records.get(&slot)?.chunk.as_ref()
    }

    /// The chunk that a slot is for.
    pub fn pos(&self, slot: u16) -> ChunkPos {
        self.region_pos.unwrap_or_default().chunk(slot)
    }
}
