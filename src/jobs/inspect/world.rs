//! Worlds and their dimensions.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Tally, tally};
use crate::chunk::{BlockPos, Layout};
use crate::finding::{Finding, Findings};
use crate::region::Region;
use crate::support::Workers;
use crate::world::tickets::tickets_or_finding;
use crate::world::{Input, Mod, Sky, VISIT_TICKS, Visit, scan};

#[derive(Debug, Serialize)]
pub struct WorldsInfo {
    /// How many the files hold, readable or not.
    pub chunks: u64,
    pub size_bytes: u64,
    pub worlds: Vec<WorldInfo>,
    pub dimensions: Vec<DimensionInfo>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct WorldInfo {
    pub path: String,
    pub name: Option<String>,
    pub game_version: Option<String>,
    pub spawn: Option<BlockPos>,
    /// How many blocks its id map names; `None` without one.
    pub block_names: Option<usize>,
    pub mods: Vec<Mod>,
}

#[derive(Debug, Serialize)]
pub struct DimensionInfo {
    pub name: String,
    #[serde(flatten)]
    pub sky: Sky,
    pub regions: usize,
    pub chunks: u64,
    pub size_bytes: u64,
    /// How many chunks with sections have each layout.
    pub layouts: BTreeMap<Layout, u64>,
    /// Readable chunks without sections, which look alike in every layout.
    pub void_chunks: u64,
    pub tile_entities: u64,
    pub entities: u64,
    /// Those near which players have spent less than a minute.
    pub hardly_visited_chunks: u64,
    /// Chunk-loader tickets, by mod.
    pub tickets: Vec<Tally>,
}

pub fn inspect_worlds(input: &Input, workers: &Workers) -> WorldsInfo {
    let mut findings = Findings::new(workers);
    let mut dimensions = Vec::new();
    for dimension in input.dimensions() {
        let tickets = tickets_or_finding(dimension, &mut findings);
        // The scan reports the files that cannot be opened.
        let regions = dimension.files.iter().flat_map(Region::open);
        dimensions.push(DimensionInfo {
            name: dimension.name().into(),
            sky: dimension.sky(),
            regions: dimension.files.len(),
            chunks: regions.map(|region| region.entries.len() as u64).sum(),
            size_bytes: dimension.files.iter().map(|file| file.size_bytes).sum(),
            layouts: BTreeMap::new(),
            void_chunks: 0,
            tile_entities: 0,
            entities: 0,
            hardly_visited_chunks: 0,
            tickets: tally(tickets.into_iter().map(|ticket| (ticket.mod_id, None))),
        });
    }
    let visitor = || {
        |&Visit { chunk, .. }: &Visit| {
            let layout = if chunk.mask().is_empty() { None } else { Some(chunk.layout()) };
            let entities = chunk.entities_with_mounts().count();
            (layout, chunk.tile_entities.len, entities, chunk.inhabited_ticks)
        }
    };
    scan(input, workers, &mut findings, visitor, |scanned, seen, _| {
        if let Some((layout, tile_entities, entities, inhabited_ticks)) = seen {
            let info = &mut dimensions[scanned.dimension_index];
            match layout {
                Some(layout) => *info.layouts.entry(layout).or_default() += 1,
                None => info.void_chunks += 1,
            }
            info.tile_entities += tile_entities as u64;
            info.entities += entities as u64;
            info.hardly_visited_chunks += u64::from(inhabited_ticks < VISIT_TICKS);
        }
    });
    let worlds = input.worlds().map(|world| {
        let level = world.level();
        let names = level.block_names();
        findings.extend(level.finding.clone());
        WorldInfo {
            path: world.folder.to_string(),
            name: level.name.clone(),
            game_version: level.game_version.clone(),
            spawn: level.spawn,
            block_names: if level.has_id_map { Some(names.iter().count()) } else { None },
            mods: level.mods.clone(),
        }
    });
    WorldsInfo {
        chunks: dimensions.iter().map(|info| info.chunks).sum(),
        size_bytes: dimensions.iter().map(|info| info.size_bytes).sum(),
        worlds: worlds.collect(),
        dimensions,
        findings: super::with_other_formats_as_notes(findings.finish()),
    }
}
