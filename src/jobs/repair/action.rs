//! What a repair does, and what each step costs.

use serde::{Serialize, Serializer};

use crate::chunk::{BlockPos, ChunkPos};
use crate::support::words::count;

const TICKS_A_SECOND: i64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ActionKind {
    ReplaceLevel,
    MendIds,
    ReplaceIds,
    MendFile,
    RestoreFile,
    RestorePlayer,
    MendPlayer,
    MovePlayer,
    PadFile,
    RebuildHeader,
    RelistChunks,
    MendChunk,
    Recompress,
    RestoreChunk,
    SalvageChunk,
    RelocateChunk,
    DropChunk,
    DeleteChunks,
    SeparateSectors,
    RemoveTileEntity,
    RemoveEntities,
    RemoveBlock,
    RemoveItem,
    ClearTicks,
    KeepOversized,
}

impl ActionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ReplaceLevel => "replace-level",
            Self::MendIds => "mend-ids",
            Self::ReplaceIds => "replace-ids",
            Self::MendFile => "mend-file",
            Self::RestoreFile => "restore-file",
            Self::RestorePlayer => "restore-player",
            Self::MendPlayer => "mend-player",
            Self::MovePlayer => "move-player",
            Self::PadFile => "pad-file",
            Self::RebuildHeader => "rebuild-header",
            Self::RelistChunks => "relist-chunks",
            Self::MendChunk => "mend-chunk",
            Self::Recompress => "recompress",
            Self::RestoreChunk => "restore-chunk",
            Self::SalvageChunk => "salvage-chunk",
            Self::RelocateChunk => "relocate-chunk",
            Self::DropChunk => "drop-chunk",
            Self::DeleteChunks => "delete-chunks",
            Self::SeparateSectors => "separate-sectors",
            Self::RemoveTileEntity => "remove-tile-entity",
            Self::RemoveEntities => "remove-entities",
            Self::RemoveBlock => "remove-block",
            Self::RemoveItem => "remove-item",
            Self::ClearTicks => "clear-ticks",
            Self::KeepOversized => "keep-oversized",
        }
    }
}

impl Serialize for ActionKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Action {
    #[serde(rename = "action")]
    pub kind: ActionKind,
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

    /// Its file is filled in when that is added to the patch.
    pub(super) fn new(kind: ActionKind, what: impl Into<String>, cost: impl Into<String>) -> Self {
        let file = String::new();
        let what = what.into();
        let cost = cost.into();
        Self { kind, file, chunk: None, block: None, what, cost }
    }

    pub(super) fn in_chunk(self, chunk: ChunkPos) -> Self {
        Self { chunk: Some(chunk), ..self }
    }

    pub(super) fn at_block(self, block: BlockPos) -> Self {
        Self { block: Some(block), ..self }
    }
}

/// How long before the world's last save a copy was made, in a sentence. Both are in game ticks.
pub(super) fn age(copy: i64, world: i64) -> String {
    let span = match world.saturating_sub(copy) / TICKS_A_SECOND {
        ..=0 => {
            return "No later save is known, but anything that changed after this one is lost."
                .into();
        }
        seconds @ ..120 => count(seconds, "second"),
        seconds @ ..7200 => count(seconds / 60, "minute"),
        seconds => count(seconds / 3600, "hour"),
    };
    format!(
        "The copy was saved {span} of game time before the world's last save; what changed in it \
         since is lost."
    )
}

/// The first few of `items`, and how many more there are.
pub(super) fn some_of(items: &[impl ToString]) -> String {
    const SHOWN: usize = 8;
    let shown = Vec::from_iter(items.iter().take(SHOWN).map(ToString::to_string)).join("; ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
