//! Chunks that a backup has, and that the world lacks or has in an earlier state.
//!
//! A chunk's `InhabitedTime` only ever grows. So if a backup's is greater, the game has generated
//! the chunk anew since, or someone has rolled it back.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::{Code, Finding, Findings, Place};
use crate::jobs::backups::Backup;
use crate::region::{HeaderEntry, RecordReader, Region, RegionFile, SlotSet};
use crate::support::Workers;
use crate::support::words::{Grouped, count, list};
use crate::world::{Dimension, Input, VISIT_TICKS, parse_chunk};

/// So many chunks are fetched from each side at a time.
const FETCHED_CHUNKS: usize = 60;

/// What one region file has lost. A chunk that is listed and cannot be read is damaged instead.
#[derive(Clone, Debug, Default)]
pub(crate) struct LostRegion {
    /// The slots that list no chunk, also if the file is gone or is no region.
    pub missing: SlotSet,
    /// The slots whose chunk [`is_rolled_back`].
    pub rolled_back: SlotSet,
    /// Those of both where players had spent a minute. With none, the file was merely pruned.
    pub visited: SlotSet,
}

/// Whether a chunk was generated anew or rolled back, going by its `InhabitedTime` and a backup's.
fn is_rolled_back(inhabited_ticks: i64, in_backup: i64) -> bool {
    in_backup.saturating_sub(inhabited_ticks) >= VISIT_TICKS
}

/// Compares `dimension` with each backup, and adds what it has lost to `findings` too. A chunk that
/// is stored in the same bytes on both sides is not inflated.
///
/// It also returns how many regions could not be compared, as no copy of them can be read.
pub(super) fn find(
    input: &Input,
    dimension: &Dimension,
    backups: &[Backup],
    workers: &Workers,
    findings: &mut Findings,
) -> (BTreeMap<RegionPos, LostRegion>, usize) {
    let own_files = BTreeMap::from_iter(dimension.files.iter().map(|file| (file.pos, file)));
    let has_all_files = dimension.has_all_files(input);
    let mut lost = BTreeMap::<RegionPos, LostRegion>::new();
    let mut has_readable_copy = BTreeMap::<RegionPos, bool>::new();
    for theirs in backups.iter().filter_map(|backup| backup.dimension(dimension)) {
        let mut pairs = Vec::new();
        for their_file in &theirs.files {
            let Some(pos) = their_file.pos else { continue };
            let own_file = own_files.get(&Some(pos)).copied();
            let is_selected = input.only.as_ref().is_none_or(|only| only.touches(pos));
            if is_selected && (own_file.is_some() || has_all_files) {
                let settled = lost.get(&pos).map(|known| known.visited).unwrap_or_default();
                pairs.push(FilePair { pos, own_file, their_file, settled });
            }
        }
        let make_worker = || {
            let mut comparer = Comparer {
                input,
                ours: RecordReader::new(Arc::clone(&dimension.large_chunk_lock)),
                theirs: RecordReader::new(Arc::clone(&theirs.large_chunk_lock)),
            };
            move |pair: FilePair| (pair.pos, comparer.compare(&pair))
        };
        let Ok(()) = workers.run(pairs.into_iter(), make_worker, |(pos, found)| {
            *has_readable_copy.entry(pos).or_default() |= found.is_some();
            let found = found.unwrap_or_default();
            if !found.missing.is_empty() || !found.rolled_back.is_empty() {
                let known = lost.entry(pos).or_default();
                known.missing.extend(found.missing.iter());
                known.rolled_back.extend(found.rolled_back.iter());
                known.visited.extend(found.visited.iter());
            }
            Ok::<_, Infallible>(())
        });
    }
    for (&pos, region) in &lost {
        let file = match own_files.get(&Some(pos)) {
            Some(file) => file.location.clone(),
            None => dimension.folder.join(format!("r.{}.{}.mca", pos.x, pos.z)),
        };
        let first = region.visited.iter().chain(region.missing.iter()).next();
        let place = dimension.place(first.map(|slot| pos.chunk(slot)));
        let place = Place { file: Some(file.to_string()), ..place };
        findings.push(region.finding().at(place.with_detail(region.describe())));
    }
    (lost, has_readable_copy.values().filter(|&&has_one| !has_one).count())
}

