//! What a repair does, as values. All their sentences are in `words`.

use std::path::PathBuf;

use serde::Serialize;

use super::holdings::LostContents;
use super::recover::{Fixes, Salvage};
use crate::chunk::{Amount, BlockBox, BlockPos, ChunkPos};
use crate::jobs::backups::UnusedBackup;
use crate::jobs::belongings::{LackingStack, LeftOutStack};
use crate::world::{FileDamage, IdKind};

/// One step of a plan: a change to one file, and what it takes from the world.
#[derive(Clone, Debug)]
pub struct Action {
    /// Filled in when the file is added to the patch.
    pub(super) file: String,
    pub(super) change: Change,
    pub(super) subject: Subject,
}

/// What an action may change, with what it takes from there.
#[derive(Clone, Debug)]
pub(super) enum Subject {
    /// A file that is not a region.
    File(LostContents),
    Chunk(ChunkPos, LostContents),
    /// The layout of a region file, and these chunks in it.
    Chunks(Vec<(ChunkPos, LostContents)>),
}

impl Action {
    pub(super) fn on_file(change: Change, loses: LostContents) -> Self {
        Self { file: String::new(), change, subject: Subject::File(loses) }
    }

    pub(super) fn on_chunk(pos: ChunkPos, change: Change, loses: LostContents) -> Self {
        Self { file: String::new(), change, subject: Subject::Chunk(pos, loses) }
    }

    pub(super) fn on_chunks(chunks: Vec<(ChunkPos, LostContents)>, change: Change) -> Self {
        Self { file: String::new(), change, subject: Subject::Chunks(chunks) }
    }

    /// The path of the file that it changes, below the world and with `/` between its steps.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The chunk that it changes, if that is just one.
    pub fn chunk(&self) -> Option<ChunkPos> {
        match self.subject {
            Subject::Chunk(pos, _) => Some(pos),
            Subject::File(_) | Subject::Chunks(_) => None,
        }
    }

    /// What it takes from the world.
    pub fn loses(&self) -> LostContents {
        match &self.subject {
            Subject::File(loses) | Subject::Chunk(_, loses) => *loses,
            Subject::Chunks(chunks) => chunks.iter().map(|&(_, loses)| loses).sum(),
        }
    }
}

/// What is done. Names from the world are as they were stored, and `words` shortens them.
#[derive(Clone, Debug)]
pub(super) enum Change {
    // level.dat
    MendLevel(Fixes),
    ReplaceLevel(LevelReplacement),
    /// `level.dat_old` gets the contents of the `level.dat` that was put back.
    ReplaceOldLevel,
    AdvanceTime {
        by_ticks: i64,
    },
    GiveId {
        entry: IdEntry,
        source: String,
    },
    UnblockId(IdEntry),
    RemoveId(IdEntry),
    ReplaceIds {
        source: String,
        shifted: usize,
        unknown: Vec<String>,
        has_other_seed: bool,
    },

    // Players and other files
    MendPlayerFile {
        player: String,
        fixes: Fixes,
    },
    RestoreFile {
        origin: Origin,
        reason: FileReason,
    },
    RestorePlayer {
        player: String,
        origin: Origin,
        reason: PlayerReason,
    },
    RestoreItems {
        player: String,
        origin: Origin,
        stacks: Vec<LackingStack>,
    },
    SetHealth {
        player: String,
    },
    SetRotation {
        player: String,
    },
    ClearEffects {
        player: String,
        effects: usize,
    },
    MovePlayer {
        player: String,
        from: Option<Spot>,
        to: Spot,
        has_mount: bool,
    },
    MoveMount {
        player: String,
    },
    RemoveItem {
        item: String,
        amount: Option<Amount>,
        holder: Holder,
        path: String,
    },

    // Region files as wholes
    PadFile {
        bytes: usize,
        moved_entries: usize,
        relisted: Relisted,
    },
    RebuildHeader(Relisted),
    EmptyFile(Relisted),
    RelistChunks(Relisted),
    SeparateSectors {
        moved_chunks: usize,
    },
    DeleteChunks {
        discarded_unlisted: usize,
    },
    DropStrays,

