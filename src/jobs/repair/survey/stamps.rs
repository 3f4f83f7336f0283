//! Noticing that an input has changed while a plan was made.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::jobs::backups::Backups;
use crate::jobs::repair::error::RepairError;
use crate::world::Input;

/// The size and the time of the last change of each file, from before it was read.
#[derive(Default)]
pub struct FileStamps(BTreeMap<PathBuf, Option<(u64, SystemTime)>>);

impl FileStamps {
    pub fn of(input: &Input) -> Self {
        let mut stamps = Self::default();
        for file in input.sources() {
            stamps.add(file);
        }
        for world in input.worlds() {
            stamps.add(world.level_file().path());
            for child in world.players_folder().children().unwrap_or_default() {
                stamps.add(child.location.path());
            }
        }
        stamps
    }

    pub fn add_backups(&mut self, backups: &Backups) {
        for backup in backups.iter() {
            self.add(backup.path());
        }
    }

    fn add(&mut self, file: &Path) {
        self.0.entry(file.to_owned()).or_insert_with(|| stamp(file));
    }

    pub fn check_unchanged(&self) -> Result<(), RepairError> {
        match self.0.iter().find(|&(file, &before)| stamp(file) != before) {
            Some((file, _)) => Err(RepairError::Changed(file.clone())),
            None => Ok(()),
        }
    }
}

/// `None` for a folder, a missing file or a member of a zip. The zip has a stamp of its own.
fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((metadata.len(), metadata.modified().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_grows_or_appears_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("r.0.0.mca");
        for contents in ["new", "longer"] {
            let mut stamps = FileStamps::default();
            stamps.add(&file);
            assert!(stamps.check_unchanged().is_ok());
            fs::write(&file, contents).unwrap();
            assert!(matches!(stamps.check_unchanged(), Err(RepairError::Changed(_))));
        }
    }
}
