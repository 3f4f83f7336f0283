//! Files that we write: whole or not at all, and never over an input.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::{Handle, is_same_file};
use tempfile::{TempDir, TempPath};

use super::drafts::Drafts;
use crate::support::disk::{is_inside, resolve, sync_file};

/// What is read beside a world.
const SERVER_FILES: [&str; 5] = [
    "server.properties",
    "usercache.json",
    "usernamecache.json",
    "MCFrames.cfg",
    "ForgeRelocation.cfg",
];

/// The names of files that the shell has opened, as in `-o /dev/fd/3 3>> log`.
const OPEN_FILES: [&str; 3] = ["/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Writes to a pipe, and goes on quietly once its reader has gone, so the exit code is unchanged.
pub struct Quiet<W> {
    inner: W,
    is_closed: bool,
}

impl<W: Write> Quiet<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, is_closed: false }
    }

    fn unless_closed<T>(
        &mut self,
        done: T,
        act: impl FnOnce(&mut W) -> io::Result<T>,
    ) -> io::Result<T> {
        if !self.is_closed {
            match act(&mut self.inner) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
                outcome => return outcome,
            }
        }
        Ok(done)
    }
}

impl<W: Write> Write for Quiet<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(bytes.len(), |inner| inner.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed((), W::flush)
    }
}

/// Where `-o` goes. Dropping it without [`Output::commit`] leaves no file.
pub struct Output {
    name: String,
    writer: BufWriter<Quiet<Box<dyn Write>>>,
    /// The temporary file, and the path that it will take.
    draft: Option<(File, TempPath, PathBuf)>,
}

impl Output {
    /// `-` is standard output.
    pub fn create<'a>(
        path: &Path,
        drafts: &Drafts,
        inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<Self> {
        let new = |name, writer: Box<dyn Write>, draft| Self {
            name,
            writer: BufWriter::with_capacity(1 << 16, Quiet::new(writer)),
            draft,
        };
        if is_stdout(path) {
            return Ok(new("standard output".into(), Box::new(io::stdout()), None));
        }
        let name = path.display().to_string();
        let target = resolve(path);
        let folder = target.parent().unwrap_or(Path::new("."));
        // A path may go on into a zip, which is then the file that is read.
        let is_input = inputs.flat_map(Path::ancestors).any(|file| is_same_file_as(&target, file));
        ensure!(!is_input, "{name} is an input, and is never written to");
        ensure!(
            !is_world_data(&target, folder),
            "{name} would be part of a world, and worlds are never written to"
        );
        ensure!(!name.ends_with(std::path::is_separator), "{name} names a folder, not a file");
        ensure!(
            path.exists() || !path.is_symlink(),
            "{name} is a link to nothing, and is not replaced"
        );
        ensure!(
            !target.metadata().is_ok_and(|old| old.is_file() && old.permissions().readonly()),
            "{name} is read-only, and is not replaced"
        );
        let open = || -> io::Result<_> {
            // A device, a pipe or a file that the shell has opened can only be written to.
            let is_open = OPEN_FILES.iter().any(|prefix| path.starts_with(prefix));
            if is_open || target.metadata().is_ok_and(|old| !old.is_file()) {
                return Ok((OpenOptions::new().append(true).open(path)?, None));
            }
            let (file, draft) = drafts.create(folder)?;
            if let Ok(old) = target.metadata() {
                file.set_permissions(old.permissions())?;
            }
            Ok((file.try_clone()?, Some((file, draft, target.clone()))))
        };
        let (file, draft) = open().with_context(|| format!("cannot write {name}"))?;
        Ok(new(name, Box::new(file), draft))
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        drop(self.writer);
        let Some((file, draft, target)) = self.draft else { return Ok(()) };
        let stored = sync_file(&file).and_then(|()| {
            drop(file);
            draft.persist(target).map_err(|failure| failure.error)
        });
        stored.with_context(|| format!("cannot write {}", self.name))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

/// A folder that appears whole or not at all. Dropping it without `commit` leaves nothing.
pub struct OutputFolder<'d> {
    drafts: &'d Drafts,
    draft: TempDir,
    target: PathBuf,
}

impl<'d> OutputFolder<'d> {
    /// `path` must be new or an empty folder, and outside all of `inputs`.
    pub fn create<'a>(
        path: &Path,
        drafts: &'d Drafts,
        mut inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<Self> {
        let name = path.display();
        ensure!(!is_stdout(path), "the output is a folder, and cannot go to standard output");
        if let Some(input) = inputs.find(|input| is_inside(path, input)) {
            let input = input.display();
            bail!("{name} is inside {input}, which is an input, and is never written to");
        }
        let is_free = path.symlink_metadata().is_err()
            || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        ensure!(is_free, "{name} is already there, and is not an empty folder");
        let target = resolve(path);
        let parent = match target.parent() {
            Some(parent) if target.is_absolute() && parent.is_dir() => parent,
            _ => bail!("cannot write {name}: the folder that it would be in is not there"),
        };
        let draft = drafts.create_folder(parent).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { drafts, draft, target })
    }

    /// Where to put the files until the commit.
    pub fn draft(&self) -> &Path {
        self.draft.path()
    }

    pub fn commit(self) -> Result<()> {
        let renamed = self.drafts.commit_folder(self.draft, &self.target);
        renamed.with_context(|| format!("cannot write {}", self.target.display()))
    }
}

/// Whether `path` is standard output: `-`, `/dev/stdout`, or the file that it is redirected to.
#[cfg(unix)]
pub fn is_stdout(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    // Opening `path` to compare it would hang on a named pipe.
    let is_same = match (path.metadata(), Handle::stdout()) {
        (Ok(file), Ok(stdout)) => file.dev() == stdout.dev() && file.ino() == stdout.ino(),
        _ => false,
    };
    path == Path::new("-") || is_same && path != Path::new("/dev/null")
}

#[cfg(not(unix))]
pub fn is_stdout(path: &Path) -> bool {
    let file = Handle::from_path(path).ok();
    path == Path::new("-") || file.is_some() && file == Handle::stdout().ok()
}

/// Comparing opens both files, which would hang on a pipe.
fn is_same_file_as(target: &Path, file: &Path) -> bool {
    target.is_file() && file.is_file() && is_same_file(target, file).unwrap_or(false)
}

/// The files that the game reads: also those of dimensions that were not selected, or not given.
fn is_world_data(target: &Path, folder: &Path) -> bool {
    let extension = target.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let in_world = || folder.ancestors().take(3).any(|above| above.join("level.dat").is_file());
    match &*extension {
        "mca" | "mcr" | "mcc" => true,
        "dat" | "dat_old" | "lock" => target.is_file() && in_world(),
        _ => target.is_file() && SERVER_FILES.iter().any(|name| target.ends_with(name)),
    }
}
