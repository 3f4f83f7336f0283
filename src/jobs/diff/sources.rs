//! Which dimension of one side goes with which of the other, and reading them.

use super::Operand;
use super::comparer::Version;
use crate::capture::{ChunkFiles, SliceFolder};
use crate::chunk::{BlockNames, ChunkPos};
use crate::finding::Finding;
use crate::jobs::replay::{Replay, ReplayReader};
use crate::protocol::Received;
use crate::region::ChunkError;
use crate::support::FileError;
use crate::world::{ChunkReader, Dimension, Input, InputError, Visit};

/// One dimension of one side.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    World(&'a Dimension),
    Stream(&'a Replay<'a>),
    Slices(&'a SliceFolder),
    Absent,
}

pub(super) enum SourceReader<'a> {
    World(ChunkReader<'a>),
    Stream(ReplayReader<'a>),
    Slices(&'a SliceFolder),
    Absent,
}

/// Dimensions are paired by name. A stream, a slice folder or a lone file is paired with the other
/// side's main dimension, or with the one that the stream ends in.
pub(super) fn pair_up<'a>(
    a: Operand<'a>,
    b: Operand<'a>,
) -> Result<Vec<[Source<'a>; 2]>, InputError> {
    let main = |side, other| match (side, other) {
        (Operand::World(input), Operand::Stream(replay)) => {
            dimension_for(input, replay).map(Source::World)
        }
        (Operand::World(input), _) => input.main_dimension().map(Source::World),
        (Operand::Stream(replay), _) => Ok(Source::Stream(replay)),
        (Operand::Slices(folder), _) => Ok(Source::Slices(folder)),
    };
    let (Operand::World(first), Operand::World(second)) = (a, b) else {
        return Ok(vec![[main(a, b)?, main(b, a)?]]);
    };
    let (first, second) = (first.dimensions(), second.dimensions());
    let is_lone = |dimensions: &[Dimension]| matches!(dimensions, [only] if only.is_loose());
    if first.len() == 1 && second.len() == 1 || is_lone(first) || is_lone(second) {
        return Ok(vec![[main(a, b)?, main(b, a)?]]);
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

/// The dimension that a stream ends in, unless one was chosen or the stream does not say.
pub(crate) fn dimension_for<'a>(
    input: &'a Input,
    replay: &Replay,
) -> Result<&'a Dimension, InputError> {
    let is_chosen = input.dimensions().len() == 1 && !input.is_whole;
    let id = match replay.connection.dimension() {
        Some(id) if !is_chosen && id != 0 => id,
        _ => return input.main_dimension(),
    };
    let names = |all: &[&Dimension]| all.iter().map(|dimension| dimension.name().into()).collect();
    let all = Vec::from_iter(input.dimensions());
    let mut found =
        Vec::from_iter(all.iter().copied().filter(|dimension| dimension.id() == Some(id)));
    // Bukkit leaves empty folders where the Nether and the End were.
    if found.iter().any(|dimension| !dimension.files.is_empty()) {
        found.retain(|dimension| !dimension.files.is_empty());
    }
    match found[..] {
        [only] => Ok(only),
        [] => Err(InputError::NoSuchDimension {
            wanted: format!("{id}, which the stream ends in"),
            available: names(&all),
        }),
        _ => Err(InputError::SeveralDimensions(names(&found))),
    }
}

impl<'a> Source<'a> {
    /// Those of the id map that a server sent.
    pub fn sent_names(self) -> Option<&'a BlockNames> {
        if let Self::Stream(replay) = self { replay.connection.block_names() } else { None }
    }

    pub fn dimension(self) -> Option<&'a Dimension> {
        if let Self::World(dimension) = self { Some(dimension) } else { None }
    }

    /// Its chunks, and the files that cannot be opened.
    pub fn positions(self) -> Vec<Result<ChunkPos, ChunkError>> {
        match self {
            Self::World(dimension) => dimension.chunks().collect(),
            Self::Stream(replay) => replay.histories.positions().map(Ok).collect(),
            Self::Slices(folder) => folder.positions().map(Ok).collect(),
            Self::Absent => Vec::new(),
        }
    }
}

/// What one side has at a position.
#[derive(Clone, Copy)]
pub(super) enum ChunkOfSide<'a> {
    Saved(&'a Visit<'a>),
    Received(&'a Received),
    /// One for each case, or a single one without a case.
    Files(&'a [ChunkFiles]),
    Nothing,
    Unreadable,
}

impl<'a> ChunkOfSide<'a> {
    pub fn version(self) -> Option<Version<'a>> {
        match self {
            Self::Saved(visit) => Some(Version::saved(visit)),
            Self::Received(received) => Some(Version::received(received)),
            Self::Files(_) | Self::Nothing | Self::Unreadable => None,
        }
    }

    pub fn saved(self) -> Option<&'a Visit<'a>> {
        if let Self::Saved(visit) = self { Some(visit) } else { None }
    }
}

impl<'a> SourceReader<'a> {
    /// Gets ready for these chunks of one region of `source`, keeping what it can.
    pub fn prepare_for(&mut self, source: Source<'a>, positions: &[ChunkPos]) {
        match (&mut *self, source) {
            (Self::World(reader), Source::World(dimension)) => reader.turn_to(dimension),
            (_, Source::World(dimension)) => *self = Self::World(dimension.reader()),
            // A side has only one stream.
            (Self::Stream(_), Source::Stream(_)) => {}
            (_, Source::Stream(replay)) => *self = Self::Stream(ReplayReader::new(replay)),
            (_, Source::Slices(folder)) => *self = Self::Slices(folder),
            (_, Source::Absent) => *self = Self::Absent,
        }
        if let Self::World(reader) = self {
            reader.read_ahead(positions);
        }
    }

    /// Lends what this side has at `pos` to `use_chunk`. `twin` is what the other side has.
    pub fn with<T>(
        &mut self,
        pos: ChunkPos,
        twin: Option<&Visit>,
        findings: &mut Vec<Finding>,
        mut use_chunk: impl FnMut(ChunkOfSide) -> T,
    ) -> Result<T, FileError> {
        Ok(match self {
            Self::World(reader) => {
                let use_saved = |visit: &Visit| use_chunk(ChunkOfSide::Saved(visit));
                match reader.visit_beside(pos, twin, findings, use_saved) {
                    Ok(Some(result)) => result,
                    Ok(None) => use_chunk(ChunkOfSide::Nothing),
                    Err(_) => use_chunk(ChunkOfSide::Unreadable),
                }
            }
            Self::Stream(reader) => match reader.read(pos)? {
                Some(received) => use_chunk(ChunkOfSide::Received(&received)),
                None => use_chunk(ChunkOfSide::Nothing),
            },
            Self::Slices(folder) => match folder.read(pos)? {
                files if files.is_empty() => use_chunk(ChunkOfSide::Nothing),
                files => use_chunk(ChunkOfSide::Files(&files)),
            },
            Self::Absent => use_chunk(ChunkOfSide::Nothing),
        })
    }
}
