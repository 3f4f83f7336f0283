//! From a slot to its NBT.
//!
//! A record is a big-endian u32 length that counts the next byte, a compression byte, and the data:
//! 1 gzip, 2 zlib, 3 none, 4 LZ4, and 128 more when the data is in `c.X.Z.mcc` beside the region.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::{ChunkError, Entry, Fault, Region, SECTOR_BYTES, lz4};
use crate::support::compress::{Inflater, REUSED_BYTES, Wrapper};
use crate::support::lock;

/// The most that a chunk or a `level.dat` may hold, compressed or not.
pub(crate) const MAX_INFLATED_BYTES: usize = 256 << 20;
const EXTERNAL: u8 = 128;

/// A chunk's NBT, not yet checked, and how it was stored.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub nbt: &'a [u8],
    pub entry: Entry,
    /// The compressed data alone.
    pub stored_bytes: usize,
    scheme: u8,
}

impl Record<'_> {
    pub fn compression(&self) -> &'static str {
        match self.scheme {
            1 => "gzip",
            2 => "zlib",
            3 => "none",
            4 => "LZ4",
            _ => "external file",
        }
    }
}

/// One thread's buffers.
pub(crate) struct RecordReader {
    inflater: Inflater,
    sectors: Vec<u8>,
    /// Held while a chunk is in buffers of its own. Readers that share it take turns, so that huge
    /// chunks cost the memory of one, however many threads there are.
    turn: Arc<Mutex<()>>,
}

impl RecordReader {
    pub fn new(turn: Arc<Mutex<()>>) -> Self {
        Self { inflater: Inflater::default(), sectors: Vec::new(), turn }
    }

    /// Hands a slot's record to `use_record`; once more if that fails and a running server has
    /// rewritten the slot meanwhile.
    pub fn read<T>(
        &mut self,
        region: &Region,
        entry: Entry,
        mut use_record: impl FnMut(Record) -> Result<T, Fault>,
    ) -> Result<T, ChunkError> {
        self.read_once(region, entry, &mut use_record)
            .or_else(|fault| {
                self.read_once(region, region.rewritten(entry).ok_or(fault)?, &mut use_record)
            })
            .map_err(|fault| region.error(entry, fault))
    }

    fn read_once<T>(
        &mut self,
        region: &Region,
        entry: Entry,
        use_record: impl FnOnce(Record) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut guard = None;
        let mut wait_for_turn = || {
            guard.get_or_insert_with(|| lock(&self.turn));
        };
        let (scheme, mut data) = read_stored(region, entry, &mut self.sectors, &mut wait_for_turn)?;
        if (EXTERNAL + 1..=EXTERNAL + 4).contains(&scheme) {
            wait_for_turn();
            data = read_external(region, entry)?.into();
        }
        let nbt = match scheme & !EXTERNAL {
            wrapper @ (1 | 2) => {
                let wrapper = if wrapper == 1 { Wrapper::Gzip } else { Wrapper::Zlib };
                self.inflater.inflate(wrapper, &data, MAX_INFLATED_BYTES, wait_for_turn)?
            }
            3 => Cow::from(&*data),
            4 => lz4::inflate(&data, MAX_INFLATED_BYTES, wait_for_turn)?.into(),
            _ => return Err(Fault::Container(format!("unknown compression type {scheme}"))),
        };
        use_record(Record { nbt: &nbt, entry, stored_bytes: data.len(), scheme })
    }
}

/// The compression byte and the data behind it.
fn read_stored<'b>(
    region: &Region,
    entry: Entry,
    buffer: &'b mut Vec<u8>,
    before_large: impl FnOnce(),
) -> Result<(u8, Cow<'b, [u8]>), Fault> {
    let wrong = |cause: String| Err(Fault::Container(cause));
    let Entry { first_sector, sector_count, .. } = entry;
    if first_sector < 2 {
        return wrong(format!("it starts in sector {first_sector}, inside the header"));
    }
    if sector_count == 0 {
        return wrong("its sector count is 0".into());
    }
    let allotted_bytes = usize::from(sector_count) * SECTOR_BYTES;
    buffer.resize(buffer.len().max(allotted_bytes), 0);
    let filled = region.read_at(entry.offset(), &mut buffer[..allotted_bytes])?;
    let Some((&[a, b, c, d, scheme], data)) = buffer[..filled].split_first_chunk() else {
        return wrong(format!("it starts in sector {first_sector}, past the end of the file"));
    };
    let length = u32::from_be_bytes([a, b, c, d]);
    let Some(len) = (length as usize).checked_sub(1) else {
        return wrong("its length is 0".into());
    };
    if let Some(data) = data.get(..len) {
        return Ok((scheme, data.into()));
    }
    if !region.reaches(entry.offset() + 4 + u64::from(length)) {
        return wrong(format!("its length of {length} bytes runs past the end of the file"));
    }
    // The game leaves the length field itself out of this comparison.
    if len >= allotted_bytes && !entry.is_extended() {
        return wrong(format!(
            "its length of {length} bytes does not fit its {sector_count} sectors"
        ));
    }
    if len > MAX_INFLATED_BYTES {
        return wrong(format!("its length of {length} bytes is past the limit of 256 MiB"));
    }
    if len > REUSED_BYTES {
        before_large();
    }
    let mut data = vec![0; len];
    let filled = region.read_at(entry.offset() + 5, &mut data)?;
    data.truncate(filled);
    Ok((scheme, data.into()))
}

fn read_external(region: &Region, entry: Entry) -> Result<Vec<u8>, Fault> {
    let pos = region.chunk_pos(entry).ok_or_else(|| {
        Fault::Container(
            "its data is in a .mcc file, which only a region named r.X.Z.mca can find".into(),
        )
    })?;
    let name = format!("c.{}.{}.mcc", pos.x, pos.z);
    read_limited(&region.path.with_file_name(&name))
        .map_err(|fault| Fault::Container(format!("its data should be in {name}: {fault}")))
}

/// A whole file of compressed NBT.
pub(crate) fn read_limited(path: &Path) -> Result<Vec<u8>, Fault> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(Fault::Io("not a regular file".into()));
    }
    if metadata.len() > MAX_INFLATED_BYTES as u64 {
        return Err(Fault::Container("it is larger than the limit of 256 MiB".into()));
    }
    let mut data = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(metadata.len()).read_to_end(&mut data)?;
    Ok(data)
}
