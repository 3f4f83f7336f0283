//! Getting a chunk or a `.dat` file that the game can load out of its own damaged data.

mod arrays;
mod inflate;
mod tags;

use std::io;
use std::sync::Arc;

use crate::chunk::{ChunkObject, ChunkPos};
use crate::nbt::{Compound, RejectedTag, kind};
use crate::region::{
    BadEntry, BadShape, Compression, Damage, HeaderEntry, MAX_INFLATED_BYTES, Record, RecordReader,
    Region, SECTOR_BYTES, inflate_document,
};
use crate::store::StorePath;
use crate::store::sniff::GZIP_SIGNATURE;
use crate::support::compress::{Deflater, InflateError, Inflater, Wrapper};
use crate::support::words::{count, list};
use crate::world::loader::{Unloadable, storage_fault, tag_fault};
use crate::world::{Dimension, parse_chunk};
use arrays::ArrayMender;
use inflate::{Trust, ends_with_checksum, inflate};

/// The most that the game itself stores of one chunk.
const LARGEST_USUAL_RECORD: usize = 256 * SECTOR_BYTES;
/// The compression byte, and zlib's header at the game's level.
const RECORD_AS_THE_GAME_WRITES: &[u8] = b"\x02\x78\x9c";

const MAY_BE_WRONG: &str = "Its data fails its checksum, so some of what is kept may be wrong.";

/// One saved version of a chunk, in a form that the game loads.
#[derive(Clone)]
pub(super) struct SavedChunk {
    /// What its `xPos` and `zPos` say.
    pub pos: ChunkPos,
    /// The game's tick count when it was saved; 0 if that is not known.
    pub last_update: i64,
    pub compression: Compression,
    pub data: Vec<u8>,
    /// Where it lies in the file that it was read from, if it is stored there just like this.
    pub stored_at: Option<HeaderEntry>,
    pub condition: Condition,
}

/// What had to be done to a chunk's record.
#[derive(Clone)]
pub(super) enum Condition {
    Sound,
    /// The game loads it as it is, but it fails its checksum. It is left in its own slot, and is
    /// never taken for a sound copy.
    Unchecked,
    /// Its tags are sound. With the way that they were stored.
    Recompressed(&'static str),
    /// No block, tile entity or entity is lost.
    Mended(Fixes),
    /// Only a part could be read, or nothing shows that it is right. Both are sentences.
    Salvaged {
        kept: String,
        not_kept: String,
    },
}

impl Condition {
    fn stored_anew() -> Self {
        let done = vec!["store it again with the right length and compression type".into()];
        Self::Mended(Fixes { done, removed_tags: Vec::new() })
    }
}

/// Changes to a document's own data.
#[derive(Clone, Default)]
pub(super) struct Fixes {
    /// Phrases such as "write 1 string as Java does".
    pub done: Vec<String>,
    pub removed_tags: Vec<String>,
}

impl Fixes {
    /// What they cost, in a sentence.
    pub fn cost(&self) -> String {
        match &self.removed_tags[..] {
            [] => super::Action::FREE.into(),
            tags @ [_, _, _, _, ..] => format!("Only those tags are lost, such as {}.", tags[0]),
            tags => format!("Only this is lost: {}.", list(tags)),
        }
    }
}

impl SavedChunk {
    /// Whether it is known to have every block, tile entity and entity that was saved.
    pub fn is_whole(&self) -> bool {
        !matches!(self.condition, Condition::Unchecked | Condition::Salvaged { .. })
    }

    /// Whether it is only what could be read of a record that the game does not load.
    pub fn is_salvaged(&self) -> bool {
        matches!(self.condition, Condition::Salvaged { .. })
    }

    /// A copy from a free sector that fails its checksum is of use only for salvage.
    pub fn into_unlisted_copy(mut self) -> Self {
        if let Condition::Unchecked = self.condition {
            let kept = "Kept: all that the game can load of it.".into();
            self.condition = Condition::Salvaged { kept, not_kept: MAY_BE_WRONG.into() };
        }
        self
    }

    pub fn nbt(&self) -> Vec<u8> {
        let is_gzip = self.compression == Compression::Gzip;
        let wrapper = if is_gzip { Wrapper::Gzip } else { Wrapper::Zlib };
        // These bytes have been inflated before, so this does not fail.
        let mut inflater = Inflater::default();
        inflate_document(&mut inflater, wrapper, &self.data, || ()).unwrap_or_default().into_owned()
    }

