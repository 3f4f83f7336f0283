//! Mending a world with the least loss.
//!
//! [`repair`] only reads the world: the files that change are written to another folder, read back,
//! and checked again as part of the world. [`apply`] then puts them in place.

mod action;
mod advice;
pub mod apply;
mod backup;
mod edit;
mod error;
mod files;
mod ids;
mod level;
mod patch;
mod players;
mod recover;
mod region;
mod requests;
mod undo_file;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use super::doctor::{Diagnosis, Focus, doctor, doctor_each, order};
use crate::chunk::{EditError, RegionPos};
use crate::finding::{Code, CodeSet, Finding, Findings, Level, Request};
use crate::region::{Region, RegionFile, SECTOR_BYTES};
use crate::support::Workers;
use crate::support::words::count;
use crate::world::{ChunkSet, Dimension, Input, Selection, World};
use action::ActionKind;
use backup::{Backups, find_sources};
use ids::IdMend;
use patch::{FileStamps, Patch};
use players::PlayerRepair;
use region::{RegionRepair, RegionSources};
use requests::{FoundEntity, Requests, find_entities};

pub use action::Action;
pub use advice::{Adviser, Need};
pub use error::RepairError;
pub use patch::PatchedFile;
pub use undo_file::{UndoFile, UndoRecord};

/// The findings on a chunk that its file is opened for.
const MENDABLE: [Code; 6] = [
    Code::ChunkDamaged,
    Code::ChunkUnloadable,
    Code::ChunkMisplaced,
    Code::SectorsOverlap,
    Code::TileOutsideChunk,
    Code::EntityMisplaced,
];

#[derive(Debug, Default)]
pub struct Options {
    /// Each is a world, a zip, or a folder of any number of either.
    pub backups: Vec<PathBuf>,
    pub(crate) requests: Vec<Request>,
    /// The selected chunks, of the main dimension.
    pub chunks: Option<ChunkSet>,
    /// The dimension that was selected, to be selected again for the check.
    pub selection: Selection,
}

impl Options {
    /// Whether a request of the same kind as `wanted` was made.
    fn has(&self, wanted: &Request) -> bool {
        self.requests.iter().any(|request| discriminant(request) == discriminant(wanted))
    }
}

#[derive(Debug)]
pub struct Repair {
    pub actions: Vec<Action>,
    pub files: Vec<PatchedFile>,
    /// What else the user should know, in sentences.
    pub notes: Vec<String>,
    /// The requests that name something which is not there, or is already as they want it.
    pub(crate) unmatched: Vec<Request>,
    /// The world as it would be, unless that is as it is.
    pub mended: Option<Input>,
    /// Of the world as it would be.
    pub after: Diagnosis,
}

/// What a repair notices besides its actions.
struct Log {
    notes: Vec<String>,
    /// Why copies in the backups were not taken.
    refusals: Findings,
    /// The indexes of the requests that found something to do.
    matched: BTreeSet<usize>,
    /// Of the chunks that are to be restored on request.
    chunks_in_backups: usize,
    chunks_not_in_backups: usize,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            notes: Vec::new(),
            refusals: Findings::new(&Workers::new(1)),
            matched: BTreeSet::new(),
            chunks_in_backups: 0,
            chunks_not_in_backups: 0,
        }
    }
}

/// What the first scan tells of one dimension's files.
#[derive(Default)]
struct Triage {
    /// Those with a chunk to mend.
    troubled: BTreeSet<RegionPos>,
    /// Those whose headers list any chunk.
    listed: BTreeSet<RegionPos>,
}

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
    let mut log = Log { refusals: Findings::new(workers), ..Log::default() };
    let sources = find_sources(&options.backups, input, &mut log.notes)?;
    for source in &sources {
        stamps.add(&source.path);
    }

    let mut triage = BTreeMap::<&str, Triage>::new();
    let before = doctor_each(input, workers, Focus::default(), |record| {
        let (chunk, region) = (record.scanned, RegionPos::of(record.scanned.pos));
        let triage = triage.entry(chunk.dimension.name()).or_default();
        triage.listed.insert(region);
        if MENDABLE.iter().any(|&code| chunk.flags.contains(code)) {
            triage.troubled.insert(region);
        }
    });
    if let Some(finding) = before.findings.iter().find(|finding| finding.code == Code::NotChecked) {
        let place = finding.places.first().map(ToString::to_string).unwrap_or_default();
        return Err(RepairError::NotChecked(place));
    }

    let target = target_of(input);
    let entities = match main_dimension {
        Some(dimension) => find_entities(input, dimension, workers, options)?,
        None => Vec::new(),
    };
    let (patch, mut found) = (Patch::new(folder, &target), CodeSet::default());
    for finding in &before.findings {
        found.insert(finding.code);
    }
    let mut job = Job { options, main_dimension, entities, found, triage, stamps, patch, log };
    let is_mendable =
        |finding: &Finding| finding.level == Level::Error || MENDABLE.contains(&finding.code);
    if before.findings.iter().any(is_mendable)
        || !options.requests.is_empty()
        || !sources.is_empty()
    {
        let mut rejections = BTreeMap::new();
        for world in input.worlds().map(Some).chain([None]) {
            let dimensions = dimensions_of(input, world);
            if world.is_some() || !dimensions.is_empty() {
                let backups = Backups::of(world, &dimensions, &sources, &mut rejections)?;
                job.mend_world(world, &dimensions, &backups)?;
            }
        }
        for (index, reason) in rejections {
            let name = sources[index].name();
            job.log
                .notes
                .extend(reason.map(|reason| format!("The backup {name} was not used: {reason}.")));
        }
    }
    job.finish(input, workers, before)
}

