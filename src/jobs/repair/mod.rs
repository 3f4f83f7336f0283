//! Mending a world with the least loss.
//!
//! [`repair`] only reads the world: the files that change are written to another folder, read back,
//! and checked again as part of the world. [`write`] then puts them in place.

mod action;
mod advice;
mod backup;
mod edit;
mod error;
mod files;
mod ids;
mod level;
mod patch;
mod plan;
mod players;
mod recover;
mod region;
mod requests;
mod words {
    pub mod recovery;
}
pub mod write;

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::path::PathBuf;

use super::doctor::Diagnosis;
use crate::finding::{Findings, Request};
use crate::support::Workers;
use crate::world::{ChunkSet, Dimension, Input, Selection, World};

pub use action::Action;
pub use advice::{Adviser, NeededToMend};
pub use error::RepairError;
pub use patch::PatchedFile;
pub use plan::repair;
pub(crate) use write::target_of;

#[derive(Debug, Default)]
pub struct Options {
    /// Each is a world, a zip, or a folder of any number of either.
    pub backups: Vec<PathBuf>,
    pub(crate) requests: Vec<Request>,
    /// The selected chunks, of the main dimension.
    pub chunks: Option<ChunkSet>,
    /// The dimension that was selected, to be selected again for the check.
    pub selection: Selection,
}

impl Options {
    /// Whether a request of the same kind as `wanted` was made.
    fn has(&self, wanted: &Request) -> bool {
        self.requests.iter().any(|request| discriminant(request) == discriminant(wanted))
    }
}

#[derive(Debug)]
pub struct Repair {
    pub actions: Vec<Action>,
    pub files: Vec<PatchedFile>,
    /// What else the user should know, in sentences.
    pub notes: Vec<String>,
    /// The requests that name something which is not there, or is already as they want it.
    pub(crate) unmatched: Vec<Request>,
    /// The world as it would be, unless that is as it is.
    pub mended: Option<Input>,
    /// Of the world as it would be.
    pub after: Diagnosis,
}

/// What a repair notices besides its actions.
struct RepairNotes {
    notes: Vec<String>,
    /// Why copies in the backups were not taken.
    refusals: Findings,
    /// The indexes of the requests that found something to do.
    matched: BTreeSet<usize>,
    /// Of the chunks that are to be restored on request.
    chunks_in_backups: usize,
    chunks_not_in_backups: usize,
}

impl RepairNotes {
    /// The notes go with the error, since they may say why no backup was used.
    fn no_copy_of(&self, what: String) -> RepairError {
        RepairError::NoCopy {
            what,
            notes: self.notes.iter().map(|note| format!(" {note}")).collect(),
        }
    }
}

impl Default for RepairNotes {
    fn default() -> Self {
        Self {
            notes: Vec::new(),
            refusals: Findings::new(&Workers::new(1)),
            matched: BTreeSet::new(),
            chunks_in_backups: 0,
            chunks_not_in_backups: 0,
        }
    }
}

/// `None` stands for the files that are in no world.
fn dimensions_of<'a>(input: &'a Input, world: Option<&World>) -> Vec<&'a Dimension> {
    let wanted = world.map(|world| world.folder.path());
    let is_there =
        |dimension: &&Dimension| dimension.world().map(|own| own.folder.path()) == wanted;
    input.dimensions().iter().filter(is_there).collect()
}
