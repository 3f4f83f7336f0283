//! A region file's header.
//!
//! Sector 0 has a big-endian u32 for each of 1,024 slots, `first sector << 8 | sector count`, with
//! 0 for an absent chunk. Sector 1 has their timestamps.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{ChunkError, Damage, MAX_INFLATED_BYTES};
use crate::chunk::{ChunkPos, RegionPos};
use crate::store::{OpenFile, StorePath, sniff};

pub(crate) const SECTOR_BYTES: usize = 4096;
const HEADER_BYTES: usize = 2 * SECTOR_BYTES;
/// No real region is a gibibyte long; random bytes point further than that.
const PLAUSIBLE_SECTORS: u32 = 1 << 18;

/// The sectors that the game gives to this much compressed data. An exact fit gets one to spare.
pub(crate) fn sectors_for(stored_bytes: usize) -> usize {
    (stored_bytes + 5) / SECTOR_BYTES + 1
}

#[derive(Clone, Debug)]
pub(crate) struct RegionFile {
    pub location: StorePath,
    /// From a name of the form `r.X.Z.mca`.
    pub pos: Option<RegionPos>,
    pub size_bytes: u64,
}

pub(crate) struct Region {
    pub location: StorePath,
    /// From the file's name.
    pub pos: Option<RegionPos>,
    pub size_bytes: u64,
    /// The slots that are in use, in order.
    pub entries: Vec<HeaderEntry>,
    /// The slots that have a timestamp and no location, in order: they once had a chunk.
    pub vacated_slots: Vec<u16>,
    /// Each slot that shares sectors, with one that it shares them with.
    overlaps: FxHashMap<u16, HeaderEntry>,
    contents: OpenFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HeaderEntry {
    pub slot: u16,
    pub first_sector: u32,
    pub sector_count: u8,
    pub timestamp: u32,
}

impl HeaderEntry {
    fn new(slot: u16, location: [u8; 4], timestamp: [u8; 4]) -> Option<Self> {
        let location = u32::from_be_bytes(location);
        let timestamp = u32::from_be_bytes(timestamp);
        (location != 0).then_some(Self {
            slot,
            first_sector: location >> 8,
            sector_count: location as u8,
            timestamp,
        })
    }

    pub fn offset(self) -> u64 {
        u64::from(self.first_sector) * SECTOR_BYTES as u64
    }

    /// Hodgepodge and Crucible give a larger chunk this count, and rely on its length field.
    pub fn is_extended(self) -> bool {
        self.sector_count == u8::MAX
    }
}

impl Region {
    pub fn open(file: &RegionFile) -> Result<Self, ChunkError> {
        let read = || {
            let mut region = Self::open_unlisted(file)?;
            region.read_header()?;
            Ok::<_, Damage>(region)
        };
        read().map_err(|damage| ChunkError::of_file(file.location.path(), damage))
    }

    /// Opens a file as if its header listed nothing, to search its sectors.
    pub fn open_unlisted(file: &RegionFile) -> io::Result<Self> {
        let contents = file.location.open()?;
        let size_bytes = contents.size_bytes()?;
        Ok(Self {
            location: file.location.clone(),
            pos: file.pos,
            size_bytes,
            entries: Vec::new(),
            vacated_slots: Vec::new(),
            overlaps: FxHashMap::default(),
            contents,
        })
    }

    fn read_header(&mut self) -> Result<(), Damage> {
        let mut header = [0; HEADER_BYTES];
        let len = self.read_at(0, &mut header)?;
        let (locations, timestamps) = header.as_chunks().0.split_at(1024);
        for ((slot, &location), &timestamp) in (0..).zip(locations).zip(timestamps) {
            if let Some(entry) = HeaderEntry::new(slot, location, timestamp) {
                self.entries.push(entry);
            } else if timestamp != [0; 4] {
                self.vacated_slots.push(slot);
            }
        }
        self.check_plausible(&header[..len])?;
        self.overlaps = self.find_overlaps();
        Ok(())
    }

