//! The copies of chunks, players and files that the backups have, and whose ids fit the world.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::chunk::{Counter, RegionPos};
use crate::finding::{Code, Finding, Place};
use crate::jobs::backups::Backup;
use crate::jobs::belongings::{Belongings, Restoration};
use crate::jobs::renamed::{Id, Renames};
use crate::jobs::repair::action::Origin;
use crate::jobs::repair::decide::slot::Save;
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::recover::{ChunkRecovery, SavedChunk};
use crate::nbt::Compound;
use crate::store::StorePath;
use crate::world::{
    Dimension, LevelDat, Player, World, file_damage, is_gzip_or_json, parse_chunk, read_document,
};

/// The backups of one world, as a source of copies.
pub struct BackupCopies<'a> {
    /// Newest first.
    backups: &'a [Backup],
    /// The world's, as it will be after the repair.
    level: &'a LevelDat,
    /// By the index of the backup, for those that have been asked.
    renames: BTreeMap<usize, Rc<Renames>>,
    /// One for each copy that was not taken, because its ids mean something else in the world.
    pub refusals: Vec<Finding>,
}

/// Which copy of a chunk is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The one with the greatest `LastUpdate`.
    Newest,
    /// For a chunk that was lost. A later backup may have it as it was generated anew.
    LongestInhabited,
    /// For a copy that is only looked at, or of which a part is taken whose ids are checked then.
    NewestWithAnyIds,
}

pub struct BackupChunk {
    pub chunk: SavedChunk,
    /// From the backup's id map to the world's.
    pub renames: Rc<Renames>,
    pub timestamp: u32,
    pub origin: Origin,
}

/// A player as a backup has them.
pub struct BackupPlayer {
    pub nbt: Vec<u8>,
    /// Their file, unless they are kept in `level.dat`.
    pub file: Option<StorePath>,
    pub other_files: Vec<StorePath>,
    pub origin: Origin,
}

pub fn save_of(chunk: &SavedChunk) -> Save {
    Save { inhabited_ticks: chunk.inhabited_ticks, last_update: chunk.last_update }
}

/// `NAME_old` beside a file, if it is sound. Mods keep their last save there and fall back on it,
/// so it is newer than any backup.
pub fn copy_beside(file: &StorePath) -> Option<(StorePath, Origin)> {
    let copy = file.parent().join(format!("{}_old", file.name()));
    // Under another name, it is not checked as what it is. So it must be in a format that shows it
    // to be whole.
    let is_nbt = || read_document(&copy, |nbt| Compound::parse(nbt).map(drop)).is_ok();
    if !matches!(file_damage(&copy), Ok(None)) || !(is_gzip_or_json(&copy) || is_nbt()) {
        return None;
    }
    let origin = Origin { name: copy.to_string(), ..Origin::default() };
    Some((copy, origin))
}

impl<'a> BackupCopies<'a> {
    pub fn new(backups: &'a [Backup], level: &'a LevelDat) -> Self {
        Self { backups, level, renames: BTreeMap::new(), refusals: Vec::new() }
    }

    /// The regions of `ours` that any backup has.
    pub fn regions(&self, ours: &Dimension) -> BTreeSet<RegionPos> {
        let dimensions = self.backups.iter().filter_map(|backup| backup.dimension(ours));
        dimensions.flat_map(|theirs| &theirs.files).filter_map(|file| file.pos).collect()
    }

    /// The best whole copy of each slot of `wanted`, and the slots of which a copy was refused.
    pub fn chunks(
        &mut self,
        ours: &Dimension,
        region_pos: RegionPos,
        wanted: &BTreeMap<u16, Wanted>,
    ) -> Result<(BTreeMap<u16, BackupChunk>, BTreeSet<u16>), RepairError> {
        let mut best = BTreeMap::<u16, BackupChunk>::new();
        let mut refused = BTreeSet::new();
        for (index, backup) in self.backups.iter().enumerate() {
            let Some(theirs) = backup.dimension(ours) else { continue };
            let mut reader = theirs.reader();
            let mut recovery = ChunkRecovery::new(ours);
            for (&slot, &wanted) in wanted {
                let pos = region_pos.chunk(slot);
                // The backup's own damage is not the world's.
                let Ok(Some((region, entry))) = reader.find(pos) else { continue };
                let read = recovery.read(&region, entry, Some(pos));
                let record =
                    read.map_err(|error| RepairError::reading(region.location.path(), error))?;
                let Some(chunk) = record.chunk.filter(|it| it.pos == pos && it.is_whole()) else {
                    continue;
                };
                let rank = |chunk: &SavedChunk| match wanted {
                    Wanted::LongestInhabited => (chunk.inhabited_ticks, chunk.last_update),
                    Wanted::Newest | Wanted::NewestWithAnyIds => (0, chunk.last_update),
                };
                if best.get(&slot).is_some_and(|known| rank(&known.chunk) >= rank(&chunk)) {
                    continue;
                }
                let renamed = |renames: &Renames| {
                    let nbt = chunk.nbt().ok()?;
                    let parsed = parse_chunk(&nbt, None).ok()?;
                    Some(renames.stored_in(&parsed.chunk, &mut Counter::default()))
                };
                if wanted == Wanted::NewestWithAnyIds
                    || self.accepts(index, ours.place(Some(pos)), renamed)
                {
                    let chunk = SavedChunk { stored_at: None, ..chunk };
                    let (renames, origin) = (self.renames(index), self.origin(backup));
                    let timestamp = entry.timestamp;
                    best.insert(slot, BackupChunk { chunk, renames, timestamp, origin });
                } else {
                    refused.insert(slot);
                }
            }
        }
        Ok((best, refused))
    }

