//! Putting back the files that a repair replaced.

use std::path::{Path, PathBuf};

use super::error::WriteError;
use super::journal::Journal;
use super::lock::WorkFolder;
use super::notice::{Hooks, WriteNotice};
use super::run::Run;
use super::target::target_of;
use super::undo_file::{self, UndoFile, UndoRecord};
use crate::support::disk::{folder_of, resolve};
use crate::world::Input;

/// The choices for [`undo`].
#[derive(Debug, Default)]
pub struct UndoOptions<'a> {
    world: Option<PathBuf>,
    force: bool,
    pub(super) hooks: Hooks<'a>,
}

impl<'a> UndoOptions<'a> {
    /// The world to change, by any path that [`Input::open`] takes for it. By default it is the one
    /// that was repaired, provided that the undo file still lies where it was written.
    pub fn world(mut self, path: impl Into<PathBuf>) -> Self {
        self.world = Some(path.into());
        self
    }

    /// Whether to put back even the files that have changed since the repair. They are first saved
    /// in a further undo file.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Calls `listener` with what a user should be told while the work goes on.
    pub fn on_notice(mut self, listener: impl FnMut(WriteNotice) + 'a) -> Self {
        self.hooks.on_notice = Box::new(listener);
        self
    }
}

/// What [`undo`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Undone {
    /// The folder that was changed.
    pub folder: PathBuf,
    /// Empty if the world was already as it was before the repair.
    pub files: Vec<UndoneFile>,
    /// The further undo file, if any file had changed since the repair.
    pub undo_file: Option<PathBuf>,
}

/// A file that [`undo`] put back or removed.
#[derive(Debug)]
#[non_exhaustive]
pub struct UndoneFile {
    /// Below the folder, with `/` between its steps.
    pub path: String,
    /// Whether it was removed, because the repair had made it.
    pub is_removed: bool,
    /// Whether it had changed since the repair, so that what was played in it is rolled back.
    pub is_rolled_back: bool,
}

/// Puts back the files that the undo file `file` holds, and removes those that the repair made.
///
/// It writes as carefully as a repair does, and refuses a running game in the same way. If it is
/// interrupted, calling it again finishes the job.
pub fn undo(file: impl AsRef<Path>, options: UndoOptions) -> Result<Undone, WriteError> {
    let file = file.as_ref();
    let mut undo_file = UndoFile::open(file)
        .map_err(|cause| WriteError::UndoFileUnusable { file: file.to_owned(), cause })?;
    let record = undo_file.record.clone();
    let folder = match options.world {
        Some(path) => Input::open(&path).map_or(path, |input| target_of(&input)),
        None => recorded_folder(file, &record)?,
    };
    if !holds_what_was_repaired(&folder, &record) {
        return Err(WriteError::NoWorld(folder));
    }
    let files = record.files.iter().map(|change| folder.join(&change.path)).collect();
    let mut run = Run::start(&folder, record.worlds.clone(), files, options.hooks)?;
    // If this file is the interrupted run's own, undoing it is the rollback.
    let own_journal = run.read_journal()?.filter(|journal| journal.record == record);
    match &own_journal {
        Some(journal) => run.remove_leftovers(journal),
        None => run.roll_back_interrupted()?,
    }
    WorkFolder::remove_stale(&folder, file);

    let (changes, changed_since) = record.changes_to_undo(&folder)?;
    let files = Vec::from_iter(changes.iter().map(|change| UndoneFile {
        path: change.path.clone(),
        is_removed: change.after.is_none(),
        is_rolled_back: changed_since.contains(&change.path),
    }));
    let mut further_undo_file = None;
    if !changed_since.is_empty() {
        if !options.force {
            return Err(WriteError::ChangedSinceRepair { folder, files: changed_since });
        }
        let path = undo_file::new_path(&folder, &[&folder]);
        let work = WorkFolder::create(&folder, &path)?;
        run.replace_undoably(changes, &mut |name, out| undo_file.copy(name, out), &path, &work)?;
        run.remove_empty_folders(&record.new_folders);
        further_undo_file = Some(path);
    } else if own_journal.is_some() || changes.is_empty() {
        run.put_back(&mut undo_file, &changes)?;
    } else {
        let journal = Journal::new(file, false, record);
        let outcome =
            run.write_journal(&journal).and_then(|()| run.put_back(&mut undo_file, &changes));
        run.remove_journal_if_unchanged(outcome)?;
    }
    Journal::remove(&folder);
    Ok(Undone { folder, files, undo_file: further_undo_file })
}

/// The folder that was repaired, unless the undo file may have been copied together with it.
fn recorded_folder(file: &Path, record: &UndoRecord) -> Result<PathBuf, WriteError> {
    let recorded = resolve(Path::new(&record.folder));
    let here = folder_of(&resolve(file)).to_owned();
    // The undo file lies beside the world, or in a folder of its own beside it.
    let namesakes = here.ancestors().take(2).map(|above| Some(above.join(recorded.file_name()?)));
    let nearest = namesakes.flatten().find(|folder| holds_what_was_repaired(folder, record));
    let nearby = nearest.filter(|folder| resolve(folder) != recorded);
    let is_moved = match &record.written_in {
        Some(written_in) => resolve(Path::new(written_in)) != here,
        None => nearby.is_some(),
    };
    if is_moved {
        return Err(WriteError::UndoFileMoved { file: file.to_owned(), recorded, nearby });
    }
    Ok(recorded)
}

/// Each world must still be one. Of region files that were in no world, one must still be there.
fn holds_what_was_repaired(folder: &Path, record: &UndoRecord) -> bool {
    let is_world = |world: &String| {
        let signs = ["level.dat", "level.dat_old", "region"];
        signs.iter().any(|name| folder.join(world).join(name).exists())
    };
    if record.worlds.is_empty() {
        record.files.iter().any(|change| folder.join(&change.path).is_file())
    } else {
        record.worlds.iter().all(is_world)
    }
}
