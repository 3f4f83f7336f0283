//! Telling whether a game is running a world.
//!
//! A game keeps its region files open, even while it is paused or does not save. That cannot be
//! seen from another machine or container, so the times of two files are watched as well: a game
//! writes `session.lock` as it starts, and a server rewrites `level.dat` every 45 seconds.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::error::WriteError;
use super::notice::{Hooks, WriteNotice};

pub(super) const SESSION_LOCK: &str = "session.lock";
const QUIET_TIME: Duration = Duration::from_secs(60);

/// The fraction of a second in the time of each file that we write. It tells the next run that no
/// game wrote the file, and spares it the wait. A file system that rounds times only brings the
/// wait back.
const OUR_NANOSECONDS: u32 = 1_234_500;

/// The signs of a game in some worlds.
#[derive(Debug)]
pub(super) struct GameWatch {
    region_files: Vec<PathBuf>,
    /// Each `level.dat` and `session.lock`, with its time when the watch began.
    times: Vec<(PathBuf, Option<SystemTime>)>,
}

impl GameWatch {
    pub fn new(worlds: &[PathBuf], region_files: Vec<PathBuf>) -> Self {
        let files = worlds
            .iter()
            .flat_map(|world| ["level.dat", SESSION_LOCK].map(|name| world.join(name)));
        let mut watch = Self { region_files, times: files.map(|file| (file, None)).collect() };
        watch.accept_times();
        watch
    }

    /// Begins the watch anew, after this run has written the files itself.
    pub fn accept_times(&mut self) {
        for (file, time) in &mut self.times {
            *time = modified(file);
        }
    }

    /// Waits until a minute has passed since a game last wrote, and fails if it has written again.
    pub fn wait_out_the_minute(&self, hooks: &mut Hooks) -> Result<(), WriteError> {
        let by_a_game = self.times.iter().filter_map(|(file, time)| match *time {
            Some(time) if !is_ours(time) => Some((time, file)),
            _ => None,
        });
        if let Some((saved_at, file)) = by_a_game.max() {
            let time = QUIET_TIME.saturating_sub(saved_at.elapsed().unwrap_or_default());
            if !time.is_zero() {
                (hooks.on_notice)(WriteNotice::Waiting { file: file.clone(), time });
                (hooks.sleep)(time);
            }
        }
        self.check_not_saved()
    }

    pub fn check_not_saved(&self) -> Result<(), WriteError> {
        match self.times.iter().find(|(file, time)| modified(file) != *time) {
            Some((file, _)) => Err(WriteError::Running(file.clone())),
            None => Ok(()),
        }
    }

    /// Fails if another process has a region file open, or one of `others`.
    pub fn check_not_open(&self, others: &[PathBuf]) -> Result<(), WriteError> {
        let files = self.region_files.iter().chain(others).filter(|file| file.is_file());
        check_not_open(&Vec::from_iter(files.map(PathBuf::as_path)))
    }
}

/// The present second, marked as ours.
pub(super) fn our_time() -> SystemTime {
    UNIX_EPOCH + Duration::new(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), OUR_NANOSECONDS)
}

fn is_ours(time: SystemTime) -> bool {
    time.duration_since(UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == OUR_NANOSECONDS)
}

/// Whether a game has opened `world` since `file` was written.
pub(super) fn has_opened_since(world: &Path, file: &Path) -> bool {
    let opened_at = modified(&world.join(SESSION_LOCK)).filter(|&time| !is_ours(time));
    opened_at > modified(file)
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Linux lists the open files of each process as links in `/proc`. Files are compared by their
/// identity, since a game in a container knows them by other paths.
#[cfg(target_os = "linux")]
fn check_not_open(files: &[&Path]) -> Result<(), WriteError> {
    use std::collections::{HashMap, HashSet};
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    use crate::support::disk::resolve;

    let identity = |file: &Path| file.metadata().ok().map(|found| (found.dev(), found.ino()));
    let ours: HashMap<_, _> =
        files.iter().filter_map(|&file| Some((identity(file)?, file))).collect();
    let names: HashSet<_> =
        files.iter().filter_map(|file| Some(resolve(file).file_name()?.to_owned())).collect();
    // A process may end at any moment, and only root may look into those of other users.
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    for process in entries(Path::new("/proc")) {
        let id = process.file_name().to_str().and_then(|name| name.parse::<u32>().ok());
        let Some(id) = id.filter(|&id| id != std::process::id()) else { continue };
        for link in entries(&process.path().join("fd")).map(|entry| entry.path()) {
            // Following every link could hang on some other program's dead network mount.
            let target = link.read_link().unwrap_or_default();
            if target.file_name().is_some_and(|name| names.contains(name))
                && let Some(file) = identity(&link).and_then(|found| ours.get(&found))
            {
                let name = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
                let process = Some(format!("{} (process {id})", name.trim()));
                return Err(WriteError::InUse { file: file.into(), process });
            }
        }
    }
    Ok(())
}

#[cfg(all(unix, not(target_os = "linux")))]
use check_with_lsof as check_not_open;

/// macOS comes with `lsof`. On a system that lacks it, only the times of the files are watched.
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
pub(super) fn check_with_lsof(files: &[&Path]) -> Result<(), WriteError> {
    // A scheduled job on macOS does not have `/usr/sbin` in its path.
    let program = if cfg!(target_os = "macos") { "/usr/sbin/lsof" } else { "lsof" };
    let not_ours = format!("^{}", std::process::id());
    for batch in files.chunks(1000) {
        let mut lsof = std::process::Command::new(program);
        lsof.args(["-w", "-F", "pcn", "-p", &not_ours, "--"]).args(batch);
        let Ok(output) = lsof.output() else { break };
        // Each line starts with a letter: `p` for a process id, `c` for its name, `n` for a file.
        let text = String::from_utf8_lossy(&output.stdout);
        let field = |letter| text.lines().find_map(|line| line.strip_prefix(letter));
        if let (Some(id), Some(name), Some(file)) = (field('p'), field('c'), field('n')) {
            let process = Some(format!("{name} (process {id})"));
            return Err(WriteError::InUse { file: file.into(), process });
        }
    }
    Ok(())
}

/// Windows refuses to open a file unshared while any program has it open.
#[cfg(windows)]
fn check_not_open(files: &[&Path]) -> Result<(), WriteError> {
    use std::os::windows::fs::OpenOptionsExt;

    let is_open = |file: &Path| {
        let opened = std::fs::File::options().read(true).share_mode(0).open(file);
        opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    };
    // A virus scanner or the search index may hold a file for a moment. A game holds it for good.
    let stays_open = |file: &Path| {
        (0..10).all(|_| {
            std::thread::sleep(Duration::from_millis(100));
            is_open(file)
        })
    };
    match files.iter().find(|file| is_open(file) && stays_open(file)) {
        Some(file) => Err(WriteError::InUse { file: file.into(), process: None }),
        None => Ok(()),
    }
}

#[cfg(windows)]
pub(super) const ERROR_SHARING_VIOLATION: i32 = 32;
