//! One run of a repair, from the survey to the checked plan.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::action::{Change, Note};
use super::checked::{CheckedPlan, DraftPlan};
use super::decide::Need;
use super::decide::ids::mend_ids;
use super::decide::region::{HeaderMend, decide_region};
use super::decide::slot::{OwnData, SlotMend};
use super::draft::chunk_edits::EditSources;
use super::draft::patch::{Patch, Remarks};
use super::draft::players::PlayerDraft;
use super::draft::region::draft_region;
use super::draft::{files, ids, level};
use super::error::{Refusal, RepairError};
use super::options::RepairOptions;
use super::survey::copies::BackupCopies;
use super::survey::entities::{FoundEntity, find_entities};
use super::survey::level::{LevelSource, source_for_damaged, source_for_reset};
use super::survey::region::RegionSurvey;
use super::survey::requests::{DimensionRequests, check_requests};
use super::survey::scan::Scan;
use super::survey::stamps::FileStamps;
use super::write::target_of;
use crate::finding::{Code, Finding, Request};
use crate::jobs::backups::{Backups, agreeing_id_maps};
use crate::region::{SLOTS, SlotSet};
use crate::support::Workers;
use crate::world::{Dimension, Input, LevelDat, PlayerDimensions, SavedPlace, World, read_level};

/// Plans a repair, and checks the plan. The world is only read.
///
/// The files that would change are made in the system's folder for temporary files, and are
/// removed when the plan is dropped.
pub fn repair(
    input: &Input,
    options: &RepairOptions,
    workers: &Workers,
) -> Result<CheckedPlan, RepairError> {
    repair_in(&std::env::temp_dir(), input, options, workers)
}

/// [`repair`], with the temporary files in a new folder below `scratch`.
pub(crate) fn repair_in(
    scratch: &Path,
    input: &Input,
    options: &RepairOptions,
    workers: &Workers,
) -> Result<CheckedPlan, RepairError> {
    let mut stamps = FileStamps::of(input);
    let main_dimension = check_requests(input, options)?;
    let backups = Backups::open(&options.backups, input)?;
    stamps.add_backups(&backups);
    let scan = Scan::of(input, &backups, workers, |visit| {
        options.has(&Request::DeleteChunks)
            && main_dimension.is_some_and(|it| std::ptr::eq(it, visit.dimension))
            && options.selects(visit.pos())
    })?;
    let entities = match main_dimension {
        Some(dimension) => find_entities(input, dimension, workers, options)?,
        None => Vec::new(),
    };

    let folder = tempfile::Builder::new().prefix(".chunkpkt-").tempdir_in(scratch)?;
    let target = target_of(input);
    let mut patch = Patch::new(folder.path(), &target);
    patch.remarks.notes.extend(backups.unused().iter().cloned().map(Note::BackupUnused));
    let planner =
        Planner { input, options, backups: &backups, scan: &scan, main_dimension, entities };
    let mut refusals = Vec::new();
    if scan.has_found_damage() || !options.requests.is_empty() {
        for world in input.worlds().map(Some).chain([None]) {
            let planned = planner.plan_world(world, &mut patch);
            refusals.extend(planned.map_err(|error| with_hints(error, &patch.remarks))?);
        }
    }
    planner.sum_up(&mut patch.remarks).map_err(|error| with_hints(error, &patch.remarks))?;
    let unmatched = unmatched(options, &patch);

    let Patch { files, actions, remarks, .. } = patch;
    let draft = DraftPlan { folder, files, actions, remarks, unmatched, refusals };
    let plan = draft.check(input, backups, scan.diagnosis, workers)?;
    stamps.check_unchanged()?;
    Ok(plan)
}

/// Where no backup has what was asked for, the notes may say why.
fn with_hints(mut error: RepairError, remarks: &Remarks) -> RepairError {
    if let RepairError::Request(request) = &mut error
        && let Refusal::NoCopy { hints, .. } = &mut request.0
    {
        hints.extend(remarks.notes.iter().map(|note| format!(" {note}")));
    }
    error
}

struct Planner<'a> {
    input: &'a Input,
    options: &'a RepairOptions,
    backups: &'a Backups,
    scan: &'a Scan,
    /// The one that positions and selected chunks refer to.
    main_dimension: Option<&'a Dimension>,
    entities: Vec<FoundEntity>,
}

