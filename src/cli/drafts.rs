//! Temporary files and folders, which an interrupt must not leave behind.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};

use tempfile::{TempDir, TempPath};

use crate::support::lock;

/// The shell's code for a command that Ctrl-C ended.
pub(super) const INTERRUPTED: i32 = 130;
const PREFIX: &str = ".chunkpkt-";

pub struct Drafts {
    paths: Arc<Mutex<Vec<PathBuf>>>,
    handler: Once,
}

impl Default for Drafts {
    fn default() -> Self {
        Self { paths: Arc::default(), handler: Once::new() }
    }
}

impl Drafts {
    /// A new file in `folder`, removed when its path is dropped or the program is interrupted.
    pub fn create(&self, folder: &Path) -> io::Result<(File, TempPath)> {
        self.watch();
        let mut paths = lock(&self.paths);
        let draft = tempfile::Builder::new()
            .prefix(PREFIX)
            .make_in(folder, |path| File::create_new(path))?;
        paths.push(draft.path().to_owned());
        Ok(draft.into_parts())
    }

    /// The same for a new folder, with all that is put in it.
    pub fn create_folder(&self, parent: &Path) -> io::Result<TempDir> {
        self.watch();
        let mut paths = lock(&self.paths);
        let draft = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        paths.push(draft.path().to_owned());
        Ok(draft)
    }

    /// Renames a finished folder. An interrupt comes before that or after it, and not meanwhile.
    pub fn commit_folder(&self, draft: TempDir, target: &Path) -> io::Result<()> {
        let _paths = lock(&self.paths);
        // Only some systems rename over an empty folder.
        fs::rename(draft.path(), target).or_else(|error| {
            fs::remove_dir(target).map_err(|_| error)?;
            fs::rename(draft.path(), target)
        })
    }

    fn watch(&self) {
        self.handler.call_once(|| {
            let paths = Arc::clone(&self.paths);
            // Without a handler, an interrupt only leaves a hidden file behind.
            let _ = on_interrupt(move || {
                let paths = lock(&paths);
                for path in paths.iter() {
                    // The job goes on meanwhile, and may put one more file in a folder.
                    let _ = fs::remove_file(path).is_ok()
                        || (0..3).any(|_| fs::remove_dir_all(path).is_ok());
                }
                std::process::exit(INTERRUPTED);
            });
        });
    }
}

#[cfg(unix)]
fn on_interrupt(handle: impl Fn() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // Once this is caught, passing a file size limit is an error like a full disk.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    // `nohup` works by ignoring the hang-up, and a handler would undo that. Where the system does
    // not say what is ignored, the hang-up is left alone.
    let ignored = ignored_signals().unwrap_or(1 << (SIGHUP - 1));
    let caught =
        [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| handle())).map(drop)
}

/// A bit for each signal, from 1 on.
#[cfg(unix)]
fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}

#[cfg(not(unix))]
fn on_interrupt(handle: impl Fn() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(handle).map_err(io::Error::other)
}
