//! The scan: every chunk of an input, read on all threads and delivered in order.
//!
//! It reports what is wrong with files and chunks, so that a job only has to look at good ones.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use super::batches::{Batch, Batches, Task};
use super::read::read_slot;
use super::{Dimension, Input, Visit};
use crate::chunk::{BlockPos, Chunk, ChunkPos};
use crate::finding::{Code, CodeSet, Effect, Finding, Findings, Place};
use crate::region::{RecordReader, Region};
use crate::support::Workers;
use crate::support::compress::REUSED_BYTES;

/// Where a chunk is, and how it is stored.
#[derive(Clone, Copy, Debug)]
pub struct ScannedChunk<'a> {
    pub dimension: &'a Dimension,
    /// The index of that in [`Input::dimensions`], for totals and for sorting.
    pub dimension_index: usize,
    pub pos: ChunkPos,
    /// Compressed; 0 for a chunk that cannot be read.
    pub stored_bytes: usize,
    /// The findings that concern it.
    pub flags: CodeSet,
    /// The worst of those that strikes whoever comes into view.
    pub hazard: Option<(Effect, Code)>,
}

impl ScannedChunk<'_> {
    pub fn note(&mut self, finding: &Finding) {
        self.flags.insert(finding.code);
        if finding.strikes_in_view
            && let Some(effect) = finding.effect
            && self.hazard.is_none_or(|(worst, _)| effect < worst)
        {
            self.hazard = Some((effect, finding.code));
        }
    }
}

/// One thread's part of a job.
pub(crate) trait Visitor {
    type Output: Send;

    fn visit(&mut self, visit: &Visit) -> Self::Output;

    /// Called for each region file as it is opened, on whichever thread opens it.
    fn check_region(
        _dimension: &Dimension,
        _region: &Region,
        _records: &mut RecordReader,
        _findings: &mut Vec<Finding>,
    ) {
    }

    /// Called after a run of consecutive chunks, with the output for the last of them.
    fn end_batch(&mut self, _last: &mut Self::Output) {}
}

impl<T: Send, F: FnMut(&Visit) -> T> Visitor for F {
    type Output = T;

