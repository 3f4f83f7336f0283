//! `doctor`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::chunk_outputs::{ChunkOutputArgs, weight_parser};
use crate::cli::html::{PageText, Subject};
use crate::cli::render::ranking::{Figures, TopChunks};
use crate::cli::render::{Csv, Page, Report, findings};
use crate::cli::source::SelectionArgs;
use crate::cli::{Console, mends};
use crate::finding::{Finding, Level};
use crate::jobs::doctor::{Focus, Whereabouts, doctor_each, focus_on, level_here, order, verdict};
use crate::jobs::ranking::Weight;
use crate::support::words::count;

/// What chunks can be ranked by, and the page's map coloured by.
const WEIGHTS: &[Weight] = &[
    Weight::Stored,
    Weight::TileEntities,
    Weight::Entities,
    Weight::Items,
    Weight::Ticks,
    Weight::Inhabited,
];

/// Say whether a world will start, crash, kick players or lose work
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt doctor world                            What will happen, and where
  chunkpkt doctor world --player Steve             Why is this player kicked on login?
  chunkpkt doctor world --top 10 --by entities     Where is the lag?
  chunkpkt doctor backup.zip --html report.html    The report as a web page with a map
  chunkpkt doctor world --top 10 --by tile-entities --ignore '*ores'")]
pub struct DoctorArgs {
    /// Worlds, server folders, region files or zips of them [default: as for `audit`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check only this player: their file, their items, and the chunks that they see on login
    #[arg(long, value_name = "NAME|UUID", conflicts_with = "chunks")]
    player: Option<String>,
    /// What --top ranks by
    ///
    /// `stored` is the compressed size, `items` are dropped items, `ticks` are pending block
    /// updates, and `inhabited` is the time that players have spent nearby.
    #[arg(long, value_name = "MEASURE", default_value = "stored", requires = "top")]
    #[arg(value_parser = weight_parser(WEIGHTS))]
    by: Weight,
    #[command(flatten)]
    outputs: ChunkOutputArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl DoctorArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let mut input = self.chunks.open(&self.paths)?;
        if let Some(player) = &self.player {
            focus_on(&mut input, player, self.chunks.dimension.dim.is_some())?;
        }
        let mut outputs = self.outputs.start(self.by, WEIGHTS, &input, None, console)?;
        let focus =
            Focus { player: self.player.as_deref(), counts_items: outputs.counter.is_some() };
        let diagnosis = doctor_each(&input, &outputs.workers(), focus, |record| {
            // Denying a warning must not put its chunks on a list that is meant for deletion.
            outputs.add(&record, |code| level_here(code, code.level()) == Level::Error);
        });

        let mut findings = console.present(diagnosis.findings.clone());
        order(&mut findings);
        mends::advise(&mut findings, &input);
        let report = DoctorReport {
            verdict: verdict(&diagnosis, &findings),
            chunks: diagnosis.chunks,
            players: diagnosis.players,
            player: self.player.and(diagnosis.whereabouts.first()),
            top: outputs.top(),
        };
        // Damage to a world's chunks is this command's answer, even if it is all that there is.
        if diagnosis.has_no_subject() {
            return console.give_up(&report, diagnosis.findings, super::NOTHING_READABLE);
        }
        outputs.write_page(|| {
            let mut whole = console.present_whole(diagnosis.findings);
            order(&mut whole);
            // A command that named thousands of places could not be read before it is run.
            for (whole, listed) in whole.iter_mut().zip(&findings) {
                whole.command.clone_from(&listed.command);
            }
            PageText {
                subject: Subject::Doctor { players: &diagnosis.whereabouts },
                verdict: &report.verdict,
                scope: report.scope(),
                findings: whole,
            }
        })?;
        let status = console.conclude(&report, findings)?;
        outputs.write_selection()?;
        Ok(status)
    }
}

#[derive(Serialize)]
struct DoctorReport<'a> {
    verdict: String,
    chunks: u64,
    players: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<&'a Whereabouts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<TopChunks>,
}

impl DoctorReport<'_> {
    fn scope(&self) -> String {
        format!("Read {} and {}.", count(self.chunks, "chunk"), count(self.players, "player"))
    }
}

impl Report for DoctorReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(&self.verdict);
        if let Some(player) = self.player {
            page.gap();
            page.paragraph(where_saved(player));
        }
        if let Some(top) = &self.top {
            top.table(page, Figures::RankedValue);
        }
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        if !findings.is_empty() {
            page.gap();
            page.line(format_args!("{} {}", self.scope(), findings::summary(findings)));
        }
    }

    fn csv(&self, csv: &mut Csv, findings: &[Finding]) {
        match &self.top {
            Some(top) => top.csv(csv, Figures::RankedValue),
            None => findings::csv(csv, findings),
        }
    }

    fn csv_has_findings(&self) -> bool {
        self.top.is_none()
    }
}

fn where_saved(player: &Whereabouts) -> String {
    let Whereabouts { name, dimension_id, dimension, pos, view_distance } = player;
    match dimension {
        Some(dimension) => format!(
            "{name} is saved at {pos} in {dimension}, and sees {view_distance} chunks each way."
        ),
        None => format!(
            "{name} is saved at {pos} in dimension {dimension_id}. No folder that was read has \
             that number, so no chunk was checked. If its folder has a name, give that with --dim."
        ),
    }
}
