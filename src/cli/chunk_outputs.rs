//! The ranking, the HTML page and the selection file, which `audit` and `doctor` both make from the
//! chunks that they scan.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};

use super::Console;
use super::html::{Html, PageText};
use super::render::Report;
use super::render::ranking::{RankedChunk, TopChunks};
use super::selection_file::SelectionFile;
use crate::finding::{Code, Finding};
use crate::jobs::ranking::teleport::TeleportCheck;
use crate::jobs::ranking::{ChunkRecord, LoadCounter, Ranking, Weight};
use crate::support::words::{Grouped, count};
use crate::support::{Pattern, Workers};
use crate::world::Input;

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("counted").args(["top", "html"]).multiple(true))]
pub struct ChunkOutputArgs {
    /// Write the chunks with problems to a selection file for MCA Selector
    ///
    /// `doctor` writes the chunks that have an error, and `audit` those that have any finding.
    #[arg(long, value_name = "FILE")]
    selection: Option<PathBuf>,
    /// Write the report as one web page, with a map of each dimension
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Leave the ids that match this glob out of the counts of --top and --html; repeatable
    ///
    /// It applies to tile entities, entities, dropped items, and the blocks of pending ticks, and
    /// ignores case. It changes no finding. Without this option, `--by tile-entities` leaves out the
    /// ores of GregTech and BartWorks; `--ignore none` counts them.
    #[arg(long, value_name = "PATTERN", requires = "counted")]
    ignore: Vec<Pattern>,
    /// List the N heaviest chunks, as --by measures them
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

/// The value of a `--by` that offers these weights.
pub fn weight_parser(weights: &'static [Weight]) -> impl TypedValueParser<Value = Weight> {
    PossibleValuesParser::new(weights.iter().map(|weight| weight.name())).try_map(move |name| {
        weights.iter().copied().find(|weight| weight.name() == name).ok_or("no such measure")
    })
}

impl ChunkOutputArgs {
    pub fn is_any_given(&self) -> bool {
        self.top.is_some() || self.selection.is_some() || self.html.is_some()
    }

    /// The ranking goes by `ranked_by`, and the page's map can be coloured by each of `mapped`.
    /// No output may replace `other_input`.
    pub fn start<'a>(
        &'a self,
        ranked_by: Weight,
        mapped: &[Weight],
        input: &'a Input,
        other_input: Option<&Path>,
        console: &'a Console,
    ) -> Result<ChunkOutputs<'a>> {
        let create = |path: &Path| console.create(path, Some(input), other_input);
        let page = self.html.as_deref().map(create).transpose()?;
        let selection = self.selection.as_deref().map(create).transpose()?;
        let mut outputs = ChunkOutputs {
            input,
            console,
            counter: None,
            ignored: 0,
            ignores_ores: false,
            teleports: Vec::new(),
            ranking: self.top.map(|most| Ranking::new(ranked_by, most)),
            page: page.map(|file| Html::new(file, input, console, mapped)),
            selection: selection.map(SelectionFile::new),
        };
        if self.top.is_some() || self.html.is_some() {
            outputs.ignores_ores = self.ignore.is_empty() && ranked_by == Weight::TileEntities;
            let ignored = if outputs.ignores_ores { LoadCounter::ores() } else { &self.ignore };
            outputs.counter = Some(LoadCounter { ignored });
            outputs.teleports = input.dimensions().iter().map(TeleportCheck::new).collect();
        }
        Ok(outputs)
    }
}

pub struct ChunkOutputs<'a> {
    input: &'a Input,
    console: &'a Console,
    /// For the job; `None` if there is neither a ranking nor a page.
    pub counter: Option<LoadCounter<'a>>,
    /// How much the counter left out.
    ignored: u64,
    /// Whether it leaves out ores by default, and not what the user named.
    ignores_ores: bool,
    /// For each dimension, if there is a counter.
    teleports: Vec<TeleportCheck<'a>>,
    ranking: Option<Ranking<'a>>,
    page: Option<Html<'a>>,
    selection: Option<SelectionFile>,
}

