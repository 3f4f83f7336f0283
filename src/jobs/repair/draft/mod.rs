//! Making the mended files, in a temporary folder, together with the actions that announce them.
//!
//! Nothing here is trusted: `check` compares the result with the world before it may be written.

pub(super) mod chunk_edits;
pub(super) mod files;
pub(super) mod ids;
pub(super) mod level;
pub(super) mod patch;
pub(super) mod players;
pub(super) mod region;
mod region_file;
