//! Why there is no plan.

use std::io;
use std::path::{Path, PathBuf};

use crate::chunk::{ChunkPos, EditError};
use crate::region::ChunkError;
use crate::world::InputError;

#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Read(#[from] ChunkError),
    #[error("there is no plan, because part of the world could not be checked: {0}")]
    NotChecked(String),
    #[error(
        "{} changed while it was being read, so there is no plan; stop the server first",
        .0.display()
    )]
    Changed(PathBuf),
    #[error("cannot write the patch: {0}")]
    Write(io::Error),
    #[error(
        "the mended {} does not read back as it was written, so nothing was kept",
        .0.display()
    )]
    ReadBack(PathBuf),
    #[error("{} lies outside its world's folder; give the world as the path", .0.display())]
    OutsideWorld(PathBuf),
    #[error("no backup has a sound copy of {what} whose ids fit this world.{notes}")]
    NoCopy { what: String, notes: String },
    #[error("chunk {0} is not stored in {1}")]
    Absent(ChunkPos, String),
    #[error("chunk {0} belongs in another region file than was given; give the world as the path")]
    FileNotGiven(ChunkPos),
    #[error("several entities fit equally well, so none was removed: {0}")]
    SeveralEntities(String),
    #[error("this world has no player {wanted}{hint}")]
    NoSuchPlayer { wanted: String, hint: String },
    #[error("{0} has more than one save; name one world, or give the UUID")]
    SeveralPlayers(String),
    #[error("{} has no playerdata folder to restore a player into; create it", .0.display())]
    NoPlayersFolder(PathBuf),
    #[error("the file of {0} cannot be read, so it has to be restored from a backup first")]
    PlayerUnreadable(String),
    #[error("{} gives no spawn point", .0.display())]
    NoSpawn(PathBuf),
    #[error("{}: no id map can be taken from it, because {cause}", file.display())]
    NoIdMap { file: PathBuf, cause: &'static str },
    #[error("an id map can be put only into one world, whose level.dat can be read")]
    NoLevelForIds,
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl RepairError {
    pub(super) fn reading(file: &Path, error: io::Error) -> Self {
        Self::Read(ChunkError::of_file(file, error))
    }
}

impl From<io::Error> for RepairError {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}
