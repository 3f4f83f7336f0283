//! `doctor`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::cli::chunk_outputs::{ChunkOutputArgs, weight_parser};
use crate::cli::html::{PageText, Subject};
use crate::cli::lost_player::refuse_if_only_in_a_backup;
use crate::cli::render::ranking::{Figures, TopChunks};
use crate::cli::render::{Csv, Page, Report, findings};
use crate::cli::shell::quoted_path;
use crate::cli::source::{self, SelectionArgs};
use crate::cli::{Console, mends};
use crate::finding::{Code, Finding};
use crate::jobs::Backups;
use crate::jobs::doctor::{
    CrashReport, Focus, Whereabouts, doctor_each, explain_crash, focus_on, is_error_in, order,
    report_unused, verdict,
};
use crate::jobs::ranking::Weight;
use crate::support::disk::resolve;
use crate::support::words::count;
use crate::world::Input;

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
  chunkpkt doctor world --from backups             And what has it lost since those backups?
  chunkpkt doctor world --player Steve             Why is this player kicked on login?
  chunkpkt doctor world --crash crash.txt          What crashed the server, and how to remove it
  chunkpkt doctor world --top 10 --by entities     Where is the lag?
  chunkpkt doctor backup.zip --html report.html    The report as a web page with a map")]
pub struct DoctorArgs {
    /// Worlds, server folders or region files, zipped or not [default: the nearest world]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also find what the world has lost since this backup: a world, a zip, or a folder of either;
    /// repeatable
    #[arg(long = "from", value_name = "BACKUP")]
    backups: Vec<PathBuf>,
    /// Check only this player: their file, their items, and the chunks that they see on login
    #[arg(long, value_name = "NAME|UUID", conflicts_with = "chunks")]
    player: Option<String>,
    /// Find the block, entity, player or chunk that this crash report names, in any dimension
    #[arg(long, value_name = "FILE", conflicts_with = "player")]
    crash: Option<PathBuf>,
    #[command(flatten)]
    outputs: ChunkOutputArgs,
    /// What --top ranks by
    ///
    /// `stored` is the compressed size, `items` are dropped items, `ticks` are pending block
    /// updates, and `inhabited` is the time that players have spent nearby.
    #[arg(long, value_name = "MEASURE", default_value = "stored", requires = "top")]
    #[arg(value_parser = weight_parser(WEIGHTS))]
    by: Weight,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl DoctorArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let (paths, crash) = self.worlds_and_crash_report()?;
        let mut input = self.chunks.open(&paths)?;
        if let Some(player) = &self.player {
            refuse_if_only_in_a_backup(player, &input, &self.backups)?;
            focus_on(&mut input, player, self.chunks.dimension.dim.is_some())?;
        }
        let backups = Backups::open(&self.backups, &input)?;
        let crash_file = crash.as_ref().map(|crash| crash.path.as_path());
        let mut outputs = self.outputs.start(self.by, WEIGHTS, &input, crash_file, console)?;
        let focus = Focus {
            player: self.player.as_deref(),
            counter: outputs.counter,
            backups: Some(&backups),
            inspect: None,
        };
        let mut diagnosis = doctor_each(&input, &outputs.workers(), focus, |record| {
            // Denying a warning must not put its chunks on a list that is meant for deletion.
            outputs.add(&record, |code| is_error_in(&record.scanned, code));
        });
        report_unused(&mut diagnosis, &backups, &console.workers);
        if let Some(crash) = &crash {
            explain_crash(&mut diagnosis, &input, crash);
        }
        for cause in diagnosis.findings.iter().filter(|finding| finding.code == Code::CrashCause) {
            outputs.keep_away_from(cause);
        }

        let mut findings = console.present(diagnosis.findings.clone());
        order(&mut findings);
        mends::advise(&mut findings, &input, &backups);
        let report = DoctorReport {
            verdict: verdict(&diagnosis, &findings),
            chunks: diagnosis.chunks,
            players: diagnosis.players,
            other_files: diagnosis.other_files,
            backups: diagnosis.backups,
            not_checked: &diagnosis.not_checked,
            crash: crash.as_ref(),
            player: self.player.as_ref().and(diagnosis.whereabouts.first()),
            top: outputs.top(),
            command: mends::command_for_all(&findings, &input, &backups),
            crash_answer: crash_answer(&findings),
        };
        // Damage to a world's chunks is this command's answer, even if it is all that there is.
        if diagnosis.has_no_subject() {
            return console.give_up(&report, diagnosis.findings, super::NOTHING_READABLE);
        }
        let (players, command_for_all) = (&diagnosis.whereabouts, report.command.as_deref());
        let mut page_text = PageText {
            subject: Subject::Doctor { players, command_for_all },
            verdict: &report.verdict,
            scope: report.scope(),
            unabridged: console.policy().apply(diagnosis.findings),
        };
        order(&mut page_text.unabridged);
        outputs.finish(&report, findings, page_text)
    }

    /// A crash report among the paths means the same as `--crash`.
    fn worlds_and_crash_report(&self) -> Result<(Vec<PathBuf>, Option<CrashReport>)> {
        let (mut reports, mut worlds): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| CrashReport::is_at(path));
        reports.extend(self.crash.clone());
        let Some(path) = reports.pop() else { return Ok((worlds, None)) };
        ensure!(reports.is_empty(), "give only one crash report at a time");
        ensure!(self.player.is_none(), "a crash report cannot be used with --player");
        let report = CrashReport::read(&path)?;
        if worlds.is_empty() && source::default_world().is_none() {
            worlds.push(server_folder_of(&path).with_context(|| {
                let file = quoted_path(&path);
                format!("name the world that crashed too: chunkpkt doctor WORLD --crash {file}")
            })?);
        }
        Ok((worlds, Some(report)))
    }
}

/// The server that keeps this report in its `crash-reports` folder, if it has a world.
fn server_folder_of(crash_report: &Path) -> Option<PathBuf> {
    let file = resolve(crash_report);
    let server = file.parent().filter(|folder| folder.ends_with("crash-reports"))?.parent()?;
    Input::open(server).ok()?;
    Some(server.to_owned())
}

/// That a crash is not the world's fault is only a note, and so comes after every other finding. It
/// is what the user asked, though.
fn crash_answer(findings: &[Finding]) -> Option<String> {
    let mut later = findings.iter().skip(1);
    Some(later.find(|finding| finding.code == Code::CrashUnexplained)?.message.clone())
}

#[derive(Serialize)]
struct DoctorReport<'a> {
    verdict: String,
    chunks: u64,
    players: u64,
    other_files: u64,
    /// How many it was compared with.
    backups: usize,
    not_checked: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    crash: Option<&'a CrashReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<&'a Whereabouts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<TopChunks>,
    /// It mends all that `repair` mends without being asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip)]
    crash_answer: Option<String>,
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
        if let Some(answer) = &self.crash_answer {
            page.gap();
            page.paragraph(answer);
        }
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
        if let Some(command) = &self.command {
            page.line("To mend all that needs no decision from you:");
            page.line(format_args!("  {command}"));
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
