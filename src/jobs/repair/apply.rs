//! Changing a world's files, and putting them back. No other code writes to a world.
//!
//! The order of the steps is what makes it safe:
//!
//! 1. The files that will be replaced are saved in an undo file, which is read back.
//! 2. It makes sure that no server is saving the world, and takes its `session.lock`.
//! 3. Each new file is written whole under a hidden name, beside the one that it replaces.
//! 4. Each original is checked to be the one that was read.
//! 5. Each new file is renamed into place.
//!
//! So a full disk stops it before anything is replaced, and wherever it is killed, each file is
//! either the old one or the new one. A later run removes the hidden files.

#[cfg(test)]
mod tests;

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::undo_file::{Digest, FileChange, UndoFile, UndoRecord};

/// A running server rewrites `level.dat` every 45 seconds.
const QUIET_TIME: Duration = Duration::from_secs(60);

/// What this module needs from outside. Tests use it to stop the work at every step.
pub trait ApplyHooks {
    /// Sleeps, to see whether a server rewrites `level_dat`.
    fn wait(&mut self, level_dat: &Path, time: Duration);

    /// Called before each change to the disk. An error counts as the failure of that change.
    fn before_write(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{}: {cause}; no file of the world was changed", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is already there; an undo file is never overwritten", .0.display())]
    UndoFileExists(PathBuf),
    #[error(
        "{} was saved again just now, so a server or a game is running this world; stop it first",
        .0.display()
    )]
    Running(PathBuf),
    #[error("{} has changed since it was read; no file of the world was changed", .0.display())]
    Changed(PathBuf),
    #[error(
        "{}: {cause}; only some of the files were replaced, and each is whole. Run the same \
         command again to finish",
        path.display()
    )]
    Unfinished { path: PathBuf, cause: io::Error },
}

fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> ApplyError {
    move |cause| ApplyError::Io { path: path.to_owned(), cause }
}

/// Replaces files in `folder` by those in `patch`, after saving them in `undo_path`.
///
/// That file must be new, or be the one of an unfinished run that had these same changes to make.
pub fn apply(
    folder: &Path,
    record: &UndoRecord,
    patch: &Path,
    undo_path: &Path,
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    let copy_new =
        |path: &str, out: &mut File| Digest::of_copy(&mut File::open(patch.join(path))?, out);
    replace_undoably(folder, record, copy_new, undo_path, hooks)
}

/// What `undo` has to do.
pub struct UndoPlan {
    /// From each file as it is now to the file as it was. Those that are back already are left out.
    pub changes: Vec<FileChange>,
    /// The files among them that have changed since the repair.
    pub changed_since: Vec<String>,
}

pub fn plan_undo(folder: &Path, record: &UndoRecord) -> Result<UndoPlan, ApplyError> {
    let mut plan = UndoPlan { changes: Vec::new(), changed_since: Vec::new() };
    for FileChange { path, before, after } in &record.files {
        let file = folder.join(path);
        let now = Digest::of_file(&file).map_err(failed_at(&file))?;
        if now == *before {
            continue;
        }
        if now != *after {
            plan.changed_since.push(path.clone());
        }
        plan.changes.push(FileChange { path: path.clone(), before: now, after: before.clone() });
    }
    Ok(plan)
}

/// Carries out `plan`. If files have changed since the repair, it first saves them in a further
/// undo file at `redo_path`.
pub fn undo(
    folder: &Path,
    mut undo_file: UndoFile,
    plan: &UndoPlan,
    redo_path: &Path,
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    let record = UndoRecord::new(folder, undo_file.record.worlds.clone(), plan.changes.clone());
    let files = undo_file.record.files.iter().map(|change| folder.join(&change.path));
    let locks = record.worlds.iter().map(|world| folder.join(world).join("session.lock"));
    for file in files.chain(locks) {
        remove_quietly(&hidden_name(&behind_links(&file)));
    }
    let copy_old = |path: &str, out: &mut File| undo_file.copy(path, out);
    if !plan.changed_since.is_empty() {
        replace_undoably(folder, &record, copy_old, redo_path, hooks)
    } else if !plan.changes.is_empty() {
        lock_and_replace(folder, &record, copy_old, hooks)
    } else {
        Ok(())
    }
}

