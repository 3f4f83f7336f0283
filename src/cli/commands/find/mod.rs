//! `find`.

mod report;
mod unvisited;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::cli::selection_file::SelectionFile;
use crate::cli::source::SelectionArgs;
use crate::cli::{Console, parse};
use crate::finding::{Code, Finding};
use crate::jobs::find::{Kind, Listener, MatchList, PruneRules, Query, find_unvisited, search};
use crate::world::Input;
use report::{DEFAULT_LIMIT, EachMatch, FindReport, Matches};
use unvisited::UnvisitedReport;

/// If more matches than this are to be listed, the world is searched again as they are printed.
const KEPT_MATCHES: usize = 10_000;
const TICKS_PER_MINUTE: f64 = 1200.0;

/// Find blocks, entities, items, players, motors, chunk loaders or unvisited chunks
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt find block 'gregtech:*' world    Where is every block of this mod?
  chunkpkt find item diamond_block world    Who has it, in chests, bags and pockets?
  chunkpkt find ticket world                Whose chunk loaders are there, and where?
  chunkpkt find unvisited world             How much would pruning free?
  chunkpkt find motor world                 Which frame motors would run?

The exit code is 0 even if nothing is found.")]
pub struct FindArgs {
    /// What to look for
    #[arg(value_enum)]
    kind: Kind,
    /// A name, a number, or a glob in quotes, in any case. `motor` and `unvisited` take none
    pattern: Option<String>,
    /// Worlds, dimensions, region files or zips of them [default: the world in or above this
    /// folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only blocks with this metadata, or items with this damage value
    #[arg(long, value_name = "N")]
    meta: Option<u16>,
    /// How many places to list [default: 10 in a table, else 100]
    #[arg(long, value_name = "N|all", value_parser = parse::limit)]
    limit: Option<usize>,
    /// Write the chunks that match to a file, for MCA Selector or `repair --chunks`
    #[arg(long, value_name = "FILE")]
    selection: Option<PathBuf>,
    /// For `motor`: MCFrames.cfg, or its folder [default: the config folder beside the world]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    /// For `unvisited`: a chunk is visited once players have been near it this long [default: 1]
    #[arg(long, value_name = "N", value_parser = parse_minutes)]
    minutes: Option<f64>,
    /// For `unvisited`: keep this many chunks around each visited one [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=32))]
    margin: Option<u8>,
    #[command(flatten)]
    chunks: SelectionArgs,
}

fn parse_minutes(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(minutes) if minutes > 0.0 && minutes.is_finite() => Ok(minutes),
        _ => Err("expected a number of minutes above 0, such as 5 or 0.5"),
    }
}

impl FindArgs {
    pub fn run(mut self, console: &Console) -> Result<ExitCode> {
        self.check_options()?;
        let pattern = self.take_pattern()?;
        let query = Query { meta: self.meta, ..Query::new(self.kind, &pattern)? };
        match self.kind {
            Kind::Unvisited => self.run_unvisited(console),
            _ => self.run_query(console, &query),
        }
    }

    fn check_options(&self) -> Result<()> {
        let kind = self.kind;
        ensure!(
            self.meta.is_none() || matches!(kind, Kind::Block | Kind::Item),
            "--meta is for blocks and items"
        );
        ensure!(self.config.is_none() || kind == Kind::Motor, "--config is for motors");
        ensure!(
            kind == Kind::Unvisited || self.minutes.is_none() && self.margin.is_none(),
            "--minutes and --margin are for unvisited chunks"
        );
        Ok(())
    }