    fn visit(&mut self, visit: &Visit) -> T {
        self(visit)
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

impl Input {
    /// Lends every chunk to `visit`, on any of the threads, and hands each result to `collect` on
    /// this one, in the same order every time. Memory does not grow with the world.
    ///
    /// The first error of either stops the scan. What is wrong with the world does not: it comes
    /// back as findings, and `visit` sees only the chunks that could be read.
    ///
    /// ```
    /// use chunkpkt::{Input, Workers};
    ///
    /// let mut chests = 0;
    /// let findings = Input::open("fixtures/demo")?.scan(
    ///     &Workers::default(),
    ///     |_dimension, chunk| {
    ///         let ids = chunk.tile_entities().filter_map(|tile| tile.string("id"));
    ///         Ok::<_, std::io::Error>(ids.filter(|id| id == "Chest").count())
    ///     },
    ///     |in_chunk| Ok(chests += in_chunk),
    /// )?;
    /// assert_eq!((chests, findings.len()), (2, 0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn scan<T: Send, E: Send>(
        &self,
        workers: &Workers,
        visit: impl Fn(&Dimension, &Chunk) -> Result<T, E> + Sync,
        mut collect: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Vec<Finding>, E> {
        let mut findings = Findings::new(workers);
        let visitor = || |lent: &Visit| visit(lent.dimension, lent.chunk);
        try_scan(self, workers, &mut findings, visitor, |_, result, _| match result {
            Some(result) => collect(result?),
            None => Ok(()),
        })?;
        Ok(findings.finish())
    }
}

/// Visits every chunk. `sink` gets each in order, with the visitor's output if it could be read.
pub(crate) fn scan<'a, V: Visitor>(
    input: &'a Input,
    workers: &Workers,
    findings: &mut Findings,
    visitor: impl Fn() -> V + Sync,
    mut sink: impl FnMut(ScannedChunk<'a>, Option<V::Output>, &mut Findings),
) -> Coverage {
    let Ok(coverage) = try_scan(input, workers, findings, visitor, |scanned, output, findings| {
        sink(scanned, output, findings);
        Ok::<_, Infallible>(())
    });
    coverage
}

/// [`scan`] that stops at the first error of `sink`.
pub(crate) fn try_scan<'a, V: Visitor, E>(
    input: &'a Input,
    workers: &Workers,
    findings: &mut Findings,
    visitor: impl Fn() -> V + Sync,
    mut sink: impl FnMut(ScannedChunk<'a>, Option<V::Output>, &mut Findings) -> Result<(), E>,
) -> Result<Coverage, E> {
    let mut coverage = Coverage { read: 0, failed: input.errors.len() as u64 };
    findings.extend(input.findings());
    let mut missing = input.required.clone();
    let total_bytes: u64 =
        input.dimensions().iter().flat_map(|d| &d.files).map(|file| file.size_bytes).sum();
    let large_chunk_lock = input
        .dimensions()
        .first()
        .map(|first| Arc::clone(&first.large_chunk_lock))
        .unwrap_or_default();

    let new_reader = || RecordReader::new(Arc::clone(&large_chunk_lock));
    let make_worker = || {
        let mut worker =
            Worker { input, reader: new_reader(), visitor: visitor(), new_visitor: &visitor };
        move |batch| worker.read_batch(batch)
    };
    let mut with_sections = BTreeSet::new();
    let batches = Batches::new(input, V::check_region, new_reader());
    workers.run(batches, make_worker, |done| {
        with_sections.extend(done.with_sections);
        coverage.failed += done.failed;
        findings.extend(done.findings);
        for (scanned, output) in done.chunks {
            coverage.read += u64::from(output.is_some());
            missing.remove(&scanned.pos);
            sink(scanned, output, findings)?;
        }
        workers.report(done.bytes_so_far, total_bytes as f64);
        Ok(())
    })?;

    if input.only.is_none() {
        for (index, dimension) in input.dimensions().iter().enumerate() {
            if !with_sections.contains(&index) {
                dimension.note_void();
            }
        }
    }
    for pos in missing {
        coverage.failed += 1;
        let message = "A chunk that was asked for is not stored: it has not been generated, or is \
                       in another dimension. Chunk coordinates are block coordinates divided by \
                       16.";
        let mut place = Place { chunk: Some(pos), ..Place::default() };
        let at_block = BlockPos::new(pos.x, 0, pos.z).chunk();
        let has_it =
            |dimension: &Dimension| matches!(dimension.reader().find(at_block), Ok(Some(_)));
        if pos.distance_to(at_block) > 16 && input.dimensions().iter().any(has_it) {
            place = place
                .with_detail(format_args!("as block coordinates, that is in chunk {at_block}"));
        }
        findings.push(Finding::new(Code::ChunkAbsent, message).at(place));
    }
    Ok(coverage)
}

struct BatchResult<'a, T> {
    chunks: Vec<(ScannedChunk<'a>, Option<T>)>,
    findings: Vec<Finding>,
    failed: u64,
    /// The dimensions in which a chunk had a section.
    with_sections: BTreeSet<usize>,
    bytes_so_far: f64,
}

/// What one thread keeps.
struct Worker<'a, 'v, V> {
    input: &'a Input,
    reader: RecordReader,
    visitor: V,
    new_visitor: &'v dyn Fn() -> V,
}

impl<'a, V: Visitor> Worker<'a, '_, V> {
    fn read_batch(&mut self, batch: Batch) -> BatchResult<'a, V::Output> {
        let Batch { tasks, findings, failed, bytes_so_far } = batch;
        let mut done = BatchResult {
            chunks: Vec::with_capacity(tasks.len()),
            findings,
            failed,
            with_sections: BTreeSet::new(),
            bytes_so_far,
        };
        for of_file in tasks.chunk_by(|a, b| Arc::ptr_eq(&a.region, &b.region)) {
            self.reader.read_ahead(&of_file[0].region, of_file.iter().map(|task| task.entry));
            for task in of_file {
                self.read(task, &mut done);
            }
        }
        self.reader.forget();
        if let Some(last) = done.chunks.iter_mut().rev().find_map(|(_, output)| output.as_mut()) {
            self.visitor.end_batch(last);
        }
        done
    }

    fn read(&mut self, task: &Task, done: &mut BatchResult<'a, V::Output>) {
        let Self { input, reader, visitor, new_visitor } = self;
        let dimension = &input.dimensions()[task.dimension];
        let mut findings = Vec::new();
        let slot = (&*task.region, task.entry);
        let outcome = read_slot(reader, dimension, slot, None, &mut findings, |visit| {
            // In a file whose name gives no position, only the chunk itself can tell.
            if input.only.as_ref().is_some_and(|only| !only.contains(&visit.pos())) {
                return None;
            }
            if !visit.chunk.mask().is_empty() {
                done.with_sections.insert(task.dimension);
            }
            let mut output = visitor.visit(visit);
            // Its buffers must not stay as large as this chunk made them.
            if visit.record.nbt.len() > REUSED_BYTES {
                std::mem::replace(visitor, new_visitor()).end_batch(&mut output);
            }
            Some((visit.pos(), visit.record.stored.len(), output))
        });
        let scanned = |pos, stored_bytes| {
            let mut scanned = ScannedChunk {
                dimension,
                dimension_index: task.dimension,
                pos,
                stored_bytes,
                flags: CodeSet::default(),
                hazard: None,
            };
            for finding in &findings {
                scanned.note(finding);
            }
            scanned
        };
        match outcome {
            Ok(None) => return,
            Ok(Some((pos, bytes, output))) => done.chunks.push((scanned(pos, bytes), Some(output))),
            Err(error) => {
                done.chunks.extend(error.chunk().map(|pos| (scanned(pos, 0), None)));
                done.failed += 1;
            }
        }
        done.findings.extend(findings);
    }
}
