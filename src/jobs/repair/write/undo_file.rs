//! The undo file: a zip of the files that a repair replaced, each under its path below the world.
//!
//! Beside them is `chunkpkt-undo.json`, an [`UndoRecord`]. Users keep these files, so a later
//! release must read every earlier version.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use zip::ZipArchive;

use super::digest::Digest;
use super::error::{WriteError, failed_at};
use super::notice::Hooks;
use super::replace::sync_folder_of;
use crate::jobs::backups::UNDO_RECORD_NAME;
use crate::support::disk::{folder_of, is_inside, resolve, sync_file};
use crate::support::zip_writer::ZipWriter;

const VERSION: u32 = 1;
const MAX_RECORD_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct UndoRecord {
    version: u32,
    /// The folder that was changed, as an absolute path.
    pub folder: String,
    /// The worlds in it, as paths below it; an empty path for the folder itself.
    pub worlds: Vec<String>,
    pub files: Vec<FileChange>,
    /// The folders that were made for new files, outermost first. Release 0.1 did not record them.
    #[serde(default)]
    pub new_folders: Vec<String>,
    /// The folder that the undo file was written in. Release 0.1 did not record it.
    pub written_in: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// Below the folder, with `/` between its steps.
    pub path: String,
    /// `None` if there was no such file.
    pub before: Option<Digest>,
    /// `None` if the file is removed.
    pub after: Option<Digest>,
}

impl UndoRecord {
    pub fn new(
        folder: &Path,
        worlds: Vec<String>,
        files: Vec<FileChange>,
        undo_file: &Path,
    ) -> Self {
        Self {
            version: VERSION,
            folder: resolve(folder).to_string_lossy().into(),
            worlds,
            new_folders: Self::missing_folders(folder, &files),
            files,
            written_in: Some(folder_of(&resolve(undo_file)).to_string_lossy().into()),
        }
    }

    /// The folders that `changes` need and `folder` lacks, outermost first.
    pub fn missing_folders(folder: &Path, changes: &[FileChange]) -> Vec<String> {
        let written = changes.iter().filter(|change| change.after.is_some());
        let above = written.flat_map(|FileChange { path, .. }| {
            path.match_indices('/').map(|(end, _)| &path[..end])
        });
        let needed = BTreeSet::from_iter(above).into_iter();
        needed.filter(|path| !folder.join(path).exists()).map(String::from).collect()
    }

    /// Whether it was made for this very folder, and not for one of which this is a copy.
    pub fn is_of(&self, folder: &Path) -> bool {
        resolve(Path::new(&self.folder)) == resolve(folder)
    }

    pub fn check_paths(&self) -> io::Result<()> {
        let files = self.files.iter().map(|change| &change.path);
        for path in files.chain(&self.worlds).chain(&self.new_folders) {
            if !Path::new(path).components().all(|step| matches!(step, Component::Normal(_))) {
                return Err(io::Error::other(format!("it names {path}, outside the world")));
            }
        }
        Ok(())
    }

    /// The changes from each file as it is now to the file as it was, without those that are back
    /// already; and the paths of the files among them that have changed since the repair.
    pub fn changes_to_undo(
        &self,
        folder: &Path,
    ) -> Result<(Vec<FileChange>, Vec<String>), WriteError> {
        let (mut changes, mut changed_since) = (Vec::new(), Vec::new());
        for FileChange { path, before, after } in &self.files {
            let file = folder.join(path);
            let now = Digest::of_file(&file).map_err(failed_at(&file))?;
            if now == *before {
                continue;
            }
            if now != *after {
                changed_since.push(path.clone());
            }
            changes.push(FileChange { path: path.clone(), before: now, after: before.clone() });
        }
        Ok((changes, changed_since))
    }

    /// Writes the zip to `draft`, with the files as they are in `folder` now. Once that reads back,
    /// it is renamed to `path`.
    pub fn save(
        &self,
        folder: &Path,
        draft: &Path,
        path: &Path,
        hooks: &mut Hooks,
    ) -> io::Result<()> {
        (hooks.before_write)()?;
        let file = File::create(draft)?;
        (hooks.before_write)()?;
        self.write_zip(folder, &file)?;
        sync_file(&file)?;
        drop(file);
        UndoFile {
            record: self.clone(),
            zip: ZipArchive::new(BufReader::new(File::open(draft)?))?,
        }
        .check_copies()?;
        // A run on another world may have taken the name in the meantime.
        if !is_free(path, folder) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        (hooks.before_write)()?;
        fs::rename(draft, path)?;
        sync_folder_of(path)
    }

