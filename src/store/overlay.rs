//! A store as it would be with some of its files replaced or added.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::FileSystem;
use super::{Listed, Node, OpenFile, Store, StorePath};

/// For each path in the store, the file on disk that stands in for it.
pub(crate) type Replacements = BTreeMap<PathBuf, PathBuf>;

pub(super) struct Patched {
    pub base: Arc<dyn Store>,
    pub replacements: Arc<Replacements>,
}

impl Store for Patched {
    fn node(&self, path: &Path) -> io::Result<Node> {
        match self.replacements.get(path) {
            Some(file) => FileSystem.node(file),
            None => self.base.node(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        let mut entries = self.base.list(folder)?;
        let here = self.replacements.keys().filter(|path| path.parent() == Some(folder));
        let added =
            here.filter(|path| self.base.node(path).is_err()).filter_map(|path| path.file_name());
        entries.extend(added.map(|name| Listed { name: name.into(), is_plain_file: true }));
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<OpenFile> {
        match self.replacements.get(path) {
            Some(file) => FileSystem.open(file),
            None => self.base.open(path),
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
