//! The folder of changed files. Each is read back and checked before it counts as written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use flate2::write::GzEncoder;
use serde::Serialize;

use super::write::{Digest, FileChange};
use super::{Action, RepairError};
use crate::region::MAX_INFLATED_BYTES;
use crate::store::{Replacements, StorePath};
use crate::support::disk::sync_file;

#[derive(Clone, Debug, Serialize)]
pub struct PatchedFile {
    /// Below the world, with `/` between its steps.
    pub file: String,
    /// Whether the world has no such file yet.
    pub is_new: bool,
    #[serde(skip)]
    pub change: FileChange,
}

pub(super) struct Patch<'a> {
    /// Empty at the start.
    folder: &'a Path,
    /// The folder that it is to be copied over.
    target: &'a Path,
    pub actions: Vec<Action>,
    pub files: Vec<PatchedFile>,
    pub replacements: Replacements,
}

impl<'a> Patch<'a> {
    pub fn new(folder: &'a Path, target: &'a Path) -> Self {
        Self {
            folder,
            target,
            actions: Vec::new(),
            files: Vec::new(),
            replacements: Replacements::new(),
        }
    }

    /// Where to read a file of the world as the patch has left it so far.
    pub fn current(&self, original: &StorePath) -> StorePath {
        self.replacements.get(original.path()).map_or_else(|| original.clone(), StorePath::on_disk)
    }

    /// Puts a copy of `source` in the place of `original`.
    pub fn copy(
        &mut self,
        original: &StorePath,
        source: &StorePath,
        action: Action,
    ) -> Result<(), RepairError> {
        let read = source.read(MAX_INFLATED_BYTES);
        let bytes = read.map_err(|error| RepairError::reading(source.path(), error))?;
        self.put(original, &bytes, vec![action])
    }

    /// Puts `nbt`, gzipped, in the place of `original`.
    pub fn put_nbt(
        &mut self,
        original: &StorePath,
        nbt: &[u8],
        actions: Vec<Action>,
    ) -> Result<(), RepairError> {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(nbt)?;
        self.put(original, &encoder.finish()?, actions)
    }

    fn put(
        &mut self,
        original: &StorePath,
        bytes: &[u8],
        actions: Vec<Action>,
    ) -> Result<(), RepairError> {
        let reads_back = |written: &Path| fs::read(written).is_ok_and(|read| read == bytes);
        self.write(original, |out| out.write_all(bytes), reads_back, actions)
    }

    /// Has `write` make the file that takes the place of `original`.
    pub fn write(
        &mut self,
        original: &StorePath,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
        reads_back: impl FnOnce(&Path) -> bool,
        actions: Vec<Action>,
    ) -> Result<(), RepairError> {
        let inner = below(self.target, original.path())
            .ok_or_else(|| RepairError::OutsideWorld(original.path().to_owned()))?;
        let path = self.folder.join(&inner);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let mut out = BufWriter::new(File::create(&path)?);
        write(&mut out)?;
        sync_file(&out.into_inner().map_err(io::Error::from)?)?;
        if !reads_back(&path) {
            return Err(RepairError::ReadBack(original.path().to_owned()));
        }

        let file = Vec::from_iter(inner.iter().map(|step| step.to_string_lossy())).join("/");
        let before =
            digest(original).map_err(|error| RepairError::reading(original.path(), error))?;
        let change = FileChange { path: file.clone(), before, after: Digest::of_file(&path)? };
        // One file's actions stay together, also where it is changed a second time.
        let last_of_file = self.actions.iter().rposition(|action| action.file == file);
        let at = last_of_file.map_or(self.actions.len(), |last| last + 1);
        let actions = actions.into_iter().map(|action| Action { file: file.clone(), ..action });
        self.actions.splice(at..at, actions);
        self.files.retain(|earlier| earlier.file != file);
        self.files.push(PatchedFile { file, is_new: change.before.is_none(), change });
        self.replacements.insert(original.path().to_owned(), path);
        Ok(())
    }
}

fn digest(file: &StorePath) -> io::Result<Option<Digest>> {
    if file.is_missing() {
        return Ok(None);
    }
    Digest::of_copy(&mut file.open()?.into_reader(), &mut io::sink()).map(Some)
}

/// The steps from `folder` down to `file`. Both may be relative, and may start with `.` or `..`.
fn below(folder: &Path, file: &Path) -> Option<PathBuf> {
    let inner = match file.strip_prefix(folder) {
        Ok(inner) if !inner.starts_with("..") => inner.to_owned(),
        _ => {
            let parent = Path::new(".").join(file.parent()?).canonicalize().ok()?;
            parent.strip_prefix(folder.canonicalize().ok()?).ok()?.join(file.file_name()?)
        }
    };
    let stays_inside = inner.components().all(|step| matches!(step, Component::Normal(_)));
    if stays_inside { Some(inner) } else { None }
}

/// The size and the time of the last change of each file, from before it was read.
#[derive(Default)]
pub(super) struct FileStamps(BTreeMap<PathBuf, Option<(u64, SystemTime)>>);

impl FileStamps {
    pub fn add(&mut self, file: &Path) {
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
