//! The backups that a repair may take chunks and files from, and why it refuses some.

mod find;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::level::SaveInfo;
use super::recover::{ChunkRecovery, SavedChunk};
use super::{RepairError, RepairNotes};
use crate::chunk::{Counter, RegionPos};
use crate::finding::{Code, Finding, Place};
use crate::jobs::renamed::{Id, Renames};
use crate::nbt::Compound;
use crate::store::StorePath;
use crate::world::{Dimension, DimensionKind, Input, LevelDat, World, parse_chunk, read_document};
use find::{Likeness, compare_biomes, is_same_dimension};

pub(super) use find::{BackupSource, find_sources};

const OTHER_SEED: &str = "its seed is not this world's";

/// The backups of one world, newest first.
#[derive(Default)]
pub(super) struct Backups<'a>(Vec<Backup<'a>>);

pub(super) struct Backup<'a> {
    pub source: &'a BackupSource,
    /// By the name of the world's dimension.
    dimensions: BTreeMap<String, BackupDimension>,
    /// Whether its seed or its terrain has shown that it is of this world.
    is_verified: bool,
    renames: OnceCell<Renames>,
}

struct BackupDimension {
    name: String,
    regions: BTreeSet<Option<RegionPos>>,
}

/// A backup's copy of a chunk.
pub(super) struct BackupChunk {
    pub chunk: SavedChunk,
    pub timestamp: u32,
    pub origin: String,
    /// What could not be checked, as sentences with a space before each.
    pub caveats: String,
}

impl<'a> Backups<'a> {
    /// Takes those of `sources` that are of `world`, which has these dimensions. For each of the
    /// others, `rejections` gets the reason under its index.
    pub fn of(
        world: Option<&World>,
        dimensions: &[&Dimension],
        sources: &'a [BackupSource],
        rejections: &mut BTreeMap<usize, Option<&'static str>>,
    ) -> Result<Self, RepairError> {
        if sources.is_empty() {
            return Ok(Self::default());
        }
        let mut backups = Vec::new();
        let save = world.map(SaveInfo::of).unwrap_or_default();
        let level_name = save.name.clone().or(world.map(World::name));
        for (index, source) in sources.iter().enumerate() {
            // Bukkit's Nether and End are worlds of their own, with the same seed.
            let is_namesake =
                |other: &BackupSource| level_name.is_some() && other.save.name == level_name;
            let folder_above =
                |other: &BackupSource| Some(other.world.as_ref()?.parent()?.to_owned());
            let is_beside = |other: &BackupSource| {
                folder_above(other) == folder_above(source) && other.save.seed == source.save.seed
            };
            let outcome = if !is_namesake(source)
                && sources.iter().any(|other| is_namesake(other) && is_beside(other))
            {
                Err("it has another name, and a backup with this world's name lies beside it")
            } else {
                Backup::new(source, &Input::open(&source.path)?, &save, dimensions)
            };
            match outcome {
                Ok(backup) => backups.push((index, backup)),
                Err(reason) => {
                    rejections.entry(index).or_insert(Some(reason));
                }
            }
        }
        // Terrain may have shown which seed is this world's.
        let verified = backups.iter().filter(|(_, backup)| backup.is_verified);
        if let Some(seed) = verified.filter_map(|(_, backup)| backup.source.save.seed).next() {
            let is_other = |(_, backup): &mut (usize, Backup)| {
                backup.source.save.seed.is_some_and(|own| own != seed)
            };
            for (index, _) in backups.extract_if(.., is_other) {
                rejections.entry(index).or_insert(Some(OTHER_SEED));
            }
        }
        rejections.extend(backups.iter().map(|&(index, _)| (index, None)));
        Ok(Self(backups.into_iter().map(|(_, backup)| backup).collect()))
    }

    /// The regions of `ours` that any of them has.
    pub fn regions(&self, ours: &Dimension) -> BTreeSet<RegionPos> {
        let dimensions = self.0.iter().filter_map(|backup| backup.dimensions.get(ours.name()));
        dimensions.flat_map(|dimension| dimension.regions.iter().flatten().copied()).collect()
    }