    pub fn set_nbt(&mut self, nbt: &[u8]) {
        self.data = Deflater::default().zlib(nbt).to_vec();
        (self.compression, self.stored_at) = (Compression::Zlib, None);
    }
}

/// What is stored where a header's entry points.
#[derive(Clone)]
pub(super) struct RecordState {
    pub chunk: Option<SavedChunk>,
    /// Why the game cannot load it as it is.
    pub fault: Option<String>,
    /// Whether it is in a later or foreign format, or past a limit, and so cannot be judged.
    pub is_foreign: bool,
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

    /// `slot_pos` is given to a chunk that does not say where it is. A disk that fails now is an
    /// error, and no reason to give the chunk up.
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
            Err(damage) => unreadable(&damage),
        };
        if state.chunk.is_none() && !state.is_foreign {
            state.chunk = self.read_past_damage(region, entry, slot_pos)?;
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
        // A stream that checks out shows where it ends. Any other must not run on into the next
        // chunk's sectors.
        let (mut nbt, mut trust) = inflate(&data);
        if trust != Trust::Whole {
            let stated = (u32::from_be_bytes(length) as usize).saturating_sub(1);
            let room = allotted.saturating_sub(5);
            data.truncate(if (1..=room).contains(&stated) { stated } else { room });
            (nbt, trust) = inflate(&data);
        }
        let mut chunk = from_damaged_nbt(&nbt, trust, self.dimension, slot_pos);
        if let Some(SavedChunk { condition: condition @ Condition::Sound, .. }) = &mut chunk {
            *condition = Condition::stored_anew();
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
            if let (nbt, Trust::Whole) = inflate(&data[..data.len().min(LARGEST_USUAL_RECORD)]) {
                chunks.extend(from_damaged_nbt(&nbt, Trust::Whole, self.dimension, None));
            }
        }
        Ok(chunks)
    }
}

fn unreadable(damage: &Damage) -> RecordState {
    let is_foreign = matches!(
        damage,
        Damage::Unsupported(_)
            | Damage::Entry(BadEntry::TooLarge(_))
            | Damage::Inflate(InflateError::TooLarge { .. })
            | Damage::Shape(BadShape::TooManyArrays(_))
    );
    RecordState { chunk: None, fault: Some(damage.to_string()), is_foreign }
}

fn from_record(record: &Record, dimension: &Dimension, slot_pos: Option<ChunkPos>) -> RecordState {
    // The game stops reading at the end of the NBT, so a record may be read and yet be garbled.
    let trust = match record.compression {
        Compression::Zlib if ends_with_checksum(record.stored, record.nbt) => Trust::Whole,
        Compression::Gzip | Compression::Zlib => inflate(record.stored).1,
        Compression::None | Compression::Lz4 => Trust::Whole,
    };
    let (pos, last_update) = match judge(record.nbt, dimension) {
        Ok(judged) => judged,
        Err(state) if state.is_foreign => return *state,
        Err(state) => {
            let chunk = from_damaged_nbt(record.nbt, trust, dimension, slot_pos);
            return RecordState { chunk, ..*state };
        }
    };
    let mut chunk = SavedChunk {
        pos,
        last_update,
        compression: record.compression,
        data: record.stored.to_vec(),
        stored_at: Some(record.entry),
        condition: if trust == Trust::Whole { Condition::Sound } else { Condition::Unchecked },
    };
    let fault = storage_fault(record);
    if let Some(fault) = &fault {
        if trust != Trust::Whole {
            let chunk = from_damaged_nbt(record.nbt, trust, dimension, slot_pos);
            return RecordState { chunk, fault: Some(fault.to_string()), is_foreign: false };
        }
        chunk.set_nbt(record.nbt);
        chunk.condition = match fault {
            Unloadable::Compression(storage) => Condition::Recompressed(storage),
            _ => Condition::stored_anew(),
        };
    }
    RecordState {
        chunk: Some(chunk),
        fault: fault.map(|fault| fault.to_string()),
        is_foreign: false,
    }
}

/// The position and `LastUpdate` of a chunk that the game loads and sends as it should.
fn judge(nbt: &[u8], dimension: &Dimension) -> Result<(ChunkPos, i64), Box<RecordState>> {
    let parsed = parse_chunk(nbt, None).map_err(|damage| unreadable(&damage))?;
    match tag_fault(&parsed, dimension) {
        None => Ok((parsed.chunk.pos(), parsed.chunk.last_update)),
        Some(fault) => {
            // What 1.7.10 cannot read may be quite right in a later world.
            let is_foreign = matches!(fault, Unloadable::RejectedTag(RejectedTag::LongArray))
                && dimension.level().is_after_1_7;
            Err(RecordState { chunk: None, fault: Some(fault.to_string()), is_foreign }.into())
        }
    }
}

