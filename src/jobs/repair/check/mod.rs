//! Step 3: comparing the mended files with the world, before any of them may be written.
//!
//! This code does not know how any mend works. It reads both sides as every other job does, and of
//! the actions it uses only what each is about and what each says that it loses. It requires that:
//!
//! - every chunk and file that differs is the subject of an action;
//! - what is gone from it is what those actions lose;
//! - it has no error that it did not have.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::action::{Action, Subject};
use super::error::{Difference, RepairError, Unannounced};
use super::holdings::{Holdings, LostContents};
use crate::chunk::{ChunkPos, Counter};
use crate::finding::{Code, CodeSet, Level};
use crate::jobs::checks::chunk_findings;
use crate::nbt::Compound;
use crate::region::{HeaderEntry, RecordReader, Region, RegionFile, SLOTS};
use crate::store::StorePath;
use crate::world::{
    Dimension, Input, LevelState, Player, StuckCause, Visit, file_damage, level_state,
    read_document, read_slot,
};

/// One file of the patch.
pub(super) struct ChangedFile {
    /// Its path below the world, as actions give it.
    pub name: String,
    /// Where it is in the world, or would be.
    pub original: StorePath,
    pub mended: StorePath,
}

/// `patched` is the world `original` as it would be with all of `files`.
pub(super) fn check(
    files: &[ChangedFile],
    actions: &[Action],
    original: &Input,
    patched: &Input,
) -> Result<(), RepairError> {
    let mut subjects = BTreeMap::<&str, Vec<&Subject>>::new();
    for action in actions {
        subjects.entry(&action.file).or_default().push(&action.subject);
    }
    let mut regions = BTreeMap::new();
    for dimension in patched.dimensions() {
        regions.extend(dimension.files.iter().map(|it| (it.location.path(), (dimension, it))));
    }
    let mut records = RecordReader::new(Arc::default());
    let mut counter = Counter::default();
    for file in files {
        let subjects = subjects.remove(&*file.name).unwrap_or_default();
        if subjects.is_empty() {
            return Err(file.failure(None, Difference::Change));
        }
        match regions.get(file.original.path()) {
            Some(&(dimension, mended)) => {
                let (records, counter) = (&mut records, &mut counter);
                let is_same = |it: &&Dimension| it.name() == dimension.name();
                let original_dimension = original.dimensions().iter().find(is_same);
                RegionCheck { file, dimension, original_dimension, records, counter }
                    .run(mended, &subjects)?;
            }
            None => check_document(file, &subjects)?,
        }
    }
    Ok(())
}

impl ChangedFile {
    fn failure(&self, chunk: Option<ChunkPos>, difference: Difference) -> RepairError {
        RepairError::FailedCheck(Unannounced { file: self.name.clone(), chunk, difference })
    }
}

/// What the actions on one chunk or file say.
#[derive(Clone, Copy, Default)]
struct Announced {
    actions: usize,
    loses: LostContents,
}

impl Announced {
    fn add(&mut self, loses: LostContents) {
        self.actions += 1;
        self.loses = self.loses + loses;
    }
}

/// One side of a chunk or a file. One that is absent holds nothing, and has no error.
#[derive(Default)]
struct Side {
    holdings: Holdings,
    errors: CodeSet,
    is_unreadable: bool,
    /// For a misplaced chunk: the position that it gives, and its `LastUpdate`.
    claims_to_be: Option<(ChunkPos, i64)>,
}

fn compare(before: &Side, after: &Side, announced: Announced) -> Result<(), Difference> {
    if announced.actions == 0 {
        return Err(Difference::Change);
    }
    // No error is worse than being unreadable.
    let new_error = after.errors.iter().find(|&code| !before.errors.contains(code));
    if let Some(code) = new_error.filter(|_| !before.is_unreadable) {
        return Err(Difference::NewError(code));
    }
    let gone = before.holdings.missing_from(&after.holdings);
    // One action may remove what another has brought in, and a misplaced chunk may live on in its
    // own slot. Then less is gone than the actions say.
    let may_lose_less = announced.actions > 1 || before.claims_to_be.is_some();
    if gone.exceeds(announced.loses) || (gone != announced.loses && !may_lose_less) {
        return Err(Difference::Loss { gone, announced: announced.loses });
    }
    Ok(())
}

struct RegionCheck<'a> {
    file: &'a ChangedFile,
    /// Of the patched world.
    dimension: &'a Dimension,
    original_dimension: Option<&'a Dimension>,
    records: &'a mut RecordReader,
    counter: &'a mut Counter,
}

