//! Bytes to model: finding dimensions, `level.dat`, chunks, and the one read path with its scan.
//!
//! Nothing here opens a file for writing.

mod batches;
mod dimension;
mod discover;
mod error;
mod files;
mod folder;
mod holders;
mod ids;
mod input;
mod level;
mod level_cache;
mod level_file;
pub(crate) mod loader;
mod mods;
mod other_files;
mod parse;
mod players;
mod read;
mod reader;
mod sample;
mod scan;
mod selection;
pub(crate) mod spawn;
mod sweep;
pub(crate) mod tickets;
mod unlisted;

pub(crate) use dimension::DimensionKind;
pub use dimension::{Dimension, Sky, SkyReason};
#[cfg(feature = "cli")]
pub(crate) use discover::find_world;
pub use error::InputError;
pub(crate) use folder::{World, read_document, read_gzipped_document, read_text, unreadable_level};
pub(crate) use holders::{FileItems, ItemFile, PlayerHolder};
pub(crate) use ids::{Conflict, IdKind, IdMap, ItemNames, Shift};
pub use input::Input;
pub(crate) use input::InputCaches;
pub(crate) use level::{LevelDat, is_saved_long_after};
pub(crate) use level_cache::PerWorld;
pub(crate) use level_file::{LevelFile, LevelState, level_state, read_level};
pub(crate) use mods::{Mod, ServerFeatures};
pub(crate) use other_files::{FileDamage, file_damage, is_gzip_or_json, starts_as_gzip};
pub(crate) use parse::{Parsed, own_position, parse_chunk};
pub use players::PlayerLookupError;
pub(crate) use players::{
    Player, PlayerDimensions, SavedPlace, StuckCause, file_stem, offline_uuid,
};
pub(crate) use read::{Visit, open_region, read_slot};
pub use reader::ChunkReader;
pub(crate) use scan::{Coverage, ScannedChunk, Visitor, scan, try_scan};
#[cfg(feature = "cli")]
pub(crate) use selection::{ChunkArea, selection_entry};
pub(crate) use selection::{ChunkSet, Selection};
pub(crate) use unlisted::{VISIT_TICKS, intact_in_free_sectors};
