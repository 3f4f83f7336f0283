//! Temporary files and folders, which an interrupt must not leave behind.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use tempfile::{TempDir, TempPath};

use crate::support::lock;

/// The shell's code for a command that Ctrl-C ended.
pub(super) const INTERRUPTED: i32 = 130;
const PREFIX: &str = ".chunkpkt-";

#[derive(Default)]
pub struct Drafts {
    paths: Arc<Mutex<Vec<PathBuf>>>,
    /// Set once the interrupt handler is installed.
    handler: OnceLock<()>,
}

impl Drafts {
    /// A new file in `folder`, removed when its path is dropped or the program is interrupted.
    pub fn create(&self, folder: &Path) -> io::Result<(File, TempPath)> {
        self.remove_on_interrupt();
        let mut paths = lock(&self.paths);
        let draft = tempfile::Builder::new()
            .prefix(PREFIX)
            .make_in(folder, |path| File::create_new(path))?;
        paths.push(draft.path().to_owned());
        Ok(draft.into_parts())
    }

    /// The same for a new folder, with all that is put in it.
    pub fn create_folder(&self, parent: &Path) -> io::Result<TempDir> {
        self.remove_on_interrupt();
        let mut paths = lock(&self.paths);
        let draft = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        paths.push(draft.path().to_owned());
        Ok(draft)
    }

    /// Has an interrupt also remove a folder that other code made, and otherwise removes itself.
    pub fn adopt(&self, folder: &Path) {
        self.remove_on_interrupt();
        lock(&self.paths).push(folder.to_owned());
    }

    /// Renames a finished folder. An interrupt waits until that is done.
    pub fn commit_folder(&self, draft: TempDir, target: &Path) -> io::Result<()> {
        let _paths = lock(&self.paths);
        // Only some systems rename over an empty folder.
        fs::rename(draft.path(), target).or_else(|error| {
            fs::remove_dir(target).map_err(|_| error)?;
            fs::rename(draft.path(), target)
        })
    }

    fn remove_on_interrupt(&self) {
        self.handler.get_or_init(|| {
            let paths = Arc::clone(&self.paths);
            // Without a handler, an interrupt only leaves a hidden file behind.
            let _ = on_interrupt(move || {
                let paths = lock(&paths);
                for path in paths.iter() {
                    let _ = fs::remove_file(path);
                    // The job goes on meanwhile, and adds files to a folder until that is gone.
                    for _ in (0..100).take_while(|_| path.exists()) {
                        let _ = fs::remove_dir_all(path);
                    }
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
    // `nohup` works by ignoring the hang-up, and a handler would undo that.
    let caught = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    std::thread::Builder::new().spawn(move || {
        if signals.forever().next().is_some() {
            handle();
        }
    })?;
    Ok(())
}

#[cfg(target_os = "linux")]
fn is_ignored(signal: i32) -> bool {
    match procfs::process::Process::myself().and_then(|process| process.status()) {
        Ok(status) => status.sigign >> (signal - 1) & 1 == 1,
        Err(_) => signal == signal_hook::consts::SIGHUP,
    }
}

/// These systems cannot be asked, so the hang-up is left alone.
#[cfg(all(unix, not(target_os = "linux")))]
fn is_ignored(signal: i32) -> bool {
    signal == signal_hook::consts::SIGHUP
}

#[cfg(not(unix))]
fn on_interrupt(handle: impl Fn() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(handle).map_err(io::Error::other)
}
