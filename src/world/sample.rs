//! What a bounded, deterministic sample of a dimension's chunks tells.

use std::sync::Arc;

use super::files::region_files;
use super::{Dimension, Sky, SkyReason, parse_chunk};
use crate::chunk::{Chunk, Layout, Plane};
use crate::region::{RecordReader, Region, RegionFile};

const SAMPLED_FILES: usize = 8;
const SAMPLED_CHUNKS_PER_FILE: usize = 16;

pub(super) fn infer_sky(dimension: &Dimension) -> Sky {
    let is_lit =
        |chunk: &Chunk| chunk.sections().any(|(_, section)| !section.is_zero(Plane::SkyLight));
    match sample(&dimension.all_files(), true, is_lit) {
        Some(has_sky) => Sky { has_sky, reason: SkyReason::Inferred },
        None => Sky::UNKNOWN,
    }
}

impl Dimension {
    /// All the files of its folder, so that the answer does not depend on which were given.
    fn all_files(&self) -> Vec<RegionFile> {
        let beside = if self.is_loose() { None } else { region_files(&self.folder).ok() };
        beside.filter(|files| !files.is_empty()).unwrap_or_else(|| self.files.clone())
    }

    /// Records that a scan found no section in its files, which spares the sample reading them all
    /// again to learn the same.
    pub(super) fn note_void(&self) {
        let is_undecided = self.kind.vanilla_sky().is_none() && self.sky.get().is_none();
        if is_undecided && self.all_files().len() == self.files.len() {
            self.sky.get_or_init(|| Sky::UNKNOWN);
        }
    }

    /// The widest storage layout in a sample of its chunks.
    pub(crate) fn sampled_layout(&self) -> Layout {
        sample(&self.files, Layout::EndlessIds, |chunk| chunk.layout()).unwrap_or_default()
    }
}

/// The greatest value of `judge` over chunks that have sections, stopping early at `greatest`.
fn sample<T: Ord + Copy>(
    files: &[RegionFile],
    greatest: T,
    judge: impl Fn(&Chunk) -> T,
) -> Option<T> {
    let mut reader = RecordReader::new(Arc::default());
    let per_file = |file: &RegionFile| {
        let region = Region::open(file).ok()?;
        let judged = spread(&region.entries, SAMPLED_CHUNKS_PER_FILE).filter_map(|&entry| {
            let outcome = reader.read(&region, entry, |record| {
                let chunk = parse_chunk(record.nbt, region.chunk_pos(entry))?.chunk;
                Ok((!chunk.mask().is_empty()).then(|| judge(&chunk)))
            });
            outcome.ok().flatten()
        });
        max_until(judged.take(SAMPLED_CHUNKS_PER_FILE), greatest)
    };
    // Void chunks and files do not count towards the sample, or an island could be missed.
    max_until(spread(files, SAMPLED_FILES).filter_map(per_file).take(SAMPLED_FILES), greatest)
}

fn max_until<T: Ord + Copy>(values: impl Iterator<Item = T>, greatest: T) -> Option<T> {
    let mut best = None;
    for value in values {
        best = best.max(Some(value));
        if value == greatest {
            break;
        }
    }
    best
}

/// Every item, ordered so that the first `few` are spread over the whole list.
fn spread<T>(items: &[T], few: usize) -> impl Iterator<Item = &T> {
    // An odd stride does not stay in one column of a region.
    let stride = (items.len() / few) | 1;
    (0..stride).flat_map(move |start| items.iter().skip(start).step_by(stride))
}
