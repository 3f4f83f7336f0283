//! Slice folders, in which a mod's own test leaves its bytes. `docs/handlers.md` describes them.
//!
//! `X.Z.HANDLER.bin` holds one handler's slice of a full chunk, and `X.Z.bin` the whole payload.
//! A *case folder* has such a folder for each [`Case`], under the case's name.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::chunk::ChunkPos;
use crate::finding::{Code, Finding, Place};
use crate::payload::{Case, ChunkHandler, MAX_PAYLOAD_BYTES, Payload, Registry};
use crate::store::{StorePath, identify};
use crate::support::FileError;
use crate::support::disk::create_folders_below;

/// What stands in place of a handler's name for `X.Z.bin`.
pub(crate) const WHOLE_PAYLOAD: &str = "(payload)";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// The files of a slice folder or a case folder, on disk or in a zip. Opening one reads none of them.
#[derive(Debug)]
pub(crate) struct SliceFolder {
    folder: StorePath,
    pub has_cases: bool,
    /// Each chunk's files, by their case and the handler's name.
    chunks: BTreeMap<ChunkPos, BTreeMap<(Option<Case>, String), StorePath>>,
    /// The handlers that have any file. Every chunk should then have one, in every case.
    names: BTreeSet<String>,
    skipped: Vec<StorePath>,
}

/// What a folder holds of one chunk in one case.
#[derive(Clone, Default)]
pub(crate) struct ChunkFiles {
    /// `None` in a folder without cases.
    pub case: Option<Case>,
    by_name: BTreeMap<String, Vec<u8>>,
    /// The handlers that have a file for other chunks or cases, and none for this one.
    pub lacking: Vec<String>,
}

impl SliceFolder {
    /// Whether this file or folder marks the folder that it is in as one of slices or of cases.
    pub fn belongs_in_one(child: &StorePath) -> bool {
        let is_slice = |file: &StorePath| parse_file_name(&file.name()).is_some();
        // A world may be called `full` too.
        let holds_slices =
            || child.children().is_ok_and(|files| files.iter().any(|it| is_slice(&it.location)));
        is_slice(child) || case_of(child).is_some() && holds_slices()
    }

    pub fn open(path: &Path) -> Result<Self, FileError> {
        let failed = |error| FileError::new(path, None, error);
        let (folder, _) = identify(path).map_err(failed)?;
        let children = folder.children().map_err(failed)?;
        let has_cases = children.iter().any(|child| case_of(&child.location).is_some());
        let (chunks, names, skipped) = Default::default();
        let mut opened = Self { folder, has_cases, chunks, names, skipped };
        for child in children.into_iter().map(|child| child.location) {
            if let Some(case) = case_of(&child) {
                let failed = |error| FileError::new(child.path(), None, error);
                for file in child.children().map_err(failed)? {
                    opened.add(Some(case), file.location)?;
                }
            } else if has_cases {
                opened.skipped.push(child);
            } else {
                opened.add(None, child)?;
            }
        }
        if opened.chunks.is_empty() {
            let cause = "the folder holds no world, and no slices named like `0.0.HANDLER.bin`";
            return Err(FileError::new(path, None, cause));
        }
        Ok(opened)
    }

    fn add(&mut self, case: Option<Case>, file: StorePath) -> Result<(), FileError> {
        let Some((pos, name)) = parse_file_name(&file.name()) else {
            self.skipped.push(file);
            return Ok(());
        };
        self.names.insert(name.clone());
        if let Some(other) = self.chunks.entry(pos).or_default().insert((case, name), file.clone())
        {
            let cause = format!("it names the same slice as {}", other.name());
            return Err(FileError::new(file.path(), None, cause));
        }
        Ok(())
    }

    /// Writes each handler's slice of `payload`, and the whole of it, into `folder` or into the
    /// folder of `case` below that.
    pub fn write(
        folder: &Path,
        case: Option<Case>,
        registry: &Registry,
        payload: &Payload,
    ) -> std::io::Result<()> {
        let mut folder = folder.to_owned();
        if let Some(case) = case {
            create_folders_below(&folder, Path::new(case.name()))?;
            folder.push(case.name());
        }
        let slices = registry.handlers().map(ChunkHandler::name).zip(payload.slices());
        for (name, bytes) in slices.chain([(WHOLE_PAYLOAD, payload.bytes())]) {
            let path = folder.join(file_name(payload.header().pos, name));
            File::create_new(path)?.write_all(bytes)?;
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        self.chunks.keys().copied()
    }

    /// The handlers whose bytes it has. Whole payloads have those of all of `registry`.
    pub fn handlers<'a>(&'a self, registry: &'a Registry) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::from_iter(self.names.iter().map(String::as_str));
        if names.contains(WHOLE_PAYLOAD) {
            names.extend(registry.handlers().map(ChunkHandler::name));
        }
        names
    }

