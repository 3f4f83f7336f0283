//! What one region file holds: the chunks that its header lists, and those in its free sectors.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use crate::chunk::{ChunkPos, RegionPos};
use crate::jobs::repair::RepairError;
use crate::jobs::repair::recover::{ChunkRecovery, RecordState, SavedChunk};
use crate::region::{Damage, HeaderEntry, Region, RegionFile, SECTOR_BYTES};
use crate::support::commonest;
use crate::world::Dimension;

pub(super) const SLOTS: u16 = 1024;
const HEADER_BYTES: u64 = 2 * SECTOR_BYTES as u64;

pub(super) struct RegionContents {
    /// `None` for a file that is not there yet.
    pub region: Option<Region>,
    pub has_lost_header: bool,
    /// From the file's name, or else from its chunks.
    pub region_pos: Option<RegionPos>,
    /// The region that most of its chunks say that they are in, if that is another.
    pub own_region_pos: Option<RegionPos>,
    pub listed: BTreeMap<u16, (HeaderEntry, RecordState)>,
    /// By slot. One may outlast the entry of its slot.
    pub timestamps: Vec<u32>,
    /// For each slot, the best copy that is not listed there. Empty until it is searched for.
    pub copies: BTreeMap<u16, SavedChunk>,
    has_searched: bool,
    /// How many records are of a later or foreign format.
    foreign: usize,
}

impl RegionContents {
    /// `None` unless it is a region file of 1.2 to 1.12.
    pub fn of(file: &RegionFile, dimension: &Dimension) -> Result<Option<Self>, RepairError> {
        let name = file.location.name().to_lowercase();
        if name.ends_with(".mcr") || name.ends_with(".linear") {
            return Ok(None);
        }
        let mut contents = Self {
            region: None,
            has_lost_header: false,
            region_pos: file.pos,
            own_region_pos: None,
            listed: BTreeMap::new(),
            timestamps: vec![0; SLOTS.into()],
            copies: BTreeMap::new(),
            has_searched: false,
            foreign: 0,
        };
        if file.location.is_missing() {
            return Ok(Some(contents));
        }
        let failed = |error| RepairError::reading(file.location.path(), error);
        let mut looks_like_a_region = true;
        match Region::open(file) {
            Ok(region) => contents.read_listed(region, dimension).map_err(failed)?,
            Err(error) if matches!(error.damage, Damage::Io(_)) => return Err(error.into()),
            Err(error) => {
                looks_like_a_region = matches!(error.damage, Damage::HeaderCutOff(_));
                contents.region = Some(Region::open_unlisted(file).map_err(failed)?);
                contents.has_lost_header = true;
            }
        }
        if contents.has_lost_header {
            contents.search_free_sectors(dimension)?;
        }
        let readable = contents.listed.values().filter(|(_, state)| state.chunk.is_some());
        let chunks = readable.count() + contents.copies.len();
        let has_known_place = contents.region_pos.is_some() || !contents.listed.is_empty();
        // An archive of a region may hold its records too, but not at the start of a sector.
        let has_chunk_in_place = contents.copies.values().any(|copy| copy.stored_at.is_some());
        let is_ours = (looks_like_a_region || (file.pos.is_some() && has_chunk_in_place))
            && (contents.foreign == 0 || contents.foreign < chunks)
            && has_known_place;
        Ok(if is_ours { Some(contents) } else { None })
    }

