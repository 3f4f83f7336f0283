//! Why an input or a chunk cannot be read, and how that is reported.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::path::{Path, PathBuf};

use crate::chunk::{ChunkPos, EditError};
use crate::finding::{Code, Finding, Place};
use crate::nbt::NbtError;
use crate::support::compress::InflateError;

pub(crate) const UNSENDABLE: &str =
    "A chunk does not fit in a packet, and was left out. A handler must send less.";

/// One chunk, or one whole region file, cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub struct ChunkError {
    file: PathBuf,
    chunk: Option<ChunkPos>,
    /// Stands in for the position where neither the file's name nor the chunk gives one.
    slot: Option<u16>,
    fault: Fault,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{0}")]
    Io(String),
    #[error("not a region file: it seems to be {0}")]
    NotARegion(String),
    /// The offset, length or compression byte is impossible.
    #[error("{0}")]
    Container(String),
    #[error("{0}")]
    Compressed(String),
    #[error("malformed NBT: {0}")]
    Nbt(#[from] NbtError),
    /// Sound NBT that is no chunk.
    #[error("{0}")]
    Shape(String),
    #[error("saved as {0}")]
    Unsupported(String),
    /// A sound chunk that is too large for the job.
    #[error("{0}")]
    Unsendable(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<InflateError> for Fault {
    fn from(error: InflateError) -> Self {
        Self::Compressed(error.to_string())
    }
}

impl From<EditError> for Fault {
    fn from(error: EditError) -> Self {
        Self::Shape(error.to_string())
    }
}

impl ChunkError {
    pub(crate) fn of_file(file: &Path, fault: Fault) -> Self {
        Self { file: file.to_owned(), chunk: None, slot: None, fault }
    }

    pub(crate) fn of_slot(file: &Path, chunk: Option<ChunkPos>, slot: u16, fault: Fault) -> Self {
        Self { file: file.to_owned(), chunk, slot: Some(slot), fault }
    }

    /// The region file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The chunk, unless the whole file is at fault or its position cannot be told.
    pub fn chunk(&self) -> Option<ChunkPos> {
        self.chunk
    }

    /// Whether the data is sound, but in a later or foreign format.
    pub fn is_unsupported(&self) -> bool {
        matches!(self.fault, Fault::Unsupported(_))
    }

    pub(crate) fn place(&self, dimension: Option<&str>) -> Place {
        let detail = match (self.chunk, self.slot) {
            (None, Some(slot)) => format!("slot {slot}: {}", self.fault),
            _ => self.fault.to_string(),
        };
        let dimension = dimension.map(String::from);
        Place { dimension, chunk: self.chunk, ..Place::in_file(&self.file) }.with_detail(detail)
    }

    pub(crate) fn finding(&self, dimension: Option<&str>) -> Finding {
        const RESTORE: &str =
            "Restore the chunk from a backup, or delete it so that the game generates it again.";
        let damaged =
            |what: &str| (Code::ChunkDamaged, format!("A chunk cannot be read: {what}. {RESTORE}"));
        let (code, message) = match &self.fault {
            Fault::Io(_) => (
                Code::ChunkDamaged,
                "A file cannot be read. Check its permissions and its disk; if a server is saving this world, try a copy.".into(),
            ),
            Fault::NotARegion(_) => {
                (Code::ChunkDamaged, "A file is not a region file. Restore it from a backup, or leave it out.".into())
            }
            Fault::Container(_) => damaged("its entry in the region file is wrong"),
            Fault::Compressed(_) => damaged("it does not inflate"),
            Fault::Nbt(_) => damaged("its NBT is malformed"),
            Fault::Shape(_) => damaged("its tags are not those of a chunk"),
            Fault::Unsendable(_) => (Code::ChunkDamaged, UNSENDABLE.into()),
            Fault::Unsupported(format) => (
                Code::ChunkUnsupported,
                format!("Saved as {format}. Only Anvil chunks of Minecraft 1.2 to 1.12 can be encoded; `inspect --nbt` shows what any region file holds."),
            ),
        };
        Finding::new(code, message).at(self.place(dimension))
    }
}

impl Display for ChunkError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.place(None).fmt(f)
    }
}
