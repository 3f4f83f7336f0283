//! `undo`, and what it shares with `repair --apply`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use serde::Serialize;

use crate::cli::Console;
use crate::cli::output::{is_inside, resolve};
use crate::cli::render::{Columns, Csv, Page, Report};
use crate::cli::shell::quoted_path;
use crate::finding::Finding;
use crate::jobs::repair::apply::{ApplyError, ApplyHooks, plan_undo, undo};
use crate::jobs::repair::{UndoFile, target_of};
use crate::support::words::{count, list};
use crate::world::Input;

/// Put back the files that `repair --apply` replaced
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt undo world-undo-20140626-120000.zip

Stop the server first. If it has run since the repair, this refuses, with exit code 2.")]
pub struct UndoArgs {
    /// The undo file that `repair --apply` wrote
    file: PathBuf,
    /// The world [default: where it was repaired]
    path: Option<PathBuf>,
    /// Put back even the files that have changed since the repair
    ///
    /// What was played since is rolled back in those files. They are first saved in a further undo
    /// file.
    #[arg(long)]
    force: bool,
}

impl UndoArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let name = self.file.display();
        let undo_file = UndoFile::open(&self.file).with_context(|| format!("cannot use {name}"))?;
        let world = match self.path {
            // The path may be any that `repair` takes for this world.
            Some(path) => Input::open(&path).map_or(path, |input| target_of(&input)),
            None => PathBuf::from(&undo_file.record.folder),
        };
        ensure!(
            world.is_dir(),
            "{} is not a folder; give the world's path after {name}",
            world.display()
        );
        let plan = plan_undo(&world, &undo_file.record)?;
        ensure!(
            plan.changed_since.is_empty() || self.force,
            "nothing was put back, because these files of {} have changed since the repair: {}. If \
             this is the right world, --force rolls back all that was played in them",
            world.display(),
            list(&plan.changed_since)
        );
        let redo = new_undo_path(&world, [&*world].into_iter());
        undo(&world, undo_file, &plan, &redo, &mut RealTimeWait(console))?;

        let mut report =
            UndoReport { world: world.display().to_string(), files: Vec::new(), undo: None };
        for change in plan.changes {
            let is_rolled_back = plan.changed_since.contains(&change.path);
            if is_rolled_back {
                report.undo = Some(redo.display().to_string());
            }
            let action = if change.after.is_some() { "put-back" } else { "remove" };
            report.files.push(UndoneFile { file: change.path, action, is_rolled_back });
        }
        console.finish(&report, Vec::new())
    }
}

/// Waits in real time, and says why.
pub(super) struct RealTimeWait<'a>(pub &'a Console);

impl ApplyHooks for RealTimeWait<'_> {
    fn wait(&mut self, level_dat: &Path, time: Duration) {
        self.0.status(format_args!(
            "{} is less than a minute old. Waiting {} to be sure that no server is running.",
            level_dat.display(),
            count(time.as_secs() + 1, "second")
        ));
        std::thread::sleep(time);
    }
}

/// A name that is not taken, beside `world` and outside each of `inputs`. It has the time in UTC.
pub(super) fn new_undo_path<'a>(world: &Path, inputs: impl Iterator<Item = &'a Path>) -> PathBuf {
    let inputs = Vec::from_iter(inputs);
    let resolved = resolve(world);
    let name =
        world.file_name().or(resolved.file_name()).unwrap_or("world".as_ref()).to_string_lossy();
    let stem = format!("{name}-undo-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    // Loose region files lie in a folder that is no input, and may hold the undo file too.
    let folders = world.ancestors().chain(resolved.ancestors());
    let is_outside =
        |folder: &&Path| inputs.iter().all(|input| !is_inside(&folder.join(&stem), input));
    let folder = folders.into_iter().find(is_outside).unwrap_or(Path::new(""));
    let mut path = folder.join(format!("{stem}.zip"));
    for number in 2.. {
        if path.symlink_metadata().is_err() {
            break;
        }
        path = folder.join(format!("{stem}-{number}.zip"));
    }
    path
}

/// Adds, to the error of a repair that was partly applied, how to take that part back.
pub(super) fn with_way_back(error: ApplyError, undo_file: &Path) -> anyhow::Error {
    match error {
        ApplyError::Unfinished { .. } => {
            anyhow!("{error}, or `chunkpkt undo {}` to go back", quoted_path(undo_file))
        }
        _ => error.into(),
    }
}

#[derive(Serialize)]
struct UndoReport {
    world: String,
    files: Vec<UndoneFile>,
    /// The further undo file, which has what was rolled back.
    undo: Option<String>,
}

#[derive(Serialize)]
struct UndoneFile {
    file: String,
    action: &'static str,
    /// Whether it had changed since the repair.
    is_rolled_back: bool,
}

impl Report for UndoReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        if self.files.is_empty() {
            return page
                .paragraph(format_args!("{} is already as it was before the repair.", self.world));
        }
        page.paragraph(format_args!(
            "Undid the repair of {} in {}.",
            count(self.files.len(), "file"),
            self.world
        ));
        for UndoneFile { file, action, is_rolled_back } in &self.files {
            let done = if *action == "remove" { "removed, since it was new" } else { "put back" };
            let cost =
                if *is_rolled_back { "; what was played in it since is rolled back" } else { "" };
            page.item("  - ", format_args!("{file}: {done}{cost}."));
        }
        if let Some(undo) = &self.undo {
            page.gap();
            page.line("To bring back what was rolled back:");
            page.line(format_args!("  chunkpkt undo {}", quoted_path(Path::new(undo))));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        Columns::<UndoneFile>::new()
            .csv_only("action", |row| row.action)
            .csv_only("file", |row| row.file.clone())
            .csv_only("is_rolled_back", |row| row.is_rolled_back)
            .write_csv(csv, &self.files);
    }
}
