//! A region file's header.
//!
//! Sector 0 has a big-endian u32 for each of 1,024 slots, `first sector << 8 | sector count`, with 0
//! for an absent chunk. Sector 1 has their timestamps.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

use super::{ChunkError, Fault};
use crate::chunk::{ChunkPos, RegionPos};
use crate::store::sniff;

pub(crate) const SECTOR_BYTES: usize = 4096;
const HEADER_BYTES: usize = 2 * SECTOR_BYTES;
/// No real region is a gibibyte long; random bytes point further than that.
const PLAUSIBLE_SECTORS: u32 = 1 << 18;

#[derive(Clone, Debug)]
pub(crate) struct RegionFile {
    pub path: PathBuf,
    /// From a name of the form `r.X.Z.mca`.
    pub pos: Option<RegionPos>,
    pub size_bytes: u64,
}

pub(crate) struct Region {
    pub path: PathBuf,
    /// From the file's name.
    pub pos: Option<RegionPos>,
    pub size_bytes: u64,
    /// The slots that are in use, in order.
    pub entries: Vec<Entry>,
    source: File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub slot: u16,
    pub first_sector: u32,
    pub sector_count: u8,
    pub timestamp: u32,
}

impl Entry {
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
        Self::read_header(&file.path, file.pos)
            .map_err(|fault| ChunkError::of_file(&file.path, fault))
    }

    fn read_header(path: &Path, pos: Option<RegionPos>) -> Result<Self, Fault> {
        let source = File::open(path)?;
        let size_bytes = source.metadata()?.len();
        let mut region =
            Self { path: path.to_owned(), pos, size_bytes, entries: Vec::new(), source };
        let mut header = [0; HEADER_BYTES];
        let len = region.read_at(0, &mut header)?;
        let (locations, timestamps) = header.as_chunks().0.split_at(1024);
        let slots = (0..).zip(locations).zip(timestamps);
        region.entries = slots
            .filter_map(|((slot, &location), &time)| Entry::new(slot, location, time))
            .collect();

        let count = |within: &dyn Fn(&Entry) -> bool| {
            region.entries.iter().filter(|entry| within(entry)).count()
        };
        let inside = count(&|entry| entry.first_sector >= 2 && entry.offset() < size_bytes);
        let plausible = count(&|entry| entry.first_sector < PLAUSIBLE_SECTORS);
        let mostly_nonsense = 2 * plausible < region.entries.len();
        match sniff::recognise(&header[..len]) {
            _ if region.entries.is_empty() => Ok(region),
            Some(format) if mostly_nonsense || inside == 0 => Err(Fault::NotARegion(format.into())),
            None if mostly_nonsense && inside == 0 => {
                Err(Fault::NotARegion("other binary data".into()))
            }
            _ if len < HEADER_BYTES => Err(Fault::NotARegion(format!(
                "cut off after {len} bytes, inside the header of 8,192"
            ))),
            _ => Ok(region),
        }
    }

    pub fn entry(&self, slot: u16) -> Option<Entry> {
        let index = self.entries.binary_search_by_key(&slot, |entry| entry.slot).ok()?;
        Some(self.entries[index])
    }

    /// The position that the file's name gives to a slot.
    pub fn chunk_pos(&self, entry: Entry) -> Option<ChunkPos> {
        self.pos.map(|pos| pos.chunk(entry.slot))
    }

    pub fn error(&self, entry: Entry, fault: Fault) -> ChunkError {
        ChunkError::of_slot(&self.path, self.chunk_pos(entry), entry.slot, fault)
    }

    /// The slot's entry, if a running server has changed it since the header was read.
    pub fn rewritten(&self, entry: Entry) -> Option<Entry> {
        let word =
            |sector: u64| self.word_at(sector * SECTOR_BYTES as u64 + 4 * u64::from(entry.slot));
        Entry::new(entry.slot, word(0)?, word(1)?).filter(|&now| now != entry)
    }

    /// Whether the file reaches `end`. It may have grown since it was opened.
    pub fn reaches(&self, end: u64) -> bool {
        end <= self.size_bytes || self.source.metadata().is_ok_and(|now| end <= now.len())
    }

    /// The sectors that a chunk occupies.
    pub fn sector_count(&self, entry: Entry) -> u32 {
        let by_length = || {
            let bytes = u64::from(u32::from_be_bytes(self.word_at(entry.offset())?)) + 4;
            self.reaches(entry.offset() + bytes).then(|| bytes.div_ceil(SECTOR_BYTES as u64) as u32)
        };
        entry.is_extended().then(by_length).flatten().unwrap_or(0).max(entry.sector_count.into())
    }

    /// The runs of sectors that chunks occupy within the file, in order, as start and end.
    pub fn extents(&self) -> Vec<(u32, u32, Entry)> {
        let inside = self
            .entries
            .iter()
            .filter(|entry| entry.first_sector >= 2 && entry.offset() < self.size_bytes);
        let mut extents: Vec<_> = inside
            .map(|&entry| {
                (entry.first_sector, entry.first_sector + self.sector_count(entry), entry)
            })
            .collect();
        extents.retain(|&(start, end, _)| start < end);
        extents.sort_by_key(|&(start, _, entry)| (start, entry.slot));
        extents
    }

    /// Pairs of chunks that share sectors. Every chunk that shares any is in a pair.
    pub fn overlaps(&self) -> Vec<[Entry; 2]> {
        let mut pairs = Vec::new();
        let mut furthest: Option<(u32, Entry)> = None;
        for (start, end, entry) in self.extents() {
            pairs.extend(
                furthest.filter(|&(reach, _)| start < reach).map(|(_, other)| [other, entry]),
            );
            if furthest.is_none_or(|(reach, _)| end > reach) {
                furthest = Some((end, entry));
            }
        }
        pairs
    }

    /// Fills `buffer`, or as much of it as the file has.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.source.read_at(offset + filled as u64, &mut buffer[filled..]) {
                Ok(0) => break,
                Ok(len) => filled += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    fn word_at(&self, offset: u64) -> Option<[u8; 4]> {
        let mut word = [0; 4];
        matches!(self.read_at(offset, &mut word), Ok(4)).then_some(word)
    }
}
