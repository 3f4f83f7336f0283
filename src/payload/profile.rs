//! The wire formats. A profile is data: to add one, write it here and list it in `ALL`.

use std::sync::Arc;

use super::ChunkHandler;
use super::blocks::{BlockField, Wire};
use super::envelope::{AfterMask, BlockCount, Envelope};
use super::framing::Framing;
use super::handlers::{AddHandler, AddMask, BiomeHandler, LevelHandler, PlaneHandler};
use crate::chunk::{IDS, Layout, METADATA, Plane, Storage, Widths};
use crate::world::Input;

/// A wire format: its handlers, the framing between them, and the envelope around them.
#[derive(Debug)]
pub struct Profile {
    name: &'static str,
    /// The id of the mod that makes a server speak it.
    mod_id: Option<&'static str>,
    /// The storage layout that such a server saves.
    pub(crate) layout: Layout,
    pub(crate) widths: Widths,
    /// Whether it has Foundation's buffers: sized without the framing, and read by Forge's S21 code.
    pub(crate) tight_buffers: bool,
    pub(super) framing: Framing,
    pub(crate) envelope: Envelope,
    pub(super) chunk_handlers: fn() -> Vec<Arc<dyn ChunkHandler>>,
    /// The values of a block in S23, and in S22.
    pub(super) block_fields: [&'static [BlockField]; 2],
}

static ALL: [&Profile; 5] = [&FOUNDATION, &VANILLA, &NEID, &CHUNKAPI, &ENDLESSIDS];

impl Profile {
    /// Every built-in profile, `foundation` first.
    pub fn all() -> &'static [&'static Self] {
        &ALL
    }

