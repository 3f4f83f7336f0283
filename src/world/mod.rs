//! Bytes to model: finding dimensions, `level.dat`, chunks, and the one read path with its scan.
//!
//! Nothing here opens a file for writing.

mod dimension;
mod discover;
mod error;
mod input;
mod level;
mod parse;
mod reader;
mod sample;
mod scan;
mod selection;

pub(crate) use dimension::DimensionKind;
pub use dimension::{Dimension, Sky, SkyReason};
pub(crate) use discover::find_world;
pub use error::InputError;
pub use input::Input;
pub(crate) use level::{LevelDat, Mod, World};
pub(crate) use parse::{Parsed, own_position, parse_chunk};
pub use reader::ChunkReader;
pub(crate) use scan::{Coverage, Site, Visit, Visitor, scan};
pub(crate) use selection::Selection;
