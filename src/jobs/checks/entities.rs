//! Entities that are in the wrong place, or too many.

use crate::chunk::ChunkObject;
use crate::finding::{Code, EntityKey, Finding, Place, Request};
use crate::support::commonest;
use crate::support::words::{Grouped, count, excerpt};
use crate::world::{LevelDat, Visit};

const PILE: usize = 500;

pub(crate) fn is_dropped_item(entity: &ChunkObject) -> bool {
    entity.is("Item") || entity.is("minecraft:item")
}

pub(super) fn check(visit: &Visit, _: &LevelDat, findings: &mut Vec<Finding>) {
    let mut total = 0;
    for entity in visit.chunk.entities_with_mounts() {
        total += 1;
        if entity.has_position {
            findings.extend(misplaced(visit, &entity));
        }
    }
    if total >= PILE {
        findings.extend(pile(visit, total));
    }
}

fn misplaced(visit: &Visit, entity: &ChunkObject) -> Option<Finding> {
    let corner = visit.own_pos().block(0, 0, 0);
    // One that has just crossed the edge is saved with the chunk that it left.
    let is_near = |at: f64, corner: i32| (-1.0..=17.0).contains(&(at - f64::from(corner)));
    let [x, y, z] = entity.exact;
    if entity.is_finite() && is_near(x, corner.x) && is_near(z, corner.z) {
        return None;
    }
    let detail = format!("{} at {x:.1} {y:.1} {z:.1}", excerpt(&entity.id()));
    let place = visit.dimension.place(Some(visit.pos())).with_detail(excerpt(&detail));
    if !entity.is_finite() {
        let message = "An entity's position is not a finite number. The game never mends that; \
                       Hodgepodge removes the entity.";
        return Some(Finding::new(Code::EntityMisplaced, message).at(place));
    }
    let message = "An entity is stored in a chunk that it is not in. The game logs \"Wrong \
                   location!\" with a stack trace at each load, until the place where it belongs \
                   is loaded too.";
    let request = Request::RemoveEntity(EntityKey::of(entity));
    Some(Finding::new(Code::EntityMisplaced, message).at(place.mended_by(request)))
}

fn pile(visit: &Visit, total: usize) -> Option<Finding> {
    let ids = visit.chunk.entities_with_mounts().map(|entity| entity.id());
    let (id, most) = commonest(ids).next()?;
    let message = "A chunk holds 500 entities or more, and each is updated in every tick while it \
                   is loaded.";
    let detail = format!("{}, {} of them {}", count(total, "entity"), Grouped(most), excerpt(&id));
    let place = Place {
        request: Request::remove_entities_called(&id),
        ..visit.dimension.place(Some(visit.pos()))
    };
    Some(Finding::new(Code::EntityPileup, message).at(place.with_detail(detail)))
}