impl<'a> ChunkOutputs<'a> {
    /// For the job.
    pub fn workers(&self) -> Workers {
        self.page.as_ref().map_or(self.console.workers.clone(), Html::workers)
    }

    /// `is_selected` says which findings put a chunk in the selection file.
    pub fn add(&mut self, record: &ChunkRecord<'a>, is_selected: impl Fn(Code) -> bool) {
        let (scanned, policy) = (&record.scanned, self.console.policy());
        let codes = || scanned.flags.iter().filter(|&code| !policy.silences(code));
        self.ignored += record.load.map_or(0, |load| load.ignored as u64);
        if let Some(check) = self.teleports.get_mut(scanned.dimension_index) {
            check.add(scanned);
        }
        if let Some(ranking) = &mut self.ranking {
            ranking.add(record);
        }
        if let Some(page) = &mut self.page {
            page.chunks.add(record, codes());
        }
        if let Some(selection) = &mut self.selection {
            for code in codes().filter(|&code| is_selected(code)) {
                selection.add_for(scanned, code);
            }
        }
    }

    /// Ends the ranking, if one was asked for.
    pub fn top(&mut self) -> Option<TopChunks> {
        let (ranking, counter) = (self.ranking.take()?, self.counter?);
        let weight = ranking.weight;
        let records = ranking.finish();
        for (index, check) in self.teleports.iter_mut().enumerate() {
            let ranked = records.iter().map(|record| record.scanned);
            let here = ranked.filter(|scanned| scanned.dimension_index == index);
            let destinations = here.map(|scanned| scanned.pos);
            check.check_around(destinations, Some(self.input), &self.console.workers);
        }
        let row = |record: &ChunkRecord| {
            let middle = record.scanned.pos.block(8, 0, 8);
            let surface = record.load.and_then(|load| load.surface);
            let check = &self.teleports[record.scanned.dimension_index];
            let teleport = check.teleport(middle.x, surface, middle.z);
            RankedChunk::new(record, weight, counter.commonest(record, weight), teleport)
        };
        let chunks = records.iter().map(row).collect();
        Some(TopChunks { weight, chunks, ignored_note: self.ignored_note() })
    }

    /// No `/tp` is to lead near the places of this finding, which the scan did not know.
    pub fn keep_away_from(&mut self, finding: &Finding) {
        for check in &mut self.teleports {
            check.add_places(finding);
        }
    }

    /// Writes the page, prints the report, and writes the selection file. If something could not be
    /// checked, the files would mislead, and are not written.
    pub fn finish(
        mut self,
        report: &impl Report,
        findings: Vec<Finding>,
        page_text: PageText,
    ) -> Result<ExitCode> {
        let Self { input, console, .. } = self;
        if findings.iter().any(|finding| finding.code == Code::NotChecked) {
            if self.page.is_some() || self.selection.is_some() {
                console.status("No file was written, since part of the world was not checked.");
            }
            return console.conclude(report, findings);
        }
        if let Some(page) = self.page.take() {
            for (index, check) in self.teleports.iter_mut().enumerate() {
                check.check_around(page.chunks.positions(index), Some(input), &console.workers);
            }
            page.commit(page_text, &findings, self.ignored_note(), &self.teleports)?;
        }
        let status = console.conclude(report, findings)?;
        if let Some(selection) = self.selection {
            selection.commit(input, console)?;
        }
        Ok(status)
    }

    fn ignored_note(&self) -> Option<String> {
        let patterns = self.counter?.ignored;
        if patterns.is_empty() || (self.ignores_ores && self.ignored == 0) {
            return None;
        }
        if self.ignores_ores {
            return Some(format!(
                "The counts leave out {}, whose tile entities never tick. An `--ignore` of your \
                 own replaces that rule.",
                count(self.ignored, "ore")
            ));
        }
        let patterns = Vec::from_iter(patterns.iter().map(Pattern::text)).join(" or ");
        Some(match self.ignored {
            0 => format!("No id matches {patterns}, so nothing was left out of the counts."),
            ignored => format!(
                "The counts leave out the ids that match {patterns}: {} in all.",
                Grouped(ignored)
            ),
        })
    }
}
