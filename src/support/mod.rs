//! What any program needs: wording, users' text files, paths, compression and the parallel loop.

pub(crate) mod compress;
mod count;
pub(crate) mod disk;
#[cfg(feature = "cli")]
pub(crate) mod estimate;
mod pattern;
pub(crate) mod text;
pub(crate) mod words;
mod workers;
pub(crate) mod zip_writer;

pub(crate) use count::commonest;
pub(crate) use pattern::Pattern;
pub use text::FileError;
pub use workers::Workers;
pub(crate) use workers::lock;
