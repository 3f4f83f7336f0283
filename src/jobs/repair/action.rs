//! What a repair does, and what each step costs.

use serde::{Serialize, Serializer};

use crate::chunk::{BlockPos, ChunkPos};
use crate::support::words::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mend {
    ReplaceLevel,
    RestorePlayer,
    RebuildHeader,
    RestoreChunk,
    RelocateChunk,
    DropChunk,
    Recompress,
    SeparateSectors,
    RemoveTileEntity,
    RemoveEntities,
    RemoveBlock,
    ClearTicks,
    KeepOversized,
}

impl Mend {
    pub fn name(self) -> &'static str {
        match self {
            Self::ReplaceLevel => "replace-level",
            Self::RestorePlayer => "restore-player",
            Self::RebuildHeader => "rebuild-header",
            Self::RestoreChunk => "restore-chunk",
            Self::RelocateChunk => "relocate-chunk",
            Self::DropChunk => "drop-chunk",
            Self::Recompress => "recompress",
            Self::SeparateSectors => "separate-sectors",
            Self::RemoveTileEntity => "remove-tile-entity",
            Self::RemoveEntities => "remove-entities",
            Self::RemoveBlock => "remove-block",
            Self::ClearTicks => "clear-ticks",
            Self::KeepOversized => "keep-oversized",
        }
    }
}

impl Serialize for Mend {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Action {
    pub action: Mend,
    /// Its path in the patch, which is its path below the world.
    pub file: String,
    pub chunk: Option<ChunkPos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<BlockPos>,
    /// What is done, in a sentence.
    pub what: String,
    /// What is lost by it, in a sentence.
    pub cost: String,
}

impl Action {
    pub(super) const FREE: &str = "Nothing is lost.";

    /// Its file is filled in when that is known to change.
    pub(super) fn new(
        action: Mend,
        chunk: Option<ChunkPos>,
        what: impl Into<String>,
        cost: impl Into<String>,
    ) -> Self {
        Self {
            action,
            file: String::new(),
            chunk,
            block: None,
            what: what.into(),
            cost: cost.into(),
        }
    }
}

/// How long before the world's last save a copy was made, in a sentence. Both are in game ticks.
pub(super) fn age(copy: i64, world: i64) -> String {
    let span = match world.saturating_sub(copy) / 20 {
        ..=0 => return "It is as recent as the world's last save.".into(),
        seconds @ ..120 => count(seconds, "second"),
        seconds @ ..7200 => count(seconds / 60, "minute"),
        seconds => count(seconds / 3600, "hour"),
    };
    format!(
        "It was saved {span} of game time before the world's last save; what changed in it since is lost."
    )
}
