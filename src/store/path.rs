//! A path, and the store that it is in.

use std::fmt::{self, Debug, Display, Formatter};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use jiff::civil::DateTime;

use super::folder::FileSystem;
use super::overlay::{Patched, Replacements};
use super::zip::{Zip, ZipCache};
use super::{Node, OpenFile, Store};

/// A file or a folder, which need not exist. In a zip, its path is the zip's and then the member's.
#[derive(Clone)]
pub(crate) struct StorePath {
    store: Arc<dyn Store>,
    path: PathBuf,
}

/// An entry of a folder.
pub(crate) struct Child {
    pub location: StorePath,
    /// Otherwise it may be a folder, or a link to anything.
    pub is_plain_file: bool,
}

impl StorePath {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { store: Arc::new(FileSystem), path: path.into() }
    }

    /// The top folder of the zip that this file is.
    pub(super) fn unzipped(&self, cache: &ZipCache) -> io::Result<Self> {
        let zip = Zip::new(self.clone(), cache)?;
        Ok(Self { store: Arc::new(zip), path: self.path.clone() })
    }

    /// The same place, as it would be with `replacements`.
    pub fn overlaid(&self, replacements: &Arc<Replacements>) -> Self {
        let overlay =
            Patched { base: Arc::clone(&self.store), replacements: Arc::clone(replacements) };
        Self { store: Arc::new(overlay), path: self.path.clone() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The zip that it is in.
    pub fn zip_file(&self) -> Option<&Self> {
        self.store.zip_file()
    }

    pub fn name(&self) -> String {
        self.store.name(&self.path)
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        Self { store: Arc::clone(&self.store), path: self.path.join(name) }
    }

    /// The folder above, kept relative so that reports show paths as the user wrote them. Above the
    /// top of a zip there is nothing.
    pub fn parent(&self) -> Self {
        let path = match (self.path.components().next_back(), self.path.parent()) {
            (Some(Component::Normal(_)), Some(parent)) if parent == Path::new("") => ".".into(),
            (Some(Component::Normal(_)), Some(parent)) => parent.to_owned(),
            (Some(Component::CurDir), _) => "..".into(),
            _ => self.path.join(".."),
        };
        Self { store: Arc::clone(&self.store), path }
    }

    /// The one path that all its spellings, and all links to it, share.
    pub fn resolved(&self) -> PathBuf {
        self.store.resolve(&self.path)
    }

    pub fn node(&self) -> io::Result<Node> {
        self.store.node(&self.path)
    }

    /// When it was last written: in UTC, or in a zip by the clock of whoever packed it.
    pub fn modified(&self) -> Option<DateTime> {
        self.store.modified(&self.path)
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.node(), Ok(Node::Folder))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.node(), Ok(Node::File { .. }))
    }

    /// Whether there is nothing of this name. What is there and cannot be read is not missing.
    pub fn is_missing(&self) -> bool {
        self.node().is_err_and(|error| {
            matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        })
    }

    /// A folder's entries, in name order.
    pub fn children(&self) -> io::Result<Vec<Child>> {
        let mut entries = self.store.list(&self.path)?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let children = entries.into_iter().map(|entry| Child {
            location: self.join(entry.name),
            is_plain_file: entry.is_plain_file,
        });
        Ok(children.collect())
    }

    /// The folders in this one, in name order; none if it cannot be listed.
    pub fn subfolders(&self) -> Vec<Self> {
        let children = self.children().unwrap_or_default().into_iter();
        let candidates = children.filter(|child| !child.is_plain_file);
        candidates.map(|child| child.location).filter(Self::is_folder).collect()
    }

    pub fn open(&self) -> io::Result<OpenFile> {
        self.store.open(&self.path)
    }

    /// The whole file, unless it is larger than `limit_bytes`.
    pub fn read(&self, limit_bytes: usize) -> io::Result<Vec<u8>> {
        let contents = self.open()?;
        let size_bytes = contents.size_bytes()?;
        if size_bytes > limit_bytes as u64 {
            let cause = format!("it is larger than the limit of {} MiB", limit_bytes >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        contents.read_up_to(0, size_bytes as usize)
    }
}

impl Display for StorePath {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(&self.path.display(), f)
    }
}

impl Debug for StorePath {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.path.fmt(f)
    }
}