fn replace_undoably(
    folder: &Path,
    record: &UndoRecord,
    copy_new: impl FnMut(&str, &mut File) -> io::Result<Digest>,
    undo_path: &Path,
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    let is_resumed = undo_path.symlink_metadata().is_ok();
    if is_resumed {
        let earlier = UndoFile::open(undo_path).map(|file| file.record.files).unwrap_or_default();
        if !record.files.iter().all(|change| earlier.contains(change)) {
            return Err(ApplyError::UndoFileExists(undo_path.to_owned()));
        }
    } else {
        check_unchanged(folder, &record.files)?;
        let draft = hidden_name(undo_path);
        if let Err(cause) = save_originals(folder, record, &draft, undo_path, hooks) {
            remove_quietly(&draft);
            return Err(failed_at(undo_path)(cause));
        }
    }
    let outcome = lock_and_replace(folder, record, copy_new, hooks);
    let has_changed_nothing = !matches!(outcome, Ok(()) | Err(ApplyError::Unfinished { .. }));
    if has_changed_nothing && !is_resumed {
        remove_quietly(undo_path);
    }
    outcome
}

fn save_originals(
    folder: &Path,
    record: &UndoRecord,
    draft: &Path,
    undo_path: &Path,
    hooks: &mut impl ApplyHooks,
) -> io::Result<()> {
    let mut file = create_anew(draft, hooks)?;
    hooks.before_write()?;
    record.write_with_files(folder, &mut file)?;
    file.sync_all()?;
    drop(file);
    UndoFile::open(draft)?;
    hooks.before_write()?;
    fs::rename(draft, undo_path)?;
    sync_folder_of(undo_path)
}

fn lock_and_replace(
    folder: &Path,
    record: &UndoRecord,
    copy_new: impl FnMut(&str, &mut File) -> io::Result<Digest>,
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    let worlds = Vec::from_iter(record.worlds.iter().map(|world| folder.join(world)));
    check_not_running(&worlds, hooks)?;
    // A server whose lock is taken stops saving, so any other sign of one must refuse first.
    check_unchanged(folder, &record.files)?;
    for world in &worlds {
        let lock = world.join("session.lock");
        // Nobody has opened a world since an earlier run took its lock, so that one still holds.
        if !is_as_we_left_it(world) && (lock.exists() || world.join("level.dat").exists()) {
            take_lock(&lock, hooks).map_err(failed_at(&lock))?;
        }
    }
    replace(folder, &record.files, copy_new, hooks)?;
    // A level.dat that was just replaced gets the very time that is in the lock. That tells the
    // next run that no server has saved it, and spares it the wait.
    for world in &worlds {
        let level_dat = world.join("level.dat");
        if record.files.iter().any(|change| folder.join(&change.path) == level_dat)
            && let Some(locked_at) = time_in_lock(world)
        {
            let _ = File::open(level_dat).and_then(|file| file.set_modified(locked_at));
        }
    }
    Ok(())
}

/// Waits until each `level.dat` is a minute old, and fails if one is saved meanwhile.
fn check_not_running(worlds: &[PathBuf], hooks: &mut impl ApplyHooks) -> Result<(), ApplyError> {
    let saved_at = Vec::from_iter(worlds.iter().map(|world| modified(&world.join("level.dat"))));
    for (world, saved_at) in worlds.iter().zip(saved_at) {
        let level_dat = world.join("level.dat");
        let Some(time) = saved_at else { continue };
        let age = time.elapsed().unwrap_or_default();
        if age < QUIET_TIME && !is_as_we_left_it(world) {
            hooks.wait(&level_dat, QUIET_TIME - age);
        }
        if modified(&level_dat) != saved_at {
            return Err(ApplyError::Running(level_dat));
        }
    }
    Ok(())
}

/// The game writes the time there as it opens a world, and stops saving once it finds another.
fn take_lock(lock: &Path, hooks: &mut impl ApplyHooks) -> io::Result<()> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    let target = behind_links(lock);
    let write = |out: &mut File| out.write_all(&now.to_be_bytes());
    let outcome =
        write_hidden(&target, write, hooks).and_then(|()| move_into_place(&target, hooks));
    remove_quietly(&hidden_name(&target));
    outcome
}

/// Whether an earlier run wrote its `level.dat` less than a minute ago, and no server has since.
fn is_as_we_left_it(world: &Path) -> bool {
    let Some(saved_at) = modified(&world.join("level.dat")) else { return false };
    saved_at.elapsed().is_ok_and(|age| age < QUIET_TIME) && time_in_lock(world) == Some(saved_at)
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn time_in_lock(world: &Path) -> Option<SystemTime> {
    let mut millis = [0; 8];
    File::open(world.join("session.lock")).ok()?.read_exact(&mut millis).ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(u64::from_be_bytes(millis)))
}

