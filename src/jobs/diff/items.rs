//! What changed hands between two saves: for each holder, the items that it gained and lost.
//!
//! A chunk's holders are compared as soon as both sides have been read, and only what differs is
//! kept. An entity that has walked into another chunk is kept until it is met there.

mod changes;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::batches::{Batch, batches};
use super::sources::{ChunkOfSide, SourceReader, pair_up};
use super::{Mode, Operand};
use crate::finding::{Finding, Findings};
use crate::jobs::JobError;
use crate::jobs::find::Match;
use crate::nbt::Compound;
use crate::support::{FileError, Workers};
use crate::world::{
    ChunkSet, FileItems, Input, ItemFile, LevelDat, Player, PlayerDimensions, PlayerLookupError,
    SavedPlace, World,
};
use changes::{Changes, Holder, HolderKey, Items, add_items, totals};

pub use changes::{ItemChange, ItemTotal};

#[derive(Default, Serialize)]
pub struct ItemDiff {
    /// Every item that changed hands, the largest change first.
    pub item_totals: Vec<ItemTotal>,
    /// The largest first, and of equal ones the loss.
    pub item_changes: Vec<ItemChange>,
    /// What was compared.
    #[serde(skip)]
    pub compared: Compared,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Default)]
pub struct Compared {
    pub chunks: u64,
    pub players: u64,
    pub files: u64,
    /// Chunks and files that one side cannot read. They are left out on both sides.
    pub unreadable: u64,
}

impl Compared {
    pub fn is_nothing(self) -> bool {
        self.chunks + self.players + self.files == 0
    }
}

/// Compares what is held in two saves, each through its own id map. With `player`, only what that
/// player holds is compared; with `only`, just those chunks and the players in them.
pub(crate) fn diff_items(
    inputs: [&Input; 2],
    workers: &Workers,
    only: Option<&ChunkSet>,
    player: Option<&str>,
) -> Result<ItemDiff, JobError> {
    let mut comparison = Comparison {
        inputs,
        changes: Changes::default(),
        compared: Compared::default(),
        findings: Findings::new(workers),
    };
    match player {
        Some(wanted) => {
            let (world, player) = find_on_either_side(inputs, wanted)
                .map_err(|error| JobError::Refused(error.to_string()))?;
            for (index, worlds) in pair_worlds(inputs).into_iter().enumerate() {
                if worlds.iter().any(|&paired| std::ptr::eq(paired, world)) {
                    comparison.compare_files(index, worlds, Some(&player));
                }
            }
        }
        None => {
            comparison.compare_chunks(workers, only)?;
            for (index, worlds) in pair_worlds(inputs).into_iter().enumerate() {
                comparison.compare_files(index, worlds, None);
            }
        }
    }
    let Comparison { changes, compared, findings, .. } = comparison;
    let item_changes = changes.into_rows();
    let item_totals = totals(&item_changes);
    Ok(ItemDiff { item_totals, item_changes, compared, findings: findings.finish() })
}

fn find_on_either_side<'a>(
    [a, b]: [&'a Input; 2],
    wanted: &str,
) -> Result<(&'a World, Player), PlayerLookupError> {
    match b.find_player(wanted) {
        Err(error @ PlayerLookupError::Unknown { .. }) => a.find_player(wanted).or(Err(error)),
        found => found,
    }
}

/// The only worlds of the two sides go together, and otherwise those with the same name.
fn pair_worlds(inputs: [&Input; 2]) -> Vec<[&World; 2]> {
    let [old, new] = inputs.map(|input| Vec::from_iter(input.worlds()));
    if let (&[a], &[b]) = (&old[..], &new[..]) {
        return vec![[a, b]];
    }
    let pair = |a: &World| new.iter().copied().find(|b| b.name() == a.name());
    old.into_iter().filter_map(|a| Some([a, pair(a)?])).collect()
}

