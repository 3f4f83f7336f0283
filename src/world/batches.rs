//! An input's chunks, cut into the runs that a scan's threads take.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Input, open_region};
use crate::finding::Finding;
use crate::region::{ChunkError, HeaderEntry, Region, RegionFile};

/// The game sends this many chunks together, and a run is a multiple of it so that they can be.
const GROUP_CHUNKS: usize = 5;
const BATCH_CHUNKS: usize = 12 * GROUP_CHUNKS;

pub(super) struct Task {
    pub dimension: usize,
    pub region: Arc<Region>,
    pub entry: HeaderEntry,
}

#[derive(Default)]
pub(super) struct Batch {
    pub tasks: Vec<Task>,
    /// Files that could not be opened.
    pub findings: Vec<Finding>,
    pub bytes_so_far: f64,
}

/// Opens region files as their chunks are needed. Batches run across files.
pub(super) struct Batches<'a> {
    input: &'a Input,
    files: VecDeque<(usize, &'a RegionFile)>,
    waiting: VecDeque<Task>,
    opened_bytes: f64,
    bytes_per_waiting_task: f64,
}

impl<'a> Batches<'a> {
    pub fn new(input: &'a Input) -> Self {
        let mut files = VecDeque::new();
        for (index, dimension) in input.dimensions().iter().enumerate() {
            for file in &dimension.files {
                let is_wanted = match (&input.only, file.pos) {
                    (Some(only), Some(region)) => only.touches(region),
                    _ => true,
                };
                if is_wanted {
                    files.push_back((index, file));
                }
            }
        }
        Self {
            input,
            files,
            waiting: VecDeque::new(),
            opened_bytes: 0.0,
            bytes_per_waiting_task: 0.0,
        }
    }

    fn open(&mut self, dimension: usize, file: &RegionFile) -> Result<(), ChunkError> {
        self.opened_bytes += file.size_bytes as f64;
        let region = Arc::new(open_region(file)?);
        for &entry in &region.entries {
            let is_wanted = match (&self.input.only, region.chunk_pos(entry)) {
                (None, _) => true,
                (Some(only), Some(pos)) => only.contains(&pos),
                (Some(only), None) => only.may_have_slot(entry.slot),
            };
            if is_wanted {
                self.waiting.push_back(Task { dimension, region: Arc::clone(&region), entry });
            }
        }
        self.bytes_per_waiting_task = file.size_bytes as f64 / self.waiting.len().max(1) as f64;
        Ok(())
    }
}

impl Iterator for Batches<'_> {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let mut batch = Batch::default();
        while batch.tasks.len() < BATCH_CHUNKS {
            // Each task holds its file open, so a batch ends with the first group that ends a file
            // or runs into another. It then holds at most five.
            let is_whole =
                !batch.tasks.is_empty() && batch.tasks.len().is_multiple_of(GROUP_CHUNKS);
            let next = self.waiting.front();
            if is_whole
                && !next.is_some_and(|next| Arc::ptr_eq(&next.region, &batch.tasks[0].region))
            {
                break;
            }
            if let Some(task) = self.waiting.pop_front() {
                batch.tasks.push(task);
            } else if let Some((index, file)) = self.files.pop_front() {
                if let Err(error) = self.open(index, file) {
                    batch.findings.push(error.finding(Some(self.input.dimensions()[index].name())));
                }
            } else {
                break;
            }
        }
        batch.bytes_so_far =
            self.opened_bytes - self.bytes_per_waiting_task * self.waiting.len() as f64;
        (!batch.tasks.is_empty() || !batch.findings.is_empty()).then_some(batch)
    }
}
