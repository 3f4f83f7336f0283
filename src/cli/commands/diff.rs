//! `diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::chunk::BlockPos;
use crate::cli::Console;
use crate::cli::render::github::Annotation;
use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::cli::source::ChunkArgs;
use crate::cli::stream::StreamFile;
use crate::cli::wire::WireArgs;
use crate::finding::{Finding, Level};
use crate::jobs::diff::{
    CellDiff, ChunkDiff, Diff, Field, HandlerTotals, Operand, SectionDiff, Status, diff,
};
use crate::jobs::replay::Replay;
use crate::support::words::{Grouped, count, list};
use crate::world::Input;

/// Compare two worlds, regions or packet streams, down to the block
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt diff backup/world world                   What changed since the backup?
  chunkpkt diff world from-my-mod.bin --dim nether   Does my mod send what the save holds?

Exits 0 when they are equal, and 1 when not. How a file is compressed or ordered is no difference.")]
pub struct DiffArgs {
    /// The old side: a world, a dimension, a region file or a packet stream
    a: PathBuf,
    /// The new side
    b: PathBuf,
    /// Show the sections and blocks of this many chunks
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: ChunkArgs,
}

enum Opened {
    World(Input),
    Stream(StreamFile),
}

impl DiffArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let opened = [self.open(&self.a, console)?, self.open(&self.b, console)?];
        let registry = match &opened {
            [Opened::Stream(file), _] | [_, Opened::Stream(file)] => {
                self.profile.for_stream(&file.stream)
            }
            [Opened::World(input), _] => self.profile.for_world(input),
        }?;
        let (mut replays, mut findings) = ([None, None], Vec::new());
        for (side, replay) in opened.iter().zip(&mut replays) {
            if let Opened::Stream(StreamFile { stream, .. }) = side {
                let replay = replay.insert(Replay::new(stream, &registry, &console.workers)?);
                let cause = replay
                    .findings
                    .iter()
                    .flat_map(|finding| &finding.places)
                    .next()
                    .cloned()
                    .unwrap_or_default();
                ensure!(!replay.is_unreadable(), "neither a region nor a packet stream: {cause}");
                findings.append(&mut replay.findings);
            }
        }
        let worlds = opened.each_ref().map(|side| {
            if let Opened::World(input) = side { Some(Operand::World(input)) } else { None }
        });
        let side = |index: usize| replays[index].as_ref().map(Operand::Stream).or(worlds[index]);
        let Some(sides) = side(0).zip(side(1)) else {
            anyhow::bail!("there is nothing to compare")
        };

        let mut diff =
            diff(sides.into(), &registry, &console.workers, &self.chunks.chunks, self.limit)?;
        findings.append(&mut diff.findings);
        let report = DiffReport { profile: registry.profile().name(), diff };
        if report.diff.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        ensure!(
            report.diff.chunks > 0 || self.chunks.chunks.is_empty(),
            "neither side has chunk {}",
            list(&self.chunks.chunks)
        );
        console.finish(&report, findings)
    }

    fn open(&self, path: &Path, console: &Console) -> Result<Opened> {
        Ok(match crate::cli::stream::is_stream(path) {
            true => Opened::Stream(StreamFile::open(
                path,
                self.chunks.dimension.has_sky(),
                &console.drafts,
            )?),
            false => Opened::World(self.chunks.open(&[path.to_owned()])?),
        })
    }
}

#[derive(Serialize)]
struct DiffReport {
    profile: &'static str,
    #[serde(flatten)]
    diff: Diff,
}

