//! Bytes to model: finding dimensions, reading regions and `level.dat`, and the scan.
//!
//! Nothing here opens a file for writing.

mod dimension;
mod discover;
mod error;
mod input;
mod level;
mod lz4;
mod parse;
mod reader;
mod record;
mod region;
mod sample;
mod scan;
mod sniff;

pub use dimension::{Dimension, Sky, SkyReason};
pub(crate) use dimension::{DimensionKind, RegionFile};
pub use discover::find_world;
pub use error::{ChunkError, InputError};
pub(crate) use error::{Fault, UNSENDABLE};
pub use input::Input;
pub use level::{Level, Mod, World};
pub(crate) use parse::{Parsed, own_position, parse_chunk};
pub use reader::ChunkReader;
pub(crate) use record::{Record, RecordReader};
pub(crate) use region::{Entry, Region, SECTOR_BYTES};
pub use scan::{Coverage, Site};
pub(crate) use scan::{Found, Visitor, scan};
