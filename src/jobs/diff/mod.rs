//! Two worlds, streams or slice folders, compared down to the byte, the block or the tag.

mod batches;
mod chunk;
mod comparer;
mod contents;
mod first_byte;
#[cfg(feature = "cli")]
pub(crate) mod items;
mod names;
mod slices;
mod sources;
mod totals;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::JobError;
use super::ledger::unsendable;
use super::renamed::Id;
use super::replay::Replay;
use crate::capture::SliceFolder;
use crate::chunk::{ChunkPos, Counter};
use crate::finding::{Finding, Place};
use crate::payload::{EncodeError, Registry};
use crate::support::{FileError, Workers};
use crate::world::{ChunkSet, Input};
use batches::{Batch, DimensionPair, batches};
use comparer::{Comparer, Outcome};
use names::SideNames;
use slices::SliceComparer;
use sources::{ChunkOfSide, SourceReader, pair_up};
use totals::DiffTotals;

#[cfg(feature = "cli")]
pub use chunk::CellDiff;
pub use chunk::{ChunkDiff, Field, SectionDiff, Status};
pub use contents::ContentsDiff;
#[cfg(feature = "cli")]
pub use contents::{CountChange, NameTotals, TileDiff};
#[cfg(feature = "cli")]
pub use first_byte::ByteDifference;
pub use first_byte::HandlerChange;
pub(crate) use sources::dimension_for;
pub use totals::Diff;
#[cfg(feature = "cli")]
pub use totals::{FirstChange, HandlerTotals};

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub enum Operand<'a> {
    World(&'a Input),
    Stream(&'a Replay<'a>),
    Slices(&'a SliceFolder),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) enum Mode {
    /// Any chunk on one side only, and any payload byte, is a difference.
    Diff,
    /// So are tile entities, entities, pending ticks and the id maps.
    All,
    /// Only the values that the stream on side B carries count.
    Verify,
}

/// Compares A with B, keeping the details of the first `limit` chunks that differ. With `only`,
/// just those chunks are compared.
pub(crate) fn run(
    operands: [Operand; 2],
    registry: &Registry,
    workers: &Workers,
    mode: Mode,
    only: Option<&ChunkSet>,
    limit: usize,
) -> Result<Diff, JobError> {
    let of_slices = SliceComparer::new(registry, operands)?;
    let mut totals =
        DiffTotals::new(registry, of_slices.as_ref(), workers, mode == Mode::All, limit);
    for operand in operands {
        match operand {
            Operand::World(input) => {
                totals.diff.unreadable += input.errors.len() as u64;
                totals.findings.extend_once(input.findings());
            }
            Operand::Slices(folder) => totals.findings.extend(folder.findings()),
            Operand::Stream(replay) => totals.diff.skipped_values.extend(replay.unread_handlers()),
        }
    }
    let pairs = pair_up(operands[0], operands[1])?;
    let (pair_count, narrows) =
        (pairs.len(), operands.iter().any(|operand| matches!(operand, Operand::Stream(_))));
    let make_worker = || {
        let comparer = Comparer::new(registry, mode, narrows);
        let mut worker = Worker { comparer, of_slices: of_slices.as_ref(), mode, counter: None };
        let mut readers = [SourceReader::Absent, SourceReader::Absent];
        move |batch| (worker.compare_all(&batch, &mut readers), batch)
    };
    let mut last: Option<Arc<SideNames>> = None;
    workers.run(batches(pairs, mode, only), make_worker, |(results, batch)| {
        let DimensionPair { name, names, .. } = &*batch.pair;
        if let Some(done) = last.take_if(|last| !Arc::ptr_eq(last, names)) {
            totals.report_renamed(&done);
        }
        if last.replace(Arc::clone(names)).is_none() {
            totals.add_names(names);
        }
        totals.diff.unreadable += batch.unlisted.len() as u64;
        totals.findings.extend_once(batch.unlisted);
        for compared in results? {
            totals.findings.extend_once(compared.findings);
            totals.diff.unreadable += u64::from(compared.has_failed);
            for (all, ids) in totals.renamed.iter_mut().zip(compared.renamed) {
                all.extend(ids);
            }
            if let Some(outcome) = compared.outcome {
                totals.add(outcome, name, names);
            }
        }
        workers.report(batch.pairs_done, pair_count as f64);
        Ok::<_, FileError>(())
    })?;
    if let Some(names) = last {
        totals.report_renamed(&names);
    }
    Ok(totals.finish())
}

/// The result of comparing one chunk.
#[derive(Default)]
struct Compared {
    /// `None` where there was nothing to compare, or it could not be.
    outcome: Option<Outcome>,
    has_failed: bool,
    findings: Vec<Finding>,
    /// Each side's stored ids that the maps name differently.
    renamed: [BTreeSet<Id>; 2],
}

/// What one thread needs to compare chunks.
struct Worker<'a> {
    comparer: Comparer<'a>,
    /// It takes the place of `comparer` if a side is a slice folder.
    of_slices: Option<&'a SliceComparer<'a>>,
    mode: Mode,
    /// Made when the maps turn out to differ.
    counter: Option<Counter>,
}

