//! Whether a backup is of a world, and which of its dimensions is which of the world's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::find::Source;
use super::terrain::{Likeness, TerrainSample};
use super::{SaveInfo, WhyUnused};
use crate::world::{Dimension, DimensionKind, Input, World};

/// A backup that is of the world.
pub(super) struct Match {
    pub is_verified: bool,
    pub is_before_reset: bool,
    pub pairs: Pairs,
}

/// The dimensions that their folders' names do not pair, because one side is region files in no
/// dimension's folder. For each of the world's, it has the index of the backup's.
#[derive(Debug, Default)]
pub(super) struct Pairs(BTreeMap<(PathBuf, String), usize>);

impl Pairs {
    pub fn find<'s>(&self, ours: &Dimension, source: &'s Source) -> Option<&'s Dimension> {
        by_name(ours, source).or_else(|| source.dimensions().nth(*self.0.get(&key_of(ours))?))
    }
}

fn key_of(dimension: &Dimension) -> (PathBuf, String) {
    (dimension.folder.path().to_owned(), dimension.name().to_owned())
}

/// One world, and which of the sources are backups of it.
pub(super) struct WorldMatches<'a> {
    /// `None` stands for the files that are in no world.
    pub world: Option<&'a World>,
    pub dimensions: Vec<&'a Dimension>,
    /// One for each source.
    pub outcomes: Vec<Result<Match, WhyUnused>>,
}

/// A copy of a world has its seed and its name, but goes its own way. So a source that is a backup
/// of a world whose folder has its name is no backup of the worlds with other folder names.
/// [`is_of_a_neighbour`] does the same for a copy that is not among the input's worlds.
pub(super) fn match_worlds<'a>(input: &'a Input, sources: &[Arc<Source>]) -> Vec<WorldMatches<'a>> {
    let mut all = Vec::new();
    for world in input.worlds().map(Some).chain([None]) {
        let dimensions = Vec::from_iter(input.dimensions_of(world));
        if world.is_some() || !dimensions.is_empty() {
            let outcomes = match_all(world, &dimensions, sources);
            all.push(WorldMatches { world, dimensions, outcomes });
        }
    }
    for (index, source) in sources.iter().enumerate() {
        let has_name = |it: &WorldMatches| it.world.map(|world| source.is_named_like(world));
        if all.iter().any(|it| it.outcomes[index].is_ok() && has_name(it) == Some(true)) {
            for other in all.iter_mut().filter(|it| has_name(it) == Some(false)) {
                other.outcomes[index] = Err(WhyUnused::OfNeighbour);
            }
        }
    }
    all
}

/// For each of `sources`, whether it is a backup of `world`, which has these dimensions.
fn match_all(
    world: Option<&World>,
    dimensions: &[&Dimension],
    sources: &[Arc<Source>],
) -> Vec<Result<Match, WhyUnused>> {
    let save = world.map(|world| SaveInfo::of(&world.readable_level())).unwrap_or_default();
    let name = save.name.clone().or(world.map(World::name));
    let is_namesake = |source: &Source| name.is_some() && source.save.name == name;
    // Bukkit's Nether and End are worlds of their own, with the same seed.
    let with_namesake = BTreeSet::from_iter(
        sources.iter().filter(|source| is_namesake(source)).map(|source| siblings_key(source)),
    );
    let mut outcomes = Vec::new();
    for source in sources {
        outcomes.push(if !is_namesake(source) && with_namesake.contains(&siblings_key(source)) {
            Err(WhyUnused::NamesakeBeside)
        } else if world.is_some_and(|world| is_of_a_neighbour(source, world, sources)) {
            Err(WhyUnused::OfNeighbour)
        } else {
            match_one(source, &save, dimensions)
        });
    }
    // Where the world's own seed is not known, terrain may have shown it.
    let mut verified = sources
        .iter()
        .zip(&outcomes)
        .filter(|(_, outcome)| outcome.as_ref().is_ok_and(|found| found.is_verified));
    if save.seed.is_none()
        && let Some(seed) = verified.find_map(|(source, _)| source.save.seed)
    {
        for (source, outcome) in sources.iter().zip(&mut outcomes) {
            if outcome.is_ok() && source.save.seed.is_some_and(|other| other != seed) {
                *outcome = Err(WhyUnused::OtherSeed);
            }
        }
    }
    outcomes
}

