//! Checking the requests, finding the entities that they name, and applying them to one dimension.

use std::collections::BTreeSet;

use twox_hash::XxHash3_64;

use super::{Options, RepairError, players};
use crate::chunk::{ChunkObject, ChunkPos, EditError, PathStep, RegionPos, Stack};
use crate::finding::{EntityKey, Findings, PlayerRequest, Request};
use crate::nbt::Compound;
use crate::region::RegionFile;
use crate::support::Workers;
use crate::support::words::{excerpt, list};
use crate::world::{Dimension, Input, Visit, scan};

#[derive(Clone, Copy)]
pub(super) struct Requests<'a> {
    pub options: &'a Options,
    /// Whether this is the dimension that positions and selected chunks refer to.
    pub is_main_dimension: bool,
    pub entities: &'a [FoundEntity],
}

/// The entity that a request names.
#[derive(Clone)]
pub(super) struct FoundEntity {
    /// The index of that request.
    pub request: usize,
    pub chunk: ChunkPos,
    /// Of its tags, by which it is known again when its chunk is edited.
    pub digest: u64,
}

impl<'a> Requests<'a> {
    /// Whether one of the same kind as `wanted` was made.
    pub fn has(&self, wanted: &Request) -> bool {
        self.options.has(wanted)
    }

    pub fn selects(&self, pos: ChunkPos) -> bool {
        self.is_main_dimension && self.options.chunks.as_ref().is_some_and(|set| set.contains(&pos))
    }

    /// Each request that can apply here, with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &'a Request)> + use<'a> {
        let requests = if self.is_main_dimension { &self.options.requests[..] } else { &[] };
        requests.iter().enumerate()
    }

    /// Whether one of them may change a chunk of this region.
    pub fn touch(&self, region: RegionPos) -> bool {
        let is_selected = self.options.chunks.as_ref().is_some_and(|set| set.touches(region));
        self.named_chunks().any(|pos| RegionPos::of(pos) == region)
            || (is_selected && self.iter().any(|(_, request)| request.is_for_selected_chunks()))
    }

    /// Whether one of them may remove something from this chunk.
    pub fn edit(&self, pos: ChunkPos) -> bool {
        let removes_from_selected = self.iter().any(|(_, request)| {
            matches!(request, Request::RemoveMatchingEntities(_) | Request::ClearPendingTicks)
        });
        (removes_from_selected && self.selects(pos))
            || self.named_chunks().any(|named| named == pos)
    }

    /// The chunks of the blocks and the entities that they name.
    fn named_chunks(&self) -> impl Iterator<Item = ChunkPos> {
        let of_blocks = self.iter().filter_map(|(_, request)| match request {
            Request::RemoveBlock(pos) | Request::RemoveBlockItem(pos, _) => Some(pos.chunk()),
            _ => None,
        });
        let entities = if self.is_main_dimension { self.entities } else { &[] };
        of_blocks.chain(entities.iter().map(|found| found.chunk))
    }
}

/// Refuses what cannot be meant, before the world is read. Returns the dimension that positions and
/// selected chunks refer to, if any request has those.
pub(super) fn check_requests<'a>(
    input: &'a Input,
    options: &Options,
) -> Result<Option<&'a Dimension>, RepairError> {
    let mut named = BTreeSet::new();
    for request in &options.requests {
        match request {
            Request::Player(name, _) => {
                let is_restore =
                    |other: &Request| matches!(other, Request::Player(_, PlayerRequest::Restore));
                players::check_name(input, name, options.requests.iter().any(is_restore))?;
            }
            Request::IdsFrom(_) if input.worlds().count() != 1 => {
                return Err(RepairError::NoLevelForIds);
            }
            Request::RemoveBlock(pos) | Request::RemoveBlockItem(pos, _) => {
                if !pos.is_in_world() {
                    return Err(EditError::OutsideWorld(pos.y).into());
                }
                named.insert(pos.chunk());
            }
            _ => {}
        }
    }
    if !options.requests.iter().any(Request::is_for_one_dimension) {
        return Ok(None);
    }
    let dimension = input.main_dimension()?;
    let selected = options.chunks.as_ref().map(|set| set.named.clone()).unwrap_or_default();
    let mut reader = dimension.reader();
    for &pos in named.union(&selected).filter(|&&pos| matches!(reader.find(pos), Ok(None))) {
        // It is as it should be, as after an earlier run that was interrupted.
        if options.has(&Request::DeleteChunks) && !named.contains(&pos) {
            continue;
        }
        if !(options.has(&Request::RestoreChunks) && selected.contains(&pos)) {
            return Err(RepairError::Absent(pos, dimension.name().into()));
        }
        let region = RegionPos::of(pos);
        if dimension.files.iter().all(|file| file.pos != Some(region))
            && new_file(dimension, region).is_none()
        {
            return Err(RepairError::FileNotGiven(pos));
        }
    }
    Ok(Some(dimension))
}

