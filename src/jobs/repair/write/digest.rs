//! Telling whether a file still holds the same bytes. This guards against accidents, not forgery.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest {
    /// In hex. It is what an undo file stores, since `md5sum` can check it.
    md5: String,
    /// Known if this process has read the bytes. A run checks each file several times, and this
    /// hash is far cheaper to compute.
    #[serde(skip)]
    xxh3: Option<u64>,
}

impl PartialEq for Digest {
    fn eq(&self, other: &Self) -> bool {
        self.md5 == other.md5
    }
}

impl Digest {
    pub fn of(source: impl Read) -> io::Result<Self> {
        let (mut md5, mut xxh3) = (md5::Context::new(), XxHash3_64::new());
        read_all(source, |bytes| {
            md5.consume(bytes);
            xxh3.write(bytes);
        })?;
        Ok(Self { md5: format!("{:x}", md5.finalize()), xxh3: Some(xxh3.finish()) })
    }

    /// `None` if there is no such file.
    pub(super) fn of_file(path: &Path) -> io::Result<Option<Self>> {
        open(path)?.map(Self::of).transpose()
    }

    pub(super) fn is_of(&self, source: impl Read) -> io::Result<bool> {
        let Some(expected) = self.xxh3 else { return Ok(Self::of(source)? == *self) };
        let mut xxh3 = XxHash3_64::new();
        read_all(source, |bytes| xxh3.write(bytes))?;
        Ok(xxh3.finish() == expected)
    }
}

/// Whether the file at `path` has this digest; for `None`, whether there is no such file.
pub(super) fn has_digest(path: &Path, digest: Option<&Digest>) -> io::Result<bool> {
    match (open(path)?, digest) {
        (Some(file), Some(digest)) => digest.is_of(file),
        (file, digest) => Ok(file.is_none() && digest.is_none()),
    }
}

fn open(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

fn read_all(mut source: impl Read, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(()),
            len => take(&buffer[..len]),
        }
    }
}
