//! Putting one file in the place of another, so that it is never half written.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::game::our_time;
use super::notice::Hooks;
use super::rights::copy_rights;
use crate::support::disk::{folder_of, sync_file};

/// Writes the file that is to replace `target` under its hidden name, with the same rights.
pub(super) fn write_hidden(
    target: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
    hooks: &mut Hooks,
) -> io::Result<()> {
    let hidden = hidden_name(target);
    remove_quietly(&hidden);
    (hooks.before_write)()?;
    let mut file = File::create_new(&hidden)?;
    (hooks.before_write)()?;
    copy_rights(if target.exists() { target } else { folder_of(target) }, &hidden, &file)?;
    (hooks.before_write)()?;
    write(&mut file)?;
    // Where the time cannot be set, the next run takes the file for a game's, and only waits.
    let _ = file.set_modified(our_time());
    sync_file(&file)
}

pub(super) fn move_into_place(target: &Path, hooks: &mut Hooks) -> io::Result<()> {
    (hooks.before_write)()?;
    fs::rename(hidden_name(target), target)?;
    sync_folder_of(target)
}

/// Makes a folder with the rights of the one that it is in.
pub(super) fn create_folder(path: &Path, hooks: &mut Hooks) -> io::Result<()> {
    (hooks.before_write)()?;
    fs::create_dir(path)?;
    if cfg!(unix) {
        copy_rights(folder_of(path), path, &File::open(path)?)?;
    }
    sync_folder_of(path)
}

/// The same for every run, and unlike the name of any file that the game reads.
pub(super) fn hidden_name(target: &Path) -> PathBuf {
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    target.with_file_name(format!(".chunkpkt-{:x}.tmp", md5::compute(name)))
}

/// For a file that does no harm if it stays, where the outcome at hand matters more.
pub(super) fn remove_quietly(file: &Path) {
    let _ = fs::remove_file(file);
}

/// Makes a rename outlast a power cut. Windows cannot open a folder for this.
pub(super) fn sync_folder_of(file: &Path) -> io::Result<()> {
    File::open(folder_of(file)).map_or(Ok(()), |folder| sync_file(&folder))
}
