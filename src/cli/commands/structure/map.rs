//! A structure as layers seen from above: north is up, and east is to the right.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use super::answer::{Resolved, StructureReport};
use crate::chunk::{BlockNames, BlockPos};
use crate::cli::render::Page;
use crate::frame::{Blocks, Front, Member, Move, Part, Side, Verdict, block_at, block_kinds};
use crate::support::words::{Grouped, count, list};

/// The most cells that are drawn around the start, along x and z, and along y.
const MAX_WIDTH: i32 = 44;
const MAX_LAYERS: i32 = 24;
const LINE_WIDTH: usize = 96;
/// For kinds of block, the commonest first.
const SYMBOLS: &[u8] = b"#abcdefghijklmnopqrstuwyz";
const SET_BLOCK: char = '=';
const REST_OF_MACHINE: char = '%';
const EDITED: char = '+';
/// The most frames that are listed with the same covers.
const LISTED_FRAMES: usize = 6;

/// What a map shows.
struct Scene<'a> {
    title: String,
    members: &'a [Member],
    attempt: Option<&'a Move>,
    /// The motor, or else the start.
    centre: BlockPos,
    world: &'a dyn Blocks,
    /// The move that the map shows, if `world` is already past it.
    made: Option<&'a Move>,
}

impl<'a> Scene<'a> {
    fn of(report: &'a StructureReport) -> Self {
        let of_move = |title, attempt: &'a Move| Self {
            title,
            members: attempt.structure.members(),
            attempt: Some(attempt),
            centre: attempt.motor,
            world: report.blocks,
            made: None,
        };
        match &report.found {
            Resolved::Structure(structure) => Self {
                title: "From above".into(),
                members: structure.members(),
                attempt: None,
                centre: report.start,
                world: report.blocks,
                made: None,
            },
            Resolved::Move(attempt) => of_move("From above".into(), attempt),
            Resolved::Run { run, .. } => {
                let title = format!("As step {} begins, from above", Grouped(run.last_step()));
                let scene = Self { world: &run.world, ..of_move(title, &run.last) };
                match run.last.verdict {
                    // The motor holds nothing, and what it last moved is what one wants to see.
                    Verdict::Idle | Verdict::Destroyed => Self { members: &run.blocks, ..scene },
                    Verdict::Moves => Self { made: Some(&run.last), ..scene },
                    _ => scene,
                }
            }
        }
    }

    /// Whether `world` has another block at `pos` than the map shows, since the move put one there.
    fn is_moved_into(&self, pos: BlockPos) -> bool {
        self.made.is_some_and(|made| made.destination(made.direction.opposite().of(pos)) == pos)
    }

    /// The part of a machine that the map shows at `pos`.
    fn part_at(&self, report: &StructureReport, pos: BlockPos) -> Option<Part> {
        let now = self.made.map_or(pos, |made| made.destination(pos));
        if now == pos && self.is_moved_into(pos) {
            return None;
        }
        report.rules.part(self.world, now, block_at(self.world, now)?)
    }

    /// A symbol for each member, by its kind of block.
    fn member_symbols(
        &self,
        names: &'a BlockNames,
        legend: &mut Vec<(char, Cow<'a, str>)>,
    ) -> HashMap<BlockPos, char> {
        let mut symbols = HashMap::new();
        for (rank, (id, _)) in block_kinds(self.members).into_iter().enumerate() {
            if let Some(&symbol) = SYMBOLS.get(rank) {
                symbols.insert(id, char::from(symbol));
                legend.push((char::from(symbol), names.label(id)));
            } else if rank == SYMBOLS.len() {
                legend.push(('*', "other blocks".into()));
            }
        }
        let symbol = |member: &Member| symbols.get(&member.block.id).copied().unwrap_or('*');
        self.members.iter().map(|member| (member.pos, symbol(member))).collect()
    }

    /// The cells that are drawn over the blocks, and what each symbol means.
    fn marks(&self, legend: &mut Vec<(char, Cow<str>)>) -> Vec<(BlockPos, char)> {
        let staying = self.members.iter().filter(|member| member.is_static);
        let mut kinds =
            vec![(staying.map(|member| member.pos).collect(), 'S', "static, stays behind")];
        if let Some(attempt) = self.attempt {
            let cells = |fronts: &[Front]| Vec::from_iter(fronts.iter().map(|front| front.pos));
            let destroyed = [cells(&attempt.crushed), cells(&attempt.overwritten)].concat();
            kinds.extend([
                (cells(&attempt.obstacles), 'X', "in the way"),
                (cells(&attempt.unknown), '?', "perhaps in the way"),
                (destroyed, '!', "would be destroyed"),
            ]);
        }
        if self.attempt.is_some_and(|attempt| !attempt.is_push) {
            kinds.push((vec![self.centre], 'M', "the motor"));
        } else {
            kinds.push((vec![self.centre], '@', "the start"));
        }
        let mut marks = Vec::new();
        for (cells, symbol, meaning) in kinds.into_iter().filter(|(cells, ..)| !cells.is_empty()) {
            marks.extend(cells.into_iter().map(|pos| (pos, symbol)));
            legend.push((symbol, meaning.into()));
        }
        marks
    }
}