fn replace(
    folder: &Path,
    changes: &[FileChange],
    copy_new: impl FnMut(&str, &mut File) -> io::Result<Digest>,
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    let mut targets = Vec::<(PathBuf, &FileChange)>::new();
    for change in changes {
        // Two dimensions may be links to one folder.
        let target = behind_links(&folder.join(&change.path));
        if targets.iter().all(|(known, _)| *known != target) {
            targets.push((target, change));
        }
    }
    let outcome = write_all_hidden(&targets, copy_new, hooks)
        .and_then(|()| check_unchanged(folder, changes))
        .and_then(|()| move_all_into_place(&targets, hooks));
    for (target, _) in &targets {
        remove_quietly(&hidden_name(target));
    }
    outcome
}

fn write_all_hidden(
    targets: &[(PathBuf, &FileChange)],
    mut copy_new: impl FnMut(&str, &mut File) -> io::Result<Digest>,
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    for (target, change) in targets.iter().filter(|(_, change)| change.after.is_some()) {
        let write = |out: &mut File| copy_new(&change.path, out).map(drop);
        write_hidden(target, write, hooks).map_err(failed_at(target))?;
        if Digest::of_file(&hidden_name(target)).map_err(failed_at(target))? != change.after {
            return Err(failed_at(target)(io::Error::other("its new copy does not read back")));
        }
    }
    Ok(())
}

fn check_unchanged(folder: &Path, changes: &[FileChange]) -> Result<(), ApplyError> {
    for change in changes {
        let file = folder.join(&change.path);
        if Digest::of_file(&file).map_err(failed_at(&file))? != change.before {
            return Err(ApplyError::Changed(file));
        }
    }
    Ok(())
}

fn move_all_into_place(
    targets: &[(PathBuf, &FileChange)],
    hooks: &mut impl ApplyHooks,
) -> Result<(), ApplyError> {
    for (target, change) in targets {
        let moved = match change.after {
            Some(_) => move_into_place(target, hooks),
            None => hooks.before_write().and_then(|()| fs::remove_file(target)),
        };
        moved.map_err(|cause| ApplyError::Unfinished { path: target.clone(), cause })?;
    }
    Ok(())
}

/// Writes the file that is to replace `target`, with its owner and mode. A file that is new gets
/// those of its folder, so that the server can open it whoever runs this.
fn write_hidden(
    target: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
    hooks: &mut impl ApplyHooks,
) -> io::Result<()> {
    let model = target.metadata().or_else(|_| folder_of(target).metadata())?;
    let mut file = create_anew(&hidden_name(target), hooks)?;
    hooks.before_write()?;
    copy_owner_and_mode(&model, &file)?;
    hooks.before_write()?;
    write(&mut file)?;
    file.sync_all()
}

fn move_into_place(target: &Path, hooks: &mut impl ApplyHooks) -> io::Result<()> {
    hooks.before_write()?;
    fs::rename(hidden_name(target), target)?;
    sync_folder_of(target)
}

/// Whatever has that name was left by a run that was killed.
fn create_anew(hidden: &Path, hooks: &mut impl ApplyHooks) -> io::Result<File> {
    remove_quietly(hidden);
    hooks.before_write()?;
    File::create_new(hidden)
}

/// A file that cannot be removed does no harm, and the error at hand matters more.
fn remove_quietly(file: &Path) {
    let _ = fs::remove_file(file);
}

/// The same for every run, and unlike the name of any file that the game reads.
fn hidden_name(target: &Path) -> PathBuf {
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    target.with_file_name(format!(".chunkpkt-{:x}.tmp", md5::compute(name)))
}

/// Renaming over a link would replace the link, and leave the file behind it as it was.
fn behind_links(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
}

fn folder_of(file: &Path) -> PathBuf {
    Path::new(".").join(file.parent().unwrap_or(file))
}

#[cfg(unix)]
fn copy_owner_and_mode(model: &Metadata, file: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let own = file.metadata()?;
    if (own.uid(), own.gid()) != (model.uid(), model.gid()) {
        fchown(file, Some(model.uid()), Some(model.gid())).map_err(|error| {
            let cause = format!("cannot keep its owner ({error}); run this as that user");
            io::Error::new(error.kind(), cause)
        })?;
    }
    let mode = model.mode() & if model.is_dir() { 0o666 } else { 0o7777 };
    file.set_permissions(fs::Permissions::from_mode(mode))
}

/// Elsewhere a new file inherits its rights from its folder.
#[cfg(not(unix))]
fn copy_owner_and_mode(_: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

/// Makes a rename outlast a power cut. Some file systems cannot do that for a folder.
fn sync_folder_of(file: &Path) -> io::Result<()> {
    let Ok(folder) = File::open(folder_of(file)) else { return Ok(()) };
    match folder.sync_all() {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
        outcome => outcome,
    }
}
