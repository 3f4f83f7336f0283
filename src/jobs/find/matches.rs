//! What a search looks for, and where its matches go.

use std::ops::ControlFlow;

use serde::{Serialize, Serializer};

use crate::chunk::{Amount, BlockPos, ChunkPos};
use crate::frame::{Side, Verdict};
use crate::support::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Kind {
    /// Blocks, by name or number
    Block,
    /// Tile entities, by id
    Tile,
    /// Entities, by id
    Entity,
    /// Item stacks at any depth of a tile entity, an entity or a player
    Item,
    /// Players, by name or UUID
    Player,
    /// Every frame motor and actuator, and whether it would run
    Motor,
    /// Chunk-loader tickets: all, or those of one mod or player
    Ticket,
    /// Chunks that players have hardly been near, and that could be deleted
    Unvisited,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: Kind,
    pub pattern: Pattern,
    /// A block's metadata, or an item's damage value.
    pub meta: Option<u16>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Match {
    pub dimension: String,
    /// For an item, where its holder is. `None` if that is not saved, or is not a number.
    #[serde(flatten, serialize_with = "coordinates_or_nulls")]
    pub pos: Option<BlockPos>,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<i64>,
    /// How many items a stack stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Amount>,
    /// What holds a stack: a tile entity, an entity or a player, and then each bag around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    /// The tags that lead from the holder to a stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uuid: Option<String>,
    /// The player whom a ticket belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<String>,
    /// A ticket's chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunk: Option<ChunkPos>,
    /// Where a motor moves its load.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Why a motor has no verdict, or why its search gave up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Match {
    /// For the items in a file whose player is not known.
    pub const UNKNOWN_DIMENSION: &str = "unknown";

    pub fn at(dimension: &str, pos: Option<BlockPos>) -> Self {
        Self { dimension: dimension.into(), pos, ..Self::default() }
    }
}

pub fn coordinates_or_nulls<S: Serializer>(
    pos: &Option<BlockPos>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match pos {
        Some(pos) => pos.serialize(serializer),
        None => serializer.collect_map([("x", ()), ("y", ()), ("z", ())]),
    }
}

/// Takes the first matches of a search, in the order of the scan.
pub struct MatchList<'a> {
    /// How many more it wants. Further matches are only counted, which is quicker.
    pub wanted: usize,
    /// Breaks if it wants no more after all.
    pub on_match: &'a mut dyn FnMut(Match) -> ControlFlow<()>,
}

impl MatchList<'_> {
    pub(super) fn offer(&mut self, found: impl FnOnce() -> Match) {
        if self.wanted > 0 {
            self.wanted -= 1;
            if (self.on_match)(found()).is_break() {
                self.wanted = 0;
            }
        }
    }
}

pub struct Listener<'a> {
    pub list: MatchList<'a>,
    /// Called for each chunk that has a match, with the index of its dimension.
    pub on_chunk: &'a mut dyn FnMut(usize, ChunkPos),
    /// If not, the scan stops as soon as the list wants no more.
    pub needs_totals: bool,
}

/// Ends a scan whose listener has all that it wants.
pub(super) struct ListIsFull;

impl Listener<'_> {
    pub(super) fn go_on(&self) -> Result<(), ListIsFull> {
        if self.needs_totals || self.list.wanted > 0 { Ok(()) } else { Err(ListIsFull) }
    }
}