pub fn draw(page: &mut Page, report: &StructureReport) {
    let scene = Scene::of(report);
    let mut legend = Vec::new();
    let mut cells = scene.member_symbols(report.names, &mut legend);
    cells.extend(scene.marks(&mut legend));
    let mut machine: HashSet<_> =
        scene.members.iter().map(|member| member.pos).chain([scene.centre]).collect();
    let loads = report.found.run().into_iter().flat_map(|run| run.loads.iter().copied());
    let rest: Vec<_> =
        loads.filter(|&pos| !cells.contains_key(&pos) && !scene.is_moved_into(pos)).collect();
    if !rest.is_empty() {
        legend.push((REST_OF_MACHINE, "moved in an earlier step, and not held in this one".into()));
    }
    cells.extend(rest.iter().map(|&pos| (pos, REST_OF_MACHINE)));
    machine.extend(rest);
    let (edited, left_out) = add_edited_cells(report, &scene, &machine, &mut cells, &mut legend);
    let extent = |axis: fn(&BlockPos) -> i32| {
        let values = cells.keys().map(axis);
        values.clone().min().unwrap_or(0)..=values.max().unwrap_or(0)
    };
    let whole = [extent(|pos| pos.x), extent(|pos| pos.y), extent(|pos| pos.z)];
    let xs = window(&whole[0], scene.centre.x, MAX_WIDTH);
    let ys = window(&whole[1], scene.centre.y, MAX_LAYERS);
    let zs = window(&whole[2], scene.centre.z, MAX_WIDTH);

    let is_drawn =
        |pos: &&BlockPos| xs.contains(&pos.x) && ys.contains(&pos.y) && zs.contains(&pos.z);
    let drawn = cells.keys().filter(is_drawn);
    let parts =
        BTreeMap::from_iter(drawn.filter_map(|&pos| Some((pos, scene.part_at(report, pos)?))));

    let (west, east) = (xs.start(), xs.end());
    page.heading(format_args!("{}, north up; x runs from {west} to {east}", scene.title));
    let margin = zs.clone().map(|z| format!("z {z}").len()).max().unwrap_or(0);
    let width = (2 * xs.clone().count()).max(6) + 2;
    let side_by_side = ((LINE_WIDTH - margin - 2) / width).max(1);
    for layers in Vec::from_iter(ys.clone()).chunks(side_by_side) {
        let line = |label: String, text_of_layer: &dyn Fn(i32) -> String| {
            let mut line = format!("{label:margin$}  ");
            for &y in layers {
                line += &format!("{:width$}", text_of_layer(y));
            }
            line.trim_end().to_owned()
        };
        page.line(line(String::new(), &|y| format!("y {y}")));
        for z in zs.clone() {
            let cell = |pos| {
                let mark = match parts.get(&pos).and_then(|part| part.face()) {
                    Some(face) => facing_symbol(face),
                    None if edited.contains(&pos) => EDITED,
                    None => ' ',
                };
                [cells.get(&pos).copied().unwrap_or('.'), mark]
            };
            let row = |y| xs.clone().flat_map(|x| cell(BlockPos::new(x, y, z))).collect();
            page.line(line(format!("z {z}"), &row));
        }
        page.gap();
    }
    for (symbol, meaning) in legend {
        page.line(format_args!("{symbol} {meaning}"));
    }
    let faces =
        Side::ALL.into_iter().filter(|&side| parts.values().any(|part| part.face() == Some(side)));
    for face in faces {
        page.line(format_args!("{} follows a block that faces {face}", facing_symbol(face)));
    }
    cover_lines(page, &parts);
    if left_out > 0 {
        page.gap();
        let blocks = count(left_out, "block");
        page.paragraph(format_args!(
            "The map leaves out {blocks} that you set, which the machine does not touch."
        ));
    }

    let mut cut = Vec::new();
    for (axis, shown, whole) in [("x", xs, &whole[0]), ("y", ys, &whole[1]), ("z", zs, &whole[2])] {
        if shown != *whole {
            cut.push(format!("{axis} {} to {}", whole.start(), whole.end()));
        }
    }
    if !cut.is_empty() {
        let cut = list(cut);
        page.paragraph(format_args!(
            "Only the part around the start is drawn; the whole spans {cut}."
        ));
    }
}

