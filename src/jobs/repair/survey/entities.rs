//! Finding the one entity that a request names.

use std::path::PathBuf;

use twox_hash::XxHash3_64;

use crate::chunk::{ChunkObject, ChunkPos, item_at};
use crate::finding::{EntityKey, Findings, Request};
use crate::jobs::repair::error::{Refusal, RepairError};
use crate::jobs::repair::options::RepairOptions;
use crate::support::Workers;
use crate::support::words::{excerpt, list};
use crate::world::{Dimension, Input, PlayerDimensions, SavedPlace, Visit, scan};

/// The entity that a request names.
#[derive(Clone)]
pub struct FoundEntity {
    /// The index of that request.
    pub request: usize,
    pub place: EntityPlace,
    digest: u64,
}

/// Where an entity is saved.
#[derive(Clone, PartialEq, Eq)]
pub enum EntityPlace {
    Chunk(ChunkPos),
    /// What a player rides is saved only in their file, which this is.
    MountOf(PathBuf),
}

impl FoundEntity {
    /// Whether `entity` has the same tags. Its place in the list may have changed since it was
    /// found, if its chunk was mended.
    pub fn is(&self, entity: &ChunkObject) -> bool {
        self.digest == digest(entity)
    }
}

fn digest(entity: &ChunkObject) -> u64 {
    XxHash3_64::oneshot(entity.nbt.document_parts()[1])
}

/// An entity that a request may mean.
struct Candidate {
    found: FoundEntity,
    /// Its place among the entities of its chunk, or the mounts of its rider.
    index: usize,
    distance: f64,
    description: String,
}

/// Finds the one entity that each such request names. An entity may be stored far from where it
/// is, so every chunk is searched.
pub fn find_entities(
    input: &Input,
    dimension: &Dimension,
    workers: &Workers,
    options: &RepairOptions,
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
                let (entities, place) = (visit.chunk.entities_with_mounts(), visit.pos());
                candidates_among(entities, &EntityPlace::Chunk(place), &keys, &options.requests)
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

    candidates.extend(mounts_of_players(input, dimension, &keys, options));

    let mut chosen = Vec::new();
    let mut removed = Vec::new();
    for &(request, key) in &keys {
        let is_open = |candidate: &&Candidate| {
            candidate.found.request == request
                && !removed.contains(&(&candidate.found.place, candidate.index))
        };
        let mut nearest = Vec::from_iter(candidates.iter().filter(is_open));
        let least = nearest.iter().map(|candidate| candidate.distance).fold(f64::MAX, f64::min);
        nearest.retain(|candidate| candidate.distance == least);
        let Some(&first) = nearest.first() else { continue };
        // Several may fit equally well. That is no reason to refuse if they are all alike, or if the
        // request is repeated often enough to remove them all.
        let is_repeat =
            |other: &&Request| matches!(other, Request::RemoveEntity(own) if *own == key);
        let repeats = options.requests[request..].iter().filter(is_repeat).count();
        let are_alike = nearest.iter().all(|other| {
            other.found.place == first.found.place && other.found.digest == first.found.digest
        });
        if !are_alike && nearest.len() > repeats {
            let named = nearest.iter().take(5).map(|candidate| &candidate.description);
            return Err(Refusal::SeveralEntities(list(named)).into());
        }
        if let Request::RemoveEntity(_) = options.requests[request] {
            removed.push((&first.found.place, first.index));
        }
        chosen.push(first.found.clone());
    }
    Ok(chosen)
}

/// The mounts that a request to remove an entity may mean. Their items are those of their riders.
fn mounts_of_players(
    input: &Input,
    dimension: &Dimension,
    keys: &[(usize, EntityKey)],
    options: &RepairOptions,
) -> Vec<Candidate> {
    let mut keys = keys.to_vec();
    keys.retain(|&(request, _)| matches!(options.requests[request], Request::RemoveEntity(_)));
    let dimensions = PlayerDimensions::new(input);
    let mut candidates = Vec::new();
    for world in input.worlds() {
        for player in world.players(&world.level(), &mut Vec::new()) {
            // A player who cannot be read has no mount that the game would load.
            let _ = player.read(|root| {
                let saved = SavedPlace::of(root);
                let is_selected = options.chunks.is_none()
                    || saved.chunk().is_some_and(|pos| options.selects(pos));
                if is_selected && dimensions.is_in(world, &saved, dimension) {
                    let mounts = ChunkObject::entity(root).with_mounts().skip(1);
                    let place = EntityPlace::MountOf(player.file.path().into());
                    candidates.extend(candidates_among(mounts, &place, &keys, &options.requests));
                }
            });
        }
    }
    candidates
}

fn candidates_among<'a>(
    entities: impl Iterator<Item = ChunkObject<'a>>,
    place: &EntityPlace,
    keys: &[(usize, EntityKey)],
    requests: &[Request],
) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (index, entity) in entities.enumerate() {
        for &(request, key) in keys {
            let Some(distance) = key.distance_to(&entity) else { continue };
            if let Request::RemoveEntityItem(_, path) = &requests[request]
                && item_at(entity.nbt, path).is_none()
            {
                continue;
            }
            let saved_in = match place {
                EntityPlace::Chunk(pos) => format!("chunk {pos}"),
                EntityPlace::MountOf(file) => file.display().to_string(),
            };
            let description =
                format!("{} {} in {saved_in}", excerpt(&entity.id()), EntityKey::of(&entity));
            let found = FoundEntity { request, place: place.clone(), digest: digest(&entity) };
            candidates.push(Candidate { found, index, distance, description });
        }
    }
    candidates
}
