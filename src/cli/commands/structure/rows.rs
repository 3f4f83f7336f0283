//! A structure, its move and its run, as JSON and CSV.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use super::answer::StructureReport;
use crate::chunk::{Block, BlockNames, BlockPos};
use crate::cli::render::json::Lazy;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Columns, Csv};
use crate::frame::{
    Evidence, Front, Member, MotorRun, Move, Rule, Run, RunEvent, Side, Solidity, Verdict, Why,
};

#[derive(Serialize)]
struct Json<'a, B> {
    dimension: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edited: Option<usize>,
    start: BlockPos,
    summary: String,
    count: usize,
    bounds: Option<Bounds>,
    config: Option<String>,
    move_limit: i64,
    tile_entities: BTreeMap<&'a str, u64>,
    #[serde(rename = "move", skip_serializing_if = "Option::is_none")]
    attempt: Option<MoveJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunJson<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    why: &'a [Why],
    blocks: B,
}

#[derive(Serialize)]
struct Bounds {
    min: BlockPos,
    max: BlockPos,
}

#[derive(Serialize)]
struct MoveJson<'a> {
    /// Like the working face, `None` for a push.
    motor: Option<BlockPos>,
    direction: Side,
    working_face: Option<Side>,
    verdict: Verdict,
    rows: usize,
    obstacles: Vec<CellRow<'a>>,
    unknown: Vec<CellRow<'a>>,
    crushed: Vec<CellRow<'a>>,
    overwritten: Vec<CellRow<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    steps: usize,
    end: Verdict,
    ticks: u64,
    motors: &'a [MotorRun],
    last_step: usize,
    last: MoveJson<'a>,
    picked_up: Vec<EventRow<'a>>,
    left: Vec<EventRow<'a>>,
    crushed: Vec<EventRow<'a>>,
    broken: Vec<EventRow<'a>>,
    blocks: Vec<CellRow<'a>>,
}

#[derive(Serialize)]
struct EventRow<'a> {
    step: usize,
    #[serde(flatten)]
    cell: CellRow<'a>,
    /// It is a modded block that is taken to break.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    assumed: bool,
}

#[derive(Serialize)]
struct CellRow<'a> {
    #[serde(flatten)]
    pos: BlockPos,
    name: Option<Cow<'a, str>>,
    #[serde(flatten)]
    block: Option<Block>,
    #[serde(skip_serializing_if = "Option::is_none")]
    likely: Option<Solidity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
}

#[derive(Serialize)]
struct MemberRow<'a> {
    #[serde(flatten)]
    pos: BlockPos,
    name: Cow<'a, str>,
    #[serde(flatten)]
    block: Block,
    grabbed_by: Option<BlockPos>,
    side: Option<Side>,
    rule: Option<Rule>,
    #[serde(rename = "static", skip_serializing_if = "std::ops::Not::not")]
    is_static: bool,
}

impl<'a> MemberRow<'a> {
    fn new(member: &Member, names: &'a BlockNames) -> Self {
        let &Member { pos, block, grab, is_static } = member;
        let (name, grabbed_by) = (names.label(block.id), member.grabbed_by());
        let (side, rule) = grab.map(|grab| (grab.side, grab.rule)).unzip();
        Self { pos, name, block, grabbed_by, side, rule, is_static }
    }
}

impl<'a> StructureReport<'a> {
    pub fn to_json(&self, summary: String) -> impl Serialize {
        let structure = self.found.structure();
        Json {
            dimension: self.dimension,
            edited: self.edited_cell_count(),
            start: self.start,
            summary,
            count: structure.members().len(),
            bounds: structure.bounds().map(|[min, max]| Bounds { min, max }),
            config: self.config.path().map(|path| path.display().to_string()),
            move_limit: self.config.move_limit(),
            tile_entities: self.tile_entities.iter().map(|(id, number)| (&**id, *number)).collect(),
            attempt: self.found.attempt().map(|attempt| self.move_json(attempt)),
            run: self.found.run().map(|run| self.run_json(run)),
            why: &self.why,
            blocks: Lazy(|| {
                structure.members().iter().map(|member| MemberRow::new(member, self.names))
            }),
        }
    }

