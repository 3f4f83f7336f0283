//! The hidden file that a run keeps in the world while it changes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::replace::{remove_quietly, sync_folder_of};
use super::undo_file::UndoRecord;
use crate::support::disk::{resolve, sync_file};

/// A run that finds a journal puts back what the undo file holds. That rolls back an interrupted
/// repair, and finishes an interrupted undo.
#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    /// An absolute path.
    pub undo_file: String,
    /// Whether the run made that file, which then goes when the run is rolled back.
    pub is_undo_file_new: bool,
    /// The same as in the undo file, which may not be written yet.
    pub record: UndoRecord,
}

impl Journal {
    pub fn new(undo_file: &Path, is_undo_file_new: bool, record: UndoRecord) -> Self {
        Self { undo_file: resolve(undo_file).to_string_lossy().into(), is_undo_file_new, record }
    }

    pub fn path(folder: &Path) -> PathBuf {
        folder.join(".chunkpkt-journal")
    }

    /// A journal is whole before its run writes anything else, so one that is cut off means nothing.
    pub fn read(folder: &Path) -> io::Result<Option<Self>> {
        let path = Self::path(folder);
        if !path.is_file() {
            return Ok(None);
        }
        let journal = serde_json::from_slice::<Self>(&fs::read(path)?).ok();
        Ok(journal.filter(|journal| journal.record.check_paths().is_ok()))
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let path = Self::path(folder);
        remove_quietly(&path);
        let mut file = File::create_new(&path)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        sync_file(&file)?;
        sync_folder_of(&path)
    }

    pub fn remove(folder: &Path) {
        let path = Self::path(folder);
        // The run's outcome is settled by now, and a failure to sync does not change it.
        let _ = fs::remove_file(&path).and_then(|()| sync_folder_of(&path));
    }
}
