//! Changing a world's files, and putting them back. No other code writes to a world.
//!
//! The order of the steps is what makes a run safe:
//!
//! 1. It locks the world against other runs, and refuses if a game has the world open.
//! 2. It rolls back any run that was interrupted. Only then is the repair planned.
//! 3. It writes a journal, which tells the next run what to roll back if this one is killed.
//! 4. It saves the files that will be replaced in an undo file, and reads that back.
//! 5. It writes each new file whole under a hidden name, beside the one that it replaces.
//! 6. It checks again that no game is running, and that each original is the one that was read.
//! 7. It takes `session.lock`, and renames each new file into place.
//! 8. It removes the journal.
//!
//! So a full disk stops a run before anything is replaced, and wherever a run is killed, each file
//! is either the old one or the new one.

mod digest;
mod error;
mod game;
mod journal;
mod lock;
mod notice;
mod replace;
mod rights;
mod run;
mod target;
#[cfg(test)]
mod tests;
mod undo;
mod undo_file;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::world::Input;
use journal::Journal;
use lock::WorkFolder;
use notice::Hooks;
use run::Run;

pub(crate) use digest::Digest;
pub use error::WriteError;
pub use notice::WriteNotice;
pub(crate) use target::target_of;
pub use undo::{UndoOptions, Undone, UndoneFile, undo};
pub(crate) use undo_file::FileChange;

/// The choices for [`WorldLock::acquire`].
#[derive(Debug, Default)]
pub struct WriteOptions<'a> {
    undo_file: Option<PathBuf>,
    hooks: Hooks<'a>,
}

impl<'a> WriteOptions<'a> {
    /// Where to save the old files: a new zip outside the world. By default it lies beside the
    /// world, and is named by the time in UTC.
    pub fn undo_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.undo_file = Some(path.into());
        self
    }

    /// Calls `listener` with what a user should be told while the work goes on.
    pub fn on_notice(mut self, listener: impl FnMut(WriteNotice) + 'a) -> Self {
        self.hooks.on_notice = Box::new(listener);
        self
    }
}

/// Holds a world for one repair. Take it before planning, and drop it when the result is recorded.
///
/// A repair counts as finished only once its lock is dropped. If the process dies before that, the
/// next repair rolls it back, so that starting the same repair again does the same thing.
#[derive(Debug)]
pub struct WorldLock<'a> {
    // Fields are dropped in this order, so the work folder goes while the world is still locked.
    work: WorkFolder,
    run: Run<'a>,
    undo_file: PathBuf,
    is_applied: bool,
}

impl<'a> WorldLock<'a> {
    /// Locks the worlds of `input`, rolls back a run that was interrupted, and reads `input` anew.
    ///
    /// It fails, and touches nothing, if a game or another run has one of the worlds, if they are
    /// in a zip, or if the undo file cannot be used.
    pub fn acquire(input: &mut Input, options: WriteOptions<'a>) -> Result<Self, WriteError> {
        let folder = target_of(input);
        if !folder.is_dir() {
            return Err(WriteError::InZip(folder));
        }
        let below_folder = |world: &Path| {
            let steps = world.strip_prefix(&folder).unwrap_or(world).iter();
            Vec::from_iter(steps.map(|step| step.to_string_lossy())).join("/")
        };
        let worlds = input.worlds().map(|world| below_folder(world.folder.path())).collect();
        let regions = input.dimensions().iter().flat_map(|dimension| dimension.files());
        let regions = regions.map(Path::to_owned).collect();
        let mut run = Run::start(&folder, worlds, regions, options.hooks)?;

        let inputs = Vec::from_iter(input.folders());
        if let Some(path) = &options.undo_file {
            undo_file::check_outside(path, &inputs)?;
        }
        run.roll_back_interrupted()?;
        let undo_file = match options.undo_file {
            Some(path) if undo_file::is_free(&path, &folder) => path,
            Some(path) => return Err(WriteError::UndoFileExists(path)),
            None => undo_file::new_path(&folder, &inputs),
        };
        let work = WorkFolder::create(&folder, &undo_file)?;
        input.refresh()?;
        Ok(Self { work, run, undo_file, is_applied: false })
    }

    /// The folder that the paths of the changes start from.
    pub(crate) fn folder(&self) -> &Path {
        &self.run.folder
    }

    /// An empty folder to build the patch in. If this run is killed, the next one removes it.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn patch_folder(&self) -> &Path {
        &self.work.patch
    }

    /// The hidden folder that holds the patch folder and the draft of the undo file.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn work_folder(&self) -> &Path {
        &self.work.path
    }

    /// Replaces the files that `changes` names by those in `patch`, and returns the undo file.
    pub(crate) fn apply(
        &mut self,
        patch: &Path,
        changes: Vec<FileChange>,
    ) -> Result<PathBuf, WriteError> {
        // A second repair would need an undo file and a journal of its own.
        if !undo_file::is_free(&self.undo_file, &self.run.folder) {
            return Err(WriteError::UndoFileExists(self.undo_file.clone()));
        }
        let mut copy_new = |path: &str, out: &mut File| {
            io::copy(&mut File::open(patch.join(path))?, out).map(drop)
        };
        self.run.replace_undoably(changes, &mut copy_new, &self.undo_file, &self.work)?;
        self.is_applied = true;
        Ok(self.undo_file.clone())
    }
}

impl Drop for WorldLock<'_> {
    fn drop(&mut self) {
        if self.is_applied {
            Journal::remove(&self.run.folder);
        }
    }
}

/// Whether a run is changing the worlds of `input`, or was interrupted while it did.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) fn has_unfinished_run(input: &Input) -> bool {
    Journal::path(&target_of(input)).exists()
}
