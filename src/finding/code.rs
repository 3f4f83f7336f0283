//! One entry for each kind of finding, with all that is known about that kind.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::Effect::{Crash, Kick, Lag, LostWork, NoStart, Unplayable};
use super::{Effect, Level, Mend};

/// The rest of the entry for a kind that `doctor` can give as its verdict.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Harm {
    /// The effect of most such findings. A check that knows better sets its own.
    pub effect: Option<Effect>,
    /// What the verdict says is wrong, after "The server will crash: " or the like.
    pub phrase: &'static str,
    pub mend: Mend,
    /// False if the effect depends on something that a save does not tell.
    pub is_certain: bool,
}

impl Harm {
    const fn will(effect: Effect, phrase: &'static str, mend: Mend) -> Self {
        Self { effect: Some(effect), phrase, mend, is_certain: true }
    }

    const fn may(effect: Effect, phrase: &'static str, mend: Mend) -> Self {
        Self { is_certain: false, ..Self::will(effect, phrase, mend) }
    }

    /// For what a server runs with.
    const fn flaw(phrase: &'static str, mend: Mend) -> Self {
        Self { effect: None, phrase, mend, is_certain: true }
    }
}

macro_rules! codes {
    ($(
        $(#[doc = $doc:literal])+
        $variant:ident = $name:literal, $level:ident $(, $harm:expr)?;
    )*) => {
        /// What kind of finding it is. `docs/findings.md` says what to do about each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[doc = $doc])+ #[serde(rename = $name)] $variant,)*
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

            pub(crate) fn harm(self) -> Option<Harm> {
                match self { $(Self::$variant => None $(.or(Some($harm)))?,)* }
            }
        }
    };
}

