//! The changes inside one chunk: removing what crashes the game, and what was asked for.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::patch::Remarks;
use crate::chunk::{BlockPos, Chunk, ChunkObject, ChunkPos, Counter, Widths, held_items};
use crate::finding::Request;
use crate::jobs::repair::action::{Action, Change, Holder};
use crate::jobs::repair::edit::cells::{BoxSource, clear_cells, matching_cells, restore_box};
use crate::jobs::repair::edit::entities::{lost_with, remove_entities};
use crate::jobs::repair::edit::stacks::StackRemovals;
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::holdings::{Holdings, LostContents};
use crate::jobs::repair::survey::copies::BackupChunk;
use crate::jobs::repair::survey::entities::EntityPlace;
use crate::jobs::repair::survey::requests::DimensionRequests;
use crate::nbt::{Compound, Splice};
use crate::payload::Profile;
use crate::support::commonest;
use crate::world::{Input, LevelDat, Parsed, parse_chunk};

/// What the chunks of one dimension are edited with.
pub struct EditSources<'a> {
    pub requests: &'a DimensionRequests<'a>,
    /// The world's, as it will be after the repair.
    pub level: &'a LevelDat,
    pub input: &'a Input,
    /// How the world stores blocks. Finding that out reads chunks, so it waits until it is needed.
    pub widths: OnceCell<Widths>,
}

