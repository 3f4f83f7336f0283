//! From a slot to its NBT.
//!
//! A record is a big-endian u32 length that counts the next byte, a compression byte, and the data:
//! 1 gzip, 2 zlib, 3 none, 4 LZ4, and 128 more when the data is in `c.X.Z.mcc` beside the region.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use super::ahead::ReadAhead;
use super::buffer::SectorBuffer;
use super::game_stream::{bytes_that_the_game_receives, inflate_document};
use super::{BadEntry, ChunkError, Damage, HeaderEntry, Region, SECTOR_BYTES, lz4};
use crate::support::compress::{Inflater, REUSED_BYTES, Wrapper};
use crate::support::lock;

/// The most that a chunk or a `level.dat` may hold, compressed or not.
pub(crate) const MAX_INFLATED_BYTES: usize = 256 << 20;
const EXTERNAL: u8 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Compression {
    Gzip = 1,
    Zlib = 2,
    None = 3,
    Lz4 = 4,
}

impl Compression {
    fn of_byte(byte: u8) -> Result<Self, BadEntry> {
        match byte & !EXTERNAL {
            1 => Ok(Self::Gzip),
            2 => Ok(Self::Zlib),
            3 => Ok(Self::None),
            4 => Ok(Self::Lz4),
            _ => Err(BadEntry::UnknownCompression(byte)),
        }
    }
}

/// A chunk's NBT, not yet checked, and how it was stored.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub nbt: &'a [u8],
    pub entry: HeaderEntry,
    /// The compressed data alone.
    pub stored: &'a [u8],
    pub compression: Compression,
    /// Whether that data is in a file of its own.
    pub is_external: bool,
    /// Whether its entry claims sectors past the end of the file, though its data is all there.
    pub claims_missing_sectors: bool,
}

impl Record<'_> {
    /// 1.7.10 takes any other record for a missing one.
    pub fn is_known_to_the_game(&self) -> bool {
        !self.is_external && matches!(self.compression, Compression::Gzip | Compression::Zlib)
    }

    pub fn storage(&self) -> &'static str {
        if self.is_external {
            return "external file";
        }
        match self.compression {
            Compression::Gzip => "gzip",
            Compression::Zlib => "zlib",
            Compression::None => "none",
            Compression::Lz4 => "LZ4",
        }
    }
}

/// One thread's buffers.
pub(crate) struct RecordReader {
    inflater: Inflater,
    sectors: SectorBuffer,
    ahead: ReadAhead,
    /// Held while a chunk is too large for the reused buffers. Readers that share the lock read
    /// such chunks one at a time, so that memory does not grow with the number of threads.
    large_chunk_lock: Arc<Mutex<()>>,
}

impl RecordReader {
    pub fn new(large_chunk_lock: Arc<Mutex<()>>) -> Self {
        Self {
            inflater: Inflater::default(),
            sectors: SectorBuffer::default(),
            ahead: ReadAhead::default(),
            large_chunk_lock,
        }
    }

    /// Fetches these slots together, to be read next. Their file stays open until the next call,
    /// or until [`RecordReader::forget`].
    pub fn read_ahead(&mut self, region: &Arc<Region>, entries: impl Iterator<Item = HeaderEntry>) {
        self.ahead.fill(region, entries);
    }

    pub fn forget(&mut self) {
        self.ahead.clear();
    }

    /// Hands a slot's record to `use_record`; once more if that fails and a running server has
    /// rewritten the slot meanwhile.
    pub fn read<T>(
        &mut self,
        region: &Region,
        entry: HeaderEntry,
        mut use_record: impl FnMut(Record) -> Result<T, Damage>,
    ) -> Result<T, ChunkError> {
        let mut outcome = self.read_once(region, entry, &mut use_record);
        if outcome.is_err()
            && let Some(rewritten) = region.rewritten(entry)
        {
            self.forget();
            outcome = self.read_once(region, rewritten, &mut use_record);
        }
        outcome.map_err(|damage| region.error(entry, damage))
    }

