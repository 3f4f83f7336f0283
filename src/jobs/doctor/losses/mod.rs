//! What a world once had and has lost, as values that a repair can plan from.

mod chunks;
mod players;
mod reset;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::chunk::{ChunkPos, RegionPos};
use crate::region::SlotSet;
use crate::world::Dimension;

pub(super) use chunks::find as find_lost_chunks;
pub(crate) use chunks::{LostRegion, is_rolled_back};
pub(crate) use players::LostPlayer;
pub(super) use players::{find as find_lost_players, without_ground};
pub(crate) use reset::LevelReset;
pub(super) use reset::{SaveTime, SaveTimes};

#[derive(Clone, Debug, Default)]
pub(crate) struct WorldLosses {
    /// By the name of the dimension, which may be one of the backups' `lost_dimensions`.
    pub regions: BTreeMap<String, BTreeMap<RegionPos, LostRegion>>,
    pub players: Vec<LostPlayer>,
    /// By the world's folder.
    pub resets: BTreeMap<PathBuf, LevelReset>,
    /// The greatest `LastUpdate` of the chunks that were read, by the folder of their world.
    pub newest_updates: BTreeMap<PathBuf, i64>,
}

impl WorldLosses {
    pub fn regions_of(
        &self,
        dimension: &Dimension,
    ) -> impl Iterator<Item = (RegionPos, &LostRegion)> {
        self.regions.get(dimension.name()).into_iter().flatten().map(|(&pos, lost)| (pos, lost))
    }

    fn missing_slots(&self, dimension: &str, chunk: ChunkPos) -> Option<&SlotSet> {
        Some(&self.regions.get(dimension)?.get(&RegionPos::of(chunk))?.missing)
    }
}
