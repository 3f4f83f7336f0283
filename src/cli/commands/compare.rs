//! `compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::Console;
use crate::cli::render::units::{mean, percent};
use crate::cli::render::{Columns, Csv, Page, Report, usage};
use crate::cli::source::SelectionArgs;
use crate::cli::wire::DeflateArgs;
use crate::finding::Finding;
use crate::jobs::compare::{Candidate, Comparison, compare};
use crate::payload::{Profile, Registry};
use crate::support::words::count;

/// Compare the sizes of the same chunks in every wire format
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt compare world
  chunkpkt compare world --sample 500
  chunkpkt compare world --dim 0 --registry mine.toml")]
pub struct CompareArgs {
    /// Worlds, dimensions or region files [default: the world in or above this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add a row for this registry file; repeatable
    #[arg(long = "registry", value_name = "FILE")]
    registries: Vec<PathBuf>,
    /// Estimate the deflated sizes from about this many chunks, which is faster
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(30..))]
    sample: Option<u64>,
    #[command(flatten)]
    deflate: DeflateArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl CompareArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let input = self.chunks.open(&self.paths)?;
        let (mut names, mut registries) = (Vec::new(), Vec::new());
        for profile in Profile::all() {
            names.push(profile.name().to_string());
            registries.push(self.deflate.apply(Registry::new(profile)));
        }
        for path in &self.registries {
            names.push(path.display().to_string());
            registries.push(self.deflate.apply(Registry::from_file(path)?));
        }

        let Comparison { candidates, findings, coverage } =
            compare(&input, &registries, &console.workers, self.sample);
        let rows = names.into_iter().zip(candidates);
        let profiles = rows.map(|(name, candidate)| ProfileRow { name, candidate }).collect();
        let saved_by = Profile::detect(&input).name();
        let report = CompareReport { chunks: coverage.read, saved_by, profiles };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        console.finish(&report, findings)
    }
}

#[derive(Serialize)]
struct ProfileRow {
    name: String,
    #[serde(flatten)]
    candidate: Candidate,
}

#[derive(Serialize)]
struct CompareReport {
    chunks: u64,
    saved_by: &'static str,
    profiles: Vec<ProfileRow>,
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
        page.table(columns().table(&self.profiles));
        page.paragraph(
            "Mean and peak are shares of the budget. A value that a profile cannot carry is sent \
             as 0, and counts as lost.",
        );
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
        columns().write_csv(csv, &self.profiles);
    }
}

fn columns() -> Columns<'static, ProfileRow> {
    Columns::<ProfileRow>::new()
        .text("profile", "name", |row| row.name.clone())
        .csv_only("chunks", |row| row.candidate.usage.chunks)
        .number("payload", "payload_bytes", |row| row.candidate.usage.payload_bytes)
        .number("deflated", "deflated_bytes", |row| row.candidate.deflated_bytes)
        .number("budget", "budget", |row| row.candidate.usage.budget_bytes)
        .table_only(">mean", |row| {
            let usage = &row.candidate.usage;
            percent(mean(usage.payload_bytes, usage.chunks), usage.budget_bytes as u64)
        })
        .table_only(">peak", |row| {
            let usage = &row.candidate.usage;
            percent(usage.peak_bytes as u64, usage.budget_bytes as u64)
        })
        .csv_only("peak_bytes", |row| row.candidate.usage.peak_bytes)
        .number("ids lost", "lost_ids", |row| row.candidate.lost_ids)
        .number("meta lost", "lost_metadata", |row| row.candidate.lost_metadata)
        .number("biomes lost", "lost_biomes", |row| row.candidate.lost_biomes)
        .csv_only("deflated_chunks", |row| row.candidate.deflated_chunks)
        .csv_only("deflated_error_bytes", |row| row.candidate.deflated_error_bytes)
}
