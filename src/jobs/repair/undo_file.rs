//! The undo file: a zip of the files that a repair replaced, each under its path below the world.
//!
//! Beside them is `chunkpkt-undo.json`, an [`UndoRecord`]. Users keep these files, so a later
//! release must read every earlier version.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const RECORD_NAME: &str = "chunkpkt-undo.json";
const VERSION: u32 = 1;
const MAX_RECORD_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UndoRecord {
    version: u32,
    /// The folder that was changed, as an absolute path.
    pub folder: String,
    /// The worlds in it, as paths below it; an empty path for the folder itself.
    pub worlds: Vec<String>,
    pub files: Vec<FileChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// Below the folder, with `/` between its steps.
    pub path: String,
    /// `None` if there was no such file.
    pub before: Option<Digest>,
    /// `None` if the file is removed.
    pub after: Option<Digest>,
}

/// A file's MD5 in hex, which `md5sum` can check. It guards against accidents, not forgery.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    /// `None` if there is no such file.
    pub fn of_file(path: &Path) -> io::Result<Option<Self>> {
        match File::open(path) {
            Ok(mut file) => Self::of_copy(&mut file, &mut io::sink()).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Copies all of `source` to `out`.
    pub fn of_copy(source: &mut impl Read, out: &mut impl Write) -> io::Result<Self> {
        let mut md5 = md5::Context::new();
        let mut buffer = vec![0; 1 << 16];
        loop {
            let len = source.read(&mut buffer)?;
            if len == 0 {
                return Ok(Self(format!("{:x}", md5.finalize())));
            }
            md5.consume(&buffer[..len]);
            out.write_all(&buffer[..len])?;
        }
    }
}

impl UndoRecord {
    pub fn new(folder: &Path, worlds: Vec<String>, files: Vec<FileChange>) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Self { version: VERSION, folder: folder.to_string_lossy().into(), worlds, files }
    }

    /// Writes the zip to `out`, with the files as they are in `folder` now.
    pub fn write_with_files(&self, folder: &Path, out: &mut File) -> io::Result<()> {
        let mut zip = ZipWriter::new(BufWriter::new(out));
        let options = SimpleFileOptions::default().compression_level(Some(1));
        zip.start_file(RECORD_NAME, options)?;
        serde_json::to_writer_pretty(&mut zip, self)?;
        for change in self.files.iter().filter(|change| change.before.is_some()) {
            let mut original = File::open(folder.join(&change.path))?;
            let is_large = original.metadata()?.len() >= 1 << 31;
            zip.start_file(&change.path, options.large_file(is_large))?;
            io::copy(&mut original, &mut zip)?;
        }
        zip.finish()?.flush()
    }
}

pub struct UndoFile {
    pub record: UndoRecord,
    zip: ZipArchive<BufReader<File>>,
}

impl UndoFile {
    /// Opens it, and checks that it holds each file whole.
    pub fn open(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let not_ours = |cause| io::Error::other(format!("it is not an undo file ({cause})"));
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(not_ours)?;
        let mut json = Vec::new();
        zip.by_name(RECORD_NAME)
            .map_err(not_ours)?
            .take(MAX_RECORD_BYTES)
            .read_to_end(&mut json)?;
        let Versioned { version } = serde_json::from_slice(&json)?;
        if version > VERSION {
            let cause = format!("it is of version {version}, which needs a later chunkpkt");
            return Err(io::Error::other(cause));
        }
        let record: UndoRecord = serde_json::from_slice(&json)?;
        for path in record.files.iter().map(|change| &change.path).chain(&record.worlds) {
            if !Path::new(path).components().all(|step| matches!(step, Component::Normal(_))) {
                return Err(io::Error::other(format!("it names {path}, outside the world")));
            }
        }
        let mut file = Self { record: record.clone(), zip };
        for change in record.files.iter().filter(|change| change.before.is_some()) {
            if Some(file.copy(&change.path, &mut io::sink())?) != change.before {
                let cause = format!("its copy of {} is not the expected one", change.path);
                return Err(io::Error::other(cause));
            }
        }
        Ok(file)
    }

    /// Copies the file that it holds for `path` to `out`.
    pub fn copy(&mut self, path: &str, out: &mut impl Write) -> io::Result<Digest> {
        Digest::of_copy(&mut self.zip.by_name(path)?, out)
    }
}
