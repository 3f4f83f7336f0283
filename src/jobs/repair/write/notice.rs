//! What the caller hears while a run goes on.

use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io, thread};

/// Something that a user should be told while a repair or an undo is being written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteNotice {
    /// A game wrote a file less than a minute ago, and the run now waits to see if it does again.
    Waiting {
        /// A `level.dat` or a `session.lock`.
        file: PathBuf,
        /// The rest of the minute.
        time: Duration,
    },
    /// An earlier run was interrupted, and the old files of its undo file are now back in place.
    RolledBack {
        /// How many files were put back or removed.
        files: usize,
    },
    /// An earlier run was interrupted, and what it wrote stays: the world has been used since, or
    /// the undo file is gone.
    NotRolledBack {
        /// Where that run saved the old files.
        undo_file: PathBuf,
    },
}

/// What a run calls on its way. Only tests replace `sleep` and `before_write`.
pub(super) struct Hooks<'a> {
    pub on_notice: Box<dyn FnMut(WriteNotice) + 'a>,
    pub sleep: fn(Duration),
    /// Called before each change to the disk. An error counts as the failure of that change.
    pub before_write: Box<dyn FnMut() -> io::Result<()> + 'a>,
}

impl Default for Hooks<'_> {
    fn default() -> Self {
        Self { on_notice: Box::new(drop), sleep: thread::sleep, before_write: Box::new(|| Ok(())) }
    }
}

impl fmt::Debug for Hooks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Hooks").finish_non_exhaustive()
    }
}
