//! The heaviest chunks of an audit, kept in bounded memory.

use std::cmp::Reverse;

use super::ChunkRecord;

/// What makes a chunk heavy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Payload,
    Stored,
    TileEntities,
}

#[derive(Debug)]
pub struct Ranking {
    weight: Weight,
    most: usize,
    records: Vec<ChunkRecord>,
}

impl Ranking {
    pub fn new(weight: Weight, most: usize) -> Self {
        Self { weight, most, records: Vec::new() }
    }

    pub fn add(&mut self, record: &ChunkRecord) {
        if !record.lengths.is_empty() {
            self.records.push(record.clone());
        }
        if self.records.len() > self.most.saturating_mul(2).max(256) {
            self.trim();
        }
    }

    /// The heaviest first; ties in the order of dimension and position.
    pub fn finish(mut self) -> Vec<ChunkRecord> {
        self.trim();
        self.records
    }

    fn trim(&mut self) {
        self.records.sort_by_key(|record| {
            let weight = match self.weight {
                Weight::Payload => record.payload_bytes,
                Weight::Stored => record.site.stored_bytes,
                Weight::TileEntities => record.tile_entities,
            };
            (Reverse(weight), record.site.dimension, record.site.pos)
        });
        self.records.truncate(self.most);
    }
}
