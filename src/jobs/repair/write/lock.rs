//! Keeping two runs apart.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{WriteError, failed_at};
use crate::jobs::backups::WORK_FOLDER_PREFIX;
use crate::support::disk::{folder_of, resolve};

/// A lock that the system gives up when the process ends, however it ends. It leaves no file.
#[derive(Debug)]
pub(super) struct FolderLock(File);

impl FolderLock {
    #[cfg(unix)]
    pub fn take(folder: &Path) -> Result<Self, WriteError> {
        let file = File::open(folder).map_err(failed_at(folder))?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Err(WriteError::Busy(folder.to_owned())),
            // Some network file systems have no locks. There, a second run is noticed later, by
            // the `session.lock` that it takes and the files that it changes.
            Ok(()) | Err(fs::TryLockError::Error(_)) => Ok(Self(file)),
        }
    }

    /// Windows cannot lock a folder, but it can remove a file once nobody has it open.
    #[cfg(windows)]
    pub fn take(folder: &Path) -> Result<Self, WriteError> {
        use std::os::windows::fs::OpenOptionsExt;

        const FILE_SHARE_READ_AND_DELETE: u32 = 1 | 4;
        const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;

        let mut options = File::options();
        options.write(true).create(true).truncate(false);
        options.share_mode(FILE_SHARE_READ_AND_DELETE).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        options.open(folder.join(".chunkpkt-lock")).map(Self).map_err(|error| {
            match error.raw_os_error() {
                Some(super::game::ERROR_SHARING_VIOLATION) => WriteError::Busy(folder.to_owned()),
                _ => failed_at(folder)(error),
            }
        })
    }
}

impl Drop for FolderLock {
    /// Closing is not enough while a child process that is just starting shares the open file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// A hidden folder beside the undo file, which is removed when this is dropped. It is named after
/// the world, so the run that has the world's lock may remove one that a killed run has left.
#[derive(Debug)]
pub(super) struct WorkFolder {
    pub path: PathBuf,
    /// An empty folder for the new files.
    pub patch: PathBuf,
    /// Where the undo file is written until it is whole.
    pub draft: PathBuf,
}

impl WorkFolder {
    pub fn create(world: &Path, undo_file: &Path) -> Result<Self, WriteError> {
        Self::remove_stale(world, undo_file);
        let create = || -> io::Result<Self> {
            let path = Self::path(world, undo_file);
            fs::create_dir(&path)?;
            let work = Self { patch: path.join("patch"), draft: path.join("undo"), path };
            fs::create_dir(&work.patch)?;
            Ok(work)
        };
        create().map_err(|cause| WriteError::UndoFileNotWritten { file: undo_file.into(), cause })
    }

    pub fn remove_stale(world: &Path, undo_file: &Path) {
        // If it is there and stays, making it anew reports that.
        let _ = fs::remove_dir_all(Self::path(world, undo_file));
    }

    fn path(world: &Path, undo_file: &Path) -> PathBuf {
        let digest = md5::compute(resolve(world).as_os_str().as_encoded_bytes());
        folder_of(&resolve(undo_file)).join(format!("{WORK_FOLDER_PREFIX}{digest:x}"))
    }
}

impl Drop for WorkFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}