/// The only world's folder; or, for several worlds or none, the folder that holds what was given.
pub fn target_of(input: &Input) -> PathBuf {
    let worlds = input.worlds().map(|world| world.folder.path());
    let loose = dimensions_of(input, None).into_iter().map(|dimension| dimension.folder.path());
    let shared = worlds
        .chain(loose)
        .reduce(|a, b| a.ancestors().find(|above| b.starts_with(above)).unwrap_or(a));
    shared.filter(|path| *path != Path::new("")).unwrap_or(Path::new(".")).to_owned()
}

/// `None` stands for the files that are in no world.
fn dimensions_of<'a>(input: &'a Input, world: Option<&World>) -> Vec<&'a Dimension> {
    let wanted = world.map(|world| world.folder.path());
    let is_there =
        |dimension: &&Dimension| dimension.world().map(|own| own.folder.path()) == wanted;
    input.dimensions().iter().filter(is_there).collect()
}

/// Refuses what cannot be meant, before the world is read. Returns the dimension that positions and
/// selected chunks refer to, if any request has those.
fn check_requests<'a>(
    input: &'a Input,
    options: &Options,
) -> Result<Option<&'a Dimension>, RepairError> {
    let mut named = BTreeSet::new();
    for request in &options.requests {
        match request {
            Request::Player(name, _) => drop(players::world_of(input, name)?),
            Request::IdsFrom(_) if input.worlds().count() != 1 => {
                return Err(RepairError::NoLevelForIds);
            }
            Request::RemoveBlock(pos) | Request::RemoveBlockItem(pos, _) => {
                if !pos.is_in_world() {
                    return Err(EditError::OutsideWorld(pos.y).into());
                }
                named.insert(pos.chunk());
            }
            _ => {}
        }
    }
    if !options.requests.iter().any(Request::is_for_one_dimension) {
        return Ok(None);
    }
    let dimension = input.main_dimension()?;
    let selected = options.chunks.as_ref().map(|set| set.named.clone()).unwrap_or_default();
    let mut reader = dimension.reader();
    for &pos in named.union(&selected).filter(|&&pos| matches!(reader.find(pos), Ok(None))) {
        // It is as it should be, as after an earlier run that was interrupted.
        if options.has(&Request::DeleteChunks) && !named.contains(&pos) {
            continue;
        }
        if !(options.has(&Request::RestoreChunks) && selected.contains(&pos)) {
            return Err(RepairError::Absent(pos, dimension.name().into()));
        }
        let region = RegionPos::of(pos);
        if dimension.files.iter().all(|file| file.pos != Some(region))
            && new_file(dimension, region).is_none()
        {
            return Err(RepairError::FileNotGiven(pos));
        }
    }
    Ok(Some(dimension))
}

/// The file that a restored chunk would bring into being. `None` if there may be one that was not
/// given: a patch with only that chunk must not take its place.
fn new_file(dimension: &Dimension, pos: RegionPos) -> Option<RegionFile> {
    let location = dimension.folder.join(format!("r.{}.{}.mca", pos.x, pos.z));
    let is_new = location.is_missing()
        && dimension.files.iter().all(|file| file.pos.is_some_and(|other| other != pos));
    is_new.then_some(RegionFile { location, pos: Some(pos), size_bytes: 0 })
}

struct Job<'a> {
    options: &'a Options,
    main_dimension: Option<&'a Dimension>,
    entities: Vec<FoundEntity>,
    /// The codes of what the first scan found.
    found: CodeSet,
    /// By the name of the dimension.
    triage: BTreeMap<&'a str, Triage>,
    stamps: FileStamps,
    patch: Patch<'a>,
    log: Log,
}

