//! Slice folders, in which a mod's own test leaves its bytes. `docs/handlers.md` describes them.
//!
//! `X.Z.HANDLER.bin` holds one handler's slice of a full chunk, and `X.Z.bin` the whole payload.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::chunk::ChunkPos;
use crate::finding::{Code, Finding, Place};
use crate::payload::{ChunkHandler, MAX_PAYLOAD_BYTES, Payload, Registry};
use crate::store::{StorePath, identify};
use crate::support::FileError;

/// What stands in place of a handler's name for `X.Z.bin`.
pub(crate) const WHOLE_PAYLOAD: &str = "(payload)";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// The files of a slice folder, on disk or in a zip. Opening one reads none of them.
#[derive(Debug)]
pub(crate) struct SliceFolder {
    folder: StorePath,
    /// Each chunk's files, by the handler's name.
    chunks: BTreeMap<ChunkPos, BTreeMap<String, StorePath>>,
    /// The handlers that have a file for any chunk. Every chunk should then have one.
    names: BTreeSet<String>,
    skipped: Vec<StorePath>,
}

/// What a folder holds of one chunk.
#[derive(Clone, Default)]
pub(crate) struct ChunkFiles {
    by_name: BTreeMap<String, Vec<u8>>,
    /// The handlers that have a file for other chunks, and none for this one.
    pub lacking: Vec<String>,
}

impl SliceFolder {
    /// Whether a file of this name belongs in a slice folder.
    pub fn is_file_name(name: &str) -> bool {
        parse_file_name(name).is_some()
    }

    pub fn open(path: &Path) -> Result<Self, FileError> {
        let failed = |error| FileError::new(path, None, error);
        let (folder, _) = identify(path).map_err(failed)?;
        let children = folder.children().map_err(failed)?;
        let mut opened =
            Self { folder, chunks: BTreeMap::new(), names: BTreeSet::new(), skipped: Vec::new() };
        for child in children {
            let file = child.location;
            let Some((pos, name)) = parse_file_name(&file.name()) else {
                opened.skipped.push(file);
                continue;
            };
            opened.names.insert(name.clone());
            if let Some(other) = opened.chunks.entry(pos).or_default().insert(name, file.clone()) {
                let cause = format!("it names the same slice as {}", other.name());
                return Err(FileError::new(file.path(), None, cause));
            }
        }
        if opened.chunks.is_empty() {
            let cause = "the folder holds no world, and no slices named like `0.0.HANDLER.bin`";
            return Err(FileError::new(path, None, cause));
        }
        Ok(opened)
    }

    /// Writes each handler's slice of `payload`, and the whole of it, into `folder`.
    pub fn write(folder: &Path, registry: &Registry, payload: &Payload) -> std::io::Result<()> {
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

    /// `None` if it has no file for the chunk.
    pub fn read(&self, pos: ChunkPos) -> Result<Option<ChunkFiles>, FileError> {
        let Some(files) = self.chunks.get(&pos) else { return Ok(None) };
        let mut chunk = ChunkFiles::default();
        for name in &self.names {
            let Some(file) = files.get(name) else {
                chunk.lacking.push(name.clone());
                continue;
            };
            let failed = |error| FileError::new(file.path(), None, error);
            chunk.by_name.insert(name.clone(), file.read(MAX_PAYLOAD_BYTES).map_err(failed)?);
        }
        Ok(Some(chunk))
    }

    /// A finding for each file that is not named as a slice is.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let message = "Files in the slice folder were left out, because they are not named \
                       `X.Z.HANDLER.bin` or `X.Z.bin`.";
        let skipped = move |file: &StorePath| {
            Finding::new(Code::FilesSkipped, message).at(Place::in_file(file.path()))
        };
        self.skipped.iter().map(skipped)
    }
}

impl ChunkFiles {
    /// As if a folder had only the whole payload.
    pub fn of_payload(payload: &Payload) -> Self {
        let by_name = BTreeMap::from([(WHOLE_PAYLOAD.into(), payload.bytes().to_vec())]);
        Self { by_name, lacking: Vec::new() }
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
