//! A plan that has passed its check. No other plan can be written or applied.

#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::action::{Action, Deletion, Note};
use super::check::{ChangedFile, check};
use super::draft::patch::{Remarks, replacements};
use super::error::RepairError;
use super::write::{Digest, FileChange, WorldLock, WriteError, target_of};
use crate::finding::{Finding, Findings, Request};
use crate::jobs::backups::Backups;
use crate::jobs::doctor::{Diagnosis, Focus, doctor_each, order};
use crate::store::StorePath;
use crate::support::Workers;
use crate::support::disk::{create_folders_below, folder_of, sync_file};
use crate::world::Input;

/// The mended files with their actions, before they are checked.
pub(super) struct DraftPlan {
    /// It holds the mended files.
    pub folder: TempDir,
    pub files: Vec<ChangedFile>,
    pub actions: Vec<Action>,
    pub remarks: Remarks,
    pub unmatched: Vec<Request>,
    /// One for each copy in a backup that was refused.
    pub refusals: Vec<Finding>,
}

/// What a repair would do, with the mended files ready in a temporary folder.
///
/// Those files have been compared with the world: nothing differs that an action does not announce,
/// nothing more is gone than the actions lose, and nothing has a new error.
#[derive(Debug)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct CheckedPlan {
    folder: TempDir,
    /// The folder that the paths of the files start from.
    target: PathBuf,
    changes: Vec<FileChange>,
    actions: Vec<Action>,
    notes: Vec<Note>,
    remaining: Diagnosis,
    pub(crate) deletion: Option<Deletion>,
    /// The requests that name something which is not there, or is already as they ask.
    pub(crate) unmatched: Vec<Request>,
    /// The world as it would be, unless that is as it is.
    pub(crate) patched: Option<Input>,
    /// Of the world as it would be.
    pub(crate) backups: Backups,
}

impl DraftPlan {
    /// `before` is the diagnosis of `input`.
    pub fn check(
        self,
        input: &Input,
        mut backups: Backups,
        before: Diagnosis,
        workers: &Workers,
    ) -> Result<CheckedPlan, RepairError> {
        let Self { folder, files, actions, remarks, unmatched, refusals } = self;
        let mut remaining = before;
        let mut patched = None;
        if !files.is_empty() {
            let world = patched.insert(input.reopen_with(replacements(&files))?);
            check(&files, &actions, input, world)?;
            backups = backups.matched_with(world);
            let focus = Focus { backups: Some(&backups), ..Focus::default() };
            remaining = doctor_each(world, workers, focus, drop);
        }
        let mut folded_refusals = Findings::new(workers);
        folded_refusals.extend(refusals);
        remaining.findings.extend(folded_refusals.finish());
        order(&mut remaining.findings);

        let change_of = |file: ChangedFile| {
            let (before, after) = (digest(&file.original)?, digest(&file.mended)?);
            Ok::<_, RepairError>(FileChange { path: file.name, before, after })
        };
        Ok(CheckedPlan {
            folder,
            target: target_of(input),
            changes: files.into_iter().map(change_of).collect::<Result<_, _>>()?,
            actions,
            notes: remarks.notes,
            remaining,
            deletion: Some(remarks.deletion).filter(|deletion| deletion.chunks > 0),
            unmatched,
            patched,
            backups,
        })
    }
}

/// `None` if there is no such file.
fn digest(file: &StorePath) -> Result<Option<Digest>, RepairError> {
    if file.is_missing() {
        return Ok(None);
    }
    let read = file.open().and_then(|it| Digest::of(it.into_reader()));
    read.map(Some).map_err(|error| RepairError::reading(file.path(), error))
}

impl CheckedPlan {
    /// Each change, with those to one file together. There are none if there is nothing to mend.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// What else the user should know, in sentences. The wording is not stable.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.notes.iter().map(Note::to_string)
    }

    /// What [`doctor`](crate::doctor()) would find afterwards.
    pub fn remaining(&self) -> &Diagnosis {
        &self.remaining
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn changes(&self) -> &[FileChange] {
        &self.changes
    }

    /// Writes the files that change into `folder`, under their paths below the world. It fails if
    /// one of them is there already, so it cannot change a world by mistake.
    pub fn write_patch(&self, folder: &Path) -> io::Result<()> {
        if !self.changes.is_empty() {
            fs::create_dir_all(folder)?;
        }
        for change in &self.changes {
            create_folders_below(folder, folder_of(Path::new(&change.path)))?;
            let mut out = File::create_new(folder.join(&change.path))?;
            io::copy(&mut File::open(self.folder.path().join(&change.path))?, &mut out)?;
            sync_file(&out)?;
        }
        Ok(())
    }

    /// Changes the world, which `lock` must have held since before the plan was made. Returns the
    /// undo file, or `None` if there was nothing to change.
    pub fn apply(&self, lock: &mut WorldLock) -> Result<Option<PathBuf>, WriteError> {
        if self.changes.is_empty() {
            return Ok(None);
        }
        if lock.folder() != self.target {
            return Err(WriteError::NotLocked(self.target.clone()));
        }
        lock.apply(self.folder.path(), self.changes.clone()).map(Some)
    }
}
