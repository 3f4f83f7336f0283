//! The scan: every chunk of an input, read on all threads and delivered in order.
//!
//! It reports what is wrong with files and chunks, so that a job only has to look at good ones.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::{Dimension, Input, Parsed, parse_chunk};
use crate::chunk::{Chunk, ChunkPos, RegionPos};
use crate::finding::{Code, CodeSet, Finding, Findings, Place};
use crate::region::{ChunkError, Entry, Fault, RecordReader, Region};
use crate::support::Workers;
use crate::support::compress::REUSED_BYTES;

/// Chunks in one job. A multiple of five, so that bulk packets come out full.
const BATCH_CHUNKS: usize = 60;

/// Where a chunk is, and how it is stored.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// Its index in [`Input::dimensions`].
    pub dimension: usize,
    pub pos: ChunkPos,
    /// Compressed; 0 for a chunk that cannot be read.
    pub stored_bytes: usize,
    /// The findings that concern it.
    pub flags: CodeSet,
}

/// A chunk that was read.
pub(crate) struct Visit<'a> {
    pub dimension: &'a Dimension,
    pub site: Site,
    pub chunk: &'a Chunk<'a>,
    pub nbt: &'a [u8],
    pub has_sky: bool,
}

/// One thread's part of a job.
pub(crate) trait Visitor {
    type Output: Send;

    fn visit(&mut self, found: &Visit) -> Self::Output;

    /// Called after a run of consecutive chunks, with the output for the last of them.
    fn end_batch(&mut self, _last: &mut Self::Output) {}
}

impl<T: Send, F: FnMut(&Visit) -> T> Visitor for F {
    type Output = T;

    fn visit(&mut self, found: &Visit) -> T {
        self(found)
    }
}

/// How much of an input could be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub read: u64,
    /// Chunks, whole files and folders that could not be read, and chunks asked for in vain.
    pub failed: u64,
}

impl Coverage {
    /// Whether there was something to read, and none of it could be.
    pub fn is_unreadable(self) -> bool {
        self.read == 0 && self.failed > 0
    }
}

/// Visits every chunk. `sink` gets each site in order, with the output unless it was unreadable.
pub(crate) fn scan<V: Visitor, E>(
    input: &Input,
    workers: &Workers,
    findings: &mut Findings,
    visitor: impl Fn() -> V + Sync,
    mut sink: impl FnMut(Site, Option<V::Output>) -> Result<(), E>,
) -> Result<Coverage, E> {
    let mut coverage = Coverage { read: 0, failed: input.errors.len() as u64 };
    findings.extend(input.errors.iter().map(|error| error.finding(None)));
    let mut missing = input.only.clone().unwrap_or_default();
    let total_bytes: u64 =
        input.dimensions().iter().flat_map(|d| &d.files).map(|file| file.size_bytes).sum();
    let turn = input.dimensions().first().map(|first| Arc::clone(&first.turn)).unwrap_or_default();

    let hire = || {
        let reader = RecordReader::new(Arc::clone(&turn));
        let mut worker = Worker { input, reader, visitor: visitor(), new_visitor: &visitor };
        move |batch| worker.read_batch(batch)
    };
    workers.run(Batches::new(input), hire, |done| {
        coverage.failed += done.failed;
        findings.extend(done.findings);
        for (site, output) in done.chunks {
            coverage.read += u64::from(output.is_some());
            missing.remove(&site.pos);
            sink(site, output)?;
        }
        workers.report(done.bytes_so_far, total_bytes as f64);
        Ok(())
    })?;

    for pos in missing {
        coverage.failed += 1;
        let message = "A chunk that was asked for is not stored: it has not been generated, or is in another \
                       dimension. Chunk coordinates are block coordinates divided by 16.";
        findings.push(
            Finding::new(Code::ChunkAbsent, message)
                .at(Place { chunk: Some(pos), ..Place::default() }),
        );
    }
    Ok(coverage)
}

struct Task {
    dimension: usize,
    region: Arc<Region>,
    entry: Entry,
    overlaps: Option<Entry>,
}

#[derive(Default)]
struct Batch {
    tasks: Vec<Task>,
    /// Files that could not be opened.
    findings: Vec<Finding>,
    bytes_so_far: f64,
}

struct Done<T> {
    chunks: Vec<(Site, Option<T>)>,
    findings: Vec<Finding>,
    failed: u64,
    bytes_so_far: f64,
}

/// Opens region files as their chunks are needed. Batches run across files.
struct Batches<'a> {
    input: &'a Input,
    files: VecDeque<(usize, usize)>,
    waiting: VecDeque<Task>,
    opened_bytes: f64,
    bytes_per_waiting_task: f64,
}

