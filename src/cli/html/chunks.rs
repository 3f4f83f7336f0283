//! Every chunk's figures, packed as plain numbers so that a large world makes a small page.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Serialize, Serializer};

use crate::chunk::ChunkPos;
use crate::finding::Code;
use crate::jobs::ranking::{ChunkRecord, Weight};

/// Stands for a surface over the void, and for the shape of a chunk that cannot be read.
const NONE: i64 = -1;
/// How many numbers a chunk has before those of the weights.
const FIXED_NUMBERS: usize = 5;

#[derive(Serialize)]
pub struct Chunks {
    /// Per dimension, for each chunk: x, z, surface height, its index in `codes`, its index in
    /// `shapes`, and then a number for each of `weights`.
    numbers: Vec<Vec<i64>>,
    /// Each different list of the codes that concern a chunk.
    codes: Distinct<Vec<Code>>,
    /// Each different payload: its bytes, and each handler's. Most chunks share theirs with many.
    shapes: Distinct<(usize, Vec<usize>)>,
    #[serde(serialize_with = "by_name")]
    weights: Vec<Weight>,
}

impl Chunks {
    pub fn new(dimensions: usize, weights: &[Weight]) -> Self {
        Self {
            numbers: vec![Vec::new(); dimensions],
            codes: Distinct(HashMap::new()),
            shapes: Distinct(HashMap::new()),
            weights: weights.to_vec(),
        }
    }

    pub fn add(&mut self, record: &ChunkRecord, codes: impl Iterator<Item = Code>) {
        let ChunkRecord { scanned, .. } = record;
        let surface = record.load.and_then(|load| load.surface).map_or(NONE, i64::from);
        let codes = self.codes.index_of(codes.collect());
        let shape = match record.load {
            Some(_) => self.shapes.index_of((record.payload_bytes, record.lengths.to_vec())),
            None => NONE,
        };
        let numbers = &mut self.numbers[scanned.dimension_index];
        numbers.extend([scanned.pos.x.into(), scanned.pos.z.into(), surface, codes, shape]);
        let figure = |weight: &Weight| weight.of(record).try_into().unwrap_or(i64::MAX);
        numbers.extend(self.weights.iter().map(figure));
    }

    pub fn positions(&self, dimension_index: usize) -> impl Iterator<Item = ChunkPos> {
        let chunks = self.numbers[dimension_index].chunks(FIXED_NUMBERS + self.weights.len());
        chunks.map(|numbers| ChunkPos::new(numbers[0] as i32, numbers[1] as i32))
    }
}

fn by_name<S: Serializer>(weights: &[Weight], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(weights.iter().map(|weight| weight.name()))
}

/// Numbers values as they are first seen, and is written as the list of them in that order.
struct Distinct<T>(HashMap<T, i64>);

impl<T: Eq + Hash> Distinct<T> {
    fn index_of(&mut self, value: T) -> i64 {
        let next = self.0.len() as i64;
        *self.0.entry(value).or_insert(next)
    }
}

impl<T: Serialize> Serialize for Distinct<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut values: Vec<_> = self.0.iter().collect();
        values.sort_by_key(|&(_, index)| index);
        serializer.collect_seq(values.into_iter().map(|(value, _)| value))
    }
}
