//! What `golden check` prints.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;

use crate::cli::render::github::Annotation;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, row};
use crate::finding::{Finding, Level};
use crate::jobs::golden::{Mismatch, MismatchKind, RegistryChange};
use crate::payload::FailingCases;
use crate::support::words::{Grouped, count, list};

/// Up to this many mismatches of one kind get a line each. More are folded.
const UNFOLDED_MISMATCHES: usize = 5;
/// A folded line names this many chunks.
const NAMED_CHUNKS: usize = 3;
const ANNOTATED_MISMATCHES: usize = 20;

const KINDS: [(MismatchKind, &str); 3] = [
    (MismatchKind::Changed, "changed"),
    (MismatchKind::Missing, "missing"),
    (MismatchKind::New, "new"),
];

/// Whether the eight cases were checked, and why not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cases {
    Checked,
    NotRecorded,
    /// A stream is checked by the chunks that it leaves on the client.
    NotInStream,
    /// They are recorded, so a slice folder without them fails.
    NotInFolder,
}

#[derive(Serialize)]
pub struct CheckReport<'a> {
    /// Empty if nothing could be checked.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub verdict: String,
    pub file: String,
    pub profile: &'static str,
    pub chunks: usize,
    /// The recorded dimension that a stream or a slice folder was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimension: Option<&'a str>,
    /// Those that were checked of a slice folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub handlers: Vec<&'a str>,
    #[serde(skip)]
    pub described_handlers: Vec<String>,
    pub handler_changes: Vec<RegistryChange>,
    pub mismatches: Vec<Mismatch>,
    #[serde(skip)]
    pub cases: Cases,
    /// `None` unless cases were checked.
    #[serde(flatten)]
    pub failing_cases: Option<FailingCases>,
    pub accept: String,
    /// For a stream or a slice folder, the command that shows the first wrong byte.
    #[serde(skip)]
    pub diff: Option<String>,
}

impl CheckReport<'_> {
    fn of_kind(&self, kind: MismatchKind) -> Vec<&Mismatch> {
        self.mismatches.iter().filter(|mismatch| mismatch.status == kind).collect()
    }

    /// `errors` is how many findings count as errors.
    pub fn verdict(&self, errors: usize) -> String {
        let about_cases = match (self.cases, &self.failing_cases) {
            (_, Some(failing)) if !failing.is_empty() => failing.to_string(),
            (Cases::Checked, _) => "All eight cases were checked.".into(),
            (Cases::NotRecorded | Cases::NotInStream, _) => {
                "Only full packets were checked.".into()
            }
            (Cases::NotInFolder, _) => {
                "It records eight cases, and the slice folder has a folder for none of them.".into()
            }
        };
        format!("{} {about_cases}", self.outcome(errors))
    }

    fn outcome(&self, errors: usize) -> String {
        if !self.differs() {
            let chunks = count(self.chunks, "chunk");
            let of_dimension = self.dimension.map_or(String::new(), |name| format!(" of {name}"));
            let matched = format!("{chunks}{of_dimension} with the {} profile", self.profile);
            return match errors {
                0 => format!("{} matches: {matched}.", self.file),
                errors => format!(
                    "The check fails on {} below, though {} matches: {matched}.",
                    count(errors, "error"),
                    self.file
                ),
            };
        }
        let mut causes = Vec::new();
        if !self.handler_changes.is_empty() {
            causes.push("the handlers differ from the recorded ones".into());
        }
        for (kind, word) in KINDS {
            match distinct_chunks(&self.of_kind(kind)).len() {
                0 => {}
                1 => causes.push(format!("1 chunk is {word}")),
                many => causes.push(format!("{} chunks are {word}", Grouped(many))),
            }
        }
        format!("{} does not match: {}.", self.file, causes.join("; "))
    }
}

/// With cases, a chunk can have several mismatches. They follow each other.
fn distinct_chunks<'m>(mismatches: &[&'m Mismatch]) -> Vec<&'m Mismatch> {
    let mut chunks = mismatches.to_vec();
    chunks.dedup_by(|a, b| a.pos == b.pos && a.dimension == b.dimension);
    chunks
}

