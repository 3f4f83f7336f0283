//! Step 2: choosing a mend from what the survey found and what the user allows.
//!
//! No file is read and no sentence is made here, so tables of cases can test all of it.

pub(super) mod ids;
pub(super) mod region;
pub(super) mod slot;

use super::action::WrongName;
use super::options::Allowed;

/// What is lacking for damage that stays unmended.
#[derive(Clone, Debug)]
pub(crate) enum Need {
    /// Leave to lose a part.
    Leave(Allowed),
    /// A backup; or else leave to give it up.
    BackupOrLeave,
    Backup,
    /// A backup has a copy, whose ids mean something else in this world.
    MatchingIds,
    Rename(WrongName),
    /// A repair does not touch such a file.
    Impossible,
}

impl Need {
    /// Greater for what the user should hear first, of several.
    pub(super) fn weight(&self) -> u8 {
        match self {
            Self::Impossible => 0,
            Self::Leave(_) => 1,
            Self::Backup | Self::BackupOrLeave => 2,
            Self::MatchingIds => 3,
            Self::Rename(_) => 4,
        }
    }
}
