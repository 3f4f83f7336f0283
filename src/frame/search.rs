//! The breadth-first search for a structure.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::block_at;
use super::rules::{Contact, SpecialBlock};
use super::warnings::MoveWarnings;
use super::{Blocks, LightSurvey, Rule, Side, StickRules};
use crate::chunk::{Block, BlockPos};
use crate::finding::Finding;
use crate::support::words::Grouped;

/// Finds structures. It takes time in proportion to the blocks found, and visits sides in the
/// game's order, so its result is always the same.
///
/// It keeps nothing between calls: many threads can use one search at once, and an
/// [`Interaction`](super::Interaction) can start another.
#[derive(Clone)]
pub struct Search<'a> {
    pub(crate) blocks: &'a (dyn Blocks + Sync),
    pub(crate) rules: &'a StickRules,
    pub(crate) excluded: FxHashSet<BlockPos>,
    is_moving: Option<&'a (dyn Fn(BlockPos) -> bool + Sync)>,
    max_blocks: usize,
    pub(super) light: Option<&'a LightSurvey<'a>>,
    /// Whether the light decides, or only advises.
    pub(super) infers: bool,
}

/// The blocks that move together.
#[derive(Clone, Debug, Default)]
pub struct Structure {
    members: Vec<Member>,
    cells: CellSet,
    pub(super) warnings: MoveWarnings,
}

/// One block of a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Where it is.
    pub pos: BlockPos,
    /// What it is.
    pub block: Block,
    /// What first pulled it in; `None` for the start.
    pub grab: Option<Grab>,
    /// Whether its tile mover is `static`: it holds and is held like any other, but stays behind.
    pub is_static: bool,
}

/// How a block was pulled into a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grab {
    /// The side of the grabbing block that it is on.
    pub side: Side,
    /// The rule that held.
    pub rule: Rule,
}

/// A structure or a move cannot be worked out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError {
    /// The structure has more blocks than this limit.
    #[error("the structure has more blocks than the limit of {}", Grouped(.0))]
    TooManyBlocks(usize),
    /// There is no working motor or actuator at a position.
    #[error("there is no motor or actuator at {pos}: {found}")]
    NotAMotor {
        /// The position.
        pos: BlockPos,
        /// What is there instead.
        found: String,
    },
}

impl<'a> Search<'a> {
    /// The most blocks that a structure may have, unless [`Search::max_blocks`] says otherwise.
    pub const DEFAULT_MAX_BLOCKS: usize = 1_000_000;

    /// A search of `blocks` by `rules`.
    pub fn new(blocks: &'a (dyn Blocks + Sync), rules: &'a StickRules) -> Self {
        Self {
            blocks,
            rules,
            excluded: FxHashSet::default(),
            is_moving: None,
            max_blocks: Self::DEFAULT_MAX_BLOCKS,
            light: None,
            infers: false,
        }
    }

    /// Keeps these cells from joining. The start belongs all the same.
    pub fn exclude(mut self, cells: impl IntoIterator<Item = BlockPos>) -> Self {
        self.excluded.extend(cells);
        self
    }

    /// Keeps cells that are already moving from joining. The game's placeholders always count.
    pub fn moving(self, is_moving: &'a (dyn Fn(BlockPos) -> bool + Sync)) -> Self {
        Self { is_moving: Some(is_moving), ..self }
    }

    /// Gives up on a structure of more blocks than this.
    pub fn max_blocks(self, max_blocks: usize) -> Self {
        Self { max_blocks, ..self }
    }

    /// Gives each unknown front its [`Evidence`](super::Evidence). The verdict stays as it is.
    pub fn with_evidence(self, light: &'a LightSurvey<'a>) -> Self {
        Self { light: Some(light), infers: false, ..self }
    }

    /// Decides each unknown front by its [`Evidence`](super::Evidence), where there is any.
    pub fn inferring(self, light: &'a LightSurvey<'a>) -> Self {
        Self { light: Some(light), infers: true, ..self }
    }

    /// The same search, of other blocks.
    pub(super) fn on<'b>(&'b self, blocks: &'b (dyn Blocks + Sync)) -> Search<'b> {
        Search { blocks, ..self.clone() }
    }

