//! `undo`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::repair::applying::{announce, explain, undo_command};
use crate::cli::Console;
use crate::cli::render::{Columns, Csv, Page, Report};
use crate::finding::Finding;
use crate::jobs::repair::write::{UndoOptions, undo};
use crate::support::words::count;

/// Put back the files that `repair --apply` replaced
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt undo world-undo-20140626-120000.zip

Stop the server first. If it has run since the repair, this refuses, with exit code 2.")]
pub struct UndoArgs {
    /// The undo file that `repair --apply` wrote
    file: PathBuf,
    /// The world [default: the one that was repaired, unless FILE has been moved or copied]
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
        let mut options =
            UndoOptions::default().force(self.force).on_notice(|notice| announce(notice, console));
        if let Some(path) = self.path {
            options = options.world(path);
        }
        let undone = undo(&self.file, options).map_err(explain)?;
        let files = undone.files.into_iter().map(|file| UndoneFile {
            file: file.path,
            action: if file.is_removed { "remove" } else { "put-back" },
            is_rolled_back: file.is_rolled_back,
        });
        let report = UndoReport {
            world: undone.folder.display().to_string(),
            files: files.collect(),
            undo: undone.undo_file.map(|path| path.display().to_string()),
        };
        console.finish(&report, Vec::new())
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
            page.line(format_args!("  {}", undo_command(Path::new(undo))));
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
