//! An input's chunks, cut into the runs that a scan's threads take.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Dimension, Input, open_region};
use crate::finding::Finding;
use crate::region::{HeaderEntry, RecordReader, Region, RegionFile};

/// The game sends this many chunks in one packet. A batch is a multiple of it, so that one thread
/// has all the chunks of a packet.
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
    /// About whole files.
    pub findings: Vec<Finding>,
    /// How many files could not be opened.
    pub failed: u64,
    pub bytes_so_far: f64,
}

/// Looks at a region file as a whole, when it is opened.
pub(super) type RegionCheck = fn(&Dimension, &Region, &mut RecordReader, &mut Vec<Finding>);

/// Opens region files as their chunks are needed. Batches run across files.
pub(super) struct Batches<'a> {
    input: &'a Input,
    check_region: RegionCheck,
    /// For `check_region`.
    records: RecordReader,
    files: VecDeque<(usize, &'a Dimension, &'a RegionFile)>,
    waiting: VecDeque<Task>,
    opened_bytes: f64,
    bytes_per_waiting_task: f64,
}

impl<'a> Batches<'a> {
    pub fn new(input: &'a Input, check_region: RegionCheck, records: RecordReader) -> Self {
        let mut files = VecDeque::new();
        for (index, dimension) in input.dimensions().iter().enumerate() {
            for file in &dimension.files {
                let is_wanted = match (&input.only, file.pos) {
                    (Some(only), Some(region)) => only.touches(region),
                    _ => true,
                };
                if is_wanted {
                    files.push_back((index, dimension, file));
                }
            }
        }
        Self {
            input,
            check_region,
            records,
            files,
            waiting: VecDeque::new(),
            opened_bytes: 0.0,
            bytes_per_waiting_task: 0.0,
        }
    }

    fn add_tasks(&mut self, dimension: usize, region: Region) {
        let region = Arc::new(region);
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
        self.bytes_per_waiting_task = region.size_bytes as f64 / self.waiting.len().max(1) as f64;
    }
}

impl Iterator for Batches<'_> {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let mut batch = Batch::default();
        while batch.tasks.len() < BATCH_CHUNKS {
            // Each task keeps its file open. To keep at most five open, a batch ends after the
            // first whole group of five that is not followed by more of the batch's first file.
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
            } else if let Some((index, dimension, file)) = self.files.pop_front() {
                self.opened_bytes += file.size_bytes as f64;
                match open_region(file) {
                    Ok(region) => {
                        (self.check_region)(
                            dimension,
                            &region,
                            &mut self.records,
                            &mut batch.findings,
                        );
                        self.add_tasks(index, region);
                    }
                    Err(error) => {
                        batch.findings.push(error.finding(Some(dimension.name())));
                        batch.failed += 1;
                    }
                }
            } else {
                break;
            }
        }
        batch.bytes_so_far =
            self.opened_bytes - self.bytes_per_waiting_task * self.waiting.len() as f64;
        if batch.tasks.is_empty() && batch.findings.is_empty() { None } else { Some(batch) }
    }
}
