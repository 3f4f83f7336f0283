//! The heaviest chunks, as `audit` and `doctor` list them.

use serde::{Serialize, Serializer};

use super::units::{self, or_blank};
use super::{Columns, Csv, Page};
use crate::chunk::ChunkPos;
use crate::jobs::ranking::teleport::Teleport;
use crate::jobs::ranking::{ChunkRecord, Weight};
use crate::support::words::{Grouped, excerpt};

/// What follows a table in which a `/tp` command is withheld.
pub const NOT_SAFE: &str = "Where it says `not safe`, coming within view of that chunk can crash \
    the server, kick you or lose the chunk. `chunkpkt doctor` says how to mend it.";

/// In JSON it is the list of its chunks.
pub struct TopChunks {
    pub weight: Weight,
    pub chunks: Vec<RankedChunk>,
    /// What `--ignore` left out.
    pub ignored_note: Option<String>,
}

#[derive(Serialize)]
pub struct RankedChunk {
    dimension: String,
    #[serde(flatten)]
    pos: ChunkPos,
    /// Of the weight that it was ranked by.
    value: u64,
    commonest: Option<String>,
    commonest_count: Option<u64>,
    /// Only in a job that encodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_bytes: Option<usize>,
    stored_bytes: usize,
    tile_entities: usize,
    teleport: Teleport,
}

impl RankedChunk {
    pub fn new(
        record: &ChunkRecord,
        weight: Weight,
        commonest: Option<(String, u64)>,
        teleport: Teleport,
    ) -> Self {
        let (commonest, commonest_count) = commonest.unzip();
        let is_encoded = !record.lengths.is_empty();
        Self {
            dimension: record.scanned.dimension.name().into(),
            pos: record.scanned.pos,
            value: weight.of(record),
            commonest,
            commonest_count,
            payload_bytes: if is_encoded { Some(record.payload_bytes) } else { None },
            stored_bytes: record.scanned.stored_bytes,
            tile_entities: record.load.unwrap_or_default().tile_entities,
            teleport,
        }
    }

    fn commonest_label(&self) -> String {
        match (&self.commonest, self.commonest_count) {
            (Some(id), Some(count)) => format!("{} {}", Grouped(count), excerpt(id)),
            _ => String::new(),
        }
    }
}

/// Which figures stand between a chunk's position and its `/tp` command.
#[derive(Clone, Copy)]
pub enum Figures {
    /// Its payload, its stored size and its tile entities.
    Sizes,
    /// The value that it was ranked by, and its commonest id.
    RankedValue,
}

impl TopChunks {
    pub fn table(&self, page: &mut Page, figures: Figures) {
        page.gap();
        if self.chunks.is_empty() {
            page.line(format_args!("There is no chunk to rank by {}.", heading(self.weight)));
        } else {
            page.table(self.columns(figures).table(&self.chunks));
        }
        if let Some(note) = &self.ignored_note {
            page.paragraph(note);
        }
        if self.chunks.iter().any(|chunk| chunk.teleport.harmful_chunk.is_some()) {
            page.paragraph(NOT_SAFE);
        }
        let teleports = self.chunks.iter().map(|chunk| chunk.teleport);
        let mut offered = teleports.filter(|teleport| teleport.harmful_chunk.is_none());
        if offered.clone().any(|teleport| teleport.y.is_none()) {
            page.paragraph("A `/tp` with `~` leads over the void, so be flying when you use it.");
        }
        if offered.any(|teleport| teleport.is_on_roof) {
            page.paragraph(
                "In the Nether, a `/tp` to y 128 or more leads onto the roof, above the bedrock.",
            );
        }
    }

    pub fn csv(&self, csv: &mut Csv, figures: Figures) {
        self.columns(figures).write_csv(csv, &self.chunks);
    }

    fn columns(&self, figures: Figures) -> Columns<'_, RankedChunk> {
        let position = Columns::<RankedChunk>::new()
            .text("dimension", "dimension", |chunk| chunk.dimension.clone())
            .chunk(|chunk| Some(chunk.pos));
        let format_value = |value| match self.weight {
            Weight::Inhabited => units::game_time(value),
            _ => Grouped(value).to_string(),
        };
        let value_heading = format!(">{}", heading(self.weight));
        let with_figures = match figures {
            Figures::Sizes => position
                .number("payload", "payload_bytes", |chunk| or_blank(chunk.payload_bytes))
                .number("stored", "stored_bytes", |chunk| chunk.stored_bytes)
                .number("tile entities", "tile_entities", |chunk| chunk.tile_entities),
            Figures::RankedValue => position
                .formatted(&value_heading, "value", |chunk| chunk.value, format_value)
                .table_only("commonest", RankedChunk::commonest_label)
                .csv_only("commonest", |chunk| or_blank(chunk.commonest.as_ref()))
                .csv_only("commonest_count", |chunk| or_blank(chunk.commonest_count)),
        };
        with_figures
            .table_only("go there", |chunk| chunk.teleport)
            .csv_only("x", |chunk| chunk.teleport.x)
            .csv_only("y", |chunk| or_blank(chunk.teleport.y))
            .csv_only("z", |chunk| chunk.teleport.z)
            .csv_only("safe", |chunk| chunk.teleport.harmful_chunk.is_none())
    }
}

impl Serialize for TopChunks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.chunks.serialize(serializer)
    }
}

fn heading(weight: Weight) -> &'static str {
    match weight {
        Weight::Payload => "payload bytes",
        Weight::Stored => "stored bytes",
        Weight::TileEntities => "tile entities",
        Weight::Entities => "entities",
        Weight::Items => "dropped items",
        Weight::Ticks => "pending ticks",
        Weight::Inhabited => "inhabited",
    }
}
