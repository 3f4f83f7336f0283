//! A tile entity on the block of another kind. The game keeps it, and the block's mod then crashes
//! as it casts it to its own class.
//!
//! No list says which tile entities belong on which blocks, so the rest of the world has to tell.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::chunk::{BlockId, BlockPos};
use crate::finding::{Code, Finding, Findings, Request};
use crate::nbt::decode_string;
use crate::support::words::excerpt;
use crate::world::{Dimension, ScannedChunk};

/// A pair that occurs more often than this is taken to be meant.
const MOST_MISMATCHED: usize = 2;
/// The block, and the tile entity too, must each be in so many other pairs.
const LEAST_OTHERS: u64 = 10;
/// Bounds the memory and the time that damaged data can take. Further pairs are not counted.
const MAX_PAIRS_A_CHUNK: usize = 256;
const MAX_PAIRS: usize = 1 << 16;

/// A block's id, and the id of the tile entity on it.
type Pair = (BlockId, SmallVec<[u8; 32]>);

/// How often a pair occurs, and its first places.
struct Occurrences<P> {
    count: u64,
    first: SmallVec<[P; MOST_MISMATCHED]>,
}

impl<P> Occurrences<P> {
    fn add(&mut self, count: u64, places: impl IntoIterator<Item = P>) {
        self.count += count;
        self.first.extend(places.into_iter().take(MOST_MISMATCHED - self.first.len()));
    }
}

/// The pairs of one chunk.
#[derive(Default)]
pub(super) struct TileKinds(Vec<(Pair, Occurrences<BlockPos>)>);

impl TileKinds {
    pub fn add(&mut self, block: BlockId, tile: &[u8], pos: BlockPos) {
        let known = self.0.iter_mut().find(|((id, name), _)| *id == block && **name == *tile);
        if let Some((_, occurrences)) = known {
            occurrences.add(1, [pos]);
        } else if self.0.len() < MAX_PAIRS_A_CHUNK {
            self.0.push(((block, tile.into()), Occurrences { count: 1, first: [pos][..].into() }));
        }
    }
}

/// The pairs of each world, by its folder. Two worlds may give one id to different blocks.
#[derive(Default)]
pub(super) struct TileKindTotals<'a>(BTreeMap<Option<&'a Path>, WorldPairs<'a>>);

type WorldPairs<'a> = FxHashMap<Pair, Occurrences<(&'a Dimension, BlockPos)>>;

impl<'a> TileKindTotals<'a> {
    pub fn record(&mut self, scanned: &ScannedChunk<'a>, kinds: TileKinds) {
        if kinds.0.is_empty() {
            return;
        }
        let dimension = scanned.dimension;
        let pairs = self.0.entry(dimension.world().map(|world| world.folder.path())).or_default();
        for (pair, Occurrences { count, first }) in kinds.0 {
            if pairs.len() < MAX_PAIRS || pairs.contains_key(&pair) {
                let new = || Occurrences { count: 0, first: SmallVec::new() };
                let places = first.into_iter().map(|pos| (dimension, pos));
                pairs.entry(pair).or_insert_with(new).add(count, places);
            }
        }
    }

    pub fn report(self, findings: &mut Findings) {
        for pairs in self.0.values() {
            let mut of_block = FxHashMap::<BlockId, u64>::default();
            let mut of_tile = FxHashMap::<&[u8], u64>::default();
            for ((block, tile), occurrences) in pairs {
                *of_block.entry(*block).or_default() += occurrences.count;
                *of_tile.entry(tile).or_default() += occurrences.count;
            }
            let mut mismatched = Vec::new();
            for (pair @ (block, tile), &Occurrences { count, ref first }) in pairs {
                let others = of_block[block].min(of_tile[&**tile]) - count;
                if count <= MOST_MISMATCHED as u64 && others >= LEAST_OTHERS {
                    mismatched.extend(first.iter().map(|&(dimension, pos)| (dimension, pos, pair)));
                }
            }
            mismatched.sort_by_key(|&(dimension, pos, _)| (dimension.name(), pos));
            findings.extend(mismatched.into_iter().map(|(at, pos, pair)| finding(at, pos, pair)));
        }
    }
}

fn finding(dimension: &Dimension, pos: BlockPos, (block, tile): &Pair) -> Finding {
    let message = "A tile entity is on a block that has another kind everywhere else in the world. \
                   The game keeps it, and a mod that expects its own kind there can crash. Break \
                   the block and place it again, or remove it.";
    let detail = format!(
        "{} on {}",
        excerpt(&decode_string(tile)),
        excerpt(&dimension.level().block_names().label(*block))
    );
    let place = dimension.place(Some(pos.chunk())).at_block(pos).with_detail(detail);
    Finding::new(Code::TileMismatched, message).at(place.mended_by(Request::RemoveBlock(pos)))
}