impl Report for DiffReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn differs(&self) -> bool {
        self.diff.differing() > 0
    }

    fn table(&self, page: &mut Page) {
        let diff = &self.diff;
        let compared = format!("{} with the {} profile", count(diff.chunks, "chunk"), self.profile);
        if diff.narrowed_values > 0 {
            page.line(format_args!(
                "{} that the profile cannot carry count as 0.",
                count(diff.narrowed_values, "value")
            ));
        }
        if !self.differs() {
            let but = if diff.unreadable > 0 { " that could be read" } else { "" };
            return page.line(format_args!("No difference in the {compared}{but}."));
        }
        let kinds = [
            (diff.changed, "changed"),
            (diff.only_in_a, "only in A"),
            (diff.only_in_b, "only in B"),
            (diff.equal, "equal"),
        ];
        let kinds = kinds
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, kind)| format!("{} {kind}", Grouped(count)));
        page.line(format_args!("Compared {compared}: {}.", list(kinds)));
        let totals =
            diff.handlers.iter().chain([&diff.framing]).filter(|totals| totals.chunks_changed > 0);
        let row = |t: &HandlerTotals| {
            row![
                t.name,
                Grouped(t.bytes_a),
                Grouped(t.bytes_b),
                format!("{:+}", Grouped(t.change)),
                Grouped(t.chunks_changed)
            ]
        };
        match totals.map(row).collect::<Vec<_>>() {
            rows if rows.is_empty() => page.line("No chunk payload differs, but blocks do."),
            rows => page.table(Table::new(
                &["handler", ">bytes in A", ">bytes in B", ">change", ">chunks"],
                rows,
            )),
        }
        diff.differences.iter().for_each(|chunk| chunk_lines(page, chunk));
        let hidden = diff.differing() - diff.differences.len() as u64;
        if hidden > 0 {
            page.gap();
            page.line(format_args!("And {} more; --limit or --chunk shows them.", Grouped(hidden)));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table(
            "dimension,chunk_x,chunk_z,status,handlers,x,y,z,field,old,new,old_name,new_name",
            [],
        );
        for chunk in &self.diff.differences {
            let head = row![
                chunk.dimension,
                chunk.pos.x,
                chunk.pos.z,
                status(chunk.status),
                list(&chunk.handlers)
            ];
            if chunk.cells.is_empty() {
                csv.row([head.clone(), vec![String::new(); 8]].concat());
            }
            for CellDiff {
                pos: BlockPos { x, y, z }, field, old, new, old_name, new_name, ..
            } in &chunk.cells
            {
                csv.row(
                    [head.clone(), row![x, y, z, field, old, new, old_name, new_name]].concat(),
                );
            }
        }
    }

    fn annotations(&self) -> Vec<Annotation> {
        let annotate = |chunk: &ChunkDiff| {
            let lines: Vec<_> =
                [headline(chunk)].into_iter().chain(chunk.cells.iter().map(cell_line)).collect();
            Annotation {
                level: Level::Error,
                title: "chunk differs".into(),
                file: None,
                line: None,
                message: lines.join("\n"),
            }
        };
        self.diff.differences.iter().map(annotate).collect()
    }
}

fn status(status: Status) -> &'static str {
    match status {
        Status::Changed => "changed",
        Status::OnlyInA => "only in A",
        Status::OnlyInB => "only in B",
    }
}

fn headline(chunk: &ChunkDiff) -> String {
    let what = if chunk.status == Status::Changed && !chunk.handlers.is_empty() {
        list(&chunk.handlers)
    } else {
        status(chunk.status).into()
    };
    format!("{} chunk {}: {what}", chunk.dimension, chunk.pos)
}

fn chunk_lines(page: &mut Page, chunk: &ChunkDiff) {
    if chunk.status != Status::Changed {
        return page.line(headline(chunk));
    }
    page.gap();
    page.paragraph(headline(chunk));
    for &SectionDiff { y, status: side, ids, metadata, block_light, sky_light } in &chunk.sections {
        let fields = [
            (ids, "id"),
            (metadata, "metadata value"),
            (block_light, "block light value"),
            (sky_light, "sky light value"),
        ];
        let counts = list(
            fields
                .into_iter()
                .filter(|(cells, _)| *cells > 0)
                .map(|(cells, noun)| count(cells, noun)),
        );
        let side =
            if side == Status::Changed { String::new() } else { format!(" ({})", status(side)) };
        page.line(format_args!("  section {y}{side}: {counts}"));
    }
    chunk.cells.iter().for_each(|cell| page.line(format_args!("    {}", cell_line(cell))));
    match chunk.values - chunk.cells.len() as u64 {
        _ if chunk.values == 0 => {
            page.line("  Every block is the same: only which arrays are sent differs.")
        }
        0 => {}
        more => page.line(format_args!("    and {} more", Grouped(more))),
    }
    page.gap();
}

fn cell_line(CellDiff { pos, field, old, new, old_name, new_name, .. }: &CellDiff) -> String {
    match field {
        Field::Id => format!("{pos}: id {old} -> {new} ({old_name} -> {new_name})"),
        Field::Biome => format!("column {} {}: biome {old} -> {new}", pos.x, pos.z),
        _ => format!("{pos}: {field} {old} -> {new} ({new_name})"),
    }
}
