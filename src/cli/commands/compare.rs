//! `compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::Console;
use crate::cli::render::units::{mean, percent};
use crate::cli::render::{Csv, Page, Report, Table, row, usage};
use crate::cli::source::ChunkArgs;
use crate::cli::wire::DeflateArgs;
use crate::finding::Finding;
use crate::jobs::compare::{Candidate, Comparison, compare};
use crate::payload::{Profile, Registry};
use crate::support::words::{Grouped, count};

/// Put all profiles side by side on the same chunks
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt compare world
  chunkpkt compare world --sample 500
  chunkpkt compare world --dim 0 --registry mine.toml")]
pub struct CompareArgs {
    /// Worlds, dimensions or region files [default: as for `audit`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add a row for this registry file; repeatable
    #[arg(long = "registry", value_name = "FILE")]
    registries: Vec<PathBuf>,
    /// Deflate only about this many chunks, and estimate the deflated size from them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(30..))]
    sample: Option<u64>,
    #[command(flatten)]
    deflate: DeflateArgs,
    #[command(flatten)]
    chunks: ChunkArgs,
}

impl CompareArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let input = self.chunks.open(&self.paths)?;
        let built_in = Profile::all().iter().map(|profile| Ok(Registry::new(profile)));
        let registries = built_in
            .chain(self.registries.iter().map(Registry::from_file))
            .map(|registry| registry.map(|registry| self.deflate.apply(registry)))
            .collect::<Result<Vec<_>, _>>()?;
        let names = Profile::all()
            .iter()
            .map(|profile| profile.name().into())
            .chain(self.registries.iter().map(|path| path.display().to_string()));

        let Comparison { candidates, findings, coverage } =
            compare(&input, &registries, &console.workers, self.sample);
        let profiles =
            names.zip(candidates).map(|(name, candidate)| Named { name, candidate }).collect();
        let report = CompareReport {
            chunks: coverage.read,
            saved_by: Profile::detect(&input).name(),
            profiles,
        };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        console.finish(&report, findings)
    }
}

#[derive(Serialize)]
struct Named {
    name: String,
    #[serde(flatten)]
    candidate: Candidate,
}

#[derive(Serialize)]
struct CompareReport {
    chunks: u64,
    saved_by: &'static str,
    profiles: Vec<Named>,
}

impl Report for CompareReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.line(format_args!(
            "Encoded {} with every profile. The world was saved by {}.",
            count(self.chunks, "chunk"),
            self.saved_by
        ));
        if let Some(first) = self.profiles.first() {
            usage::dimensions(page, &first.candidate.usage);
        }
        let rows = self.profiles.iter().map(|Named { name, candidate: c }| {
            let (usage, budget) = (&c.usage, c.usage.budget_bytes as u64);
            let mut cells = row![
                name,
                Grouped(usage.payload_bytes),
                Grouped(c.deflated_bytes),
                Grouped(budget)
            ];
            cells.extend(
                [mean(usage.payload_bytes, usage.chunks), usage.peak_bytes as u64]
                    .map(|bytes| percent(bytes, budget)),
            );
            cells.extend(
                [c.lost_ids, c.lost_metadata, c.lost_biomes].map(|lost| Grouped(lost).to_string()),
            );
            cells
        });
        let columns = [
            "profile",
            ">payload",
            ">deflated",
            ">budget",
            ">mean",
            ">peak",
            ">ids lost",
            ">meta lost",
            ">biomes lost",
        ];
        page.table(Table::new(&columns, rows));
        page.line("Mean and peak are shares of the budget. A value that a profile cannot carry is lost: sent as 0.");
        let share = |c: &Candidate| c.deflated_error_bytes as f64 / c.deflated_bytes.max(1) as f64;
        let candidates = self.profiles.iter().map(|named| &named.candidate);
        let estimated = candidates.filter(|c| c.deflated_chunks < c.usage.chunks);
        if let Some(worst) = estimated.max_by(|a, b| share(a).total_cmp(&share(b))) {
            page.paragraph(format_args!(
                "The deflated sizes are estimates from {}, each within {} at 95% confidence. The \
                 rest is exact.",
                count(worst.deflated_chunks, "chunk"),
                percent(worst.deflated_error_bytes, worst.deflated_bytes)
            ));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let rows = self.profiles.iter().map(|Named { name, candidate: c }| {
            let usage = &c.usage;
            row![
                name,
                usage.chunks,
                usage.payload_bytes,
                c.deflated_bytes,
                usage.budget_bytes,
                usage.peak_bytes,
                c.lost_ids,
                c.lost_metadata,
                c.lost_biomes,
                c.deflated_chunks,
                c.deflated_error_bytes
            ]
        });
        csv.table("name,chunks,payload_bytes,deflated_bytes,budget,peak_bytes,lost_ids,lost_metadata,lost_biomes,deflated_chunks,deflated_error_bytes", rows);
    }
}
