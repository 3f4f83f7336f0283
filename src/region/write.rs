//! Writing a region file as the 1.7.10 game lays one out.

use std::io::{self, Seek, SeekFrom, Write};

use super::{Compression, SECTOR_BYTES, sectors_for};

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
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[0; 2 * SECTOR_BYTES])?;
        Ok(Self { out, locations: [0; 1024], timestamps: [0; 1024], next_sector: 2 })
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
        if self.next_sector >= 1 << 24 {
            return Err(io::Error::other("a region file cannot be larger than 64 GiB"));
        }
        let slot = usize::from(slot % 1024);
        self.locations[slot] = (self.next_sector << 8 | sectors.min(MAX_COUNT)) as u32;
        self.timestamps[slot] = timestamp;
        self.next_sector += sectors;
        parts.iter().try_for_each(|part| self.out.write_all(part))?;
        self.out.write_all(
            &[0; SECTOR_BYTES][..sectors * SECTOR_BYTES - parts[0].len() - parts[1].len()],
        )
    }
}
