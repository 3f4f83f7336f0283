//! A store as it would be with some of its files replaced or added, in new folders too.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::DateTime;

use super::folder::FileSystem;
use super::{Listed, Node, OpenFile, Store, StorePath};

/// For each path in the store, the file on disk that stands in for it.
pub(crate) type Replacements = BTreeMap<PathBuf, PathBuf>;

pub(super) struct Patched {
    pub base: Arc<dyn Store>,
    pub replacements: Arc<Replacements>,
}

impl Patched {
    /// For each replacement below `folder`, the name of the entry of `folder` that it is or is in.
    fn names_in<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a OsStr> {
        let from_here = self.replacements.range(folder.to_owned()..);
        let below = from_here.map_while(move |(path, _)| path.strip_prefix(folder).ok());
        below.filter_map(|inner| inner.iter().next())
    }
}

impl Store for Patched {
    fn node(&self, path: &Path) -> io::Result<Node> {
        if let Some(file) = self.replacements.get(path) {
            return FileSystem.node(file);
        }
        match self.base.node(path) {
            Err(_) if self.names_in(path).next().is_some() => Ok(Node::Folder),
            node => node,
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        let names = BTreeSet::from_iter(self.names_in(folder));
        let mut entries = match self.base.list(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !names.is_empty() => {
                Vec::new()
            }
            listed => listed?,
        };
        for name in names {
            let path = folder.join(name);
            if self.base.node(&path).is_err() {
                let is_plain_file = self.replacements.contains_key(&path);
                entries.push(Listed { name: name.into(), is_plain_file });
            }
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<OpenFile> {
        match self.replacements.get(path) {
            Some(file) => FileSystem.open(file),
            None => self.base.open(path),
        }
    }

    fn modified(&self, file: &Path) -> Option<DateTime> {
        match self.replacements.get(file) {
            Some(file) => FileSystem.modified(file),
            None => self.base.modified(file),
        }
    }

    fn zip_file(&self) -> Option<&StorePath> {
        self.base.zip_file()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        self.base.resolve(path)
    }

    fn name(&self, path: &Path) -> String {
        self.base.name(path)
    }
}
