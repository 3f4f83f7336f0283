//! The folder of changed files. Each is read back and checked before it counts as written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::RepairError;
use super::action::Action;
use crate::region::{
    ChunkError, Compression, MAX_INFLATED_BYTES, RecordReader, Region, RegionFile, RegionWriter,
};
use crate::store::{Replacements, StorePath};

#[derive(Clone, Debug, Serialize)]
pub struct PatchedFile {
    /// Below the world, with `/` between its steps.
    pub file: String,
    /// Whether the world has no such file yet.
    pub is_new: bool,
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

    /// Puts a copy of `source` in the place of `original`.
    pub fn copy(
        &mut self,
        original: &StorePath,
        source: &StorePath,
        action: Action,
    ) -> Result<(), RepairError> {
        let bytes = source
            .read(MAX_INFLATED_BYTES)
            .map_err(|error| ChunkError::of_file(source.path(), error))?;
        let mut file = File::create(self.scratch())?;
        file.write_all(&bytes)?;
        file.sync_all()?;
        if fs::read(self.scratch())? != bytes {
            return Err(RepairError::ReadBack(original.path().to_owned()));
        }
        self.keep(original, vec![action])
    }

    /// Lets `mend` write a region for `original`, and keeps that if it did anything.
    pub fn region(
        &mut self,
        original: &RegionFile,
        mend: impl FnOnce(&mut RegionDraft) -> Result<Vec<Action>, RepairError>,
    ) -> Result<(), RepairError> {
        let writer = RegionWriter::new(BufWriter::new(File::create(self.scratch())?))?;
        let mut draft = RegionDraft { writer, digests: BTreeMap::new() };
        let actions = mend(&mut draft)?;
        let file = draft.writer.finish()?.into_inner().map_err(io::Error::from)?;
        if actions.is_empty() {
            drop(file);
            return Ok(fs::remove_file(self.scratch())?);
        }
        file.sync_all()?;
        drop(file);
        let written =
            RegionFile { location: StorePath::on_disk(self.scratch()), ..original.clone() };
        if !reads_back(&written, &draft.digests) {
            return Err(RepairError::ReadBack(original.location.path().to_owned()));
        }
        self.keep(&original.location, actions)
    }

    fn scratch(&self) -> PathBuf {
        self.folder.join(".next")
    }

    fn keep(&mut self, original: &StorePath, actions: Vec<Action>) -> Result<(), RepairError> {
        let inner = below(self.target, original.path())
            .ok_or_else(|| RepairError::OutsideWorld(original.path().to_owned()))?;
        let path = self.folder.join(&inner);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        fs::rename(self.scratch(), &path)?;
        let file = inner.iter().map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/");
        self.actions
            .extend(actions.into_iter().map(|action| Action { file: file.clone(), ..action }));
        self.files.push(PatchedFile { file, is_new: original.is_missing() });
        self.replacements.insert(original.path().to_owned(), path);
        Ok(())
    }
}

/// A region on its way into the patch.
pub(super) struct RegionDraft {
    writer: RegionWriter<BufWriter<File>>,
    /// Each slot's NBT as it is meant to be; `None` for sectors that were kept unread.
    digests: BTreeMap<u16, Option<u64>>,
}

impl RegionDraft {
    /// `data` is `nbt`, compressed.
    pub fn add(
        &mut self,
        slot: u16,
        timestamp: u32,
        compression: Compression,
        data: &[u8],
        nbt: &[u8],
    ) -> io::Result<()> {
        self.digests.insert(slot, Some(XxHash3_64::oneshot(nbt)));
        self.writer.add(slot, timestamp, compression, data)
    }

    pub fn add_raw(&mut self, slot: u16, timestamp: u32, sectors: &[u8]) -> io::Result<()> {
        self.digests.insert(slot, None);
        self.writer.add_raw(slot, timestamp, sectors)
    }
}

fn reads_back(file: &RegionFile, digests: &BTreeMap<u16, Option<u64>>) -> bool {
    let Ok(region) = Region::open(file) else { return false };
    let mut records = RecordReader::new(Arc::default());
    let has_the_slots = region.entries.iter().map(|entry| entry.slot).eq(digests.keys().copied());
    has_the_slots
        && region.entries.iter().zip(digests.values()).all(|(&entry, &digest)| {
            digest.is_none()
                || records
                    .read_once(&region, entry, |record| Ok(XxHash3_64::oneshot(record.nbt)))
                    .ok()
                    == digest
        })
}

/// The steps from `folder` down to `file`. Both may be relative, and climb, as `..` and `./r.0.0.mca`.
fn below(folder: &Path, file: &Path) -> Option<PathBuf> {
    let inner = match file.strip_prefix(folder) {
        Ok(inner) if !inner.starts_with("..") => inner.to_owned(),
        _ => {
            let parent =
                file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
            parent
                .canonicalize()
                .ok()?
                .strip_prefix(folder.canonicalize().ok()?)
                .ok()?
                .join(file.file_name()?)
        }
    };
    inner.components().all(|step| matches!(step, Component::Normal(_))).then_some(inner)
}
