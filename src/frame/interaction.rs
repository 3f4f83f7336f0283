//! The user's own frames: the third tier of the stick rules.

use super::latch::{Names, Pattern, split_meta};
use super::{Blocks, Side, Sides};
use crate::chunk::{Block, BlockId, BlockNames, BlockPos};

/// A frame's two answers for each side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Faces {
    /// Where it grabs.
    pub sticks_out: Sides,
    /// Where it lets itself be grabbed.
    pub sticks_in: Sides,
}

impl Faces {
    /// Sticks out and in on the same `sides`.
    pub const fn both(sides: Sides) -> Self {
        Self { sticks_out: sides, sticks_in: sides }
    }
}

/// Makes frames of blocks that are none by themselves. The first interaction that matches counts.
pub trait Interaction: Send + Sync {
    /// The faces of `block`, which is at `pos`; `None` if this rule is not about it.
    ///
    /// It may look at `blocks`, and even run another search.
    fn faces(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> Option<Faces>;
}

/// An interaction that makes a frame of one kind of block.
#[derive(Clone, Copy, Debug)]
pub struct FrameRule {
    pattern: Pattern,
    sides: Sides,
}

/// The text of a [`FrameRule`] names an unknown block or side.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct FrameRuleError(String);

impl FrameRule {
    /// Parses `NAME[mMETA][=SIDE,...]`, as in `woolm14=up,north`. A name may also be an id.
    pub fn parse(text: &str, names: &BlockNames) -> Result<Self, FrameRuleError> {
        let (block, sides) =
            text.rsplit_once('=').map_or((text, None), |(block, sides)| (block, Some(sides)));
        let (block, names) = (block.trim(), Names::new(names));
        let whole_name = || names.id(block).map(|id| Pattern { id, meta: None });
        let (number, meta) = split_meta(block);
        let by_id =
            || Some(Pattern { id: BlockId(number.trim_start_matches('#').parse().ok()?), meta });
        let pattern = names.pattern(block).or_else(whole_name).or_else(by_id).ok_or_else(|| {
            let suggestion = names
                .suggestion(block)
                .map_or(String::new(), |suggestion| format!(". {suggestion}"));
            FrameRuleError(format!("this world has no block `{block}`{suggestion}"))
        })?;
        let side = |word: &str| {
            let word = word.trim().to_lowercase();
            let side = Side::ALL
                .into_iter()
                .find(|side| side.to_string() == word || word.parse() == Ok(*side as u8));
            side.ok_or_else(|| {
                FrameRuleError(format!(
                    "`{word}` is not a side; the sides are {}",
                    crate::support::words::list(Side::ALL)
                ))
            })
        };
        let sides = sides.map_or(Ok(Sides::ALL), |sides| sides.split(',').map(side).collect())?;
        Ok(Self { pattern, sides })
    }
}

impl Interaction for FrameRule {
    fn faces(&self, _: &dyn Blocks, _: BlockPos, block: Block) -> Option<Faces> {
        Pattern::of(block).contains(&self.pattern).then_some(Faces::both(self.sides))
    }
}
