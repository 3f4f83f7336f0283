//! One run that changes a folder: a repair or an undo.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::digest::has_digest;
use super::error::{WriteError, failed_at};
use super::game::{GameWatch, SESSION_LOCK, has_opened_since};
use super::journal::Journal;
use super::lock::{FolderLock, WorkFolder};
use super::notice::{Hooks, WriteNotice};
use super::replace::{create_folder, hidden_name, move_into_place, remove_quietly, write_hidden};
use super::undo_file::{FileChange, UndoFile, UndoRecord};
use crate::support::disk::resolve;
use crate::world::Input;

/// Copies the new contents for a path below the folder into a file.
type CopyNew<'c> = &'c mut dyn FnMut(&str, &mut File) -> io::Result<()>;

#[derive(Debug)]
pub(super) struct Run<'a> {
    pub folder: PathBuf,
    /// As paths below the folder; an empty path for the folder itself.
    worlds: Vec<String>,
    game: GameWatch,
    hooks: Hooks<'a>,
    _locks: Vec<FolderLock>,
}

impl<'a> Run<'a> {
    /// Fails if another run or a game has the folder. Besides the region files of the worlds, it
    /// looks at `region_files`, which may be in no world.
    pub fn start(
        folder: &Path,
        worlds: Vec<String>,
        mut region_files: BTreeSet<PathBuf>,
        hooks: Hooks<'a>,
    ) -> Result<Self, WriteError> {
        let world_folders = Vec::from_iter(worlds.iter().map(|world| folder.join(world)));
        let locked = world_folders.iter().map(|world| resolve(world)).chain([resolve(folder)]);
        let locked = BTreeSet::from_iter(locked);
        let locks = locked.iter().map(|path| FolderLock::take(path)).collect::<Result<_, _>>()?;
        // The game may have only another dimension open than the one that is repaired.
        for whole in world_folders.iter().flat_map(Input::open) {
            let files = whole.dimensions().iter().flat_map(|dimension| dimension.files());
            region_files.extend(files.map(Path::to_owned));
        }
        let game = GameWatch::new(&world_folders, Vec::from_iter(region_files));
        game.check_not_open(&[])?;
        Ok(Self { folder: folder.to_owned(), worlds, game, hooks, _locks: locks })
    }

    pub fn read_journal(&self) -> Result<Option<Journal>, WriteError> {
        Journal::read(&self.folder).map_err(failed_at(&Journal::path(&self.folder)))
    }

    /// Takes back what an interrupted run has changed, and removes what it has left behind.
    pub fn roll_back_interrupted(&mut self) -> Result<(), WriteError> {
        if let Some(journal) = self.read_journal()? {
            self.remove_leftovers(&journal);
            let Journal { undo_file: path, is_undo_file_new, record } = journal;
            let path = PathBuf::from(path);
            let (changes, changed_since) = record.changes_to_undo(&self.folder)?;
            let has_written = changes.len() > changed_since.len();
            let is_played = !changed_since.is_empty()
                || self.worlds.iter().any(|world| {
                    has_opened_since(&self.folder.join(world), &Journal::path(&self.folder))
                });
            match UndoFile::open(&path).ok().filter(|file| file.record == record) {
                Some(mut undo_file) if !is_played => {
                    self.put_back(&mut undo_file, &changes)?;
                    drop(undo_file);
                    // In a copy of the world, the undo file still belongs to the original.
                    if is_undo_file_new && record.is_of(&self.folder) {
                        remove_quietly(&path);
                    }
                    if has_written {
                        (self.hooks.on_notice)(WriteNotice::RolledBack { files: changes.len() });
                    }
                }
                _ if has_written => {
                    (self.hooks.on_notice)(WriteNotice::NotRolledBack { undo_file: path });
                }
                _ => {}
            }
        }
        Journal::remove(&self.folder);
        Ok(())
    }

    /// Removes the hidden files, the empty folders and the work folder of an interrupted run.
    pub fn remove_leftovers(&self, journal: &Journal) {
        self.remove_hidden_files(&journal.record.files);
        self.remove_empty_folders(&journal.record.new_folders);
        WorkFolder::remove_stale(&self.folder, Path::new(&journal.undo_file));
    }

    /// Writes the journal and the undo file, and then replaces the files. The caller removes the
    /// journal.
    pub fn replace_undoably(
        &mut self,
        changes: Vec<FileChange>,
        copy_new: CopyNew,
        undo_path: &Path,
        work: &WorkFolder,
    ) -> Result<(), WriteError> {
        self.check_ready(&changes)?;
        let record = UndoRecord::new(&self.folder, self.worlds.clone(), changes, undo_path);
        let journal = Journal::new(undo_path, true, record);
        let record = &journal.record;
        let outcome = self.write_journal(&journal).and_then(|()| {
            let saved = record.save(&self.folder, &work.draft, undo_path, &mut self.hooks);
            if let Err(cause) = saved {
                self.check_unchanged(&record.files)?;
                return Err(WriteError::UndoFileNotWritten { file: undo_path.to_owned(), cause });
            }
            match self.replace(&record.files, copy_new) {
                Ok(()) => Ok(()),
                Err(WriteError::Unfinished { path, cause, .. }) => {
                    let undo_file = Some(undo_path.to_owned());
                    Err(WriteError::Unfinished { path, cause, undo_file })
                }
                Err(error) => {
                    remove_quietly(undo_path);
                    Err(error)
                }
            }
        });
        self.remove_journal_if_unchanged(outcome)
    }

