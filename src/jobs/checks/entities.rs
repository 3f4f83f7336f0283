//! Entities that are in the wrong place, or too many.

use crate::chunk::ChunkObject;
use crate::finding::{Code, Finding, Request};
use crate::support::commonest;
use crate::support::words::{Grouped, count, excerpt};
use crate::world::{LevelDat, Visit};

const PILE: usize = 500;

pub(crate) fn is_dropped_item(entity: &ChunkObject) -> bool {
    entity.is("Item") || entity.is("minecraft:item")
}

pub(super) fn check(visit: &Visit, _: &LevelDat, findings: &mut Vec<Finding>) {
    let place = || visit.dimension.place(Some(visit.pos()));
    let remove_all = |id: &str| Request::RemoveEntities { id: id.into(), chunk: visit.pos() };
    let corner = visit.own_pos().block(0, 0, 0);
    // One that has just crossed the edge is saved with the chunk that it left.
    let is_near = |at: f64, corner: i32| (-1.0..=17.0).contains(&(at - f64::from(corner)));
    for entity in visit.chunk.listed_entities().filter(|entity| entity.has_position) {
        let [x, y, z] = entity.exact;
        let message = if !entity.is_finite() {
            "An entity's position is not a finite number. The game never mends that; Hodgepodge removes it."
        } else if !is_near(x, corner.x) || !is_near(z, corner.z) {
            "An entity is stored in a chunk that it is not in. The game logs \"Wrong location!\" with a \
             stack trace at each load, until the place where it belongs is loaded too."
        } else {
            continue;
        };
        let place =
            if entity.is_finite() { place().mended_by(remove_all(&entity.id())) } else { place() };
        let detail = format!("{} at {x:.1} {y:.1} {z:.1}", excerpt(&entity.id()));
        findings.push(
            Finding::new(Code::EntityMisplaced, message).at(place.with_detail(excerpt(&detail))),
        );
    }
    let total = visit.chunk.entities.len;
    if total >= PILE
        && let Some((id, most)) =
            commonest(visit.chunk.listed_entities().map(|entity| entity.id())).next()
    {
        let message = "A chunk holds 500 entities or more, and each is updated in every tick while it is loaded.";
        let detail =
            format!("{}, {} of them {}", count(total, "entity"), Grouped(most), excerpt(&id));
        findings.push(
            Finding::new(Code::EntityPileup, message)
                .at(place().mended_by(remove_all(&id)).with_detail(detail)),
        );
    }
}