impl Planner<'_> {
    fn restores_lost(&self) -> bool {
        self.options.has(&Request::RestoreLost)
    }

    /// `None` stands for the files that are in no world. Returns a finding for each copy in a
    /// backup that was refused.
    fn plan_world(
        &self,
        world: Option<&World>,
        patch: &mut Patch,
    ) -> Result<Vec<Finding>, RepairError> {
        let losses = &self.scan.diagnosis.losses;
        let mut level = LevelDat::default();
        let mut is_level_replaced = false;
        if let Some(world) = world {
            is_level_replaced = self.plan_level(world, patch)?;
            self.plan_ids(world, patch)?;
            level = read_level(&patch.current(&world.level_file())).unwrap_or_default();
        }
        let copies = &mut BackupCopies::new(self.backups.of(world), &level);
        let mut dimensions = Vec::from_iter(self.input.dimensions_of(world));
        if let Some(world) = world {
            let requests = &self.options.requests;
            if let Some(damaged) = self.scan.diagnosis.damaged_files.get(world.folder.path()) {
                files::restore_damaged(world, damaged, copies, patch)?;
            }
            files::remove_items(world, &level, requests, patch)?;
            let mut lost_players = Vec::new();
            if self.restores_lost() {
                for lost in losses.players.iter().filter(|it| it.world == world.folder.path()) {
                    let mut player = lost.in_backup.clone();
                    player.file = lost.file.clone();
                    lost_players.push(player);
                }
                dimensions.extend(self.backups.lost_dimensions(world));
            }
            let is_only_world = self.input.worlds().count() == 1;
            PlayerDraft { world, level: &level, entities: &self.entities, copies, patch }.run(
                requests,
                &lost_players,
                is_only_world,
            )?;
        }
        patch.remarks.newest_update = 0;
        for dimension in dimensions {
            self.plan_dimension(dimension, &level, copies, patch)?;
        }
        if let Some(world) = world.filter(|_| is_level_replaced) {
            let scanned = losses.newest_updates.get(world.folder.path()).copied().unwrap_or(0);
            level::advance_time(world, scanned.max(patch.remarks.newest_update), patch)?;
        }
        Ok(std::mem::take(&mut copies.refusals))
    }

    /// Returns whether another file takes the place of `level.dat`.
    fn plan_level(&self, world: &World, patch: &mut Patch) -> Result<bool, RepairError> {
        let (dimensions, backups) =
            (self.input.dimensions_of(Some(world)), self.backups.of(Some(world)));
        let reset = self.scan.diagnosis.losses.resets.get(world.folder.path());
        let reset = reset.filter(|_| self.restores_lost());
        let source = if reset.is_some() {
            source_for_reset(world, dimensions, backups)
        } else if self.scan.found.contains(Code::LevelDamaged) {
            source_for_damaged(world, dimensions, backups)
        } else {
            None
        };
        let Some(source) = source else { return Ok(false) };
        let is_copy = matches!(source, LevelSource::Copy(..));
        let saved_since =
            reset.map(|it| it.saved_since().map(|(name, pos)| (name.into(), pos)).collect());
        level::replace_level(world, source, saved_since, patch)?;
        Ok(is_copy)
    }

    fn plan_ids(&self, world: &World, patch: &mut Patch) -> Result<(), RepairError> {
        for (index, request) in self.options.requests.iter().enumerate() {
            if let Request::IdsFrom(source) = request
                && ids::replace_map(world, source, patch)?
            {
                patch.remarks.matched.insert(index);
            }
        }
        let Some(level) = read_level(&patch.current(&world.level_file())) else { return Ok(()) };
        let others = agreeing_id_maps(&level.ids, world, self.backups.of(Some(world)));
        let mut mend = mend_ids(&level.ids, others.map(|(file, it)| (file.to_string(), it.ids)));
        if !self.options.allowed.drop_lost {
            mend.unmended.clear();
        }
        ids::change_entries(world, mend, patch)
    }

    fn plan_dimension(
        &self,
        dimension: &Dimension,
        level: &LevelDat,
        copies: &mut BackupCopies,
        patch: &mut Patch,
    ) -> Result<(), RepairError> {
        let is_main = self.main_dimension.is_some_and(|main| std::ptr::eq(main, dimension));
        let mut lost = BTreeMap::new();
        for (pos, region) in self.scan.diagnosis.losses.regions_of(dimension) {
            // A file that has lost no visited chunk was pruned, and stays so.
            if self.restores_lost() && !region.visited.is_empty() {
                let mut slots = SlotSet::default();
                slots.extend(region.missing.iter().chain(region.rolled_back.iter()));
                lost.insert(pos, slots);
            }
        }
        let entities = if is_main { Some(&self.entities[..]) } else { None };
        let requests = &DimensionRequests { dimension, options: self.options, entities, lost };
        let sources = EditSources { requests, level, input: self.input, widths: OnceCell::new() };

        for file in self.scan.files_to_open(requests, copies) {
            let is_sound = self.scan.is_sound(dimension, &file);
            let Some(survey) = RegionSurvey::of(&file, is_sound, requests, copies)? else {
                patch.remarks.notes.push(Note::NotARegion(file.location.to_string()));
                continue;
            };
            let decision = decide_region(&survey.facts, self.options.allowed);
            let of_header = match &decision.header {
                HeaderMend::Unmended(need) => Some(need),
                HeaderMend::Keep | HeaderMend::Rebuild | HeaderMend::Empty => None,
            };
            for need in
                of_header.into_iter().chain(decision.slots.iter().filter_map(SlotMend::need))
            {
                if let Need::Rename(name) = need {
                    patch.remarks.notes.push(Note::WrongName(name.clone()));
                    break;
                }
            }
            count_restorable(&survey, requests, &mut patch.remarks);
            draft_region(&file, self.scan, (&survey, &decision), &sources, patch)?;
        }
        Ok(())
    }

    /// Adds what concerns the selected chunks as a whole.
    fn sum_up(&self, remarks: &mut Remarks) -> Result<(), RepairError> {
        let options = self.options;
        if options.has(&Request::RestoreChunks) || options.has(&Request::RestoreCells) {
            let what = match (&options.cells, &options.chunks) {
                (Some(cells), _) => format!("the blocks {cells}"),
                (None, chunks) => chunks.clone().unwrap_or_default().to_string(),
            };
            match (remarks.chunks_in_backups, remarks.chunks_not_in_backups) {
                (0, 0) if options.cells.is_none() && self.backups.iter().next().is_some() => {
                    return Err(Refusal::NowhereStored(what).into());
                }
                (0, _) => return Err(Refusal::NoCopy { what, hints: String::new() }.into()),
                (_, 0) => {}
                (_, chunks) => remarks.notes.push(Note::NotInBackups { chunks }),
            }
        }
        if let Some(dimension) = self.main_dimension.filter(|_| remarks.deletion.chunks > 0) {
            let deletion = &mut remarks.deletion;
            deletion.dimension = dimension.name().into();
            let dimensions = PlayerDimensions::new(self.input);
            for world in self.input.worlds() {
                let is_deleted = |place: SavedPlace| {
                    dimensions.is_in(world, &place, dimension)
                        && place.chunk().is_some_and(|pos| options.selects(pos))
                };
                for player in world.players(&world.level(), &mut Vec::new()) {
                    let read =
                        player.read(|root| (SavedPlace::of(root), SavedPlace::beds_of(root)));
                    let Ok((place, beds)) = read else { continue };
                    if is_deleted(place) {
                        deletion.players.push(player.label().into());
                    }
                    if beds.into_iter().any(is_deleted) {
                        deletion.beds.push(player.label().into());
                    }
                }
            }
        }
        Ok(())
    }
}

