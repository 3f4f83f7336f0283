//! Changes within one chunk, made by splicing its NBT: every other tag keeps its bytes.

pub mod cells;

use std::collections::{BTreeMap, BTreeSet};

use super::RepairNotes;
use super::action::{Action, ActionKind};
use super::requests::{Requests, digest, stack_at};
use crate::chunk::{BlockPos, Chunk, ChunkObject, ChunkPos, Plane, Stack};
use crate::finding::{EntityKey, Request};
use crate::nbt::{Compound, Splice, kind};
use crate::support::commonest;
use crate::support::words::{Grouped, count, excerpt, list};
use crate::world::{LevelDat, parse_chunk};

/// A chunk with its tile entities, entities and ticks, moved from one position to another.
pub(super) fn relocated(nbt: &[u8], from: ChunkPos, to: ChunkPos) -> Vec<u8> {
    let mut splice = Splice::new(nbt);
    if let Ok(parsed) = parse_chunk(nbt, Some(to))
        && let Some(level) = parsed.chunk.nbt()
    {
        let dx = to.x.wrapping_sub(from.x).wrapping_mul(16);
        let dz = to.z.wrapping_sub(from.z).wrapping_mul(16);
        splice.set_int(level, "xPos", to.x);
        splice.set_int(level, "zPos", to.z);
        // If only `xPos` or `zPos` was damaged, the contents are in the right place already.
        let must_move = |object: &ChunkObject| {
            let chunk = object.pos().chunk();
            chunk.distance_to(from) < chunk.distance_to(to)
        };
        for object in parsed.chunk.tiles().chain(parsed.chunk.pending_ticks()).filter(must_move) {
            splice.shift_int(object.nbt, "x", dx);
            splice.shift_int(object.nbt, "z", dz);
        }
        for entity in parsed.chunk.entities_with_mounts().filter(must_move) {
            splice.shift_doubles(entity.nbt, "Pos", &[dx.into(), 0.0, dz.into()]);
            // A painting or an item frame hangs on this block, and a lead is tied to that one.
            splice.shift_int(entity.nbt, "TileX", dx);
            splice.shift_int(entity.nbt, "TileZ", dz);
            if let Some(leash) = entity.nbt.compound("Leash") {
                splice.shift_int(leash, "X", dx);
                splice.shift_int(leash, "Z", dz);
            }
        }
    }
    splice.finish()
}

/// Takes item stacks out of the tags below `root`. Each comes with its tag path.
pub(super) fn remove_stacks<'a>(
    splice: &mut Splice<'a>,
    root: Compound<'a>,
    stacks: &[(Stack, &str)],
) {
    let mut removed = Vec::new();
    for (stack, path) in stacks {
        // A mob's hand and armour go by their place in the list, so that must stay.
        let last_step = path.rsplit('.').next().unwrap_or(path);
        if last_step.starts_with("Equipment[") {
            splice.replace_compound(stack.nbt, [kind::END]);
        } else {
            removed.push(stack.nbt);
        }
    }
    splice.remove_compounds(root, &removed);
}

/// `holder` is who or what has the stack, in words.
pub(super) fn stack_removal(stack: &Stack, path: &str, holder: &str, level: &LevelDat) -> Action {
    let item = excerpt(&level.item_names().label(stack.id));
    let what = format!("Remove {} {item} from {holder}, at {}.", stack.count, excerpt(path));
    let cost = format!("That stack is lost, with all that it holds ({}).", holdings(stack.nbt));
    Action::new(ActionKind::RemoveItem, what, cost)
}

/// Removes from one chunk what crashes the game, and what was asked for.
pub(super) struct ChunkEditor<'a> {
    /// The slot that it is in.
    pos: ChunkPos,
    requests: &'a Requests<'a>,
    level: &'a LevelDat,
    noted: &'a mut RepairNotes,
    actions: Vec<Action>,
}

impl<'a> ChunkEditor<'a> {
    pub fn new(
        pos: ChunkPos,
        requests: &'a Requests,
        level: &'a LevelDat,
        noted: &'a mut RepairNotes,
    ) -> Self {
        Self { pos, requests, level, noted, actions: Vec::new() }
    }

    /// The new NBT and what was done to it; `None` if there was nothing to remove.
    pub fn run(mut self, nbt: Vec<u8>) -> Option<(Vec<u8>, Vec<Action>)> {
        let mut parsed = parse_chunk(&nbt, Some(self.pos)).ok()?;
        // A stack may be in an entity that is spliced too, so the stacks go in a pass of their own.
        let named = self.named_entities(&parsed.chunk);
        let without_stacks = self.stacks(&parsed.chunk, &named, &nbt);
        let nbt = without_stacks.as_deref().unwrap_or(&nbt);
        if without_stacks.is_some() {
            parsed = parse_chunk(nbt, Some(self.pos)).ok()?;
        }
        let chunk = &parsed.chunk;
        let level = parsed.chunk.nbt()?;
        let mut splice = Splice::new(nbt);
        let blocks = self.blocks(chunk, &mut splice);
        self.tiles(level, parsed.own_pos.unwrap_or_default(), &blocks, &mut splice);
        self.entities(chunk, level, &named, &mut splice);
        self.ticks(chunk, level, &mut splice);
        if self.actions.is_empty() { None } else { Some((splice.finish(), self.actions)) }
    }

