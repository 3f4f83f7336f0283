//! The report of `structure`, put together from the modules beside this one.

use std::path::Path;

use serde::Serialize;

use super::answer::{Resolved, StructureReport};
use super::words::{extent, short_list};
use crate::chunk::BlockId;
use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::frame::{Member, Reason, Structure, Why, block_kinds};
use crate::support::words::{Grouped, count, list};

const SHOWN_ROWS: usize = 12;
/// A long chain shows this many links at each end.
const SHOWN_LINKS: usize = 8;

impl StructureReport<'_> {
    /// The answer, in one sentence.
    pub fn sentence(&self) -> String {
        match &self.found {
            Resolved::Structure(structure) => self.structure_sentence(structure),
            Resolved::Move(attempt) => self.move_sentence(attempt),
            Resolved::Run { run, .. } => self.run_sentence(run),
        }
    }

    fn structure_sentence(&self, structure: &Structure) -> String {
        let start = self.start;
        if !start.is_in_world() {
            return format!(
                "{start} is outside the world, which spans y 0 to 255: there is only air"
            );
        }
        let Some(block) = self.start_block else {
            let chunk = start.chunk();
            return format!(
                "{start} is in chunk {chunk}, which is absent or unreadable, and counts as air"
            );
        };
        let (name, blocks) =
            (self.names.label(block.id), count(structure.members().len(), "block"));
        if block.is_air() {
            format!("{start} is air, so nothing is there to move; check the coordinates and --dim")
        } else if structure.is_static(start) {
            format!("{name} at {start} is static, in a structure of {blocks}")
        } else {
            format!("{name} at {start} moves as a structure of {blocks}")
        }
    }

    pub fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = Vec::new();
        if let Some(run) = self.found.run() {
            fields = super::run::fields(run, self.dimension_name());
        } else if let Some(attempt) = self.found.attempt() {
            let (face, direction) = (attempt.working_face, attempt.direction);
            let place = format!("{} in {}", self.start, self.dimension_name());
            fields.push(if attempt.is_push {
                ("push", format!("{place}, {direction}"))
            } else {
                ("motor", format!("{place}, working face {face}, moves {direction}"))
            });
        }
        if let Some(cells) = self.edited_cell_count() {
            fields.push(("edited", format!("{}, in memory only", count(cells, "cell"))));
        }
        let label = match (self.found.run(), self.edits) {
            (None, _) => "structure",
            (Some(_), None) => "as saved",
            (Some(_), Some(_)) => "as edited",
        };
        let rows = self.found.attempt().map(|attempt| attempt.rows);
        fields.extend(extent(self.found.structure(), rows).map(|text| (label, text)));
        if !self.tile_entities.is_empty() {
            fields.push(("tile entities", self.tile_entity_list()));
        }
        let path_or = |path: Option<&Path>, default: &str| {
            path.map_or(default.into(), |path| path.display().to_string())
        };
        let defaults = "the game's defaults (beds and doors); no latch config was found";
        fields.push(("latches", path_or(self.config.path(), defaults)));
        if self.found.attempt().is_some() {
            let source = path_or(self.config.limit_path(), "the default");
            fields
                .push(("move limit", format!("{} ({source})", Grouped(self.config.move_limit()))));
        }
        fields
    }

    fn tile_entity_list(&self) -> String {
        let (shown, rest) = self.tile_entities.split_at(self.tile_entities.len().min(SHOWN_ROWS));
        let mut parts: Vec<_> =
            shown.iter().map(|(id, number)| format!("{} {id}", Grouped(number))).collect();
        if !rest.is_empty() {
            let others: u64 = rest.iter().map(|(_, number)| number).sum();
            parts.push(format!("{} others", Grouped(others)));
        }
        list(parts)
    }

    fn kind_table(&self, page: &mut Page) {
        let kinds = block_kinds(self.found.structure().members());
        let row = |&(id, number): &(BlockId, u64)| row![Grouped(number), self.names.label(id)];
        let remainder = |rest: &[(BlockId, u64)]| {
            let total: u64 = rest.iter().map(|(_, number)| number).sum();
            row![Grouped(total), count(rest.len(), "other kind")]
        };
        page.table_if_any(Table::folded(&[">count", "block"], &kinds, SHOWN_ROWS, row, remainder));
    }

    fn static_lines(&self, page: &mut Page) {
        let members = self.found.structure().members().iter();
        let staying: Vec<&Member> = members.filter(|member| member.is_static).collect();
        short_list(page, "Static, and so left behind", &staying, |member| {
            format!("{} at {}", self.names.label(member.block.id), member.pos)
        });
    }
}

fn why_lines(page: &mut Page, why: &Why, when: &str) {
    let is_member = why.moves || why.is_static;
    let verdict = match (why.is_static, why.moves, why.reasons.is_empty()) {
        (true, _, true) => "is the start, but stays: its tile mover is static",
        (true, _, false) => "stays, as its tile mover is static. It is held because:",
        (false, true, true) => "is the start, which always belongs",
        (false, true, false) => "moves, because:",
        (false, false, true) => "stays: it touches no block of the structure",
        (false, false, false) => "stays, because:",
    };
    page.heading(format_args!("{when}{} at {} {verdict}", why.name, why.pos));
    let hidden = why.reasons.len().saturating_sub(2 * SHOWN_LINKS);
    for (index, step) in why.reasons.iter().enumerate() {
        if !(SHOWN_LINKS..SHOWN_LINKS + hidden).contains(&index) {
            let held = if is_member {
                format!("grabs {} at {}", step.to_name, step.to)
            } else {
                "does not grab it".into()
            };
            let Reason { from_name, from, side, because, .. } = step;
            page.item("  - ", format_args!("{from_name} at {from} {held} ({side}): {because}"));
        } else if index == SHOWN_LINKS {
            page.line(format_args!("  - ... {} ...", count(hidden, "more step")));
        }
    }
}

impl Report for StructureReport<'_> {
    fn json(&self) -> impl Serialize {
        self.to_json(self.sentence())
    }

    fn table(&self, page: &mut Page) {
        page.heading(self.sentence());
        page.gap();
        page.fields(self.fields());
        self.kind_table(page);
        self.static_lines(page);
        match &self.found {
            Resolved::Structure(_) => {}
            Resolved::Move(attempt) => {
                self.refusal_lines(page, attempt);
                let destroyed = [&attempt.crushed[..], &attempt.overwritten].concat();
                self.front_lines(page, "A move would destroy", attempt, &destroyed);
                if let Some(note) = self.breaker_note() {
                    page.gap();
                    page.paragraph(note);
                }
            }
            Resolved::Run { run, .. } => self.run_lines(page, run),
        }
        let when = self.found.run().map(|run| format!("In step {}, ", Grouped(run.last_step())));
        for why in &self.why {
            why_lines(page, why, when.as_deref().unwrap_or_default());
        }
        if self.with_map {
            super::map::draw(page, self);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        match self.found.run() {
            Some(run) => self.write_run_csv(csv, run),
            None => self.write_csv(csv),
        }
    }

    fn csv_aside(&self, page: &mut Page) {
        page.line(self.sentence());
    }
}
