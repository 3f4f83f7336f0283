//! What the game makes of a `level.dat`, or of a copy of one.

use super::{Conflict, LevelDat, World, read_document, read_gzipped_document, unreadable_level};
use crate::finding::Finding;
use crate::store::StorePath;

#[derive(Debug)]
pub(crate) enum LevelState {
    Missing,
    /// With the cause.
    Unreadable(String),
    BrokenIds(Vec<Conflict>),
    Sound,
}

impl LevelState {
    /// The state of a file that could be inflated and parsed.
    pub fn of(level: &LevelDat) -> Self {
        if let Some(tag) = &level.rejected_tag
            && !level.is_after_1_7
        {
            return Self::Unreadable(tag.to_string());
        }
        if !level.has_data {
            return Self::Unreadable("it has no Data tag".into());
        }
        let conflicts = level.ids.conflicts();
        if conflicts.is_empty() { Self::Sound } else { Self::BrokenIds(conflicts) }
    }
}

/// A `level.dat` as the game reads it.
pub(crate) struct LevelFile {
    pub state: LevelState,
    /// Empty unless it could be parsed.
    pub level: LevelDat,
}

impl LevelFile {
    /// The error is the finding for a file that could not be opened, and so has no state.
    pub fn read(file: &StorePath) -> Result<Self, Box<Finding>> {
        let state = match read_gzipped_document(file, LevelDat::parse) {
            Ok(level) => return Ok(Self { state: LevelState::of(&level), level }),
            Err(_) if file.is_missing() => LevelState::Missing,
            Err(damage) if damage.is_unchecked() => {
                return Err(unreadable_level(file, &damage).into());
            }
            Err(damage) => LevelState::Unreadable(damage.to_string()),
        };
        Ok(Self { state, level: LevelDat::default() })
    }
}

pub(crate) fn level_state(file: &StorePath) -> LevelState {
    match LevelFile::read(file) {
        Ok(file) => file.state,
        Err(_) => LevelState::Unreadable("it cannot be opened here".into()),
    }
}

/// `None` unless it is a `level.dat` that can be read here, gzipped or not.
pub(crate) fn read_level(file: &StorePath) -> Option<LevelDat> {
    read_document(file, LevelDat::parse).ok().filter(|level| level.has_data)
}

impl World {
    /// The other files of the world that may hold its id map: `level.dat_old`, and then the
    /// `level.dat` that some servers keep in each dimension's folder.
    pub fn level_copies(&self) -> impl Iterator<Item = StorePath> + use<> {
        let folders = self.folder.subfolders().into_iter();
        [self.old_level_file()].into_iter().chain(folders.map(|folder| folder.join("level.dat")))
    }
}