    fn act(&mut self, action: Action) {
        self.actions.push(action.in_chunk(self.pos));
    }

    /// For each request that names an entity of this chunk, the index of that entity.
    fn named_entities(&self, chunk: &Chunk) -> BTreeMap<usize, usize> {
        let mut named = BTreeMap::new();
        let mut removed = BTreeSet::new();
        for (index, request) in self.requests.iter() {
            let found = self.requests.entities.iter().find(|found| found.request == index);
            let Some(found) = found.filter(|found| found.chunk == self.pos) else { continue };
            let mut entities = chunk.entities_with_mounts().enumerate();
            let is_it = |(at, entity): &(usize, ChunkObject)| {
                digest(entity) == found.digest && !removed.contains(at)
            };
            if let Some((at, _)) = entities.find(is_it) {
                named.insert(index, at);
                if let Request::RemoveEntity(_) = request {
                    removed.insert(at);
                }
            }
        }
        named
    }

    /// The NBT without the stacks that were asked for; `None` if it has none of them.
    fn stacks(
        &mut self,
        chunk: &Chunk,
        named: &BTreeMap<usize, usize>,
        nbt: &[u8],
    ) -> Option<Vec<u8>> {
        let mut stacks = Vec::new();
        for (index, request) in self.requests.iter() {
            let (holder, path) = match request {
                Request::RemoveBlockItem(pos, path) if pos.chunk() == self.pos => {
                    (chunk.tiles().filter(|tile| tile.pos() == *pos).last(), path)
                }
                Request::RemoveEntityItem(_, path) => {
                    (named.get(&index).and_then(|&at| chunk.entities_with_mounts().nth(at)), path)
                }
                _ => continue,
            };
            let Some(holder) = holder else { continue };
            let Some(stack) = stack_at(holder.nbt, path) else { continue };
            let name = format!("the {} at {}", excerpt(&holder.id()), holder.pos());
            self.act(stack_removal(&stack, path, &name, self.level).at_block(holder.pos()));
            self.noted.matched.insert(index);
            stacks.push((stack, path.as_str()));
        }
        if stacks.is_empty() {
            return None;
        }
        let mut splice = Splice::new(nbt);
        remove_stacks(&mut splice, chunk.nbt()?, &stacks);
        Some(splice.finish())
    }

    /// Clears every array of ids and metadata, also one that a wider array hides. Returns the
    /// blocks.
    fn blocks(&mut self, chunk: &Chunk, splice: &mut Splice) -> BTreeSet<BlockPos> {
        let mut removed = BTreeSet::new();
        let mut cells = BTreeMap::<u8, Vec<usize>>::new();
        for (index, request) in self.requests.iter() {
            let &Request::RemoveBlock(pos) = request else { continue };
            if pos.chunk() != self.pos {
                continue;
            }
            let Some((y, cell)) = pos.cell() else { continue };
            let block = chunk.block(pos);
            let tile = chunk.tile_entity(pos);
            if block.is_air() && tile.is_none() {
                continue;
            }
            self.noted.matched.insert(index);
            if !removed.insert(pos) {
                continue;
            }
            cells.entry(y).or_default().push(cell);
            let name = excerpt(&self.level.block_names().label(block.id));
            let cost = match tile.map(holdings) {
                Some(held) => {
                    format!("Its tile entity goes with it, and all that it holds ({held}).")
                }
                None => "It has no tile entity.".into(),
            };
            let what = format!("Turn {name} at {pos} to air.");
            self.act(Action::new(ActionKind::RemoveBlock, what, cost).at_block(pos));
        }
        for (y, cells) in cells {
            let Some(section) = chunk.section(y) else { continue };
            let is_light = |plane: &Plane| matches!(plane, Plane::BlockLight | Plane::SkyLight);
            for plane in section.planes().filter(|plane| !is_light(plane)) {
                let old = section.plane_or_zeros(plane);
                let mut new = old.to_vec();
                for &cell in &cells {
                    plane.set(&mut new, cell, 0);
                }
                splice.replace(old, new);
            }
        }
        removed
    }