    pub fn write_journal(&mut self, journal: &Journal) -> Result<(), WriteError> {
        let written = (self.hooks.before_write)().and_then(|()| journal.write(&self.folder));
        written.map_err(failed_at(&Journal::path(&self.folder)))
    }

    /// A run that failed before it replaced any file leaves nothing to roll back.
    pub fn remove_journal_if_unchanged(
        &self,
        outcome: Result<(), WriteError>,
    ) -> Result<(), WriteError> {
        if !matches!(outcome, Ok(()) | Err(WriteError::Unfinished { .. })) {
            Journal::remove(&self.folder);
        }
        outcome
    }

    /// Carries out `changes` with the old files in `undo_file`, and removes the folders that were new.
    pub fn put_back(
        &mut self,
        undo_file: &mut UndoFile,
        changes: &[FileChange],
    ) -> Result<(), WriteError> {
        if !changes.is_empty() {
            self.check_ready(changes)?;
            self.replace(changes, &mut |path, out| undo_file.copy(path, out))?;
        }
        self.remove_empty_folders(&undo_file.record.new_folders);
        Ok(())
    }

    /// A folder in which the game has since put other files stays.
    pub fn remove_empty_folders(&self, folders: &[String]) {
        for folder in folders.iter().rev() {
            let _ = fs::remove_dir(self.folder.join(folder));
        }
    }

    fn check_ready(&mut self, changes: &[FileChange]) -> Result<(), WriteError> {
        for file in changes.iter().map(|change| self.folder.join(&change.path)) {
            if file.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
                return Err(WriteError::ReadOnly(file));
            }
        }
        self.game.wait_out_the_minute(&mut self.hooks)
    }

    fn replace(&mut self, changes: &[FileChange], copy_new: CopyNew) -> Result<(), WriteError> {
        let new_folders = UndoRecord::missing_folders(&self.folder, changes);
        let outcome =
            self.prepare(&new_folders, changes, copy_new).and_then(|()| self.commit(changes));
        if outcome.is_err() {
            self.remove_hidden_files(changes);
            self.remove_empty_folders(&new_folders);
        }
        outcome
    }

    /// Writes every new file under its hidden name.
    fn prepare(
        &mut self,
        new_folders: &[String],
        changes: &[FileChange],
        copy_new: CopyNew,
    ) -> Result<(), WriteError> {
        for folder in new_folders.iter().map(|folder| self.folder.join(folder)) {
            create_folder(&folder, &mut self.hooks).map_err(failed_at(&folder))?;
        }
        for (target, change) in self.targets(changes) {
            if change.after.is_some() {
                write_hidden(&target, |out| copy_new(&change.path, out), &mut self.hooks)
                    .and_then(|()| {
                        if has_digest(&hidden_name(&target), change.after.as_ref())? {
                            Ok(())
                        } else {
                            Err(io::Error::other("its new copy does not read back"))
                        }
                    })
                    .map_err(failed_at(&target))?;
            }
        }
        // The game writes the time there as it opens a world, and stops saving once it finds another.
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        for lock in self.session_locks() {
            write_hidden(&lock, |out| out.write_all(&now.to_be_bytes()), &mut self.hooks)
                .map_err(failed_at(&lock))?;
        }
        Ok(())
    }

    /// Renames the hidden files into place.
    fn commit(&mut self, changes: &[FileChange]) -> Result<(), WriteError> {
        let targets = self.targets(changes);
        // A game whose lock is taken plays on without saving, so every check comes before that.
        self.check_unchanged(changes)?;
        self.game.check_not_open(&Vec::from_iter(targets.keys().cloned()))?;
        self.game.check_not_saved()?;
        for lock in self.session_locks() {
            move_into_place(&lock, &mut self.hooks).map_err(failed_at(&lock))?;
        }
        for (path, change) in targets {
            let moved = match change.after {
                Some(_) => move_into_place(&path, &mut self.hooks),
                None => (self.hooks.before_write)().and_then(|()| fs::remove_file(&path)),
            };
            moved.map_err(|cause| WriteError::Unfinished { path, cause, undo_file: None })?;
        }
        self.game.accept_times();
        Ok(())
    }

    fn check_unchanged(&self, changes: &[FileChange]) -> Result<(), WriteError> {
        for change in changes {
            let file = self.folder.join(&change.path);
            if !has_digest(&file, change.before.as_ref()).map_err(failed_at(&file))? {
                return Err(WriteError::Changed(file));
            }
        }
        Ok(())
    }

    fn remove_hidden_files(&self, changes: &[FileChange]) {
        for target in self.targets(changes).into_keys().chain(self.session_locks()) {
            remove_quietly(&hidden_name(&target));
        }
    }

    /// The files behind any links, since renaming over a link would replace the link itself. Two
    /// dimensions may be links to one folder, whose files are then written once.
    fn targets<'c>(&self, changes: &'c [FileChange]) -> BTreeMap<PathBuf, &'c FileChange> {
        changes.iter().map(|change| (resolve(&self.folder.join(&change.path)), change)).collect()
    }

    /// A folder that no game has opened gets no lock.
    fn session_locks(&self) -> BTreeSet<PathBuf> {
        let locks = self.worlds.iter().map(|world| self.folder.join(world).join(SESSION_LOCK));
        let is_opened = |lock: &PathBuf| lock.exists() || lock.with_file_name("level.dat").exists();
        locks.filter(is_opened).map(|lock| resolve(&lock)).collect()
    }
}
