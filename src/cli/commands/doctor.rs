//! `doctor`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::chunk::ChunkPos;
use crate::cli::html::{Html, Subject};
use crate::cli::picks::Picks;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, Table, findings, row, units};
use crate::cli::source::SelectionArgs;
use crate::cli::{Console, mends};
use crate::finding::{Code, Finding, Level};
use crate::jobs::doctor::{
    Focus, Whereabouts, commonest_in, doctor_each, focus_on, level_here, order, verdict,
};
use crate::jobs::ranking::{ChunkRecord, Ranking, Teleport, Weight};
use crate::support::words::{Grouped, count, excerpt};

/// Say whether a world will start, crash, kick players or lose work
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt doctor world                            What will happen, and where
  chunkpkt doctor world --player Steve             Why is this player kicked on login?
  chunkpkt doctor world --top 10 --by entities     Where is the lag?
  chunkpkt doctor backup.zip --html report.html    A map to look at, or to send")]
pub struct DoctorArgs {
    /// Worlds, server folders, region files or zips of them [default: as for `audit`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only what this player meets on login: their file, their items, the chunks in view
    #[arg(long, value_name = "NAME|UUID", conflicts_with = "chunks")]
    player: Option<String>,
    /// Rank the N heaviest chunks
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What --top ranks by
    #[arg(long, value_enum, default_value_t = By::Stored, requires = "top")]
    by: By,
    /// Write the chunks that have errors as an MCA Selector selection
    #[arg(long, value_name = "FILE")]
    selection: Option<PathBuf>,
    /// Write a self-contained page with the findings and a map of each dimension
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    chunks: SelectionArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum By {
    /// Compressed size
    Stored,
    TileEntities,
    Entities,
    /// Dropped items
    Items,
    /// Pending block updates
    Ticks,
    /// The time that players have spent nearby
    Inhabited,
}

impl By {
    /// With the heading of its column.
    fn weight(self) -> (Weight, &'static str) {
        match self {
            Self::Stored => (Weight::Stored, ">stored bytes"),
            Self::TileEntities => (Weight::TileEntities, ">tile entities"),
            Self::Entities => (Weight::Entities, ">entities"),
            Self::Items => (Weight::Items, ">dropped items"),
            Self::Ticks => (Weight::Ticks, ">pending ticks"),
            Self::Inhabited => (Weight::Inhabited, ">inhabited"),
        }
    }
}

impl DoctorArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let mut input = self.chunks.open(&self.paths)?;
        if let Some(player) = &self.player {
            focus_on(&mut input, player, self.chunks.dimension.dim.is_some())?;
        }
        let create = |path: &Path| console.create(path, Some(&input), None);
        let page = self.html.as_deref().map(create).transpose()?;
        let weights: Vec<_> = By::value_variants().iter().map(|by| by.weight().0).collect();
        let mut html = page.map(|file| Html::new(file, &input, console, &weights));
        let mut picks = self.selection.as_deref().map(create).transpose()?.map(Picks::new);
        let weight = self.by.weight().0;
        let mut ranking = self.top.map(|most| Ranking::new(weight, most));

        let counts_items = weight == Weight::Items || html.is_some();
        let focus = Focus { player: self.player.as_deref(), counts_items };
        let workers = html.as_ref().map_or(console.workers.clone(), Html::workers);
        let diagnosis = doctor_each(&input, &workers, focus, |record| {
            // Denying a warning must not put its chunks on a list that is meant for deletion.
            let is_error = |&code: &Code| {
                level_here(code, code.level()) == Level::Error && !console.policy().silences(code)
            };
            picks.iter_mut().for_each(|picks| {
                picks.add_for(&record.scanned, record.scanned.flags.iter().filter(is_error))
            });
            if let Some(ranking) = &mut ranking
                && weight.of(&record) > 0
            {
                ranking.add(&record);
            }
            html.iter_mut().for_each(|html| html.add(&record));
        });

