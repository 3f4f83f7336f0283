//! Getting a chunk or a `.dat` file that the game can load out of its own damaged data.

mod arrays;
mod inflate;
mod outcome;
mod tags;

use std::io;
use std::sync::Arc;

use crate::chunk::{ChunkObject, ChunkPos};
use crate::nbt::{Compound, RejectedTag, Tag, kind};
use crate::region::{
    BadEntry, BadShape, Compression, Damage, HeaderEntry, MAX_INFLATED_BYTES, Record, RecordReader,
    Region, SECTOR_BYTES, inflate_document,
};
use crate::store::StorePath;
use crate::store::sniff::GZIP_SIGNATURE;
use crate::support::compress::{Deflater, InflateError, Inflater, Wrapper};
use crate::world::loader::{Unloadable, storage_fault, tag_fault};
use crate::world::{Dimension, parse_chunk};
use arrays::ArrayMender;
use inflate::{ends_with_checksum, inflate};
pub use outcome::{Checksum, ChunkList, Condition, Fix, Fixes, Lost, RemovedTag, Salvage};

/// The most that the game itself stores of one chunk.
const LARGEST_USUAL_RECORD: usize = 256 * SECTOR_BYTES;
/// The compression byte, and zlib's header at the game's level.
const RECORD_AS_THE_GAME_WRITES: &[u8] = b"\x02\x78\x9c";

/// One saved version of a chunk, in a form that the game loads.
#[derive(Clone, Debug)]
pub(super) struct SavedChunk {
    /// What its `xPos` and `zPos` say.
    pub pos: ChunkPos,
    /// The game's tick count when it was saved; 0 if that is not known.
    pub last_update: i64,
    /// The ticks that players have spent nearby, added up.
    pub inhabited_ticks: i64,
    pub compression: Compression,
    pub data: Vec<u8>,
    /// Where it lies in the file that it was read from, if it is stored there just like this.
    pub stored_at: Option<HeaderEntry>,
    pub condition: Condition,
}

impl SavedChunk {
    /// Whether it is known to have every block, tile entity and entity that was saved.
    pub fn is_whole(&self) -> bool {
        !matches!(self.condition, Condition::Unchecked | Condition::Salvaged(_))
    }

    /// Whether it is only what could be read of a damaged record.
    pub fn is_salvaged(&self) -> bool {
        matches!(self.condition, Condition::Salvaged(_))
    }

    pub fn nbt(&self) -> Result<Vec<u8>, InflateError> {
        let is_gzip = self.compression == Compression::Gzip;
        let wrapper = if is_gzip { Wrapper::Gzip } else { Wrapper::Zlib };
        Ok(inflate_document(&mut Inflater::default(), wrapper, &self.data, || ())?.into_owned())
    }

    pub fn set_nbt(&mut self, nbt: &[u8]) {
        self.data = Deflater::default().zlib(nbt).to_vec();
        (self.compression, self.stored_at) = (Compression::Zlib, None);
    }
}

/// What is stored where a header's entry points.
#[derive(Clone, Debug)]
pub(super) struct RecordState {
    pub chunk: Option<SavedChunk>,
    pub fault: Option<RecordFault>,
    /// Whether it is in a later or foreign format, or past a limit, and so cannot be judged.
    pub is_foreign: bool,
}

/// Why the game cannot load a record as it is.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum RecordFault {
    #[error(transparent)]
    Unreadable(Arc<Damage>),
    #[error(transparent)]
    Unloadable(Unloadable),
}

/// Reads the records of one dimension.
pub(super) struct ChunkRecovery<'a> {
    dimension: &'a Dimension,
    records: RecordReader,
}

impl<'a> ChunkRecovery<'a> {
    pub fn new(dimension: &'a Dimension) -> Self {
        Self { dimension, records: RecordReader::new(Arc::default()) }
    }

    /// A chunk that does not say where it is gets the position `slot_pos`. If the disk fails, that
    /// is returned as an error, since it does not show that the chunk is damaged.
    pub fn read(
        &mut self,
        region: &Region,
        entry: HeaderEntry,
        slot_pos: Option<ChunkPos>,
    ) -> io::Result<RecordState> {
        let dimension = self.dimension;
        let as_stored = self
            .records
            .read_once(region, entry, |record| Ok(from_record(&record, dimension, slot_pos)));
        let mut state = match as_stored {
            Ok(state) => state,
            Err(damage) if matches!(damage, Damage::Io(_)) || damage.is_unchecked() => {
                return Err(io::Error::other(damage));
            }
            Err(damage) => unreadable(damage),
        };
        if state.chunk.is_none() && !state.is_foreign {
            state.chunk = self.read_past_damage(region, entry, slot_pos)?;
        }
        Ok(state)
    }