    /// Shows `look` each backup with its world, newest first, until that returns something.
    pub fn find_map<T>(
        &self,
        mut look: impl FnMut(&Backup, &World) -> Option<T>,
    ) -> Result<Option<T>, RepairError> {
        for backup in self.0.iter().filter(|backup| backup.source.world.is_some()) {
            let opened = Input::open(&backup.source.path)?;
            if let Some(found) =
                backup.source.world_in(&opened).and_then(|world| look(backup, world))
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// For each of these slots, the copy with the greatest `LastUpdate` that loses nothing, and
    /// whose ids mean the same there as here.
    pub fn newest_chunks(
        &self,
        ours: &Dimension,
        level: &LevelDat,
        region_pos: RegionPos,
        slots: &BTreeSet<u16>,
        noted: &mut RepairNotes,
    ) -> Result<BTreeMap<u16, BackupChunk>, RepairError> {
        let mut newest = BTreeMap::<u16, BackupChunk>::new();
        if slots.is_empty() {
            return Ok(newest);
        }
        for backup in &self.0 {
            let Some(theirs) = backup.dimensions.get(ours.name()) else { continue };
            if !theirs.regions.contains(&Some(region_pos)) && !theirs.regions.contains(&None) {
                continue;
            }
            let opened = Input::open(&backup.source.path)?;
            let Some(theirs) = opened.dimensions().iter().find(|d| d.name() == theirs.name) else {
                continue;
            };
            let renames = backup.renames(theirs.world(), level);
            let mut reader = theirs.reader();
            let mut recovery = ChunkRecovery::new(ours);
            for &slot in slots {
                let pos = region_pos.chunk(slot);
                // The backup's own damage is not the world's.
                let Ok(Some((region, entry))) = reader.find(pos) else { continue };
                let read = recovery.read(&region, entry, Some(pos));
                let state =
                    read.map_err(|error| RepairError::reading(region.location.path(), error))?;
                let is_newest = |chunk: &SavedChunk| {
                    newest
                        .get(&slot)
                        .is_none_or(|known| chunk.last_update > known.chunk.last_update)
                };
                let Some(chunk) = state.chunk else { continue };
                if chunk.pos == pos
                    && chunk.is_whole()
                    && is_newest(&chunk)
                    && backup.accepts(
                        renames,
                        &renamed_in(&chunk, renames)
                            .map_err(|error| RepairError::reading(region.location.path(), error))?,
                        ours.place(Some(pos)),
                        noted,
                    )
                {
                    let chunk = SavedChunk { stored_at: None, ..chunk };
                    let origin = backup.source.name();
                    let caveats = backup.caveats(level);
                    newest.insert(
                        slot,
                        BackupChunk { chunk, timestamp: entry.timestamp, origin, caveats },
                    );
                }
            }
        }
        Ok(newest)
    }
}

fn renamed_in(chunk: &SavedChunk, renames: &Renames) -> std::io::Result<BTreeSet<Id>> {
    if renames.is_empty() {
        return Ok(BTreeSet::new());
    }
    let stored_in = |nbt: &[u8]| {
        Some(renames.stored_in(&parse_chunk(nbt, None).ok()?.chunk, &mut Counter::default()))
    };
    Ok(stored_in(&chunk.nbt().map_err(std::io::Error::other)?).unwrap_or_default())
}

impl<'a> Backup<'a> {
    /// The error says why it is not a backup of the world that has `save` and `dimensions`.
    fn new(
        source: &'a BackupSource,
        opened: &Input,
        save: &SaveInfo,
        dimensions: &[&Dimension],
    ) -> Result<Self, &'static str> {
        let seeds = save.seed.zip(source.save.seed);
        if seeds.is_some_and(|(ours, theirs)| ours != theirs) {
            return Err(OTHER_SEED);
        }
        let is_verified = seeds.is_some();
        let renames = OnceCell::new();
        let mut backup = Self { source, dimensions: BTreeMap::new(), is_verified, renames };
        for &ours in dimensions {
            let by_name =
                source.dimensions_in(opened).find(|theirs| is_same_dimension(ours, theirs));
            let (theirs, likeness) = match by_name {
                Some(theirs) if seeds.is_some() => (theirs, Likeness::Same),
                Some(theirs) => (theirs, compare_biomes(ours, theirs)),
                None => match by_terrain(ours, source.dimensions_in(opened), dimensions.len() == 1)
                {
                    Some(pair) => pair,
                    None => continue,
                },
            };
            if likeness == Likeness::Different {
                return Err("no seed can be compared, and its terrain is not this world's");
            }
            // The Nether and the End have one biome, whatever the seed.
            backup.is_verified |=
                likeness == Likeness::Same && !matches!(ours.kind, DimensionKind::Numbered(-1 | 1));
            let regions = theirs.files.iter().map(|file| file.pos).collect();
            let theirs = BackupDimension { name: theirs.name().into(), regions };
            backup.dimensions.insert(ours.name().into(), theirs);
        }
        if backup.dimensions.is_empty()
            && seeds.is_none()
            && !dimensions.is_empty()
            && source.dimensions_in(opened).next().is_some()
        {
            return Err("it has none of this world's dimensions, and no seed to compare");
        }
        Ok(backup)
    }

    /// `ours` is the world's `level.dat` as it will be after the repair.
    fn renames(&self, theirs: Option<&World>, ours: &LevelDat) -> &Renames {
        self.renames.get_or_init(|| {
            let theirs = theirs.and_then(super::level::readable_level).unwrap_or_default();
            Renames::between(&theirs, ours)
        })
    }

    /// What could not be checked, as sentences with a space before each.
    pub fn caveats(&self, ours: &LevelDat) -> String {
        let mut text = String::from(self.identity_caveat());
        if self.source.save.has_id_map != ours.has_id_map {
            text += " Only one side has an id map, so its ids were not checked.";
        }
        text
    }

    pub fn identity_caveat(&self) -> &'static str {
        if self.is_verified {
            ""
        } else {
            " Neither a seed nor terrain shows that this backup is of the same world."
        }
    }