/// A line for each handler that differs, or a single line if the chunks are missing or new.
fn folded(kind: MismatchKind, mismatches: &[&Mismatch]) -> Vec<String> {
    let chunks = |alike: &[&Mismatch]| {
        let alike = distinct_chunks(alike);
        let named = alike.iter().take(NAMED_CHUNKS);
        let named = list(named.map(|it| format!("{} {}", it.dimension, it.pos)));
        match alike.len().saturating_sub(NAMED_CHUNKS) {
            0 => format!("{}: {named}", count(alike.len(), "chunk")),
            more => format!("{}: {named} and {} more", count(alike.len(), "chunk"), Grouped(more)),
        }
    };
    let mut groups: Vec<(String, Vec<&Mismatch>)> = Vec::new();
    for &mismatch in mismatches {
        let mut causes = Vec::new();
        for handler in &mismatch.handlers {
            if handler.has_no_file {
                causes.push(format!("{} has no file for ", handler.name));
            } else if kind == MismatchKind::Changed {
                causes.push(format!("{} differs in ", handler.name));
            }
        }
        if mismatch.masks.is_some() {
            causes.push("the section mask differs in ".into());
        }
        if causes.is_empty() {
            causes.push(String::new());
        }
        for cause in causes {
            match groups.iter_mut().find(|(other, _)| *other == cause) {
                Some((_, alike)) => alike.push(mismatch),
                None => groups.push((cause, vec![mismatch])),
            }
        }
    }
    // The verdict has the failing cases of all the lines together.
    let cases = |alike: &[&Mismatch]| {
        let failing = FailingCases(BTreeSet::from_iter(alike.iter().filter_map(|it| it.case)));
        if groups.len() == 1 || failing.is_empty() { String::new() } else { format!(". {failing}") }
    };
    groups
        .iter()
        .map(|(cause, alike)| format!("{cause}{}{}", chunks(alike), cases(alike)))
        .collect()
}

impl Report for CheckReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn differs(&self) -> bool {
        !self.mismatches.is_empty() || !self.handler_changes.is_empty()
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(&self.verdict);
        if !self.described_handlers.is_empty() {
            page.paragraph(format_args!("Handlers checked: {}.", list(&self.described_handlers)));
        }
        page.gap();
        for change in &self.handler_changes {
            page.item("handlers ", change);
        }
        for (kind, word) in KINDS {
            let (mismatches, lead) = (self.of_kind(kind), format!("{word:9}"));
            page.gap();
            if mismatches.len() <= UNFOLDED_MISMATCHES {
                for mismatch in mismatches {
                    page.item(&lead, mismatch);
                }
                continue;
            }
            for line in folded(kind, &mismatches) {
                page.item(&lead, line);
            }
            page.line(format_args!("{:9}`--format json` lists them all.", ""));
        }
    }

    fn closing(&self, page: &mut Page, _: &[Finding]) {
        if !self.differs() {
            return;
        }
        page.gap();
        if let Some(diff) = &self.diff {
            page.line("To see the first wrong byte, run this with the recorded world as WORLD:");
            page.line(format_args!("  {diff}"));
            page.line("If the change is meant, update the registry file and run `golden write`.");
        } else {
            page.line("If the change is meant, accept it with:");
            page.line(format_args!("  {}", self.accept));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table("status,dimension,chunk_x,chunk_z,line,handler,change,case", []);
        for change in &self.handler_changes {
            csv.row(row!["handlers", "", "", "", "", change, "", ""]);
        }
        for (kind, word) in KINDS {
            for Mismatch { dimension, pos, case, line, handlers, masks, .. } in self.of_kind(kind) {
                let changes = handlers.iter().map(|handler| (&*handler.name, handler.change));
                for (name, change) in changes.chain(masks.map(|_| ("(mask)", 0))) {
                    let (line, case) = (or_blank(*line), or_blank(*case));
                    csv.row(row![word, dimension, pos.x, pos.z, line, name, change, case]);
                }
            }
        }
    }

    fn annotations(&self) -> Vec<Annotation> {
        let advice = match &self.diff {
            Some(diff) => format!("To see the first wrong byte: {diff}"),
            None => format!("To accept: {}", self.accept),
        };
        let annotation = |title: String, line, what: &dyn Display| Annotation {
            level: Level::Error,
            title,
            file: Some(self.file.clone()),
            line,
            message: format!("{what}\n{advice}"),
        };
        let mut annotations = Vec::new();
        if let Some(failing) = self.failing_cases.as_ref().filter(|cases| !cases.is_empty()) {
            annotations.push(annotation("failing cases".into(), None, failing));
        }
        for change in &self.handler_changes {
            annotations.push(annotation("changed handlers".into(), None, change));
        }
        for (kind, word) in KINDS {
            for mismatch in self.of_kind(kind).into_iter().take(ANNOTATED_MISMATCHES) {
                annotations.push(annotation(format!("{word} chunk"), mismatch.line, mismatch));
            }
        }
        annotations
    }
}
