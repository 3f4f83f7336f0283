//! `latches`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::chunk::BlockNames;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Columns, Csv, Page, Report};
use crate::cli::{Console, source};
use crate::finding::{Code, Finding};
use crate::frame::{ConfigListing, LatchConfig, ListedRule, StickRules};
use crate::support::words::{Grouped, count, excerpt};
use crate::world::Selection;

/// Check a pack's frame config, and list its latches and tile movers
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt latches config                  Would the game start with this config?
  chunkpkt latches config --world world    Also check that each name is a block of this world
  chunkpkt latches config --deny warnings  In CI: also fail on a rule that has no effect")]
pub struct LatchesArgs {
    /// MCFrames.cfg, or its folder [default: the config beside --world, else this folder]
    path: Option<PathBuf>,
    /// Check the block names against this world
    #[arg(long, value_name = "PATH")]
    world: Option<PathBuf>,
}

impl LatchesArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let mut findings = Vec::new();
        let mut checked_names = None;
        let config = if self.world.is_some() {
            let input = source::open(self.world.as_slice(), &Selection::default())?;
            super::structure::refuse_other_files(&input)?;
            let dimension = input.main_dimension()?;
            let level = dimension.level();
            findings.extend(level.missing_names());
            if level.has_id_map {
                checked_names = Some(level.block_names().clone());
            }
            LatchConfig::load(self.path.as_deref(), Some(dimension))?
        } else {
            LatchConfig::from_path(self.path.as_deref().unwrap_or(Path::new(".")))?
        };
        let names_checked = checked_names.is_some();
        let names = checked_names.unwrap_or_else(|| config.assume_names(BlockNames::default()));
        findings.extend_from_slice(StickRules::new(names, &config).findings());

        let crashes = [Code::LatchCrashesGame, Code::ConfigCrashesGame];
        let report = LatchesReport {
            crashes_game: findings.iter().any(|finding| crashes.contains(&finding.code)),
            has_findings: !findings.is_empty(),
            names_checked,
            config: config.path().map(|path| path.display().to_string()),
            relocation_config: config.relocation_path().map(|path| path.display().to_string()),
            move_limit: config.move_limit(),
            listing: ConfigListing::new(&config, &findings),
        };
        console.finish(&report, findings)
    }
}

#[derive(Serialize)]
struct LatchesReport {
    crashes_game: bool,
    #[serde(skip)]
    has_findings: bool,
    names_checked: bool,
    config: Option<String>,
    relocation_config: Option<String>,
    move_limit: i64,
    #[serde(flatten)]
    listing: ConfigListing,
}

impl LatchesReport {
    fn sentence(&self) -> String {
        let verdict = if self.crashes_game {
            "The game crashes at start-up with this config."
        } else if self.has_findings {
            "The game starts with this config, but see the findings below."
        } else {
            "Nothing is wrong with this config."
        };
        let latches = count(self.listing.latches.len(), "latch rule");
        let movers = count(self.listing.movers.len(), "tile mover");
        format!("{verdict} It has {latches} and {movers}.")
    }
}

/// `kind` is for CSV, where both lists share one table.
fn columns(kind: &'static str, key: &str, value: &str) -> Columns<'static, ListedRule> {
    let with_meta = |name: &str, meta: Option<u32>| match meta {
        Some(meta) => format!("{}, metadata {meta}", excerpt(name)),
        None => excerpt(name),
    };
    Columns::<ListedRule>::new()
        .csv_only("kind", move |_| kind)
        .text(">line", "line", |rule| or_blank(rule.line))
        .table_only(key, move |rule| with_meta(&rule.key, rule.key_meta))
        .csv_only("key", |rule| rule.key.clone())
        .csv_only("key_meta", |rule| or_blank(rule.key_meta))
        .table_only(value, move |rule| with_meta(&rule.value, rule.value_meta))
        .csv_only("value", |rule| rule.value.clone())
        .csv_only("value_meta", |rule| or_blank(rule.value_meta))
        .text("", "problem", |rule| or_blank(rule.problem))
}

fn latch_columns() -> Columns<'static, ListedRule> {
    columns("latch", "this block", "holds this one")
}

fn mover_columns() -> Columns<'static, ListedRule> {
    columns("mover", "blocks", "tile mover")
}

impl Report for LatchesReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(self.sentence());
        page.gap();
        let file_or_defaults = |path: &Option<String>| {
            path.clone().unwrap_or("none was found, so the game's defaults apply".into())
        };
        let names = if self.names_checked {
            "checked against the world"
        } else {
            "not checked; that needs --world, and a world with Forge's id map"
        };
        page.fields([
            ("latches", file_or_defaults(&self.config)),
            ("tile movers", file_or_defaults(&self.relocation_config)),
            ("move limit", Grouped(self.move_limit).to_string()),
            ("block names", names.into()),
        ]);
        page.table_if_any(latch_columns().table(&self.listing.latches));
        page.table_if_any(mover_columns().table(&self.listing.movers));
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        latch_columns().write_csv(csv, &self.listing.latches);
        let columns = mover_columns();
        for mover in &self.listing.movers {
            columns.write_csv_row(csv, mover);
        }
    }

    fn csv_aside(&self, page: &mut Page) {
        page.paragraph(self.sentence());
    }
}