codes! {
    /// The writer skips sky light, and the original reader does not.
    SkylightAsymmetry = "skylight-asymmetry", Warning;
    /// MSB budget cannot be used, or `Add` arrays of zeros are sent.
    MsbAsymmetry = "msb-asymmetry", Note;
    /// A handler writes more than it declared.
    HandlerOverBudget = "handler-over-budget", Error;
    /// A user's handler wrote nothing for any chunk.
    HandlerUnused = "handler-unused", Note;
    /// A chunk overruns the sender's buffer.
    BufferOverflow = "buffer-overflow", Error;
    /// A chunk overruns the receiver's buffer.
    ClientBufferOverflow = "client-buffer-overflow", Error;
    /// Decoding does not give back the chunk.
    RoundTripMismatch = "round-trip-mismatch", Error;
    /// The profile cannot carry a block id.
    IdTruncated = "id-truncated", Error;
    /// The profile cannot carry a block's metadata.
    MetadataTruncated = "metadata-truncated", Error;
    /// The profile cannot carry a biome.
    BiomeTruncated = "biome-truncated", Error;
    /// A packet in a stream cannot be decoded.
    PacketDamaged = "packet-damaged", Error;
    /// A chunk or a region file cannot be read.
    ChunkDamaged = "chunk-damaged", Error,
        Harm::will(LostWork, "a chunk or a file cannot be read", Mend::Chunk);
    /// A chunk is in a later or foreign format.
    ChunkUnsupported = "chunk-unsupported", Error,
        Harm::will(LostWork, "chunks are saved in another format", Mend::None);
    /// A chunk's own position disagrees with its slot.
    ChunkMisplaced = "chunk-misplaced", Warning,
        Harm::will(LostWork, "a chunk is in another's slot", Mend::Chunk);
    /// A section lacks arrays that the game always writes.
    ChunkIncomplete = "chunk-incomplete", Warning;
    /// A chunk that was asked for is not in the world.
    ChunkAbsent = "chunk-absent", Warning;
    /// A chunk is near or past the size that vanilla saves.
    ChunkOversized = "chunk-oversized", Warning,
        Harm::may(LostWork, "a chunk is near or past the size that the game saves", Mend::None);
    /// Two chunks share sectors of a region file.
    SectorsOverlap = "sectors-overlap", Warning,
        Harm::will(LostWork, "two chunks share sectors", Mend::RegionLayout);
    /// A tile entity may be too large for its packet.
    TileEntityOversized = "tile-entity-oversized", Warning,
        Harm::may(Kick, "a tile entity is too large for a packet", Mend::ByPlace);
    /// A block id is missing from the world's id map.
    BlockUnregistered = "block-unregistered", Warning,
        Harm::flaw("blocks that no installed mod has count as air", Mend::None);
    /// The world's block names cannot be read.
    NamesUnavailable = "names-unavailable", Warning;
    /// The game would die on a latch line.
    LatchCrashesGame = "latch-crashes-game", Error;
    /// A latch rule matches nothing.
    LatchNoEffect = "latch-no-effect", Warning;
    /// An exact latch key hides a wildcard key.
    LatchShadowed = "latch-shadowed", Warning;
    /// The search touched an absent or unreadable chunk.
    StructureIncomplete = "structure-incomplete", Warning;
    /// The search touched a move in progress.
    StructureMoving = "structure-moving", Warning;
    /// A region file has data behind a header that lists no chunk.
    RegionHeaderLost = "region-header-lost", Error,
        Harm::will(LostWork, "a region file has lost its header", Mend::Chunk);
    /// Region files were left alone on purpose.
    FilesSkipped = "files-skipped", Note;
    /// `level.dat` is unreadable or not gzipped, or is missing from a world that was played.
    LevelDamaged = "level-damaged", Error,
        Harm::will(LostWork, "level.dat cannot be read", Mend::Level);
    /// The id map has a negative or blocked id, or one id for two blocks or two items.
    IdMapBroken = "id-map-broken", Error,
        Harm::will(NoStart, "the id map in level.dat is broken", Mend::IdMap);
    /// A chunk can be read here, and not by the game.
    ChunkUnloadable = "chunk-unloadable", Error,
        Harm::will(Crash, "the game cannot load a chunk", Mend::Chunk);
    /// A tile entity lies outside the chunk that stores it.
    TileOutsideChunk = "tile-outside-chunk", Error,
        Harm::will(Crash, "a tile entity lies outside its chunk", Mend::ByPlace);
    /// A tile entity is on air, or hidden by a later one.
    TileOrphaned = "tile-orphaned", Note;
    /// An entity lies outside its chunk, or nowhere.
    EntityMisplaced = "entity-misplaced", Warning,
        Harm::flaw("an entity is in the wrong place", Mend::ByPlace);
    /// A chunk holds 500 entities or more.
    EntityPileup = "entity-pileup", Warning,
        Harm::may(Lag, "entities have piled up", Mend::ByPlace);
    /// A chunk holds more than 1,000 pending ticks.
    TickPileup = "tick-pileup", Warning,
        Harm::may(Lag, "block updates have piled up", Mend::ByPlace);
    /// An item's tag is too large for a packet.
    ItemOversized = "item-oversized", Warning,
        Harm::will(Kick, "an item is too large for a packet", Mend::ByPlace);
    /// A player's file cannot be read.
    PlayerDamaged = "player-damaged", Error,
        Harm::will(LostWork, "a player's file cannot be read", Mend::PlayerFile);
    /// A player is saved in view of a chunk that crashes or kicks.
    PlayerAtRisk = "player-at-risk", Warning,
        Harm::may(Kick, "a player is saved within view of a harmful chunk", Mend::None);
    /// Two saves give a stored id different names.
    IdMapDiffers = "id-map-differs", Warning;
    /// A capture lacks part of its connection.
    CaptureGap = "capture-gap", Warning;
    /// Packets carry a handler that the registry lacks, or lack one that it has.
    HandlerUnknown = "handler-unknown", Note;
    /// An array or a slice is not as the registry file describes it.
    HandlerMismatch = "handler-mismatch", Error;
    /// Chunks that the game sends together do not fit one packet.
    BulkOversized = "bulk-oversized", Error;
    /// The game would die on a line of a config.
    ConfigCrashesGame = "config-crashes-game", Error;
    /// The game would not read a setting as it was meant.
    ConfigIgnored = "config-ignored", Warning;
    /// A block of a structure stays behind when it moves.
    MoverStatic = "mover-static", Warning;
    /// A move has more rows than its packet can count.
    MoveDisconnects = "move-disconnects", Warning;
    /// A ProjectRed motor was saved without enough charge to run.
    MotorUncharged = "motor-uncharged", Note;
    /// A file could not be opened, for want of permission, memory or a way to unpack it.
    NotChecked = "not-checked", Error;
    /// A region file's length is not a multiple of 4,096, so the game erases part of its header.
    RegionUnaligned = "region-unaligned", Error,
        Harm::will(LostWork, "a region file's length makes the game erase chunks", Mend::RegionLayout);
    /// A region file has no bytes.
    RegionEmpty = "region-empty", Error,
        Harm::will(LostWork, "a region file is empty", Mend::Chunk);
    /// A region file holds intact chunks that its header no longer lists.
    ChunksUnlisted = "chunks-unlisted", Note,
        Harm::flaw("a region file holds chunks that it does not list", Mend::ByPlace);
    /// Names have other ids in `level.dat` than in `level.dat_old`.
    IdMapShifted = "id-map-shifted", Error,
        Harm::will(LostWork, "blocks or items have changed their ids", Mend::ByPlace);
    /// Another file of the world, the game's or a mod's, is cut off or zeroed.
    FileDamaged = "file-damaged", Error,
        Harm::will(LostWork, "a file of the world is damaged", Mend::OtherFile);
    /// A player's position, rotation or health, or their mount's position, is not a finite number.
    PlayerStuck = "player-stuck", Error,
        Harm::will(Unplayable, "a number in a player's file is not finite", Mend::Always);
    /// The world holds what a crash report names.
    CrashCause = "crash-cause", Error,
        Harm::may(Crash, "what the crash report names is still in the world", Mend::ByPlace);
    /// A crash report names nothing that the world holds.
    CrashUnexplained = "crash-unexplained", Note;
    /// The game has made a new `level.dat`, with a new seed and new ids.
    LevelReset = "level-reset", Error,
        Harm::will(LostWork, "level.dat was made anew, with another seed and ids", Mend::RestoreLost);
    /// Chunks that the world once had are gone, or were generated anew or rolled back.
    ChunksLost = "chunks-lost", Error,
        Harm::will(LostWork, "chunks are gone, or were generated anew", Mend::RestoreLost);
    /// A backup has a player whom the world lacks.
    PlayerLost = "player-lost", Error,
        Harm::will(LostWork, "a player's file is gone", Mend::RestoreLost);
    /// One name has several saves.
    PlayerDuplicated = "player-duplicated", Warning,
        Harm::flaw("a player has several saves", Mend::None);
    /// A tile entity is on the block of another kind of tile entity.
    TileMismatched = "tile-mismatched", Warning,
        Harm::may(Crash, "a tile entity is on another kind's block", Mend::ByPlace);
    /// The id of a held item is missing from the world's id map.
    ItemUnregistered = "item-unregistered", Note,
        Harm::will(LostWork, "the game deletes items that no installed mod has", Mend::None);
    /// Something that was given as a backup is not one of this world, or cannot be opened.
    BackupUnused = "backup-unused", Note;
    /// A backup has data files, the game's or those of mods, that the world lacks.
    FilesGone = "files-gone", Note;
}

impl Code {
    pub(crate) fn mend(self) -> Mend {
        self.harm().map_or(Mend::None, |harm| harm.mend)
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of codes, small enough to keep for every chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeSet([u32; Code::ALL.len().div_ceil(32)]);

impl CodeSet {
    pub fn insert(&mut self, code: Code) {
        self.0[code as usize / 32] |= 1 << (code as usize % 32);
    }

    pub fn add(&mut self, other: Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own |= other;
        }
    }

    pub fn contains(self, code: Code) -> bool {
        self.0[code as usize / 32] & (1 << (code as usize % 32)) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Code> {
        Code::ALL.iter().copied().filter(move |&code| self.contains(code))
    }
}

#[cfg(test)]
mod tests {
    use super::{Code, CodeSet};

    #[test]
    fn a_set_tells_every_code_from_every_other() {
        for &code in Code::ALL {
            let mut set = CodeSet::default();
            set.insert(code);
            assert_eq!(Vec::from_iter(set.iter()), [code]);
        }
    }
}
