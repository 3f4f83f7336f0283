//! Finding the chunks that can be deleted because players have hardly been near them.
//!
//! Deleting cannot be taken back by the game, so a chunk is kept whenever there is any doubt.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::{Finding, Findings};
use crate::store::Node;
use crate::support::Workers;
use crate::world::tickets::{loaded_by_tiles, readable_tickets};
use crate::world::{
    ChunkSet, Coverage, Dimension, Input, PlayerDimensions, SavedPlace, Visit, scan, spawn,
};

const SECTOR_BYTES: u64 = crate::region::SECTOR_BYTES as u64;

#[derive(Clone, Debug)]
pub struct PruneRules {
    /// A chunk that has been inhabited for this long is visited.
    pub ticks: u64,
    /// How many chunks to keep around each that is in use, or may be; at most a region's 32.
    pub margin: u8,
    /// Only these are listed. The whole input is read all the same, to find the chunks in use.
    pub only: Option<ChunkSet>,
}

pub struct Unvisited {
    /// Of all dimensions together.
    pub count: usize,
    pub bytes: u64,
    /// In the order of [`Input::dimensions`].
    pub dimensions: Vec<DimensionChunks>,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

#[derive(Default, Serialize)]
pub struct DimensionChunks {
    pub name: String,
    pub count: usize,
    pub bytes: u64,
    pub kept: Kept,
    #[serde(skip)]
    pub unvisited: Vec<UnvisitedChunk>,
    /// Whether any chunk has been inhabited for long enough, selected or not.
    #[serde(rename = "any_visited")]
    pub is_visited: bool,
    /// If so, any chunk may be a chunk loader's, and all are kept.
    #[serde(rename = "tickets_unreadable")]
    pub has_unreadable_tickets: bool,
}

#[derive(Clone, Copy)]
pub struct UnvisitedChunk {
    pub pos: ChunkPos,
    /// The height above the top block in its middle.
    pub surface: u16,
    pub inhabited_ticks: u64,
    /// The sectors that it takes in its region file.
    pub bytes: u64,
}

/// How many chunks are kept, each for the first of these reasons that applies.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Kept {
    pub visited: u64,
    /// Damaged, unreadable, with no inhabited time, or in a dimension with unreadable tickets.
    pub unknown: u64,
    /// Within the margin of those, of a player, a bed or a chunk loader, or of an unread region.
    pub margin: u64,
    pub spawn: u64,
}

/// What the scan has seen of one dimension.
#[derive(Default)]
struct Survey {
    candidates: Vec<UnvisitedChunk>,
    /// The chunks to keep a margin around.
    in_use: BTreeSet<ChunkPos>,
    regions_read: BTreeSet<RegionPos>,
    result: DimensionChunks,
}

pub fn find_unvisited(input: &Input, workers: &Workers, rules: &PruneRules) -> Unvisited {
    let is_selected = |pos| rules.only.as_ref().is_none_or(|only| only.contains(&pos));
    let mut findings = Findings::new(workers);
    let mut surveys: Vec<_> = input.dimensions().iter().map(|_| Survey::default()).collect();
    let visitor = || |visit: &Visit| (measure(visit), loaded_by_tiles(visit.chunk));
    let coverage = scan(input, workers, &mut findings, visitor, |scanned, seen, _| {
        let survey = &mut surveys[scanned.dimension_index];
        survey.regions_read.insert(RegionPos::of(scanned.pos));
        let is_sound = scanned.flags.iter().next().is_none();
        let (chunk, loaded) = seen.unwrap_or_default();
        survey.in_use.extend(loaded);
        match chunk {
            Some(chunk) if chunk.inhabited_ticks >= rules.ticks => {
                survey.result.is_visited = true;
                survey.result.kept.visited += u64::from(is_selected(scanned.pos));
            }
            Some(chunk) if is_sound => return survey.candidates.push(chunk),
            _ => survey.result.kept.unknown += u64::from(is_selected(scanned.pos)),
        }
        survey.in_use.insert(scanned.pos);
    });
    add_players(input, &mut surveys, &mut findings);

    let mut dimensions = Vec::new();
    for (dimension, mut survey) in input.dimensions().iter().zip(surveys) {
        let tickets = readable_tickets(dimension, &mut findings);
        survey.result.has_unreadable_tickets = tickets.is_none();
        survey.in_use.extend(tickets.iter().flatten().filter_map(|ticket| ticket.chunk));
        for region in unread_neighbours(dimension, &survey.regions_read) {
            survey.in_use.extend((0..1024).map(|slot| region.chunk(slot)));
        }
        let spawn = if dimension.id() == Some(0) { dimension.level().spawn } else { None };
        let mut result = DimensionChunks { name: dimension.name().into(), ..survey.result };
        for chunk in survey.candidates.into_iter().filter(|chunk| is_selected(chunk.pos)) {
            if result.has_unreadable_tickets {
                result.kept.unknown += 1;
            } else if is_within(&survey.in_use, chunk.pos, rules.margin.into()) {
                result.kept.margin += 1;
            } else if spawn.is_some_and(|spawn| spawn::stays_loaded(chunk.pos, spawn)) {
                result.kept.spawn += 1;
            } else {
                result.count += 1;
                result.bytes += chunk.bytes;
                result.unvisited.push(chunk);
            }
        }
        dimensions.push(result);
    }
    for world in input.worlds() {
        findings.extend(world.level_finding());
    }
    let count = dimensions.iter().map(|dimension| dimension.count).sum();
    let bytes = dimensions.iter().map(|dimension| dimension.bytes).sum();
    Unvisited { count, bytes, dimensions, findings: findings.finish(), coverage }
}