    /// Reads a record in the free sectors. There, one that fails its checksum is only salvaged, even
    /// if the game would load it.
    pub fn read_unlisted(
        &mut self,
        region: &Region,
        entry: HeaderEntry,
    ) -> io::Result<RecordState> {
        let mut state = self.read(region, entry, None)?;
        if let Some(chunk) = state.chunk.take_if(|chunk| chunk.condition == Condition::Unchecked) {
            let nbt = chunk.nbt().map_err(io::Error::other)?;
            state.chunk = from_damaged_nbt(&nbt, Checksum::Failed, self.dimension, None);
        }
        Ok(state)
    }

    fn read_past_damage(
        &self,
        region: &Region,
        entry: HeaderEntry,
        slot_pos: Option<ChunkPos>,
    ) -> io::Result<Option<SavedChunk>> {
        let mut length = [0; 4];
        if entry.first_sector < 2 || region.read_at(entry.offset(), &mut length)? < 4 {
            return Ok(None);
        }
        let allotted = region.sector_count(entry) as usize * SECTOR_BYTES;
        let most = allotted.clamp(LARGEST_USUAL_RECORD, MAX_INFLATED_BYTES);
        let mut data = region.read_up_to(entry.offset() + 5, most)?;
        // A stream whose checksum is right shows where it ends. Any other is cut to the record's
        // own sectors, so that it does not run on into the next chunk.
        let (mut nbt, mut checksum) = inflate(&data);
        if checksum != Checksum::Right {
            let stated = (u32::from_be_bytes(length) as usize).saturating_sub(1);
            let room = allotted.saturating_sub(5);
            data.truncate(if (1..=room).contains(&stated) { stated } else { room });
            (nbt, checksum) = inflate(&data);
        }
        let mut chunk = from_damaged_nbt(&nbt, checksum, self.dimension, slot_pos);
        if let Some(SavedChunk { condition: condition @ Condition::Sound, .. }) = &mut chunk {
            *condition = stored_again();
        }
        Ok(chunk)
    }

    /// The whole chunks whose records do not start at a sector. A transfer in text mode adds or
    /// drops bytes, and so shifts all that follows them.
    pub fn shifted_chunks(&self, region: &Region) -> io::Result<Vec<SavedChunk>> {
        let file = region.read_up_to(0, MAX_INFLATED_BYTES)?;
        let mut chunks = Vec::new();
        for compression_byte in memchr::memmem::find_iter(&file, RECORD_AS_THE_GAME_WRITES) {
            if compression_byte % SECTOR_BYTES == 4 {
                continue;
            }
            let data = &file[compression_byte + 1..];
            if let (nbt, Checksum::Right) = inflate(&data[..data.len().min(LARGEST_USUAL_RECORD)]) {
                chunks.extend(from_damaged_nbt(&nbt, Checksum::Right, self.dimension, None));
            }
        }
        Ok(chunks)
    }
}

fn stored_again() -> Condition {
    Condition::Mended(Fixes { done: vec![Fix::StoreAgain], removed_tags: Vec::new() })
}

fn unreadable(damage: Damage) -> RecordState {
    let is_foreign = matches!(
        damage,
        Damage::Unsupported(_)
            | Damage::Entry(BadEntry::TooLarge(_))
            | Damage::Inflate(InflateError::TooLarge { .. })
            | Damage::Shape(BadShape::TooManyArrays(_))
    );
    RecordState { chunk: None, fault: Some(RecordFault::Unreadable(damage.into())), is_foreign }
}

fn from_record(record: &Record, dimension: &Dimension, slot_pos: Option<ChunkPos>) -> RecordState {
    // The game stops reading at the end of the NBT, so a record may be read and yet be garbled.
    let checksum = match record.compression {
        Compression::Zlib if ends_with_checksum(record.stored, record.nbt) => Checksum::Right,
        Compression::Gzip | Compression::Zlib => inflate(record.stored).1,
        Compression::None | Compression::Lz4 => Checksum::Right,
    };
    let (pos, last_update, inhabited_ticks) = match judge(record.nbt, dimension) {
        Ok(judged) => judged,
        Err(state) if state.is_foreign => return *state,
        Err(state) => {
            let chunk = from_damaged_nbt(record.nbt, checksum, dimension, slot_pos);
            return RecordState { chunk, ..*state };
        }
    };
    let mut chunk = SavedChunk {
        pos,
        last_update,
        inhabited_ticks,
        compression: record.compression,
        data: record.stored.to_vec(),
        stored_at: Some(record.entry),
        condition: if checksum == Checksum::Right {
            Condition::Sound
        } else {
            Condition::Unchecked
        },
    };
    let Some(fault) = storage_fault(record) else {
        return RecordState { chunk: Some(chunk), fault: None, is_foreign: false };
    };
    let chunk = if checksum == Checksum::Right {
        chunk.set_nbt(record.nbt);
        chunk.condition = match fault {
            Unloadable::Compression(storage) => Condition::Recompressed(storage),
            _ => stored_again(),
        };
        Some(chunk)
    } else {
        from_damaged_nbt(record.nbt, checksum, dimension, slot_pos)
    };
    RecordState { chunk, fault: Some(RecordFault::Unloadable(fault)), is_foreign: false }
}

