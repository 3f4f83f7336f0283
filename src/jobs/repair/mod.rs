//! Mending a world with the least loss. The world is only read: the files that change are written to
//! another folder, read back, and checked again as part of the world.

mod action;
mod backup;
mod edit;
mod patch;
mod region;
mod saves;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::doctor::{Diagnosis, Focus, doctor, doctor_each, order};
use crate::chunk::{BlockPos, ChunkPos, EditError, RegionPos};
use crate::finding::{Code, Finding, Findings, Level};
use crate::region::{ChunkError, RegionFile};
use crate::support::{Pattern, Workers};
use crate::world::{Dimension, Input, InputError, Selection, World};
use backup::Backup;
use patch::Patch;
use region::Surgeon;

pub use action::Action;
pub use patch::PatchedFile;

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
    pub backups: Vec<Input>,
    /// Keep a misplaced chunk in its slot, where the slot's own has no copy.
    pub relocates: bool,
    /// Empty the slots that have no sound copy.
    pub drops_lost: bool,
    /// The dimension that was selected, to be selected again for the check.
    pub selection: Selection,
    /// For the main dimension.
    pub requests: Requests,
}

/// Changes that no damage calls for.
#[derive(Debug, Default)]
pub struct Requests {
    pub blocks: BTreeSet<BlockPos>,
    /// The chunks that the rest is for.
    pub chunks: BTreeSet<ChunkPos>,
    pub entities: Vec<Pattern>,
    pub clears_ticks: bool,
    pub restores: bool,
}

impl Requests {
    fn touched(&self) -> impl Iterator<Item = ChunkPos> {
        self.blocks.iter().map(|pos| pos.chunk()).chain(self.chunks.iter().copied())
    }
}

#[derive(Debug)]
pub struct Repair {
    pub actions: Vec<Action>,
    pub files: Vec<PatchedFile>,
    /// The folder that the files are to be copied over.
    pub target: PathBuf,
    /// Of the world as it would be.
    pub after: Diagnosis,
}

#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Read(#[from] ChunkError),
    #[error("cannot write the patch: {0}")]
    Write(io::Error),
    #[error("the mended {} does not read back as it was written, so nothing was kept", .0.display())]
    ReadBack(PathBuf),
    #[error("{} lies outside its world's folder; give the world as the path", .0.display())]
    OutsideWorld(PathBuf),
    #[error("no backup has a sound copy of chunk {0} whose ids fit this world")]
    NoCopy(ChunkPos),
    #[error("chunk {0} is not stored in {1}")]
    Absent(ChunkPos, String),
    #[error("chunk {0} belongs in another region file than was given; give the world as the path")]
    FileNotGiven(ChunkPos),
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl From<io::Error> for RepairError {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}

/// What the first scan tells of one dimension's files.
#[derive(Clone, Default)]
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
    let requested = check_requests(input, &options.requests)?;
    let mut triage = vec![Triage::default(); input.dimensions().len()];
    let before = doctor_each(input, workers, Focus::default(), |record| {
        let (triage, region) =
            (&mut triage[record.scanned.dimension_index], RegionPos::of(record.scanned.pos));
        triage.listed.insert(region);
        if record.scanned.flags.iter().any(|code| MENDABLE.contains(&code)) {
            triage.troubled.insert(region);
        }
    });
    let target = target_of(input);
    let is_mendable =
        |finding: &Finding| finding.level == Level::Error || MENDABLE.contains(&finding.code);
    if requested.is_none() && !before.findings.iter().any(is_mendable) {
        return Ok(Repair { actions: Vec::new(), files: Vec::new(), target, after: before });
    }

    let mut job = Job {
        input,
        options,
        requested,
        triage,
        patch: Patch::new(folder, &target),
        refusals: Findings::new(workers),
    };
    for world in input.worlds().map(Some).chain([None]) {
        job.mend_world(world)?;
    }
    let Job { patch: Patch { actions, files, replacements, .. }, refusals, .. } = job;
    let mut after = before;
    if !files.is_empty() {
        let mut mended = input.reopen_with(replacements)?;
        options.selection.apply(&mut mended)?;
        after = doctor(&mended, workers);
    }
    after.findings.extend(refusals.finish());
    order(&mut after.findings);
    Ok(Repair { actions, files, target, after })
}

