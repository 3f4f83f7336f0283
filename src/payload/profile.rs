//! The wire formats. A profile is data: to add one, write it here and list it in `ALL`.

use super::blocks::{BlockField, FieldFormat};
use super::envelope::{AfterMask, BlockCount, Envelope};
use super::framing::Framing;
use super::handlers::{BuiltInHandler, Presence};
use crate::chunk::{IDS, Layout, METADATA, Plane, Storage, Widths};

/// A wire format: its handlers, the framing between them, and the envelope around them.
#[derive(Debug)]
pub struct Profile {
    name: &'static str,
    /// The storage layout that such a server saves.
    pub(crate) layout: Layout,
    pub(crate) widths: Widths,
    /// Whether it has Foundation's buffers: sized without the framing, and read by Forge's S21
    /// code.
    pub(crate) tight_buffers: bool,
    pub(super) framing: Framing,
    pub(crate) envelope: Envelope,
    pub(super) chunk_handlers: fn() -> Vec<BuiltInHandler>,
    /// The values of a block in S23, its id first.
    pub(super) single_block: &'static [BlockField],
    /// The same in S22.
    pub(super) multi_block: &'static [BlockField],
}

static ALL: [&Profile; 7] = [&FOUNDATION, &VANILLA, &NEID, &CHUNKAPI, &ENDLESSIDS, &NEID1, &GTNH];

impl Profile {
    /// Every built-in profile, `foundation` first.
    pub fn all() -> &'static [&'static Self] {
        &ALL
    }

    /// The profile called `foundation`, `vanilla`, `neid`, `neid1`, `chunkapi`, `endlessids` or
    /// `gtnh`.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|profile| profile.name == name)
    }

    /// The one with the most bits for each value.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn widest() -> &'static Self {
        &ENDLESSIDS
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn vanilla() -> &'static Self {
        &VANILLA
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of the handler that sends block ids. A packet without it is of another profile.
    pub(crate) fn id_handler(&self) -> &'static str {
        self.single_block[0].0
    }

    /// Whether each slice of a payload has its handler's name before it.
    pub(crate) fn names_slices(&self) -> bool {
        self.framing == Framing::Named
    }

    /// How many bits of a block id, of metadata and of a biome its chunk packets carry.
    pub(crate) fn bits(&self) -> [u32; 3] {
        let Widths { ids, metadata, wide_biomes } = self.widths;
        [ids.bits(), metadata.bits(), if wide_biomes { 16 } else { 8 }]
    }
}

/// The light that the built-in handler of this name sends, if it sends any.
pub(super) fn light_plane(handler: &str) -> Option<Plane> {
    match handler {
        "block-light" | "minecraft:blocklight" => Some(Plane::BlockLight),
        "skylight" | "minecraft:skylight" => Some(Plane::SkyLight),
        _ => None,
    }
}

const VANILLA_WIDTHS: Widths = Widths {
    ids: Storage::Split { bits: 12 },
    metadata: Storage::Split { bits: 4 },
    wide_biomes: false,
};

const VANILLA_ENVELOPE: Envelope = Envelope {
    after_mask: AfterMask::AddMask,
    bulk_lengths: false,
    packed_position: false,
    block_count: BlockCount::ShortAndLength,
    named_blocks: false,
};

const CHUNKAPI_ENVELOPE: Envelope = Envelope {
    after_mask: AfterMask::InflatedLength,
    bulk_lengths: true,
    packed_position: true,
    block_count: BlockCount::VarInt,
    named_blocks: true,
};

/// The game's own order. Foundation keeps it, and moves the add mask into the slice.
fn vanilla_order(msb_bytes: usize, mask: Presence) -> Vec<BuiltInHandler> {
    vec![
        BuiltInHandler::plane("block-lsb", Plane::Blocks),
        BuiltInHandler::plane("metadata", Plane::Data),
        BuiltInHandler::plane("block-light", Plane::BlockLight),
        BuiltInHandler::plane("skylight", Plane::SkyLight),
        BuiltInHandler::planes("block-msb", &[Plane::Add], mask).with_budget(msb_bytes),
        BuiltInHandler::biomes("biome"),
    ]
}

pub(super) static FOUNDATION: Profile = Profile {
    name: "foundation",
    layout: Layout::Vanilla,
    widths: VANILLA_WIDTHS,
    tight_buffers: true,
    framing: Framing::Counted,
    envelope: Envelope {
        after_mask: AfterMask::Zero,
        bulk_lengths: true,
        block_count: BlockCount::Int,
        ..VANILLA_ENVELOPE
    },
    // It reserves the two bytes of its mask for each section, and writes them once.
    chunk_handlers: || vanilla_order(16 * (2048 + 2), Presence::AddMaskInSlice),
    single_block: FOUNDATION_BLOCK,
    multi_block: FOUNDATION_BLOCK,
};

const FOUNDATION_BLOCK: &[BlockField] = &[
    BlockField("block-lsb", FieldFormat::IdVarInt),
    BlockField("metadata", FieldFormat::MetaByte),
];

pub(super) static VANILLA: Profile = Profile {
    name: "vanilla",
    layout: Layout::Vanilla,
    widths: VANILLA_WIDTHS,
    tight_buffers: false,
    framing: Framing::Bare,
    envelope: VANILLA_ENVELOPE,
    chunk_handlers: || vanilla_order(16 * 2048, Presence::AddMaskInEnvelope),
    single_block: VANILLA_BLOCK,
    multi_block: &[BlockField("block-state", FieldFormat::State)],
};