/// `None` if not one section of it can be kept.
fn from_damaged_nbt(
    nbt: &[u8],
    trust: Trust,
    dimension: &Dimension,
    slot_pos: Option<ChunkPos>,
) -> Option<SavedChunk> {
    let copied = tags::copy(nbt)?;
    let level = Compound::parse(&copied.nbt).ok()?.compound("Level")?;
    let is_cut_off = copied.broken_in.is_some();
    let mut arrays = ArrayMender::run(&copied.nbt, level, dimension.sky().has_sky, is_cut_off);
    let mut fixes = Fixes { done: copied.fixes(), removed_tags: copied.removed.clone() };
    fixes.done.append(&mut arrays.fixes);

    let (x, z) = (level.int("xPos"), level.int("zPos"));
    if x.is_none() || z.is_none() {
        let first_tile = level.compounds("TileEntities").next().map(ChunkObject::at_block);
        let likely = first_tile.map(|tile| tile.pos().chunk()).or(slot_pos)?;
        arrays.splice.set_int(level, "xPos", x.unwrap_or(likely.x));
        arrays.splice.set_int(level, "zPos", z.unwrap_or(likely.z));
        fixes.done.push("give it its position".into());
    }
    // Without this flag the game would grow trees and ores through what was built there.
    if is_cut_off && level.get("TerrainPopulated").is_none() {
        arrays.splice.set(level, "TerrainPopulated", kind::BYTE, &[1]);
    }
    let mut losses = arrays.losses;
    losses.extend(copied.broken_in.as_deref().map(|name| lost_in_cut(level, name)));
    let condition = if trust == Trust::Whole && losses.is_empty() {
        if fixes.done.is_empty() { Condition::Sound } else { Condition::Mended(fixes) }
    } else if arrays.kept_sections.is_empty() {
        return None;
    } else {
        losses.extend(fixes.removed_tags.iter().map(|tag| format!("the tag {tag}")));
        salvaged(level, &arrays.kept_sections, &losses, trust)
    };
    let nbt = arrays.splice.finish();
    let (pos, last_update) = judge(&nbt, dimension).ok()?;
    let compression = Compression::Zlib;
    let data = Deflater::default().zlib(&nbt).to_vec();
    Some(SavedChunk { pos, last_update, compression, data, stored_at: None, condition })
}

/// What a chunk lacks whose data breaks off in the tag `broken_in`.
fn lost_in_cut(level: Compound, broken_in: &str) -> String {
    let mut lost = Vec::new();
    for (tag, noun) in
        [("Sections", "sections"), ("TileEntities", "tile entities"), ("Entities", "entities")]
    {
        if tag == broken_in {
            lost.push(format!("the rest of its {noun}"));
        } else if level.get(tag).is_none() {
            lost.push(format!("all its {noun}"));
        }
    }
    lost.push("any tag stored after the damage".into());
    list(lost)
}

fn salvaged(level: Compound, sections: &[u8], losses: &[String], trust: Trust) -> Condition {
    let kept = format!(
        "Kept: {} (Y {}), {} and {}.",
        count(sections.len(), "section"),
        list(sections),
        count(level.compounds("TileEntities").count(), "tile entity"),
        count(level.compounds("Entities").count(), "entity"),
    );
    let mut not_kept = match losses {
        [] => "Nothing is left out.".into(),
        losses => format!("Not kept: {}.", losses.join("; ")),
    };
    if trust == Trust::Unchecked {
        not_kept += &format!(" {MAY_BE_WRONG}");
    }
    Condition::Salvaged { kept, not_kept }
}

/// The NBT of a `.dat` file as the game can read it, and what had to be changed for that. `None`
/// if nothing is to be changed, or if some of it is lost or may be wrong.
pub(super) fn recover_dat(file: &StorePath) -> Option<(Vec<u8>, Fixes)> {
    let stored = file.read(MAX_INFLATED_BYTES).ok()?;
    let (nbt, trust) = inflate(&stored);
    let copied = tags::copy(&nbt)?;
    if trust != Trust::Whole || copied.broken_in.is_some() {
        return None;
    }
    let mut fixes = Fixes { done: copied.fixes(), removed_tags: copied.removed };
    if !stored.starts_with(GZIP_SIGNATURE) {
        fixes.done.push("compress it with gzip".into());
    }
    if fixes.done.is_empty() { None } else { Some((copied.nbt, fixes)) }
}
