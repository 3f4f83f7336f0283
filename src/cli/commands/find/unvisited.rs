//! The report of `find unvisited`: how much pruning would free, what is kept, and how to go on.

use std::path::Path;

use serde::Serialize;

use super::report::{DEFAULT_LIMIT, ROWS_PER_TABLE, SHOWN_MATCHES};
use crate::chunk::{BlockPos, ChunkPos};
use crate::cli::output::is_stdout;
use crate::cli::render::json::Lazy;
use crate::cli::render::{Columns, Csv, Page, Report, units};
use crate::cli::shell::{option, quoted_path};
use crate::finding::Finding;
use crate::jobs::find::{DimensionChunks, Unvisited, UnvisitedChunk};
use crate::support::words::{Grouped, count, list};
use crate::world::Input;

pub struct UnvisitedReport<'a> {
    pub input: &'a Input,
    pub found: &'a Unvisited,
    pub minutes: f64,
    pub margin: u8,
    pub limit: Option<usize>,
    /// The selection file that has been written.
    pub selection: Option<&'a Path>,
}

#[derive(Serialize)]
struct Json<'a, M> {
    count: usize,
    bytes: u64,
    minutes: f64,
    margin: u8,
    chunks: u64,
    summary: Vec<&'a DimensionChunks>,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    matches: M,
}

#[derive(Serialize)]
struct ChunkRow<'a> {
    dimension: &'a str,
    /// On the ground in its middle.
    #[serde(flatten)]
    pos: BlockPos,
    name: String,
    chunk: ChunkPos,
    inhabited_ticks: u64,
    bytes: u64,
}

impl<'a> ChunkRow<'a> {
    fn new(dimension: &'a str, chunk: &UnvisitedChunk) -> Self {
        let &UnvisitedChunk { pos, surface, inhabited_ticks, bytes } = chunk;
        let middle = BlockPos { y: surface.into(), ..pos.block(8, 0, 8) };
        let name = format!("chunk {pos}");
        Self { dimension, pos: middle, name, chunk: pos, inhabited_ticks, bytes }
    }

    fn columns() -> Columns<'a, Self> {
        Columns::<Self>::new()
            .text("dimension", "dimension", |row| row.dimension)
            .chunk(|row| Some(row.chunk))
            .formatted(">inhabited", "inhabited_ticks", |row| row.inhabited_ticks, units::game_time)
            .size("size", "bytes", |row| row.bytes)
    }
}

impl<'a> UnvisitedReport<'a> {
    /// Those with the most unvisited chunks first.
    fn dimensions(&self) -> Vec<&'a DimensionChunks> {
        let mut rows = Vec::from_iter(&self.found.dimensions);
        rows.sort_by_key(|row| std::cmp::Reverse(row.count));
        rows
    }

    fn chunks(&self, default_limit: usize) -> impl Iterator<Item = ChunkRow<'a>> {
        let rows = self.found.dimensions.iter().flat_map(|dimension| {
            dimension.unvisited.iter().map(|chunk| ChunkRow::new(&dimension.name, chunk))
        });
        rows.take(self.limit.unwrap_or(default_limit))
    }

    fn opening(&self, page: &mut Page) {
        let read = count(self.found.coverage.read, "chunk");
        match self.found.count {
            0 => page.paragraph(format_args!("Found no unvisited chunk in {read}.")),
            chunks => page.paragraph(format_args!(
                "Found {} in {read}. Deleting them would free {}.",
                count(chunks, "unvisited chunk"),
                units::size(self.found.bytes)
            )),
        }
        page.paragraph(format_args!(
            "A chunk counts as visited once players have been near it for {} min. A margin of {} \
             is kept around those, around players, their beds and chunk loaders, and around \
             chunks that are damaged or have no inhabited time.",
            self.minutes,
            count(self.margin, "chunk")
        ));
        for warning in self.warnings() {
            page.paragraph(warning);
        }
    }

    fn warnings(&self) -> Vec<String> {
        let names = |applies: fn(&DimensionChunks) -> bool| {
            let rows = self.dimensions().into_iter().filter(|row| applies(row));
            Some(list(rows.map(|row| &row.name))).filter(|names| !names.is_empty())
        };
        let mut warnings = Vec::new();
        if let Some(names) = names(|row| row.count > 0 && !row.is_visited) {
            warnings.push(format!(
                "No chunk of {names} counts as visited. If something is built there, its time was \
                 not recorded, and you should not prune it."
            ));
        }
        if let Some(names) = names(|row| row.has_unreadable_tickets) {
            warnings.push(format!(
                "Every chunk of {names} is kept, because the tickets that say where its chunk \
                 loaders are cannot be read."
            ));
        }
        warnings
    }

    /// A selection file names no dimension, so the command must.
    fn delete_command(&self) -> Option<String> {
        let file = self.selection.filter(|file| !is_stdout(file))?;
        let dimension = &self.dimensions().into_iter().find(|row| row.count > 0)?.name;
        // `repair` takes one path, and names the dimensions of that one alone.
        let [path] = self.input.paths() else { return None };
        let (path, dimension, file) =
            (quoted_path(path), option("--dim", dimension), quoted_path(file));
        Some(format!("chunkpkt repair {path} {dimension} --chunks {file} --delete"))
    }
}

impl Report for UnvisitedReport<'_> {
    fn json(&self) -> impl Serialize {
        Json {
            count: self.found.count,
            bytes: self.found.bytes,
            minutes: self.minutes,
            margin: self.margin,
            chunks: self.found.coverage.read,
            summary: self.dimensions(),
            warnings: self.warnings(),
            command: self.delete_command(),
            matches: Lazy(|| self.chunks(DEFAULT_LIMIT)),
        }
    }

    fn table(&self, page: &mut Page) {
        self.opening(page);
        let by_dimension = Columns::<DimensionChunks>::new()
            .table_only("dimension", |row| row.name.clone())
            .table_only(">unvisited", |row| Grouped(row.count))
            .table_only(">size", |row| units::size(row.bytes))
            .table_only(">kept: visited", |row| Grouped(row.kept.visited))
            .table_only(">margin", |row| Grouped(row.kept.margin))
            .table_only(">spawn", |row| Grouped(row.kept.spawn))
            .table_only(">unknown", |row| Grouped(row.kept.unknown));
        page.table(by_dimension.table(self.dimensions()));

        let mut chunks = self.chunks(SHOWN_MATCHES).peekable();
        while chunks.peek().is_some() && !page.is_closed() {
            page.table(ChunkRow::columns().table(chunks.by_ref().take(ROWS_PER_TABLE)));
        }
        let hidden = self.found.count.saturating_sub(self.limit.unwrap_or(SHOWN_MATCHES));
        if hidden > 0 {
            page.line(format_args!("And {} more; `--limit all` lists them.", Grouped(hidden)));
        }
    }

    fn closing(&self, page: &mut Page, _: &[Finding]) {
        page.gap();
        if let Some(command) = self.delete_command() {
            page.line("To see the plan for deleting them, which changes nothing yet:");
            page.line(format_args!("  {command}"));
        } else if self.selection.is_none() && self.found.count > 0 {
            page.paragraph(
                "To prune a dimension, stop the server, and run this again with `--dim NAME \
                 --selection FILE`.",
            );
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        ChunkRow::columns().write_csv(csv, self.chunks(DEFAULT_LIMIT));
    }

    fn csv_aside(&self, page: &mut Page) {
        self.opening(page);
        if self.limit.is_none() && self.found.count > DEFAULT_LIMIT {
            page.line("These are the first 100; `--limit all` lists them all.");
        }
        self.closing(page, &[]);
    }
}