    // One chunk
    Recompress {
        storage: &'static str,
    },
    MendChunk(Fixes),
    RestoreChunk {
        origin: Option<Origin>,
        reason: ChunkReason,
        age_ticks: i64,
    },
    SalvageChunk(Salvage),
    RelocateChunk {
        from: ChunkPos,
    },
    DropChunk {
        reason: ChunkReason,
        salvage: Option<Salvage>,
        can_relocate: bool,
    },
    KeepOversized,
    RestoreCells {
        cells: BlockBox,
        origin: Origin,
        age_ticks: i64,
    },
    RemoveBlock {
        name: String,
        pos: BlockPos,
    },
    RemoveBlocks {
        kinds: Vec<(String, u64)>,
    },
    RemoveTileOutside {
        id: String,
        pos: BlockPos,
    },
    RemoveEntity {
        id: String,
        exact: [f64; 3],
    },
    RemoveEntities {
        kinds: Vec<(String, u64)>,
        are_nowhere: bool,
    },
    ClearTicks {
        ticks: usize,
    },
}

/// Where a copy comes from, and what could not be checked about it.
#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    pub name: String,
    /// Neither a seed nor terrain shows that it is of this world.
    pub may_be_of_another_world: bool,
    /// Only one side has an id map.
    pub has_unchecked_ids: bool,
}

#[derive(Clone, Debug)]
pub(super) struct LevelReplacement {
    pub origin: Origin,
    /// The ticks that the world had run for at that save.
    pub time: i64,
    pub has_owner: bool,
    pub has_id_map: bool,
    /// Set if the game had made a new `level.dat`: the chunks that it has saved since, each with
    /// its dimension.
    pub saved_since_reset: Option<Vec<(String, ChunkPos)>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct IdEntry {
    pub kind: IdKind,
    pub name: String,
    pub id: i32,
}

#[derive(Clone, Debug)]
pub(super) enum FileReason {
    Damaged(FileDamage),
    /// It is one of the files that mods keep for this player.
    OfPlayer(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PlayerReason {
    Asked,
    Unreadable,
    Gone,
}

/// Why a slot does not keep what it has.
#[derive(Clone, Debug)]
pub(super) enum ChunkReason {
    Asked,
    Damaged(String),
    /// The slot holds the chunk of this position.
    Misplaced(ChunkPos),
    Gone,
    OnlyOlderCopy,
    GeneratedAnew,
}

/// A block of a dimension.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub dimension_id: i32,
    pub pos: BlockPos,
}

/// Who or what has an item stack.
#[derive(Clone, Debug)]
pub(super) enum Holder {
    Player(String),
    /// A tile entity or an entity, with its id.
    Object(String, BlockPos),
    File,
}

/// How the listing of a file's own records went.
#[derive(Clone, Debug, Default)]
pub(super) struct Relisted {
    /// Those of which only a copy older than their timestamp is left.
    pub stale: Vec<ChunkPos>,
    /// Those that the file once had, and of which no intact copy is left.
    pub missing: Vec<ChunkPos>,
    /// How many of the missing ones can be read in part.
    pub partly_readable: usize,
    /// Without timestamps, nothing shows which slots once had a chunk.
    pub has_lost_timestamps: bool,
}

/// What else the user should know about a plan.
#[derive(Clone, Debug)]
pub(crate) enum Note {
    BackupUnused(UnusedBackup),
    NotARegion(String),
    WrongName(WrongName),
    FailsChecksum { chunk: ChunkPos, file: String },
    NotInBackups { chunks: usize },
    CellsOfAbsentChunk(ChunkPos),
    DamagedCopy(String),
    StackLeftOut(LeftOutStack),
    NotInBackup { file: String, backup: String },
}

/// A region file whose chunks are those of another region.
#[derive(Clone, Debug)]
pub(crate) struct WrongName {
    pub file: PathBuf,
    pub proper_name: String,
    pub is_proper_name_taken: bool,
}

/// What is at stake in all the chunks that are deleted on request.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Deletion {
    pub dimension: String,
    pub chunks: u64,
    /// Those that were inhabited for a minute or more.
    pub visited: u64,
    /// Those that cannot be read, and so may have been visited.
    pub unreadable: u64,
    /// The longest time for which one of them was inhabited.
    pub longest_inhabited_ticks: i64,
    /// Who is saved in them.
    pub players: Vec<String>,
    /// Whose beds are in them.
    pub beds: Vec<String>,
}
