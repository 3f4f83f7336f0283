//! The first scan: `doctor`'s diagnosis, and which region files have to be opened because of it.

use std::collections::BTreeMap;

use super::copies::BackupCopies;
use super::deletions::ChunksToDelete;
use super::requests::{DimensionRequests, new_file};
use crate::chunk::RegionPos;
use crate::finding::{Code, CodeSet, Level, Mend, Request};
use crate::jobs::backups::Backups;
use crate::jobs::doctor::{Diagnosis, Focus, doctor_each};
use crate::jobs::repair::error::RepairError;
use crate::region::{Region, RegionFile, SECTOR_BYTES};
use crate::support::Workers;
use crate::world::{Dimension, Input, Visit};

pub struct Scan {
    pub diagnosis: Diagnosis,
    pub to_delete: ChunksToDelete,
    /// The codes of all that was found.
    pub found: CodeSet,
    /// The codes whose findings in a chunk are mended without being asked.
    mended_unasked: CodeSet,
    /// By the name of the dimension: for each file that lists any chunk, what was found in those.
    flags: BTreeMap<String, BTreeMap<RegionPos, CodeSet>>,
}

impl Scan {
    pub fn of(
        input: &Input,
        backups: &Backups,
        workers: &Workers,
        is_to_be_deleted: impl Fn(&Visit) -> bool + Sync,
    ) -> Result<Self, RepairError> {
        let mut flags = BTreeMap::<&str, BTreeMap<RegionPos, CodeSet>>::new();
        let to_delete = ChunksToDelete::default();
        let inspect = |visit: &Visit| {
            if is_to_be_deleted(visit) {
                to_delete.add(visit);
            }
        };
        let focus = Focus { backups: Some(backups), inspect: Some(&inspect), ..Focus::default() };
        let diagnosis = doctor_each(input, workers, focus, |record| {
            let chunk = record.scanned;
            let files = flags.entry(chunk.dimension.name()).or_default();
            files.entry(RegionPos::of(chunk.pos)).or_default().add(chunk.flags);
        });
        let (mut found, mut mended_unasked) = (CodeSet::default(), CodeSet::default());
        for finding in &diagnosis.findings {
            found.insert(finding.code);
            let Some(place) = finding.places.first() else { continue };
            if finding.code == Code::NotChecked {
                return Err(RepairError::NotChecked(place.to_string()));
            }
            let mend = finding.code.mend();
            let needs_no_request = mend == Mend::ByPlace && place.request.is_none();
            if matches!(mend, Mend::Chunk | Mend::RegionLayout)
                || (needs_no_request && finding.level != Level::Note)
            {
                mended_unasked.insert(finding.code);
            }
        }
        let flags = flags.into_iter().map(|(name, files)| (name.to_owned(), files)).collect();
        Ok(Self { diagnosis, to_delete, found, mended_unasked, flags })
    }

    /// Whether there is anything that a repair might mend without being asked.
    pub fn has_found_damage(&self) -> bool {
        self.diagnosis.findings.iter().any(|finding| {
            finding.level == Level::Error || self.mended_unasked.contains(finding.code)
        })
    }

    fn flags_of(&self, dimension: &Dimension, file: &RegionFile) -> Option<CodeSet> {
        self.flags.get(dimension.name())?.get(&file.pos?).copied()
    }

    fn has_chunk_to_mend(&self, flags: CodeSet) -> bool {
        flags.iter().any(|code| self.mended_unasked.contains(code))
    }

    /// Whether the file lists chunks, and each of them is one that 1.7.10 loads as it is.
    pub fn is_sound(&self, dimension: &Dimension, file: &RegionFile) -> bool {
        let is_sound =
            |flags| !self.has_chunk_to_mend(flags) && !flags.contains(Code::ChunkUnsupported);
        self.flags_of(dimension, file).is_some_and(is_sound)
    }

    /// The files that may need a change, and those that a restored chunk would bring into being.
    pub fn files_to_open(
        &self,
        requests: &DimensionRequests,
        copies: &BackupCopies,
    ) -> Vec<RegionFile> {
        let dimension = requests.dimension;
        let relists = requests.options.has(&Request::RecoverUnlisted);
        let needs_a_look = |file: &&RegionFile| {
            let Some(pos) = file.pos else { return true };
            let has_free_records =
                || Region::open(file).is_ok_and(|it| it.free_candidates().next().is_some());
            let is_unaligned = !file.size_bytes.is_multiple_of(SECTOR_BYTES as u64);
            // Later versions of the game leave files empty or unaligned, and come to no harm. The
            // scan has reported such files only where they are damage.
            if requests.touch(pos) {
                true
            } else if file.size_bytes == 0 {
                self.found.contains(Code::RegionEmpty)
            } else {
                self.flags_of(dimension, file).is_none_or(|flags| self.has_chunk_to_mend(flags))
                    || (is_unaligned && self.found.contains(Code::RegionUnaligned))
                    || (relists && has_free_records())
            }
        };
        let mut files = Vec::from_iter(dimension.files.iter().filter(needs_a_look).cloned());
        let restored = copies.regions(dimension).into_iter().filter(|&pos| requests.touch(pos));
        files.extend(restored.filter_map(|pos| new_file(dimension, pos)));
        files
    }
}
