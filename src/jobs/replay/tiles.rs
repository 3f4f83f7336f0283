//! The tile entities that send most, and which blocks they are.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::history::Origin;
use super::{Replay, ReplayReader, Spent};
use crate::chunk::{BlockNames, BlockPos};
use crate::protocol::TileDescription;
use crate::support::FileError;

/// With this many, the lighter half is forgotten. One of those that sends again starts from
/// nothing.
const MAX_TRACKED: usize = 100_000;
const LISTED: usize = 1000;

#[derive(Debug, Serialize)]
pub struct TileUse {
    #[serde(flatten)]
    pub pos: BlockPos,
    pub dimension: Option<i32>,
    #[serde(flatten)]
    pub spent: Spent,
    /// The `id` in its NBT, which not every description has.
    pub id: Option<String>,
    /// The name of its block, if the stream has that block.
    pub block: Option<String>,
    #[serde(skip)]
    origin: Option<Origin>,
}

#[derive(Default)]
pub(super) struct Tiles {
    pub total: Spent,
    tracked: FxHashMap<(Option<i32>, BlockPos), TileUse>,
}

impl Tiles {
    pub fn add(&mut self, tile: &TileDescription, dimension: Option<i32>, origin: Option<Origin>) {
        if self.tracked.len() == MAX_TRACKED {
            let kept = self.take_heaviest(MAX_TRACKED / 2);
            self.tracked.extend(kept.into_iter().map(|row| ((row.dimension, row.pos), row)));
        }
        let row = self.tracked.entry((dimension, tile.pos)).or_insert(TileUse {
            pos: tile.pos,
            dimension,
            spent: Spent::default(),
            id: None,
            block: None,
            origin,
        });
        row.spent.add(tile.wire_bytes as u64);
        row.origin = row.origin.max(origin);
        if let Some(id) = tile.id() {
            id.clone_into(row.id.get_or_insert_default());
        }
        self.total.add(tile.wire_bytes as u64);
    }

    pub fn finish(mut self, replay: &Replay) -> Result<Vec<TileUse>, FileError> {
        let mut rows = self.take_heaviest(LISTED);
        let vanilla = BlockNames::default();
        let names = replay.connection.block_names().unwrap_or(&vanilla);
        let mut by_packet = Vec::from_iter(&mut rows);
        by_packet.sort_by_key(|row| row.origin);
        let mut reader = ReplayReader::new(replay);
        for row in by_packet {
            let id = match row.origin {
                Some(Origin { id: Some(id), .. }) => id,
                Some(Origin { offset, .. }) => {
                    reader.rebuild(row.pos.chunk(), [offset])?.chunk.block(row.pos).id
                }
                None => continue,
            };
            row.block = Some(names.label(id).into());
        }
        Ok(rows)
    }

    fn take_heaviest(&mut self, most: usize) -> Vec<TileUse> {
        let mut rows = Vec::from_iter(self.tracked.drain().map(|(_, row)| row));
        rows.sort_unstable_by_key(|row| (Reverse(row.spent.bytes), row.dimension, row.pos));
        rows.truncate(most);
        rows
    }
}
