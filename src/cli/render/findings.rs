//! Findings as text and as CSV.

use super::units::or_blank;
use super::{Columns, Csv, Page, Table, row};
use crate::finding::{Code, Finding, Level, Place};
use crate::jobs::ledger::budget::SKYLIGHT_ASYMMETRY;
use crate::support::words::{Grouped, count, json_name, list};

/// Findings of one code, and places of one finding, past which the table folds.
const SHOWN_FINDINGS: usize = 5;
const SHOWN_PLACES: usize = 5;
const SHOWN_DIMENSIONS: usize = 20;

/// `asked` is how many places the user wants to see, which also unfolds the findings.
pub fn table(page: &mut Page, findings: &[Finding], asked: Option<usize>) {
    for group in join_skylight(findings).chunk_by(|a, b| (a.code, a.level) == (b.code, b.level)) {
        let first = &group[0];
        // Lines of a file are each to be fixed, so none is hidden.
        let is_lint = first.places.first().is_some_and(|place| place.line.is_some());
        let most_findings =
            if is_lint { group.len() } else { SHOWN_FINDINGS.max(asked.unwrap_or(0)) };
        let (shown, hidden) = group.split_at(group.len().min(most_findings));
        let most_places =
            asked.unwrap_or(if shown.len() > 2 && !is_lint { 1 } else { SHOWN_PLACES });
        page.gap();
        page.labelled(first.level, &format!("{}[{}]", first.level, first.code), "");
        for finding in shown {
            page.item(if group.len() > 1 { "- " } else { "  " }, &finding.message);
            if is_dimension_without_sky(finding) {
                list_dimensions(page, &finding.places, asked.unwrap_or(SHOWN_DIMENSIONS));
            } else {
                list_places(page, finding, most_places);
            }
            if let Some(command) = &finding.command {
                page.line(format_args!("    to mend: {command}"));
            }
        }
        if !hidden.is_empty() {
            page.line(format_args!(
                "  And {} more of this kind; `--places all` lists them.",
                Grouped(hidden.len())
            ));
        }
    }
}

/// For people, the dimensions' `skylight-asymmetry` findings are one, with a place for each.
pub fn join_skylight(findings: &[Finding]) -> Vec<Finding> {
    let mut joined = Vec::<Finding>::new();
    for finding in findings {
        if !is_dimension_without_sky(finding) {
            joined.push(finding.clone());
        } else if let Some(last) = joined.last_mut().filter(|last| last.code == finding.code) {
            last.count += finding.count;
            last.places.extend_from_slice(&finding.places);
        } else {
            joined.push(Finding { message: SKYLIGHT_ASYMMETRY.into(), ..finding.clone() });
        }
    }
    joined
}

/// Whether it is the `skylight-asymmetry` of a world's dimension, and not that of some packets.
fn is_dimension_without_sky(finding: &Finding) -> bool {
    finding.code == Code::SkylightAsymmetry
        && finding.places.first().is_some_and(|place| place.dimension.is_some())
}

fn list_dimensions(page: &mut Page, places: &[Place], most: usize) {
    let row = |place: &Place| {
        row!["", or_blank(place.dimension.as_ref()), or_blank(place.detail.as_ref())]
    };
    let remainder = |rest: &[Place]| row!["", format!("({} more)", Grouped(rest.len()))];
    // The blank column indents the table.
    let columns = ["  ", "dimension", "sent without sky light"];
    page.table_if_any(Table::folded(&columns, places, most, row, remainder));
}

fn list_places(page: &mut Page, finding: &Finding, most: usize) {
    // A dimension alone is already in the message.
    let says_more = |place: &&Place| {
        place.file.is_some()
            || place.chunk.is_some()
            || place.block.is_some()
            || place.detail.is_some()
    };
    let mut listed = 0;
    for place in finding.places.iter().filter(says_more).take(most) {
        page.line(format_args!("    at {place}"));
        listed += 1;
    }
    if listed > 0 && finding.count > listed {
        page.line(format_args!("    and {} more", Grouped(finding.count - listed)));
    }
}

/// `No errors, 2 warnings, 1 note.`
pub fn summary(findings: &[Finding]) -> String {
    let of = |level: Level| findings.iter().filter(|finding| finding.level == level).count();
    let errors =
        if of(Level::Error) == 0 { "No errors".into() } else { count(of(Level::Error), "error") };
    let others = [Level::Warning, Level::Note]
        .into_iter()
        .filter(|&level| of(level) > 0)
        .map(|level| count(of(level), &level.to_string()));
    format!("{}.", list([errors].into_iter().chain(others)))
}

/// A row for each place.
pub fn csv(csv: &mut Csv, findings: &[Finding]) {
    let nowhere = [Place::default()];
    let columns = Columns::<(&Finding, &Place)>::new()
        .csv_only("code", |(finding, _)| finding.code)
        .csv_only("level", |(finding, _)| finding.level)
        .csv_only("count", |(finding, _)| finding.count)
        .csv_only("dimension", |(_, place)| or_blank(place.dimension.as_ref()))
        .csv_only("file", |(_, place)| or_blank(place.file.as_ref()))
        .chunk(|(_, place)| place.chunk)
        .block(|(_, place)| place.block)
        .csv_only("detail", |(_, place)| or_blank(place.detail.as_ref()))
        .csv_only("message", |(finding, _)| finding.message.clone())
        .csv_only("effect", |(finding, _)| or_blank(finding.effect.map(json_name)));
    let rows = findings.iter().flat_map(|finding| {
        let places = if finding.places.is_empty() { &nowhere[..] } else { &finding.places };
        places.iter().map(move |place| (finding, place))
    });
    columns.write_csv(csv, rows);
}
