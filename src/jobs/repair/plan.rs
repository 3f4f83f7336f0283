//! One run of a repair: a scan for faults, the mends for each world, and a scan of the result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::action::ActionKind;
use super::backup::{BackupSource, Backups, find_sources};
use super::ids::{self, IdMend};
use super::patch::{FileStamps, Patch};
use super::players::PlayerRepair;
use super::region::{RegionRepair, RegionSources};
use super::requests::{FoundEntity, Requests, check_requests, find_entities, new_file};
use super::{Options, Repair, RepairError, RepairNotes, dimensions_of, files, level, target_of};
use crate::chunk::RegionPos;
use crate::finding::{Code, CodeSet, Findings, Level, Request};
use crate::jobs::doctor::{Diagnosis, Focus, doctor, doctor_each, order};
use crate::region::{Region, RegionFile, SECTOR_BYTES};
use crate::support::Workers;
use crate::support::words::count;
use crate::world::{Dimension, Input, LevelDat, World};

/// The findings on a chunk that its file is opened for.
const MENDABLE: [Code; 5] = [
    Code::ChunkDamaged,
    Code::ChunkUnloadable,
    Code::ChunkMisplaced,
    Code::SectorsOverlap,
    Code::TileOutsideChunk,
];

/// Writes the files that change into `folder`, which must be empty. A healthy world is read once.
pub fn repair(
    input: &Input,
    workers: &Workers,
    options: &Options,
    folder: &Path,
) -> Result<Repair, RepairError> {
    let mut stamps = FileStamps::default();
    for file in input.sources() {
        stamps.add(file);
    }
    for world in input.worlds() {
        stamps.add(world.level_file().path());
    }
    let main_dimension = check_requests(input, options)?;
    let mut noted = RepairNotes { refusals: Findings::new(workers), ..RepairNotes::default() };
    let sources = find_sources(&options.backups, input, &mut noted.notes)?;
    for source in &sources {
        stamps.add(&source.path);
    }

    let (before, scanned_files) = scan_for_faults(input, workers)?;
    let target = target_of(input);
    let entities = match main_dimension {
        Some(dimension) => find_entities(input, dimension, workers, options)?,
        None => Vec::new(),
    };
    let patch = Patch::new(folder, &target);
    let mut found = CodeSet::default();
    for finding in &before.findings {
        found.insert(finding.code);
    }
    let has_work = before.findings.iter().any(|finding| finding.level == Level::Error)
        || scanned_files.values().any(|files| !files.troubled.is_empty())
        || !options.requests.is_empty()
        || !sources.is_empty();
    let mut world_repair = WorldRepair {
        input,
        options,
        main_dimension,
        entities,
        found,
        scanned_files,
        stamps,
        patch,
        noted,
    };
    if has_work {
        world_repair.mend_worlds(&sources)?;
    }
    world_repair.finish(workers, before)
}

/// What the first scan tells of one dimension's files.
#[derive(Default)]
struct ScannedFiles {
    /// Those with a chunk to mend.
    troubled: BTreeSet<RegionPos>,
    /// Those with an entity in the wrong place. It is removed unasked only if that is nowhere.
    with_misplaced_entities: BTreeSet<RegionPos>,
    /// Those whose headers list any chunk.
    listed: BTreeSet<RegionPos>,
}

/// The diagnosis, and by the name of each dimension the files that it is about.
fn scan_for_faults<'a>(
    input: &'a Input,
    workers: &Workers,
) -> Result<(Diagnosis, BTreeMap<&'a str, ScannedFiles>), RepairError> {
    let mut scanned_files = BTreeMap::<&str, ScannedFiles>::new();
    let diagnosis = doctor_each(input, workers, Focus::default(), |record| {
        let chunk = record.scanned;
        let region = RegionPos::of(record.scanned.pos);
        let files = scanned_files.entry(chunk.dimension.name()).or_default();
        files.listed.insert(region);
        if MENDABLE.iter().any(|&code| chunk.flags.contains(code)) {
            files.troubled.insert(region);
        } else if chunk.flags.contains(Code::EntityMisplaced) {
            files.with_misplaced_entities.insert(region);
        }
    });
    for finding in &diagnosis.findings {
        let Some(place) = finding.places.first() else { continue };
        if finding.code == Code::NotChecked {
            return Err(RepairError::NotChecked(place.to_string()));
        }
        if finding.code == Code::EntityMisplaced && place.request.is_none() {
            for files in scanned_files.values_mut() {
                files.troubled.append(&mut files.with_misplaced_entities);
            }
        }
    }
    Ok((diagnosis, scanned_files))
}