/// The dimension that the requests are for, if there are any.
fn check_requests<'a>(
    input: &'a Input,
    requests: &Requests,
) -> Result<Option<&'a Dimension>, RepairError> {
    if requests.touched().next().is_none() {
        return Ok(None);
    }
    if let Some(outside) = requests.blocks.iter().find(|pos| !pos.is_in_world()) {
        return Err(EditError::OutsideWorld(outside.y).into());
    }
    let dimension = input.main_dimension()?;
    let mut reader = dimension.reader();
    let is_restored = |pos: &ChunkPos| requests.restores && requests.chunks.contains(pos);
    for pos in requests.touched().filter(|&pos| matches!(reader.find(pos), Ok(None))) {
        if !is_restored(&pos) {
            return Err(RepairError::Absent(pos, dimension.name().into()));
        }
        // A patch with only this chunk must not take the place of a file that has others.
        let home = RegionPos::of(pos);
        let is_given = dimension.files.iter().any(|file| file.pos == Some(home));
        let are_named = dimension.files.iter().all(|file| file.pos.is_some());
        if !(is_given || are_named && new_file(dimension, home).location.is_missing()) {
            return Err(RepairError::FileNotGiven(pos));
        }
    }
    Ok(Some(dimension))
}

/// The only world's folder; or, for several worlds or none, the folder that holds what was given.
fn target_of(input: &Input) -> PathBuf {
    let worlds = input.worlds().map(|world| world.folder.path());
    let loose = input.dimensions().iter().filter(|d| d.world().is_none()).map(|d| d.folder.path());
    let shared = worlds
        .chain(loose)
        .reduce(|a, b| a.ancestors().find(|above| b.starts_with(above)).unwrap_or(a));
    shared.filter(|path| *path != Path::new("")).unwrap_or(Path::new(".")).to_owned()
}

struct Job<'a> {
    input: &'a Input,
    options: &'a Options,
    requested: Option<&'a Dimension>,
    triage: Vec<Triage>,
    patch: Patch<'a>,
    /// Why copies in the backups were not taken.
    refusals: Findings,
}

impl Job<'_> {
    /// `None` stands for the files that are in no world.
    fn mend_world(&mut self, world: Option<&World>) -> Result<(), RepairError> {
        let options = self.options;
        let level = world
            .map(|world| saves::mend_level(world, &options.backups, &mut self.patch))
            .transpose()?
            .unwrap_or_default();
        let backups: Vec<_> =
            options.backups.iter().map(|backup| Backup::new(backup, world, &level)).collect();
        if let Some(world) = world {
            saves::mend_players(world, &backups, &mut self.patch, &mut self.refusals)?;
        }
        let (dimensions, unasked) = (self.input.dimensions(), Requests::default());
        for (dimension, triage) in dimensions.iter().zip(&self.triage) {
            if dimension.world().map(|own| own.folder.path())
                != world.map(|world| world.folder.path())
            {
                continue;
            }
            let is_requested =
                self.requested.is_some_and(|requested| std::ptr::eq(requested, dimension));
            let requests = if is_requested { &options.requests } else { &unasked };
            let pair = |backup| {
                Some((backup, Backup::dimension(backup, dimension, dimensions.len() == 1)?))
            };
            let mut surgeon = Surgeon {
                dimension,
                requests,
                relocates: options.relocates,
                drops_lost: options.drops_lost,
                names: level.block_names(),
                now: level.time,
                backups: backups.iter().filter_map(pair).collect(),
                findings: &mut self.refusals,
            };
            for file in files_to_open(dimension, triage, requests) {
                self.patch.region(&file, |draft| surgeon.mend(&file, draft))?;
            }
        }
        Ok(())
    }
}

/// The files that may need a change, and those that a restored chunk would bring into being.
fn files_to_open(dimension: &Dimension, triage: &Triage, requests: &Requests) -> Vec<RegionFile> {
    let mut asked: BTreeSet<_> = requests.touched().map(RegionPos::of).collect();
    let mut files = Vec::new();
    for file in &dimension.files {
        let needs_a_look = file.pos.is_none_or(|pos| {
            asked.remove(&pos) || triage.troubled.contains(&pos) || !triage.listed.contains(&pos)
        });
        files.extend(needs_a_look.then(|| file.clone()));
    }
    if dimension.files.iter().all(|file| file.pos.is_some()) {
        files.extend(asked.into_iter().map(|pos| new_file(dimension, pos)));
    }
    files
}

fn new_file(dimension: &Dimension, pos: RegionPos) -> RegionFile {
    let location = dimension.folder.join(format!("r.{}.{}.mca", pos.x, pos.z));
    RegionFile { location, pos: Some(pos), size_bytes: 0 }
}
