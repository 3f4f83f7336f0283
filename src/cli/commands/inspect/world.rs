//! `inspect` of worlds.

use serde::Serialize;

use super::most_rows;
use crate::cli::render::{Columns, Csv, Page, Report, Table, row, units};
use crate::finding::Finding;
use crate::jobs::inspect::{DimensionInfo, WorldInfo, WorldsInfo};
use crate::support::words::{Grouped, count, list};

pub struct WorldsReport {
    pub info: WorldsInfo,
    pub fold: bool,
}

fn layouts(dimension: &DimensionInfo) -> String {
    let read = dimension.void_chunks + dimension.layouts.values().sum::<u64>();
    let mut kinds: Vec<_> =
        dimension.layouts.iter().map(|(layout, &chunks)| (layout.to_string(), chunks)).collect();
    kinds.push(("void".into(), dimension.void_chunks));
    kinds.push(("unreadable".into(), dimension.chunks.saturating_sub(read)));
    kinds.retain(|&(_, chunks)| chunks > 0);
    match &kinds[..] {
        [(only, _)] => only.clone(),
        kinds => list(kinds.iter().map(|(kind, chunks)| format!("{} {kind}", Grouped(chunks)))),
    }
}

impl WorldsReport {
    fn world_fields(&self, world: &WorldInfo) -> Vec<(&'static str, String)> {
        let most = most_rows(self.fold, 12);
        let hidden = world.mods.len().saturating_sub(most);
        let shown = world.mods.iter().take(most).map(|entry| {
            if self.fold { entry.id.clone() } else { format!("{} {}", entry.id, entry.version) }
        });
        let mut mods = list(shown);
        if hidden > 0 {
            mods += &format!(", and {hidden} more (--full lists them)");
        }
        let names = world
            .block_names
            .map_or("vanilla only: there is no id map".into(), |names| count(names, "block"));
        let fields = [
            ("world", Some(world.path.clone())),
            ("name", world.name.clone()),
            ("game version", world.game_version.clone()),
            ("spawn point", world.spawn.map(|spawn| spawn.to_string())),
            ("names", Some(names)),
            ("mods", if mods.is_empty() { None } else { Some(mods) }),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

impl Report for WorldsReport {
    fn json(&self) -> impl Serialize {
        &self.info
    }

    fn table(&self, page: &mut Page) {
        for world in &self.info.worlds {
            page.gap();
            page.fields(self.world_fields(world));
        }
        let WorldsInfo { dimensions, chunks, size_bytes, .. } = &self.info;
        let mut table = columns().table(dimensions);
        if dimensions.len() > 1 {
            let sum = |of: fn(&DimensionInfo) -> u64| dimensions.iter().map(of).sum::<u64>();
            table.push(row![
                "total",
                Grouped(sum(|d| d.regions as u64)),
                Grouped(chunks),
                units::size(*size_bytes),
                Grouped(sum(|d| d.tile_entities)),
                units::percent(sum(|d| d.hardly_visited_chunks), *chunks)
            ]);
        }
        page.table(table);
        page.line("A chunk is hardly visited if players have spent less than a minute near it.");
        let tickets = dimensions
            .iter()
            .flat_map(|d| d.tickets.iter().map(|tally| row![d.name, tally.count, tally.name]));
        let headings = ["dimension", ">tickets", "chunks are kept loaded by"];
        page.table_if_any(Table::new(&headings, tickets));
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        columns().write_csv(csv, &self.info.dimensions);
    }
}

fn columns() -> Columns<'static, DimensionInfo> {
    Columns::<DimensionInfo>::new()
        .text("dimension", "dimension", |d| d.name.clone())
        .number("regions", "regions", |d| d.regions)
        .number("chunks", "chunks", |d| d.chunks)
        .size("size", "size_bytes", |d| d.size_bytes)
        .number("tile entities", "tile_entities", |d| d.tile_entities)
        .csv_only("entities", |d| d.entities)
        .table_only(">hardly visited", |d| units::percent(d.hardly_visited_chunks, d.chunks))
        .text("storage", "storage", layouts)
        .table_only("sky", |d| units::sky(d.sky))
        .csv_only("sky", |d| d.sky.has_sky)
        .csv_only("hardly_visited_chunks", |d| d.hardly_visited_chunks)
        .csv_only("tickets", |d| d.tickets.iter().map(|tally| tally.count).sum::<u64>())
}
