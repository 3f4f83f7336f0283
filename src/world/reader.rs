//! Reading chunks by position.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::read::read_slot;
use super::{Dimension, Visit, loader, open_region, own_position};
use crate::chunk::{Chunk, ChunkPos, RegionPos};
use crate::finding::Finding;
use crate::nbt::Compound;
use crate::region::{ChunkError, Damage, HeaderEntry, Record, RecordReader, Region};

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
                Some(pos) => {
                    index.regions.insert(pos, number);
                }
                None => match open_region(file) {
                    Ok(region) => index.add_loose(number, &region),
                    Err(error) => index.errors.push(error),
                },
            }
        }
        index
    }

    fn add_loose(&mut self, file: usize, region: &Region) {
        let mut reader = RecordReader::new(Arc::default());
        let mut region_pos = None;
        let mut unplaced = Vec::new();
        for &entry in &region.entries {
            match reader
                .read(region, entry, |record| Ok(own_position(Compound::parse(record.nbt)?)))
            {
                Ok(Some(pos)) => {
                    region_pos.get_or_insert(RegionPos::of(pos));
                    self.loose.insert(pos, (file, entry.slot));
                }
                _ => unplaced.push(entry.slot),
            }
        }
        // A chunk without a readable position is placed by its slot, in the others' region.
        for slot in unplaced {
            self.loose.entry(region_pos.unwrap_or_default().chunk(slot)).or_insert((file, slot));
        }
    }
}

/// Reads single chunks of one dimension, reusing its buffers. It keeps one file open.
pub struct ChunkReader<'d> {
    dimension: &'d Dimension,
    records: RecordReader,
    /// With its number among the dimension's files.
    open: Option<(usize, Arc<Region>)>,
    /// The files that could not be opened, which can take long to find out.
    failed: BTreeMap<usize, ChunkError>,
}

impl<'d> ChunkReader<'d> {
    pub(super) fn new(dimension: &'d Dimension) -> Self {
        let records = RecordReader::new(Arc::clone(&dimension.large_chunk_lock));
        Self { dimension, records, open: None, failed: BTreeMap::new() }
    }

    /// The chunk at `pos`, or `None` if it has not been generated.
    pub fn read(&mut self, pos: ChunkPos) -> Result<Option<Chunk<'static>>, ChunkError> {
        self.visit(pos, &mut Vec::new(), |visit| visit.chunk.clone().into_owned())
    }

    /// Lends the chunk at `pos` to `use_chunk`, and adds to `findings` whatever is wrong with it or
    /// its file, the error too. `Findings::extend_once` keeps a file from being counted for each
    /// chunk.
    pub(crate) fn visit<T>(
        &mut self,
        pos: ChunkPos,
        findings: &mut Vec<Finding>,
        use_chunk: impl FnMut(&Visit) -> T,
    ) -> Result<Option<T>, ChunkError> {
        self.visit_beside(pos, None, findings, use_chunk)
    }

    /// [`ChunkReader::visit`], which lends `twin`'s chunk again if this one is stored just like it.
    pub(crate) fn visit_beside<T>(
        &mut self,
        pos: ChunkPos,
        twin: Option<&Visit>,
        findings: &mut Vec<Finding>,
        use_chunk: impl FnMut(&Visit) -> T,
    ) -> Result<Option<T>, ChunkError> {
        let name = self.dimension.name();
        let found = self.find(pos).inspect_err(|error| findings.push(error.finding(Some(name))))?;
        let Some((region, entry)) = found else { return Ok(None) };
        read_slot(&mut self.records, self.dimension, (&region, entry), twin, findings, use_chunk)
            .map(Some)
    }

    /// Goes on with the same buffers in another dimension of the same input.
    pub(crate) fn turn_to(&mut self, dimension: &'d Dimension) {
        if !std::ptr::eq(self.dimension, dimension) {
            (self.dimension, self.open) = (dimension, None);
            self.failed.clear();
            self.records.forget();
        }
    }

    /// Fetches these chunks of one region together, to be visited next.
    pub(crate) fn read_ahead(&mut self, positions: &[ChunkPos]) {
        let index = self.dimension.index();
        let file = positions.first().and_then(|&pos| index.regions.get(&RegionPos::of(pos)));
        // A file that cannot be opened is reported when a chunk is visited.
        if let Some(Ok(region)) = file.map(|&file| self.region(file)) {
            let entries = positions.iter().filter_map(|pos| region.entry(pos.slot()));
            self.records.read_ahead(&region, entries);
        }
    }

    /// Lends the record at `pos`, which may be a chunk of any version, to `use_record`.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn with_record<T>(
        &mut self,
        pos: ChunkPos,
        mut use_record: impl FnMut(&Region, Record) -> Result<T, Damage>,
    ) -> Result<Option<T>, ChunkError> {
        let Some((region, entry)) = self.find(pos)? else { return Ok(None) };
        match self.records.read(&region, entry, |record| use_record(&region, record)) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(loader::with_outcome(
                error,
                &mut self.records,
                (&region, entry),
                self.dimension,
            )),
        }
    }

    /// The file that holds the chunk at `pos`, and its entry there.
    pub(crate) fn find(
        &mut self,
        pos: ChunkPos,
    ) -> Result<Option<(Arc<Region>, HeaderEntry)>, ChunkError> {
        let index = self.dimension.index();
        let named = || Some((*index.regions.get(&RegionPos::of(pos))?, pos.slot()));
        let Some((file, slot)) = index.loose.get(&pos).copied().or_else(named) else {
            return index.errors.first().cloned().map_or(Ok(None), Err);
        };
        let region = self.region(file)?;
        Ok(region.entry(slot).map(|entry| (region, entry)))
    }

    fn region(&mut self, file: usize) -> Result<Arc<Region>, ChunkError> {
        if let Some(error) = self.failed.get(&file) {
            return Err(error.clone());
        }
        // The old file is closed before the new one is opened.
        if self.open.take_if(|(open, _)| *open != file).is_some() {
            self.records.forget();
        }
        if let Some((_, region)) = &self.open {
            return Ok(Arc::clone(region));
        }
        match open_region(&self.dimension.files[file]) {
            Ok(region) => {
                let region = Arc::new(region);
                self.open = Some((file, Arc::clone(&region)));
                Ok(region)
            }
            Err(error) => {
                self.failed.insert(file, error.clone());
                Err(error)
            }
        }
    }
}

impl Dimension {
    /// The position of every stored chunk, region by region, and an error for each file that cannot
    /// be opened. It reads headers only, unless a file's name gives no position.
    pub fn chunks(&self) -> impl Iterator<Item = Result<ChunkPos, ChunkError>> {
        let index = self.index();
        let named = index.regions.keys().flat_map(|&region| match self.chunks_of(region) {
            Ok(positions) => positions.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        let loose = index.loose.keys().copied().map(Ok);
        index.errors.iter().cloned().map(Err).chain(named).chain(loose)
    }

    fn chunks_of(&self, pos: RegionPos) -> Result<Vec<ChunkPos>, ChunkError> {
        let Some(&file) = self.index().regions.get(&pos) else { return Ok(Vec::new()) };
        let region = open_region(&self.files[file])?;
        Ok(region.entries.iter().map(|entry| pos.chunk(entry.slot)).collect())
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self))
    }
}