        let mut findings = console.present(diagnosis.findings.clone());
        order(&mut findings);
        mends::advise(&mut findings, &input);
        let report = DoctorReport {
            verdict: verdict(&diagnosis, &findings),
            chunks: diagnosis.chunks,
            players: diagnosis.players,
            player: self.player.and(diagnosis.whereabouts.first()),
            top: ranking.map(|ranking| rank(&ranking.finish(), weight)),
            by: self.by,
        };
        // Damage to a world's chunks is this command's answer, even if it is all that there is.
        if diagnosis.has_no_subject() {
            return console.give_up(&report, diagnosis.findings, super::NOTHING_READABLE);
        }
        if let Some(html) = html {
            let mut whole = console.present_whole(diagnosis.findings);
            order(&mut whole);
            // A command that named thousands of places could not be read before it is run.
            for (whole, listed) in whole.iter_mut().zip(&findings) {
                whole.command.clone_from(&listed.command);
            }
            let subject =
                Subject::Doctor { verdict: &report.verdict, players: &diagnosis.whereabouts };
            html.commit(subject, &report.scope(), whole)?;
        }
        let status = console.conclude(&report, findings)?;
        picks.map(|picks| picks.commit(&input, console)).transpose()?;
        Ok(status)
    }
}

#[derive(Serialize)]
struct Heavy {
    dimension: String,
    #[serde(flatten)]
    pos: ChunkPos,
    value: u64,
    commonest: Option<String>,
    commonest_count: Option<u64>,
    teleport: Teleport,
}

fn rank(records: &[ChunkRecord], weight: Weight) -> Vec<Heavy> {
    let heavy = |(record, commonest): (&ChunkRecord, Option<_>)| {
        let (commonest, commonest_count) = commonest.unzip();
        Heavy {
            dimension: record.scanned.dimension.name().into(),
            pos: record.scanned.pos,
            value: weight.of(record),
            commonest,
            commonest_count,
            teleport: record.teleport(),
        }
    };
    records.iter().zip(commonest_in(records, weight)).map(heavy).collect()
}

#[derive(Serialize)]
struct DoctorReport<'a> {
    verdict: String,
    chunks: u64,
    players: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<&'a Whereabouts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<Vec<Heavy>>,
    #[serde(skip)]
    by: By,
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
        if let Some(Whereabouts { name, dimension_id, dimension, pos, view_distance }) = self.player
        {
            page.gap();
            page.paragraph(match dimension {
                Some(dimension) => format!("{name} is saved at {pos} in {dimension}, and sees {view_distance} chunks each way."),
                None => format!(
                    "{name} is saved at {pos} in dimension {dimension_id}. No folder that was read has that \
                     number, so no chunk was checked; if it goes by a name, give that with --dim."
                ),
            });
        }
        let (weight, heading) = self.by.weight();
        let row = |chunk: &Heavy| {
            let value = match weight {
                Weight::Inhabited => units::game_time(chunk.value),
                _ => Grouped(chunk.value).to_string(),
            };
            let commonest = chunk.commonest.as_deref().zip(chunk.commonest_count);
            let commonest =
                commonest.map(|(id, number)| format!("{} {}", Grouped(number), excerpt(id)));
            row![chunk.dimension, chunk.pos, value, or_blank(commonest), chunk.teleport]
        };
        match self.top.as_deref() {
            None => {}
            Some([]) => {
                page.gap();
                page.line(format_args!("No chunk to rank by {}.", &heading[1..]));
            }
            Some(top) => page.table(Table::new(
                &["dimension", "chunk", heading, "commonest", "go there"],
                top.iter().map(row),
            )),
        }
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        if !findings.is_empty() {
            page.gap();
            page.line(format_args!("{} {}", self.scope(), findings::summary(findings)));
        }
    }

    fn csv(&self, csv: &mut Csv, findings: &[Finding]) {
        let Some(top) = &self.top else { return findings::csv(csv, findings) };
        let rows = top.iter().map(|chunk| {
            let Teleport { x, y, z } = chunk.teleport;
            let [id, number] =
                [or_blank(chunk.commonest.as_ref()), or_blank(chunk.commonest_count)];
            row![
                chunk.dimension,
                chunk.pos.x,
                chunk.pos.z,
                chunk.value,
                id,
                number,
                x,
                or_blank(y),
                z
            ]
        });
        csv.table("dimension,chunk_x,chunk_z,value,commonest,commonest_count,x,y,z", rows);
    }

    fn csv_has_findings(&self) -> bool {
        self.top.is_none()
    }
}
