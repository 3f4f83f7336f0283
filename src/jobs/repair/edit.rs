//! Changes within one chunk, made by splicing its NBT: every other tag keeps its bytes.

use std::collections::BTreeMap;

use super::Requests;
use super::action::{Action, Mend};
use crate::chunk::{BlockNames, BlockPos, Chunk, ChunkObject, ChunkPos, Plane, Stack};
use crate::nbt::{Compound, Splice};
use crate::support::words::{Grouped, count, excerpt, list};
use crate::support::{Pattern, commonest};
use crate::world::Parsed;

/// A chunk with its tile entities, entities and ticks, moved to the slot that it was read from.
pub(super) fn relocated(parsed: &Parsed, nbt: &[u8]) -> Vec<u8> {
    let (chunk, mut splice) = (&parsed.chunk, Splice::new(nbt));
    let Some(level) = chunk.nbt() else { return nbt.to_vec() };
    // One that has no position of its own is taken to have its contents in the right place.
    let [from, to] = [parsed.own_pos.unwrap_or(chunk.pos()), chunk.pos()];
    let [dx, dz] = [to.x.wrapping_sub(from.x), to.z.wrapping_sub(from.z)]
        .map(|chunks| chunks.wrapping_mul(16));
    splice.set_int(level, "xPos", to.x);
    splice.set_int(level, "zPos", to.z);
    for thing in chunk.tiles().chain(chunk.pending_ticks()) {
        splice.shift_int(thing.nbt, "x", dx);
        splice.shift_int(thing.nbt, "z", dz);
    }
    for entity in chunk.entities_with_mounts() {
        splice.shift_doubles(entity.nbt, "Pos", &[dx.into(), 0.0, dz.into()]);
        // A painting or an item frame hangs on this block, and a lead is tied to that one.
        splice.shift_int(entity.nbt, "TileX", dx);
        splice.shift_int(entity.nbt, "TileZ", dz);
        if let Some(leash) = entity.nbt.compound("Leash") {
            splice.shift_int(leash, "X", dx);
            splice.shift_int(leash, "Z", dz);
        }
    }
    splice.finish()
}

/// Removes from one chunk what crashes the game, and what was asked for.
pub(super) struct Remover<'a> {
    chunk: &'a Chunk<'a>,
    level: Compound<'a>,
    /// Where the game takes the chunk to be.
    own_pos: ChunkPos,
    splice: Splice<'a>,
    actions: Vec<Action>,
}

impl<'a> Remover<'a> {
    /// The new NBT and what was done to it; `None` if there was nothing to remove.
    pub fn run(
        parsed: &'a Parsed,
        nbt: &'a [u8],
        requests: &Requests,
        names: &BlockNames,
    ) -> Option<(Vec<u8>, Vec<Action>)> {
        let chunk = &parsed.chunk;
        let (level, own_pos) = (chunk.nbt()?, parsed.own_pos.unwrap_or_default());
        let mut remover =
            Self { chunk, level, own_pos, splice: Splice::new(nbt), actions: Vec::new() };
        let blocks: Vec<_> =
            requests.blocks.iter().copied().filter(|pos| pos.chunk() == chunk.pos()).collect();
        let is_named = requests.chunks.contains(&chunk.pos());
        remover.blocks(&blocks, names);
        remover.tiles(&blocks);
        remover.entities(if is_named { &requests.entities } else { &[] });
        if is_named && requests.clears_ticks {
            remover.ticks();
        }
        (!remover.splice.is_empty()).then(|| (remover.splice.finish(), remover.actions))
    }

    fn note(
        &mut self,
        action: Mend,
        block: Option<BlockPos>,
        what: String,
        cost: impl Into<String>,
    ) {
        self.actions
            .push(Action { block, ..Action::new(action, Some(self.chunk.pos()), what, cost) });
    }

