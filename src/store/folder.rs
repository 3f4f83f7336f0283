//! The file system as a store.

use std::fs::{DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{Listed, Node, OpenFile, Store, StorePath, is_access_error};
use crate::support::disk::resolve;

pub(super) struct FileSystem;

impl Store for FileSystem {
    fn node(&self, path: &Path) -> io::Result<Node> {
        let metadata = path.metadata().map_err(|error| {
            let Ok(target) = path.read_link() else { return error };
            // A dangling link is there, so it must not read as `NotFound`.
            let kind = if is_access_error(&error) { error.kind() } else { io::ErrorKind::Other };
            let target = target.display();
            io::Error::new(
                kind,
                format!("it is a link to {target}, which cannot be reached: {error}"),
            )
        })?;
        Ok(if metadata.is_dir() {
            Node::Folder
        } else if metadata.is_file() {
            Node::File { size_bytes: metadata.len() }
        } else {
            Node::Special
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        let listed = |entry: DirEntry| Listed {
            is_plain_file: entry.file_type().is_ok_and(|kind| kind.is_file()),
            name: entry.file_name(),
        };
        folder.read_dir()?.map(|entry| entry.map(listed)).collect()
    }

    fn open(&self, file: &Path) -> io::Result<OpenFile> {
        // Opening a pipe would wait for its writer.
        match self.node(file)? {
            Node::File { .. } => Ok(OpenFile(Arc::new(File::open(file)?))),
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    fn modified(&self, file: &Path) -> Option<DateTime> {
        let time = Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
        Some(Offset::UTC.to_datetime(time))
    }

    fn zip_file(&self) -> Option<&StorePath> {
        None
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        resolve(path)
    }

    /// A link's own name counts, so only `.` and `..` are resolved.
    fn name(&self, path: &Path) -> String {
        match path.file_name() {
            Some(name) => name.to_string_lossy().into(),
            None => self.resolve(path).file_name().unwrap_or_default().to_string_lossy().into(),
        }
    }
}
