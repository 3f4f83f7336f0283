//! Writing a region file as the 1.7.10 game lays one out: a new one, or a copy with records added.

use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{Compression, HeaderEntry, SECTOR_BYTES, sectors_for};

/// The most sectors that an entry can count. A larger chunk gets this count, as from Hodgepodge.
const MAX_COUNT: usize = 255;

/// Takes records one at a time, so that only the header is held in memory.
pub(crate) struct RegionWriter<W> {
    out: W,
    locations: [u32; 1024],
    timestamps: [u32; 1024],
    next_sector: usize,
}

impl<W: Write + Seek> RegionWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        Self::after_copy_of(io::empty(), out)
    }

    /// Starts with every byte of `original`, padded to whole sectors, and with a header that lists
    /// nothing. Call [`RegionWriter::list`] for what stays in place.
    pub fn after_copy_of(mut original: impl Read, mut out: W) -> io::Result<Self> {
        let copied = io::copy(&mut original, &mut out)?;
        let sectors = copied.div_ceil(SECTOR_BYTES as u64).max(2);
        write_zeros(&mut out, sectors * SECTOR_BYTES as u64 - copied)?;
        let locations = [0; 1024];
        let timestamps = [0; 1024];
        Ok(Self { out, locations, timestamps, next_sector: sectors as usize })
    }

    /// Lists sectors of the copied file. They must not reach past its padded end.
    pub fn list(&mut self, entry: HeaderEntry) {
        let HeaderEntry { slot, first_sector, sector_count, timestamp } = entry;
        self.locations[usize::from(slot % 1024)] = first_sector << 8 | u32::from(sector_count);
        self.set_timestamp(slot, timestamp);
    }

    /// An empty slot may have one too.
    pub fn set_timestamp(&mut self, slot: u16, timestamp: u32) {
        self.timestamps[usize::from(slot % 1024)] = timestamp;
    }

    pub fn add(
        &mut self,
        slot: u16,
        timestamp: u32,
        compression: Compression,
        data: &[u8],
    ) -> io::Result<()> {
        let [a, b, c, d] = (data.len() as u32 + 1).to_be_bytes();
        self.put(slot, timestamp, [&[a, b, c, d, compression as u8], data], sectors_for(data.len()))
    }

    /// Keeps the sectors of a record that could not be read, whatever they hold.
    pub fn add_raw(&mut self, slot: u16, timestamp: u32, sectors: &[u8]) -> io::Result<()> {
        self.put(slot, timestamp, [sectors, &[]], sectors.len().div_ceil(SECTOR_BYTES).max(1))
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.out.seek(SeekFrom::Start(0))?;
        for table in [self.locations, self.timestamps] {
            self.out.write_all(table.map(u32::to_be_bytes).as_flattened())?;
        }
        self.out.flush()?;
        Ok(self.out)
    }

    fn put(
        &mut self,
        slot: u16,
        timestamp: u32,
        parts: [&[u8]; 2],
        sectors: usize,
    ) -> io::Result<()> {
        let start = self.next_sector;
        if start >= 1 << 24 {
            return Err(io::Error::other("a region file cannot be larger than 64 GiB"));
        }
        let [head, body] = parts;
        self.out.write_all(head)?;
        self.out.write_all(body)?;
        write_zeros(&mut self.out, (sectors * SECTOR_BYTES - head.len() - body.len()) as u64)?;
        self.locations[usize::from(slot % 1024)] = (start << 8 | sectors.min(MAX_COUNT)) as u32;
        self.set_timestamp(slot, timestamp);
        self.next_sector = start + sectors;
        Ok(())
    }
}

fn write_zeros(out: &mut impl Write, bytes: u64) -> io::Result<()> {
    io::copy(&mut io::repeat(0).take(bytes), out).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_added_after_the_padded_copy() {
        let original = vec![7; 3 * SECTOR_BYTES + 100];
        let out = io::Cursor::new(Vec::new());
        let mut writer = RegionWriter::after_copy_of(&original[..], out).unwrap();
        writer.list(HeaderEntry { slot: 0, first_sector: 2, sector_count: 2, timestamp: 0 });
        writer.add(2, 0, Compression::Zlib, b"data").unwrap();
        let file = writer.finish().unwrap().into_inner();
        assert_eq!(file[..12], [0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 4, 1]);
        assert_eq!(file[2 * SECTOR_BYTES..original.len()], original[2 * SECTOR_BYTES..]);
        assert_eq!(file[4 * SECTOR_BYTES..][..9], *b"\0\0\0\x05\x02data");
        assert_eq!(file.len(), 5 * SECTOR_BYTES);
    }
}