    fn write_zip(&self, folder: &Path, file: &File) -> io::Result<()> {
        let mut zip = ZipWriter::new(BufWriter::new(file));
        zip.add(UNDO_RECORD_NAME, &serde_json::to_vec_pretty(self)?[..])?;
        for change in self.files.iter().filter(|change| change.before.is_some()) {
            zip.add(&change.path, File::open(folder.join(&change.path))?)?;
        }
        zip.finish()
    }
}

pub(super) struct UndoFile {
    pub record: UndoRecord,
    zip: ZipArchive<BufReader<File>>,
}

impl UndoFile {
    /// Opens it, and checks that it holds each file whole.
    pub fn open(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let not_ours = |cause| io::Error::other(format!("it is not an undo file ({cause})"));
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(not_ours)?;
        let mut json = Vec::new();
        zip.by_name(UNDO_RECORD_NAME)
            .map_err(not_ours)?
            .take(MAX_RECORD_BYTES)
            .read_to_end(&mut json)?;
        let Versioned { version } = serde_json::from_slice(&json)?;
        if version > VERSION {
            let cause = format!("it is of version {version}, which needs a later chunkpkt");
            return Err(io::Error::other(cause));
        }
        let record: UndoRecord = serde_json::from_slice(&json)?;
        record.check_paths()?;
        let mut file = Self { record, zip };
        file.check_copies()?;
        Ok(file)
    }

    fn check_copies(&mut self) -> io::Result<()> {
        for FileChange { path, before, .. } in &self.record.files {
            if let Some(before) = before
                && !before.is_of(self.zip.by_name(path)?)?
            {
                return Err(io::Error::other(format!(
                    "its copy of {path} is not the expected one"
                )));
            }
        }
        Ok(())
    }

    /// Copies the file that it holds for `path` to `out`.
    pub fn copy(&mut self, path: &str, out: &mut impl Write) -> io::Result<()> {
        io::copy(&mut self.zip.by_name(path)?, out).map(drop)
    }
}

/// A name that is not taken, beside `folder` and outside each of `inputs`. It has the time in UTC.
pub(super) fn new_path(folder: &Path, inputs: &[&Path]) -> PathBuf {
    let resolved = resolve(folder);
    let name = folder.file_name().or(resolved.file_name()).unwrap_or("world".as_ref());
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    let stem = format!("{}-undo-{time}", name.to_string_lossy());
    // Loose region files lie in a folder that is no input, and may hold the undo file too.
    let mut places = folder.ancestors().chain(resolved.ancestors());
    let place = places.find(|place| check_outside(&place.join(&stem), inputs).is_ok());
    let place = place.unwrap_or(Path::new(""));
    let mut path = place.join(format!("{stem}.zip"));
    for number in 2.. {
        if path.symlink_metadata().is_err() {
            break;
        }
        path = place.join(format!("{stem}-{number}.zip"));
    }
    path
}

pub(super) fn check_outside(file: &Path, inputs: &[&Path]) -> Result<(), WriteError> {
    match inputs.iter().find(|input| is_inside(file, input)) {
        Some(input) => Err(WriteError::UndoFileInside { file: file.into(), folder: input.into() }),
        None => Ok(()),
    }
}

/// Whether an undo file for `folder` may be written at `path`. That is so if nothing is there, or
/// an undo file that has been undone, so that the folder itself has all that it holds.
pub(super) fn is_free(path: &Path, folder: &Path) -> bool {
    let is_undone = |record: UndoRecord| {
        record.is_of(folder)
            && record.changes_to_undo(folder).is_ok_and(|(changes, _)| changes.is_empty())
    };
    path.symlink_metadata().is_err()
        || UndoFile::open(path).is_ok_and(|file| is_undone(file.record))
}
