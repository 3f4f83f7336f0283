//! What the chunks that are to be deleted hold. The first scan counts it, so that a large prune
//! does not have to inflate them all again.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::chunk::Counter;
use crate::jobs::repair::holdings::{Holdings, LostContents};
use crate::region::RegionFile;
use crate::support::lock;
use crate::world::Visit;

#[derive(Clone, Copy, Default)]
pub struct ChunkToDelete {
    pub holds: LostContents,
    pub inhabited_ticks: i64,
}

impl ChunkToDelete {
    pub fn of(visit: &Visit, counter: &mut Counter) -> Self {
        let holds = Holdings::of_chunk(visit.chunk, counter).total();
        Self { holds, inhabited_ticks: visit.chunk.inhabited_ticks }
    }
}

#[derive(Default)]
pub struct ChunksToDelete {
    counter: Mutex<Counter>,
    /// By file, each with its slot.
    files: Mutex<FxHashMap<PathBuf, Vec<(u16, ChunkToDelete)>>>,
}

impl ChunksToDelete {
    pub fn add(&self, visit: &Visit) {
        let chunk = ChunkToDelete::of(visit, &mut lock(&self.counter));
        let file = visit.region.location.path().to_owned();
        lock(&self.files).entry(file).or_default().push((visit.record.entry.slot, chunk));
    }

    /// Those of one file, by slot.
    pub fn take(&self, file: &RegionFile) -> BTreeMap<u16, ChunkToDelete> {
        lock(&self.files).remove(file.location.path()).into_iter().flatten().collect()
    }
}