    /// Hands `use_bytes` what the game's NBT reader would be given for a slot. That is nothing if
    /// the game takes the chunk for missing, and only the start of it if it is damaged.
    pub fn read_as_the_game<T>(
        &mut self,
        region: &Region,
        entry: HeaderEntry,
        use_bytes: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Damage> {
        let mut guard = None;
        let mut before_large = || {
            guard.get_or_insert_with(|| lock(&self.large_chunk_lock));
        };
        let (byte, data) =
            read_stored(region, entry, &self.ahead, &mut self.sectors, &mut before_large)?;
        let wrapper = match byte {
            1 => Wrapper::Gzip,
            2 => Wrapper::Zlib,
            _ => return Ok(use_bytes(&[])),
        };
        if region.lacks_sectors_of(entry) {
            return Ok(use_bytes(&[]));
        }
        Ok(use_bytes(&bytes_that_the_game_receives(wrapper, &data, before_large)))
    }

    /// Whether a slot is stored byte for byte as `other` is, which then stands for it.
    pub fn is_same(&mut self, region: &Region, entry: HeaderEntry, other: &Record) -> bool {
        let is_comparable = !other.is_external && !entry.is_extended();
        is_comparable
            && read_stored(region, entry, &self.ahead, &mut self.sectors, || ())
                .is_ok_and(|(byte, data)| byte == other.compression as u8 && *data == *other.stored)
    }

    /// Whether a slot is stored byte for byte as one of another file is, which `other_reader` reads.
    pub fn is_stored_alike(
        &mut self,
        (region, entry): (&Region, HeaderEntry),
        other_reader: &mut Self,
        (other_region, other_entry): (&Region, HeaderEntry),
    ) -> bool {
        // These may be too large to hold without the lock.
        if entry.is_extended() || other_entry.is_extended() {
            return false;
        }
        let Self { ahead, sectors, .. } = other_reader;
        let other = read_stored(other_region, other_entry, ahead, sectors, || ());
        let own = read_stored(region, entry, &self.ahead, &mut self.sectors, || ());
        matches!((own, other), (Ok(own), Ok(other)) if own == other && own.0 & EXTERNAL == 0)
    }

    pub fn read_once<T>(
        &mut self,
        region: &Region,
        entry: HeaderEntry,
        use_record: impl FnOnce(Record) -> Result<T, Damage>,
    ) -> Result<T, Damage> {
        let mut guard = None;
        let mut before_large = || {
            guard.get_or_insert_with(|| lock(&self.large_chunk_lock));
        };
        let (byte, mut data) =
            read_stored(region, entry, &self.ahead, &mut self.sectors, &mut before_large)?;
        let (compression, is_external) = (Compression::of_byte(byte)?, byte & EXTERNAL != 0);
        if is_external {
            before_large();
            data = read_external(region, entry)?.into();
        }
        let inflater = &mut self.inflater;
        let nbt = match compression {
            Compression::Gzip => inflate_document(inflater, Wrapper::Gzip, &data, before_large)?,
            Compression::Zlib => inflate_document(inflater, Wrapper::Zlib, &data, before_large)?,
            Compression::None => Cow::from(&*data),
            Compression::Lz4 => lz4::inflate(&data, MAX_INFLATED_BYTES, before_large)?.into(),
        };
        use_record(Record {
            nbt: &nbt,
            entry,
            stored: &data,
            compression,
            is_external,
            claims_missing_sectors: region.lacks_sectors_of(entry),
        })
    }
}

/// The compression byte and the data behind it.
fn read_stored<'b>(
    region: &Region,
    entry: HeaderEntry,
    ahead: &'b ReadAhead,
    buffer: &'b mut SectorBuffer,
    before_large: impl FnOnce(),
) -> Result<(u8, Cow<'b, [u8]>), Damage> {
    let wrong = |cause| Err(Damage::Entry(cause));
    let HeaderEntry { first_sector, sector_count, .. } = entry;
    if first_sector < 2 {
        return wrong(BadEntry::InHeader(first_sector));
    }
    if sector_count == 0 {
        return wrong(BadEntry::NoSectors);
    }
    let allotted_bytes = usize::from(sector_count) * SECTOR_BYTES;
    let sectors = match ahead.get(region, entry) {
        Some(sectors) => sectors,
        None => {
            let buffer = buffer.first_mut(allotted_bytes);
            let filled = region.read_at(entry.offset(), buffer)?;
            &buffer[..filled]
        }
    };
    let Some((&[a, b, c, d, scheme], data)) = sectors.split_first_chunk() else {
        return wrong(BadEntry::PastTheEnd(first_sector));
    };
    let length = u32::from_be_bytes([a, b, c, d]);
    let Some(len) = (length as usize).checked_sub(1) else {
        return wrong(BadEntry::NoLength);
    };
    if let Some(data) = data.get(..len) {
        return Ok((scheme, data.into()));
    }
    // The game leaves the length field itself out of its comparison with the sectors, so it accepts
    // a length that runs up to four bytes past them, even at the end of the file.
    let fits_its_sectors = sectors.len() == allotted_bytes && len < allotted_bytes;
    if !fits_its_sectors && !region.reaches(entry.offset() + 4 + u64::from(length)) {
        return wrong(BadEntry::CutOff(length));
    }
    if len >= allotted_bytes && !entry.is_extended() {
        return wrong(BadEntry::Overflows { length, sector_count });
    }
    if len > MAX_INFLATED_BYTES {
        return wrong(BadEntry::TooLarge(length));
    }
    if len > REUSED_BYTES {
        before_large();
    }
    Ok((scheme, region.read_up_to(entry.offset() + 5, len)?.into()))
}

fn read_external(region: &Region, entry: HeaderEntry) -> Result<Vec<u8>, BadEntry> {
    let chunk = region.chunk_pos(entry).ok_or(BadEntry::ExternalUnnamed)?;
    let file = region.location.parent().join(format!("c.{}.{}.mcc", chunk.x, chunk.z));
    file.read(MAX_INFLATED_BYTES).map_err(|cause| BadEntry::External { chunk, cause: cause.into() })
}
