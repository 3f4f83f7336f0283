//! Where bytes live, in a folder or in a zip, and what kind of thing a path is.
//!
//! Nothing here opens a file for writing.

mod folder;
mod kind;
mod overlay;
mod path;
mod recent;
pub(crate) mod sniff;
mod zip;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::DateTime;
use positioned_io::{ReadAt, Size};

pub(crate) use kind::{PathKind, identify, identify_sharing};
pub(crate) use overlay::Replacements;
pub(crate) use path::StorePath;
pub(crate) use recent::{Cacheable, Cached, Recent};
pub(crate) use zip::ZipCache;

/// Whether an error is about what this process may or can open, and so says nothing about the file.
pub(crate) fn is_access_error(error: &io::Error) -> bool {
    use io::ErrorKind::{OutOfMemory, PermissionDenied, Unsupported};
    // ENFILE and EMFILE, too many open files, have no `ErrorKind`.
    let is_out_of_handles = cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24));
    is_out_of_handles || matches!(error.kind(), PermissionDenied | Unsupported | OutOfMemory)
}

/// A tree of folders and files. Paths are whole, as reports show them.
trait Store: Send + Sync {
    /// What is at `path`, behind any link.
    fn node(&self, path: &Path) -> io::Result<Node>;

    /// A folder's entries, in no particular order.
    fn list(&self, folder: &Path) -> io::Result<Vec<Listed>>;

    fn open(&self, file: &Path) -> io::Result<OpenFile>;

    /// When a file was last written: in UTC, or in a zip by the clock of whoever packed it.
    fn modified(&self, file: &Path) -> Option<DateTime>;

    /// The one path that all spellings of `path`, and all links to it, share.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// The name that `path` goes by.
    fn name(&self, path: &Path) -> String;

    /// The zip that this store is the content of.
    fn zip_file(&self) -> Option<&StorePath>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Folder,
    File {
        size_bytes: u64,
    },
    /// A pipe, a device, or a zip's link to a file.
    Special,
}

/// An entry of a folder, with what listing it tells for free.
struct Listed {
    name: OsString,
    /// Otherwise it may be a folder, or a link to anything.
    is_plain_file: bool,
}

/// An open file, which any number of threads can read at once.
#[derive(Clone)]
pub(crate) struct OpenFile(Arc<dyn Bytes>);

trait Bytes: ReadAt + Size + Send + Sync {}

impl<T: ReadAt + Size + Send + Sync> Bytes for T {}

impl OpenFile {
    /// Its size now: a file that a server is saving may grow.
    pub fn size_bytes(&self) -> io::Result<u64> {
        Ok(self.0.size()?.unwrap_or(0))
    }

    /// Fills `buffer`, or as much of it as the file has.
    pub fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.0.read_at(offset + filled as u64, &mut buffer[filled..]) {
                Ok(0) => break,
                Ok(len) => filled += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    /// `len` bytes, or as many of them as the file has. A lack of memory is an error.
    pub fn read_up_to(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = bytemuck::try_zeroed_vec(len).map_err(|()| io::ErrorKind::OutOfMemory)?;
        let filled = self.fill(offset, &mut bytes)?;
        bytes.truncate(filled);
        Ok(bytes)
    }

    pub fn into_reader(self) -> positioned_io::SizeCursor<Self> {
        positioned_io::SizeCursor::new(self)
    }
}

impl ReadAt for OpenFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(offset, buffer)
    }
}

impl Size for OpenFile {
    fn size(&self) -> io::Result<Option<u64>> {
        self.0.size()
    }
}
