//! What a repair would need, besides the world's own files, to mend a finding.

use std::collections::BTreeMap;
use std::path::Path;

use super::backup::Backups;
use super::ids::IdMend;
use super::recover::recover_dat;
use super::region::{RegionRepair, RegionSources};
use super::requests::Requests;
use super::{Options, RepairNotes, dimensions_of, level};
use crate::chunk::ChunkPos;
use crate::finding::{Code, Place, Request};
use crate::region::RegionFile;
use crate::world::{Dimension, Input, World};

#[derive(Clone, Debug)]
pub enum NeededToMend {
    Nothing,
    Request(Request),
    Backup,
    /// The file has another region's name. With a sentence that says what to do.
    Rename(String),
    /// `repair` does not touch that file.
    Impossible,
}

/// Plans each file once, with no backup and no request, and without writing anything.
pub struct Adviser<'a> {
    input: &'a Input,
    regions: BTreeMap<&'a Path, BTreeMap<Option<ChunkPos>, NeededToMend>>,
    levels: BTreeMap<(&'a Path, bool), NeededToMend>,
}

impl<'a> Adviser<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self { input, regions: BTreeMap::new(), levels: BTreeMap::new() }
    }

    /// For a place of a finding that `repair` mends unasked where it can.
    pub fn need(&mut self, code: Code, place: &Place) -> NeededToMend {
        let input = self.input;
        let place_file = Path::new(place.file.as_deref().unwrap_or_default());
        let is_at_place = |path: &Path| path.as_os_str() == place_file.as_os_str();
        for dimension in input.dimensions() {
            if let Some(file) =
                dimension.files.iter().find(|file| is_at_place(file.location.path()))
            {
                return self.region_need(dimension, file, code, place.chunk);
            }
        }
        for world in input.worlds() {
            if is_at_place(world.level_file().path()) && code != Code::PlayerStuck {
                let key = (world.folder.path(), code == Code::IdMapBroken);
                return self
                    .levels
                    .entry(key)
                    .or_insert_with(|| level_need(input, world, code))
                    .clone();
            }
            let file = world.players_folder().join(place_file.file_name().unwrap_or_default());
            if code == Code::PlayerDamaged && is_at_place(file.path()) {
                return if recover_dat(&file).is_some() {
                    NeededToMend::Nothing
                } else {
                    NeededToMend::Backup
                };
            }
        }
        match code {
            // A folder that cannot be read, or a link to nothing.
            Code::ChunkDamaged => NeededToMend::Impossible,
            _ => NeededToMend::Nothing,
        }
    }

    fn region_need(
        &mut self,
        dimension: &Dimension,
        file: &'a RegionFile,
        code: Code,
        chunk: Option<ChunkPos>,
    ) -> NeededToMend {
        let needs = self.regions.entry(file.location.path()).or_insert_with(|| {
            let options = Options::default();
            let level = dimension.level();
            let requests = Requests { options: &options, is_main_dimension: false, entities: &[] };
            let sources =
                RegionSources { dimension, level: &level, backups: &Backups::default(), requests };
            match RegionRepair::plan(&sources, file, &mut RepairNotes::default()) {
                Ok(Some(plan)) => plan.needs,
                Ok(None) | Err(_) => BTreeMap::from([(None, NeededToMend::Impossible)]),
            }
        });
        let need = match (needs.get(&None), code) {
            (Some(need @ NeededToMend::Impossible), _) => Some(need),
            (_, Code::SectorsOverlap) | (Some(NeededToMend::Rename(_)), Code::RegionUnaligned) => {
                None
            }
            (Some(need), _) => Some(need),
            (None, Code::RegionUnaligned) => None,
            (None, _) if chunk.is_some() => needs.get(&chunk),
            // A new header can list a chunk that is partly readable only if that is salvaged now.
            (None, _) => needs.values().next(),
        };
        need.cloned().unwrap_or(NeededToMend::Nothing)
    }
}

fn level_need(input: &Input, world: &World, code: Code) -> NeededToMend {
    if code == Code::IdMapBroken && world.level().is_after_1_7 {
        return NeededToMend::Impossible;
    }
    let no_backups = Backups::default();
    let is_mended = if code == Code::IdMapBroken {
        IdMend::plan(&world.level().ids, world, &no_backups)
            .is_ok_and(|mend| mend.unmended.is_empty())
    } else {
        let dimensions = dimensions_of(input, Some(world));
        level::plan(world, &dimensions, &no_backups, true).is_ok_and(|mend| mend.is_some())
    };
    if is_mended { NeededToMend::Nothing } else { NeededToMend::Backup }
}