impl Job<'_> {
    /// `None` stands for the files that are in no world.
    fn mend_world(
        &mut self,
        world: Option<&World>,
        dimensions: &[&Dimension],
        backups: &Backups,
    ) -> Result<(), RepairError> {
        let mut level = Default::default();
        if let Some(world) = world {
            for child in world.players_folder().children().unwrap_or_default() {
                self.stamps.add(child.location.path());
            }
            self.mend_level(world, dimensions, backups)?;
            level = level::read_level(&self.patch.current(&world.level_file())).unwrap_or_default();
            let (options, patch, log) = (self.options, &mut self.patch, &mut self.log);
            if !options.backups.is_empty() {
                files::restore_damaged(world, &level, backups, patch, log)?;
            }
            PlayerRepair { world, level: &level, backups, options, patch, log }.run()?;
        }
        for &dimension in dimensions {
            let is_main_dimension =
                self.main_dimension.is_some_and(|main| std::ptr::eq(main, dimension));
            let requests =
                Requests { options: self.options, is_main_dimension, entities: &self.entities };
            let sources = RegionSources { dimension, level: &level, backups, requests };
            for file in self.files_to_open(&sources) {
                match RegionRepair::plan(&sources, &file, &mut self.log)? {
                    Some(plan) => plan.write_to(&mut self.patch)?,
                    None => self.log.notes.push(format!(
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
        if let Some(mend) =
            level::plan(world, dimensions, backups, self.found.contains(Code::LevelDamaged))?
        {
            mend.write_to(&mut self.patch, &file)?;
        }
        for (index, request) in self.options.requests.iter().enumerate() {
            if let Request::IdsFrom(source) = request
                && ids::replace_map(world, source, &mut self.patch)?
            {
                self.log.matched.insert(index);
            }
        }
        let Some(level) = level::read_level(&self.patch.current(&file)) else { return Ok(()) };
        let drops_lost = self.options.has(&Request::DropLost);
        IdMend::plan(&level.ids, world, backups)?.write_to(
            &mut self.patch,
            &file,
            &level.ids,
            drops_lost,
        )
    }

    /// The files that may need a change, and those that a restored chunk would bring into being.
    fn files_to_open(&self, sources: &RegionSources) -> Vec<RegionFile> {
        let RegionSources { dimension, requests, backups, .. } = sources;
        let unscanned = Triage::default();
        let triage = self.triage.get(dimension.name()).unwrap_or(&unscanned);
        let needs_a_look = |file: &&RegionFile| {
            let Some(pos) = file.pos else { return true };
            let has_emptied_slots =
                || Region::open(file).is_ok_and(|region| !region.vacated_slots.is_empty());
            // Later versions of the game leave files empty or unaligned, and read them well.
            if requests.touch(pos) || triage.troubled.contains(&pos) {
                true
            } else if file.size_bytes == 0 {
                self.found.contains(Code::RegionEmpty)
            } else {
                !triage.listed.contains(&pos)
                    || !file.size_bytes.is_multiple_of(SECTOR_BYTES as u64)
                        && self.found.contains(Code::RegionUnaligned)
                    || requests.has(&Request::RecoverUnlisted) && has_emptied_slots()
            }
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
    fn finish(
        mut self,
        input: &Input,
        workers: &Workers,
        before: Diagnosis,
    ) -> Result<Repair, RepairError> {
        if let Some(chunks) =
            self.options.chunks.as_ref().filter(|_| self.options.has(&Request::RestoreChunks))
        {
            if self.log.chunks_in_backups == 0 {
                return Err(RepairError::NoCopy(chunks.to_string()));
            }
            if self.log.chunks_not_in_backups > 0 {
                self.log.notes.push(format!(
                    "No backup has a copy to use for {}, so the world keeps its own.",
                    count(self.log.chunks_not_in_backups, "selected chunk")
                ));
            }
        }
        let unmatched = self.unmatched();
        let Patch { actions, files, replacements, .. } = self.patch;
        let (mut mended, mut after) = (None, before);
        if !files.is_empty() {
            let mut reopened = input.reopen_with(replacements)?;
            self.options.selection.apply(&mut reopened)?;
            after = doctor(&reopened, workers);
            mended = Some(reopened);
        }
        self.stamps.check_unchanged()?;
        after.findings.extend(self.log.refusals.finish());
        order(&mut after.findings);
        Ok(Repair { actions, files, notes: self.log.notes, unmatched, mended, after })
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
            _ => !self.log.matched.contains(&index),
        };
        let requests = self.options.requests.iter().enumerate();
        requests.filter(is_unmatched).map(|(_, request)| request.clone()).collect()
    }
}
