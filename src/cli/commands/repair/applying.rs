//! The command line's side of writing to a world, for `repair --apply` and `undo`.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use crate::cli::Console;
use crate::cli::output::is_stdout;
use crate::cli::shell::quoted_path;
use crate::jobs::repair::write::{
    WorldLock, WriteError, WriteNotice, WriteOptions, has_unfinished_run,
};
use crate::support::words::count;
use crate::world::Input;

/// Takes the world for `--apply`, before it is planned. Keep the lock until the report is printed.
pub fn hold<'a>(
    input: &mut Input,
    undo_file: Option<&Path>,
    console: &'a Console,
) -> Result<WorldLock<'a>> {
    let mut options = WriteOptions::default().on_notice(|notice| announce(notice, console));
    if let Some(path) = undo_file {
        ensure!(!is_stdout(path), "an undo file cannot go to standard output");
        options = options.undo_file(path);
    }
    let lock = WorldLock::acquire(input, options).map_err(explain)?;
    console.drafts.adopt(lock.work_folder());
    Ok(lock)
}

/// A plan reads the world as it is, while `--apply` would first roll an interrupted run back.
pub fn warn_if_interrupted(input: &Input, console: &Console) {
    if has_unfinished_run(input) {
        console.status(
            "A repair or an undo of this world has not finished. --apply first rolls it back, and \
             may then have more to do than is shown here.",
        );
    }
}

pub fn announce(notice: WriteNotice, console: &Console) {
    console.status(match notice {
        WriteNotice::Waiting { file, time } => format!(
            "{} is less than a minute old. Waiting {} to be sure that no server is running.",
            file.display(),
            count(time.as_secs() + 1, "second")
        ),
        WriteNotice::RolledBack { files } => {
            format!("An earlier run was interrupted. Rolled back {} first.", count(files, "file"))
        }
        WriteNotice::NotRolledBack { undo_file } if undo_file.is_file() => format!(
            "An earlier run was interrupted. The world has been used since, so what that run wrote \
             stays. Its old files are in {}.",
            undo_file.display()
        ),
        WriteNotice::NotRolledBack { undo_file } => format!(
            "An earlier run was interrupted. Its undo file {} is gone, so what it wrote stays.",
            undo_file.display()
        ),
    });
}

/// Adds the options and the commands that lead on from an error.
pub fn explain(error: WriteError) -> anyhow::Error {
    let way_on = match &error {
        WriteError::InZip(_) => "; unpack it first, or use -o".into(),
        WriteError::UndoFileNotWritten { .. } => {
            ". With `repair`, --undo FILE puts it in another place".into()
        }
        WriteError::NoWorld(_) => "; give that world's path after the undo file".into(),
        WriteError::ChangedSinceRepair { .. } => {
            ". If this is the right world, --force rolls back all that was played in them".into()
        }
        WriteError::UndoFileMoved { file, recorded, nearby } => {
            let (world, which) = match nearby {
                Some(nearby) => (nearby, "the one beside it"),
                None => (recorded, "the one that was repaired"),
            };
            let command = format!("{} {}", undo_command(file), quoted_path(world));
            format!(". Give the world's path after it. For {which}: `{command}`")
        }
        WriteError::Unfinished { undo_file: Some(file), .. } => {
            format!(
                ". Run the same command again to finish, or `{}` to go back",
                undo_command(file)
            )
        }
        WriteError::Unfinished { .. } => ". Run the same command again to finish".into(),
        _ => return error.into(),
    };
    anyhow!("{error}{way_on}")
}

pub fn undo_command(undo_file: &Path) -> String {
    format!("chunkpkt undo {}", quoted_path(undo_file))
}
