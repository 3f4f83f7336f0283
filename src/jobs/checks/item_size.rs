//! An item stack whose tag is too large for a packet. Stacks are sent one by one.

use super::{Server, is_dropped_item, wire_limits};
use crate::chunk::{Stack, Thing, Way};
use crate::finding::{Code, Effect, Finding, Place};
use crate::nbt::Compound;
use crate::support::words::excerpt;
use crate::world::Visit;

/// When a stack is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sent {
    AtLogin,
    InView,
    OnOpening,
}

pub(super) fn check(visit: &Visit, server: &Server, findings: &mut Vec<Finding>) {
    let chunk = visit.chunk;
    if !wire_limits::may_pass(chunk.tile_entities.largest_bytes.max(chunk.entities.largest_bytes)) {
        return;
    }
    let place = |holder: &Thing| visit.dimension.place(Some(visit.pos())).at_block(holder.pos());
    for tile in chunk.tiles() {
        check_holder(tile.nbt, &tile.id(), server, &place(&tile), |_| Sent::OnOpening, findings);
    }
    for entity in chunk.moving_things() {
        let is_shown = is_dropped_item(&entity) || entity.is("ItemFrame");
        let sent = if is_shown { Sent::InView } else { Sent::OnOpening };
        let place = place(&entity).of_entity(&entity.id());
        check_holder(entity.nbt, &entity.id(), server, &place, |_| sent, findings);
    }
}

pub(crate) fn check_player(
    nbt: Compound,
    name: &str,
    server: &Server,
    place: &Place,
    findings: &mut Vec<Finding>,
) {
    let sent = |way: &[Way]| match way {
        [Way::Tag(b"Inventory"), ..] => Sent::AtLogin,
        _ => Sent::OnOpening,
    };
    check_holder(nbt, name, server, place, sent, findings);
}

fn check_holder(
    holder: Compound,
    name: &str,
    server: &Server,
    place: &Place,
    sent: impl Fn(&[Way]) -> Sent,
    findings: &mut Vec<Finding>,
) {
    if !wire_limits::may_pass(holder.document_bytes()) {
        return;
    }
    Stack::find_all(holder, &mut |stack, way| {
        // A stack in a bag travels inside the bag's tag.
        if way.iter().any(|step| matches!(step, Way::Stack(_))) {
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
        let mut finding =
            wire_limits::finding(Code::ItemOversized, server, "An item's tag", result);
        if sent(way) == Sent::InView && !server.lifts_limits {
            finding = finding.in_view(Effect::Kick);
        }
        let item = excerpt(&server.items().label(stack.id));
        let detail = format!("{item}, {excess}, held by {}", excerpt(name));
        findings.push(finding.at(place.clone().with_detail(detail)));
    });
}
