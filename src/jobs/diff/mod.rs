//! Two worlds, regions or streams, compared down to the block.

mod chunk;
mod comparer;
mod sources;

use serde::Serialize;

use super::JobError;
use super::ledger::unsendable;
use super::replay::Replay;
use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::{Finding, Findings, Place};
use crate::payload::Registry;
use crate::support::{FileError, Workers};
use crate::world::{Dimension, Input};
use comparer::{Comparer, Outcome, SlicePair};
use sources::{Held, Source, SourceReader, block_names, pair_up};

pub use chunk::{CellDiff, ChunkDiff, Field, HandlerChange, SectionDiff, Status};

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    World(&'a Input),
    Stream(&'a Replay<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Any chunk on one side only, and any payload byte, is a difference.
    Diff,
    /// Only the values that the stream on side B carries count.
    Verify,
}

#[derive(Debug, Default, Serialize)]
pub struct Diff {
    /// On either side.
    pub chunks: u64,
    pub equal: u64,
    pub changed: u64,
    pub only_in_a: u64,
    pub only_in_b: u64,
    /// Chunks and files that could not be read, on either side.
    pub unreadable: u64,
    /// Values of a world that the profile cannot carry, and that count as 0 against a stream.
    pub narrowed_values: u64,
    pub handlers: Vec<HandlerTotals>,
    pub framing: HandlerTotals,
    /// The first chunks that differ.
    pub differences: Vec<ChunkDiff>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct HandlerTotals {
    pub name: String,
    pub bytes_a: u64,
    pub bytes_b: u64,
    /// B less A.
    pub change: i64,
    /// In how many chunks its bytes differ.
    pub chunks_changed: u64,
}

/// Compares `a` with `b`, keeping the details of the first `limit` chunks that differ. Unless
/// `only` is empty, just those chunks are compared.
pub fn diff(
    sides: [Operand; 2],
    registry: &Registry,
    workers: &Workers,
    only: &[ChunkPos],
    limit: usize,
) -> Result<Diff, JobError> {
    run(sides, registry, workers, Mode::Diff, only, limit)
}

impl Diff {
    pub fn differing(&self) -> u64 {
        self.changed + self.only_in_a + self.only_in_b
    }

    /// Whether something was there to compare, and none of it could be read.
    pub fn is_unreadable(&self) -> bool {
        self.unreadable > 0 && self.chunks == 0
    }

    fn add(&mut self, outcome: &Outcome) {
        self.chunks += 1;
        self.narrowed_values += outcome.narrowed_values;
        *match outcome.difference.as_ref().map(|chunk| chunk.status) {
            None => &mut self.equal,
            Some(Status::Changed) => &mut self.changed,
            Some(Status::OnlyInA) => &mut self.only_in_a,
            Some(Status::OnlyInB) => &mut self.only_in_b,
        } += 1;
        let rows = self.handlers.iter_mut().chain([&mut self.framing]);
        for (totals, &SlicePair { bytes: [a, b], differs }) in rows.zip(&outcome.slices) {
            totals.bytes_a += a as u64;
            totals.bytes_b += b as u64;
            totals.change += b as i64 - a as i64;
            totals.chunks_changed += u64::from(differs);
        }
    }
}

/// What came of one position.
enum Compared {
    Done(Outcome),
    /// Neither side has anything there.
    Empty,
    /// The findings say why.
    Failed,
}

pub(crate) fn run(
    operands: [Operand; 2],
    registry: &Registry,
    workers: &Workers,
    mode: Mode,
    only: &[ChunkPos],
    limit: usize,
) -> Result<Diff, JobError> {
    let totals = |name: &str| HandlerTotals { name: name.into(), ..HandlerTotals::default() };
    let handlers = registry.handlers().map(|handler| totals(handler.name())).collect();
    let mut diff = Diff { handlers, framing: totals("framing"), ..Diff::default() };
    let mut findings = Findings::new(workers);
    for operand in operands {
        if let Operand::World(input) = operand {
            diff.unreadable += input.errors.len() as u64;
            findings.extend_once(input.findings());
        }
    }

    for sources in pair_up(operands[0], operands[1])? {
        let dimension = sources.iter().find_map(|source| source.dimension());
        let name = dimension.map_or("stream", Dimension::name);
        let listed = if mode == Mode::Verify { &sources[1..] } else { &sources[..] };
        let mut positions = Vec::new();
        for found in listed.iter().flat_map(|source| source.positions()) {
            match found {
                Ok(pos) if only.is_empty() || only.contains(&pos) => positions.push(pos),
                Ok(_) => {}
                Err(error) => {
                    diff.unreadable += 1;
                    findings.extend_once([error.finding(Some(name))]);
                }
            }
        }
        positions.sort_by_key(|&pos| (RegionPos::of(pos), pos.slot()));
        positions.dedup();

        let narrows = sources.iter().any(|source| matches!(source, Source::Stream(_)));
        let hire = || {
            let mut readers = sources.map(Source::reader);
            let mut comparer = Comparer::new(registry, mode, narrows);
            move |&pos: &ChunkPos| compare_at(pos, name, &mut readers, &mut comparer)
        };
        let mut names = None;
        workers.map(&positions, hire, |_, result| {
            let (compared, seen) = result?;
            findings.extend_once(seen);
            match compared {
                Compared::Empty => {}
                Compared::Failed => diff.unreadable += 1,
                Compared::Done(outcome) => {
                    diff.add(&outcome);
                    if let Some(mut chunk) = outcome.difference
                        && diff.differences.len() < limit
                    {
                        chunk.label(name, names.get_or_insert_with(|| block_names(sources)));
                        diff.differences.push(chunk);
                    }
                }
            }
            Ok::<_, FileError>(())
        })?;
    }
    diff.findings = findings.finish();
    Ok(diff)
}

/// Both sides are read even if the first cannot be, so that each reports its own damage.
fn compare_at(
    pos: ChunkPos,
    dimension: &str,
    [a, b]: &mut [SourceReader; 2],
    comparer: &mut Comparer,
) -> Result<(Compared, Vec<Finding>), FileError> {
    let (mut findings, mut of_b) = (Vec::new(), Vec::new());
    let compared = a.with(pos, &mut findings, |old| {
        b.with(pos, &mut of_b, |new| {
            let versions = match (old, new) {
                (Held::Unreadable, _) | (_, Held::Unreadable) => return Ok(Compared::Failed),
                _ => [old.version(), new.version()],
            };
            Ok(comparer.compare(pos, versions)?.map_or(Compared::Empty, Compared::Done))
        })
    })??;
    findings.append(&mut of_b);
    let compared = compared.unwrap_or_else(|error| {
        let place =
            Place { dimension: Some(dimension.into()), chunk: Some(pos), ..Place::default() };
        findings.push(unsendable(place, &error));
        Compared::Failed
    });
    Ok((compared, findings))
}
