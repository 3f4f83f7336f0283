//! `--html`: the machine in three dimensions. `cli/html/machine` has the page itself.

use anyhow::Result;
use serde::Serialize;

use super::answer::{Resolved, StructureReport};
use super::recording::{Clip, Recording};
use crate::cli::html::machine::PAGE;
use crate::cli::output::Output;
use crate::finding::Finding;
use crate::frame::Verdict;

/// `machine/data.js` has the same fields.
#[derive(Serialize)]
struct Data<'a> {
    title: String,
    summary: String,
    /// `None` for a structure that nothing moves.
    verdict: Option<Verdict>,
    is_push: bool,
    fields: Vec<(&'static str, String)>,
    /// What the run assumes, and what the page leaves out.
    notes: Vec<String>,
    findings: &'a [Finding],
    clips: &'a [Clip],
}

pub fn write(
    file: Output,
    report: &StructureReport,
    recording: &Recording,
    findings: &[Finding],
) -> Result<()> {
    let (subject, verdict) = match &report.found {
        Resolved::Structure(_) => ("Structure", None),
        Resolved::Move(attempt) => ("Machine", Some(attempt.verdict)),
        Resolved::Run { run, .. } => ("Machine", Some(run.end)),
    };
    let data = Data {
        title: format!("{subject} at {} in {}", report.start, report.dimension_name()),
        summary: report.sentence(),
        verdict,
        is_push: report.found.attempt().is_some_and(|attempt| attempt.is_push),
        fields: report.fields(),
        notes: recording.omissions().into_iter().chain(report.breaker_note()).collect(),
        findings,
        clips: recording.clips(),
    };
    PAGE.write(file, &data)
}
