//! What `structure` found. The modules beside this one each print it in one form.

use crate::chunk::{Block, BlockNames, BlockPos};
use crate::finding::Finding;
use crate::frame::{Blocks, LatchConfig, Move, Overlay, Run, StickRules, Structure, Why};

pub enum Resolved<'a> {
    Structure(Structure),
    Move(Move),
    Run { first: Move, run: Box<Run<'a>> },
}

impl Resolved<'_> {
    /// As it stands before any move.
    pub fn structure(&self) -> &Structure {
        match self {
            Self::Structure(structure) => structure,
            Self::Move(first) | Self::Run { first, .. } => &first.structure,
        }
    }

    /// The first firing.
    pub fn attempt(&self) -> Option<&Move> {
        match self {
            Self::Structure(_) => None,
            Self::Move(first) | Self::Run { first, .. } => Some(first),
        }
    }

    pub fn run(&self) -> Option<&Run<'_>> {
        if let Self::Run { run, .. } = self { Some(run) } else { None }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.run().map_or_else(|| self.structure().findings(), Run::findings)
    }
}

pub struct StructureReport<'a> {
    pub found: Resolved<'a>,
    pub start: BlockPos,
    pub names: &'a BlockNames,
    pub rules: &'a StickRules,
    /// The world with its edits, before any move.
    pub blocks: &'a dyn Blocks,
    /// `None` for `--empty`.
    pub dimension: Option<&'a str>,
    /// The cells that were set, if `--set` or `--plan` was given.
    pub edits: Option<&'a Overlay<'a>>,
    pub config: &'a LatchConfig,
    /// What is at the start; `None` in an absent chunk.
    pub start_block: Option<Block>,
    pub tile_entities: Vec<(String, u64)>,
    pub why: Vec<Why>,
    pub with_map: bool,
}

impl StructureReport<'_> {
    pub fn dimension_name(&self) -> &str {
        self.dimension.unwrap_or("an empty world")
    }

    /// Whether it is only assumed that a breaker can break `block`.
    pub fn has_unknown_hardness(&self, block: Block) -> bool {
        self.names.facts(block.id).is_none()
    }

    pub fn edited_cell_count(&self) -> Option<usize> {
        self.edits.map(|edits| edits.touched().len())
    }
}
