//! Two worlds, regions or streams, compared down to the block, or to the tag.

mod chunk;
mod comparer;
mod contents;
mod names;
mod sources;
mod totals;

use std::collections::BTreeSet;

use super::JobError;
use super::ledger::unsendable;
use super::renamed::Id;
use super::replay::Replay;
use crate::chunk::{ChunkPos, Counter, RegionPos};
use crate::finding::{Finding, Place};
use crate::payload::{EncodeError, Registry};
use crate::support::{FileError, Workers};
use crate::world::{Dimension, Input};
use comparer::{Comparer, Outcome};
use names::Naming;
use sources::{Held, Source, SourceReader, pair_up};
use totals::Tally;

pub use chunk::{CellDiff, ChunkDiff, Field, HandlerChange, SectionDiff, Status};
pub use contents::{ContentsDiff, Recount, TileDiff, Turnover};
pub(crate) use sources::dimension_for;
pub use totals::{Diff, HandlerTotals};

const BATCH_CHUNKS: usize = 48;

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    World(&'a Input),
    Stream(&'a Replay<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Any chunk on one side only, and any payload byte, is a difference.
    Diff,
    /// So are tile entities, entities, pending ticks and the id maps.
    All,
    /// Only the values that the stream on side B carries count.
    Verify,
}

/// Compares A with B, keeping the details of the first `limit` chunks that differ. Unless `only` is
/// empty, just those chunks are compared.
pub(crate) fn run(
    operands: [Operand; 2],
    registry: &Registry,
    workers: &Workers,
    mode: Mode,
    only: &[ChunkPos],
    limit: usize,
) -> Result<Diff, JobError> {
    let mut tally = Tally::new(registry, workers, mode == Mode::All, limit);
    for operand in operands {
        if let Operand::World(input) = operand {
            tally.diff.unreadable += input.errors.len() as u64;
            tally.findings.extend_once(input.findings());
        }
    }
    let mut last_naming: Option<Naming> = None;
    for sources in pair_up(operands[0], operands[1])? {
        // The dimensions of a world follow each other, and share its names.
        last_naming.take_if(|naming| !naming.is_for(sources));
        let naming = &*last_naming.get_or_insert_with(|| {
            let naming = Naming::new(sources);
            tally.add_naming(&naming);
            naming
        });
        let name =
            sources.iter().find_map(|source| source.dimension()).map_or("stream", Dimension::name);
        let listed = if mode == Mode::Verify { &sources[1..] } else { &sources[..] };
        let positions = positions(listed, name, only, &mut tally);

        let narrows = sources.iter().any(|source| matches!(source, Source::Stream(_)));
        let hire = || {
            let mut readers = sources.map(Source::reader);
            let mut worker = Worker {
                comparer: Comparer::new(registry, mode, narrows),
                mode,
                naming,
                counter: None,
            };
            move |batch: &[ChunkPos]| {
                for reader in &mut readers {
                    if let SourceReader::World(reader) = reader {
                        reader.read_ahead(batch);
                    }
                }
                Vec::from_iter(batch.iter().map(|&pos| worker.compare_at(pos, name, &mut readers)))
            }
        };
        let regions = positions.chunk_by(|&a, &b| RegionPos::of(a) == RegionPos::of(b));
        let batches = regions.flat_map(|of_region| of_region.chunks(BATCH_CHUNKS));
        let mut renamed = <[BTreeSet<Id>; 2]>::default();
        let mut done = 0;
        workers.run(batches, hire, |batch| {
            done += batch.len();
            for compared in batch {
                let compared = compared?;
                tally.findings.extend_once(compared.findings);
                tally.diff.unreadable += u64::from(compared.has_failed);
                renamed.iter_mut().zip(compared.renamed).for_each(|(all, ids)| all.extend(ids));
                if let Some(outcome) = compared.outcome {
                    tally.add(outcome, name, naming);
                }
            }
            workers.report(done as f64, positions.len() as f64);
            Ok::<_, FileError>(())
        })?;
        tally.add_renamed(renamed, naming);
    }
    Ok(tally.finish())
}

/// The chunks of `sources`, file by file.
fn positions(
    sources: &[Source],
    dimension: &str,
    only: &[ChunkPos],
    tally: &mut Tally,
) -> Vec<ChunkPos> {
    let mut positions = Vec::new();
    for found in sources.iter().flat_map(|source| source.positions()) {
        match found {
            Ok(pos) if only.is_empty() || only.contains(&pos) => positions.push(pos),
            Ok(_) => {}
            Err(error) => {
                tally.diff.unreadable += 1;
                tally.findings.extend_once([error.finding(Some(dimension))]);
            }
        }
    }
    positions.sort_by_key(|&pos| (RegionPos::of(pos), pos.slot()));
    positions.dedup();
    positions
}

/// What came of one position.
#[derive(Default)]
struct Compared {
    /// `None` where there was nothing to compare, or it could not be.
    outcome: Option<Outcome>,
    has_failed: bool,
    findings: Vec<Finding>,
    /// Each side's stored ids that the maps name differently.
    renamed: [BTreeSet<Id>; 2],
}

/// One thread's part.
struct Worker<'a> {
    comparer: Comparer<'a>,
    mode: Mode,
    naming: &'a Naming<'a>,
    /// Made when the maps turn out to differ.
    counter: Option<Counter>,
}

impl Worker<'_> {
    /// Both sides are read even if the first cannot be, so that each reports its own damage.
    fn compare_at(
        &mut self,
        pos: ChunkPos,
        dimension: &str,
        [a, b]: &mut [SourceReader; 2],
    ) -> Result<Compared, FileError> {
        let (mut of_a, mut of_b) = (Vec::new(), Vec::new());
        let compared = a.with(pos, None, &mut of_a, |old| {
            b.with(pos, old.saved(), &mut of_b, |new| self.compare(pos, [old, new]))
        })??;
        let mut compared = compared.unwrap_or_else(|error| {
            let place =
                Place { dimension: Some(dimension.into()), chunk: Some(pos), ..Place::default() };
            of_b.push(unsendable(place, &error));
            Compared { has_failed: true, ..Compared::default() }
        });
        compared.findings = [of_a, of_b].concat();
        Ok(compared)
    }

    fn compare(&mut self, pos: ChunkPos, held: [Held; 2]) -> Result<Compared, EncodeError> {
        if held.iter().any(|side| matches!(side, Held::Unreadable)) {
            return Ok(Compared { has_failed: true, ..Compared::default() });
        }
        let mut outcome = self.comparer.compare(pos, held.map(Held::version))?;
        let saved = held.map(|side| Some(side.saved()?.chunk));
        if let (Mode::All, Some(outcome), [Some(old), Some(new)]) = (self.mode, &mut outcome, saved)
        {
            let contents = ContentsDiff::between([old, new], |side| self.naming.blocks(side));
            if !contents.is_empty() {
                outcome
                    .difference
                    .get_or_insert_with(|| ChunkDiff::new(pos, Status::Changed))
                    .contents = Some(contents);
            }
        }
        let renamed = saved.map(|chunk| match chunk {
            Some(chunk) if !self.naming.renames.is_empty() => {
                self.naming.renames.stored_in(chunk, self.counter.get_or_insert_default())
            }
            _ => BTreeSet::new(),
        });
        Ok(Compared { outcome, renamed, ..Compared::default() })
    }
}