/// One chunk, as it is after the edits so far.
pub struct ChunkEdits<'a> {
    /// Where the game takes it to be.
    pos: ChunkPos,
    /// The chunk that its slot is for, which the actions name. It differs from `pos` only in a file
    /// whose name gives no position.
    slot_pos: ChunkPos,
    pub nbt: Vec<u8>,
    pub actions: Vec<Action>,
    sources: &'a EditSources<'a>,
    remarks: &'a mut Remarks,
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl<'a> ChunkEdits<'a> {
    pub fn new(
        pos: ChunkPos,
        slot_pos: ChunkPos,
        nbt: Vec<u8>,
        sources: &'a EditSources,
        remarks: &'a mut Remarks,
    ) -> Self {
        Self { pos, slot_pos, nbt, actions: Vec::new(), sources, remarks }
    }

    /// `backup` is the chunk's newest copy, and `now` the tick count at the world's last save.
    pub fn run(&mut self, backup: Option<&BackupChunk>, now: i64) -> Result<(), RepairError> {
        let pos = self.pos;
        self.run_in_order(backup, now).map_err(|cause| RepairError::editing_chunk(pos, cause))
    }

    /// Each step parses what the one before has left, so no two of them splice the same bytes.
    fn run_in_order(&mut self, backup: Option<&BackupChunk>, now: i64) -> Result<(), Cause> {
        let requests = self.sources.requests;
        let mut named = BTreeMap::new();
        if requests.edit(self.pos) {
            if let Some(backup) = backup.filter(|_| requests.restores_cells_of(self.pos)) {
                self.restore_cells(backup, now)?;
            }
            named = self.named_entities(&parse_chunk(&self.nbt, Some(self.pos))?.chunk);
            self.splice(|this, parsed, splice| this.remove_stacks(&parsed.chunk, &named, splice))?;
            self.remove_blocks()?;
        }
        self.splice(|this, parsed, splice| {
            this.remove_tiles_outside(parsed, splice);
            this.remove_entities(&parsed.chunk, &named, splice);
            this.clear_ticks(&parsed.chunk, splice);
        })
    }

    fn splice(
        &mut self,
        edit: impl for<'n> FnOnce(&mut Self, &'n Parsed<'n>, &mut Splice<'n>),
    ) -> Result<(), Cause> {
        let nbt = std::mem::take(&mut self.nbt);
        let parsed = parse_chunk(&nbt, Some(self.pos))?;
        let mut splice = Splice::new(&nbt);
        edit(self, &parsed, &mut splice);
        self.nbt = splice.finish();
        Ok(())
    }

    fn act(&mut self, change: Change, loses: LostContents) {
        self.actions.push(Action::on_chunk(self.slot_pos, change, loses));
    }

    fn restore_cells(&mut self, backup: &BackupChunk, now: i64) -> Result<(), Cause> {
        let EditSources { requests, input, widths, .. } = self.sources;
        let Some(cells) = requests.options.cells.and_then(|it| it.part_in(self.pos)) else {
            return Ok(());
        };
        let source = BoxSource {
            nbt: &backup.chunk.nbt()?,
            renames: &backup.renames,
            widths: *widths.get_or_init(|| Profile::detect(input).widths),
            has_sky: requests.dimension.sky().has_sky,
        };
        let Some(nbt) = restore_box(&self.nbt, self.pos, cells, source)? else {
            return Ok(());
        };
        let holdings = |nbt: &[u8]| {
            parse_chunk(nbt, None).map(|it| Holdings::of_chunk(&it.chunk, &mut Counter::default()))
        };
        let loses = holdings(&self.nbt)?.missing_from(&holdings(&nbt)?);
        let (origin, age_ticks) =
            (backup.origin.clone(), now.saturating_sub(backup.chunk.last_update));
        self.act(Change::RestoreCells { cells, origin, age_ticks }, loses);
        self.nbt = nbt;
        Ok(())
    }

    /// For each request that names an entity of this chunk, the index of that entity.
    fn named_entities(&self, chunk: &Chunk) -> BTreeMap<usize, usize> {
        let requests = self.sources.requests;
        let mut named = BTreeMap::new();
        let mut removed = BTreeSet::new();
        for found in requests
            .entities
            .unwrap_or_default()
            .iter()
            .filter(|it| it.place == EntityPlace::Chunk(self.pos))
        {
            let mut entities = chunk.entities_with_mounts().enumerate();
            if let Some((at, _)) = entities.find(|(at, it)| found.is(it) && !removed.contains(at)) {
                named.insert(found.request, at);
                if let Request::RemoveEntity(_) = requests.options.requests[found.request] {
                    removed.insert(at);
                }
            }
        }
        named
    }

    fn remove_stacks<'n>(
        &mut self,
        chunk: &'n Chunk,
        named: &BTreeMap<usize, usize>,
        splice: &mut Splice<'n>,
    ) {
        // By the index of the holder among the tile entities and then the entities.
        let mut removals = BTreeMap::<usize, StackRemovals>::new();
        let tiles = Vec::from_iter(chunk.tiles());
        for (index, request) in self.sources.requests.iter() {
            let (holder, path) = match request {
                Request::RemoveBlockItem(pos, path) if pos.chunk() == self.pos => {
                    (tiles.iter().rposition(|tile| tile.pos() == *pos), path)
                }
                Request::RemoveEntityItem(_, path) => {
                    (named.get(&index).map(|at| tiles.len() + at), path)
                }
                _ => continue,
            };
            if let Some(holder) = holder {
                removals.entry(holder).or_default().add(index, path);
            }
        }
        for (at, object) in tiles.into_iter().chain(chunk.entities_with_mounts()).enumerate() {
            let Some(stacks) = removals.get(&at) else { continue };
            let holder = Holder::Object(object.id().into(), object.pos());
            let (level, matched) = (self.sources.level, &mut self.remarks.matched);
            for (change, loses) in stacks.apply(splice, object.nbt, &holder, level, matched) {
                self.act(change, loses);
            }
        }
    }

    fn remove_blocks(&mut self) -> Result<(), Cause> {
        let EditSources { requests, level, .. } = self.sources;
        let nbt = std::mem::take(&mut self.nbt);
        let chunk = parse_chunk(&nbt, Some(self.pos))?.chunk;
        let name_of = |pos: &BlockPos| level.block_names().label(chunk.block(*pos).id).into_owned();
        let mut removed = BTreeSet::new();
        for (index, request) in requests.iter() {
            let mut cells = match request {
                &Request::RemoveBlock(pos) if pos.chunk() == self.pos => {
                    let is_there = !chunk.block(pos).is_air() || chunk.tile_entity(pos).is_some();
                    if is_there { BTreeSet::from([pos]) } else { continue }
                }
                Request::RemoveBlocks(pattern) if requests.selects(self.pos) => {
                    matching_cells(&chunk, requests.options.cells, |id| match pattern.number() {
                        Some(number) => u32::try_from(number) == Ok(id.0),
                        None => pattern.matches(&level.block_names().label(id)),
                    })
                }
                _ => continue,
            };
            if !cells.is_empty() {
                self.remarks.matched.insert(index);
            }
            cells.retain(|&cell| removed.insert(cell));
            let change = match (request, cells.first()) {
                (_, None) => continue,
                (Request::RemoveBlock(_), Some(pos)) => {
                    Change::RemoveBlock { name: name_of(pos), pos: *pos }
                }
                _ => Change::RemoveBlocks { kinds: commonest(cells.iter().map(name_of)).collect() },
            };
            let tiles = chunk.tiles().filter(|tile| cells.contains(&tile.pos()));
            let mut loses: LostContents = tiles.map(|tile| lost_with_tile(tile.nbt)).sum();
            loses.blocks = cells.iter().filter(|&&cell| !chunk.block(cell).is_air()).count() as u64;
            self.act(change, loses);
        }
        let cleared = clear_cells(&nbt, self.pos, &removed)?;
        self.nbt = cleared.unwrap_or_else(|| nbt.clone());
        Ok(())
    }

    fn remove_tiles_outside<'n>(&mut self, parsed: &'n Parsed, splice: &mut Splice<'n>) {
        let Some(level) = parsed.chunk.nbt() else { return };
        // This is where the game takes the chunk to be.
        let own_pos = parsed.own_pos.unwrap_or_default();
        splice.retain(level, "TileEntities", |nbt| {
            let tile = ChunkObject::at_block(nbt);
            // In a misplaced chunk, one that fits the slot may be the part that is right. The game
            // skips one without an id before it looks at its position.
            if tile.is_inside(own_pos) || tile.is_inside(self.pos) || tile.stored_id().is_none() {
                return true;
            }
            let change = Change::RemoveTileOutside { id: tile.id().into(), pos: tile.pos() };
            self.act(change, lost_with_tile(nbt));
            false
        });
    }

    fn remove_entities<'n>(
        &mut self,
        chunk: &'n Chunk,
        named: &BTreeMap<usize, usize>,
        splice: &mut Splice<'n>,
    ) {
        let requests = self.sources.requests;
        let (mut nowhere, mut matching) = (Vec::new(), Vec::new());
        remove_entities(chunk, splice, |at, entity| {
            let asks_for_it = |&(index, request): &(usize, &Request)| match request {
                Request::RemoveEntity(_) => named.get(&index) == Some(&at),
                Request::RemoveMatchingEntities(pattern) => {
                    requests.selects(self.pos) && pattern.matches(&entity.id())
                }
                _ => false,
            };
            let asking = Vec::from_iter(requests.iter().filter(asks_for_it));
            self.remarks.matched.extend(asking.iter().map(|&(index, _)| index));
            if asking.iter().any(|(_, request)| matches!(request, Request::RemoveEntity(_))) {
                let change = Change::RemoveEntity { id: entity.id().into(), exact: entity.exact };
                self.act(change, lost_with(entity));
            } else if !entity.is_finite() {
                nowhere.push(entity);
            } else if !asking.is_empty() {
                matching.push(entity);
            } else {
                return false;
            }
            true
        });
        for (removed, are_nowhere) in [(nowhere, true), (matching, false)] {
            if !removed.is_empty() {
                let kinds = commonest(removed.iter().map(|it| it.id().into_owned())).collect();
                let loses = removed.into_iter().map(lost_with).sum();
                self.act(Change::RemoveEntities { kinds, are_nowhere }, loses);
            }
        }
    }

    fn clear_ticks<'n>(&mut self, chunk: &'n Chunk, splice: &mut Splice<'n>) {
        let requests = self.sources.requests;
        if requests.options.has(&Request::ClearPendingTicks)
            && requests.selects(self.pos)
            && chunk.ticks.len > 0
            && let Some(level) = chunk.nbt()
        {
            splice.retain(level, "TileTicks", |_| false);
            self.act(Change::ClearTicks { ticks: chunk.ticks.len }, LostContents::NOTHING);
        }
    }
}

fn lost_with_tile(tile: Compound) -> LostContents {
    LostContents { tile_entities: 1, items: held_items(tile), ..LostContents::NOTHING }
}
