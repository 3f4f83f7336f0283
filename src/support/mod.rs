//! What any program needs: wording, users' text files, compression and the parallel loop.

pub(crate) mod compress;
pub(crate) mod text;
pub(crate) mod words;
mod workers;

pub use text::FileError;
pub use workers::Workers;
pub(crate) use workers::lock;