    /// The blocks that move with the one at `start`, which always belongs, even if it is air.
    pub fn structure(&self, start: BlockPos) -> Result<Structure, SearchError> {
        let (blocks, rules) = (self.blocks, self.rules);
        let mut structure = Structure::default();
        let block = self.read_cell(start, &mut structure.warnings).unwrap_or(Block::AIR);
        let member =
            |pos, block, grab| Member { pos, block, grab, is_static: rules.is_static(block) };
        structure.add(member(start, block, None));
        // The list of members is also the queue of the search.
        let mut next = 0;
        while let Some(&Member { pos: from, block, .. }) = structure.members.get(next) {
            next += 1;
            let grip = rules.grip(blocks, from, block);
            for side in Side::ALL {
                if grip.latches.is_none() && grip.sticks_out(side).is_none() {
                    continue;
                }
                let pos = side.of(from);
                if structure.contains(pos) || self.excluded.contains(&pos) {
                    continue;
                }
                let Some(block) = self.read_cell(pos, &mut structure.warnings) else { continue };
                if !rules.is_air(blocks, pos, block)
                    && !self.is_moving(pos, block)
                    && let Contact::Sticks(rule) = rules.contact(blocks, &grip, side, pos, block)
                {
                    structure.add(member(pos, block, Some(Grab { side, rule })));
                }
            }
            if structure.members.len() > self.max_blocks {
                return Err(SearchError::TooManyBlocks(self.max_blocks));
            }
        }
        Ok(structure)
    }

    /// Reads a cell, and notes it if the save cannot say what is really there.
    pub(super) fn read_cell(&self, pos: BlockPos, warnings: &mut MoveWarnings) -> Option<Block> {
        let block = block_at(self.blocks, pos);
        if block.is_none() {
            warnings.absent.insert(pos.chunk());
        }
        if block.is_some_and(|block| self.rules.special(block) == Some(SpecialBlock::MovingRow)) {
            warnings.moving.insert(pos);
        }
        block
    }

    pub(super) fn is_moving(&self, pos: BlockPos, block: Block) -> bool {
        self.rules.special(block) == Some(SpecialBlock::MovingRow)
            || self.is_moving.is_some_and(|is_moving| is_moving(pos))
    }
}

impl Structure {
    /// Its blocks in the order that they were found, the start first.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Whether the cell at `pos` is in it.
    pub fn contains(&self, pos: BlockPos) -> bool {
        self.cells.contains(pos)
    }

    /// Whether the cell at `pos` is in it, and stays behind all the same.
    pub(crate) fn is_static(&self, pos: BlockPos) -> bool {
        self.warnings.statics.contains(&pos)
    }

    /// The lowest and the highest corner of the box around it; `None` if it is empty.
    pub fn bounds(&self) -> Option<[BlockPos; 2]> {
        let corners = self.members.iter().map(|member| [member.pos; 2]);
        corners.reduce(|[low, high], [pos, _]| {
            [
                BlockPos::new(low.x.min(pos.x), low.y.min(pos.y), low.z.min(pos.z)),
                BlockPos::new(high.x.max(pos.x), high.y.max(pos.y), high.z.max(pos.z)),
            ]
        })
    }

    /// The members from the start to the one at `pos`, each grabbed by the one before; none if
    /// `pos` is not in it.
    pub fn chain(&self, pos: BlockPos) -> Vec<Member> {
        let (mut chain, mut wanted) = (Vec::new(), Some(pos));
        // A block is always found after the one that grabs it.
        for member in self.members.iter().rev() {
            if wanted == Some(member.pos) {
                chain.push(*member);
                wanted = member.grabbed_by();
            }
        }
        chain.reverse();
        chain
    }

    /// Why the game might find another structure, such as absent chunks, and what goes wrong when
    /// it moves, such as static blocks.
    pub fn findings(&self) -> Vec<Finding> {
        self.warnings.findings()
    }

    fn add(&mut self, member: Member) {
        if member.is_static {
            self.warnings.statics.insert(member.pos);
        }
        self.cells.insert(member.pos);
        self.members.push(member);
    }
}

impl Member {
    /// The position of the block that pulled it in.
    pub fn grabbed_by(&self) -> Option<BlockPos> {
        self.grab.map(|grab| grab.side.opposite().of(self.pos))
    }
}

/// A bit for each cell, in cubes of 4 x 4 x 4: small for solid bodies and thin ones alike.
#[derive(Clone, Debug, Default)]
struct CellSet(FxHashMap<[i32; 3], u64>);

impl CellSet {
    fn locate(BlockPos { x, y, z }: BlockPos) -> ([i32; 3], u64) {
        ([x >> 2, y >> 2, z >> 2], 1 << ((y & 3) << 4 | (z & 3) << 2 | x & 3))
    }

    fn insert(&mut self, pos: BlockPos) {
        let (cube, bit) = Self::locate(pos);
        *self.0.entry(cube).or_default() |= bit;
    }

    fn contains(&self, pos: BlockPos) -> bool {
        let (cube, bit) = Self::locate(pos);
        self.0.get(&cube).is_some_and(|bits| bits & bit != 0)
    }
}