    fn read_listed(&mut self, region: Region, dimension: &Dimension) -> io::Result<()> {
        self.has_lost_header = region.entries.is_empty() && region.size_bytes != HEADER_BYTES;
        self.timestamps = Vec::from_iter((0..SLOTS).map(|slot| region.timestamp(slot)));
        let mut recovery = ChunkRecovery::new(dimension);
        let mut own_regions = Vec::new();
        for &entry in &region.entries {
            let state = recovery.read(&region, entry, region.chunk_pos(entry))?;
            self.foreign += usize::from(state.is_foreign);
            let in_slot = state.chunk.iter().filter(|chunk| chunk.pos.slot() == entry.slot);
            own_regions.extend(in_slot.map(|chunk| RegionPos::of(chunk.pos)));
            self.listed.insert(entry.slot, (entry, state));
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

    /// Fills `copies`. Of two for one slot, a whole one wins, then the newer, then the later in
    /// the file.
    pub fn search_free_sectors(&mut self, dimension: &Dimension) -> Result<(), RepairError> {
        let Some(region) = &self.region else { return Ok(()) };
        if self.has_searched {
            return Ok(());
        }
        let mut in_use = BTreeSet::new();
        for (&slot, (entry, state)) in &self.listed {
            if state.chunk.as_ref().is_some_and(|chunk| self.belongs_in(slot, chunk)) {
                in_use.insert(entry.first_sector);
            }
        }
        let failed = |error| RepairError::reading(region.location.path(), error);
        let mut best = BTreeMap::<ChunkPos, SavedChunk>::new();
        let mut keep_if_best = |copy: SavedChunk| {
            let rank = |copy: &SavedChunk| (copy.is_whole(), copy.last_update);
            if best.get(&copy.pos).is_none_or(|known| rank(known) <= rank(&copy)) {
                best.insert(copy.pos, copy);
            }
        };
        let mut recovery = ChunkRecovery::new(dimension);
        let mut foreign = 0;
        for copy in recovery.shifted_chunks(region).map_err(failed)? {
            keep_if_best(copy);
        }
        for entry in region.candidates().filter(|entry| !in_use.contains(&entry.first_sector)) {
            let state = recovery.read_unlisted(region, entry).map_err(failed)?;
            foreign += usize::from(state.is_foreign);
            if let Some(copy) = state.chunk {
                keep_if_best(copy);
            }
        }
        if self.has_lost_header {
            self.foreign = foreign;
            self.settle_region_pos(best.keys().copied().map(RegionPos::of).collect(), best.len());
        }
        best.retain(|&pos, _| Some(RegionPos::of(pos)) == self.region_pos);
        self.copies = best.into_iter().map(|(pos, copy)| (pos.slot(), copy)).collect();
        self.has_searched = true;
        Ok(())
    }

    /// Where a file's name gives no position, its chunks are taken at their word.
    pub fn belongs_in(&self, slot: u16, chunk: &SavedChunk) -> bool {
        let named = self.region.as_ref().and_then(|region| region.pos);
        named.is_none_or(|region_pos| region_pos.chunk(slot) == chunk.pos)
    }

    /// The chunk that a slot is for.
    pub fn pos(&self, slot: u16) -> ChunkPos {
        self.region_pos.unwrap_or_default().chunk(slot)
    }

    /// The bytes that the file has past its last whole sector.
    pub fn odd_bytes(&self) -> usize {
        self.region.as_ref().map_or(0, |region| (region.size_bytes % SECTOR_BYTES as u64) as usize)
    }

    /// The slots that have a timestamp and no entry, and so once had a chunk.
    pub fn emptied_slots(&self) -> impl Iterator<Item = u16> {
        (0..SLOTS).filter(|slot| self.timestamp(*slot) != 0 && !self.listed.contains_key(slot))
    }

    /// The emptied slots that the game has zeroed: as it opens an unaligned file, it writes as many
    /// zeros over the start of the header as the file has odd bytes.
    ///
    /// A slot there that is listed now was saved after that. If one is no newer than an emptied
    /// slot, the game has not opened the file, and something else emptied them.
    pub fn zeroed_slots(&self) -> Vec<u16> {
        let is_overwritten = |slot: &u16| 4 * usize::from(*slot) < self.odd_bytes();
        let emptied = Vec::from_iter(self.emptied_slots().filter(is_overwritten));
        let last_emptied = emptied.iter().map(|&slot| self.timestamp(slot)).max();
        let mut listed = self.listed.range(..(self.odd_bytes() / 4) as u16);
        if listed.all(|(_, (entry, _))| Some(entry.timestamp) > last_emptied) {
            emptied
        } else {
            Vec::new()
        }
    }

    pub fn timestamp(&self, slot: u16) -> u32 {
        self.timestamps[usize::from(slot)]
    }
}
