//! The backups that a world is compared with or mended from: finding them, and whose each is.

mod files;
mod find;
mod gone;
mod identity;
mod terrain;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::finding::Place;
use crate::store::StorePath;
use crate::world::{
    Dimension, IdMap, Input, InputError, ItemFile, LevelDat, Player, World, read_level,
};
use find::Source;
use identity::{Match, Pairs, WorldMatches};

pub(crate) use files::check_files;
pub(crate) use find::{UNDO_RECORD_NAME, WORK_FOLDER_PREFIX};
pub(crate) use gone::{GoneWorld, holds_no_save, overworld_name};

/// Earlier saves of the worlds of an [`Input`].
///
/// Each is opened once. They share one cache, so hundreds of zips take little memory.
#[derive(Debug, Default)]
pub struct Backups {
    /// As they were given.
    paths: Vec<PathBuf>,
    /// Newest first.
    sources: Vec<Arc<Source>>,
    /// What was passed over whatever the world.
    passed_over: Vec<UnusedBackup>,
    /// By the world's folder; `None` stands for the files that are in no world.
    by_world: BTreeMap<Option<PathBuf>, WorldBackups>,
    unused: Vec<UnusedBackup>,
    /// Each with the path of a backup of it, newest first.
    gone_worlds: Vec<(GoneWorld, PathBuf)>,
}

#[derive(Debug, Default)]
struct WorldBackups {
    backups: Vec<Backup>,
    lost_dimensions: Vec<Dimension>,
}

/// A backup of one world.
#[derive(Debug)]
pub(crate) struct Backup {
    source: Arc<Source>,
    pub save: SaveInfo,
    /// Whether its seed or its terrain has shown that it is of this world.
    pub is_verified: bool,
    /// Whether it has the seed of the world's terrain, while the world's `level.dat` has another.
    pub is_before_reset: bool,
    pairs: Pairs,
}

/// What tells one save of a world from another.
#[derive(Clone, Debug, Default)]
pub(crate) struct SaveInfo {
    pub name: Option<String>,
    pub seed: Option<i64>,
    pub has_id_map: bool,
    /// The ticks that the world has run for.
    pub time: i64,
    /// By the clock, in milliseconds.
    pub last_played: i64,
}

/// Something that was given as a backup, or lies in a folder of them, and is not used.
#[derive(Clone, Debug)]
pub(crate) struct UnusedBackup {
    pub path: PathBuf,
    pub reason: WhyUnused,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum WhyUnused {
    #[error("{0}")]
    CannotOpen(Arc<InputError>),
    #[error("it is an undo file, which holds what a repair replaced")]
    UndoFile,
    #[error("it is the world itself")]
    WorldItself,
    #[error("its seed is not this world's")]
    OtherSeed,
    #[error("it has another name, and a backup with this world's name lies beside it")]
    NamesakeBeside,
    #[error("it is a backup of the folder of that name beside this world")]
    OfNeighbour,
    #[error("it has another name, and none of this world's dimensions")]
    OtherName,
    #[error("no seed can be compared, and its terrain is not this world's")]
    OtherTerrain,
    #[error("it has none of this world's dimensions, and no seed to compare")]
    NothingToCompare,
}

impl Backups {
    /// Finds the backups at or below each of `paths`, and decides which world of `input` each is
    /// of. A path is a world, a zip, or a folder of any number of either.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        input: &Input,
    ) -> Result<Self, InputError> {
        let paths = Vec::from_iter(paths.into_iter().map(|path| path.as_ref().to_owned()));
        let mut passed_over = Vec::new();
        let sources = find::sources(&paths, input, &mut passed_over)?;
        Ok(Self { paths, sources, passed_over, ..Self::default() }.matched_with(input))
    }

    /// The same backups for another input, such as the same world after a repair. Nothing is opened
    /// again.
    pub(crate) fn matched_with(&self, input: &Input) -> Self {
        let sources = &self.sources;
        let mut backups = Self {
            paths: self.paths.clone(),
            sources: sources.clone(),
            passed_over: self.passed_over.clone(),
            by_world: BTreeMap::new(),
            unused: self.passed_over.clone(),
            gone_worlds: Vec::new(),
        };
        if sources.is_empty() {
            return backups;
        }
        // By the index of the source; `None` once any world uses it.
        let mut reasons = BTreeMap::new();
        for WorldMatches { world, dimensions, outcomes } in identity::match_worlds(input, sources) {
            let mut of_world = WorldBackups::default();
            for (index, (source, outcome)) in sources.iter().zip(outcomes).enumerate() {
                match outcome {
                    Ok(matched) => {
                        reasons.insert(index, None);
                        of_world.backups.push(Backup::new(source, matched));
                    }
                    Err(reason) => {
                        reasons.entry(index).or_insert(Some(reason));
                    }
                }
            }
            if let Some(world) = world
                && input.is_whole
            {
                of_world.find_lost_dimensions(input, world, &dimensions);
            }
            backups.by_world.insert(key_of(world), of_world);
        }
        for (index, reason) in reasons {
            let Some(reason) = reason else { continue };
            let path = sources[index].name().to_owned();
            match backups.find_gone_world(&sources[index], input) {
                Some(gone) => backups.gone_worlds.push((gone, path)),
                None => backups.unused.push(UnusedBackup { path, reason }),
            }
        }
        backups
    }