impl<'a> Batches<'a> {
    fn new(input: &'a Input) -> Self {
        let regions: Option<BTreeSet<_>> =
            input.only.as_ref().map(|only| only.iter().map(|&pos| RegionPos::of(pos)).collect());
        let mut files = VecDeque::new();
        for (index, dimension) in input.dimensions().iter().enumerate() {
            for (number, file) in dimension.files.iter().enumerate() {
                if regions.as_ref().zip(file.pos).is_none_or(|(wanted, pos)| wanted.contains(&pos))
                {
                    files.push_back((index, number));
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

    fn open(&mut self, index: usize, file: usize) -> Result<(), ChunkError> {
        let file = &self.input.dimensions()[index].files[file];
        self.opened_bytes += file.size_bytes as f64;
        let region = Arc::new(Region::open(file)?);
        let pairs = region.overlaps();
        for &entry in &region.entries {
            if self
                .input
                .only
                .as_ref()
                .zip(region.chunk_pos(entry))
                .is_none_or(|(only, pos)| only.contains(&pos))
            {
                let pair = pairs.iter().find(|pair| pair.contains(&entry));
                let overlaps =
                    pair.map(|&[first, second]| if first == entry { second } else { first });
                self.waiting.push_back(Task {
                    dimension: index,
                    region: Arc::clone(&region),
                    entry,
                    overlaps,
                });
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
        let mut opened = 0;
        // Each task holds its file open, so a run of tiny files ends a batch early.
        while batch.tasks.len() < BATCH_CHUNKS
            && (opened < 4 || !batch.tasks.len().is_multiple_of(5))
        {
            if let Some(task) = self.waiting.pop_front() {
                batch.tasks.push(task);
            } else if let Some((index, file)) = self.files.pop_front() {
                if let Err(error) = self.open(index, file) {
                    batch.findings.push(error.finding(Some(self.input.dimensions()[index].name())));
                }
                opened += usize::from(!self.waiting.is_empty());
            } else {
                break;
            }
        }
        batch.bytes_so_far =
            self.opened_bytes - self.bytes_per_waiting_task * self.waiting.len() as f64;
        (!batch.tasks.is_empty() || !batch.findings.is_empty()).then_some(batch)
    }
}

/// What one thread keeps.
struct Worker<'a, V> {
    input: &'a Input,
    reader: RecordReader,
    visitor: V,
    new_visitor: &'a dyn Fn() -> V,
}

impl<V: Visitor> Worker<'_, V> {
    fn read_batch(&mut self, Batch { tasks, findings, bytes_so_far }: Batch) -> Done<V::Output> {
        let (chunks, failed) = (Vec::with_capacity(tasks.len()), findings.len() as u64);
        let mut done = Done { chunks, findings, failed, bytes_so_far };
        tasks.iter().for_each(|task| self.read(task, &mut done));
        if let Some(last) = done.chunks.iter_mut().rev().find_map(|(_, output)| output.as_mut()) {
            self.visitor.end_batch(last);
        }
        done
    }

    fn read(&mut self, task: &Task, done: &mut Done<V::Output>) {
        let Self { input, reader, visitor, new_visitor } = self;
        let dimension = &input.dimensions()[task.dimension];
        let has_sky = dimension.sky().has_sky;
        let slot_pos = task.region.chunk_pos(task.entry);
        let site = |pos, stored_bytes, findings: &[Finding]| {
            let mut flags = CodeSet::default();
            findings.iter().for_each(|finding| flags.insert(finding.code));
            Site { dimension: task.dimension, pos, stored_bytes, flags }
        };
        let outcome = reader.read(&task.region, task.entry, |record| {
            let parsed = parse_chunk(record.nbt, slot_pos)?;
            let pos = parsed.chunk.pos();
            if parsed.own_pos != Some(pos) && task.region.rewritten(record.entry).is_some() {
                return Err(Fault::Io("the file is being rewritten".into()));
            }
            if input.only.as_ref().is_none_or(|only| only.contains(&pos)) {
                let findings = task.oddities(dimension, Some(&parsed));
                let site = site(pos, record.stored_bytes, &findings);
                let found =
                    Visit { dimension, site, chunk: &parsed.chunk, nbt: record.nbt, has_sky };
                let mut output = visitor.visit(&found);
                // Its buffers must not stay as large as this chunk made them.
                if record.nbt.len() > REUSED_BYTES {
                    std::mem::replace(visitor, new_visitor()).end_batch(&mut output);
                }
                done.chunks.push((site, Some(output)));
                done.findings.extend(findings);
            }
            Ok(())
        });
        let is_wanted = || {
            input
                .only
                .as_ref()
                .is_none_or(|only| only.iter().any(|pos| pos.slot() == task.entry.slot))
        };
        if let Err(error) = outcome
            && is_wanted()
        {
            let mut findings = task.oddities(dimension, None);
            findings.push(error.finding(Some(dimension.name())));
            done.chunks.extend(slot_pos.map(|pos| (site(pos, 0, &findings), None)));
            done.findings.extend(findings);
            done.failed += 1;
        }
    }
}

impl Task {
    fn oddities(&self, dimension: &Dimension, parsed: Option<&Parsed>) -> Vec<Finding> {
        let pos = parsed.map(|parsed| parsed.chunk.pos()).or(self.region.chunk_pos(self.entry));
        let mut findings = Vec::new();
        let mut add = |code, message: &str, detail: String| {
            let place = Place {
                file: Some(self.region.path.display().to_string()),
                ..dimension.place(pos)
            };
            findings.push(Finding::new(code, message).at(place.with_detail(detail)));
        };
        if let Some(other) = self.overlaps {
            let other = self
                .region
                .chunk_pos(other)
                .map_or(format!("slot {}", other.slot), |pos| format!("chunk {pos}"));
            let message = "Chunks share sectors of their region file, so saving one overwrites the other. Both \
                           were read. Back the file up, then delete or restore the one that is wrong.";
            add(Code::SectorsOverlap, message, format!("shares sectors with {other}"));
        }
        if let Some(parsed) = parsed.filter(|parsed| parsed.own_pos != pos) {
            let message = "A chunk's own position disagrees with its slot. The slot was used, as in the game, but \
                           its terrain and entities belong elsewhere. Restore or delete it if it looks out of place.";
            let detail = parsed
                .own_pos
                .map_or("it has no xPos and zPos".into(), |own| format!("it says {own}"));
            add(Code::ChunkMisplaced, message, detail);
        }
        if let Some((y, plane)) = parsed.and_then(|parsed| parsed.incomplete) {
            let message = "A section lacks arrays that the game always saves, as in the files of map tools. They \
                           were read as zeros. Do not expect a server to load these chunks.";
            add(Code::ChunkIncomplete, message, format!("section {y} has no {}", plane.tag()));
        }
        findings
    }
}
