//! Two worlds, regions or streams, compared down to the block.

mod chunk;
mod comparer;

use std::collections::BTreeSet;

use serde::Serialize;

use super::JobError;
use super::encode::with_sendable;
use super::replay::{Replay, ReplayReader};
use crate::chunk::{BlockNames, ChunkPos, RegionPos};
use crate::finding::{Code, Finding, Findings, Place, Places};
use crate::payload::Registry;
use crate::protocol::Received;
use crate::region::ChunkError;
use crate::support::Workers;
use crate::world::{ChunkReader, Dimension, Input, InputError};
use comparer::{Comparer, Outcome};

pub use chunk::{CellDiff, ChunkDiff, Field, HandlerChange, SectionDiff, Status};

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    World(&'a Input),
    Stream(&'a Replay<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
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

/// Checks what a stream leaves on the client against the world that it should show.
pub fn verify(world: &Input, stream: &Replay, workers: &Workers) -> Result<Diff, JobError> {
    let only = Vec::from_iter(world.only.iter().flatten().copied());
    let mut diff = run(
        [Operand::World(world), Operand::Stream(stream)],
        stream.registry,
        workers,
        Mode::Verify,
        &only,
        10,
    )?;
    let mut places = Places::default();
    for chunk in &diff.differences {
        let place = Place {
            dimension: Some(chunk.dimension.clone()),
            chunk: Some(chunk.pos),
            ..Place::default()
        };
        places.add(|| {
            Place { block: chunk.cells.first().map(|cell| cell.pos), ..place }
                .with_detail(chunk.summary())
        });
    }
    places.count = diff.differing();
    if !places.is_empty() {
        let message = "The stream does not give the client the chunk that the world holds. `diff WORLD STREAM` shows \
                       the blocks; if the stream is of another dimension, say which with `--dim`.";
        diff.findings.push(Finding::new(Code::RoundTripMismatch, message).at_all(places));
    }
    Ok(diff)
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
        for (totals, &([a, b], differs)) in rows.zip(&outcome.slices) {
            totals.bytes_a += a as u64;
            totals.bytes_b += b as u64;
            totals.change += b as i64 - a as i64;
            totals.chunks_changed += u64::from(differs);
        }
    }
}

/// One dimension of one side.
#[derive(Clone, Copy)]
enum Source<'a> {
    World(&'a Dimension),
    Stream(&'a Replay<'a>),
    Absent,
}

enum SourceReader<'a> {
    World(ChunkReader<'a>, bool),
    Stream(ReplayReader<'a>),
    Absent,
}

fn run(
    [a, b]: [Operand; 2],
    registry: &Registry,
    workers: &Workers,
    mode: Mode,
    only: &[ChunkPos],
    limit: usize,
) -> Result<Diff, JobError> {
    let totals = |name: &str| HandlerTotals { name: name.into(), ..HandlerTotals::default() };
    let handlers = registry.handlers().map(|handler| totals(handler.name())).collect();
    let mut diff = Diff { handlers, framing: totals("framing"), ..Diff::default() };
    let mut findings = Findings::default();
    let inputs = || {
        [a, b]
            .into_iter()
            .filter_map(|side| if let Operand::World(input) = side { Some(input) } else { None })
    };
    let mut unreadable = |diff: &mut Diff, error: &ChunkError, dimension| {
        diff.unreadable += 1;
        findings.push(error.finding(dimension));
    };
    inputs().flat_map(|input| &input.errors).for_each(|error| unreadable(&mut diff, error, None));

    for sources in pair_up(a, b)? {
        let name =
            sources.iter().find_map(|source| source.dimension()).map_or("stream", Dimension::name);
        let mut positions = BTreeSet::new();
        for source in &sources[usize::from(mode == Mode::Verify)..] {
            source
                .add_positions(&mut positions)
                .iter()
                .for_each(|error| unreadable(&mut diff, error, Some(name)));
        }
        let mut positions: Vec<_> =
            positions.into_iter().filter(|pos| only.is_empty() || only.contains(pos)).collect();
        positions.sort_by_key(|&pos| (RegionPos::of(pos), pos.slot()));

        let narrows = sources.iter().any(|source| matches!(source, Source::Stream(_)));
        let hire = || {
            let ([mut a, mut b], mut comparer) =
                (sources.map(Source::reader), Comparer::new(registry, mode, narrows));
            move |&pos: &ChunkPos| {
                Ok(comparer.compare(pos, [a.read(pos, registry)?, b.read(pos, registry)?]))
            }
        };
        let mut names = None;
        workers.map(&positions, hire, |_, outcome: Result<Option<Outcome>, JobError>| {
            match outcome {
                Ok(None) => {}
                Ok(Some(outcome)) => {
                    diff.add(&outcome);
                    if let Some(mut chunk) =
                        outcome.difference.filter(|_| diff.differences.len() < limit)
                    {
                        chunk.label(name, names.get_or_insert_with(|| block_names(sources)));
                        diff.differences.push(chunk);
                    }
                }
                Err(JobError::Chunk(error)) => unreadable(&mut diff, &error, Some(name)),
                Err(error) => return Err(error),
            }
            Ok(())
        })?;
    }
    diff.findings = findings.finish();
    Ok(diff)
}

/// A side with one dimension is compared with the other's like, only or main one; otherwise by name.
fn pair_up<'a>(a: Operand<'a>, b: Operand<'a>) -> Result<Vec<[Source<'a>; 2]>, InputError> {
    let main = |side| match side {
        Operand::World(input) => input.main_dimension().map(Source::World),
        Operand::Stream(replay) => Ok(Source::Stream(replay)),
    };
    let (Operand::World(first), Operand::World(second)) = (a, b) else {
        return Ok(vec![[main(a)?, main(b)?]]);
    };
    let (first, second) = (first.dimensions(), second.dimensions());
    let is_lone = |dimensions: &[Dimension]| matches!(dimensions, [only] if only.is_loose());
    if first.len() == 1 && second.len() == 1 || is_lone(first) || is_lone(second) {
        return Ok(vec![[main(a)?, main(b)?]]);
    }
    let find = |among: &'a [Dimension], like: &Dimension| {
        among.iter().find(|other| other.name() == like.name())
    };
    let pairs = first.iter().map(|ours| {
        [Source::World(ours), find(second, ours).map_or(Source::Absent, Source::World)]
    });
    let added = second.iter().filter(|theirs| find(first, theirs).is_none());
    Ok(pairs.chain(added.map(|theirs| [Source::Absent, Source::World(theirs)])).collect())
}

