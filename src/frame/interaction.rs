//! Frames that the user defines. They apply to blocks that are not frames already.

use super::names::{BlockPattern, NameLookup};
use super::{Blocks, Side, Sides};
use crate::chunk::{Block, BlockNames, BlockPos};
use crate::support::words::{excerpt, list};

/// The sides on which a frame grabs, and those on which it can be grabbed.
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

/// Makes ordinary blocks act as frames. The first interaction that matches counts.
pub trait Interaction: Send + Sync {
    /// The faces of `block`, which is at `pos`; `None` if this rule is not about it.
    ///
    /// It may look at `blocks`, and even run another search.
    fn faces(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> Option<Faces>;
}

/// An interaction that makes a frame of one kind of block.
#[derive(Clone, Copy, Debug)]
pub struct FrameRule {
    pattern: BlockPattern,
    faces: Faces,
}

/// The text of a [`FrameRule`], or of another rule about a block, names an unknown block or side.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct FrameRuleError(pub(super) String);

impl FrameRule {
    /// Parses `NAME[mMETA][=SIDES[/SIDES]]`, as in `woolm14=up,north`. A name may also be an id.
    ///
    /// With two lists, as in `wool=none/all`, the first says where it sticks out and the second
    /// where it sticks in. One list says both.
    pub fn parse(text: &str, names: &BlockNames) -> Result<Self, FrameRuleError> {
        let (block, sides) = text.rsplit_once('=').unwrap_or((text, "all"));
        let pattern = NameLookup::new(names).typed_pattern(block).map_err(FrameRuleError)?;
        let (sticks_out, sticks_in) = sides.split_once('/').unwrap_or((sides, sides));
        let faces =
            Faces { sticks_out: parse_sides(sticks_out)?, sticks_in: parse_sides(sticks_in)? };
        Ok(Self { pattern, faces })
    }
}

pub(super) fn parse_sides(text: &str) -> Result<Sides, FrameRuleError> {
    match text.trim().to_lowercase().as_str() {
        "all" => Ok(Sides::ALL),
        "none" => Ok(Sides::default()),
        words => words.split(',').map(str::trim).map(parse_side).collect(),
    }
}

/// A side by its name, in any case, or by the game's number.
pub(crate) fn parse_side(word: &str) -> Result<Side, FrameRuleError> {
    let is_meant = |side: &Side| {
        side.to_string().eq_ignore_ascii_case(word) || word.parse() == Ok(*side as u8)
    };
    Side::ALL.into_iter().find(is_meant).ok_or_else(|| {
        let (word, sides) = (excerpt(word), list(Side::ALL));
        FrameRuleError(format!("`{word}` is not a side; the sides are {sides}"))
    })
}

impl Interaction for FrameRule {
    fn faces(&self, _: &dyn Blocks, _: BlockPos, block: Block) -> Option<Faces> {
        if BlockPattern::of(block).contains(&self.pattern) { Some(self.faces) } else { None }
    }
}