    /// Whether the items in a file of `theirs` have the same ids here. `place` is what it is for.
    pub fn accepts_file(
        &self,
        (theirs, file): (&World, &StorePath),
        ours: &LevelDat,
        place: Place,
        noted: &mut RepairNotes,
    ) -> bool {
        let renames = self.renames(Some(theirs), ours);
        let mut renamed = BTreeSet::new();
        let collect =
            |nbt: &[u8]| Compound::parse(nbt).map(|root| renames.items_in(root, &mut renamed));
        // A mod's file need not be NBT.
        renames.is_empty()
            || read_document(file, collect).is_err()
            || self.accepts(renames, &renamed, place, noted)
    }

    fn accepts(
        &self,
        renames: &Renames,
        renamed: &BTreeSet<Id>,
        place: Place,
        noted: &mut RepairNotes,
    ) -> bool {
        let Some(first) = renamed.first().and_then(|id| renames.get(id)) else { return true };
        let message = "A backup's copy was refused: its id map names what it holds differently, so \
                       it would come back as other blocks or items.";
        let detail = first.describe([&self.source.name(), "the world"]);
        noted
            .refusals
            .push(Finding::new(Code::IdMapDiffers, message).at(place.with_detail(detail)));
        false
    }
}

/// Pairs a dimension where one side is region files in no dimension's folder. If no terrain can be
/// compared, such files stand for the overworld, or for the only dimension.
fn by_terrain<'d>(
    ours: &Dimension,
    all_theirs: impl Iterator<Item = &'d Dimension>,
    is_only: bool,
) -> Option<(&'d Dimension, Likeness)> {
    let mut candidates = Vec::new();
    for theirs in all_theirs.filter(|theirs| ours.is_loose() || theirs.is_loose()) {
        match compare_biomes(ours, theirs) {
            Likeness::Same => return Some((theirs, Likeness::Same)),
            likeness => candidates.push((theirs, likeness)),
        }
    }
    if let [only] = candidates[..]
        && (is_only || ours.kind == DimensionKind::Overworld)
    {
        return Some(only);
    }
    // Only loose files of ours are compared with a backup's overworld here.
    candidates.into_iter().find(|(theirs, _)| theirs.kind == DimensionKind::Overworld)
}

/// Where `file` of the world `ours` lies in a backup of it.
pub(super) fn same_file_in(theirs: &World, ours: &World, file: &StorePath) -> Option<StorePath> {
    let inner: PathBuf = file.path().strip_prefix(ours.folder.path()).map(Path::to_owned).ok()?;
    Some(theirs.folder.join(inner)).filter(StorePath::is_file)
}
