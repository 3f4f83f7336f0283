//! Files that we write: whole or not at all, and never over an input.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use anyhow::{Context, Result, ensure};
use same_file::is_same_file;
use tempfile::TempPath;

/// The shell's code for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Writes to a pipe, and carries on quietly once its reader has gone, so that the verdict stands.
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

/// The temporary files that an interrupt must remove.
pub struct Drafts {
    paths: Arc<Mutex<Vec<PathBuf>>>,
    handler: Once,
}

impl Default for Drafts {
    fn default() -> Self {
        Self { paths: Arc::default(), handler: Once::new() }
    }
}

fn lock(paths: &Mutex<Vec<PathBuf>>) -> MutexGuard<'_, Vec<PathBuf>> {
    paths.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drafts {
    /// A new file in `folder`, removed when its path is dropped or the program is interrupted.
    pub fn create(&self, folder: &Path) -> io::Result<(File, TempPath)> {
        self.handler.call_once(|| {
            let paths = Arc::clone(&self.paths);
            // Without a handler, an interrupt only leaves a hidden file behind.
            let _ = ctrlc::set_handler(move || {
                let paths = lock(&paths);
                paths.iter().for_each(|path| drop(fs::remove_file(path)));
                std::process::exit(INTERRUPTED);
            });
            // Once this is caught, passing a file size limit is an error like a full disk.
            #[cfg(unix)]
            let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        });
        let mut paths = lock(&self.paths);
        let draft = tempfile::Builder::new()
            .prefix(".chunkpkt-")
            .make_in(folder, |path| File::create_new(path))?;
        paths.push(draft.path().to_owned());
        Ok(draft.into_parts())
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
        mut inputs: impl Iterator<Item = &'a Path>,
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
        // Through a link, it is the file behind it that would be replaced.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let is_input = inputs.any(|file| is_same_file_as(&target, file));
        ensure!(!is_input, "{name} is an input, and is never written to");
        ensure!(
            !is_world_data(&target, folder),
            "{name} would be part of a world, and worlds are never written to"
        );
        let open = || -> io::Result<_> {
            if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
                // A device or a pipe cannot be replaced, only written to.
                return Ok((OpenOptions::new().write(true).open(&target)?, None));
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
        let stored = file.sync_data().and_then(|()| {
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

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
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
        _ => false,
    }
}
