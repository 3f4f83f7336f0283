//! The matches of a search, and where they go.

use std::ops::ControlFlow;

use serde::{Serialize, Serializer};
use uuid::Uuid;

use crate::chunk::{Amount, BlockPos, ChunkPos};
use crate::frame::{Side, Verdict};

/// One thing that a search found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The name of its dimension; `unknown` for a stack in a file.
    pub dimension: String,
    /// For an item, where its holder is. `None` if that is not saved, or is not a number.
    #[serde(flatten, serialize_with = "coordinates_or_nulls")]
    pub pos: Option<BlockPos>,
    /// The name of a block, an item or a player, or the `id` of an entity or a tile entity.
    pub name: String,
    /// A block's metadata, or a stack's damage value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<i64>,
    /// How many items a stack stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) items: Option<Amount>,
    /// What holds a stack, such as a chest or a player, and then each bag around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    /// The tags that lead from the holder to a stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For a stack in a mod's file, that file's path below the world.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) uuid: Option<Uuid>,
    /// The player whom a ticket belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) player: Option<String>,
    /// A ticket's chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) chunk: Option<ChunkPos>,
    /// Where a motor moves its load.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) direction: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) verdict: Option<Verdict>,
    /// Why a motor has no verdict, or why its search gave up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<String>,
}

impl Match {
    /// For the items in a file, unless that is a known player's.
    pub(crate) const UNKNOWN_DIMENSION: &str = "unknown";

    /// How many items a stack stands for; `None` if that is not known, or this is no stack.
    pub fn items(&self) -> Option<u64> {
        self.items?.known()
    }

    pub(crate) fn at(dimension: &str, pos: Option<BlockPos>) -> Self {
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