/// A stream has no names of its own, and borrows the other side's.
fn block_names(sources: [Source; 2]) -> [BlockNames; 2] {
    let [a, b] = sources.map(Source::dimension);
    [a.or(b), b.or(a)].map(|dimension| dimension.map(Dimension::block_names).unwrap_or_default())
}

impl<'a> Source<'a> {
    fn dimension(self) -> Option<&'a Dimension> {
        if let Self::World(dimension) = self { Some(dimension) } else { None }
    }

    /// Returns the files that cannot be opened.
    fn add_positions(self, positions: &mut BTreeSet<ChunkPos>) -> Vec<ChunkError> {
        let (own, errors) = match self {
            Self::World(dimension) => dimension.positions(),
            Self::Stream(replay) => (replay.positions().collect(), Vec::new()),
            Self::Absent => Default::default(),
        };
        positions.extend(own);
        errors
    }

    fn reader(self) -> SourceReader<'a> {
        match self {
            Self::World(dimension) => {
                SourceReader::World(dimension.reader(), dimension.sky().has_sky)
            }
            Self::Stream(replay) => SourceReader::Stream(replay.reader()),
            Self::Absent => SourceReader::Absent,
        }
    }
}

impl SourceReader<'_> {
    fn read(&mut self, pos: ChunkPos, registry: &Registry) -> Result<Option<Received>, JobError> {
        let is_sent = |tag: &str| registry.declared.iter().any(|spec| spec.tag == tag);
        Ok(match self {
            Self::World(reader, has_sky) => {
                with_sendable(reader, registry, pos, |chunk| Received {
                    chunk: chunk.without_extras(is_sent).into_owned(),
                    is_loaded: true,
                    has_sky: Some(*has_sky),
                    ..Received::new(pos)
                })?
            }
            Self::Stream(reader) => reader.read(pos)?,
            Self::Absent => None,
        })
    }
}
