//! Whether a modded block is solid, going by the light that the game saved inside it.
//!
//! A save does not say which blocks are opaque cubes, but light enters only those that are not.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Side, Solidity};
use crate::chunk::{BlockId, BlockPos, Chunk, ChunkPos, RegionPos};
use crate::finding::{Finding, Findings, Level};
use crate::support::lock;
use crate::world::Dimension;

/// How far a survey looks, in chunks along each axis.
const RADIUS: i32 = 8;
/// It reads no further chunk for a block of which it has this many cells.
const ENOUGH_CELLS: u32 = 64;
/// Water and ice take 3 from the light, so this much would still show inside them.
const BRIGHT: u8 = 6;

/// Looks for evidence in a dimension's stored light. Any number of threads can share it.
#[derive(Debug)]
pub struct LightSurvey<'d> {
    dimension: &'d Dimension,
    known: Mutex<FxHashMap<BlockId, Evidence>>,
    findings: Mutex<Findings>,
}

/// The cells of one block that have a brightly lit neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// How many of them the light has entered.
    pub lit: u32,
    /// How many are dark inside.
    pub dark: u32,
}

impl Evidence {
    /// What the block probably is; `None` without a single cell to go by.
    ///
    /// Stairs, slabs and farmland are dark inside and yet soft, so `Solid` is less certain.
    pub fn likely(self) -> Option<Solidity> {
        // A few lit cells prove nothing: a world generator or a frame can place a solid block
        // without updating the light in its cell.
        if self.lit > self.dark {
            Some(Solidity::Soft)
        } else if self.dark > 0 {
            Some(Solidity::Solid)
        } else {
            None
        }
    }

    /// `lit` and `dark` together.
    pub fn cells(self) -> u32 {
        self.lit + self.dark
    }

    fn add(&mut self, light_inside: u8) {
        if light_inside > 0 {
            self.lit += 1;
        } else {
            self.dark += 1;
        }
    }
}

impl<'d> LightSurvey<'d> {
    /// Reads nothing until it is asked.
    pub fn new(dimension: &'d Dimension) -> Self {
        Self { dimension, known: Mutex::default(), findings: Mutex::new(Findings::unbounded()) }
    }

    /// The evidence for each of `ids`, from the chunks within 8 of `near`, the nearest first. What
    /// is found for a block is kept, and given again wherever it is asked for next.
    pub fn evidence(&self, ids: &[BlockId], near: ChunkPos) -> Vec<Evidence> {
        let mut known = lock(&self.known);
        let is_open = |id: &&BlockId| known.get(id).is_none_or(|found| found.cells() == 0);
        let mut open = ids.iter().filter(is_open).map(|&id| (id, Sample::default())).collect();
        self.gather(&mut open, near);
        known.extend(open.into_iter().map(|(id, sample)| (id, sample.evidence())));
        ids.iter().map(|id| known[id]).collect()
    }

    /// What is wrong with the chunks that it read. Each is a note, as it only shrinks the sample.
    pub fn findings(&self) -> Vec<Finding> {
        let findings = lock(&self.findings).clone().finish();
        findings.into_iter().map(|finding| finding.with_level(Level::Note)).collect()
    }

    fn gather(&self, open: &mut FxHashMap<BlockId, Sample>, near: ChunkPos) {
        let wants_more = |sample: &Sample| sample.evidence().cells() < ENOUGH_CELLS;
        let (mut reader, mut findings) = (self.dimension.reader(), Vec::new());
        for pos in outwards(near) {
            if !open.values().any(wants_more) {
                break;
            }
            // An unreadable chunk is already in `findings`.
            let _ = reader.visit(pos, &mut findings, |visit| {
                for (&id, sample) in &mut *open {
                    if visit.chunk.light_populated && wants_more(sample) {
                        for pos in visit.chunk.places_of(id) {
                            sample.add(visit.chunk, pos);
                        }
                    }
                }
            });
        }
        lock(&self.findings).extend_once(findings);
    }
}

/// Ring by ring, and within a ring region by region, since opening one in a zip inflates it.
fn outwards(centre: ChunkPos) -> Vec<ChunkPos> {
    let span = |middle: i32| middle.saturating_sub(RADIUS)..=middle.saturating_add(RADIUS);
    let square = span(centre.x).flat_map(|x| span(centre.z).map(move |z| ChunkPos::new(x, z)));
    let mut chunks = Vec::from_iter(square);
    chunks.sort_by_key(|&pos| (pos.distance_to(centre), RegionPos::of(pos)));
    chunks
}

/// The cells of one block that have been seen so far.
#[derive(Default)]
struct Sample {
    by_sky_light: Evidence,
    /// Of those that the sky does not reach.
    by_block_light: Evidence,
    /// A lamp holds its own light, solid or not, so block light says nothing of it.
    is_lamp: bool,
}

impl Sample {
    fn add(&mut self, chunk: &Chunk, pos: BlockPos) {
        let (inside, outside) = light_around(pos, |cell| chunk.sky_light(cell));
        if outside >= BRIGHT {
            return self.by_sky_light.add(inside);
        }
        let (inside, outside) = light_around(pos, |cell| chunk.block_light(cell));
        if inside < outside && outside >= BRIGHT {
            self.by_block_light.add(inside);
        }
        // A cell as bright as all its neighbours is a lamp, unless the next chunk lights it.
        let is_at_edge = Side::ALL.iter().any(|side| side.of(pos).chunk() != pos.chunk());
        self.is_lamp |= inside > 0 && inside >= outside && !is_at_edge;
    }

    fn evidence(&self) -> Evidence {
        let (sky, block) = (self.by_sky_light, self.by_block_light);
        if self.is_lamp {
            sky
        } else {
            Evidence { lit: sky.lit + block.lit, dark: sky.dark + block.dark }
        }
    }
}

/// The light in a cell, and in the brightest of its neighbours in the same chunk.
fn light_around(pos: BlockPos, light: impl Fn(BlockPos) -> Option<u8>) -> (u8, u8) {
    let neighbours = Side::ALL.into_iter().map(|side| side.of(pos));
    let outside = neighbours.filter(|next| next.chunk() == pos.chunk()).filter_map(&light).max();
    (light(pos).unwrap_or(0), outside.unwrap_or(0))
}
