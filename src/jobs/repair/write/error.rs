//! Why a world was not changed, or not fully.

use std::io;
use std::path::{Path, PathBuf};

use crate::support::words::list;
use crate::world::InputError;

/// A repair or an undo could not be written. Only [`WriteError::Unfinished`] leaves a part of it
/// in the world.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The world cannot be opened.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The world is in a zip.
    #[error("only a folder can be changed, and {} is in a zip", .0.display())]
    InZip(PathBuf),
    /// Another repair or undo has locked this folder.
    #[error("another repair or undo is changing {}; wait until it has ended", .0.display())]
    Busy(PathBuf),
    /// The plan is for this folder, and the lock is for another.
    #[error("the plan is for {}, which is not the folder that was locked", .0.display())]
    NotLocked(PathBuf),
    /// Another process has a file of the world open, as a game does even while it is paused.
    #[error(
        "{} has {} open. Stop the server, leave the world in the game, or close that program; \
         nothing was changed",
        process.as_deref().unwrap_or("another program"),
        file.display()
    )]
    InUse {
        /// One of the files that are open.
        file: PathBuf,
        /// The name and the id of the process, where the system tells them.
        process: Option<String>,
    },
    /// A game wrote this file after the run had begun.
    #[error(
        "{} was saved again just now, so a server or a game is running this world; stop it first",
        .0.display()
    )]
    Running(PathBuf),
    /// A file that would be replaced is marked as read-only.
    #[error("{} is read-only; make it writable first. Nothing was changed", .0.display())]
    ReadOnly(PathBuf),
    /// A file is no longer the one that the plan was made from.
    #[error("{} has changed since it was read; no file of the world was changed", .0.display())]
    Changed(PathBuf),
    /// The path that was given for the undo file is taken.
    #[error("{} is already there; an undo file is never overwritten", .0.display())]
    UndoFileExists(PathBuf),
    /// The path that was given for the undo file is inside the world.
    #[error("the undo file {} must lie outside {}", file.display(), folder.display())]
    UndoFileInside {
        /// The undo file.
        file: PathBuf,
        /// The folder of the input that holds it.
        folder: PathBuf,
    },
    /// The undo file cannot be written.
    #[error("cannot write the undo file {}: {cause}; nothing was changed", file.display())]
    UndoFileNotWritten {
        /// The undo file.
        file: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// The file to undo from is missing, damaged, or no undo file.
    #[error("cannot use {}: {cause}", file.display())]
    UndoFileUnusable {
        /// The file that was given.
        file: PathBuf,
        /// What is wrong with it.
        cause: io::Error,
    },
    /// The undo file is not where it was written, so it may belong to a copy of the world.
    #[error(
        "{} was moved or copied since it was written for {}, so it may be meant for a copy of \
         that world",
        file.display(),
        recorded.display()
    )]
    UndoFileMoved {
        /// The undo file.
        file: PathBuf,
        /// The folder that was repaired.
        recorded: PathBuf,
        /// Another folder of that name near the undo file, which may be the copy.
        nearby: Option<PathBuf>,
    },
    /// The folder to undo in is missing, or does not hold what was repaired.
    #[error("{} does not hold the world that was repaired", .0.display())]
    NoWorld(PathBuf),
    /// Undoing would roll back what was played since the repair.
    #[error(
        "nothing was put back, because these files of {} have changed since the repair: {}",
        folder.display(),
        list(files)
    )]
    ChangedSinceRepair {
        /// The folder that was repaired.
        folder: PathBuf,
        /// The paths below it.
        files: Vec<String>,
    },
    /// A file cannot be read or written.
    #[error("{}: {cause}; no file of the world was changed", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// Some files are the new ones, and the others are the old ones. The same call finishes the job.
    #[error("{}: {cause}; only some of the files were replaced, and each is whole", path.display())]
    Unfinished {
        /// The file that could not be replaced.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
        /// The undo file that takes the finished part back, unless this was an undo itself.
        undo_file: Option<PathBuf>,
    },
}

pub(super) fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
    move |cause| WriteError::Io { path: path.to_owned(), cause }
}