/// Counts the chunks of one file that are to be restored on request, by whether a backup has them.
fn count_restorable(survey: &RegionSurvey, requests: &DimensionRequests, remarks: &mut Remarks) {
    for (slot, facts) in (0..SLOTS).zip(&survey.facts.slots) {
        let pos = survey.contents.pos(slot);
        let restores_cells = requests.restores_cells_of(pos);
        if !restores_cells && !requests.restores_whole(pos) {
            continue;
        }
        if facts.backup.is_some() {
            remarks.chunks_in_backups += 1;
            if restores_cells && facts.own == OwnData::Empty {
                remarks.notes.push(Note::CellsOfAbsentChunk(pos));
            }
        } else if facts.has_refused_backup || survey.contents.entry(slot).is_some() {
            remarks.chunks_not_in_backups += 1;
        }
    }
}

/// The requests that name something which is not there, or is already as they ask.
fn unmatched(options: &RepairOptions, patch: &Patch) -> Vec<Request> {
    let did = |is_it: fn(&Change) -> bool| patch.actions.iter().any(|action| is_it(&action.change));
    let is_matched = |index: usize, request: &Request| match request {
        Request::RecoverUnlisted => did(|it| matches!(it, Change::RelistChunks(_))),
        Request::ClearPendingTicks => did(|it| matches!(it, Change::ClearTicks { .. })),
        Request::RestoreChunks => did(|it| matches!(it, Change::RestoreChunk { .. })),
        Request::RestoreCells => did(|it| matches!(it, Change::RestoreCells { .. })),
        Request::DeleteChunks => did(|it| matches!(it, Change::DeleteChunks { .. })),
        Request::RestoreLost => did(|it| {
            matches!(
                it,
                Change::ReplaceLevel(_)
                    | Change::RestorePlayer { .. }
                    | Change::RestoreChunk { .. }
                    | Change::RebuildHeader(_)
                    | Change::PadFile { .. }
                    | Change::RelistChunks(_)
            )
        }),
        _ => patch.remarks.matched.contains(&index),
    };
    let requests = options.requests.iter().enumerate();
    requests.filter(|&(index, it)| !is_matched(index, it)).map(|(_, it)| it.clone()).collect()
}