impl RegionCheck<'_> {
    fn run(mut self, mended: &RegionFile, subjects: &[&Subject]) -> Result<(), RepairError> {
        let mut announced = vec![Announced::default(); SLOTS.into()];
        for subject in subjects {
            match subject {
                Subject::File(_) => {}
                Subject::Chunk(pos, loses) => announced[usize::from(pos.slot())].add(*loses),
                Subject::Chunks(chunks) => {
                    for (pos, loses) in chunks {
                        announced[usize::from(pos.slot())].add(*loses);
                    }
                }
            }
        }
        let original = RegionFile { location: self.file.original.clone(), ..mended.clone() };
        let old = Region::open(&original).ok();
        let file_error = |code| self.file.failure(None, Difference::NewError(code));
        let new = Region::open(mended).map_err(|_| file_error(Code::ChunkDamaged))?;
        if new.has_lost_its_header() {
            return Err(file_error(Code::RegionHeaderLost));
        } else if new.odd_bytes() > 0 {
            return Err(file_error(Code::RegionUnaligned));
        }
        for (slot, announced) in (0..SLOTS).zip(announced) {
            let before = old.as_ref().and_then(|old| Some((old, old.entry(slot)?)));
            let after = new.entry(slot).map(|entry| (&new, entry));
            if is_stored_alike(before, after)? && announced.loses == LostContents::NOTHING {
                continue;
            }
            let (mut before, after) = (self.read(before), self.read(after));
            if before.claims_to_be.is_some_and(|claim| self.holds_in_own_slot(claim)) {
                before.holdings = Holdings::default();
            }
            let pos = mended.pos.unwrap_or_default().chunk(slot);
            compare(&before, &after, announced)
                .map_err(|difference| self.file.failure(Some(pos), difference))?;
        }
        Ok(())
    }

    fn read(&mut self, stored: Option<(&Region, HeaderEntry)>) -> Side {
        let Some(stored) = stored else { return Side::default() };
        let mut findings = Vec::new();
        let read = read_slot(self.records, self.dimension, stored, None, &mut findings, |visit| {
            let holdings = Holdings::of_chunk(visit.chunk, self.counter);
            let claim = Some((visit.own_pos(), visit.chunk.last_update));
            let claims_to_be = if visit.own_pos() == visit.pos() { None } else { claim };
            (Side { holdings, claims_to_be, ..Side::default() }, chunk_findings(visit))
        });
        let unreadable = Side { is_unreadable: true, ..Side::default() };
        let (mut side, of_contents) = read.unwrap_or((unreadable, Vec::new()));
        for finding in findings.iter().chain(&of_contents) {
            if finding.level == Level::Error || finding.code == Code::ChunkMisplaced {
                side.errors.insert(finding.code);
            }
        }
        side
    }

    /// Whether that save of the chunk, or a later one, is where it belongs, before the repair or
    /// after it. If it is there only before, its loss is that of its own slot.
    fn holds_in_own_slot(&self, (pos, last_update): (ChunkPos, i64)) -> bool {
        let is_it = |it: &Visit| it.own_pos() == pos && it.chunk.last_update >= last_update;
        let mut dimensions = self.original_dimension.into_iter().chain([self.dimension]);
        dimensions
            .any(|it| matches!(it.reader().visit(pos, &mut Vec::new(), is_it), Ok(Some(true))))
    }
}

/// Whether two slots have the same record, wherever it lies and however it is padded.
fn is_stored_alike(
    before: Option<(&Region, HeaderEntry)>,
    after: Option<(&Region, HeaderEntry)>,
) -> Result<bool, RepairError> {
    let record = |(region, entry): (&Region, HeaderEntry)| {
        let read = region.raw_sectors(entry);
        let mut bytes =
            read.map_err(|error| RepairError::reading(region.location.path(), error))?;
        if let Some(&length) = bytes.first_chunk() {
            bytes.truncate((u32::from_be_bytes(length) as usize).saturating_add(4));
        }
        bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        Ok::<_, RepairError>(bytes)
    };
    match (before, after) {
        (Some(before), Some(after)) => Ok(record(before)? == record(after)?),
        (before, after) => Ok(before.is_none() && after.is_none()),
    }
}

/// Checks `level.dat`, a player, or any other file that is no region.
fn check_document(file: &ChangedFile, subjects: &[&Subject]) -> Result<(), RepairError> {
    let mut announced = Announced::default();
    for subject in subjects {
        if let Subject::File(loses) = subject {
            announced.add(*loses);
        }
    }
    compare(&read_file(&file.original), &read_file(&file.mended), announced)
        .map_err(|difference| file.failure(None, difference))
}

fn player_of(file: &StorePath) -> Option<Player> {
    let is_among_players = matches!(&*file.parent().name(), "playerdata" | "players");
    if is_among_players { Player::of_file(file.clone()) } else { None }
}

fn read_file(file: &StorePath) -> Side {
    let mut side = Side { holdings: Holdings::of_file(file), ..Side::default() };
    let is_stuck = |player: Compound| !StuckCause::all_of(player).is_empty();
    let mut unreadable_as = None;
    if file.name() == "level.dat" {
        match level_state(file) {
            LevelState::Missing | LevelState::Unreadable(_) => {
                unreadable_as = Some(Code::LevelDamaged);
            }
            LevelState::BrokenIds(_) => side.errors.insert(Code::IdMapBroken),
            LevelState::Sound => {}
        }
        let owner_is_stuck = |nbt: &[u8]| {
            let data = Compound::parse(nbt)?.compound("Data");
            Ok(data.and_then(|data| data.compound("Player")).is_some_and(is_stuck))
        };
        if read_document(file, owner_is_stuck).unwrap_or(false) {
            side.errors.insert(Code::PlayerStuck);
        }
    } else if file.is_missing() {
        return side;
    } else if let Some(player) = player_of(file) {
        match player.read(is_stuck) {
            Ok(true) => side.errors.insert(Code::PlayerStuck),
            Ok(false) => {}
            Err(_) => unreadable_as = Some(Code::PlayerDamaged),
        }
    } else if !matches!(file_damage(file), Ok(None)) {
        unreadable_as = Some(Code::FileDamaged);
    }
    if let Some(code) = unreadable_as {
        side.errors.insert(code);
        side.is_unreadable = true;
    }
    side
}
