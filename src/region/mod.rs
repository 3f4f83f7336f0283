//! The region file as a container: its header, its records, and what can be wrong with them.

mod ahead;
mod buffer;
mod damage;
mod error;
mod game_stream;
mod header;
mod lz4;
mod record;
mod slots;
mod write;

pub(crate) use damage::{BadEntry, BadShape, Damage, Foreign, Outcome};
pub use error::ChunkError;
pub(crate) use game_stream::{DISK_SECTOR_BYTES, inflate_document};
pub(crate) use header::{HeaderEntry, Region, RegionFile, SECTOR_BYTES, sectors_for};
pub(crate) use record::{Compression, MAX_INFLATED_BYTES, Record, RecordReader};
pub(crate) use slots::{SLOTS, SlotSet};
pub(crate) use write::RegionWriter;