/// Returns the position, `LastUpdate` and `InhabitedTime` of a chunk, if the game loads and sends it
/// as it should.
fn judge(nbt: &[u8], dimension: &Dimension) -> Result<(ChunkPos, i64, i64), Box<RecordState>> {
    let parsed = parse_chunk(nbt, None).map_err(unreadable)?;
    match tag_fault(&parsed, dimension) {
        None => Ok((parsed.chunk.pos(), parsed.chunk.last_update, parsed.chunk.inhabited_ticks)),
        Some(fault) => {
            // What 1.7.10 cannot read may be quite right in a later world.
            let is_foreign = matches!(fault, Unloadable::RejectedTag(RejectedTag::LongArray))
                && dimension.level().is_after_1_7;
            let fault = Some(RecordFault::Unloadable(fault));
            Err(RecordState { chunk: None, fault, is_foreign }.into())
        }
    }
}

/// Mends or salvages a chunk. Returns `None` if not one section of it can be kept.
fn from_damaged_nbt(
    nbt: &[u8],
    checksum: Checksum,
    dimension: &Dimension,
    slot_pos: Option<ChunkPos>,
) -> Option<SavedChunk> {
    let copied = tags::copy(nbt)?;
    let level = Compound::parse(&copied.nbt).ok()?.compound("Level")?;
    let is_doubtful = checksum != Checksum::Right || copied.broken_in.is_some();
    let mut mender = ArrayMender::new(&copied.nbt, level, copied.fixes, is_doubtful);
    mender.mend(dimension.sky().has_sky);
    let ArrayMender { mut splice, mut fixes, mut lost, kept, .. } = mender;

    let (x, z) = (level.int("xPos"), level.int("zPos"));
    if x.is_none() || z.is_none() {
        let first_tile = level.compounds("TileEntities").next().map(ChunkObject::at_block);
        let likely = first_tile.map(|tile| tile.pos().chunk()).or(slot_pos)?;
        splice.set_int(level, "xPos", x.unwrap_or(likely.x));
        splice.set_int(level, "zPos", z.unwrap_or(likely.z));
        fixes.add(Fix::SetPosition);
    }
    if is_doubtful {
        // Without this flag the game would grow trees and ores through what was built there.
        splice.set(level, "TerrainPopulated", kind::BYTE, &[1]);
        lost.extend(lost_lists(level, copied.broken_in));
        lost.extend(copied.broken_in.map(|_| Lost::LaterTags));
    }
    let condition = if !is_doubtful && lost.is_empty() {
        if fixes.done.is_empty() { Condition::Sound } else { Condition::Mended(fixes) }
    } else if kept.mask().is_empty() {
        return None;
    } else {
        Condition::Salvaged(Salvage {
            kept_sections: kept.mask(),
            kept_tile_entities: level.compounds("TileEntities").count(),
            kept_entities: level.compounds("Entities").count(),
            lost,
            checksum,
            fixes,
        })
    };
    let nbt = splice.finish();
    let (pos, last_update, inhabited_ticks) = judge(&nbt, dimension).ok()?;
    let compression = Compression::Zlib;
    let data = Deflater::default().zlib(&nbt).to_vec();
    Some(SavedChunk {
        pos,
        last_update,
        inhabited_ticks,
        compression,
        data,
        stored_at: None,
        condition,
    })
}

/// The lists that the game always saves and that `level` lacks, and the one that breaks off.
fn lost_lists(level: Compound, broken_in: Option<&[u8]>) -> impl Iterator<Item = Lost> {
    let lists = [
        ("Sections", ChunkList::Sections),
        ("TileEntities", ChunkList::TileEntities),
        ("Entities", ChunkList::Entities),
    ];
    lists.into_iter().filter_map(move |(tag, list)| match level.get(tag) {
        _ if broken_in == Some(tag.as_bytes()) => Some(Lost::RestOfList(list)),
        Some(Tag::List(_)) => None,
        _ => Some(Lost::WholeList(list)),
    })
}

/// Returns the NBT of a `.dat` file as the game can read it, and what had to be changed for that.
/// Returns `None` if nothing is to be changed, or if some of it is lost or may be wrong.
pub(super) fn recover_dat(file: &StorePath) -> Option<(Vec<u8>, Fixes)> {
    let stored = file.read(MAX_INFLATED_BYTES).ok()?;
    let (nbt, checksum) = inflate(&stored);
    let mut copied = tags::copy(&nbt)?;
    if checksum != Checksum::Right || copied.broken_in.is_some() {
        return None;
    }
    if !stored.starts_with(GZIP_SIGNATURE) {
        copied.fixes.add(Fix::CompressWithGzip);
    }
    if copied.fixes.done.is_empty() { None } else { Some((copied.nbt, copied.fixes)) }
}
