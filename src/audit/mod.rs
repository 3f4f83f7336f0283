//! Jobs over whole worlds and streams. Each returns plain values, and knows nothing of terminals.

mod budget;
#[doc(hidden)]
pub mod changes;
#[doc(hidden)]
pub mod compare;
#[doc(hidden)]
pub mod diff;
#[doc(hidden)]
pub mod encode;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod golden;
mod health;
#[doc(hidden)]
pub mod inspect;
mod ledger;
mod loss;
#[doc(hidden)]
pub mod replay;
mod run;
#[doc(hidden)]
pub mod top;
#[doc(hidden)]
pub mod traffic;
mod usage;

use std::io;

pub use run::{Audit, ChunkRecord, audit, audit_each};
pub use usage::{ChunkAt, DimensionUsage, HandlerUsage, Usage};

use crate::anvil::{ChunkError, InputError};
use crate::chunk::EditError;
use crate::packet::EncodeError;
use crate::text::FileError;

/// A job could not be done at all.
#[doc(hidden)]
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Chunk(#[from] ChunkError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Encode(#[from] EncodeError),
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The output cannot be written.
    #[error(transparent)]
    Output(#[from] io::Error),
    /// What was asked for cannot be done, for this reason.
    #[error("{0}")]
    Refused(String),
}
