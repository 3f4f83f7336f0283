//! Why paths do not lead to chunks.

use std::io;
use std::path::PathBuf;

/// The paths given do not lead to the chunks that were asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// A path cannot be opened.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The path.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A folder holds neither worlds nor region files.
    #[error("{}: no world, dimension or region file in this folder", .0.display())]
    NoWorld(PathBuf),
    /// A file is an archive other than a zip.
    #[error("{}: {format}; only zips are read in place, so unpack it first", path.display())]
    #[non_exhaustive]
    Archive {
        /// The file.
        path: PathBuf,
        /// What it is, in words.
        format: &'static str,
    },
    /// No dimension has the name or id that was asked for.
    #[error("no dimension {wanted}; the input has: {}", crate::support::words::list(available))]
    NoSuchDimension {
        /// What was asked for.
        wanted: String,
        /// The names of those that exist.
        available: Vec<String>,
    },
    /// One dimension is needed, and there are several.
    #[error("the input has several dimensions: {}", crate::support::words::list(.0))]
    SeveralDimensions(Vec<String>),
    /// The input has no dimension that can be read; this says what it seems to be.
    #[error("{0}")]
    Empty(String),
}
