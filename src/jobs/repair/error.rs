//! Why there is no plan.

use std::io;
use std::path::{Path, PathBuf};

use super::holdings::LostContents;
use crate::chunk::{ChunkPos, EditError};
use crate::finding::Code;
use crate::region::ChunkError;
use crate::store::StorePath;
use crate::world::{InputError, PlayerLookupError};

/// Why there is no plan. Nothing has been written to the world.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RepairError {
    /// The world or a backup cannot be opened.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A file cannot be read, for a reason that does not show it to be damaged.
    #[error(transparent)]
    Read(#[from] ChunkError),
    /// Part of the world cannot be opened here. The text says which, and why.
    #[error("there is no plan, because part of the world could not be checked: {0}")]
    NotChecked(String),
    /// This file changed while the plan was made.
    #[error(
        "{} changed while it was being read, so there is no plan; stop the server first",
        .0.display()
    )]
    Changed(PathBuf),
    /// The mended files cannot be written to their temporary folder.
    #[error("cannot write the patch: {0}")]
    Write(#[from] io::Error),
    /// The mended files differ from the world in a way that the plan does not announce.
    #[error("nothing was written, because the plan failed its check: {0}")]
    FailedCheck(Unannounced),
    /// A change could not be made to the data of a chunk or a file.
    #[error("cannot change {subject}: {cause}")]
    CannotEdit {
        /// The chunk or the file, in words.
        subject: String,
        /// What went wrong.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// What was asked for cannot be done in this world.
    #[error(transparent)]
    Request(#[from] RequestError),
}

/// What is wrong with a request. Its wording is not stable.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct RequestError(#[from] pub(crate) Refusal);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{} lies outside its world's folder; give the world as the path", .0.display())]
    OutsideWorld(PathBuf),
    #[error("no backup has a sound copy of {what} whose ids fit this world.{hints}")]
    NoCopy { what: String, hints: String },
    #[error(
        "chunk {0} is not stored in {1}; chunk coordinates are block coordinates divided by 16"
    )]
    Absent(ChunkPos, String),
    #[error(
        "neither the world nor a backup has {0}; chunk coordinates are block coordinates divided \
         by 16"
    )]
    NowhereStored(String),
    #[error("chunk {0} belongs in another region file than was given; give the world as the path")]
    FileNotGiven(ChunkPos),
    #[error("several entities fit equally well, so none was removed: {0}")]
    SeveralEntities(String),
    #[error(transparent)]
    Player(#[from] PlayerLookupError),
    #[error("this world has no player {0}, and no backup has one to restore; try their UUID")]
    PlayerInNoBackup(String),
    #[error("the file of {0} cannot be read, so it has to be restored from a backup first")]
    PlayerUnreadable(String),
    #[error("{0} is no file of NBT in this world; give its path below the world's folder")]
    NoSuchFile(String),
    #[error("{} gives no spawn point", .0.display())]
    NoSpawn(PathBuf),
    #[error("{}: no id map can be taken from it, because {cause}", file.display())]
    NoIdMap { file: PathBuf, cause: &'static str },
    #[error("an id map can be put only into one world, whose level.dat can be read")]
    NoLevelForIds,
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl From<Refusal> for RepairError {
    fn from(refusal: Refusal) -> Self {
        Self::Request(refusal.into())
    }
}

/// A difference between the world and its mended files that no action announces.
#[derive(Debug, thiserror::Error)]
#[error("in {file}, {}{difference}", chunk.map(|pos| format!("chunk {pos} ")).unwrap_or("the file ".into()))]
#[non_exhaustive]
pub struct Unannounced {
    /// The file's path below the world.
    pub file: String,
    /// The chunk, if the difference is in one.
    pub chunk: Option<ChunkPos>,
    pub(super) difference: Difference,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Difference {
    #[error("would change, and no action says so")]
    Change,
    #[error("would lose {gone}, where the plan says {announced}")]
    Loss { gone: LostContents, announced: LostContents },
    #[error("would have the error {0}, which it does not have now")]
    NewError(Code),
}

impl RepairError {
    pub(super) fn reading(file: &Path, error: io::Error) -> Self {
        Self::Read(ChunkError::of_file(file, error))
    }

    pub(super) fn editing_file(
        file: &StorePath,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::CannotEdit { subject: file.to_string(), cause: cause.into() }
    }

    pub(super) fn editing_chunk(
        pos: ChunkPos,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::CannotEdit { subject: format!("chunk {pos}"), cause: cause.into() }
    }
}