impl LostRegion {
    fn finding(&self) -> Finding {
        if self.visited.is_empty() {
            let message = "A backup has chunks that the world lacks. Nobody had spent a minute near \
                           any of them, as in a world that was pruned. The game generates them anew.";
            return Finding::new(Code::ChunksLost, message).harmless();
        }
        let message = "A backup has chunks where players had spent time, and the world lacks them, \
                       or has them generated anew or rolled back. Unless that was done on purpose, \
                       bring them back before anyone builds there again.";
        Finding::new(Code::ChunksLost, message)
    }

    fn describe(&self) -> String {
        let mut parts = Vec::new();
        if !self.missing.is_empty() {
            let visited = self.missing.iter().filter(|&slot| self.visited.contains(slot)).count();
            let missing = count(self.missing.len(), "chunk");
            parts.push(format!("{missing} gone ({} visited)", Grouped(visited)));
        }
        if !self.rolled_back.is_empty() {
            parts.push(format!(
                "{} generated anew or rolled back",
                count(self.rolled_back.len(), "chunk")
            ));
        }
        format!("this file has {}", list(parts))
    }
}

/// One region in the world and in a backup.
struct FilePair<'a> {
    pos: RegionPos,
    own_file: Option<&'a RegionFile>,
    their_file: &'a RegionFile,
    /// The slots that an earlier backup has shown to have lost a visited chunk.
    settled: SlotSet,
}

/// One thread's buffers.
struct Comparer<'a> {
    input: &'a Input,
    ours: RecordReader,
    theirs: RecordReader,
}

impl Comparer<'_> {
    /// `None` if the backup's file cannot be read. That damage is not the world's.
    fn compare(&mut self, pair: &FilePair) -> Option<LostRegion> {
        let mut lost = LostRegion::default();
        let theirs = Region::open(pair.their_file).ok().filter(|it| !it.has_lost_its_header())?;
        let theirs = Arc::new(theirs);
        let ours = match pair.own_file.map(Region::open) {
            Some(Ok(region)) => Some(Arc::new(region)),
            // The scan has reported it, and nothing is known of what it holds.
            Some(Err(error)) if error.damage.is_unchecked() => return Some(lost),
            Some(Err(_)) | None => None,
        };
        let is_wanted = |entry: &HeaderEntry| {
            let only = self.input.only.as_ref();
            !pair.settled.contains(entry.slot)
                && only.is_none_or(|only| only.contains(&pair.pos.chunk(entry.slot)))
        };
        let entries = Vec::from_iter(theirs.entries.iter().copied().filter(is_wanted));
        for entries in entries.chunks(FETCHED_CHUNKS) {
            self.theirs.read_ahead(&theirs, entries.iter().copied());
            if let Some(ours) = &ours {
                self.ours.read_ahead(ours, entries.iter().filter_map(|it| ours.entry(it.slot)));
            }
            for &entry in entries {
                let own = ours.as_deref().and_then(|ours| Some((ours, ours.entry(entry.slot)?)));
                self.compare_slot(pair.pos.chunk(entry.slot), own, (&theirs, entry), &mut lost);
            }
        }
        self.ours.forget();
        self.theirs.forget();
        Some(lost)
    }

    fn compare_slot(
        &mut self,
        pos: ChunkPos,
        ours: Option<(&Region, HeaderEntry)>,
        theirs: (&Region, HeaderEntry),
        lost: &mut LostRegion,
    ) {
        if ours.is_some_and(|ours| self.ours.is_stored_alike(ours, &mut self.theirs, theirs)) {
            return;
        }
        let Some(in_backup) = inhabited_ticks(&mut self.theirs, theirs, pos) else { return };
        let is_visited = in_backup >= VISIT_TICKS;
        match ours {
            None => lost.missing.insert(pos.slot()),
            Some(ours)
                if is_visited
                    && inhabited_ticks(&mut self.ours, ours, pos)
                        .is_some_and(|own| is_rolled_back(own, in_backup)) =>
            {
                lost.rolled_back.insert(pos.slot());
            }
            Some(_) => return,
        }
        if is_visited {
            lost.visited.insert(pos.slot());
        }
    }
}

/// `None` unless the slot holds the chunk at `pos`, and that can be read.
fn inhabited_ticks(
    records: &mut RecordReader,
    (region, entry): (&Region, HeaderEntry),
    pos: ChunkPos,
) -> Option<i64> {
    let read = records.read(region, entry, |record| {
        let chunk = parse_chunk(record.nbt, None)?.chunk;
        Ok((chunk.pos(), chunk.inhabited_ticks))
    });
    let (own_pos, ticks) = read.ok()?;
    if own_pos == pos { Some(ticks) } else { None }
}
