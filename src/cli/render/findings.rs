//! Findings as text and as CSV.

use super::{Csv, Page, row, units};
use crate::finding::{Finding, Level};
use crate::support::words::{Grouped, count, list};

/// Findings of one code, and places of one finding, past which the table folds.
const SHOWN_FINDINGS: usize = 5;
const SHOWN_PLACES: usize = 5;

/// `asked` is how many places the user wants to see, which also unfolds the findings.
pub fn table(page: &mut Page, findings: &[Finding], asked: Option<usize>) {
    for group in findings.chunk_by(|a, b| (a.code, a.level) == (b.code, b.level)) {
        // Lines of a file are each to be fixed, so none is hidden.
        let is_lint = group[0].places.first().is_some_and(|place| place.line.is_some());
        let (shown, hidden) = group.split_at(if is_lint {
            group.len()
        } else {
            group.len().min(SHOWN_FINDINGS.max(asked.unwrap_or(0)))
        });
        let most_places =
            asked.unwrap_or(if shown.len() > 2 && !is_lint { 1 } else { SHOWN_PLACES });
        page.gap();
        page.labelled(group[0].level, &format!("{}[{}]", group[0].level, group[0].code), "");
        for finding in shown {
            page.item(if group.len() > 1 { "- " } else { "  " }, &finding.message);
            // A dimension alone is already in the message.
            let places = finding.places.iter().filter(|place| {
                place.file.is_some()
                    || place.chunk.is_some()
                    || place.block.is_some()
                    || place.detail.is_some()
            });
            let listed = places
                .take(most_places)
                .map(|place| page.line(format_args!("    at {place}")))
                .count() as u64;
            if listed > 0 && finding.count > listed {
                page.line(format_args!("    and {} more", Grouped(finding.count - listed)));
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
    use units::or_blank;
    let rows = findings.iter().flat_map(|finding| {
        let places = if finding.places.is_empty() {
            vec![crate::Place::default()]
        } else {
            finding.places.clone()
        };
        places.into_iter().map(move |place| {
            let (chunk, block) = (place.chunk, place.block);
            let position = [
                chunk.map(|c| c.x),
                chunk.map(|c| c.z),
                block.map(|b| b.x),
                block.map(|b| b.y),
                block.map(|b| b.z),
            ];
            let mut cells = row![
                finding.code,
                finding.level,
                finding.count,
                or_blank(place.dimension),
                or_blank(place.file)
            ];
            cells.extend(position.map(or_blank));
            cells.extend(row![or_blank(place.detail), finding.message]);
            cells
        })
    });
    csv.table("code,level,count,dimension,file,chunk_x,chunk_z,x,y,z,detail,message", rows);
}
