//! Telling by their terrain whether two saves are of one world.
//!
//! Biomes come from the seed alone, and players cannot change them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::SaveInfo;
use crate::chunk::{Chunk, RegionPos};
use crate::region::{RecordReader, Region};
use crate::world::{Dimension, DimensionKind, is_saved_long_after, parse_chunk};

const SAMPLED_CHUNKS: usize = 128;
/// The sample is spread over many files, since some may have been generated anew.
const SAMPLED_CHUNKS_A_FILE: (usize, usize) = (4, 32);
/// A backup's copy of a file would have one of this many chunks, if it were of the same world.
const TELLING_CHUNKS: usize = 16;
/// Two seeds do not draw the same border between biomes through this many chunks.
const TELLING_BORDERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    Different,
    /// They have no readable chunk in common, and damage may be the reason.
    Unknown,
}

/// What some of the chunks that two dimensions both hold say about them.
#[derive(Default)]
pub(super) struct TerrainSample {
    compared: usize,
    /// Those that have the same biomes.
    alike: Vec<AlikeChunk>,
    /// Whether the backup lacks chunks that it would have if it were of this world.
    lacks_terrain: bool,
}

struct AlikeChunk {
    has_several_biomes: bool,
    our_last_update: i64,
    their_last_update: i64,
}

/// What is compared of a chunk.
struct Terrain {
    biomes: Vec<u16>,
    last_update: i64,
}

impl Terrain {
    fn of(chunk: &Chunk) -> Option<Self> {
        if chunk.biomes.bytes.is_none() && chunk.biomes.wide.is_none() {
            return None;
        }
        let biomes = (0..256).map(|column| chunk.biomes.get(column)).collect();
        Some(Self { biomes, last_update: chunk.last_update })
    }
}

impl TerrainSample {
    pub fn of(ours: &Dimension, theirs: &Dimension) -> Self {
        let their_regions = BTreeSet::from_iter(theirs.files.iter().map(|file| file.pos));
        let may_hold = |pos: Option<RegionPos>| {
            pos.is_none() || their_regions.contains(&None) || their_regions.contains(&pos)
        };
        let files = Vec::from_iter(ours.files.iter().filter(|file| may_hold(file.pos)));
        let (least, most) = SAMPLED_CHUNKS_A_FILE;
        let chunks_a_file = (SAMPLED_CHUNKS / files.len().max(1)).clamp(least, most);
        let mut records = RecordReader::new(Arc::default());
        let mut their_reader = theirs.reader();
        let mut sample = Self::default();
        let mut only_ours = 0;
        for file in &files {
            let enough = SAMPLED_CHUNKS.min(sample.compared + chunks_a_file);
            if sample.compared >= enough {
                break;
            }
            // The header may be the part that is damaged, and the records may be another file's.
            let Ok(region) = Region::open_unlisted(file) else { continue };
            for entry in region.candidates() {
                if sample.compared >= enough {
                    break;
                }
                let read = records.read_once(&region, entry, |record| {
                    let chunk = parse_chunk(record.nbt, None)?.chunk;
                    Ok(Terrain::of(&chunk).map(|terrain| (chunk.pos(), terrain)))
                });
                let Ok(Some((pos, own))) = read else { continue };
                match their_reader.visit(pos, &mut Vec::new(), |visit| Terrain::of(visit.chunk)) {
                    Ok(Some(Some(other))) => sample.add(&own, &other),
                    Ok(None) => only_ours += usize::from(their_regions.contains(&file.pos)),
                    _ => {}
                }
            }
        }
        // Two saves of one world both have at least the terrain around its spawn point.
        let are_apart = theirs.kind == DimensionKind::Overworld
            && theirs.world().is_some_and(|world| world.level_file().is_file())
            && !ours.files.is_empty()
            && !theirs.files.is_empty()
            && files.is_empty();
        sample.lacks_terrain = only_ours >= TELLING_CHUNKS || are_apart;
        sample
    }

    fn add(&mut self, ours: &Terrain, theirs: &Terrain) {
        self.compared += 1;
        if ours.biomes == theirs.biomes {
            self.alike.push(AlikeChunk {
                has_several_biomes: ours.biomes.iter().any(|biome| *biome != ours.biomes[0]),
                our_last_update: ours.last_update,
                their_last_update: theirs.last_update,
            });
        }
    }

    pub fn likeness(&self) -> Likeness {
        if 2 * self.alike.len() > self.compared {
            Likeness::Same
        } else if self.compared > 0 || self.lacks_terrain {
            Likeness::Different
        } else {
            Likeness::Unknown
        }
    }

    /// For two saves with different seeds: whether the terrain is the backup's, so that the world's
    /// `level.dat` has been made anew since. Equal biomes alone do not show that, since any two
    /// flat worlds have them.
    pub fn shows_reset(&self, ours: &SaveInfo, theirs: &SaveInfo) -> bool {
        let count =
            |test: &dyn Fn(&AlikeChunk) -> bool| self.alike.iter().filter(|it| test(it)).count();
        let are_most = |chunks: usize| 2 * chunks > self.alike.len();
        // Then it is the backup that was made after a reset.
        if are_most(count(&|chunk| is_saved_long_after(chunk.their_last_update, theirs.time)))
            && theirs.time < ours.time
        {
            return false;
        }
        let is_mostly_alike = self.likeness() == Likeness::Same;
        let borders = count(&|chunk| chunk.has_several_biomes);
        let has_same_borders = borders >= TELLING_BORDERS || (borders > 0 && is_mostly_alike);
        let long_after = count(&|chunk| is_saved_long_after(chunk.our_last_update, ours.time));
        let is_later_than_level = are_most(long_after);
        // Both have the chunk from one tick, which only the backup's clock has reached.
        let same_saves = count(&|chunk| {
            let tick = chunk.our_last_update;
            tick == chunk.their_last_update && ours.time < tick && tick <= theirs.time
        });
        let has_same_saves = are_most(same_saves) || (same_saves > 0 && is_later_than_level);
        (is_mostly_alike && has_same_saves)
            || (has_same_borders && (is_later_than_level || theirs.last_played <= ours.last_played))
    }
}
