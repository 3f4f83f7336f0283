//! What a finding does to a server.

use serde::Serialize;

use super::Code;

/// From the worst on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Effect {
    NoStart,
    Crash,
    /// Which of the two depends on where in the data the game's reader fails.
    CrashOrLostWork,
    LostWork,
    Kick,
    Lag,
}

impl Effect {
    /// The effect of most findings with this code, if they have any.
    pub fn usual(code: Code) -> Option<Self> {
        Some(match code {
            Code::LevelDamaged | Code::IdMapBroken => Self::NoStart,
            Code::TileOutsideChunk | Code::ChunkUnloadable => Self::Crash,
            Code::ChunkDamaged | Code::ChunkUnsupported => Self::CrashOrLostWork,
            Code::RegionHeaderLost
            | Code::ChunkMisplaced
            | Code::SectorsOverlap
            | Code::ChunkOversized
            | Code::PlayerDamaged => Self::LostWork,
            Code::TileEntityOversized | Code::ItemOversized | Code::PlayerAtRisk => Self::Kick,
            Code::EntityPileup | Code::TickPileup => Self::Lag,
            _ => return None,
        })
    }
}
