//! The region file as a container: its header, its records, and what can be wrong with them.

mod error;
mod header;
mod lz4;
mod record;

pub use error::ChunkError;
pub(crate) use error::{Fault, UNSENDABLE};
pub(crate) use header::{Entry, Region, RegionFile, SECTOR_BYTES};
pub(crate) use record::{MAX_INFLATED_BYTES, Record, RecordReader, read_limited};