    fn check_plausible(&self, header: &[u8]) -> Result<(), Damage> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let none_inside = !self.entries.iter().any(|&entry| self.starts_inside(entry));
        let plausible = self.entries.iter().filter(|entry| entry.first_sector < PLAUSIBLE_SECTORS);
        let mostly_nonsense = 2 * plausible.count() < self.entries.len();
        if let Some(format) = sniff::recognise(header)
            && (mostly_nonsense || none_inside)
        {
            Err(Damage::NotARegion(format))
        } else if mostly_nonsense && none_inside {
            Err(Damage::NotARegion("other binary data"))
        } else if header.len() < HEADER_BYTES {
            Err(Damage::HeaderCutOff(header.len()))
        } else {
            Ok(())
        }
    }

    fn starts_inside(&self, entry: HeaderEntry) -> bool {
        entry.first_sector >= 2 && entry.offset() < self.size_bytes
    }

    /// Whether it has data, and a header that lists none of it. The game never leaves such a file.
    pub fn has_lost_its_header(&self) -> bool {
        self.entries.is_empty() && self.size_bytes > HEADER_BYTES as u64
    }

    /// The bytes that the file has past its last whole sector.
    pub fn odd_bytes(&self) -> usize {
        (self.size_bytes % SECTOR_BYTES as u64) as usize
    }

    /// The vacated slots that the game has zeroed: as it opens an unaligned file, it writes as many
    /// zeros over the start of the header as the file has odd bytes.
    ///
    /// A slot there that is listed now was saved after that. If one is no newer than a vacated
    /// slot, the game has not opened the file, and something else emptied them.
    pub fn zeroed_slots(&self) -> &[u16] {
        let odd_bytes = self.odd_bytes();
        let end = self.vacated_slots.partition_point(|&slot| 4 * usize::from(slot) < odd_bytes);
        let vacated = &self.vacated_slots[..end];
        let last_vacated = vacated.iter().map(|&slot| self.timestamp(slot)).max();
        let mut listed =
            self.entries.iter().filter(|entry| usize::from(entry.slot) < odd_bytes / 4);
        if listed.all(|entry| Some(entry.timestamp) > last_vacated) { vacated } else { &[] }
    }

    pub fn entry(&self, slot: u16) -> Option<HeaderEntry> {
        let index = self.entries.binary_search_by_key(&slot, |entry| entry.slot).ok()?;
        Some(self.entries[index])
    }

    /// The position that the file's name gives to a slot.
    pub fn chunk_pos(&self, entry: HeaderEntry) -> Option<ChunkPos> {
        self.pos.map(|pos| pos.chunk(entry.slot))
    }

    pub fn error(&self, entry: HeaderEntry, damage: Damage) -> ChunkError {
        ChunkError::of_slot(self.location.path(), self.chunk_pos(entry), entry.slot, damage)
    }

    /// The slot's entry, if a running server has changed it since the header was read.
    pub fn rewritten(&self, entry: HeaderEntry) -> Option<HeaderEntry> {
        let word =
            |sector: u64| self.word_at(sector * SECTOR_BYTES as u64 + 4 * u64::from(entry.slot));
        HeaderEntry::new(entry.slot, word(0)?, word(1)?).filter(|&now| now != entry)
    }

    /// Whether the file reaches `end`. It may have grown since it was opened.
    pub fn reaches(&self, end: u64) -> bool {
        end <= self.size_bytes || self.contents.size_bytes().is_ok_and(|now| end <= now)
    }

    /// Whether the file ends before the last of the sectors that an entry claims has begun.
    pub fn lacks_sectors_of(&self, entry: HeaderEntry) -> bool {
        let last_sector = u64::from(entry.sector_count.saturating_sub(1));
        !self.reaches(entry.offset() + last_sector * SECTOR_BYTES as u64 + 1)
    }

    /// The sectors that a chunk occupies.
    pub fn sector_count(&self, entry: HeaderEntry) -> u32 {
        let by_length = || {
            let bytes = u64::from(u32::from_be_bytes(self.word_at(entry.offset())?)) + 4;
            self.reaches(entry.offset() + bytes).then(|| bytes.div_ceil(SECTOR_BYTES as u64) as u32)
        };
        let listed = entry.sector_count.into();
        if entry.is_extended() { by_length().unwrap_or(0).max(listed) } else { listed }
    }

