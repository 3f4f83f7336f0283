//! Why a file or a chunk cannot be read, as values that a mend can match on.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::sync::Arc;

use crate::chunk::{ChunkPos, EditError};
use crate::finding::{Code, Effect, Finding};
use crate::nbt::NbtError;
use crate::store::is_access_error;
use crate::support::compress::InflateError;
use crate::support::words::count;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Damage {
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("not a region file: it seems to be {0}")]
    NotARegion(&'static str),
    /// It is not named as a region, and so is no damaged one.
    #[error("it is {0}, and neither a world nor a region file")]
    OtherKindOfFile(&'static str),
    #[error("the file is cut off after {0} bytes, inside its header of 8,192")]
    HeaderCutOff(usize),
    #[error("its header lists no chunk, yet it holds {}", count(intact_chunks, "intact chunk"))]
    HeaderLost { intact_chunks: usize },
    #[error(transparent)]
    Entry(#[from] BadEntry),
    #[error("it is not gzipped, and the game reads it in no other way")]
    NotGzipped,
    #[error("it is empty")]
    EmptyFile,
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

/// What the 1.7.10 game does with a stored chunk. `world::loader` works it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Loads,
    /// It loads, but an array that is too long shifts the rest of each packet that carries it.
    Garbles,
    /// New terrain is generated in its place, and saved over it.
    GeneratedAnew,
    Crashes,
}

impl Outcome {
    /// A finding that says `what_is_wrong` and then this outcome, and has its effect.
    pub fn finding(self, code: Code, what_is_wrong: &str) -> Finding {
        let finding = |result: &str| Finding::new(code, format!("{what_is_wrong} {result}"));
        match self {
            Self::Loads => finding("The game loads it.").harmless(),
            Self::Garbles => finding(
                "The game loads it, but sends the whole array, so players see wrong blocks or \
                 light there.",
            )
            .with_effect(Effect::Unplayable),
            Self::GeneratedAnew => {
                finding("The game generates new terrain there, and saves that over it.")
                    .with_effect(Effect::LostWork)
            }
            Self::Crashes => {
                finding("The server crashes when it loads or first uses it.").in_view(Effect::Crash)
            }
        }
    }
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

    /// Whether the data could not be looked at, for want of permission, memory or a way to unpack
    /// it. It may well be sound.
    pub fn is_unchecked(&self) -> bool {
        match self {
            Self::Io(cause) | Self::Entry(BadEntry::External { cause, .. }) => {
                is_access_error(cause)
            }
            Self::Inflate(InflateError::OutOfMemory { .. }) => true,
            _ => false,
        }
    }
}

impl BadShape {
    /// Whether it is an array that is too long, which the game loads.
    pub fn is_long_array(&self) -> bool {
        match self {
            Self::SectionArray(EditError::WrongLength { found, expected, .. })
            | Self::LevelArray(EditError::WrongLength { found, expected, .. }) => found > expected,
            _ => false,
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
