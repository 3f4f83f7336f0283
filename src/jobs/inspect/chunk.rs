//! One chunk, and one block.

use serde::Serialize;

use super::{Tally, tally};
use crate::chunk::{
    BlockFacts, BlockId, BlockNames, BlockPos, CELLS, ChunkObject, ChunkPos, EditError, Layout,
    Plane, Section,
};
use crate::finding::Finding;
use crate::jobs::JobError;
use crate::jobs::find::coordinates_or_nulls;
use crate::jobs::ledger::Measure;
use crate::nbt::{Compound, Snbt, TagWeight, weigh};
use crate::payload::{Payload, Registry, Request};
use crate::region::Damage;
use crate::support::commonest;
use crate::support::words::excerpt;
use crate::world::{Dimension, Sky, Visit};

const HEAVIEST_TAGS: usize = 12;
/// One for every cell of a chunk.
const MOST_PLACES: usize = 65_536;

#[derive(Debug, Serialize)]
pub struct ChunkInfo {
    pub dimension: String,
    #[serde(flatten)]
    pub pos: ChunkPos,
    pub file: String,
    pub compression: &'static str,
    pub sectors: u32,
    pub stored_bytes: usize,
    pub nbt_bytes: usize,
    pub timestamp: u32,
    /// Their bytes add up to `nbt_bytes`.
    pub tags: Vec<TagWeight>,
    /// `None` if its NBT is sound, but is not that of a chunk which we can read.
    #[serde(flatten)]
    pub contents: Option<ChunkSummary>,
}

#[derive(Debug, Serialize)]
pub struct ChunkSummary {
    pub layout: Layout,
    pub profile: &'static str,
    /// Of a full packet in that profile; `None` past the limit.
    pub payload_bytes: Option<usize>,
    pub populated: bool,
    pub sections: Vec<SectionInfo>,
    /// Without air.
    pub blocks: Vec<BlockCount>,
    pub biomes: Vec<BiomeCount>,
    /// The lowest and the highest column of the height map.
    pub height_range: [i32; 2],
    pub tile_entities: Vec<Tally>,
    pub entities: Vec<Tally>,
    /// By block.
    pub pending_ticks: Vec<Tally>,
    pub inhabited_ticks: i64,
    /// The first of each, in the order that they are stored.
    pub tile_entity_places: Vec<ObjectInfo>,
    pub entity_places: Vec<ObjectInfo>,
}

/// A tile entity or an entity.
#[derive(Debug, Serialize)]
pub struct ObjectInfo {
    pub id: String,
    /// `None` for an entity whose position is missing or not a number.
    #[serde(flatten, serialize_with = "coordinates_or_nulls")]
    pub pos: Option<BlockPos>,
    /// Without those of an entity's mount, which is listed after it.
    pub bytes: usize,
}

impl ObjectInfo {
    fn new(object: ChunkObject) -> Self {
        let pos = if object.has_position && object.is_finite() { Some(object.pos()) } else { None };
        Self { id: excerpt(&object.id()), pos, bytes: own_bytes(object) }
    }
}

fn own_bytes(object: ChunkObject) -> usize {
    let mount = object.with_mounts().nth(1);
    object.nbt.document_bytes() - mount.map_or(0, |mount| mount.nbt.document_bytes())
}

#[derive(Debug, Serialize)]
pub struct SectionInfo {
    pub y: u8,
    pub non_air: usize,
    pub random_ticks: usize,
    pub planes: Vec<Plane>,
    /// The least and the most.
    pub block_light: [u32; 2],
    pub sky_light: [u32; 2],
}