struct WorldRepair<'a> {
    input: &'a Input,
    options: &'a Options,
    main_dimension: Option<&'a Dimension>,
    entities: Vec<FoundEntity>,
    /// The codes of what the first scan found.
    found: CodeSet,
    /// By the name of the dimension.
    scanned_files: BTreeMap<&'a str, ScannedFiles>,
    stamps: FileStamps,
    patch: Patch<'a>,
    noted: RepairNotes,
}

impl WorldRepair<'_> {
    fn mend_worlds(&mut self, sources: &[BackupSource]) -> Result<(), RepairError> {
        let mut worlds = Vec::new();
        let mut rejections = BTreeMap::new();
        for world in self.input.worlds().map(Some).chain([None]) {
            let dimensions = dimensions_of(self.input, world);
            if world.is_some() || !dimensions.is_empty() {
                let backups = Backups::of(world, &dimensions, sources, &mut rejections)?;
                worlds.push((world, dimensions, backups));
            }
        }
        for (index, reason) in rejections {
            if let Some(reason) = reason {
                let name = sources[index].name();
                self.noted.notes.push(format!("The backup {name} was not used: {reason}."));
            }
        }
        for (world, dimensions, backups) in worlds {
            self.mend_world(world, &dimensions, &backups)?;
        }
        Ok(())
    }

    /// `None` stands for the files that are in no world.
    fn mend_world(
        &mut self,
        world: Option<&World>,
        dimensions: &[&Dimension],
        backups: &Backups,
    ) -> Result<(), RepairError> {
        let mut level = LevelDat::default();
        if let Some(world) = world {
            for child in world.players_folder().children().unwrap_or_default() {
                self.stamps.add(child.location.path());
            }
            self.mend_level(world, dimensions, backups)?;
            level = level::read_level(&self.patch.current(&world.level_file())).unwrap_or_default();
            let options = self.options;
            let patch = &mut self.patch;
            let noted = &mut self.noted;
            let is_only_world = self.input.worlds().count() == 1;
            if !options.backups.is_empty() {
                files::restore_damaged(world, &level, backups, patch, noted)?;
            }
            PlayerRepair { world, level: &level, backups, options, patch, noted }
                .run(is_only_world)?;
        }
        for &dimension in dimensions {
            let is_main_dimension =
                self.main_dimension.is_some_and(|main| std::ptr::eq(main, dimension));
            let requests =
                Requests { options: self.options, is_main_dimension, entities: &self.entities };
            let sources = RegionSources { dimension, level: &level, backups, requests };
            for file in self.files_to_open(&sources) {
                match RegionRepair::plan(&sources, &file, &mut self.noted)? {
                    Some(mut plan) => {
                        plan.edit_chunks(self.is_troubled(dimension, &file), &mut self.noted);
                        plan.write_to(&mut self.patch)?;
                    }
                    None => self.noted.notes.push(format!(
                        "{} is left as it is: it is not a region file of Minecraft 1.2 to 1.12.",
                        file.location
                    )),
                }
            }
        }
        Ok(())
    }

    fn mend_level(
        &mut self,
        world: &World,
        dimensions: &[&Dimension],
        backups: &Backups,
    ) -> Result<(), RepairError> {
        let file = world.level_file();
        let is_lost = self.found.contains(Code::LevelDamaged);
        if let Some(mend) = level::plan(world, dimensions, backups, is_lost)? {
            mend.write_to(&mut self.patch, &file)?;
        }
        for (index, request) in self.options.requests.iter().enumerate() {
            if let Request::IdsFrom(source) = request
                && ids::replace_map(world, source, &mut self.patch)?
            {
                self.noted.matched.insert(index);
            }
        }
        let Some(level) = level::read_level(&self.patch.current(&file)) else { return Ok(()) };
        let drops_lost = self.options.has(&Request::DropLost);
        let mend = IdMend::plan(&level.ids, world, backups)?;
        mend.write_to(&mut self.patch, &file, &level.ids, drops_lost)
    }

    /// Whether the scan has found a chunk to mend in it. One whose name gives no position may
    /// have one.
    fn is_troubled(&self, dimension: &Dimension, file: &RegionFile) -> bool {
        let scanned_files = self.scanned_files.get(dimension.name());
        file.pos.is_none_or(|pos| scanned_files.is_some_and(|files| files.troubled.contains(&pos)))
    }

    /// The files that may need a change, and those that a restored chunk would bring into being.
    fn files_to_open(&self, sources: &RegionSources) -> Vec<RegionFile> {
        let RegionSources { dimension, requests, backups, .. } = sources;
        let unscanned = ScannedFiles::default();
        let scanned_files = self.scanned_files.get(dimension.name()).unwrap_or(&unscanned);
        let needs_a_look = |file: &&RegionFile| {
            let Some(pos) = file.pos else { return true };
            let has_emptied_slots =
                || Region::open(file).is_ok_and(|region| !region.vacated_slots.is_empty());
            let is_unaligned = !file.size_bytes.is_multiple_of(SECTOR_BYTES as u64);
            if requests.touch(pos) || self.is_troubled(dimension, file) {
                return true;
            }
            // Later versions of the game leave files empty or unaligned, so the scan has the say.
            if file.size_bytes == 0 {
                return self.found.contains(Code::RegionEmpty);
            }
            !scanned_files.listed.contains(&pos)
                || (is_unaligned && self.found.contains(Code::RegionUnaligned))
                || (requests.has(&Request::RecoverUnlisted) && has_emptied_slots())
        };
        let mut files = Vec::from_iter(dimension.files.iter().filter(needs_a_look).cloned());
        if requests.has(&Request::RestoreChunks) {
            let selected =
                backups.regions(dimension).into_iter().filter(|&pos| requests.touch(pos));
            files.extend(selected.filter_map(|pos| new_file(dimension, pos)));
        }
        files
    }

    /// Checks the world as it would be with the patch.
    fn finish(mut self, workers: &Workers, before: Diagnosis) -> Result<Repair, RepairError> {
        if let Some(chunks) = &self.options.chunks
            && self.options.has(&Request::RestoreChunks)
        {
            if self.noted.chunks_in_backups == 0 {
                return Err(self.noted.no_copy_of(chunks.to_string()));
            }
            if self.noted.chunks_not_in_backups > 0 {
                self.noted.notes.push(format!(
                    "No backup has a copy to use for {}, so the world keeps its own.",
                    count(self.noted.chunks_not_in_backups, "selected chunk")
                ));
            }
        }
        let unmatched = self.unmatched();
        let Patch { actions, files, replacements, .. } = self.patch;
        let mut mended = None;
        let mut after = before;
        if !files.is_empty() {
            let mut reopened = self.input.reopen_with(replacements)?;
            self.options.selection.apply(&mut reopened)?;
            after = doctor(&reopened, workers);
            mended = Some(reopened);
        }
        self.stamps.check_unchanged()?;
        after.findings.extend(self.noted.refusals.finish());
        order(&mut after.findings);
        Ok(Repair { actions, files, notes: self.noted.notes, unmatched, mended, after })
    }

    fn unmatched(&self) -> Vec<Request> {
        let did = |kind| self.patch.actions.iter().any(|action| action.kind == kind);
        let is_unmatched = |&(index, request): &(usize, &Request)| match request {
            // These only allow a mend, and name nothing.
            Request::Salvage | Request::DropLost | Request::Relocate => false,
            Request::RecoverUnlisted => !did(ActionKind::RelistChunks),
            Request::ClearPendingTicks => !did(ActionKind::ClearTicks),
            Request::RestoreChunks => !did(ActionKind::RestoreChunk),
            Request::DeleteChunks => !did(ActionKind::DeleteChunks),
            _ => !self.noted.matched.contains(&index),
        };
        let requests = self.options.requests.iter().enumerate();
        requests.filter(is_unmatched).map(|(_, request)| request.clone()).collect()
    }
}