/// The `level.dat` that names each side's items. A side without an id map borrows the other's.
fn levels_of(worlds: [Option<&World>; 2]) -> [Arc<LevelDat>; 2] {
    match worlds.map(|world| world.map(World::level).unwrap_or_default()) {
        [old, new] if !old.has_id_map => [Arc::clone(&new), new],
        [old, new] if !new.has_id_map => [Arc::clone(&old), old],
        levels => levels,
    }
}

struct Comparison<'a> {
    inputs: [&'a Input; 2],
    changes: Changes,
    compared: Compared,
    findings: Findings,
}

/// A player's save or a mod's file, on one side.
struct SavedFile {
    key: HolderKey,
    holder: Holder,
    is_selected: bool,
    source: FileSource,
}

enum FileSource {
    Save(Player),
    Other(ItemFile),
}

impl Comparison<'_> {
    fn compare_chunks(
        &mut self,
        workers: &Workers,
        only: Option<&ChunkSet>,
    ) -> Result<(), JobError> {
        for input in self.inputs {
            self.compared.unreadable += input.errors.len() as u64;
            self.findings.extend_once(input.findings());
            self.findings.extend_once(input.worlds().filter_map(World::level_finding));
        }
        let [old, new] = self.inputs.map(Operand::World);
        let pairs = pair_up(old, new)?;
        let pair_count = pairs.len() as f64;
        let make_worker = || {
            let mut readers = [SourceReader::Absent, SourceReader::Absent];
            move |batch| (compare_batch(&batch, &mut readers), batch)
        };
        workers.run(batches(pairs, Mode::Diff, only), make_worker, |(result, batch)| {
            let (changes, compared, findings) = result?;
            self.changes.merge(changes);
            self.compared.chunks += compared.chunks;
            self.compared.unreadable += compared.unreadable + batch.unlisted.len() as u64;
            self.findings.extend_once(batch.unlisted.into_iter().chain(findings));
            workers.report(batch.pairs_done, pair_count);
            Ok::<_, FileError>(())
        })?;
        Ok(())
    }

    /// Files are paired one by one, since only one side may know whose `Steve.baub` is.
    fn compare_files(&mut self, pair_index: usize, worlds: [&World; 2], only: Option<&Player>) {
        let levels = levels_of(worlds.map(Some));
        let mut by_name = BTreeMap::<String, [Option<SavedFile>; 2]>::new();
        for (side, world) in worlds.into_iter().enumerate() {
            for (name, file) in self.files_of(self.inputs[side], world, pair_index, only) {
                by_name.entry(name).or_default()[side] = Some(file);
            }
        }
        for sides in by_name.into_values() {
            let files = || sides.iter().flatten();
            // Of equals this takes the last, which is side B.
            let Some(shown) = files().max_by_key(|file| file.holder.pos.is_some()) else {
                continue;
            };
            if !files().any(|file| file.is_selected) {
                continue;
            }
            let mut items = Items::new();
            let read = [0, 1].map(|side| match &sides[side] {
                Some(file) => file.source.read(|root| add_items(&mut items, root, side, &levels)),
                None => Ok(false),
            });
            if read.iter().any(Result::is_err) {
                self.compared.unreadable += 1;
                self.findings.extend(read.into_iter().filter_map(|read| Some(*read.err()?)));
            } else if read.iter().any(|read| matches!(read, Ok(true))) {
                match shown.source {
                    FileSource::Save(_) => self.compared.players += 1,
                    FileSource::Other(_) => self.compared.files += 1,
                }
                self.changes.add(shown.key.clone(), shown.holder.clone(), true, items);
            }
        }
    }

    /// Each with a name that it has on both sides.
    fn files_of(
        &mut self,
        input: &Input,
        world: &World,
        pair_index: usize,
        only: Option<&Player>,
    ) -> Vec<(String, SavedFile)> {
        let nowhere =
            |holder| Holder { holder, dimension: Match::UNKNOWN_DIMENSION.into(), pos: None };
        let takes_all = only.is_none() && input.is_whole;
        let (dimensions, mut files) = (PlayerDimensions::new(input), Vec::new());
        for theirs in world.player_holders(&mut self.findings) {
            let key = theirs.player.as_ref().map_or(theirs.name.clone(), lasting_name);
            let (mut holder, mut is_selected) = (nowhere(theirs.name), takes_all);
            if let Some(player) = &theirs.player
                && only.is_none_or(|only| lasting_name(only) == key)
            {
                is_selected |= only.is_some();
                if let Ok(place) = player.read(SavedPlace::of)
                    && let Some(dimension) = dimensions.covering(world, &place)
                {
                    (holder.dimension, holder.pos, is_selected) = (dimension, place.pos, true);
                }
            }
            let save = theirs.player.map(|player| (key.clone(), FileSource::Save(player)));
            let others = theirs.files.into_iter();
            let others =
                others.filter_map(|file| Some((file.lasting_name()?, FileSource::Other(file))));
            for (name, source) in save.into_iter().chain(others) {
                let (key, holder) = (HolderKey::Saved(pair_index, key.clone()), holder.clone());
                files.push((name, SavedFile { key, holder, is_selected, source }));
            }
        }
        if takes_all {
            for file in input.item_files(world) {
                let Some(name) = file.lasting_name() else { continue };
                let (key, holder) =
                    (HolderKey::Saved(pair_index, name.clone()), nowhere(file.holder_name()));
                let source = FileSource::Other(file);
                files.push((name, SavedFile { key, holder, is_selected: true, source }));
            }
        }
        files
    }
}

