//! A structure and its move, in words.

use std::borrow::Cow;

use serde::Serialize;

use crate::chunk::{Block, BlockId, BlockNames, BlockPos};
use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::frame::{
    Blocks, Front, LatchConfig, Move, StickRules, Structure, Verdict, Why, WorldBlocks,
};
use crate::jobs::inspect::commonest;
use crate::support::words::{Grouped, count, list};
use crate::world::Dimension;

const SHOWN_ROWS: usize = 12;
const SHOWN_FRONTS: usize = 8;
/// A long chain shows this many steps at each end.
const SHOWN_STEPS: usize = 8;

pub enum Resolved {
    Structure(Structure),
    Move(Move),
}

impl Resolved {
    pub fn structure(&self) -> &Structure {
        match self {
            Self::Structure(structure) | Self::Move(Move { structure, .. }) => structure,
        }
    }

    pub fn attempt(&self) -> Option<&Move> {
        if let Self::Move(attempt) = self { Some(attempt) } else { None }
    }
}

pub struct StructureReport<'a> {
    pub found: Resolved,
    pub start: BlockPos,
    pub names: &'a BlockNames,
    /// The commonest first.
    pub kinds: Vec<(BlockId, u64)>,
    pub dimension: &'a str,
    pub config: &'a LatchConfig,
    /// What is at the start; `None` in an absent chunk.
    start_block: Option<Block>,
    pub tile_entities: Vec<(String, u64)>,
    pub why: Vec<Why>,
    with_map: bool,
}

impl<'a> StructureReport<'a> {
    pub fn new(
        dimension: &'a Dimension,
        config: &'a LatchConfig,
        rules: &'a StickRules,
        blocks: &WorldBlocks,
        start: BlockPos,
        found: Resolved,
    ) -> Self {
        let members = found.structure().members().iter().filter(|member| member.pos.is_in_world());
        Self {
            start,
            names: rules.names(),
            kinds: commonest(found.structure().members().iter().map(|member| member.block.id))
                .collect(),
            dimension: dimension.name(),
            config,
            start_block: if start.is_in_world() { blocks.block(start) } else { Some(Block::AIR) },
            tile_entities: commonest(
                members.filter_map(|member| Some(blocks.tile(member.pos)?.id().to_owned())),
            )
            .collect(),
            why: Vec::new(),
            with_map: false,
            found,
        }
    }

    pub fn with(self, why: Vec<Why>, with_map: bool) -> Self {
        Self { why, with_map, ..self }
    }

    /// The answer, in one sentence.
    pub fn sentence(&self) -> String {
        let (start, blocks) = (self.start, count(self.found.structure().members().len(), "block"));
        let Some(attempt) = self.found.attempt() else {
            return match self.start_block {
                _ if !start.is_in_world() => format!(
                    "{start} is outside the world, which spans y 0 to 255: there is only air"
                ),
                None => format!(
                    "{start} is in chunk {}, which is absent or unreadable, and counts as air",
                    start.chunk()
                ),
                Some(block) if block.is_air() => format!(
                    "{start} is air, so nothing is there to move; check the coordinates and --dim"
                ),
                Some(block) => format!(
                    "{} at {start} moves as a structure of {blocks}",
                    self.names.label(block.id)
                ),
            };
        };
        let first = |fronts: &[Front]| {
            let others = if fronts.len() > 1 {
                format!(" (and {} more)", Grouped(fronts.len() - 1))
            } else {
                String::new()
            };
            (fronts.first().map(|front| self.front(front)).unwrap_or_default(), others)
        };
        let reason = match attempt.verdict {
            Verdict::Idle => format!(
                "the working face ({}) touches air at {}",
                attempt.working_face,
                attempt.working_face.of(start)
            ),
            Verdict::TooLarge => format!(
                "{blocks} are more than the moveLimit of {}",
                Grouped(self.config.move_limit())
            ),
            Verdict::Blocked => {
                let (front, others) = first(&attempt.obstacles);
                format!("{front} is in the way{others}")
            }
            Verdict::Unknown => {
                let (front, others) = first(&attempt.unknown);
                format!("a save cannot tell whether {front} is solid{others}")
            }
            _ if attempt.crushed.is_empty() => format!("{blocks} would go {}", attempt.direction),
            _ => format!(
                "{blocks} would go {}, and destroy {}",
                attempt.direction,
                count(attempt.crushed.len(), "block")
            ),
        };
        format!("{}: {reason}", attempt.verdict)
    }

