//! `repair`.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use serde::Serialize;

use crate::chunk::{BlockPos, ChunkPos};
use crate::cli::output::{is_inside, is_stdout, resolve};
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, findings, row};
use crate::cli::shell::{quoted, quoted_path};
use crate::cli::source::DimensionArgs;
use crate::cli::{Console, mends, parse};
use crate::finding::{Finding, Level};
use crate::jobs::doctor::order;
use crate::jobs::repair::{Action, Options, PatchedFile, Repair, Requests, repair};
use crate::support::Pattern;
use crate::support::words::{Grouped, count};
use crate::world::Input;

/// Actions of one kind on one file past which the table folds.
const SHOWN_ACTIONS: usize = 10;

/// Mend a world with the least loss, into a folder of only the files that change
#[derive(Debug, Args)]
#[command(
    group = ArgGroup::new("for_chunks").multiple(true).requires("chunks"),
    after_help = "Examples:
  chunkpkt repair world                                    The plan, and what it would cost
  chunkpkt repair world --from backup.zip -o patch         The files to copy over the world
  chunkpkt repair world --remove-block 4,70,4 -o patch     Take out a block that crashes or kicks
  chunkpkt repair world --remove-entities Item --chunk 3,-2 -o patch

The world is never written to. Exits 0 if no error would remain, and 1 if some would."
)]
pub struct RepairArgs {
    /// A world, a server folder, a region file or a zip [default: as for `audit`]
    path: Option<PathBuf>,
    /// Write the files that change to this folder, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// A world or a zip to take sound copies from; repeatable
    #[arg(long = "from", value_name = "BACKUP")]
    backups: Vec<PathBuf>,
    /// Delete the chunks that have no sound copy, so that the game generates them anew
    #[arg(long)]
    drop_lost: bool,
    /// Move a misplaced chunk to its slot, where the slot's own has no copy
    #[arg(long)]
    relocate: bool,
    /// Turn this block to air, and remove its tile entity; repeatable
    #[arg(long = "remove-block", value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    blocks: Vec<BlockPos>,
    /// Remove the entities whose id fits this glob, from each --chunk; repeatable
    #[arg(long = "remove-entities", value_name = "PATTERN", group = "for_chunks")]
    entities: Vec<Pattern>,
    /// Clear the pending ticks of each --chunk
    #[arg(long, group = "for_chunks")]
    clear_ticks: bool,
    /// Take each --chunk from the backups, whatever its state
    #[arg(long, group = "for_chunks", requires = "backups")]
    restore: bool,
    /// A chunk for the three options above, of the overworld unless --dim says otherwise; repeatable
    #[arg(long = "chunk", value_name = "X,Z", value_parser = parse::chunk, allow_hyphen_values = true, requires = "for_chunks")]
    chunks: Vec<ChunkPos>,
    #[command(flatten)]
    dimension: DimensionArgs,
}

impl RepairArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let input = self.dimension.open(self.path.as_slice())?;
        let options = Options {
            backups: self.backups.iter().map(Input::open).collect::<Result<_, _>>()?,
            relocates: self.relocate,
            drops_lost: self.drop_lost,
            selection: self.dimension.selection(&[]),
            requests: Requests {
                blocks: self.blocks.into_iter().collect(),
                chunks: self.chunks.into_iter().collect(),
                entities: self.entities,
                clears_ticks: self.clear_ticks,
                restores: self.restore,
            },
        };
        let inputs = || options.backups.iter().chain([&input]).flat_map(Input::folders);
        let target = self.output.as_deref().map(|path| check_output(path, inputs())).transpose()?;
        // A plan is a patch that is thrown away, so that what it says would remain is what does.
        let beside =
            target.as_deref().and_then(Path::parent).map_or_else(env::temp_dir, PathBuf::from);
        let draft = console
            .drafts
            .create_folder(&beside)
            .with_context(|| format!("cannot write in {}", beside.display()))?;
        let Repair { actions, files, target: world, after } =
            repair(&input, &console.workers, &options, draft.path())?;

        let mut findings = console.present(after.findings.clone());
        order(&mut findings);
        for finding in findings.iter_mut().filter(|finding| finding.level > Level::Note) {
            finding.command = mends::further_options(finding, &input);
        }
        let report = RepairReport {
            actions,
            files,
            world: world.display().to_string(),
            output: self.output.map(|path| path.display().to_string()),
            is_zipped: !world.is_dir(),
            suggested: mends::patch_folder(&input),
            unfolds: console.workers.most_places > SHOWN_ACTIONS,
        };
        if report.actions.is_empty() && after.has_no_subject() {
            return console.give_up(&report, after.findings, super::NOTHING_READABLE);
        }
        if let Some(target) = target {
            console
                .drafts
                .commit_folder(draft, &target)
                .with_context(|| format!("cannot write {}", target.display()))?;
        }
        console.conclude(&report, findings)
    }
}