    /// The runs of sectors that chunks occupy within the file, in order, as start and end.
    pub fn extents(&self) -> Vec<(u32, u32, HeaderEntry)> {
        let inside = self.entries.iter().filter(|&&entry| self.starts_inside(entry));
        let mut extents: Vec<_> = inside
            .map(|&entry| {
                (entry.first_sector, entry.first_sector + self.sector_count(entry), entry)
            })
            .collect();
        extents.retain(|&(start, end, _)| start < end);
        extents.sort_unstable_by_key(|&(start, _, entry)| (start, entry.slot));
        extents
    }

    /// The time of a slot, which may outlast its entry.
    pub fn timestamp(&self, slot: u16) -> u32 {
        self.word_at(SECTOR_BYTES as u64 + 4 * u64::from(slot)).map_or(0, u32::from_be_bytes)
    }

    /// As much of an entry's sectors as the file has; nothing if they start outside its body.
    pub fn raw_sectors(&self, entry: HeaderEntry) -> io::Result<Vec<u8>> {
        let sectors = if self.starts_inside(entry) { self.sector_count(entry) as usize } else { 0 };
        let len = (sectors * SECTOR_BYTES).min(MAX_INFLATED_BYTES + 2 * SECTOR_BYTES);
        self.read_up_to(entry.offset(), len)
    }

    /// A chunk that shares sectors with this one.
    pub fn overlap(&self, entry: HeaderEntry) -> Option<HeaderEntry> {
        self.overlaps.get(&entry.slot).copied()
    }

    fn find_overlaps(&self) -> FxHashMap<u16, HeaderEntry> {
        let mut overlaps = FxHashMap::default();
        let mut furthest: Option<(u32, HeaderEntry)> = None;
        for (start, end, entry) in self.extents() {
            if let Some((reach, other)) = furthest
                && start < reach
            {
                overlaps.entry(other.slot).or_insert(entry);
                overlaps.insert(entry.slot, other);
            }
            if furthest.is_none_or(|(reach, _)| end > reach) {
                furthest = Some((end, entry));
            }
        }
        overlaps
    }

    /// An entry for each sector that starts like a record, whatever the header says.
    /// Their slots are not known, and are given as 0.
    pub fn candidates(&self) -> impl Iterator<Item = HeaderEntry> {
        self.candidates_among(2..self.end_sector())
    }

    /// Those of [`Region::candidates`] that lie outside the sectors of every listed chunk.
    pub fn free_candidates(&self) -> impl Iterator<Item = HeaderEntry> {
        self.free_sectors().into_iter().flat_map(|gap| self.candidates_among(gap))
    }

    /// The runs of sectors that no listed chunk has. Some may be empty.
    pub fn free_sectors(&self) -> Vec<Range<u32>> {
        let mut gaps = Vec::new();
        let mut next_free = 2;
        for (start, end, _) in self.extents() {
            gaps.push(next_free..start);
            next_free = next_free.max(end);
        }
        gaps.push(next_free..self.end_sector());
        gaps
    }

    /// The first sector past the file, or past what an entry can point at.
    fn end_sector(&self) -> u32 {
        self.size_bytes.div_ceil(SECTOR_BYTES as u64).min(1 << 24) as u32
    }

    fn candidates_among(&self, sectors: Range<u32>) -> impl Iterator<Item = HeaderEntry> {
        sectors.filter_map(|first_sector| {
            let entry = HeaderEntry { slot: 0, first_sector, sector_count: 0, timestamp: 0 };
            let mut head = [0; 6];
            self.read_at(entry.offset(), &mut head).ok()?;
            let [a, b, c, d, scheme, first] = head;
            let sectors =
                (u64::from(u32::from_be_bytes([a, b, c, d])) + 4).div_ceil(SECTOR_BYTES as u64);
            let is_record =
                matches!((scheme, first), (1, 0x1f) | (2, 0x78) | (3, 0x0a) | (4, b'L'));
            is_record.then_some(HeaderEntry { sector_count: sectors.min(255) as u8, ..entry })
        })
    }

    /// Fills `buffer`, or as much of it as the file has.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.contents.fill(offset, buffer)
    }

    /// `len` bytes, or as many of them as the file has.
    pub fn read_up_to(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        self.contents.read_up_to(offset, len)
    }

    fn word_at(&self, offset: u64) -> Option<[u8; 4]> {
        let mut word = [0; 4];
        matches!(self.read_at(offset, &mut word), Ok(4)).then_some(word)
    }
}
