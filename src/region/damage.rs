//! Why a file or a chunk cannot be read, as values that a mend can match on.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::sync::Arc;

use crate::chunk::{ChunkPos, EditError, Plane};
use crate::finding::Effect;
use crate::nbt::NbtError;
use crate::support::compress::InflateError;
use crate::support::words::count;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Damage {
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("not a region file: it seems to be {0}")]
    NotARegion(&'static str),
    #[error("the file is cut off after {0} bytes, inside its header of 8,192")]
    HeaderCutOff(usize),
    #[error("its header lists no chunk, yet it holds {}", count(intact_chunks, "intact chunk"))]
    HeaderLost { intact_chunks: usize },
    #[error(transparent)]
    Entry(#[from] BadEntry),
    #[error(transparent)]
    Inflate(#[from] InflateError),
    #[error("malformed NBT: {0}")]
    Nbt(#[from] NbtError),
    #[error(transparent)]
    Shape(#[from] BadShape),
    #[error("saved as {0}")]
    Unsupported(Foreign),
}

/// The offset, the length or the compression byte is impossible.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum BadEntry {
    #[error("it starts in sector {0}, inside the header")]
    InHeader(u32),
    #[error("it starts in sector {0}, past the end of the file")]
    PastTheEnd(u32),
    #[error("its sector count is 0")]
    NoSectors,
    #[error("its length is 0")]
    NoLength,
    #[error("its length of {0} bytes runs past the end of the file")]
    CutOff(u32),
    #[error("its length of {length} bytes does not fit its {sector_count} sectors")]
    Overflows { length: u32, sector_count: u8 },
    #[error("its length of {0} bytes is past the limit of 256 MiB")]
    TooLarge(u32),
    #[error("unknown compression type {0}")]
    UnknownCompression(u8),
    #[error("its data is in a .mcc file, which only a region named r.X.Z.mca can find")]
    ExternalUnnamed,
    #[error("its data should be in c.{}.{}.mcc: {cause}", chunk.x, chunk.z)]
    External { chunk: ChunkPos, cause: Arc<io::Error> },
}

/// Sound NBT that is no chunk.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum BadShape {
    #[error("it has no Level tag")]
    NoLevel,
    #[error("it has no Sections list")]
    NoSections,
    #[error("it has no xPos and zPos, and the file's name gives no position")]
    NoPosition,
    #[error("Sections is not a list of compounds")]
    SectionsNotCompounds,
    #[error("a section has no Y")]
    NoY,
    #[error("a section's Y is {0}, outside 0 to 15")]
    YOutside(i64),
    #[error("a section's {0}")]
    SectionArray(EditError),
    #[error("{0}")]
    LevelArray(EditError),
    #[error("{0} is not a byte array")]
    NotAByteArray(&'static str),
    #[error("one tag holds more byte arrays than the limit of {0}")]
    TooManyArrays(usize),
}

/// A later or foreign format.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foreign {
    pub format: &'static str,
    pub data_version: Option<i64>,
}

impl Damage {
    pub fn foreign(format: &'static str) -> Self {
        Self::Unsupported(Foreign { format, data_version: None })
    }

    /// What the game does about it; `None` where that is not known.
    ///
    /// It generates a chunk anew where the region has none for it, or an I/O error comes of reading
    /// it. Any other error is a crash, and an I/O error inside a tag is turned into one.
    pub fn effect(&self) -> Option<Effect> {
        let is_blocks = |tag: &str| tag == Plane::Blocks.tag();
        match self {
            Self::Entry(BadEntry::TooLarge(_)) | Self::Inflate(InflateError::TooLarge { .. }) => {
                None
            }
            Self::Entry(_)
            | Self::HeaderLost { .. }
            | Self::Shape(BadShape::NoLevel | BadShape::NoSections) => Some(Effect::LostWork),
            Self::Inflate(_) | Self::Nbt(_) => Some(Effect::CrashOrLostWork),
            Self::Shape(BadShape::YOutside(_)) => Some(Effect::Crash),
            Self::Shape(BadShape::NotAByteArray(tag)) if is_blocks(tag) => Some(Effect::Crash),
            Self::Shape(BadShape::SectionArray(EditError::WrongLength {
                tag,
                found,
                expected,
            })) if is_blocks(tag) && found < expected => Some(Effect::Crash),
            _ => None,
        }
    }
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        Self::Io(error.into())
    }
}

impl Display for Foreign {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.data_version {
            Some(version) => write!(f, "{} (DataVersion {version})", self.format),
            None => f.write_str(self.format),
        }
    }
}
