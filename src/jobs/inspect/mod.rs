//! What a world, a region file, a chunk or a block holds.

mod chunk;
mod player;
mod region;
mod world;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::finding::{Code, Finding, Level};

pub use chunk::{
    BlockCount, BlockInfo, ChunkInfo, ChunkSummary, ObjectInfo, inspect_block, inspect_chunk,
    with_chunk_nbt,
};
pub use player::{BackupRow, PlayerInfo, inspect_player};
pub use region::{RegionInfo, SlotInfo, for_each_nbt, inspect_region};
pub use world::{DimensionInfo, WorldInfo, WorldsInfo, inspect_worlds};

/// How many there are of one thing.
#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub name: String,
    pub count: u64,
    /// Their size as NBT, where they have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

/// Counts things by name; the heaviest or commonest first, and ties by name.
fn tally<N: Into<String> + Ord>(items: impl Iterator<Item = (N, Option<usize>)>) -> Vec<Tally> {
    let mut counts = BTreeMap::<N, (u64, Option<u64>)>::new();
    for (name, bytes) in items {
        let (count, total) = counts.entry(name).or_default();
        *count += 1;
        *total = bytes.map(|bytes| total.unwrap_or(0) + bytes as u64);
    }
    let mut rows: Vec<_> = counts
        .into_iter()
        .map(|(name, (count, bytes))| Tally { name: name.into(), count, bytes })
        .collect();
    rows.sort_by_key(|row| std::cmp::Reverse((row.bytes, row.count)));
    rows
}

/// A chunk of another game version is no error here, since its size and its NBT can be shown.
fn with_other_formats_as_notes(mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        if finding.code == Code::ChunkUnsupported {
            finding.level = Level::Note;
        }
    }
    findings
}
