//! Checking the requests, and what they ask of each region file and chunk.

use std::collections::{BTreeMap, BTreeSet};

use super::entities::{EntityPlace, FoundEntity};
use crate::chunk::{ChunkPos, EditError, RegionPos};
use crate::finding::{PlayerRequest, Request};
use crate::jobs::repair::decide::slot::SlotRequest;
use crate::jobs::repair::error::{Refusal, RepairError};
use crate::jobs::repair::options::RepairOptions;
use crate::region::{RegionFile, SlotSet};
use crate::world::{Dimension, Input, InputError, PlayerLookupError};

/// The requests as they bear on one dimension.
pub struct DimensionRequests<'a> {
    pub dimension: &'a Dimension,
    pub options: &'a RepairOptions,
    /// `None` unless this is the dimension that positions and selected chunks refer to.
    pub entities: Option<&'a [FoundEntity]>,
    /// The slots that are to be restored because the world has lost their chunks.
    pub lost: BTreeMap<RegionPos, SlotSet>,
}

impl<'a> DimensionRequests<'a> {
    /// No request at all, as for damage alone.
    pub fn none(dimension: &'a Dimension, options: &'a RepairOptions) -> Self {
        Self { dimension, options, entities: None, lost: BTreeMap::new() }
    }

    /// Each request that can name a place here, with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &'a Request)> + use<'a> {
        let requests = if self.entities.is_some() { &self.options.requests[..] } else { &[] };
        requests.iter().enumerate()
    }

    pub fn selects(&self, pos: ChunkPos) -> bool {
        self.entities.is_some() && self.options.selects(pos)
    }

    pub fn for_slot(&self, pos: ChunkPos) -> Option<SlotRequest> {
        let options = self.options;
        let is_lost = |slots: &SlotSet| slots.contains(pos.slot());
        if options.has(&Request::DeleteChunks) && self.selects(pos) {
            Some(SlotRequest::Delete)
        } else if options.has(&Request::RestoreChunks) && self.selects(pos) {
            Some(SlotRequest::Restore)
        } else if self.lost.get(&RegionPos::of(pos)).is_some_and(is_lost) {
            Some(SlotRequest::RestoreLost)
        } else if options.has(&Request::RecoverUnlisted) {
            Some(SlotRequest::Relist)
        } else {
            None
        }
    }

    pub fn restores_whole(&self, pos: ChunkPos) -> bool {
        self.for_slot(pos) == Some(SlotRequest::Restore)
    }

    pub fn restores_cells_of(&self, pos: ChunkPos) -> bool {
        self.options.has(&Request::RestoreCells) && self.selects(pos)
    }

    /// Whether one of them may change a chunk of this region.
    pub fn touch(&self, region: RegionPos) -> bool {
        let has_selection = self.iter().any(|(_, request)| request.is_for_selected_chunks());
        (has_selection && self.options.selects_any_of(region))
            || self.lost.contains_key(&region)
            || self.named_chunks().any(|pos| RegionPos::of(pos) == region)
    }

    /// Whether one of them may change something inside this chunk.
    pub fn edit(&self, pos: ChunkPos) -> bool {
        let edits_selected = |(_, request): (usize, &Request)| {
            request.is_for_selected_chunks()
                && !matches!(request, Request::DeleteChunks | Request::RestoreChunks)
        };
        (self.selects(pos) && self.iter().any(edits_selected))
            || self.named_chunks().any(|named| named == pos)
    }

    /// Whether the chunk's own data is needed, even if it is sound.
    pub fn needs_record(&self, pos: ChunkPos) -> bool {
        let request = self.for_slot(pos);
        self.edit(pos) || matches!(request, Some(SlotRequest::Restore | SlotRequest::RestoreLost))
    }

    /// The chunks of the blocks and the entities that they name.
    fn named_chunks(&self) -> impl Iterator<Item = ChunkPos> {
        let of_blocks = self.iter().filter_map(|(_, request)| Some(request.block()?.chunk()));
        let of_entities =
            self.entities.unwrap_or_default().iter().filter_map(|it| match it.place {
                EntityPlace::Chunk(pos) => Some(pos),
                EntityPlace::MountOf(_) => None,
            });
        of_blocks.chain(of_entities)
    }
}

/// Refuses what cannot be meant, before the world is read. Returns the dimension that positions and
/// selected chunks refer to, if any request has those.
pub fn check_requests<'a>(
    input: &'a Input,
    options: &RepairOptions,
) -> Result<Option<&'a Dimension>, RepairError> {
    let is_only_world = input.worlds().count() == 1;
    let is_restore = |other: &Request| matches!(other, Request::Player(_, PlayerRequest::Restore));
    let mut named = BTreeSet::new();
    for request in &options.requests {
        if let Request::Player(name, _) = request {
            let may_be_lost = is_only_world && options.requests.iter().any(is_restore);
            match input.find_player(name) {
                Ok(_) => {}
                Err(PlayerLookupError::Unknown { .. }) if may_be_lost => {}
                Err(error) => return Err(Refusal::from(error).into()),
            }
        } else if let Request::RemoveFileItem(file, _) = request
            && !is_only_world
        {
            return Err(Refusal::NoSuchFile(file.clone()).into());
        } else if matches!(request, Request::IdsFrom(_)) && !is_only_world {
            return Err(Refusal::NoLevelForIds.into());
        } else if let Some(pos) = request.block() {
            if !pos.is_in_world() {
                return Err(Refusal::from(EditError::OutsideWorld(pos.y)).into());
            }
            named.insert(pos.chunk());
        }
    }
    if !options.requests.iter().any(Request::is_for_one_dimension) {
        return Ok(None);
    }
    let is_named = |it: &&Dimension| Some(it.name()) == options.dimension.as_deref();
    let dimension = match (input.dimensions().iter().find(is_named), &options.dimension) {
        (Some(dimension), _) => dimension,
        (None, Some(name)) => {
            let available = input.dimensions().iter().map(|it| it.name().into()).collect();
            return Err(InputError::NoSuchDimension { wanted: name.clone(), available }.into());
        }
        (None, None) => input.main_dimension()?,
    };
    let selected = options.chunks.as_ref().map(|set| set.named.clone()).unwrap_or_default();
    let mut reader = dimension.reader();
    for &pos in named.union(&selected).filter(|&&pos| matches!(reader.find(pos), Ok(None))) {
        // A chunk that is to be deleted may be gone already, as after an earlier run.
        if options.has(&Request::DeleteChunks) && !named.contains(&pos) {
            continue;
        }
        if !(options.has(&Request::RestoreChunks) && selected.contains(&pos)) {
            return Err(Refusal::Absent(pos, dimension.name().into()).into());
        }
        let region = RegionPos::of(pos);
        if dimension.files.iter().all(|file| file.pos != Some(region))
            && new_file(dimension, region).is_none()
        {
            return Err(Refusal::FileNotGiven(pos).into());
        }
    }
    Ok(Some(dimension))
}

/// The file that a restored chunk would bring into being. `None` if there may be one that was not
/// given: a patch with only that chunk must not take its place.
pub fn new_file(dimension: &Dimension, pos: RegionPos) -> Option<RegionFile> {
    let location = dimension.folder.join(format!("r.{}.{}.mca", pos.x, pos.z));
    let is_new = location.is_missing()
        && dimension.files.iter().all(|file| file.pos.is_some_and(|other| other != pos));
    if is_new { Some(RegionFile { location, pos: Some(pos), size_bytes: 0 }) } else { None }
}