/// A name may be cached on one side only, so this is their UUID if they have one.
fn lasting_name(player: &Player) -> String {
    player.uuid.map_or_else(|| player.key().into(), |uuid| uuid.to_string())
}

impl FileSource {
    /// Returns whether it is NBT that holds items for someone.
    fn read(&self, use_root: impl FnOnce(Compound)) -> Result<bool, Box<Finding>> {
        match self {
            Self::Save(player) => match player.read(use_root) {
                Ok(()) => Ok(true),
                Err(damage) => Err(Box::new(player.finding(&damage))),
            },
            Self::Other(file) => {
                let read = file.read(|items| match items {
                    FileItems::Held(root) => {
                        use_root(root);
                        true
                    }
                    FileItems::Record(_) => false,
                });
                Ok(read? == Some(true))
            }
        }
    }
}

fn compare_batch<'s>(
    Batch { pair, positions, .. }: &Batch<'s>,
    readers: &mut [SourceReader<'s>; 2],
) -> Result<(Changes, Compared, Vec<Finding>), FileError> {
    for (reader, source) in readers.iter_mut().zip(pair.sources) {
        reader.prepare_for(source, positions);
    }
    let levels = levels_of(pair.sources.map(|source| source.dimension()?.world()));
    let has_same_names = levels[0].ids == levels[1].ids;
    let (mut changes, mut compared) = (Changes::default(), Compared::default());
    let (mut of_a, mut of_b, [a, b]) = (Vec::new(), Vec::new(), readers);
    let mut compare = |sides: [ChunkOfSide; 2]| {
        if sides.iter().any(|side| matches!(side, ChunkOfSide::Unreadable)) {
            compared.unreadable += 1;
            return;
        }
        compared.chunks += 1;
        match sides.map(ChunkOfSide::saved) {
            [Some(old), Some(new)] if has_same_names && std::ptr::eq(old.chunk, new.chunk) => {}
            visits => {
                for (side, visit) in visits.into_iter().enumerate() {
                    if let Some(visit) = visit {
                        changes.add_chunk(visit, pair.name, side, &levels);
                    }
                }
            }
        }
    };
    for &pos in positions {
        a.with(pos, None, &mut of_a, |old| {
            b.with(pos, old.saved(), &mut of_b, |new| compare([old, new]))
        })??;
    }
    Ok((changes, compared, [of_a, of_b].concat()))
}
