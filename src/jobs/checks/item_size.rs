//! An item stack whose tag is too large for a packet. Stacks are sent one by one.

use super::{is_dropped_item, wire_limits};
use crate::chunk::{ChunkObject, PathStep, Stack};
use crate::finding::{Code, Effect, EntityKey, Finding, Place, PlayerRequest, Request};
use crate::nbt::Compound;
use crate::support::words::excerpt;
use crate::world::{LevelDat, Player, Visit};

/// When a stack is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sent {
    AtLogin,
    InView,
    OnOpening,
}

struct OversizedStack<'a> {
    /// The tag of its holder that it is in, such as `Inventory`.
    first_tag: &'a [u8],
    /// Where it is in its holder.
    path: String,
    /// Its name and its size.
    description: String,
}

pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) {
    let chunk = visit.chunk;
    if !wire_limits::may_pass(chunk.tile_entities.largest_bytes.max(chunk.entities.largest_bytes)) {
        return;
    }
    let place_of = |holder: &ChunkObject| Place {
        block: holder.is_finite().then(|| holder.pos()),
        ..visit.dimension.place(Some(visit.pos()))
    };
    for tile in chunk.tiles() {
        for stack in oversized_stacks(tile.nbt, level) {
            let request = Request::RemoveBlockItem(tile.pos(), stack.path.clone());
            let place = place_of(&tile).mended_by(request);
            findings.push(stack.finding(&tile.id(), Sent::OnOpening, level, place));
        }
    }
    for entity in chunk.entities_with_mounts() {
        for stack in oversized_stacks(entity.nbt, level) {
            // A mount's stacks are found when the loop comes to that mount.
            if stack.first_tag == b"Riding" {
                continue;
            }
            let is_shown = is_dropped_item(&entity)
                || entity.is("ItemFrame")
                || stack.first_tag == b"Equipment";
            let sent = if is_shown { Sent::InView } else { Sent::OnOpening };
            let request = if is_dropped_item(&entity) {
                Request::RemoveEntity(EntityKey::of(&entity))
            } else {
                Request::RemoveEntityItem(EntityKey::of(&entity), stack.path.clone())
            };
            let place = place_of(&entity).mended_by(request);
            findings.push(stack.finding(&entity.id(), sent, level, place));
        }
    }
}

pub(crate) fn check_player(
    player: &Player,
    nbt: Compound,
    level: &LevelDat,
    findings: &mut Vec<Finding>,
) {
    for stack in oversized_stacks(nbt, level) {
        let sent = if stack.first_tag == b"Inventory" { Sent::AtLogin } else { Sent::OnOpening };
        let removal = PlayerRequest::RemoveItem(stack.path.clone());
        let place = player.place().mended_by(Request::Player(player.key().into(), removal));
        findings.push(stack.finding(player.label(), sent, level, place));
    }
}

fn oversized_stacks<'a>(holder: Compound<'a>, level: &LevelDat) -> Vec<OversizedStack<'a>> {
    let mut stacks = Vec::new();
    if !wire_limits::may_pass(holder.document_bytes()) {
        return stacks;
    }
    Stack::find_all(holder, &mut |stack, steps| {
        // A stack in a bag travels inside the bag's tag.
        if steps.iter().any(|step| matches!(step, PathStep::Stack(_))) {
            return;
        }
        if let Some(excess) = stack.tag.and_then(wire_limits::excess)
            && let Some(&PathStep::Tag(first_tag)) = steps.first()
        {
            let description = format!("{}, {excess}", excerpt(&level.item_names().label(stack.id)));
            stacks.push(OversizedStack { first_tag, path: PathStep::tag_path(steps), description });
        }
    });
    stacks
}

impl OversizedStack<'_> {
    fn finding(&self, holder: &str, sent: Sent, level: &LevelDat, place: Place) -> Finding {
        let result = match sent {
            Sent::AtLogin => "The player who carries it is kicked at every login.",
            Sent::InView => "It is dropped, framed or worn, so players who come near are kicked.",
            Sent::OnOpening => "Whoever opens what holds it is kicked.",
        };
        let mut finding = wire_limits::finding(Code::ItemOversized, level, "An item's tag", result);
        if sent == Sent::InView && !level.features.lifts_packet_limits {
            finding = finding.in_view(Effect::Kick);
        }
        let (holder, path) = (excerpt(holder), excerpt(&self.path));
        finding
            .at(place.with_detail(format_args!("{}, held by {holder} at {path}", self.description)))
    }
}
