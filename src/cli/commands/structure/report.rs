//! A structure and its move, in words.

use serde::Serialize;

use super::words::{extent, short_list};
use crate::chunk::{Block, BlockId, BlockNames, BlockPos};
use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::frame::{LatchConfig, Member, Move, Run, Structure, Why, block_kinds};
use crate::support::words::{Grouped, count, list};

const SHOWN_ROWS: usize = 12;
/// A long chain shows this many links at each end.
const SHOWN_LINKS: usize = 8;

pub enum Resolved<'a> {
    Structure(Structure),
    Move(Move),
    Run { first: Move, run: Box<Run<'a>> },
}

impl Resolved<'_> {
    /// As it stands in the save.
    pub fn structure(&self) -> &Structure {
        match self {
            Self::Structure(structure) => structure,
            Self::Move(first) | Self::Run { first, .. } => &first.structure,
        }
    }

    /// The first firing.
    pub fn attempt(&self) -> Option<&Move> {
        match self {
            Self::Structure(_) => None,
            Self::Move(first) | Self::Run { first, .. } => Some(first),
        }
    }

    pub fn run(&self) -> Option<&Run<'_>> {
        if let Self::Run { run, .. } = self { Some(run) } else { None }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.run().map_or_else(|| self.structure().findings(), Run::findings)
    }
}

pub struct StructureReport<'a> {
    pub found: Resolved<'a>,
    pub start: BlockPos,
    pub names: &'a BlockNames,
    pub dimension: &'a str,
    pub config: &'a LatchConfig,
    /// What is at the start; `None` in an absent chunk.
    pub start_block: Option<Block>,
    pub tile_entities: Vec<(String, u64)>,
    pub why: Vec<Why>,
    pub with_map: bool,
}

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
        let (start, blocks) = (self.start, count(structure.members().len(), "block"));
        match self.start_block {
            _ if !start.is_in_world() => {
                format!("{start} is outside the world, which spans y 0 to 255: there is only air")
            }
            None => format!(
                "{start} is in chunk {}, which is absent or unreadable, and counts as air",
                start.chunk()
            ),
            Some(block) if block.is_air() => {
                format!(
                    "{start} is air, so nothing is there to move; check the coordinates and --dim"
                )
            }
            Some(block) if structure.is_static(start) => {
                format!(
                    "{} at {start} is static, in a structure of {blocks}",
                    self.names.label(block.id)
                )
            }
            Some(block) => format!(
                "{} at {start} moves as a structure of {blocks}",
                self.names.label(block.id)
            ),
        }
    }

    fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = Vec::new();
        if let Some(run) = self.found.run() {
            fields = super::run::fields(run, self.dimension);
        } else if let Some(attempt) = self.found.attempt() {
            let (face, direction) = (attempt.working_face, attempt.direction);
            fields.push((
                "motor",
                format!(
                    "{} in {}, working face {face}, moves {direction}",
                    self.start, self.dimension
                ),
            ));
        }
        let label = if self.found.run().is_some() { "as saved" } else { "structure" };
        let rows = self.found.attempt().map(|attempt| attempt.rows);
        fields.extend(extent(self.found.structure(), rows).map(|text| (label, text)));
        if !self.tile_entities.is_empty() {
            let shown = self
                .tile_entities
                .iter()
                .take(SHOWN_ROWS)
                .map(|(id, number)| format!("{} {id}", Grouped(number)));
            let rest =
                self.tile_entities.iter().skip(SHOWN_ROWS).map(|(_, number)| number).sum::<u64>();
            fields.push((
                "tile entities",
                list(shown.chain((rest > 0).then(|| format!("{} others", Grouped(rest))))),
            ));
        }
        let path = |path: Option<&std::path::Path>, default: &str| {
            path.map_or(default.into(), |path| path.display().to_string())
        };
        fields.push((
            "latches",
            path(
                self.config.path(),
                "the game's defaults (beds and doors); no latch config was found",
            ),
        ));
        if self.found.attempt().is_some() {
            fields.push((
                "move limit",
                format!(
                    "{} ({})",
                    Grouped(self.config.move_limit()),
                    path(self.config.limit_path(), "the default")
                ),
            ));
        }
        fields
    }

    fn kind_table(&self, page: &mut Page) {
        let kinds = block_kinds(self.found.structure().members());
        let row = |&(id, number): &(BlockId, u64)| row![Grouped(number), self.names.label(id)];
        let remainder = |rest: &[(BlockId, u64)]| {
            row![
                Grouped(rest.iter().map(|kind| kind.1).sum::<u64>()),
                count(rest.len(), "other kind")
            ]
        };
        if !kinds.is_empty() {
            page.table(Table::folded(&[">count", "block"], &kinds, SHOWN_ROWS, row, remainder));
        }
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
    let verdict = match (is_member, why.reasons.is_empty()) {
        (true, true) if why.is_static => "is the start, but stays: its tile mover is static",
        (true, false) if why.is_static => "stays, as its tile mover is static. It is held because:",
        (true, true) => "is the start, which always belongs",
        (true, false) => "moves, because:",
        (false, true) => "stays: it touches no block of the structure",
        (false, false) => "stays, because:",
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
            page.item(
                "  - ",
                format_args!(
                    "{} at {} {held} ({}): {}",
                    step.from_name, step.from, step.side, step.because
                ),
            );
        } else if index == SHOWN_LINKS {
            page.line(format_args!("  - ... {} ...", count(hidden, "more step")));
        }
    }
}

impl Report for StructureReport<'_> {
    fn json(&self) -> impl Serialize {
        self.to_json()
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
            }
            Resolved::Run { run, .. } => self.run_lines(page, run),
        }
        let when = self.found.run().map(|run| format!("In step {}, ", Grouped(run.last_step())));
        self.why.iter().for_each(|why| why_lines(page, why, when.as_deref().unwrap_or_default()));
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