    /// For a kind that needs no pattern, the word in its place is the first path.
    fn take_pattern(&mut self) -> Result<String> {
        let word = self.pattern.take();
        let is_path = match self.kind {
            Kind::Motor | Kind::Unvisited => true,
            Kind::Ticket => word.as_ref().is_none_or(|word| {
                word.contains('/') || self.paths.is_empty() && Path::new(word).exists()
            }),
            _ => false,
        };
        if is_path {
            self.paths.splice(..0, word.map(PathBuf::from));
            return Ok("*".into());
        }
        let word = word.context("give a name to look for, or '*' for all")?;
        if self.paths.is_empty() && word.contains('/') && Path::new(&word).exists() {
            bail!("{word} is a path; put a name before it, or '*' in quotes for all");
        }
        Ok(word)
    }

    fn create_selection(&self, console: &Console, input: &Input) -> Result<Option<SelectionFile>> {
        let Some(path) = &self.selection else { return Ok(None) };
        Ok(Some(SelectionFile::new(console.create(path, Some(input), None)?)))
    }

    fn run_query(&self, console: &Console, query: &Query) -> Result<ExitCode> {
        let input = self.chunks.open(&self.paths)?;
        let mut selection = self.create_selection(console, &input)?;
        let search = |listener: Listener| {
            search(&input, &console.workers, query, self.config.as_deref(), listener)
        };

        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let mut kept = Vec::new();
        let on_match = &mut |found| {
            kept.push(found);
            ControlFlow::Continue(())
        };
        let on_chunk = &mut |dimension, pos| {
            if let Some(selection) = &mut selection {
                selection.add(dimension, pos);
            }
        };
        let list = MatchList { wanted: limit.min(KEPT_MATCHES), on_match };
        let mut totals = search(Listener { list, on_chunk, needs_totals: true })?;
        let findings = std::mem::take(&mut totals.findings);

        let is_all_kept = limit <= KEPT_MATCHES || totals.count <= KEPT_MATCHES as u64;
        let each_match = |on_match: EachMatch| {
            if is_all_kept {
                for found in &kept {
                    if on_match(found.clone()).is_break() {
                        break;
                    }
                }
            } else {
                let list = MatchList { wanted: limit, on_match };
                // The first search has reported whatever can go wrong.
                drop(search(Listener { list, on_chunk: &mut |_, _| (), needs_totals: false }));
            }
        };
        let report = FindReport {
            totals,
            matches: Matches(&each_match),
            kept: if is_all_kept { Some(&kept) } else { None },
            query,
            limit: self.limit,
            input: &input,
            workers: &console.workers,
        };
        if has_unchecked_files(&findings) {
            selection = None;
        }
        if report.totals.coverage.is_unreadable() && report.totals.players == 0 {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        let status = console.finish(&report, findings)?;
        if let Some(selection) = selection {
            selection.commit(&input, console)?;
        }
        Ok(status)
    }

    fn run_unvisited(&self, console: &Console) -> Result<ExitCode> {
        let mut input = self.chunks.open(&self.paths)?;
        let mut selection = self.create_selection(console, &input)?;
        let minutes = self.minutes.unwrap_or(1.0);
        let rules = PruneRules {
            ticks: (minutes * TICKS_PER_MINUTE).ceil() as u64,
            margin: self.margin.unwrap_or(2),
            only: input.only.take(),
        };
        let mut found = find_unvisited(&input, &console.workers, &rules);
        let findings = std::mem::take(&mut found.findings);
        if has_unchecked_files(&findings) {
            selection = None;
        }
        let report = UnvisitedReport {
            input: &input,
            found: &found,
            minutes,
            margin: rules.margin,
            limit: self.limit,
            selection: selection.as_ref().and(self.selection.as_deref()),
        };
        if found.coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        // The report says how to delete the selection, so that must have been written first.
        if let Some(mut selection) = selection {
            for (index, dimension) in found.dimensions.iter().enumerate() {
                for chunk in &dimension.unvisited {
                    selection.add(index, chunk.pos);
                }
            }
            selection.commit(&input, console)?;
        }
        console.finish(&report, findings)
    }
}

/// The command then fails, and so writes no selection.
fn has_unchecked_files(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.code == Code::NotChecked)
}
