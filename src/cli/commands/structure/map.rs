//! A structure as layers seen from above: north is up, and east is to the right.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::report::{Resolved, StructureReport};
use crate::chunk::BlockPos;
use crate::cli::render::Page;
use crate::frame::{Front, Member, Move, Verdict, block_kinds};
use crate::support::words::{Grouped, list};

/// The most cells drawn along x, y and z, around the start.
const MAX_SPAN: [i32; 3] = [44, 24, 44];
const LINE_WIDTH: usize = 96;
/// For kinds of block, the commonest first. The last stands for all the rest.
const SYMBOLS: &[u8] = b"#abcdefghijklmnopqrstuvwyz*";

/// What a map shows.
struct Scene<'a> {
    title: String,
    members: &'a [Member],
    attempt: Option<&'a Move>,
    /// The motor, or else the start.
    centre: BlockPos,
}

impl<'a> Scene<'a> {
    fn of(report: &'a StructureReport) -> Self {
        let of_move = |title, attempt: &'a Move| Self {
            title,
            members: attempt.structure.members(),
            attempt: Some(attempt),
            centre: attempt.motor,
        };
        match &report.found {
            Resolved::Structure(structure) => Self {
                title: "From above".into(),
                members: structure.members(),
                attempt: None,
                centre: report.start,
            },
            Resolved::Move(attempt) => of_move("From above".into(), attempt),
            Resolved::Run { run, .. } => {
                let title = format!("As step {} begins, from above", Grouped(run.last_step()));
                let scene = of_move(title, &run.last);
                // An idle motor holds nothing, and what it last moved is what one wants to see.
                if run.end == Verdict::Idle {
                    Self { members: &run.blocks, ..scene }
                } else {
                    scene
                }
            }
        }
    }

    /// The cells that are drawn over the blocks, and what each symbol means.
    fn marks(&self, legend: &mut Vec<(char, Cow<str>)>) -> Vec<(BlockPos, char)> {
        let staying = self.members.iter().filter(|member| member.is_static);
        let mut kinds =
            vec![(staying.map(|member| member.pos).collect(), 'S', "static, stays behind")];
        match self.attempt {
            Some(attempt) => {
                let cells = |fronts: &[Front]| Vec::from_iter(fronts.iter().map(|front| front.pos));
                let destroyed = [cells(&attempt.crushed), cells(&attempt.overwritten)].concat();
                kinds.extend([
                    (cells(&attempt.obstacles), 'X', "in the way"),
                    (cells(&attempt.unknown), '?', "perhaps in the way"),
                    (destroyed, '!', "would be destroyed"),
                    (vec![self.centre], 'M', "the motor"),
                ]);
            }
            None => kinds.push((vec![self.centre], '@', "the start")),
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
    let kinds = block_kinds(scene.members);
    let symbol_of = |rank: usize| char::from(SYMBOLS[rank.min(SYMBOLS.len() - 1)]);
    let ranks: HashMap<_, _> =
        kinds.iter().enumerate().map(|(rank, &(id, _))| (id, rank)).collect();
    let name = |(rank, &(id, _))| {
        (
            symbol_of(rank),
            if rank < SYMBOLS.len() - 1 { report.names.label(id) } else { "other blocks".into() },
        )
    };
    let mut legend: Vec<_> = kinds.iter().take(SYMBOLS.len()).enumerate().map(name).collect();
    let members =
        scene.members.iter().map(|member| (member.pos, symbol_of(ranks[&member.block.id])));
    let all = members.chain(scene.marks(&mut legend));
    let axes: [fn(BlockPos) -> i32; 3] = [|pos| pos.x, |pos| pos.y, |pos| pos.z];
    let whole = axes.map(|axis| {
        all.clone().fold((i32::MAX, i32::MIN), |(low, high), (pos, _)| {
            (low.min(axis(pos)), high.max(axis(pos)))
        })
    });
    let [xs, ys, zs] =
        [0, 1, 2].map(|axis| window(whole[axis], axes[axis](scene.centre), MAX_SPAN[axis]));
    let cells: HashMap<_, _> = all
        .filter(|(pos, _)| xs.contains(&pos.x) && ys.contains(&pos.y) && zs.contains(&pos.z))
        .collect();

    page.heading(format_args!(
        "{}, north up; x runs from {} to {}",
        scene.title,
        xs.start(),
        xs.end()
    ));
    let margin = zs.clone().map(|z| format!("z {z}").len()).max().unwrap_or(0);
    let width = (2 * xs.clone().count()).max(6) + 2;
    for layers in Vec::from_iter(ys.clone()).chunks(((LINE_WIDTH - margin - 2) / width).max(1)) {
        let line = |lead: String, cell: &dyn Fn(i32) -> String| {
            format!(
                "{lead:margin$}  {}",
                layers.iter().map(|&y| format!("{:width$}", cell(y))).collect::<String>()
            )
            .trim_end()
            .to_owned()
        };
        page.line(line(String::new(), &|y| format!("y {y}")));
        for z in zs.clone() {
            let row = |y| {
                xs.clone()
                    .flat_map(|x| [*cells.get(&BlockPos::new(x, y, z)).unwrap_or(&'.'), ' '])
                    .collect()
            };
            page.line(line(format!("z {z}"), &row));
        }
        page.gap();
    }
    legend.iter().for_each(|(symbol, meaning)| page.line(format_args!("{symbol} {meaning}")));
    let cut = ["x", "y", "z"]
        .into_iter()
        .zip([xs, ys, zs])
        .zip(whole)
        .filter(|((_, shown), whole)| (*shown.start(), *shown.end()) != *whole);
    let cut = list(cut.map(|((axis, _), (low, high))| format!("{axis} {low} to {high}")));
    if !cut.is_empty() {
        page.paragraph(format_args!(
            "Only the part around the start is drawn; the whole spans {cut}."
        ));
    }
}

/// At most `span` cells of `low..=high`, around `centre`.
fn window((low, high): (i32, i32), centre: i32, span: i32) -> RangeInclusive<i32> {
    let start = centre.saturating_sub(span / 2).min(high.saturating_sub(span - 1)).max(low);
    start..=start.saturating_add(span - 1).min(high)
}