    pub fn front_name(&self, front: &Front) -> Cow<'a, str> {
        match front.block {
            Some(block) => self.names.label(block.id),
            None if front.pos.is_in_world() => "an absent chunk".into(),
            None => "the edge of the world".into(),
        }
    }

    fn front(&self, front: &Front) -> String {
        let own = if front.pos == self.start { " (the motor itself)" } else { "" };
        format!("{} at {}{own}", self.front_name(front), front.pos)
    }

    fn fields(&self) -> Vec<(&'static str, String)> {
        let structure = self.found.structure();
        let mut fields = Vec::new();
        if let Some(attempt) = self.found.attempt() {
            let (face, direction) = (attempt.working_face, attempt.direction);
            fields.push((
                "motor",
                format!(
                    "{} in {}, working face {face}, moves {direction}",
                    self.start, self.dimension
                ),
            ));
        }
        if let Some([low, high]) = structure.bounds() {
            let rows = self
                .found
                .attempt()
                .map_or(String::new(), |attempt| format!(" in {}", count(attempt.rows, "row")));
            let [x, y, z] = [(low.x, high.x), (low.y, high.y), (low.z, high.z)]
                .map(|(low, high)| u64::from(low.abs_diff(high)) + 1);
            fields.push((
                "structure",
                format!(
                    "{}{rows}, from {low} to {high} ({x} x {y} x {z})",
                    count(structure.members().len(), "block")
                ),
            ));
        }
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

    fn front_lines(&self, page: &mut Page, heading: &str, fronts: &[Front]) {
        if !fronts.is_empty() {
            page.heading(heading);
            fronts
                .iter()
                .take(SHOWN_FRONTS)
                .for_each(|front| page.line(format_args!("  {}", self.front(front))));
        }
        if let hidden @ 1.. = fronts.len().saturating_sub(SHOWN_FRONTS) {
            page.line(format_args!(
                "  and {} more; `--format json` lists them all",
                Grouped(hidden)
            ));
        }
    }
}

fn why_lines(page: &mut Page, why: &Why) {
    let verdict = match (why.moves, why.reasons.is_empty()) {
        (true, true) => "is the start, which always belongs",
        (true, false) => "moves, because:",
        (false, true) => "stays: it touches no block of the structure",
        (false, false) => "stays, because:",
    };
    page.heading(format_args!("{} at {} {verdict}", why.name, why.pos));
    let hidden = why.reasons.len().saturating_sub(2 * SHOWN_STEPS);
    for (index, step) in why.reasons.iter().enumerate() {
        if !(SHOWN_STEPS..SHOWN_STEPS + hidden).contains(&index) {
            let held = if why.moves {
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
        } else if index == SHOWN_STEPS {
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
        if !self.kinds.is_empty() {
            let row = |&(id, number): &(BlockId, u64)| row![Grouped(number), self.names.label(id)];
            let remainder = |rest: &[(BlockId, u64)]| {
                row![
                    Grouped(rest.iter().map(|kind| kind.1).sum::<u64>()),
                    count(rest.len(), "other kind")
                ]
            };
            page.table(Table::folded(
                &[">count", "block"],
                &self.kinds,
                SHOWN_ROWS,
                row,
                remainder,
            ));
        }
        if let Some(attempt) = self.found.attempt() {
            self.front_lines(page, "In the way", &attempt.obstacles);
            self.front_lines(page, "Perhaps in the way", &attempt.unknown);
            self.front_lines(page, "A move would destroy", &attempt.crushed);
        }
        self.why.iter().for_each(|why| why_lines(page, why));
        if self.with_map {
            super::map::draw(page, self);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        self.write_csv(csv);
    }

    fn csv_aside(&self, page: &mut Page) {
        page.line(self.sentence());
    }
}