    fn find_gone_world(&self, unused: &Source, input: &Input) -> Option<GoneWorld> {
        if !input.is_whole {
            return None;
        }
        let beside = |world| GoneWorld::find(unused, world, self.of(Some(world)), input);
        input.worlds().filter_map(beside).max_by_key(|it| it.is_certain)
    }

    /// As they were given.
    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The backups of `world`, newest first. `None` stands for the files that are in no world.
    pub(crate) fn of(&self, world: Option<&World>) -> &[Backup] {
        self.by_world.get(&key_of(world)).map_or(&[], |found| &found.backups)
    }

    /// The dimensions that a backup has and `world` lacks, each as a dimension of `world` that has
    /// no files. There are none if only a part of the world was opened.
    pub(crate) fn lost_dimensions(&self, world: &World) -> &[Dimension] {
        self.by_world.get(&key_of(Some(world))).map_or(&[], |found| &found.lost_dimensions)
    }

    /// The worlds that only backups have, each with the path of one of those, newest first.
    pub(crate) fn gone_worlds(&self) -> &[(GoneWorld, PathBuf)] {
        &self.gone_worlds
    }

    /// Every backup that is used, once for each world that it is of.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Backup> {
        self.by_world.values().flat_map(|found| &found.backups)
    }

    pub(crate) fn unused(&self) -> &[UnusedBackup] {
        &self.unused
    }
}

fn key_of(world: Option<&World>) -> Option<PathBuf> {
    world.map(|world| world.folder.path().to_owned())
}

impl WorldBackups {
    fn find_lost_dimensions(&mut self, input: &Input, world: &World, present: &[&Dimension]) {
        for backup in self.backups.iter().filter(|backup| backup.is_verified) {
            for theirs in backup.source.dimensions() {
                let is_paired = |ours: &Dimension| {
                    backup.dimension(ours).is_some_and(|paired| std::ptr::eq(paired, theirs))
                };
                if !theirs.files.is_empty()
                    && !present.iter().copied().chain(&self.lost_dimensions).any(is_paired)
                {
                    self.lost_dimensions.extend(input.empty_dimension_like(theirs, world));
                }
            }
        }
    }
}

impl Backup {
    fn new(source: &Arc<Source>, Match { is_verified, is_before_reset, pairs }: Match) -> Self {
        let save = source.save.clone();
        Self { source: Arc::clone(source), save, is_verified, is_before_reset, pairs }
    }

    /// What reports call it: the path of its world, which may go on into a zip.
    pub fn name(&self) -> String {
        self.source.name().display().to_string()
    }

    /// The zip, folder or file that was opened.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// `None` for region files that are in no world.
    pub fn world(&self) -> Option<&World> {
        self.source.world()
    }

    /// Its files other than regions, `level.dat` and those of players.
    pub fn item_files(&self) -> Vec<ItemFile> {
        self.source.item_files()
    }

    /// Its player of that name or UUID, leaving out the one in `level.dat`.
    pub fn player_called(&self, name: &str) -> Option<Player> {
        let players = self.world()?.players(&LevelDat::default(), &mut Vec::new());
        players.into_iter().find(|player| player.is_called(name))
    }

    /// Its copy of the dimension `ours`.
    pub fn dimension(&self, ours: &Dimension) -> Option<&Dimension> {
        self.pairs.find(ours, &self.source)
    }

    /// Its `level.dat`, or else the one before; an empty one if neither can be read.
    pub fn level(&self) -> Arc<LevelDat> {
        self.world().map(World::readable_level).unwrap_or_default()
    }
}

impl SaveInfo {
    pub fn of(level: &LevelDat) -> Self {
        let LevelDat { seed, has_id_map, time, last_played, .. } = *level;
        Self { name: level.name.clone(), seed, has_id_map, time, last_played }
    }

    /// Greater for a later save. The tick count alone would mislead after a roll-back.
    pub fn recency(&self) -> (i64, i64) {
        (self.last_played, self.time)
    }
}

impl UnusedBackup {
    pub fn place(&self) -> Place {
        match &self.reason {
            WhyUnused::CannotOpen(error) => Place::default().with_detail(error),
            reason => Place::in_file(&self.path).with_detail(reason),
        }
    }
}

impl Display for UnusedBackup {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.reason {
            // The error names the path itself.
            WhyUnused::CannotOpen(error) => write!(f, "A backup was not used: {error}."),
            reason => write!(f, "The backup {} was not used: {reason}.", self.path.display()),
        }
    }
}

/// The files whose id maps may mend the broken `map` of `world`, best first: its own copies, and
/// then the backups'. Each agrees with `map` on every entry that is sound in both, and may have
/// broken entries of its own. A file is read only when the iterator comes to it.
pub(crate) fn agreeing_id_maps<'a>(
    map: &'a IdMap,
    world: &World,
    backups: &'a [Backup],
) -> impl Iterator<Item = (StorePath, LevelDat)> + use<'a> {
    let in_backups = backups
        .iter()
        .filter_map(Backup::world)
        .flat_map(|theirs| [theirs.level_file()].into_iter().chain(theirs.level_copies()));
    world.level_copies().chain(in_backups).filter_map(|file| {
        let level = read_level(&file)?;
        let agrees = level.has_id_map && map.shifted_since(&level.ids).is_empty();
        if agrees { Some((file, level)) } else { None }
    })
}