    /// Clears every array of ids and metadata, the ones that a wider array hides too.
    fn blocks(&mut self, blocks: &[BlockPos], names: &BlockNames) {
        let mut cells = BTreeMap::<u8, Vec<usize>>::new();
        for &pos in blocks {
            let (block, tile) = (self.chunk.block(pos), self.chunk.tile_entity(pos));
            let Some((y, index)) = pos.cell() else { continue };
            if block.is_air() && tile.is_none() {
                continue;
            }
            cells.entry(y).or_default().push(index);
            let cost = match tile {
                Some(tile) => format!(
                    "Its tile entity goes with it, and all that it holds ({}).",
                    holdings(tile)
                ),
                None => "It has no tile entity.".into(),
            };
            self.note(
                Mend::RemoveBlock,
                Some(pos),
                format!("Turn {} at {pos} to air.", excerpt(&names.label(block.id))),
                cost,
            );
        }
        for (y, indices) in cells {
            let Some(section) = self.chunk.section(y) else { continue };
            for plane in section
                .planes()
                .filter(|plane| !matches!(plane, Plane::BlockLight | Plane::SkyLight))
            {
                let old = section.plane_or_zeros(plane);
                let mut new = old.to_vec();
                indices.iter().for_each(|&index| plane.set(&mut new, index, 0));
                self.splice.replace(old, new);
            }
        }
    }

    fn tiles(&mut self, blocks: &[BlockPos]) {
        // A chunk that has lost its position is not judged by the one that the game assumes.
        let judges = self.own_pos == self.chunk.pos() || self.level.int("xPos").is_some();
        let (own_pos, mut outside) = (self.own_pos, Vec::new());
        self.splice.retain(self.level, "TileEntities", |nbt| {
            let tile = ChunkObject::at_block(nbt);
            if judges && !tile.is_inside(own_pos) {
                outside.push(tile);
                return false;
            }
            !blocks.contains(&tile.pos())
        });
        for tile in outside {
            let what = format!(
                "Remove the tile entity {} at {}, which is outside the chunk.",
                excerpt(&tile.id()),
                tile.pos()
            );
            self.note(
                Mend::RemoveTileEntity,
                Some(tile.pos()),
                what,
                format!("What it holds is lost ({}).", holdings(tile.nbt)),
            );
        }
    }

    fn entities(&mut self, patterns: &[Pattern]) {
        let (mut nowhere, mut asked) = (Vec::new(), Vec::new());
        self.splice.retain(self.level, "Entities", |nbt| {
            let entity = ChunkObject::entity(nbt);
            let removed = match entity.id() {
                _ if !entity.is_finite() => &mut nowhere,
                id if patterns.iter().any(|pattern| pattern.matches(&id)) => &mut asked,
                _ => return true,
            };
            removed.extend(entity.with_mounts().map(|entity| entity.id()));
            false
        });
        for (removed, why) in [(nowhere, " whose position is not finite"), (asked, "")] {
            if !removed.is_empty() {
                let kinds = commonest(removed.iter())
                    .map(|(id, number)| format!("{} {}", Grouped(number), excerpt(id)));
                let cost = format!("Lost, with what they carry: {}.", list(kinds));
                self.note(
                    Mend::RemoveEntities,
                    None,
                    format!("Remove {}{why}.", count(removed.len(), "entity")),
                    cost,
                );
            }
        }
    }

    fn ticks(&mut self) {
        if self.chunk.ticks.len > 0 {
            self.splice.retain(self.level, "TileTicks", |_| false);
            let what = format!("Clear {}.", count(self.chunk.ticks.len, "pending tick"));
            self.note(
                Mend::ClearTicks,
                None,
                what,
                "Fluids and redstone there stand still until something updates them.",
            );
        }
    }
}

/// `1 item stack, 200 bytes`.
fn holdings(tile: Compound) -> String {
    let mut stacks = 0;
    Stack::find_all(tile, &mut |_, _| stacks += 1);
    format!("{}, {}", count(stacks, "item stack"), count(tile.document_bytes(), "byte"))
}