    /// The profile called `foundation`, `vanilla`, `neid`, `chunkapi` or `endlessids`.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|profile| profile.name == name)
    }

    /// The profile of the server that saved `input`, by its mod list and a sample of its chunks.
    pub fn detect(input: &Input) -> &'static Self {
        let layout = input
            .dimensions()
            .iter()
            .map(|dimension| dimension.sampled_layout())
            .max()
            .unwrap_or_default();
        let mods: Vec<_> =
            input.worlds().flat_map(|world| world.level().mods).map(|entry| entry.id).collect();
        let fits = |profile: &&Self| {
            let is_installed = profile
                .mod_id
                .is_some_and(|id| mods.iter().any(|name| name.eq_ignore_ascii_case(id)));
            is_installed || layout != Layout::Vanilla && profile.layout == layout
        };
        ALL.into_iter().filter(fits).max_by_key(|profile| profile.layout).unwrap_or(&VANILLA)
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How many bits of a block id, of metadata and of a biome its chunk packets carry.
    pub(crate) fn bits(&self) -> [u32; 3] {
        [
            self.widths.ids.bits(),
            self.widths.metadata.bits(),
            if self.widths.wide_biomes { 16 } else { 8 },
        ]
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
fn vanilla_order(msb_bytes: usize, mask: AddMask) -> Vec<Arc<dyn ChunkHandler>> {
    vec![
        Arc::new(PlaneHandler("block-lsb", Plane::Blocks)),
        Arc::new(PlaneHandler("metadata", Plane::Data)),
        Arc::new(PlaneHandler("block-light", Plane::BlockLight)),
        Arc::new(PlaneHandler("skylight", Plane::SkyLight)),
        Arc::new(AddHandler { name: "block-msb", max_bytes: msb_bytes, mask, with_blocks: false }),
        Arc::new(BiomeHandler { name: "biome", wide: false }),
    ]
}

pub(super) static FOUNDATION: Profile = Profile {
    name: "foundation",
    mod_id: Some("foundation"),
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
    chunk_handlers: || vanilla_order(16 * (2048 + 2), AddMask::InSlice),
    block_fields: [&[
        BlockField("block-lsb", Wire::IdVarInt),
        BlockField("metadata", Wire::MetaByte),
    ]; 2],
};

static VANILLA: Profile = Profile {
    name: "vanilla",
    mod_id: None,
    layout: Layout::Vanilla,
    widths: VANILLA_WIDTHS,
    tight_buffers: false,
    framing: Framing::Bare,
    envelope: VANILLA_ENVELOPE,
    chunk_handlers: || vanilla_order(16 * 2048, AddMask::InEnvelope),
    block_fields: [
        &[BlockField("block-id", Wire::IdVarInt), BlockField("metadata", Wire::MetaByte)],
        &[BlockField("block-state", Wire::State)],
    ],
};

static NEID: Profile = Profile {
    name: "neid",
    mod_id: Some("neid"),
    layout: Layout::NotEnoughIds,
    widths: Widths {
        ids: Storage::Wide { bits: 15 },
        metadata: Storage::Wide { bits: 16 },
        wide_biomes: false,
    },
    tight_buffers: false,
    framing: Framing::Bare,
    envelope: Envelope { after_mask: AfterMask::Zero, ..VANILLA_ENVELOPE },
    chunk_handlers: || {
        vec![
            Arc::new(PlaneHandler("block-id", Plane::Blocks16)),
            Arc::new(PlaneHandler("metadata", Plane::Data16)),
            Arc::new(PlaneHandler("block-light", Plane::BlockLight)),
            Arc::new(PlaneHandler("skylight", Plane::SkyLight)),
            Arc::new(BiomeHandler { name: "biome", wide: false }),
        ]
    },
    block_fields: [
        &[BlockField("block-id", Wire::IdVarInt), BlockField("metadata", Wire::MetaShort)],
        &[BlockField("block-id", Wire::IdShort), BlockField("metadata", Wire::MetaShort)],
    ],
};

static CHUNKAPI: Profile = Profile {
    name: "chunkapi",
    mod_id: Some("chunkapi"),
    layout: Layout::Vanilla,
    widths: VANILLA_WIDTHS,
    tight_buffers: false,
    framing: Framing::Named,
    envelope: CHUNKAPI_ENVELOPE,
    chunk_handlers: || {
        let max_bytes = 2 + 16 * (4096 + 2048);
        vec![
            Arc::new(BiomeHandler { name: "minecraft:biome", wide: false }),
            Arc::new(AddHandler {
                name: "minecraft:blockid",
                max_bytes,
                mask: AddMask::InSlice,
                with_blocks: true,
            }),
            Arc::new(PlaneHandler("minecraft:blocklight", Plane::BlockLight)),
            Arc::new(PlaneHandler("minecraft:metadata", Plane::Data)),
            Arc::new(PlaneHandler("minecraft:skylight", Plane::SkyLight)),
        ]
    },
    block_fields: [&[
        BlockField("minecraft:blockid", Wire::IdShort),
        BlockField("minecraft:metadata", Wire::MetaByte),
    ]; 2],
};

static ENDLESSIDS: Profile = Profile {
    name: "endlessids",
    mod_id: Some("endlessids"),
    layout: Layout::EndlessIds,
    widths: Widths {
        ids: Storage::Split { bits: 24 },
        metadata: Storage::Split { bits: 16 },
        wide_biomes: true,
    },
    tight_buffers: false,
    framing: Framing::Named,
    envelope: CHUNKAPI_ENVELOPE,
    chunk_handlers: || {
        vec![
            Arc::new(BiomeHandler { name: "endlessids:biome", wide: true }),
            Arc::new(LevelHandler("endlessids:blockid", &IDS)),
            Arc::new(LevelHandler("endlessids:metadata", &METADATA)),
            Arc::new(PlaneHandler("minecraft:blocklight", Plane::BlockLight)),
            Arc::new(PlaneHandler("minecraft:skylight", Plane::SkyLight)),
        ]
    },
    block_fields: [&[
        BlockField("endlessids:blockid", Wire::IdInt),
        BlockField("endlessids:metadata", Wire::MetaShort),
    ]; 2],
};
