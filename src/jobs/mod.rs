//! Jobs over whole worlds and streams. Each returns plain values, and knows nothing of terminals.

pub(crate) mod audit;
pub(crate) mod backups;
pub(crate) mod belongings;
#[cfg(feature = "cli")]
pub(crate) mod changes;
pub(crate) mod checks;
#[cfg(feature = "cli")]
pub(crate) mod compare;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod encode;
#[cfg(feature = "cli")]
pub(crate) mod explain;
#[cfg(feature = "cli")]
pub(crate) mod extract;
pub(crate) mod find;
pub(crate) mod golden;
#[cfg(feature = "cli")]
pub(crate) mod inspect;
pub(crate) mod ledger;
pub(crate) mod ranking;
pub(crate) mod renamed;
pub(crate) mod repair;
pub(crate) mod replay;
#[cfg(feature = "cli")]
pub(crate) mod selection;
#[cfg(feature = "cli")]
pub(crate) mod traffic;
pub(crate) mod verify;

use std::io;

use crate::chunk::EditError;
use crate::payload::EncodeError;
use crate::region::ChunkError;
use crate::support::FileError;
use crate::world::InputError;

pub use audit::{Audit, audit};
pub use backups::Backups;
pub use doctor::{CrashReport, Diagnosis, doctor, doctor_with_backups, explain_crash};
pub use find::{Found, Match, Query, Total, find};
pub use golden::{Golden, GoldenCheck, Mismatch, MismatchKind, Recording, RegistryChange};
pub use ledger::{ChunkAt, DimensionUsage, HandlerUsage, Usage};
pub use verify::Verification;

/// A job could not be done at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// The world cannot be opened, or lacks the dimension.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A chunk that the job needs cannot be read.
    #[error(transparent)]
    Chunk(#[from] ChunkError),
    /// Another file cannot be read, or holds nothing to work on.
    #[error(transparent)]
    File(#[from] FileError),
    /// A packet cannot be built.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// A block cannot be set.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The output cannot be written.
    #[error(transparent)]
    Output(#[from] io::Error),
    /// What was asked for cannot be done, for this reason.
    #[error("{0}")]
    Refused(String),
}
