//! `inspect --chunk` and `inspect --block`.

use serde::Serialize;

use super::most_rows;
use crate::chunk::{BlockFacts, Plane};
use crate::cli::render::units::{self, or_blank, percent};
use crate::cli::render::{Columns, Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::jobs::inspect::{BlockCount, BlockInfo, ChunkInfo, ChunkSummary, ObjectInfo, Tally};
use crate::support::words::{Grouped, count, list};

/// For each kind of tile entity or entity, unless the report is unfolded.
const SHOWN_PLACES: usize = 3;

pub struct ChunksReport {
    pub infos: Vec<ChunkInfo>,
    pub fold: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    chunks: usize,
    inspected: &'a [ChunkInfo],
}

impl ChunksReport {
    fn chunk(&self, page: &mut Page, info: &ChunkInfo) {
        page.heading(format_args!("Chunk {} of {}", info.pos, info.dimension));
        let stored = format!(
            "{} ({}) in {}, {} inflated",
            count(info.stored_bytes, "byte"),
            info.compression,
            count(info.sectors, "sector"),
            Grouped(info.nbt_bytes)
        );
        let (low, high) = (info.pos.block(0, 0, 0), info.pos.block(15, 255, 15));
        let mut fields = vec![
            ("blocks", format!("{low} to {high}")),
            ("file", format!("{}, saved {}", info.file, units::time(info.timestamp))),
            ("stored", stored),
        ];
        if let Some(c) = &info.contents {
            let finish = if c.populated { "" } else { "; not yet decorated or lit" };
            let payload = c.payload_bytes.map_or("past the limit".into(), |n| count(n, "byte"));
            let most = most_rows(self.fold, 8);
            let biomes = c.biomes.iter().take(most);
            let mut biomes = list(
                biomes.map(|biome| format!("{} ({})", biome.id, count(biome.columns, "column"))),
            );
            if c.biomes.len() > most {
                biomes += ", and others";
            }
            fields.extend([
                ("storage", format!("{}{finish}", c.layout)),
                ("payload", format!("{payload} with the {} profile", c.profile)),
                ("inhabited", units::game_time(c.inhabited_ticks.max(0) as u64)),
                ("heights", format!("{} to {}", c.height_range[0], c.height_range[1])),
                ("biomes", biomes),
            ]);
        }
        page.fields(fields);
        if let Some(contents) = &info.contents {
            self.contents(page, contents);
        }
        let total = info.nbt_bytes as u64;
        let rows = info.tags.iter().map(|tag| {
            row![Grouped(tag.bytes), percent(tag.bytes as u64, total), Grouped(tag.count), tag.path]
        });
        let mut table = Table::new(&[">bytes", ">share", ">tags", "where the bytes are"], rows);
        table.push(row![Grouped(total), percent(total, total), "", "total, inflated"]);
        page.table(table);
    }

    fn contents(&self, page: &mut Page, contents: &ChunkSummary) {
        let light = |[least, most]: [u32; 2]| {
            if least == most { least.to_string() } else { format!("{least}-{most}") }
        };
        let rows = contents.sections.iter().map(|s| {
            let planes: Vec<_> = s.planes.iter().copied().map(Plane::tag).collect();
            let (block, sky) = (light(s.block_light), light(s.sky_light));
            row![s.y, Grouped(s.non_air), Grouped(s.random_ticks), block, sky, planes.join(" ")]
        });
        let columns = [">section", ">non-air", ">ticking", ">block light", ">sky light", "planes"];
        page.table_if_any(Table::new(&columns, rows));

        let most = most_rows(self.fold, 10);
        let row = |block: &BlockCount| row![Grouped(block.count), block.id, block.name];
        let others = |rest: &[BlockCount]| {
            let total: u64 = rest.iter().map(|block| block.count).sum();
            row![Grouped(total), "", count(rest.len(), "other kind")]
        };
        let columns = [">count", ">id", "block"];
        page.table_if_any(Table::folded(&columns, &contents.blocks, most, row, others));

        self.objects(page, "tile entity", &contents.tile_entities, &contents.tile_entity_places);
        self.objects(page, "entity", &contents.entities, &contents.entity_places);

        let row = |tally: &Tally| row![Grouped(tally.count), tally.name];
        let others = |rest: &[Tally]| {
            let total: u64 = rest.iter().map(|tally| tally.count).sum();
            row![Grouped(total), count(rest.len(), "other kind")]
        };
        let columns = [">count", "pending ticks for"];
        page.table_if_any(Table::folded(&columns, &contents.pending_ticks, most, row, others));
    }

    /// Tile entities or entities by id, each kind with its first places.
    fn objects(&self, page: &mut Page, noun: &str, tallies: &[Tally], places: &[ObjectInfo]) {
        if tallies.is_empty() {
            return;
        }
        let row = |tally: &Tally| {
            let own = places.iter().filter(|object| object.id == tally.name).map(position);
            let more = if tally.count > SHOWN_PLACES as u64 { ", ..." } else { "" };
            let first_places = list(own.take(SHOWN_PLACES)) + more;
            row![Grouped(tally.count), Grouped(tally.bytes.unwrap_or(0)), tally.name, first_places]
        };
        let others = |rest: &[Tally]| {
            let total: u64 = rest.iter().map(|tally| tally.count).sum();
            let bytes: u64 = rest.iter().filter_map(|tally| tally.bytes).sum();
            row![Grouped(total), Grouped(bytes), count(rest.len(), "other kind")]
        };
        let columns = [">count", ">bytes", noun, "at"];
        page.table(Table::folded(&columns, tallies, most_rows(self.fold, 10), row, others));
        if !self.fold {
            let rows = places
                .iter()
                .map(|object| row![position(object), Grouped(object.bytes), object.id]);
            page.table(Table::new(&["at", ">bytes", noun], rows));
        }
    }
}

fn position(object: &ObjectInfo) -> String {
    object.pos.map_or("(not a number)".into(), |pos| pos.to_string())
}

impl Report for ChunksReport {
    fn json(&self) -> impl Serialize {
        Json { chunks: self.infos.len(), inspected: &self.infos }
    }

    fn table(&self, page: &mut Page) {
        for info in &self.infos {
            self.chunk(page, info);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let rows = self.infos.iter().flat_map(|info| {
            info.tags.iter().map(|tag| row![info.pos.x, info.pos.z, tag.path, tag.count, tag.bytes])
        });
        csv.table("chunk_x,chunk_z,path,count,bytes", rows);
    }
}

fn fact_fields(facts: &BlockFacts) -> [(&'static str, String); 8] {
    let answer = |yes| if yes { "yes" } else { "no" }.to_owned();
    [
        ("light opacity", facts.light_opacity.to_string()),
        ("light value", facts.light_value.to_string()),
        ("hardness", facts.hardness.to_string()),
        ("slipperiness", facts.slipperiness.to_string()),
        ("step sound", facts.step_sound.into()),
        ("random ticks", answer(facts.random_ticks)),
        ("opaque cube", answer(facts.opaque)),
        ("soft to frames", answer(facts.soft)),
    ]
}

impl Report for BlockInfo {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let name = self.name.as_deref().unwrap_or("A block with no name in this world");
        page.heading(format_args!(
            "{name} at {}, in chunk {} of {}",
            self.pos, self.chunk, self.dimension
        ));
        let light = |level: Option<u8>| {
            level.map_or("none stored: there is no section here".into(), |level| level.to_string())
        };
        let no_state = "none: the metadata needs more than 4 bits";
        let own = [
            ("id", self.id.to_string()),
            ("metadata", self.meta.to_string()),
            ("state id", self.state_id.map_or(no_state.into(), |id| id.to_string())),
            ("block light", light(self.block_light)),
            ("sky light", light(self.sky_light)),
            ("biome", self.biome.to_string()),
        ];
        page.fields(own.into_iter().chain(self.facts.into_iter().flat_map(fact_fields)));
        if let Some(tile) = &self.tile_entity {
            page.heading(format_args!("Tile entity, {}", count(tile.bytes, "byte")));
            page.lines(&tile.snbt);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let tile_id = self.tile_entity.as_ref().and_then(|tile| tile.id.as_ref());
        Columns::<Self>::new()
            .block(|block| Some(block.pos))
            .csv_only("name", |block| or_blank(block.name.as_ref()))
            .csv_only("id", |block| block.id)
            .csv_only("meta", |block| block.meta)
            .csv_only("state_id", |block| or_blank(block.state_id))
            .csv_only("block_light", |block| or_blank(block.block_light))
            .csv_only("sky_light", |block| or_blank(block.sky_light))
            .csv_only("biome", |block| block.biome)
            .csv_only("tile_entity", |_| or_blank(tile_id))
            .write_csv(csv, [self]);
    }
}
