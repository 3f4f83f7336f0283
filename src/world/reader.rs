//! Reading chunks by position.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Dimension, own_position, parse_chunk};
use crate::chunk::{Chunk, ChunkPos, RegionPos};
use crate::nbt::Compound;
use crate::region::{ChunkError, Entry, Fault, Record, RecordReader, Region};

/// A reader keeps this many region files open.
const OPEN_REGIONS: usize = 8;

/// Which file holds which chunk.
#[derive(Debug, Default)]
pub(super) struct Index {
    regions: BTreeMap<RegionPos, usize>,
    /// The file and slot of each chunk in a file whose name gives no position.
    loose: BTreeMap<ChunkPos, (usize, u16)>,
    /// What could not be read of such files, and so has no position.
    errors: Vec<ChunkError>,
}

impl Index {
    fn new(dimension: &Dimension) -> Self {
        let mut index = Self::default();
        for (number, file) in dimension.files.iter().enumerate() {
            match file.pos {
                Some(pos) => drop(index.regions.insert(pos, number)),
                None => match Region::open(file) {
                    Ok(region) => index.add_loose(number, &region),
                    Err(error) => index.errors.push(error),
                },
            }
        }
        index
    }

    fn add_loose(&mut self, file: usize, region: &Region) {
        let mut reader = RecordReader::new(Arc::default());
        let mut home = None;
        let mut unplaced = Vec::new();
        for &entry in &region.entries {
            match reader
                .read(region, entry, |record| Ok(own_position(Compound::parse(record.nbt)?)))
            {
                Ok(Some(pos)) => {
                    home.get_or_insert(RegionPos::of(pos));
                    self.loose.insert(pos, (file, entry.slot));
                }
                _ => unplaced.push(entry.slot),
            }
        }
        // A chunk that cannot say where it is lies where its slot and its neighbours put it.
        for slot in unplaced {
            self.loose.entry(home.unwrap_or_default().chunk(slot)).or_insert((file, slot));
        }
    }
}

/// Reads single chunks of one dimension, reusing its buffers and open files.
pub struct ChunkReader<'d> {
    dimension: &'d Dimension,
    records: RecordReader,
    /// By file number, the most recently opened last.
    open: Vec<(usize, Arc<Region>)>,
}

impl<'d> ChunkReader<'d> {
    pub(super) fn new(dimension: &'d Dimension) -> Self {
        Self {
            dimension,
            records: RecordReader::new(Arc::clone(&dimension.turn)),
            open: Vec::new(),
        }
    }

    /// The chunk at `pos`, or `None` if it has not been generated.
    pub fn read(&mut self, pos: ChunkPos) -> Result<Option<Chunk<'static>>, ChunkError> {
        self.with_chunk(pos, |chunk| chunk.into_owned())
    }

    /// Lends the chunk at `pos` to `use_chunk`, without copying it.
    pub(crate) fn with_chunk<T>(
        &mut self,
        pos: ChunkPos,
        mut use_chunk: impl FnMut(Chunk) -> T,
    ) -> Result<Option<T>, ChunkError> {
        self.try_with_chunk(pos, |chunk| Ok(use_chunk(chunk)))
    }

    /// The same for a use that can refuse the chunk.
    pub(crate) fn try_with_chunk<T>(
        &mut self,
        pos: ChunkPos,
        mut use_chunk: impl FnMut(Chunk) -> Result<T, Fault>,
    ) -> Result<Option<T>, ChunkError> {
        self.with_record(pos, |_, record| use_chunk(parse_chunk(record.nbt, Some(pos))?.chunk))
    }

    pub(crate) fn with_record<T>(
        &mut self,
        pos: ChunkPos,
        mut use_record: impl FnMut(&Region, Record) -> Result<T, Fault>,
    ) -> Result<Option<T>, ChunkError> {
        let Some((region, entry)) = self.find(pos)? else { return Ok(None) };
        self.records.read(&region, entry, |record| use_record(&region, record)).map(Some)
    }

    fn find(&mut self, pos: ChunkPos) -> Result<Option<(Arc<Region>, Entry)>, ChunkError> {
        let index = self.dimension.index();
        let named = || Some((*index.regions.get(&RegionPos::of(pos))?, pos.slot()));
        let Some((file, slot)) = index.loose.get(&pos).copied().or_else(named) else {
            return index.errors.first().cloned().map_or(Ok(None), Err);
        };
        let region = match self.open.iter().find(|(number, _)| *number == file) {
            Some((_, region)) => Arc::clone(region),
            None => {
                let region = Arc::new(Region::open(&self.dimension.files[file])?);
                if self.open.len() == OPEN_REGIONS {
                    self.open.remove(0);
                }
                self.open.push((file, Arc::clone(&region)));
                region
            }
        };
        Ok(region.entry(slot).map(|entry| (region, entry)))
    }
}

impl Dimension {
    /// The position of every stored chunk, and the files that cannot be opened.
    pub(crate) fn positions(&self) -> (BTreeSet<ChunkPos>, Vec<ChunkError>) {
        let index = self.index();
        let (mut positions, mut errors): (BTreeSet<_>, _) =
            (index.loose.keys().copied().collect(), index.errors.clone());
        for (pos, &file) in &index.regions {
            match Region::open(&self.files[file]) {
                Ok(region) => {
                    positions.extend(region.entries.iter().map(|entry| pos.chunk(entry.slot)))
                }
                Err(error) => errors.push(error),
            }
        }
        (positions, errors)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self))
    }
}
