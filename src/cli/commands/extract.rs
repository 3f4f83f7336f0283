//! `extract`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::cli::Console;
use crate::cli::output::OutputFolder;
use crate::cli::render::{Csv, Page, Report, row};
use crate::cli::source::SelectionArgs;
use crate::finding::Finding;
use crate::jobs::extract::{Extracted, extract};
use crate::support::words::count;

/// Copy some chunks into a small world, for tests or a bug report
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt extract world --chunk 0,0..2,2 -o tests/world
  chunkpkt extract backup.zip --dim nether --chunk -4,7 -o report

The chunks are copied as they are stored. level.dat keeps its id map, mod list and seed, and loses
its player. No other file is copied.")]
pub struct ExtractArgs {
    /// A world, a dimension or a region file [default: the world in or above this folder]
    path: Option<PathBuf>,
    /// The folder to write, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl ExtractArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        ensure!(
            self.chunks.chunk_set().is_some(),
            "say which chunks to copy, with --chunk or --chunks"
        );
        let input = self.chunks.open(self.path.as_slice())?;
        let folder = OutputFolder::create(&self.output, &console.drafts, input.folders())?;
        let mut extracted = extract(&input, &console.workers, folder.draft())?;
        let findings = std::mem::take(&mut extracted.findings);
        let report = ExtractReport { output: self.output.display().to_string(), extracted };
        if report.extracted.chunks == 0 {
            return console.give_up(&report, findings, "none of those chunks is stored");
        }
        folder.commit()?;
        console.finish(&report, findings)
    }
}

#[derive(Serialize)]
struct ExtractReport {
    output: String,
    #[serde(flatten)]
    extracted: Extracted,
}

impl Report for ExtractReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let Extracted { dimension, chunks, has_level, .. } = &self.extracted;
        let level = if *has_level {
            "Its level.dat has the id map and no player."
        } else {
            "There was no readable level.dat to copy, so its modded blocks have no names."
        };
        let chunks = count(chunks, "chunk");
        page.paragraph(format_args!("Copied {chunks} of {dimension} to {}. {level}", self.output));
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let Extracted { dimension, chunks, has_level, .. } = &self.extracted;
        let row = row![self.output, dimension, chunks, has_level];
        csv.table("output,dimension,chunks,has_level", [row]);
    }
}
