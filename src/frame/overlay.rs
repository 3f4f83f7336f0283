//! A world with blocks placed and moves made in it, in memory.

use rustc_hash::FxHashMap;

use super::{Blocks, Move, Tile};
use crate::chunk::{Block, BlockPos};

/// Other [`Blocks`] after any number of changes. It holds only the cells that those touched.
#[derive(Clone)]
pub struct Overlay<'a> {
    base: &'a (dyn Blocks + Sync),
    cells: FxHashMap<BlockPos, Cell>,
}

#[derive(Clone, Default)]
struct Cell {
    block: Block,
    tile: Option<Tile>,
}

impl<'a> Overlay<'a> {
    /// `base`, with nothing changed yet. It is never changed.
    pub fn new(base: &'a (dyn Blocks + Sync)) -> Self {
        Self { base, cells: FxHashMap::default() }
    }

    /// Puts `block` at `pos`, with `tile` as its tile entity.
    pub fn set(&mut self, pos: BlockPos, block: Block, tile: Option<Tile>) {
        self.cells.insert(pos, Cell { block, tile });
    }

    /// Makes a move that was worked out on these blocks, whatever its verdict: its crushed fronts
    /// go, and its blocks advance with their tile entities, except for the static ones.
    pub fn apply(&mut self, attempt: &Move) {
        for front in &attempt.crushed {
            self.cells.insert(front.pos, Cell::default());
        }
        // All are lifted before any is put down, so that their order does not matter.
        let moving = attempt.structure.members().iter().filter(|member| !member.is_static);
        let lifted: Vec<_> = moving
            .map(|member| {
                let cell = Cell { block: member.block, tile: self.clear(member.pos) };
                (attempt.direction.of(member.pos), cell)
            })
            .collect();
        for (pos, cell) in lifted {
            self.cells.insert(pos, cell);
        }
    }

    /// Each cell that was set or moved through, with what it holds now, in no particular order.
    pub fn touched(&self) -> impl ExactSizeIterator<Item = (BlockPos, Block)> {
        self.cells.iter().map(|(&pos, cell)| (pos, cell.block))
    }

    /// Leaves air at `pos`, and returns the tile entity that was there.
    fn clear(&mut self, pos: BlockPos) -> Option<Tile> {
        match self.cells.insert(pos, Cell::default()) {
            Some(cell) => cell.tile,
            None => self.base.tile(pos),
        }
    }
}

impl Blocks for Overlay<'_> {
    fn block(&self, pos: BlockPos) -> Option<Block> {
        self.cells.get(&pos).map_or_else(|| self.base.block(pos), |cell| Some(cell.block))
    }

    fn tile(&self, pos: BlockPos) -> Option<Tile> {
        self.cells.get(&pos).map_or_else(|| self.base.tile(pos), |cell| cell.tile.clone())
    }
}