/// The folder that `path` stands for, if it may be written.
fn check_output<'a>(path: &Path, mut inputs: impl Iterator<Item = &'a Path>) -> Result<PathBuf> {
    let name = path.display();
    ensure!(!is_stdout(path), "a patch is a folder, and cannot go to standard output");
    if let Some(input) = inputs.find(|input| is_inside(path, input)) {
        anyhow::bail!(
            "{name} is inside {}, which is an input, and is never written to",
            input.display()
        );
    }
    let is_free = path.symlink_metadata().is_err()
        || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{name} is already there, and is not an empty folder");
    let target = resolve(path);
    ensure!(
        target.is_absolute() && target.parent().is_some_and(Path::is_dir),
        "cannot write {name}: the folder that it would be in is not there"
    );
    Ok(target)
}

#[derive(Serialize)]
struct RepairReport {
    /// The folder that the files are to be copied over.
    world: String,
    /// `None` for a plan.
    output: Option<String>,
    actions: Vec<Action>,
    files: Vec<PatchedFile>,
    #[serde(skip)]
    is_zipped: bool,
    #[serde(skip)]
    suggested: PathBuf,
    #[serde(skip)]
    unfolds: bool,
}

impl RepairReport {
    fn steps(&self, page: &mut Page) {
        let patch = self.output.as_deref().map_or_else(|| quoted_path(&self.suggested), quoted);
        let world = quoted(&self.world);
        let names = |is_new: bool, prefix: &str| {
            let files = self.files.iter().filter(|file| file.is_new == is_new);
            files
                .map(|file| format!(" {}", quoted(&format!("{prefix}{}", file.file))))
                .collect::<String>()
        };
        page.heading("To apply it, with the server stopped:");
        if self.output.is_none() {
            page.line(format_args!("  (run this command again with `-o {patch}`)"));
        }
        if self.is_zipped {
            return page.item("  ", format_args!("unpack the zip, and copy what is in {patch} over {world}. The zip itself undoes that."));
        }
        let (replaced, added) = (names(false, ""), names(true, &format!("{}/", self.world)));
        let undo = quoted(&format!(
            "{}-undo.tar",
            self.output
                .as_deref()
                .unwrap_or(&self.suggested.to_string_lossy())
                .trim_end_matches('/')
        ));
        if !replaced.is_empty() {
            page.line(format_args!("  tar -chf {undo} -C {world}{replaced}"));
        }
        page.line(format_args!("  cp -R {patch}/. {world}"));
        page.heading("To undo it:");
        if !replaced.is_empty() {
            page.line(format_args!("  tar -xf {undo} -C {world}"));
        }
        if !added.is_empty() {
            page.line(format_args!("  rm{added}"));
        }
    }
}

impl Report for RepairReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let (actions, files) =
            (count(self.actions.len(), "action"), count(self.files.len(), "file"));
        match &self.output {
            _ if self.actions.is_empty() => return page.line("There is nothing that this repair would change."),
            Some(output) => page.paragraph(format_args!("Wrote {files} to {output}, with {actions}, and read them back. The world is unchanged.")),
            None => page.paragraph(format_args!("The plan has {actions} on {files}. Nothing was written.")),
        }
        for of_file in self.actions.chunk_by(|a, b| a.file == b.file) {
            page.heading(&of_file[0].file);
            let mut of_kind = BTreeMap::<_, usize>::new();
            for action in of_file {
                let seen = of_kind.entry(action.action).or_default();
                *seen += 1;
                if *seen <= SHOWN_ACTIONS || self.unfolds {
                    page.item("  - ", format_args!("{} {}", action.what, action.cost));
                }
            }
            for (kind, seen) in
                of_kind.into_iter().filter(|&(_, seen)| seen > SHOWN_ACTIONS && !self.unfolds)
            {
                page.line(format_args!(
                    "  - And {} more {}; `--places all` lists them.",
                    Grouped(seen - SHOWN_ACTIONS),
                    kind.name()
                ));
            }
        }
    }

    fn findings_heading(&self) -> Option<&'static str> {
        Some("What would remain:")
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        page.gap();
        let when = if self.actions.is_empty() { "As it is" } else { "With the patch" };
        page.line(format_args!("{when}: {}", findings::summary(findings).to_lowercase()));
        if !self.actions.is_empty() {
            self.steps(page);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let rows = self.actions.iter().map(|action| {
            let [x, z] =
                [action.chunk.map(|pos| pos.x), action.chunk.map(|pos| pos.z)].map(or_blank);
            row![action.action.name(), action.file, x, z, action.what, action.cost]
        });
        csv.table("action,file,chunk_x,chunk_z,what,cost", rows);
    }
}
