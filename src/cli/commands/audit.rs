//! `audit`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::Console;
use crate::cli::chunk_outputs::{ChunkOutputArgs, weight_parser};
use crate::cli::html::{PageText, Subject};
use crate::cli::render::ranking::{Figures, TopChunks};
use crate::cli::render::{Csv, Page, Report, findings, usage};
use crate::cli::source::{self, SelectionArgs};
use crate::cli::wire::WireArgs;
use crate::finding::{Code, Finding, Level};
use crate::jobs::audit::audit_each;
use crate::jobs::ranking::Weight;
use crate::jobs::{Audit, Usage};
use crate::payload::Registry;
use crate::support::words::{count, list};

/// What chunks can be ranked by. The page's map also has each handler's bytes.
const WEIGHTS: &[Weight] = &[Weight::Payload, Weight::Stored, Weight::TileEntities];

/// Encode, decode and compare every chunk, and report what is wrong with its packets
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt audit world --budget                      Each handler's bytes against its budget
  chunkpkt audit world --top 10 --by stored          The heaviest chunks, and where to teleport
  chunkpkt audit world --html report.html            The report as a web page with a map
  chunkpkt audit world --dim 0 --selection bad.csv   The chunks with findings, for MCA Selector
  chunkpkt audit --budget --registry mine.toml       With no world: the registry's worst case")]
pub struct AuditArgs {
    /// Worlds, dimensions or region files [default: CHUNKPKT_WORLD, or the nearest world]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show how much of its budget each handler uses
    #[arg(long)]
    budget: bool,
    /// Also compress every packet, to show what it and each handler cost on the wire
    #[arg(long)]
    wire: bool,
    #[command(flatten)]
    outputs: ChunkOutputArgs,
    /// What --top ranks by
    #[arg(long, value_name = "MEASURE", default_value = "payload", requires = "top")]
    #[arg(value_parser = weight_parser(WEIGHTS))]
    by: Weight,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl AuditArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let selection = self.chunks.selection();
        let needs_world = !self.budget
            || self.wire
            || self.outputs.is_any_given()
            || selection.dimension.is_some()
            || selection.chunk_set().is_some();
        if self.paths.is_empty() && !needs_world && source::default_world().is_none() {
            let audit = Audit::of_registry(&self.profile.without_input()?);
            let findings = console.present(audit.findings);
            let verdict = registry_verdict(&audit.usage, &findings);
            return console.conclude(&RegistryReport { verdict, usage: &audit.usage }, findings);
        }
        let input = self.chunks.open(&self.paths)?;
        let registry = self.profile.for_world(&input)?;
        let registry_file = self.profile.registry.as_deref();
        let mut outputs = self.outputs.start(self.by, WEIGHTS, &input, registry_file, console)?;
        let (workers, counter) = (outputs.workers(), outputs.counter);
        let audit = audit_each(&input, &registry, &workers, self.wire, counter, |record| {
            outputs.add(&record, |_| true);
        });

        let findings = console.present(audit.findings.clone());
        let report = AuditReport {
            verdict: verdict(&audit.usage, &findings),
            usage: &audit.usage,
            top: outputs.top(),
            registry: &registry,
            shows_budget: self.budget,
        };
        if audit.coverage.is_unreadable() {
            return console.give_up(&report, audit.findings, super::NOTHING_READABLE);
        }
        let page_text = PageText {
            subject: Subject::audit(&audit.usage),
            verdict: &report.verdict,
            scope: format!("Read {}.", count(audit.usage.chunks, "chunk")),
            unabridged: console.policy().apply(audit.findings),
        };
        outputs.finish(&report, findings, page_text)
    }
}

fn verdict(usage: &Usage, findings: &[Finding]) -> String {
    if findings.iter().any(|finding| finding.code == Code::NotChecked) {
        return "Part of the input was not checked, so there is no verdict.".into();
    }
    let checked = format!("{} with the {} profile", count(usage.chunks, "chunk"), usage.profile);
    match error_codes(findings) {
        Some(codes) => format!("The audit of {checked} found errors: {codes}."),
        None if usage.chunks == 0 => "No chunk was found, so no packet was checked.".into(),
        None => format!("Encoded, decoded and compared {checked}, and found no errors."),
    }
}

fn registry_verdict(usage: &Usage, findings: &[Finding]) -> String {
    let subject = format!("No world was given or found. The {} registry alone", usage.profile);
    match error_codes(findings) {
        Some(codes) => format!("{subject} has errors: {codes}."),
        None => format!("{subject} has no errors."),
    }
}

fn error_codes(findings: &[Finding]) -> Option<String> {
    let errors = findings.iter().filter(|finding| finding.level == Level::Error);
    let mut codes = Vec::from_iter(errors.map(|finding| finding.code));
    codes.dedup();
    if codes.is_empty() { None } else { Some(list(codes)) }
}

#[derive(Serialize)]
struct AuditReport<'a> {
    verdict: String,
    #[serde(flatten)]
    usage: &'a Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<TopChunks>,
    #[serde(skip)]
    registry: &'a Registry,
    #[serde(skip)]
    shows_budget: bool,
}

impl Report for AuditReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(&self.verdict);
        usage::dimensions(page, self.usage);
        if self.shows_budget {
            usage::budget(page, self.usage, self.registry);
        }
        if self.usage.wire_bytes.is_some() && self.usage.chunks > 0 {
            usage::handlers(page, self.usage);
        }
        usage::wire(page, self.usage);
        if let Some(top) = &self.top {
            top.table(page, Figures::Sizes);
        }
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        page.gap();
        page.paragraph(format_args!(
            "{} This covers packets only; `chunkpkt doctor` checks the rest.",
            findings::summary(findings)
        ));
    }

    fn csv(&self, csv: &mut Csv, findings: &[Finding]) {
        if let Some(top) = &self.top {
            top.csv(csv, Figures::Sizes);
        } else if self.shows_budget {
            usage::csv(csv, self.usage);
        } else {
            findings::csv(csv, findings);
        }
    }

    fn csv_has_findings(&self) -> bool {
        self.top.is_none() && !self.shows_budget
    }
}

/// `audit --budget` without a world.
#[derive(Serialize)]
struct RegistryReport<'a> {
    verdict: String,
    #[serde(flatten)]
    usage: &'a Usage,
}

impl Report for RegistryReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(&self.verdict);
        usage::registry(page, self.usage);
        page.line("These are bytes per chunk. Give a world to see what its chunks use.");
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        page.gap();
        page.line(findings::summary(findings));
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        usage::csv(csv, self.usage);
    }
}