const VANILLA_BLOCK: &[BlockField] =
    &[BlockField("block-id", FieldFormat::IdVarInt), BlockField("metadata", FieldFormat::MetaByte)];

fn neid_order(metadata: Plane) -> Vec<BuiltInHandler> {
    vec![
        BuiltInHandler::plane("block-id", Plane::Blocks16),
        BuiltInHandler::plane("metadata", metadata),
        BuiltInHandler::plane("block-light", Plane::BlockLight),
        BuiltInHandler::plane("skylight", Plane::SkyLight),
        BuiltInHandler::biomes("biome"),
    ]
}

pub(super) static NEID: Profile = Profile {
    name: "neid",
    layout: Layout::NotEnoughIds,
    widths: Widths {
        ids: Storage::Wide { bits: 15 },
        metadata: Storage::Wide { bits: 16 },
        wide_biomes: false,
    },
    tight_buffers: false,
    framing: Framing::Bare,
    envelope: Envelope { after_mask: AfterMask::Zero, ..VANILLA_ENVELOPE },
    chunk_handlers: || neid_order(Plane::Data16),
    single_block: &[
        BlockField("block-id", FieldFormat::IdVarInt),
        BlockField("metadata", FieldFormat::MetaShort),
    ],
    multi_block: &[
        BlockField("block-id", FieldFormat::IdShort),
        BlockField("metadata", FieldFormat::MetaShort),
    ],
};

/// NotEnoughIds before 2.0 widens only the ids.
pub(super) static NEID1: Profile = Profile {
    name: "neid1",
    widths: Widths { ids: Storage::Wide { bits: 15 }, ..VANILLA_WIDTHS },
    chunk_handlers: || neid_order(Plane::Data),
    single_block: VANILLA_BLOCK,
    multi_block: &[
        BlockField("block-id", FieldFormat::IdShort),
        BlockField("metadata", FieldFormat::MetaByte),
    ],
    ..NEID
};

pub(super) static CHUNKAPI: Profile = Profile {
    name: "chunkapi",
    layout: Layout::Vanilla,
    widths: VANILLA_WIDTHS,
    tight_buffers: false,
    framing: Framing::Named,
    envelope: CHUNKAPI_ENVELOPE,
    chunk_handlers: || {
        let ids = [Plane::Blocks, Plane::Add];
        vec![
            BuiltInHandler::biomes("minecraft:biome"),
            BuiltInHandler::planes("minecraft:blockid", &ids, Presence::AddMaskInSlice),
            BuiltInHandler::plane("minecraft:blocklight", Plane::BlockLight),
            BuiltInHandler::plane("minecraft:metadata", Plane::Data),
            BuiltInHandler::plane("minecraft:skylight", Plane::SkyLight),
        ]
    },
    single_block: CHUNKAPI_BLOCK,
    multi_block: CHUNKAPI_BLOCK,
};

const CHUNKAPI_BLOCK: &[BlockField] = &[
    BlockField("minecraft:blockid", FieldFormat::Id12),
    BlockField("minecraft:metadata", FieldFormat::Meta4),
];

pub(super) static ENDLESSIDS: Profile = Profile {
    name: "endlessids",
    layout: Layout::EndlessIds,
    widths: Widths {
        ids: Storage::Split { bits: 24 },
        metadata: Storage::Split { bits: 16 },
        wide_biomes: true,
    },
    tight_buffers: false,
    framing: Framing::Named,
    envelope: CHUNKAPI_ENVELOPE,
    chunk_handlers: endlessids_order,
    single_block: &[ENDLESSIDS_ID, ENDLESSIDS_METADATA],
    multi_block: &[ENDLESSIDS_ID, ENDLESSIDS_METADATA],
};

const ENDLESSIDS_ID: BlockField = BlockField("endlessids:blockid", FieldFormat::IdInt);
const ENDLESSIDS_METADATA: BlockField = BlockField("endlessids:metadata", FieldFormat::MetaShort);

fn endlessids_order() -> Vec<BuiltInHandler> {
    vec![
        BuiltInHandler::wide_biomes("endlessids:biome"),
        BuiltInHandler::levels("endlessids:blockid", &IDS),
        BuiltInHandler::levels("endlessids:metadata", &METADATA),
        BuiltInHandler::plane("minecraft:blocklight", Plane::BlockLight),
        BuiltInHandler::plane("minecraft:skylight", Plane::SkyLight),
    ]
}

/// GT New Horizons 2.9: EndlessIDs, and GregTech's metadata that only clients have.
pub(super) static GTNH: Profile = Profile {
    name: "gtnh",
    chunk_handlers: || {
        let mut handlers = endlessids_order();
        handlers.push(BuiltInHandler::opaque(CLIENT_META, 655_360, CLIENT_META_ORDER));
        handlers
    },
    single_block: GTNH_BLOCK,
    multi_block: GTNH_BLOCK,
    ..ENDLESSIDS
};

pub(super) const CLIENT_META: &str = "gregtech:clientmeta";
/// GregTech registers it with this ordering, and a real server sends it last.
const CLIENT_META_ORDER: i32 = 1000;
const GTNH_BLOCK: &[BlockField] = &[
    ENDLESSIDS_ID,
    ENDLESSIDS_METADATA,
    BlockField(CLIENT_META, FieldFormat::Nothing { order: CLIENT_META_ORDER }),
];