#[derive(Debug, Serialize)]
pub struct BlockCount {
    pub id: BlockId,
    pub name: String,
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct BiomeCount {
    pub id: u16,
    pub columns: u64,
}

#[derive(Debug, Serialize)]
pub struct BlockInfo {
    pub dimension: String,
    #[serde(flatten)]
    pub sky: Sky,
    #[serde(flatten)]
    pub pos: BlockPos,
    pub chunk: ChunkPos,
    pub name: Option<String>,
    pub id: BlockId,
    pub meta: u16,
    pub state_id: Option<u32>,
    /// The lights are `None` where no section is stored.
    pub block_light: Option<u8>,
    pub sky_light: Option<u8>,
    pub biome: u16,
    pub tile_entity: Option<TileInfo>,
    pub facts: Option<&'static BlockFacts>,
}

#[derive(Debug, Serialize)]
pub struct TileInfo {
    pub id: Option<String>,
    pub bytes: usize,
    pub snbt: String,
}

fn absent(dimension: &Dimension, pos: ChunkPos) -> JobError {
    JobError::Refused(format!(
        "chunk {pos} is not stored in {}: it has not been generated, or is in another \
         dimension or file",
        dimension.name()
    ))
}

/// `None` for a chunk that is not even NBT; the findings say why.
pub fn inspect_chunk(
    dimension: &Dimension,
    pos: ChunkPos,
    registry: &Registry,
) -> Result<(Option<ChunkInfo>, Vec<Finding>), JobError> {
    let (level, request) = (dimension.level(), Request::full(dimension.sky().has_sky));
    let mut findings = Vec::from_iter(level.finding.clone());
    let mut reader = dimension.reader();
    let contents = reader.visit(pos, &mut findings, |visit| {
        ChunkSummary::new(visit, level.block_names(), registry, request)
    });
    // Its size and its tags can be shown even if it cannot be read as a chunk.
    let info = reader.with_record(pos, |region, record| {
        Ok(ChunkInfo {
            dimension: dimension.name().into(),
            pos,
            file: region.location.to_string(),
            compression: record.storage(),
            sectors: region.sector_count(record.entry),
            stored_bytes: record.stored.len(),
            nbt_bytes: record.nbt.len(),
            timestamp: record.entry.timestamp,
            tags: weigh(Compound::parse(record.nbt)?, record.nbt.len(), HEAVIEST_TAGS),
            contents: None,
        })
    });
    let info = match info {
        Ok(Some(info)) => Some(ChunkInfo { contents: contents.ok().flatten(), ..info }),
        Ok(None) => return Err(absent(dimension, pos)),
        Err(_) => None,
    };
    Ok((info, super::with_other_formats_as_notes(findings)))
}

/// Lends the NBT of a chunk of any version to `use_root`.
pub fn with_chunk_nbt<T>(
    dimension: &Dimension,
    pos: ChunkPos,
    mut use_root: impl FnMut(Compound) -> T,
) -> Result<T, JobError> {
    let outcome = dimension
        .reader()
        .with_record(pos, |_, record| Ok::<_, Damage>(use_root(Compound::parse(record.nbt)?)))?;
    outcome.ok_or_else(|| absent(dimension, pos))
}

/// With `fold`, the long arrays of its tile entity are cut short.
pub fn inspect_block(
    dimension: &Dimension,
    pos: BlockPos,
    fold: bool,
) -> Result<(BlockInfo, Vec<Finding>), JobError> {
    if !pos.is_in_world() {
        return Err(EditError::OutsideWorld(pos.y).into());
    }
    let (level, sky) = (dimension.level(), dimension.sky());
    let mut findings = Vec::from_iter(level.finding.clone());
    let info =
        dimension.reader().visit(pos.chunk(), &mut findings, |&Visit { chunk, .. }| {
            let block = chunk.block(pos);
            BlockInfo {
                dimension: dimension.name().into(),
                sky,
                pos,
                chunk: pos.chunk(),
                name: level.block_names().name(block.id).map(String::from),
                id: block.id,
                meta: block.meta,
                state_id: block.state_id(),
                block_light: chunk.block_light(pos),
                sky_light: chunk.sky_light(pos),
                biome: chunk.biome(pos),
                tile_entity: chunk.tile_entity(pos).map(|root| TileInfo {
                    id: root.string("id").map(String::from),
                    bytes: root.document_bytes(),
                    snbt: Snbt::new(root, fold).to_string(),
                }),
                facts: level.block_names().facts(block.id),
            }
        })?;
    Ok((info.ok_or_else(|| absent(dimension, pos.chunk()))?, findings))
}

impl ChunkSummary {
    fn new(visit: &Visit, names: &BlockNames, registry: &Registry, request: Request) -> Self {
        let chunk = visit.chunk;
        let measure = Measure::of_visit(registry, visit, request, &mut Payload::default());
        let ids = chunk.sections().flat_map(|(_, section)| section.ids());
        let blocks = commonest(ids.filter(|&id| id != BlockId::AIR))
            .map(|(id, count)| BlockCount { id, name: names.label(id).into(), count });
        let biomes = commonest((0..256).map(|column| chunk.biomes.get(column)));
        let ticked_block =
            |tick: ChunkObject| tick.block.map_or("(no id)".into(), |id| names.label(id));
        let entity_places = chunk.entities_with_mounts().take(MOST_PLACES).map(ObjectInfo::new);
        let by_id = |object: ChunkObject| (excerpt(&object.id()), Some(own_bytes(object)));
        Self {
            layout: chunk.layout(),
            profile: registry.profile().name(),
            payload_bytes: measure.ok().map(|measure| measure.total_bytes),
            populated: chunk.is_populated(),
            sections: chunk.sections().map(|(y, section)| SectionInfo::new(y, section)).collect(),
            blocks: blocks.collect(),
            biomes: biomes.map(|(id, columns)| BiomeCount { id, columns }).collect(),
            height_range: range(chunk.height_map().into_iter()),
            tile_entities: tally(chunk.tiles().map(by_id)),
            entities: tally(chunk.entities_with_mounts().map(by_id)),
            pending_ticks: tally(chunk.pending_ticks().map(|tick| (ticked_block(tick), None))),
            inhabited_ticks: chunk.inhabited_ticks,
            tile_entity_places: chunk.tiles().take(MOST_PLACES).map(ObjectInfo::new).collect(),
            entity_places: entity_places.collect(),
        }
    }
}

impl SectionInfo {
    fn new(y: u8, section: &Section) -> Self {
        let light = |plane| range((0..CELLS).map(|index| section.cell(plane, index)));
        Self {
            y,
            non_air: section.non_air_count(),
            random_ticks: section.random_tick_count(),
            planes: section.planes().collect(),
            block_light: light(Plane::BlockLight),
            sky_light: light(Plane::SkyLight),
        }
    }
}

fn range<T: Ord + Default>(values: impl Iterator<Item = T> + Clone) -> [T; 2] {
    [values.clone().min(), values.max()].map(Option::unwrap_or_default)
}
