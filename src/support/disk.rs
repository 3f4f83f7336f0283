//! Where a path leads, and getting a file onto the disk.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// The absolute path of the file that writing to `path` would make or replace: through a link, the
/// one behind it. If not even its folder is there, this is `path` itself.
pub fn resolve(path: &Path) -> PathBuf {
    let beside = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(beside).map_or_else(|| path.to_owned(), as_users_write_it)
}

/// Windows puts `\\?\` before a resolved path. People do not write that, and shells do not all
/// take it. The standard library adds it again where a long path needs it.
fn as_users_write_it(path: PathBuf) -> PathBuf {
    let Some(rest) = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) else { return path };
    match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if rest.get(1..2) == Some(":") => rest.into(),
        None => path,
    }
}

/// Whether `path`, which need not exist, is `folder` or lies below it.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    folder.exists() && resolve(path).starts_with(resolve(folder))
}

/// The folder that holds `file`, which is `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Creates the folders of `inner` below `base`, but never `base` itself. An interrupt removes an
/// unfinished output while its job still runs, and the job must not bring it back.
pub fn create_folders_below(base: &Path, inner: &Path) -> io::Result<()> {
    let mut folder = base.to_owned();
    for name in inner.iter().filter(|&name| name != ".") {
        folder.push(name);
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Waits until an open file or folder is on the disk, as far as its file system can promise that.
#[cfg(unix)]
pub fn sync_file(file: &File) -> io::Result<()> {
    use rustix::io::Errno;

    let unsupported = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY];
    let is_unsupported = |errno| unsupported.contains(&errno);
    match file.sync_all() {
        // On macOS that also flushes the drive's own cache, which a network share cannot do.
        Err(error) if Errno::from_io_error(&error).is_some_and(is_unsupported) => {
            match rustix::fs::fsync(file) {
                Err(errno) if !is_unsupported(errno) => Err(errno.into()),
                _ => Ok(()),
            }
        }
        outcome => outcome,
    }
}

/// Waits until an open file is on the disk, as far as its file system can promise that.
#[cfg(not(unix))]
pub fn sync_file(file: &File) -> io::Result<()> {
    const ERROR_INVALID_FUNCTION: i32 = 1;
    const ERROR_NOT_SUPPORTED: i32 = 50;

    file.sync_all().or_else(|error| match error.raw_os_error() {
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED) => Ok(()),
        _ => Err(error),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_was_removed_does_not_come_back_with_the_ones_below_it() {
        let (base, inner) = (tempfile::tempdir().unwrap(), Path::new("DIM7/region"));
        for _ in 0..2 {
            create_folders_below(base.path(), inner).unwrap();
            assert!(base.path().join(inner).is_dir());
        }
        let removed = base.path().join("removed");
        assert!(create_folders_below(&removed, inner).is_err() && !removed.exists());
    }

    #[test]
    fn a_resolved_windows_path_loses_its_prefix() {
        let cases = [
            (r"\\?\D:\New World", r"D:\New World"),
            (r"\\?\UNC\nas\saves\world", r"\\nas\saves\world"),
            (r"\\?\Volume{1}\world", r"\\?\Volume{1}\world"),
            ("/srv/world", "/srv/world"),
        ];
        for (resolved, written) in cases {
            assert_eq!(as_users_write_it(resolved.into()), Path::new(written));
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_system_that_cannot_sync_is_no_failure() {
        let file = File::open("/proc/version").unwrap();
        assert!(file.sync_all().is_err() && sync_file(&file).is_ok());
    }
}
