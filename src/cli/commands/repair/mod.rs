//! `repair`.

mod report;
mod requests;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::undo::{RealTimeWait, new_undo_path};
use crate::cli::Console;
use crate::cli::mends::{self, EarlierOptions};
use crate::cli::output::{OutputFolder, is_inside, is_stdout, resolve};
use crate::cli::source::SelectionArgs;
use crate::jobs::doctor::order;
use crate::jobs::repair::apply::{ApplyError, apply};
use crate::jobs::repair::{Options, PatchedFile, UndoFile, UndoRecord, repair, target_of};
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
        let input = self.selection.dimension.open(self.path.as_slice())?;
        let options = self.options(&input)?;
        let world = target_of(&input);
        let inputs = || input.folders().chain(options.backups.iter().map(PathBuf::as_path));
        let output = self
            .output
            .as_deref()
            .map(|path| OutputFolder::create(path, &console.drafts, inputs()));
        let output = output.transpose()?;
        let undo = if self.apply { Some(self.undo_path(&input, &world)?) } else { None };
        // A plan is a patch that is thrown away, so that what it says would remain is what does.
        let scratch;
        let draft = match &output {
            Some(output) => output.draft(),
            None => {
                let beside_undo =
                    undo.as_deref().map(resolve).and_then(|path| Some(path.parent()?.to_owned()));
                let folder = beside_undo.unwrap_or_else(env::temp_dir);
                let created = console.drafts.create_folder(&folder);
                scratch =
                    created.with_context(|| format!("cannot write in {}", folder.display()))?;
                scratch.path()
            }
        };
        let mut repair = repair(&input, &console.workers, &options, draft)?;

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
        if let Some(undo) = undo
            && !repair.files.is_empty()
        {
            let record = undo_record(&input, &world, &repair.files);
            apply(&world, &record, draft, &undo, &mut RealTimeWait(console))
                .map_err(|error| super::undo::with_way_back(error, &undo))?;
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

    /// Checks, before the world is read, that it can be changed and the undo file written.
    fn undo_path(&self, input: &Input, world: &Path) -> Result<PathBuf> {
        ensure!(
            world.is_dir(),
            "--apply changes a folder, and {} is in a zip; unpack it first, or use -o",
            world.display()
        );
        let Some(path) = &self.undo else { return Ok(new_undo_path(world, input.folders())) };
        ensure!(!is_stdout(path), "an undo file cannot go to standard output");
        if let Some(folder) = input.folders().find(|folder| is_inside(path, folder)) {
            anyhow::bail!("the undo file {} must lie outside {}", path.display(), folder.display());
        }
        // One that is ours may be that of an interrupted run, which `apply` then finishes.
        let is_usable = path.symlink_metadata().is_err() || UndoFile::open(path).is_ok();
        ensure!(is_usable, ApplyError::UndoFileExists(path.clone()));
        Ok(path.clone())
    }
}

fn undo_record(input: &Input, target: &Path, files: &[PatchedFile]) -> UndoRecord {
    let mut worlds = Vec::new();
    for world in input.worlds() {
        let inner = world.folder.path().strip_prefix(target).unwrap_or(world.folder.path());
        worlds.push(Vec::from_iter(inner.iter().map(|step| step.to_string_lossy())).join("/"));
    }
    UndoRecord::new(target, worlds, files.iter().map(|file| file.change.clone()).collect())
}
