//! `golden write` and `golden check`.

mod check;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde::Serialize;

use crate::cli::Console;
use crate::cli::render::{Csv, Page, Report, row};
use crate::cli::source::{self, SelectionArgs};
use crate::cli::stream::InputKind;
use crate::cli::wire::WireArgs;
use crate::finding::Finding;
use crate::jobs::golden::{Golden, Recording};
use crate::support::words::count;
use check::CheckArgs;

/// Record what each handler sends for a world, and check that in CI
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden write tests/world -o tests/world.golden
  chunkpkt golden check build/slices tests/world.golden")]
pub struct GoldenArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    Write(WriteArgs),
    Check(CheckArgs),
}

/// Record a world in a golden file
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden write tests/world -o tests/world.golden --registry handlers.toml --cases
  chunkpkt golden write tests/world -o tests/world.golden --like tests/world.golden")]
struct WriteArgs {
    /// A world, a dimension or a region file
    path: PathBuf,
    /// The golden file; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Take every setting from this golden file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["dim", "sky", "no_sky", "chunks"])]
    like: Option<PathBuf>,
    /// Record eight kinds of packet for each chunk, and not only the full one
    ///
    /// They are a full packet, updates of the even and of the odd sections, and an unload, each with
    /// and without a sky.
    #[arg(long)]
    cases: bool,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl GoldenArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        match self.action {
            Action::Write(args) => args.run(console),
            Action::Check(args) => args.run(console),
        }
    }
}

impl WriteArgs {
    fn run(self, console: &Console) -> Result<ExitCode> {
        ensure!(
            InputKind::of(&self.path, false) == InputKind::World,
            "a golden file is recorded from a world, and {} is not one; `diff` compares streams \
             and slice folders with each other",
            self.path.display()
        );
        let like = self.like.as_deref().map(Golden::from_file).transpose()?;
        let selection =
            like.as_ref().map_or_else(|| self.chunks.selection(), |like| like.selection.clone());
        let input = source::open(&[self.path], &selection)?;
        let has_cases = self.cases || like.as_ref().is_some_and(|like| like.has_cases);
        let registry = match like {
            Some(like) => self.profile.for_golden(&like, |wire| wire.for_world(&input))?,
            None => self.profile.for_world(&input)?,
        };
        let mut output =
            console.create(&self.output, Some(&input), self.profile.registry.as_deref())?;
        let Recording { mut golden, findings, coverage, untested } =
            Golden::record_with(&input, &registry, &console.workers, has_cases);
        golden.selection = selection;
        let report = WriteReport {
            file: self.output.display().to_string(),
            profile: registry.profile().name(),
            chunks: golden.chunk_count(),
            cases: has_cases,
            untested,
        };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        golden.write(&mut output)?;
        output.commit()?;
        console.finish(&report, findings)
    }
}

#[derive(Serialize)]
struct WriteReport {
    file: String,
    profile: &'static str,
    chunks: usize,
    cases: bool,
    untested: Vec<String>,
}

impl Report for WriteReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let Self { file, profile, chunks, cases, untested } = self;
        let chunks = count(chunks, "chunk");
        let cases = if *cases { "eight cases of " } else { "" };
        page.line(format_args!("Recorded {cases}{chunks} with the {profile} profile in {file}."));
        if !untested.is_empty() {
            page.gap();
            page.line("These chunks leave some things untested:");
            for gap in untested {
                page.item("  ", gap);
            }
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table("file,profile,chunks", [row![self.file, self.profile, self.chunks]]);
    }
}
