//! Which profile a server speaks, going by its mods and by what it saved.

use super::Profile;
use super::profile::{CHUNKAPI, ENDLESSIDS, FOUNDATION, GTNH, NEID, NEID1, VANILLA};
use crate::chunk::{Layout, Plane};
use crate::world::{Dimension, Input, Mod};

/// This many chunks of a dimension tell whether its NotEnoughIds widens metadata.
const SAMPLED_CHUNKS: usize = 64;

impl Profile {
    /// The profile of the server that saved `input`, by its mod list and a sample of its chunks.
    pub fn detect(input: &Input) -> &'static Self {
        let mods: Vec<_> = input.worlds().flat_map(|world| world.level().mods.clone()).collect();
        Self::of_save(input.dimensions(), &mods)
    }

    pub(crate) fn of_save(dimensions: &[Dimension], mods: &[Mod]) -> &'static Self {
        let layout = dimensions.iter().map(Dimension::sampled_layout).max().unwrap_or_default();
        let by_mods = Self::of_mods(mods);
        if by_mods.layout >= layout {
            return by_mods;
        }
        match layout {
            Layout::NotEnoughIds if dimensions.iter().any(has_wide_metadata) => &NEID,
            Layout::NotEnoughIds => &NEID1,
            _ => &ENDLESSIDS,
        }
    }

    /// The widest profile that one of these mods makes a server speak.
    pub(crate) fn of_mods(mods: &[Mod]) -> &'static Self {
        let has = |id| Mod::find(mods, id).is_some();
        if has("endlessids") {
            return if has("gregtech") { &GTNH } else { &ENDLESSIDS };
        }
        // Its id was `neid` at first, `notenoughIDs` in GT New Horizons' 1.4, and then `neid`
        // again.
        if Mod::find(mods, "neid").is_some_and(|neid| !neid.version.starts_with("1.")) {
            &NEID
        } else if has("neid") || has("notenoughIDs") {
            &NEID1
        } else if has("chunkapi") {
            &CHUNKAPI
        } else if has("foundation") {
            &FOUNDATION
        } else {
            &VANILLA
        }
    }
}

fn has_wide_metadata(dimension: &Dimension) -> bool {
    if dimension.sampled_layout() != Layout::NotEnoughIds {
        return false;
    }
    let mut reader = dimension.reader();
    let chunks = dimension.chunks().flatten().filter_map(|pos| reader.read(pos).ok().flatten());
    chunks
        .filter(|chunk| chunk.layout() == Layout::NotEnoughIds)
        .take(SAMPLED_CHUNKS)
        .any(|chunk| chunk.sections().any(|(_, section)| section.has(Plane::Data16)))
}
