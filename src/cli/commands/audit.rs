//! `audit`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::chunk::ChunkPos;
use crate::cli::Console;
use crate::cli::html::{Html, Subject};
use crate::cli::picks::Picks;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, Table, findings, row, usage};
use crate::cli::source::{self, SelectionArgs};
use crate::cli::wire::WireArgs;
use crate::finding::Finding;
use crate::jobs::audit::audit_each;
use crate::jobs::ranking::{ChunkRecord, Ranking, Teleport, Weight};
use crate::jobs::{Audit, Usage};
use crate::payload::Registry;
use crate::support::words::{Grouped, count};

/// Encode, decode and compare every chunk, and report what is wrong with its packets
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt audit world --budget                    Each handler's bytes against its budget
  chunkpkt audit world --top 10 --by stored        The heaviest chunks, and where to teleport
  chunkpkt audit world --html report.html          A map to look at
  chunkpkt audit world --dim 0 --selection bad.csv The flagged chunks, for MCA Selector
  chunkpkt audit --budget --registry mine.toml     With no world: the registry's own worst case")]
pub struct AuditArgs {
    /// Worlds, dimensions or region files [default: CHUNKPKT_WORLD, or the world at or near this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show each handler's use of its budget
    #[arg(long)]
    budget: bool,
    /// Also deflate every chunk, to show its size on the wire
    #[arg(long)]
    wire: bool,
    /// Rank the N heaviest chunks
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What --top ranks by
    #[arg(long, value_enum, default_value_t = By::Payload, requires = "top")]
    by: By,
    /// Write the chunks that have findings as an MCA Selector selection
    #[arg(long, value_name = "FILE")]
    selection: Option<PathBuf>,
    /// Write a self-contained page with a map of each dimension
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum By {
    Payload,
    Stored,
    TileEntities,
}

/// What the page's map can be coloured by, besides each handler's bytes.
const MAPPED: [Weight; 3] = [Weight::Payload, Weight::Stored, Weight::TileEntities];

impl AuditArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let needs_world =
            !self.budget || self.html.is_some() || self.selection.is_some() || self.top.is_some();
        if self.paths.is_empty() && !needs_world && source::default_world().is_none() {
            let registry = self.profile.without_input()?;
            let Audit { usage, findings, .. } = Audit::of_registry(&registry);
            let report = AuditReport {
                usage: &usage,
                top: None,
                registry: &registry,
                budget: true,
                has_world: false,
            };
            return console.finish(&report, findings);
        }
        let input = self.chunks.open(&self.paths)?;
        let registry = self.profile.for_world(&input)?;
        let create =
            |path: &Path| console.create(path, Some(&input), self.profile.registry.as_deref());
        let page = self.html.as_deref().map(create).transpose()?;
        let mut html = page.map(|file| Html::new(file, &input, console, &MAPPED));
        let mut picks = self.selection.as_deref().map(create).transpose()?.map(Picks::new);

        let weight = match self.by {
            By::Payload => Weight::Payload,
            By::Stored => Weight::Stored,
            By::TileEntities => Weight::TileEntities,
        };
        let mut ranking = self.top.map(|most| Ranking::new(weight, most));
        let workers = html.as_ref().map_or(console.workers.clone(), Html::workers);
        let audit = audit_each(&input, &registry, &workers, self.wire, |record| {
            let codes =
                || record.scanned.flags.iter().filter(|&code| !console.policy().silences(code));
            picks.iter_mut().for_each(|picks| picks.add_for(&record.scanned, codes()));
            ranking.iter_mut().for_each(|ranking| ranking.add(&record));
            html.iter_mut().for_each(|html| html.add(&record));
        });

        let top = ranking.map(|ranking| ranking.finish().iter().map(Heavy::new).collect());
        let report = AuditReport {
            usage: &audit.usage,
            top,
            registry: &registry,
            budget: self.budget,
            has_world: true,
        };
        if audit.coverage.is_unreadable() {
            return console.give_up(&report, audit.findings, super::NOTHING_READABLE);
        }
        let findings = console.present(audit.findings.clone());
        if let Some(html) = html {
            let whole = console.present_whole(audit.findings);
            html.commit(Subject::audit(&audit.usage), &report.scope(), whole)?;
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
    payload_bytes: usize,
    stored_bytes: usize,
    tile_entities: usize,
    teleport: Teleport,
}

impl Heavy {
    fn new(record: &ChunkRecord) -> Self {
        let &ChunkRecord { scanned, payload_bytes, load, .. } = record;
        let (tile_entities, teleport) = (load.unwrap_or_default().tile_entities, record.teleport());
        let dimension = scanned.dimension.name().into();
        Self {
            dimension,
            pos: scanned.pos,
            payload_bytes,
            stored_bytes: scanned.stored_bytes,
            tile_entities,
            teleport,
        }
    }
}

#[derive(Serialize)]
struct AuditReport<'a> {
    #[serde(flatten)]
    usage: &'a Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<Vec<Heavy>>,
    #[serde(skip)]
    registry: &'a Registry,
    #[serde(skip)]
    budget: bool,
    #[serde(skip)]
    has_world: bool,
}

impl AuditReport<'_> {
    fn scope(&self) -> String {
        let (chunks, profile) = (count(self.usage.chunks, "chunk"), self.usage.profile);
        format!("Encoded, decoded and compared {chunks} with the {profile} profile.")
    }
}

impl Report for AuditReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let profile = self.usage.profile;
        if !self.has_world {
            page.line(format_args!("No world was given or found. This is the {profile} registry alone, in bytes a chunk."));
            usage::registry(page, self.usage);
            return page
                .line("Give a world to see what its chunks use, and where no sky light is sent.");
        }
        page.line(self.scope());
        usage::dimensions(page, self.usage);
        if self.budget {
            usage::budget(page, self.usage, self.registry);
        }
        usage::wire(page, self.usage);
        if let Some(top) = &self.top {
            let rows = top.iter().map(|c| {
                row![
                    c.dimension,
                    c.pos,
                    Grouped(c.payload_bytes),
                    Grouped(c.stored_bytes),
                    Grouped(c.tile_entities),
                    c.teleport
                ]
            });
            page.table(Table::new(
                &["dimension", "chunk", ">payload", ">stored", ">tile entities", "go there"],
                rows,
            ));
        }
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        page.gap();
        let rest = if self.has_world {
            " That is for packets: `chunkpkt doctor` checks the rest."
        } else {
            ""
        };
        page.line(format_args!("{}{rest}", findings::summary(findings)));
    }

    fn csv(&self, csv: &mut Csv, findings: &[Finding]) {
        match &self.top {
            Some(top) => csv.table(
                "dimension,chunk_x,chunk_z,payload_bytes,stored_bytes,tile_entities,x,y,z",
                top.iter().map(|c| {
                    let Teleport { x, y, z } = c.teleport;
                    let y = or_blank(y);
                    row![
                        c.dimension,
                        c.pos.x,
                        c.pos.z,
                        c.payload_bytes,
                        c.stored_bytes,
                        c.tile_entities,
                        x,
                        y,
                        z
                    ]
                }),
            ),
            None if self.budget => usage::csv(csv, self.usage),
            None => findings::csv(csv, findings),
        }
    }

    fn csv_has_findings(&self) -> bool {
        self.top.is_none() && !self.budget
    }
}
