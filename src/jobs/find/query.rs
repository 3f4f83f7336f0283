//! What a search looks for.

use crate::jobs::JobError;
use crate::support::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) enum Kind {
    /// Blocks, by name or number
    Block,
    /// Tile entities, by id
    Tile,
    /// Entities, by id
    Entity,
    /// Item stacks at any depth of a tile entity, an entity, a player or a mod's file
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

/// What [`find`](crate::find) looks for.
///
/// A pattern ignores case, and may use `*`, `?` and `[a-z]`. A vanilla name needs no `minecraft:`.
/// Making a query fails if its pattern is not valid.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) kind: Kind,
    pub(crate) pattern: Pattern,
    /// A block's metadata, or an item's damage value.
    pub(crate) meta: Option<u16>,
}

impl Query {
    /// Blocks, by name or number.
    pub fn blocks(pattern: &str) -> Result<Self, JobError> {
        Self::new(Kind::Block, pattern)
    }

    /// Tile entities, by their `id`.
    pub fn tile_entities(pattern: &str) -> Result<Self, JobError> {
        Self::new(Kind::Tile, pattern)
    }

    /// Entities, by their `id`.
    pub fn entities(pattern: &str) -> Result<Self, JobError> {
        Self::new(Kind::Entity, pattern)
    }

    /// Item stacks, by name or number, at any depth of a tile entity, an entity, a player or a
    /// mod's file.
    pub fn items(pattern: &str) -> Result<Self, JobError> {
        Self::new(Kind::Item, pattern)
    }

    /// Players, by name or UUID.
    pub fn players(pattern: &str) -> Result<Self, JobError> {
        Self::new(Kind::Player, pattern)
    }

    /// Only the blocks with this metadata, or the stacks with this damage value.
    #[must_use]
    pub fn with_meta(self, meta: u16) -> Self {
        Self { meta: Some(meta), ..self }
    }

    pub(crate) fn new(kind: Kind, pattern: &str) -> Result<Self, JobError> {
        match Pattern::new(pattern) {
            Ok(pattern) => Ok(Self { kind, pattern, meta: None }),
            Err(error) => Err(JobError::Refused(format!("the pattern {pattern}: {error}"))),
        }
    }
}