    /// For a player whose file cannot be read: a sound copy beside it, or else a backup's.
    pub fn damaged_player(&mut self, player: &Player) -> Option<BackupPlayer> {
        let beside = copy_beside(&player.file).and_then(|(file, origin)| {
            let mut copy = player.clone();
            copy.file = file;
            let nbt = copy.read(|root| root.to_document()).ok()?;
            Some(BackupPlayer { nbt, file: Some(copy.file), other_files: Vec::new(), origin })
        });
        beside.or_else(|| self.player(player))
    }

    /// From the newest backup in which they can be read, and have only items whose ids fit.
    pub fn player(&mut self, player: &Player) -> Option<BackupPlayer> {
        self.backups.iter().enumerate().find_map(|(index, backup)| {
            let theirs = backup.world()?;
            let players = theirs.players(&theirs.level(), &mut Vec::new());
            let mut copy = players.into_iter().find(|copy| copy.is_same_as(player))?;
            let nbt = copy.read(|root| root.to_document()).ok()?;
            // The backup may lack the cache of names by which their other files are known.
            copy.name = player.name.clone().or(copy.name);
            let other_files = copy.other_files(theirs);
            for file in other_files.iter().chain([&copy.file]) {
                if !self.accepts_file(index, file, player.place()) {
                    return None;
                }
            }
            let file = if copy.is_owner() { None } else { Some(copy.file) };
            Some(BackupPlayer { nbt, file, other_files, origin: self.origin(backup) })
        })
    }

    /// What the backups can give back to a player who has `belongings` today.
    pub fn lacking_stacks(&self, belongings: &Belongings) -> Option<(Restoration, Origin)> {
        let (backup, restoration) = belongings.best_restoration(self.backups, self.level)?;
        Some((restoration, self.origin(backup)))
    }

    /// The best sound copy of one of the world's other files: the one that its mod keeps beside
    /// it, or else that of the newest backup whose ids fit.
    pub fn other_file(&mut self, world: &World, file: &StorePath) -> Option<(StorePath, Origin)> {
        copy_beside(file).or_else(|| {
            self.backups.iter().enumerate().find_map(|(index, backup)| {
                let copy = backup.sound_copy(world, file)?;
                let is_accepted = self.accepts_file(index, &copy, Place::in_file(file.path()));
                if is_accepted { Some((copy, self.origin(backup))) } else { None }
            })
        })
    }

    /// A player whose file is gone, as a backup knows them, and with the file that they would have
    /// in `world`.
    pub fn player_called(&self, name: &str, world: &World) -> Option<Player> {
        self.backups.iter().find_map(|backup| {
            let (theirs, mut player) = (backup.world()?, backup.player_called(name)?);
            let inner = player.file.path().strip_prefix(theirs.folder.path()).ok()?;
            player.file = world.folder.join(inner);
            Some(player)
        })
    }

    fn origin(&self, backup: &Backup) -> Origin {
        Origin {
            name: backup.name(),
            may_be_of_another_world: !backup.is_verified,
            has_unchecked_ids: backup.save.has_id_map != self.level.has_id_map,
        }
    }

    fn renames(&mut self, index: usize) -> Rc<Renames> {
        let between = || Renames::between(&self.backups[index].level(), self.level).into();
        Rc::clone(self.renames.entry(index).or_insert_with(between))
    }

    fn accepts_file(&mut self, index: usize, copy: &StorePath, place: Place) -> bool {
        self.accepts(index, place, |renames| {
            let mut renamed = BTreeSet::new();
            let collect =
                |nbt: &[u8]| Compound::parse(nbt).map(|it| renames.items_in(it, &mut renamed));
            // A mod's file need not be NBT.
            read_document(copy, collect).ok()?;
            Some(renamed)
        })
    }

    /// `renamed` gives the ids in a copy that the two maps name differently. If there is one, the
    /// copy is refused, with a finding at `place`.
    fn accepts(
        &mut self,
        index: usize,
        place: Place,
        renamed: impl FnOnce(&Renames) -> Option<BTreeSet<Id>>,
    ) -> bool {
        let renames = &*self.renames(index);
        if renames.is_empty() {
            return true;
        }
        let Some(first) = renamed(renames).and_then(|ids| renames.get(ids.first()?)) else {
            return true;
        };
        let message = "A backup's copy was refused: its id map names what it holds differently, so \
                       it would come back as other blocks or items.";
        let detail = first.describe([&self.backups[index].name(), "the world"]);
        self.refusals.push(Finding::new(Code::IdMapDiffers, message).at(place.with_detail(detail)));
        false
    }
}