/// Draws the edited cells that hold a part of a machine, or that the machine touches. Returns the
/// cells to mark as edited, and how many blocks it left out.
fn add_edited_cells(
    report: &StructureReport,
    scene: &Scene,
    machine: &HashSet<BlockPos>,
    cells: &mut HashMap<BlockPos, char>,
    legend: &mut Vec<(char, Cow<str>)>,
) -> (HashSet<BlockPos>, usize) {
    let (mut marked, mut left_out) = (HashSet::new(), 0);
    let Some(edits) = report.edits else { return (marked, left_out) };
    let changed_by_run: HashSet<_> =
        report.found.run().iter().flat_map(|run| run.world.touched()).map(|(pos, _)| pos).collect();
    for (pos, block) in edits.touched().filter(|(pos, _)| !changed_by_run.contains(pos)) {
        let touches_machine = Side::ALL.iter().any(|side| machine.contains(&side.of(pos)));
        if cells.contains_key(&pos) || touches_machine && block.is_air() {
            cells.entry(pos).or_insert('.');
            marked.insert(pos);
        } else if touches_machine || scene.part_at(report, pos).is_some() {
            cells.insert(pos, SET_BLOCK);
        } else if !block.is_air() {
            left_out += 1;
        }
    }
    if cells.values().any(|&symbol| symbol == SET_BLOCK) {
        legend.push((SET_BLOCK, "a block that you set, outside the structure".into()));
    }
    marked.retain(|&pos| scene.part_at(report, pos).and_then(Part::face).is_none());
    if !marked.is_empty() {
        legend.push((EDITED, "follows a cell that you edited".into()));
    }
    (marked, left_out)
}

fn facing_symbol(face: Side) -> char {
    match face {
        Side::Down => 'D',
        Side::Up => 'U',
        Side::North => '^',
        Side::South => 'v',
        Side::West => '<',
        Side::East => '>',
    }
}

/// The frames that have covers, in one line for each set of sides.
fn cover_lines(page: &mut Page, parts: &BTreeMap<BlockPos, Part>) {
    let mut frames = BTreeMap::<String, Vec<BlockPos>>::new();
    for (&pos, part) in parts {
        if let Part::Frame { covers } = part
            && covers.iter().next().is_some()
        {
            frames.entry(list(covers.iter())).or_default().push(pos);
        }
    }
    if !frames.is_empty() {
        page.heading("Covers");
    }
    for (sides, places) in frames {
        let (listed, rest) = places.split_at(places.len().min(LISTED_FRAMES));
        let more =
            if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        page.item("  ", format_args!("{sides}: at {}{more}", list(listed)));
    }
}

/// At most `span` cells of `whole`, around `centre`.
fn window(whole: &RangeInclusive<i32>, centre: i32, span: i32) -> RangeInclusive<i32> {
    let (low, high) = (*whole.start(), *whole.end());
    let start = centre.saturating_sub(span / 2).min(high.saturating_sub(span - 1)).max(low);
    start..=start.saturating_add(span - 1).min(high)
}
