//! The temporary folder of mended files, with the actions that announce them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use flate2::write::GzEncoder;

use crate::jobs::repair::action::{Action, Change, Deletion, Note};
use crate::jobs::repair::check::ChangedFile;
use crate::jobs::repair::error::{Refusal, RepairError};
use crate::jobs::repair::holdings::Holdings;
use crate::nbt::{Compound, Splice};
use crate::region::MAX_INFLATED_BYTES;
use crate::store::{Replacements, StorePath};
use crate::support::disk::{create_folders_below, folder_of};
use crate::world::{read_document, starts_as_gzip};

/// A plan that has not been checked yet.
pub struct Patch<'a> {
    /// Empty at the start.
    folder: &'a Path,
    /// The folder that it is to be copied over.
    target: &'a Path,
    pub files: Vec<ChangedFile>,
    pub actions: Vec<Action>,
    pub remarks: Remarks,
}

/// What is noticed besides the actions.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<Note>,
    /// The indexes of the requests that name one thing, and found it.
    pub matched: BTreeSet<usize>,
    /// Of the chunks that are to be restored on request.
    pub chunks_in_backups: usize,
    pub chunks_not_in_backups: usize,
    pub deletion: Deletion,
    /// The greatest `LastUpdate` of the chunks in the region files that were opened.
    pub newest_update: i64,
}

impl<'a> Patch<'a> {
    pub fn new(folder: &'a Path, target: &'a Path) -> Self {
        Self { folder, target, files: Vec::new(), actions: Vec::new(), remarks: Remarks::default() }
    }

    /// Where to read a file of the world as the patch has left it so far.
    pub fn current(&self, original: &StorePath) -> StorePath {
        let changed = self.files.iter().find(|file| file.original.path() == original.path());
        changed.map_or(original, |file| &file.mended).clone()
    }

    /// Puts a copy of `source` in the place of `original`. It loses the items that the copy lacks.
    pub fn copy(
        &mut self,
        original: &StorePath,
        source: &StorePath,
        change: Change,
    ) -> Result<(), RepairError> {
        let read = source.read(MAX_INFLATED_BYTES);
        let bytes = read.map_err(|error| RepairError::reading(source.path(), error))?;
        let loses =
            Holdings::of_file(&self.current(original)).missing_from(&Holdings::of_file(source));
        self.write(original, |out| out.write_all(&bytes), vec![Action::on_file(change, loses)])
    }

    /// Puts `nbt`, gzipped, in the place of `original`.
    pub fn put_nbt(
        &mut self,
        original: &StorePath,
        nbt: &[u8],
        actions: Vec<Action>,
    ) -> Result<(), RepairError> {
        let write = |out: &mut BufWriter<File>| {
            let mut encoder = GzEncoder::new(out, flate2::Compression::default());
            encoder.write_all(nbt)?;
            encoder.try_finish()
        };
        self.write(original, write, actions)
    }

    /// Lets `edit` splice a file of NBT as the patch has left it so far, and keeps the result if
    /// that returns any action. The file stays gzipped, or uncompressed. Returns false if it cannot
    /// be read, or if `edit` returns `None`.
    pub fn edit_nbt(
        &mut self,
        original: &StorePath,
        edit: impl for<'n> FnOnce(&mut Splice<'n>, Compound<'n>, &mut Remarks) -> Option<Vec<Action>>,
    ) -> Result<bool, RepairError> {
        let file = self.current(original);
        let Ok(nbt) = read_document(&file, |nbt| Ok(nbt.to_vec())) else { return Ok(false) };
        let Ok(root) = Compound::parse(&nbt) else { return Ok(false) };
        let mut splice = Splice::new(&nbt);
        let Some(actions) = edit(&mut splice, root, &mut self.remarks) else { return Ok(false) };
        if actions.is_empty() {
            // The file stays as it is.
        } else if starts_as_gzip(&file) {
            self.put_nbt(original, &splice.finish(), actions)?;
        } else {
            self.write(original, |out| out.write_all(&splice.finish()), actions)?;
        }
        Ok(true)
    }

    /// Has `write` make the file that takes the place of `original`.
    pub fn write(
        &mut self,
        original: &StorePath,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
        actions: Vec<Action>,
    ) -> Result<(), RepairError> {
        let inner = below(self.target, original.path())
            .ok_or_else(|| Refusal::OutsideWorld(original.path().to_owned()))?;
        let path = self.folder.join(&inner);
        create_folders_below(self.folder, folder_of(Path::new(&inner)))?;
        let mut out = BufWriter::with_capacity(1 << 16, File::create(&path)?);
        write(&mut out)?;
        out.flush()?;

        let name = Vec::from_iter(inner.iter().map(|step| step.to_string_lossy())).join("/");
        let mut at = self.actions.len();
        if self.files.iter().any(|file| file.name == name) {
            // One file's actions stay together, also where it is changed a second time.
            at = self.actions.iter().rposition(|it| it.file == name).map_or(at, |last| last + 1);
        } else {
            let (name, original) = (name.clone(), original.clone());
            self.files.push(ChangedFile { name, original, mended: StorePath::on_disk(path) });
        }
        let actions = actions.into_iter().map(|action| Action { file: name.clone(), ..action });
        self.actions.splice(at..at, actions);
        Ok(())
    }
}

pub fn replacements(files: &[ChangedFile]) -> Replacements {
    let paths = |file: &ChangedFile| (file.original.path().into(), file.mended.path().into());
    files.iter().map(paths).collect()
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
