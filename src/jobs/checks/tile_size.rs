//! A tile entity that is too large for the packet that describes it.

use super::wire_limits;
use crate::finding::{Code, Effect, Finding, Request};
use crate::nbt::{Compound, Splice};
use crate::support::words::excerpt;
use crate::world::{LevelDat, Visit};

/// The vanilla tile entities that send no NBT. A sign sends only its text.
const SILENT: [&str; 15] = [
    "Airportal",
    "Cauldron",
    "Chest",
    "Comparator",
    "DLDetector",
    "Dropper",
    "EnchantTable",
    "EnderChest",
    "Furnace",
    "Hopper",
    "Music",
    "Piston",
    "RecordPlayer",
    "Sign",
    "Trap",
];

pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) {
    if !wire_limits::may_pass(visit.chunk.tile_entities.largest_bytes) {
        return;
    }
    for tile in visit.chunk.tiles().filter(|tile| !SILENT.iter().any(|id| tile.is(id))) {
        let excess = if tile.is("MobSpawner") {
            let [_, entries] = tile.nbt.document_parts();
            let mut sent = Splice::new(entries);
            sent.remove_entry(tile.nbt, "SpawnPotentials");
            wire_limits::excess(Compound::checked(&sent.finish()))
        } else {
            wire_limits::excess(tile.nbt)
        };
        let Some(excess) = excess else { continue };
        let result = "If its mod sends all that it saves, players who come into view are kicked, \
                      at every login. Empty, split or remove it, or put Hodgepodge on both ends.";
        let mut finding =
            wire_limits::finding(Code::TileEntityOversized, level, "A tile entity", result);
        if !level.features.lifts_packet_limits {
            finding = finding.in_view(Effect::Kick);
        }
        let place = visit
            .dimension
            .place(Some(visit.pos()))
            .at_block(tile.pos())
            .mended_by(Request::RemoveBlock(tile.pos()));
        findings
            .push(finding.at(place.with_detail(format_args!("{}, {excess}", excerpt(&tile.id())))));
    }
}
