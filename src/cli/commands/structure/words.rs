//! Verdicts and fronts in words, for one move and for a run alike.

use std::borrow::Cow;

use super::answer::StructureReport;
use crate::cli::render::Page;
use crate::cli::shell;
use crate::frame::{Evidence, Front, Move, Structure, Verdict};
use crate::support::words::{Grouped, count, list};

const SHOWN_LINES: usize = 8;

impl<'a> StructureReport<'a> {
    /// The verdict of one firing, and why.
    pub fn move_sentence(&self, attempt: &Move) -> String {
        let inference = by_inference(is_inferred(attempt));
        format!("{}{inference}: {}", attempt.verdict, self.reason(attempt))
    }

    pub fn reason(&self, attempt: &Move) -> String {
        let members = attempt.structure.members();
        let first = |fronts: &[Front]| {
            let others = match fronts.len() {
                0 | 1 => String::new(),
                all => format!(" (and {} more)", Grouped(all - 1)),
            };
            (fronts.first().map(|front| self.front(attempt, front)).unwrap_or_default(), others)
        };
        match attempt.verdict {
            Verdict::Idle if attempt.is_push => format!("there is only air at {}", attempt.motor),
            Verdict::Idle => {
                let face = attempt.working_face;
                format!("the working face ({face}) touches air at {}", face.of(attempt.motor))
            }
            Verdict::TooLarge => {
                let (blocks, limit) = (count(members.len(), "block"), self.config.move_limit());
                format!("{blocks} are more than the moveLimit of {}", Grouped(limit))
            }
            Verdict::Blocked => {
                let (front, others) = first(&attempt.obstacles);
                format!("{front} is in the way{others}")
            }
            Verdict::Unknown => {
                let (front, others) = first(&attempt.unknown);
                format!("a save cannot tell whether {front} is solid{others}")
            }
            Verdict::Moves | Verdict::Destroyed => outcome(attempt),
        }
    }

    fn front_name(&self, front: &Front) -> Cow<'a, str> {
        match front.block {
            Some(block) => self.names.label(block.id),
            None if front.pos.is_in_world() => "an absent chunk".into(),
            None => "the edge of the world".into(),
        }
    }

    /// What stops a firing, or may.
    pub fn refusal_lines(&self, page: &mut Page, attempt: &Move) {
        self.front_lines(page, "In the way", attempt, &attempt.obstacles);
        self.front_lines(page, "Perhaps in the way", attempt, &attempt.unknown);
        if let Some(block) = attempt.unknown.iter().find_map(|front| front.block) {
            let mut evidence = attempt.unknown.iter().filter_map(|front| front.evidence);
            let has_evidence = evidence.any(|evidence| evidence.likely().is_some());
            let infer = if has_evidence { ", or go by the light with `--infer`" } else { "" };
            let name = self.names.label(block.id);
            let name = shell::quoted(&name);
            let advice = format!("Say which it is with `--solid {name}` or `--soft`{infer}.");
            page.item("  ", advice);
        }
    }

    pub fn front_lines(&self, page: &mut Page, heading: &str, attempt: &Move, fronts: &[Front]) {
        short_list(page, heading, fronts, |front| {
            format!("{}{}", self.front(attempt, front), evidence_note(front.evidence))
        });
    }

    fn front(&self, attempt: &Move, front: &Front) -> String {
        let own =
            if front.pos == attempt.motor && !attempt.is_push { " (the motor itself)" } else { "" };
        format!("{} at {}{own}", self.front_name(front), front.pos)
    }
}

/// What a move that is not refused would do.
fn outcome(attempt: &Move) -> String {
    let members = attempt.structure.members();
    let staying = members.iter().filter(|member| member.is_static).count();
    let destroyed = attempt.crushed.len() + attempt.overwritten.len();
    let mut clauses =
        vec![format!("{} would go {}", count(members.len() - staying, "block"), attempt.direction)];
    if staying > 0 {
        clauses.push(format!("without {}", count(staying, "static block")));
    }
    if destroyed > 0 {
        clauses.push(format!("and destroy {}", count(destroyed, "block")));
    }
    list(clauses)
}

/// Whether the verdict would be another without `--infer`.
pub fn is_inferred(attempt: &Move) -> bool {
    let has_evidence = |front: &Front| front.evidence.is_some();
    match attempt.verdict {
        Verdict::Blocked => attempt.obstacles.iter().all(has_evidence),
        Verdict::Moves => attempt.crushed.iter().any(has_evidence),
        _ => false,
    }
}

/// Its size and its corners; `None` if it is empty.
pub fn extent(structure: &Structure, rows: Option<usize>) -> Option<String> {
    let [low, high] = structure.bounds()?;
    let blocks = count(structure.members().len(), "block");
    let rows = rows.map_or(String::new(), |rows| format!(" in {}", count(rows, "row")));
    let [x, y, z] = [(low.x, high.x), (low.y, high.y), (low.z, high.z)]
        .map(|(low, high)| u64::from(low.abs_diff(high)) + 1);
    Some(format!("{blocks}{rows}, from {low} to {high} ({x} x {y} x {z})"))
}

pub fn by_inference(is_inferred: bool) -> &'static str {
    if is_inferred { ", by inference" } else { "" }
}

pub fn evidence_note(evidence: Option<Evidence>) -> String {
    let Some(evidence) = evidence else { return String::new() };
    match evidence.likely() {
        Some(solidity) => format!(
            ": inferred {solidity}, with light inside {} of {} nearby",
            Grouped(evidence.lit),
            count(evidence.cells(), "sample")
        ),
        None => ": none nearby stands in enough light to infer from".into(),
    }
}

/// The first few of `items` under a heading; nothing if there are none.
pub fn short_list<T>(page: &mut Page, heading: &str, items: &[T], line: impl Fn(&T) -> String) {
    if !items.is_empty() {
        page.heading(heading);
    }
    for item in items.iter().take(SHOWN_LINES) {
        page.item("  ", line(item));
    }
    if items.len() > SHOWN_LINES {
        let hidden = Grouped(items.len() - SHOWN_LINES);
        page.line(format_args!("  and {hidden} more; `--format json` lists them all"));
    }
}