    pub fn write_csv(&self, csv: &mut Csv) {
        Columns::<Member>::new()
            .block(|member| Some(member.pos))
            .csv_only("name", |member| self.names.label(member.block.id))
            .csv_only("id", |member| member.block.id)
            .csv_only("meta", |member| member.block.meta)
            .csv_only("grabbed_by_x", |member| or_blank(member.grabbed_by().map(|pos| pos.x)))
            .csv_only("grabbed_by_y", |member| or_blank(member.grabbed_by().map(|pos| pos.y)))
            .csv_only("grabbed_by_z", |member| or_blank(member.grabbed_by().map(|pos| pos.z)))
            .csv_only("side", |member| or_blank(member.grab.map(|grab| grab.side)))
            .csv_only("rule", |member| or_blank(member.grab.map(|grab| grab.rule)))
            .write_csv(csv, self.found.structure().members());
    }

    /// What happened to which block, and in which step.
    pub fn write_run_csv(&self, csv: &mut Csv, run: &Run) {
        let RunJson { steps, last_step, last, picked_up, left, crushed, broken, blocks, .. } =
            self.run_json(run);
        let in_step = |step, cells: Vec<_>| {
            cells.into_iter().map(|cell| EventRow { step, cell, assumed: false }).collect()
        };
        let kinds: [(_, Vec<_>); 7] = [
            ("broken", broken),
            ("picked-up", picked_up),
            ("left", left),
            ("crushed", crushed),
            ("ended", in_step(steps, blocks)),
            ("obstacle", in_step(last_step, last.obstacles)),
            ("unknown", in_step(last_step, last.unknown)),
        ];
        let mut events = Vec::new();
        for (kind, rows) in kinds {
            events.extend(rows.into_iter().map(|event| (kind, event)));
        }
        events.sort_by_key(|(_, event)| event.step);
        Columns::<(&str, EventRow)>::new()
            .csv_only("step", |(_, event)| event.step)
            .csv_only("event", |(kind, _)| *kind)
            .block(|(_, event)| Some(event.cell.pos))
            .csv_only("name", |(_, event)| or_blank(event.cell.name.as_ref()))
            .csv_only("id", |(_, event)| or_blank(event.cell.block.map(|block| block.id)))
            .csv_only("meta", |(_, event)| or_blank(event.cell.block.map(|block| block.meta)))
            .csv_only("likely", |(_, event)| or_blank(event.cell.likely))
            .write_csv(csv, events);
    }

    fn move_json(&self, attempt: &Move) -> MoveJson<'a> {
        let rows = |fronts: &[Front]| {
            fronts.iter().map(|front| self.cell(front.pos, front.block, front.evidence)).collect()
        };
        MoveJson {
            motor: if attempt.is_push { None } else { Some(attempt.motor) },
            direction: attempt.direction,
            working_face: if attempt.is_push { None } else { Some(attempt.working_face) },
            verdict: attempt.verdict,
            rows: attempt.rows,
            obstacles: rows(&attempt.obstacles),
            unknown: rows(&attempt.unknown),
            crushed: rows(&attempt.crushed),
            overwritten: rows(&attempt.overwritten),
        }
    }

    fn run_json<'r>(&'r self, run: &'r Run) -> RunJson<'r> {
        let row = |&RunEvent { step, pos, block, evidence }: &RunEvent| EventRow {
            step,
            cell: self.cell(pos, Some(block), evidence),
            assumed: false,
        };
        let broken = |event: &RunEvent| EventRow {
            assumed: self.has_unknown_hardness(event.block),
            ..row(event)
        };
        let ended = |member: &Member| self.cell(member.pos, Some(member.block), None);
        RunJson {
            steps: run.steps,
            end: run.end,
            ticks: run.ticks(),
            motors: &run.motors,
            last_step: run.last_step(),
            last: self.move_json(&run.last),
            picked_up: run.picked_up.iter().map(row).collect(),
            left: run.left.iter().map(row).collect(),
            crushed: run.crushed.iter().map(row).collect(),
            broken: run.broken.iter().map(broken).collect(),
            blocks: run.blocks.iter().map(ended).collect(),
        }
    }

    fn cell(&self, pos: BlockPos, block: Option<Block>, evidence: Option<Evidence>) -> CellRow<'a> {
        let name = block.map(|block| self.names.label(block.id));
        CellRow { pos, name, block, likely: evidence.and_then(Evidence::likely), evidence }
    }
}