/// The file that a restored chunk would bring into being. `None` if there may be one that was not
/// given: a patch with only that chunk must not take its place.
pub(super) fn new_file(dimension: &Dimension, pos: RegionPos) -> Option<RegionFile> {
    let location = dimension.folder.join(format!("r.{}.{}.mca", pos.x, pos.z));
    let is_new = location.is_missing()
        && dimension.files.iter().all(|file| file.pos.is_some_and(|other| other != pos));
    if is_new { Some(RegionFile { location, pos: Some(pos), size_bytes: 0 }) } else { None }
}

pub(super) fn digest(entity: &ChunkObject) -> u64 {
    XxHash3_64::oneshot(entity.nbt.document_parts()[1])
}

/// The stack at this tag path of `holder`.
pub(super) fn stack_at<'a>(holder: Compound<'a>, path: &str) -> Option<Stack<'a>> {
    let mut found = None;
    Stack::find_all(holder, &mut |stack, steps| {
        if PathStep::tag_path(steps) == path {
            found = Some(stack);
        }
    });
    found
}

/// An entity that a request may mean.
struct Candidate {
    found: FoundEntity,
    /// Its place among the entities of its chunk.
    index: usize,
    distance: f64,
    description: String,
}

/// Finds the one entity that each such request names. An entity may be stored far from where it
/// is, so every chunk is searched.
pub(super) fn find_entities(
    input: &Input,
    dimension: &Dimension,
    workers: &Workers,
    options: &Options,
) -> Result<Vec<FoundEntity>, RepairError> {
    let key_of = |request: &Request| match request {
        Request::RemoveEntity(key) | Request::RemoveEntityItem(key, _) => Some(*key),
        _ => None,
    };
    let keys = options.requests.iter().enumerate();
    let keys = Vec::from_iter(keys.filter_map(|(index, request)| Some((index, key_of(request)?))));
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let visitor = || {
        |visit: &Visit| {
            let is_selected = options.chunks.as_ref().is_none_or(|set| set.contains(&visit.pos()));
            if is_selected && std::ptr::eq(visit.dimension, dimension) {
                candidates_in(visit, &keys, &options.requests)
            } else {
                Vec::new()
            }
        }
    };
    // The first scan has reported what is wrong with the world.
    let mut candidates = Vec::new();
    let mut findings = Findings::new(workers);
    scan(input, workers, &mut findings, visitor, |_, found, _| {
        candidates.extend(found.into_iter().flatten())
    });

    let mut chosen = Vec::new();
    let mut removed = Vec::new();
    for &(request, key) in &keys {
        let is_open = |candidate: &&Candidate| {
            candidate.found.request == request
                && !removed.contains(&(candidate.found.chunk, candidate.index))
        };
        let mut nearest = Vec::from_iter(candidates.iter().filter(is_open));
        let least = nearest.iter().map(|candidate| candidate.distance).fold(f64::MAX, f64::min);
        nearest.retain(|candidate| candidate.distance == least);
        let Some(first) = nearest.first() else { continue };
        // It does not matter which comes first if they are all alike, or all to be removed.
        let is_repeat =
            |other: &&Request| matches!(other, Request::RemoveEntity(own) if *own == key);
        let repeats = options.requests[request..].iter().filter(is_repeat).count();
        let are_alike = nearest.iter().all(|other| {
            (other.found.chunk, other.found.digest) == (first.found.chunk, first.found.digest)
        });
        if !are_alike && nearest.len() > repeats {
            let named = nearest.iter().take(5).map(|candidate| &candidate.description);
            return Err(RepairError::SeveralEntities(list(named)));
        }
        if let Request::RemoveEntity(_) = options.requests[request] {
            removed.push((first.found.chunk, first.index));
        }
        chosen.push(first.found.clone());
    }
    Ok(chosen)
}

fn candidates_in(
    visit: &Visit,
    keys: &[(usize, EntityKey)],
    requests: &[Request],
) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (index, entity) in visit.chunk.entities_with_mounts().enumerate() {
        for &(request, key) in keys {
            let Some(distance) = key.distance_to(&entity) else { continue };
            if let Request::RemoveEntityItem(_, path) = &requests[request]
                && stack_at(entity.nbt, path).is_none()
            {
                continue;
            }
            let chunk = visit.pos();
            let description =
                format!("{} {} in chunk {chunk}", excerpt(&entity.id()), EntityKey::of(&entity));
            let found = FoundEntity { request, chunk, digest: digest(&entity) };
            candidates.push(Candidate { found, index, distance, description });
        }
    }
    candidates
}
