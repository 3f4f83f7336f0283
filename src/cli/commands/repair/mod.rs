//! `repair`.

pub(super) mod applying;
mod report;
mod requests;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cli::Console;
use crate::cli::mends::{self, EarlierOptions};
use crate::cli::output::OutputFolder;
use crate::cli::source::SelectionArgs;
use crate::jobs::doctor::order;
use crate::jobs::repair::{Options, repair};
use crate::world::Input;
use report::RepairReport;
use requests::RequestArgs;

/// Mend a world with the least loss, or remove what crashes it
///
/// Without --apply or -o it only prints the plan: each action, and what it costs.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt repair world                                  The plan, and what it would cost
  chunkpkt repair world --from backups --apply           Mend it, and keep an undo file
  chunkpkt repair world --remove-block 4,70,4 --apply    Take out a block that crashes or kicks
  chunkpkt repair world --player Steve --to-spawn --apply
  chunkpkt repair world --from old.zip --restore --chunk 3,-2..7,1 -o patch

Only --apply writes to the world. Exits 0 if no error would remain, and 1 if some would.")]
pub struct RepairArgs {
    /// A world, a server folder, a region file or a zip [default: the world in or above this
    /// folder]
    path: Option<PathBuf>,
    /// Change the world itself, after saving the old files in an undo file
    #[arg(long, conflicts_with = "output")]
    apply: bool,
    /// Where --apply saves the old files: a new zip outside the world [default: beside it]
    #[arg(long, value_name = "FILE", requires = "apply")]
    undo: Option<PathBuf>,
    /// Write the files that change to this new or empty folder, and leave the world as it is
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    requests: RequestArgs,
}

impl RepairArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let mut input = self.selection.dimension.open(self.path.as_slice())?;
        let options = self.options(&input)?;
        let mut lock = None;
        if self.apply {
            lock = Some(applying::hold(&mut input, self.undo.as_deref(), console)?);
        } else {
            applying::warn_if_interrupted(&input, console);
        }
        let inputs = || input.folders().chain(options.backups.iter().map(PathBuf::as_path));
        let output = self
            .output
            .as_deref()
            .map(|path| OutputFolder::create(path, &console.drafts, inputs()));
        let output = output.transpose()?;
        // A plan is a patch that is thrown away, so that what it says would remain is what does.
        let scratch;
        let draft = match (&output, &lock) {
            (Some(output), _) => output.draft().to_owned(),
            (None, Some(lock)) => lock.patch_folder().to_owned(),
            (None, None) => {
                let folder = env::temp_dir();
                let created = console.drafts.create_folder(&folder);
                scratch =
                    created.with_context(|| format!("cannot write in {}", folder.display()))?;
                scratch.path().to_owned()
            }
        };
        let mut repair = repair(&input, &console.workers, &options, &draft)?;

        let mut findings = console.present(repair.after.findings.clone());
        order(&mut findings);
        let requests = if self.apply { &[] } else { &options.requests[..] };
        let earlier = EarlierOptions { backups: &options.backups, requests };
        mends::advise_after(
            &mut findings,
            repair.mended.take().as_ref().unwrap_or(&input),
            &earlier,
        );
        let mut report = RepairReport::new(&repair, &input, &options, console);
        if repair.actions.is_empty() && repair.after.has_no_subject() {
            return console.give_up(&report, repair.after.findings, super::NOTHING_READABLE);
        }
        if let Some(lock) = &mut lock
            && !repair.files.is_empty()
        {
            let changes = repair.files.iter().map(|file| file.change.clone()).collect();
            let undo = lock.apply(&draft, changes).map_err(applying::explain)?;
            report.undo = Some(undo.display().to_string());
        }
        if let Some(output) = output {
            output.commit()?;
            report.output = self.output.map(|path| path.display().to_string());
        }
        console.conclude(&report, findings)
    }

    fn options(&self, input: &Input) -> Result<Options> {
        let backups = self.requests.backups.clone();
        ensure!(
            backups.iter().all(|path| path != Path::new(mends::BACKUP) || path.exists()),
            "put the path of a backup in place of {}: a world, a zip, or a folder of them. If you \
             have none, leave --from out to see what else can be done",
            mends::BACKUP
        );
        let selection = self.selection.dimension.all_chunks();
        let chunks = self.selection.chunk_set();
        let requests =
            self.requests.requests(input, selection.dimension.is_some(), chunks.is_some())?;
        Ok(Options { backups, requests, chunks, selection })
    }
}
