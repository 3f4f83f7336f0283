//! The packets that a server sends in play: their ids, and their names in the game's source.

use std::fmt::{self, Debug, Display, Formatter};

use serde::Serialize;

/// The packets whose fields are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum PacketKind {
    /// The player joins.
    S01 = 0x01,
    /// The player respawns, or changes dimension.
    S07 = 0x07,
    /// One chunk, full or partial.
    S21 = 0x21,
    /// Blocks of one chunk.
    S22 = 0x22,
    /// One block.
    S23 = 0x23,
    /// Several full chunks.
    S26 = 0x26,
    /// A tile entity's description.
    S35 = 0x35,
    /// A mod's own payload, on its channel.
    S3F = 0x3f,
    /// A kick.
    S40 = 0x40,
}

/// The id of any packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct PacketId(pub i32);

impl PacketKind {
    /// Those that can be given as a body alone. The ones that fit by chance least often are first.
    pub const BODIES: [Self; 5] = [Self::S26, Self::S21, Self::S35, Self::S22, Self::S23];

    pub fn id(self) -> PacketId {
        PacketId(self as i32)
    }

    /// Whether its layout depends on the profile.
    pub fn has_blocks(self) -> bool {
        matches!(self, Self::S21 | Self::S22 | Self::S23 | Self::S26)
    }
}

impl PacketId {
    /// The game ends at 0x40, and mods add a few. This bounds what is counted of random bytes.
    pub const MAX: Self = Self(0x3fff);

    pub fn kind(self) -> Option<PacketKind> {
        use PacketKind::{S01, S3F, S07, S21, S22, S23, S26, S35, S40};
        [S01, S07, S21, S22, S23, S26, S35, S3F, S40].into_iter().find(|kind| kind.id() == self)
    }

    /// `None` for an id that the game does not have.
    pub fn name(self) -> Option<&'static str> {
        self.row().map(|&(name, _)| name)
    }

    /// The size of its body, if that is always the same.
    pub fn fixed_bytes(self) -> Option<usize> {
        self.row()?.1.map(usize::from)
    }

    fn row(self) -> Option<&'static (&'static str, Option<u8>)> {
        PLAY.get(usize::try_from(self.0).ok()?)
    }
}

impl Display for PacketKind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Debug::fmt(self, f)
    }
}

impl Display for PacketId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "S{:02X}", self.0)
    }
}

/// By id: the name, and the size of the body where it is fixed.
static PLAY: [(&str, Option<u8>); 0x41] = [
    ("KeepAlive", Some(4)),
    ("JoinGame", None),
    ("Chat", None),
    ("TimeUpdate", Some(16)),
    ("EntityEquipment", None),
    ("SpawnPosition", Some(12)),
    ("UpdateHealth", Some(10)),
    ("Respawn", None),
    ("PlayerPosLook", Some(33)),
    ("HeldItemChange", Some(1)),
    ("UseBed", Some(13)),
    ("Animation", None),
    ("SpawnPlayer", None),
    ("CollectItem", Some(8)),
    ("SpawnObject", None),
    ("SpawnMob", None),
    ("SpawnPainting", None),
    ("SpawnExperienceOrb", None),
    ("EntityVelocity", Some(10)),
    ("DestroyEntities", None),
    ("Entity", Some(4)),
    ("EntityRelMove", Some(7)),
    ("EntityLook", Some(6)),
    ("EntityLookMove", Some(9)),
    ("EntityTeleport", Some(18)),
    ("EntityHeadLook", Some(5)),
    ("EntityStatus", Some(5)),
    ("EntityAttach", Some(9)),
    ("EntityMetadata", None),
    ("EntityEffect", Some(8)),
    ("RemoveEntityEffect", Some(5)),
    ("SetExperience", Some(8)),
    ("EntityProperties", None),
    ("ChunkData", None),
    ("MultiBlockChange", None),
    ("BlockChange", None),
    ("BlockAction", None),
    ("BlockBreakAnim", None),
    ("MapChunkBulk", None),
    ("Explosion", None),
    ("Effect", Some(18)),
    ("SoundEffect", None),
    ("Particles", None),
    ("ChangeGameState", Some(5)),
    ("SpawnGlobalEntity", None),
    ("OpenWindow", None),
    ("CloseWindow", Some(1)),
    ("SetSlot", None),
    ("WindowItems", None),
    ("WindowProperty", Some(5)),
    ("ConfirmTransaction", Some(4)),
    ("UpdateSign", None),
    ("Maps", None),
    ("UpdateTileEntity", None),
    ("SignEditorOpen", Some(12)),
    ("Statistics", None),
    ("PlayerListItem", None),
    ("PlayerAbilities", Some(9)),
    ("TabComplete", None),
    ("ScoreboardObjective", None),
    ("UpdateScore", None),
    ("DisplayScoreboard", None),
    ("Teams", None),
    ("CustomPayload", None),
    ("Disconnect", None),
];