    /// The chunk's files in each case, or once in a folder without cases. There are none if it has
    /// no file at all for the chunk.
    pub fn read(&self, pos: ChunkPos) -> Result<Vec<ChunkFiles>, FileError> {
        let Some(files) = self.chunks.get(&pos) else { return Ok(Vec::new()) };
        let read_case = |case| {
            let mut chunk = ChunkFiles { case, ..ChunkFiles::default() };
            for name in &self.names {
                let Some(file) = files.get(&(case, name.clone())) else {
                    chunk.lacking.push(name.clone());
                    continue;
                };
                let failed = |error| FileError::new(file.path(), None, error);
                chunk.by_name.insert(name.clone(), file.read(MAX_PAYLOAD_BYTES).map_err(failed)?);
            }
            Ok(chunk)
        };
        Case::all_or_none(self.has_cases).into_iter().map(read_case).collect()
    }

    /// A finding for each file that is not named as a slice is.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let place = if self.has_cases { " in the folder of a case" } else { "" };
        let message = format!(
            "Files in the slice folder were left out, because they are not named `X.Z.HANDLER.bin` \
             or `X.Z.bin`{place}."
        );
        let skipped = move |file: &StorePath| {
            Finding::new(Code::FilesSkipped, &message).at(Place::in_file(file.path()))
        };
        self.skipped.iter().map(skipped)
    }
}

impl ChunkFiles {
    /// As if a folder had only the whole payload.
    pub fn of_payload(payload: &Payload) -> Self {
        let by_name = BTreeMap::from([(WHOLE_PAYLOAD.into(), payload.bytes().to_vec())]);
        Self { by_name, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn payload(&self) -> Option<&[u8]> {
        self.by_name.get(WHOLE_PAYLOAD).map(Vec::as_slice)
    }

    /// Every slice with its handler's name: first the handlers' own files, then the parts of the
    /// whole payload. So a name may come twice. A payload that [cannot be
    /// split](Registry::split_payload) stays whole, as [`WHOLE_PAYLOAD`].
    pub fn slices<'a>(
        &'a self,
        registry: &'a Registry,
        expected_lengths: &[usize],
    ) -> Vec<(&'a str, &'a [u8])> {
        let mut slices = Vec::from_iter(
            self.by_name.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())),
        );
        if let Some(payload) = self.payload()
            && let Some(parts) = registry.split_payload(payload, expected_lengths)
        {
            slices.retain(|&(name, _)| name != WHOLE_PAYLOAD);
            slices.extend(registry.handlers().map(ChunkHandler::name).zip(parts));
        }
        slices
    }
}

fn case_of(folder: &StorePath) -> Option<Case> {
    let case = Case::named(&folder.name())?;
    folder.is_folder().then_some(case)
}

fn file_name(ChunkPos { x, z }: ChunkPos, handler: &str) -> String {
    match handler {
        WHOLE_PAYLOAD => format!("{x}.{z}.bin"),
        _ => format!("{x}.{z}.{}.bin", utf8_percent_encode(handler, ESCAPED)),
    }
}

/// A name that is not fully encoded is read too: Java's `URLEncoder` leaves dots as they are.
fn parse_file_name(name: &str) -> Option<(ChunkPos, String)> {
    let mut parts = name.strip_suffix(".bin")?.splitn(3, '.');
    let pos = ChunkPos::new(parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let handler = percent_decode_str(parts.next().unwrap_or(WHOLE_PAYLOAD)).decode_utf8().ok()?;
    Some((pos, handler.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_gives_back_its_chunk_and_handler() {
        let pos = ChunkPos::new(-1, 20);
        for (handler, name) in [
            ("block-lsb", "-1.20.block-lsb.bin"),
            ("my_mod:a.b/é", "-1.20.my_mod%3Aa%2Eb%2F%C3%A9.bin"),
            (WHOLE_PAYLOAD, "-1.20.bin"),
        ] {
            assert_eq!(file_name(pos, handler), name);
            assert_eq!(parse_file_name(name), Some((pos, handler.into())));
        }
        assert_eq!(parse_file_name("-1.20.mod%3aa.b.bin"), Some((pos, "mod:a.b".into())));
        for other in ["heat.bin", "1.heat.bin", "r.0.0.mca", "1.1.heat.txt"] {
            assert_eq!(parse_file_name(other), None);
        }
    }
}