/// Whether `source` is one of two folders that lie side by side both here and in the backup, and
/// `world` is the other.
fn is_of_a_neighbour(source: &Source, world: &World, sources: &[Arc<Source>]) -> bool {
    let Some(theirs) = source.world().filter(|it| it.name() != world.name()) else { return false };
    let neighbour = world.folder.parent().join(theirs.name());
    let is_ours = |other: &Arc<Source>| {
        other.is_named_like(world) && siblings_key(other) == siblings_key(source)
    };
    neighbour.is_folder()
        && neighbour.resolved() != theirs.folder.resolved()
        && sources.iter().any(is_ours)
}

/// Equal for the worlds that lie in one folder and have one seed.
fn siblings_key(source: &Source) -> (Option<&Path>, Option<i64>) {
    (source.world().and_then(|world| world.folder.path().parent()), source.save.seed)
}

fn match_one(
    source: &Source,
    save: &SaveInfo,
    dimensions: &[&Dimension],
) -> Result<Match, WhyUnused> {
    let seeds = save.seed.zip(source.save.seed);
    let is_before_reset = seeds.is_some_and(|(ours, theirs)| ours != theirs);
    if is_before_reset && !has_the_seed_of_the_terrain(source, save, dimensions) {
        return Err(WhyUnused::OtherSeed);
    }
    let mut found =
        Match { is_verified: seeds.is_some(), is_before_reset, pairs: Pairs::default() };
    let mut shares_a_dimension = false;
    for &ours in dimensions {
        let likeness = match by_name(ours, source) {
            Some(_) if seeds.is_some() => Likeness::Same,
            Some(theirs) => TerrainSample::of(ours, theirs).likeness(),
            None => {
                let Some((index, likeness)) = by_terrain(ours, source, dimensions.len() == 1)
                else {
                    continue;
                };
                found.pairs.0.insert(key_of(ours), index);
                likeness
            }
        };
        if likeness == Likeness::Different {
            return Err(WhyUnused::OtherTerrain);
        }
        shares_a_dimension = true;
        // The Nether and the End have one biome, whatever the seed.
        found.is_verified |=
            likeness == Likeness::Same && !matches!(ours.kind, DimensionKind::Numbered(-1 | 1));
    }
    if !shares_a_dimension && !dimensions.is_empty() && source.dimensions().next().is_some() {
        if seeds.is_none() {
            return Err(WhyUnused::NothingToCompare);
        }
        if save.name != source.save.name {
            return Err(WhyUnused::OtherName);
        }
    }
    Ok(found)
}

/// For a backup whose seed is not that of the world's `level.dat`. Only the overworld can tell:
/// some mods' dimensions have the same biomes in every world.
fn has_the_seed_of_the_terrain(
    source: &Source,
    save: &SaveInfo,
    dimensions: &[&Dimension],
) -> bool {
    let Some(ours) = dimensions.iter().find(|ours| ours.kind == DimensionKind::Overworld) else {
        return false;
    };
    by_name(ours, source)
        .is_some_and(|theirs| TerrainSample::of(ours, theirs).shows_reset(save, &source.save))
}

/// The backup's dimension whose folder has the same name.
fn by_name<'s>(ours: &Dimension, source: &'s Source) -> Option<&'s Dimension> {
    let folder_name = |dimension: &Dimension| dimension.folder.parent().name();
    source.dimensions().find(|theirs| {
        ours.kind == theirs.kind
            && !ours.is_loose()
            && (ours.kind != DimensionKind::Named || folder_name(ours) == folder_name(theirs))
    })
}

/// Pairs a dimension where one side is region files in no dimension's folder. If no terrain can be
/// compared, such files stand for the overworld, or for the only dimension.
fn by_terrain(ours: &Dimension, source: &Source, is_only: bool) -> Option<(usize, Likeness)> {
    let mut candidates = Vec::new();
    for (index, theirs) in source.dimensions().enumerate() {
        if ours.is_loose() || theirs.is_loose() {
            match TerrainSample::of(ours, theirs).likeness() {
                Likeness::Same => return Some((index, Likeness::Same)),
                likeness => candidates.push((theirs.kind, (index, likeness))),
            }
        }
    }
    if let [(_, only)] = candidates[..]
        && (is_only || ours.kind == DimensionKind::Overworld)
    {
        return Some(only);
    }
    // Only loose files of ours are compared with a backup's overworld here.
    let overworld = candidates.into_iter().find(|(kind, _)| *kind == DimensionKind::Overworld);
    overworld.map(|(_, pair)| pair)
}
