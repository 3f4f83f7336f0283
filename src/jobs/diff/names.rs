//! The names of the two sides, which are read only when something needs them.

use std::sync::{Arc, OnceLock};

use super::sources::Source;
use crate::chunk::BlockNames;
use crate::finding::Finding;
use crate::jobs::renamed::Renames;
use crate::region::MAX_INFLATED_BYTES;
use crate::world::{LevelDat, World};

/// For one pair of worlds, or a world and a stream.
pub(super) struct SideNames<'a> {
    worlds: [Option<&'a World>; 2],
    sent: [Option<&'a BlockNames>; 2],
    /// The worlds' cached `level.dat`s, held so that their names can be lent.
    levels: [OnceLock<Arc<LevelDat>>; 2],
    pub renames: Renames,
    /// About a `level.dat` that cannot be read.
    pub findings: Vec<Finding>,
}

impl<'a> SideNames<'a> {
    pub fn new(sources: [Source<'a>; 2]) -> Self {
        let worlds = worlds_of(sources);
        let mut names = Self {
            worlds,
            sent: sources.map(Source::sent_names),
            levels: Default::default(),
            renames: Renames::default(),
            findings: Vec::new(),
        };
        if let [Some(a), Some(b)] = worlds
            && !have_equal_levels(a, b)
        {
            let [old, new] = [a, b].map(World::level);
            names.renames = Renames::between(&old, &new);
            names.findings.extend([a.level_finding(), b.level_finding()].into_iter().flatten());
        }
        names
    }

    pub fn is_for(&self, sources: [Source; 2]) -> bool {
        let mut pairs = self.worlds.into_iter().zip(worlds_of(sources));
        pairs.all(|(ours, theirs)| {
            ours.map(|world| world.folder.path()) == theirs.map(|world| world.folder.path())
        })
    }

    /// A side that has no names of its own borrows the other's.
    pub fn blocks(&self, side: usize) -> &BlockNames {
        let has_own = self.worlds[side].is_some() || self.sent[side].is_some();
        let side = if has_own { side } else { 1 - side };
        if let Some(names) = self.sent[side] {
            return names;
        }
        let level = || self.worlds[side].map(World::level).unwrap_or_default();
        self.levels[side].get_or_init(level).block_names()
    }
}

fn worlds_of(sources: [Source<'_>; 2]) -> [Option<&World>; 2] {
    sources.map(|source| source.dimension()?.world())
}

fn have_equal_levels(a: &World, b: &World) -> bool {
    let [old, new] = [a, b].map(|world| world.level_file().read(MAX_INFLATED_BYTES).ok());
    old.is_some() && old == new
}