    /// `own_pos` is where the game takes the chunk to be.
    fn tiles<'n>(
        &mut self,
        level: Compound<'n>,
        own_pos: ChunkPos,
        removed_blocks: &BTreeSet<BlockPos>,
        splice: &mut Splice<'n>,
    ) {
        splice.retain(level, "TileEntities", |nbt| {
            let tile = ChunkObject::at_block(nbt);
            // In a misplaced chunk, one that fits the slot may be the part that is right.
            if tile.is_inside(own_pos) || tile.is_inside(self.pos) {
                return !removed_blocks.contains(&tile.pos());
            }
            let what = format!(
                "Remove the tile entity {} at {}, which is outside the chunk.",
                excerpt(&tile.id()),
                tile.pos()
            );
            let cost = format!("What it holds is lost ({}).", holdings(nbt));
            self.act(Action::new(ActionKind::RemoveTileEntity, what, cost).at_block(tile.pos()));
            false
        });
    }

    /// A rider stays when its mount is removed, and a mount when its rider is.
    fn entities<'n>(
        &mut self,
        chunk: &'n Chunk,
        level: Compound<'n>,
        named: &BTreeMap<usize, usize>,
        splice: &mut Splice<'n>,
    ) {
        let mut nowhere = Vec::new();
        let mut matching = Vec::new();
        let mut is_kept = Vec::new();
        let mut at = 0;
        for listed in chunk.listed_entities() {
            let first = at;
            let mut kept = Vec::new();
            for entity in listed.with_mounts() {
                if self.remove_if_named(&entity, at, named) {
                    // It has an action of its own.
                } else if !entity.is_finite() {
                    nowhere.push(entity.id());
                } else if self.fits_a_pattern(&entity) {
                    matching.push(entity.id());
                } else {
                    kept.push(entity.nbt);
                }
                at += 1;
            }
            is_kept.push(!kept.is_empty());
            if !kept.is_empty() && kept.len() < at - first {
                splice.replace_compound(listed.nbt, riding_each_other(&kept));
            }
        }
        let mut is_kept = is_kept.into_iter();
        splice.retain(level, "Entities", |_| is_kept.next().unwrap_or(true));
        for (removed, why) in [(nowhere, " whose position is not finite"), (matching, "")] {
            if !removed.is_empty() {
                let kinds = commonest(removed.iter())
                    .map(|(id, number)| format!("{} {}", Grouped(number), excerpt(id)));
                let what = format!("Remove {}{why}.", count(removed.len(), "entity"));
                let cost = format!("Lost, with what they carry: {}.", list(kinds));
                self.act(Action::new(ActionKind::RemoveEntities, what, cost));
            }
        }
    }

    /// `at` is its index among the entities of the chunk.
    fn remove_if_named(
        &mut self,
        entity: &ChunkObject,
        at: usize,
        named: &BTreeMap<usize, usize>,
    ) -> bool {
        for (&index, _) in named.iter().filter(|&(_, &named_at)| named_at == at) {
            if let Request::RemoveEntity(_) = self.requests.options.requests[index] {
                self.noted.matched.insert(index);
                let position = EntityKey::Near(entity.exact);
                let what = format!("Remove the {} at {position}.", excerpt(&entity.id()));
                let cost = format!("It is lost, with what it carries ({}).", holdings(entity.nbt));
                self.act(Action::new(ActionKind::RemoveEntities, what, cost));
                return true;
            }
        }
        false
    }

    fn fits_a_pattern(&mut self, entity: &ChunkObject) -> bool {
        let mut fits = false;
        for (index, request) in self.requests.iter() {
            if let Request::RemoveMatchingEntities(pattern) = request
                && self.requests.selects(self.pos)
                && pattern.matches(&entity.id())
            {
                self.noted.matched.insert(index);
                fits = true;
            }
        }
        fits
    }

    fn ticks<'n>(&mut self, chunk: &Chunk, level: Compound<'n>, splice: &mut Splice<'n>) {
        let is_asked =
            self.requests.has(&Request::ClearPendingTicks) && self.requests.selects(self.pos);
        if is_asked && chunk.ticks.len > 0 {
            splice.retain(level, "TileTicks", |_| false);
            let what = format!("Clear {}.", count(chunk.ticks.len, "pending tick"));
            let cost = "Fluids and redstone there stand still until something updates them.";
            self.act(Action::new(ActionKind::ClearTicks, what, cost));
        }
    }
}

/// The tags of the first of `entities`, riding the second, and so on.
fn riding_each_other(entities: &[Compound]) -> Vec<u8> {
    let mut mount = Vec::new();
    for &entity in entities.iter().rev() {
        let mut splice = Splice::new(entity.document_parts()[1]);
        if mount.is_empty() {
            splice.remove_entry(entity, "Riding");
        } else {
            splice.set(entity, "Riding", kind::COMPOUND, &mount);
        }
        mount = splice.finish();
    }
    mount
}

/// `1 item stack, 200 bytes`.
fn holdings(holder: Compound) -> String {
    let mut stacks = 0;
    Stack::find_all(holder, &mut |_, _| stacks += 1);
    format!("{}, {}", count(stacks, "item stack"), count(holder.document_bytes(), "byte"))
}
