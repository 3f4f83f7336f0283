//! The positions of a diff, cut into the runs that its threads take.

use std::sync::Arc;

use super::Mode;
use super::names::SideNames;
use super::sources::Source;
use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::Finding;
use crate::world::{ChunkSet, Dimension};

const BATCH_CHUNKS: usize = 60;

/// One dimension of both sides.
pub(super) struct DimensionPair<'a> {
    pub sources: [Source<'a>; 2],
    pub name: &'a str,
    pub names: Arc<SideNames<'a>>,
}

pub(super) struct Batch<'a> {
    pub pair: Arc<DimensionPair<'a>>,
    /// All in one region.
    pub positions: Vec<ChunkPos>,
    /// The files that cannot be opened, which come before a pair's first chunk.
    pub unlisted: Vec<Finding>,
    /// How many pairs are done after it, with the share of the last.
    pub pairs_done: f64,
}

/// Each pair is listed when its turn comes. With `only`, just those chunks are taken.
pub(super) fn batches<'a>(
    pairs: Vec<[Source<'a>; 2]>,
    mode: Mode,
    only: Option<&'a ChunkSet>,
) -> impl Iterator<Item = Batch<'a>> {
    let mut last: Option<Arc<SideNames>> = None;
    pairs.into_iter().enumerate().flat_map(move |(index, sources)| {
        // The dimensions of a world follow each other, and share its names.
        last.take_if(|names| !names.is_for(sources));
        let names = Arc::clone(last.get_or_insert_with(|| Arc::new(SideNames::new(sources))));
        let has_slices = sources.iter().any(|source| matches!(source, Source::Slices(_)));
        let dimension = sources.iter().find_map(|source| source.dimension());
        let name = dimension.map_or(if has_slices { "slices" } else { "stream" }, Dimension::name);
        let pair = Arc::new(DimensionPair { sources, name, names });
        let listed = if mode == Mode::Verify { &sources[1..] } else { &sources[..] };
        let (positions, unlisted) = list(listed, name, only);

        let mut pairs_done = index as f64;
        let mut batches =
            vec![Batch { pair: Arc::clone(&pair), positions: Vec::new(), unlisted, pairs_done }];
        let regions = positions.chunk_by(|&a, &b| RegionPos::of(a) == RegionPos::of(b));
        for run in regions.flat_map(|of_region| of_region.chunks(BATCH_CHUNKS)) {
            pairs_done += run.len() as f64 / positions.len() as f64;
            let pair = Arc::clone(&pair);
            batches.push(Batch { pair, positions: run.into(), unlisted: Vec::new(), pairs_done });
        }
        batches
    })
}

/// The chunks of `sources`, file by file, and a finding for each file that cannot be opened.
fn list(
    sources: &[Source],
    dimension: &str,
    only: Option<&ChunkSet>,
) -> (Vec<ChunkPos>, Vec<Finding>) {
    let (mut positions, mut unlisted) = (Vec::new(), Vec::new());
    for found in sources.iter().flat_map(|source| source.positions()) {
        match found {
            Ok(pos) if only.is_none_or(|only| only.contains(&pos)) => positions.push(pos),
            Ok(_) => {}
            Err(error) => unlisted.push(error.finding(Some(dimension))),
        }
    }
    positions.sort_by_key(|&pos| (RegionPos::of(pos), pos.slot()));
    positions.dedup();
    (positions, unlisted)
}
