//! An item stack whose tag is too large for a packet. Stacks are sent one by one.

use super::{is_dropped_item, wire_limits};
use crate::chunk::{ChunkObject, PathStep, Stack};
use crate::finding::{Code, Effect, Finding, Place, Request};
use crate::nbt::Compound;
use crate::support::words::excerpt;
use crate::world::{LevelDat, Visit};

/// When a stack is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sent {
    AtLogin,
    InView,
    OnOpening,
}

pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) {
    let chunk = visit.chunk;
    if !wire_limits::may_pass(chunk.tile_entities.largest_bytes.max(chunk.entities.largest_bytes)) {
        return;
    }
    let place =
        |holder: &ChunkObject| visit.dimension.place(Some(visit.pos())).at_block(holder.pos());
    for tile in chunk.tiles() {
        check_holder(
            tile.nbt,
            &tile.id(),
            level,
            &place(&tile).mended_by(Request::RemoveBlock(tile.pos())),
            |_| Sent::OnOpening,
            findings,
        );
    }
    for entity in chunk.listed_entities() {
        let is_shown = is_dropped_item(&entity) || entity.is("ItemFrame");
        let sent = if is_shown { Sent::InView } else { Sent::OnOpening };
        let place = place(&entity)
            .mended_by(Request::RemoveEntities { id: entity.id().into(), chunk: visit.pos() });
        check_holder(entity.nbt, &entity.id(), level, &place, |_| sent, findings);
    }
}

pub(crate) fn check_player(
    nbt: Compound,
    name: &str,
    level: &LevelDat,
    place: &Place,
    findings: &mut Vec<Finding>,
) {
    let sent = |way: &[PathStep]| match way {
        [PathStep::Tag(b"Inventory"), ..] => Sent::AtLogin,
        _ => Sent::OnOpening,
    };
    check_holder(nbt, name, level, place, sent, findings);
}

fn check_holder(
    holder: Compound,
    name: &str,
    level: &LevelDat,
    place: &Place,
    sent: impl Fn(&[PathStep]) -> Sent,
    findings: &mut Vec<Finding>,
) {
    if !wire_limits::may_pass(holder.document_bytes()) {
        return;
    }
    Stack::find_all(holder, &mut |stack, way| {
        // A stack in a bag travels inside the bag's tag.
        if way.iter().any(|step| matches!(step, PathStep::Stack(_))) {
            return;
        }
        let Some(excess) = stack.tag.and_then(|tag| wire_limits::excess(tag.document_parts()))
        else {
            return;
        };
        let result = match sent(way) {
            Sent::AtLogin => "The player who carries it is kicked at every login.",
            Sent::InView => "It lies in the open, so players who come near it are kicked.",
            Sent::OnOpening => "Whoever opens what holds it is kicked.",
        };
        let mut finding = wire_limits::finding(Code::ItemOversized, level, "An item's tag", result);
        if sent(way) == Sent::InView && !level.features.lifts_packet_limits {
            finding = finding.in_view(Effect::Kick);
        }
        let item = excerpt(&level.item_names().label(stack.id));
        let detail = format!("{item}, {excess}, held by {}", excerpt(name));
        findings.push(finding.at(place.clone().with_detail(detail)));
    });
}
