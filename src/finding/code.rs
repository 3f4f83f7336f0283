//! The stable names of findings, and their levels.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Worth knowing; nothing to do.
    Note,
    /// May hurt players or lose work.
    Warning,
    /// Something is broken.
    Error,
}

impl Display for Level {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

macro_rules! codes {
    ($($variant:ident, $name:literal, $level:ident, $doc:literal;)*) => {
        /// What kind of finding it is. `docs/findings.md` says what to do about each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $doc] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its stable name, such as `chunk-damaged`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The level that findings of this kind usually have.
            pub const fn level(self) -> Level {
                match self { $(Self::$variant => Level::$level,)* }
            }
        }
    };
}

codes! {
    SkylightAsymmetry, "skylight-asymmetry", Warning, "The writer skips sky light, and the original reader does not.";
    MsbAsymmetry, "msb-asymmetry", Note, "MSB budget cannot be used, or `Add` arrays of zeros are sent.";
    HandlerOverBudget, "handler-over-budget", Error, "A handler writes more than it declared.";
    HandlerUnused, "handler-unused", Note, "A user's handler wrote nothing for any chunk.";
    BufferOverflow, "buffer-overflow", Error, "A chunk overruns the sender's buffer.";
    ClientBufferOverflow, "client-buffer-overflow", Error, "A chunk overruns the receiver's buffer.";
    RoundTripMismatch, "round-trip-mismatch", Error, "Decoding does not give back the chunk.";
    IdTruncated, "id-truncated", Error, "The profile cannot carry a block id.";
    MetadataTruncated, "metadata-truncated", Error, "The profile cannot carry a block's metadata.";
    BiomeTruncated, "biome-truncated", Error, "The profile cannot carry a biome.";
    PacketDamaged, "packet-damaged", Error, "A packet in a stream cannot be decoded.";
    ChunkDamaged, "chunk-damaged", Error, "A chunk or a region file cannot be read.";
    ChunkUnsupported, "chunk-unsupported", Error, "A chunk is in a later or foreign format.";
    ChunkMisplaced, "chunk-misplaced", Warning, "A chunk's own position disagrees with its slot.";
    ChunkIncomplete, "chunk-incomplete", Warning, "A section lacks arrays that the game always writes.";
    ChunkAbsent, "chunk-absent", Warning, "A chunk that was asked for is not in the world.";
    ChunkOversized, "chunk-oversized", Warning, "A chunk is near or past the size that vanilla saves.";
    SectorsOverlap, "sectors-overlap", Warning, "Two chunks share sectors of a region file.";
    TileEntityOversized, "tile-entity-oversized", Warning, "A tile entity may be too large for its packet.";
    BlockUnregistered, "block-unregistered", Warning, "A block id is missing from the world's id map.";
    NamesUnavailable, "names-unavailable", Warning, "The world's block names cannot be read.";
    LatchCrashesGame, "latch-crashes-game", Error, "The game would die on a latch line.";
    LatchNoEffect, "latch-no-effect", Warning, "A latch rule matches nothing.";
    LatchShadowed, "latch-shadowed", Warning, "An exact latch key hides a wildcard key.";
    StructureIncomplete, "structure-incomplete", Warning, "The search touched an absent or unreadable chunk.";
    StructureMoving, "structure-moving", Warning, "The search touched a move in progress.";
    RegionHeaderLost, "region-header-lost", Error, "A region file has data behind a header that lists no chunk.";
    FilesSkipped, "files-skipped", Note, "Region files were left alone on purpose.";
    LevelDamaged, "level-damaged", Error, "`level.dat` is unreadable, or missing beside a `level.dat_old`.";
    IdMapBroken, "id-map-broken", Error, "The id map has a negative id, or one id for two blocks or two items.";
    ChunkUnloadable, "chunk-unloadable", Error, "A chunk can be read here, and not by the game.";
    TileOutsideChunk, "tile-outside-chunk", Error, "A tile entity lies outside the chunk that stores it.";
    TileOrphaned, "tile-orphaned", Note, "A tile entity is on air, or hidden by a later one.";
    EntityMisplaced, "entity-misplaced", Warning, "An entity lies outside its chunk, or nowhere.";
    EntityPileup, "entity-pileup", Warning, "A chunk holds 500 entities or more.";
    TickPileup, "tick-pileup", Warning, "A chunk holds more than 1,000 pending ticks.";
    ItemOversized, "item-oversized", Warning, "An item's tag is too large for a packet.";
    PlayerDamaged, "player-damaged", Error, "A player's file cannot be read.";
    PlayerAtRisk, "player-at-risk", Warning, "A player is saved in view of a chunk that crashes or kicks.";
    IdMapDiffers, "id-map-differs", Warning, "Two saves give a stored id different names.";
    CaptureGap, "capture-gap", Warning, "A capture lacks part of its connection.";
    HandlerUnknown, "handler-unknown", Note, "Packets carry a handler that the registry lacks, or lack one that it has.";
    BulkOversized, "bulk-oversized", Error, "Chunks that the game sends together do not fit one packet.";
    ConfigCrashesGame, "config-crashes-game", Error, "The game would die on a line of a config.";
    ConfigIgnored, "config-ignored", Warning, "The game would not read a setting as it was meant.";
    MoverStatic, "mover-static", Warning, "A block of a structure stays behind when it moves.";
    MoveDisconnects, "move-disconnects", Warning, "A move has more rows than its packet can count.";
    MotorUncharged, "motor-uncharged", Note, "A ProjectRed motor was saved without enough charge to run.";
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
