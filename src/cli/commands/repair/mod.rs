//! `repair`.

pub(super) mod applying;
mod report;
mod requests;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;

use crate::cli::Console;
use crate::cli::mends::{self, EarlierRepair};
use crate::cli::output::OutputFolder;
use crate::cli::repair_command::{RepairCommand, patch_folder};
use crate::cli::shell::quoted_path;
use crate::cli::source::SelectionArgs;
use crate::jobs::doctor::order;
use crate::jobs::repair::write::target_of;
use crate::jobs::repair::{RepairOptions, repair_in};
use crate::world::Input;
use report::RepairReport;
use requests::RequestArgs;

const WRITING: &str = "Carrying out the plan";

/// Mend a world with the least loss, or remove what crashes it
///
/// Without --apply or -o it only prints the plan: each action, and what it costs.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt repair world                                   The plan, and what it would cost
  chunkpkt repair world --from backups --restore-lost     Bring back all that is damaged or gone
  chunkpkt repair world --remove-block 4,70,4 --apply     Take out a block that crashes or kicks
  chunkpkt repair world --player Steve --to-spawn --apply
  chunkpkt repair world --from old.zip --restore --box 40,60,-30..90,80,10 -o patch

Only --apply writes to the world. Exits 0 if no error would remain, and 1 if some would.")]
pub struct RepairArgs {
    /// A world, a server folder, a region file or a zip [default: the world in or above this
    /// folder]
    path: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Change the world itself, after saving the old files in an undo file
    #[arg(long, conflicts_with = "output", help_heading = WRITING)]
    apply: bool,
    /// Where --apply saves the old files: a new zip outside the world [default: beside it]
    #[arg(long, value_name = "FILE", requires = "apply", help_heading = WRITING)]
    undo: Option<PathBuf>,
    /// Write the files that change to this new or empty folder, and leave the world as it is
    #[arg(short, long, value_name = "DIR", help_heading = WRITING)]
    output: Option<PathBuf>,
    #[command(flatten)]
    requests: RequestArgs,
}

impl RepairArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let mut input = self.selection.dimension.open(self.path.as_slice())?;
        let options = self.requests.options(&input, &self.selection)?;
        let mut lock = None;
        if self.apply {
            lock = Some(applying::hold(&mut input, self.undo.as_deref(), console)?);
        } else {
            applying::warn_if_interrupted(&input, console);
        }
        let inputs = input.folders().chain(options.backups.iter().map(PathBuf::as_path));
        let output =
            self.output.as_deref().map(|path| OutputFolder::create(path, &console.drafts, inputs));
        let output = output.transpose()?;
        // The mended files are made even for a plan, so that what it says has been checked.
        let temporary;
        let scratch = match (&output, &lock) {
            (Some(output), _) => output.draft(),
            (None, Some(lock)) => lock.patch_folder(),
            (None, None) => {
                let folder = env::temp_dir();
                let created = console.drafts.create_folder(&folder);
                temporary =
                    created.with_context(|| format!("cannot write in {}", folder.display()))?;
                temporary.path()
            }
        };
        let plan = repair_in(scratch, &input, &options, &console.workers)?;

        let mut findings = console.present(plan.remaining().findings.clone());
        order(&mut findings);
        let earlier = EarlierRepair { options: &options, is_applied: self.apply };
        let patched = plan.patched.as_ref().unwrap_or(&input);
        mends::advise_after(&mut findings, patched, &plan.backups, earlier);
        let dimension = self.selection.dimension.dim.as_deref();
        let mut report = RepairReport::new(&plan, &input, dimension, console);
        if plan.actions().is_empty() && plan.remaining().has_no_subject() {
            let findings = plan.remaining().findings.clone();
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        if let Some(lock) = &mut lock {
            let undo = plan.apply(lock).map_err(applying::explain)?;
            report.undo = undo.map(|file| file.display().to_string());
        } else if !plan.actions().is_empty() {
            report.apply = Some(self.command_that_applies(&input, &options));
        }
        if let Some(output) = output {
            plan.write_patch(output.draft()).context("cannot write the patch")?;
            // This removes its temporary files from the folder.
            drop(plan);
            output.commit()?;
            report.output = self.output.map(|path| path.display().to_string());
        }
        console.conclude(&report, findings)
    }

    /// The same command with `--apply`, or for a zip with `-o`.
    fn command_that_applies(&self, input: &Input, options: &RepairOptions) -> String {
        // Naming the default world could change the default dimension.
        let path = self.path.as_deref();
        let selected = &self.selection.dimension;
        let (dimension, has_sky) = (selected.dim.as_deref(), selected.has_sky());
        let command = RepairCommand { path, dimension, has_sky, options };
        if target_of(input).is_dir() {
            format!("{command} --apply")
        } else {
            format!("{command} -o {}", quoted_path(&patch_folder(input, &options.backups)))
        }
    }
}
