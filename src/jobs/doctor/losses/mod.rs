//! What a world once had and has lost, as values that a repair can plan from.

mod chunks;
mod files;
mod players;
mod reset;
mod unused;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::Findings;
use crate::jobs::backups::Backups;
use crate::region::SlotSet;
use crate::support::Workers;
use crate::world::{Dimension, Input};
use chunks::LostRegion;
use players::LostPlayer;
use reset::LevelReset;

pub(super) use players::without_ground;
pub(super) use reset::{SaveTime, SaveTimes};
pub(crate) use unused::report_unused;

#[derive(Clone, Debug, Default)]
pub(crate) struct WorldLosses {
    /// By the name of the dimension, which may be one of the backups' `lost_dimensions`.
    pub regions: BTreeMap<String, BTreeMap<RegionPos, LostRegion>>,
    pub players: Vec<LostPlayer>,
    /// The names of those that their world's backups lack.
    pub dimensions_in_no_backup: Vec<String>,
    /// How many region files the backups have only in copies that cannot be read.
    pub regions_unreadable_in_backups: usize,
    /// By the world's folder.
    pub resets: BTreeMap<PathBuf, LevelReset>,
    /// The greatest `LastUpdate` of the chunks that were read, by the folder of their world.
    pub newest_updates: BTreeMap<PathBuf, i64>,
}

impl WorldLosses {
    /// Finds the chunks, the players and the files that only the backups have, and adds them to
    /// `findings` too.
    pub(super) fn compare(
        &mut self,
        input: &Input,
        backups: &Backups,
        workers: &Workers,
        findings: &mut Findings,
    ) {
        let gone = input.worlds().flat_map(|world| backups.lost_dimensions(world));
        for dimension in input.dimensions().iter().chain(gone) {
            let backups = backups.of(dimension.world());
            // Its chunks may be on a disk that is not mounted. The scan has reported the folder.
            let is_out_of_reach =
                input.errors.iter().any(|error| dimension.folder.path().starts_with(error.file()));
            if backups.is_empty() || is_out_of_reach {
                continue;
            }
            if backups.iter().all(|backup| backup.dimension(dimension).is_none())
                && !dimension.files.is_empty()
            {
                self.dimensions_in_no_backup.push(dimension.name().into());
            }
            let (lost, unreadable) = chunks::find(input, dimension, backups, workers, findings);
            self.regions.insert(dimension.name().into(), lost);
            self.regions_unreadable_in_backups += unreadable;
        }
        findings.extend(unused::gone_worlds(backups));
        if input.is_whole {
            for world in input.worlds() {
                self.players.extend(players::find(world, backups.of(Some(world)), findings));
                findings.extend(files::find(world, backups.of(Some(world))));
            }
        }
    }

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