/// `None` if its inhabited time is not known.
fn measure(visit: &Visit) -> Option<UnvisitedChunk> {
    Some(UnvisitedChunk {
        inhabited_ticks: visit.chunk.nbt()?.integer("InhabitedTime")?.try_into().ok()?,
        pos: visit.pos(),
        surface: visit.chunk.surface().unwrap_or(0) as u16,
        bytes: u64::from(visit.record.entry.sector_count) * SECTOR_BYTES,
    })
}

/// A player who logged out at once after a teleport has added almost no time to those chunks, and
/// neither has one who slept there once.
fn add_players(input: &Input, surveys: &mut [Survey], findings: &mut Findings) {
    let dimensions = PlayerDimensions::new(input);
    for world in input.worlds() {
        for player in world.players(&world.level(), findings) {
            let places =
                player.read(|root| [vec![SavedPlace::of(root)], SavedPlace::beds_of(root)]);
            let places = places.map_err(|damage| findings.push(player.finding(&damage)));
            for place in places.into_iter().flatten().flatten() {
                let theirs = dimensions.index_of(world, &place);
                let is_modded = !(-1..=1).contains(&place.dimension_id);
                for (index, dimension) in input.dimensions().iter().enumerate() {
                    // A folder such as `MiddleEarth` does not tell its number, so it may be theirs.
                    let may_be_theirs = theirs.is_none() && dimension.id().is_none() && is_modded;
                    if theirs == Some(index) || may_be_theirs {
                        surveys[index].in_use.extend(place.chunk());
                    }
                }
            }
        }
    }
}

/// The region files beside those that were read, which hold more than a header and yet gave no
/// chunk: they are damaged, or were not part of the input. There may be a base at their edge.
fn unread_neighbours(dimension: &Dimension, read: &BTreeSet<RegionPos>) -> BTreeSet<RegionPos> {
    let mut neighbours = BTreeSet::new();
    for region in read {
        for x in region.x - 1..=region.x + 1 {
            neighbours.extend((region.z - 1..=region.z + 1).map(|z| RegionPos { x, z }));
        }
    }
    neighbours.retain(|region| {
        if read.contains(region) {
            return false;
        }
        let file = dimension.folder.join(format!("r.{}.{}.mca", region.x, region.z));
        match file.node() {
            Ok(Node::File { size_bytes }) => size_bytes != 2 * SECTOR_BYTES,
            _ => !file.is_missing(),
        }
    });
    neighbours
}

fn is_within(chunks: &BTreeSet<ChunkPos>, centre: ChunkPos, radius: i32) -> bool {
    let (north, south) = (centre.z.saturating_sub(radius), centre.z.saturating_add(radius));
    let mut columns = centre.x.saturating_sub(radius)..=centre.x.saturating_add(radius);
    columns
        .any(|x| chunks.range(ChunkPos::new(x, north)..=ChunkPos::new(x, south)).next().is_some())
}
