//! A structure and its move, as JSON and CSV.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use super::report::StructureReport;
use crate::chunk::{Block, BlockId, BlockNames, BlockPos};
use crate::cli::render::json::Lazy;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, row};
use crate::frame::{Front, Member, Rule, Side, Verdict, Why};

#[derive(Serialize)]
struct Json<'a, B> {
    dimension: &'a str,
    start: BlockPos,
    summary: String,
    count: usize,
    bounds: Option<Bounds>,
    config: Option<String>,
    move_limit: i64,
    tile_entities: BTreeMap<&'a str, u64>,
    #[serde(rename = "move", skip_serializing_if = "Option::is_none")]
    attempt: Option<MoveJson<'a>>,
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
    direction: Side,
    working_face: Side,
    verdict: Verdict,
    rows: usize,
    obstacles: Vec<FrontRow<'a>>,
    unknown: Vec<FrontRow<'a>>,
    crushed: Vec<FrontRow<'a>>,
}

#[derive(Serialize)]
struct FrontRow<'a> {
    #[serde(flatten)]
    pos: BlockPos,
    name: Option<Cow<'a, str>>,
    #[serde(flatten)]
    block: Option<Block>,
}

#[derive(Serialize)]
struct MemberRow<'a> {
    x: i32,
    y: i32,
    z: i32,
    name: Cow<'a, str>,
    id: BlockId,
    meta: u16,
    grabbed_by: Option<BlockPos>,
    side: Option<Side>,
    rule: Option<Rule>,
}

impl<'a> MemberRow<'a> {
    fn new(member: &Member, names: &'a BlockNames) -> Self {
        let &Member { pos: BlockPos { x, y, z }, block: Block { id, meta }, grab, .. } = member;
        let (side, rule) = grab.map(|grab| (grab.side, grab.rule)).unzip();
        Self {
            x,
            y,
            z,
            name: names.label(id),
            id,
            meta,
            grabbed_by: member.grabbed_by(),
            side,
            rule,
        }
    }
}

impl<'a> StructureReport<'a> {
    pub fn to_json(&self) -> impl Serialize {
        let structure = self.found.structure();
        Json {
            dimension: self.dimension,
            start: self.start,
            summary: self.sentence(),
            count: structure.members().len(),
            bounds: structure.bounds().map(|[min, max]| Bounds { min, max }),
            config: self.config.path().map(|path| path.display().to_string()),
            move_limit: self.config.move_limit(),
            tile_entities: self.tile_entities.iter().map(|(id, number)| (&**id, *number)).collect(),
            attempt: self.found.attempt().map(|attempt| MoveJson {
                direction: attempt.direction,
                working_face: attempt.working_face,
                verdict: attempt.verdict,
                rows: attempt.rows,
                obstacles: self.front_rows(&attempt.obstacles),
                unknown: self.front_rows(&attempt.unknown),
                crushed: self.front_rows(&attempt.crushed),
            }),
            why: &self.why,
            blocks: Lazy(|| {
                structure.members().iter().map(|member| MemberRow::new(member, self.names))
            }),
        }
    }

    pub fn write_csv(&self, csv: &mut Csv) {
        let rows = self.found.structure().members().iter().map(|member| {
            let MemberRow { x, y, z, name, id, meta, grabbed_by: by, side, rule } =
                MemberRow::new(member, self.names);
            let [by_x, by_y, by_z] =
                [by.map(|by| by.x), by.map(|by| by.y), by.map(|by| by.z)].map(or_blank);
            row![x, y, z, name, id, meta, by_x, by_y, by_z, or_blank(side), or_blank(rule)]
        });
        csv.table("x,y,z,name,id,meta,grabbed_by_x,grabbed_by_y,grabbed_by_z,side,rule", rows);
    }

    fn front_rows(&self, fronts: &[Front]) -> Vec<FrontRow<'a>> {
        let row = |front: &Front| FrontRow {
            pos: front.pos,
            name: front.block.map(|_| self.front_name(front)),
            block: front.block,
        };
        fronts.iter().map(row).collect()
    }
}