impl Worker<'_> {
    fn compare_all<'s>(
        &mut self,
        Batch { pair, positions, .. }: &Batch<'s>,
        readers: &mut [SourceReader<'s>; 2],
    ) -> Result<Vec<Compared>, FileError> {
        for (reader, source) in readers.iter_mut().zip(pair.sources) {
            reader.prepare_for(source, positions);
        }
        positions.iter().map(|&pos| self.compare_at(pos, pair, readers)).collect()
    }

    /// Both sides are read even if the first cannot be, so that each reports its own damage.
    fn compare_at(
        &mut self,
        pos: ChunkPos,
        pair: &DimensionPair,
        [a, b]: &mut [SourceReader; 2],
    ) -> Result<Compared, FileError> {
        let (mut of_a, mut of_b) = (Vec::new(), Vec::new());
        let compared = a.with(pos, None, &mut of_a, |old| {
            b.with(pos, old.saved(), &mut of_b, |new| self.compare(pos, [old, new], &pair.names))
        })??;
        let mut compared = compared.unwrap_or_else(|error| {
            let place =
                Place { dimension: Some(pair.name.into()), chunk: Some(pos), ..Place::default() };
            of_b.push(unsendable(place, &error));
            Compared { has_failed: true, ..Compared::default() }
        });
        compared.findings = [of_a, of_b].concat();
        Ok(compared)
    }

    fn compare(
        &mut self,
        pos: ChunkPos,
        sides: [ChunkOfSide; 2],
        names: &SideNames,
    ) -> Result<Compared, EncodeError> {
        if sides.iter().any(|side| matches!(side, ChunkOfSide::Unreadable)) {
            return Ok(Compared { has_failed: true, ..Compared::default() });
        }
        let mut outcome = match self.of_slices {
            Some(comparer) => comparer.compare(pos, sides)?,
            None => self.comparer.compare(pos, sides.map(ChunkOfSide::version))?,
        };
        let saved = sides.map(|side| Some(side.saved()?.chunk));
        if let (Mode::All, Some(outcome), [Some(old), Some(new)]) = (self.mode, &mut outcome, saved)
        {
            let contents = ContentsDiff::between([old, new], names);
            if !contents.is_empty() {
                let diff = outcome.differences.pop();
                let diff = diff.unwrap_or_else(|| ChunkDiff::new(pos, Status::Changed));
                outcome.differences.push(ChunkDiff { contents: Some(contents), ..diff });
            }
        }
        let renamed = saved.map(|chunk| match chunk {
            Some(chunk) if !names.renames.is_empty() => {
                names.renames.stored_in(chunk, self.counter.get_or_insert_default())
            }
            _ => BTreeSet::new(),
        });
        Ok(Compared { outcome, renamed, ..Compared::default() })
    }
}
