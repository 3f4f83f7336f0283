//! A world's `level.dat`: names, spawn point and mods.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::{IdKind, IdMap, ItemNames, Mod, ServerFeatures};
use crate::chunk::{BlockFacts, BlockId, BlockNames, BlockPos, IdSet};
use crate::finding::{Code, Finding};
use crate::nbt::{Compound, Cursor, NbtError, RejectedTag, Tag, kind};

/// More blocks or mods than any game has; it bounds what a damaged file can make us keep.
const MAX_ENTRIES: usize = 1 << 20;

/// The ids of the items of 1.7.10 that are no blocks.
const VANILLA_ITEMS: [RangeInclusive<i32>; 2] = [256..=422, 2256..=2267];

/// An hour. A server that crashes leaves chunks that are later than its `level.dat` by minutes.
const LONG_AFTER_TICKS: i64 = 72_000;

/// Whether a chunk's `LastUpdate` is later than the `Time` of its own `level.dat` can be.
pub(crate) fn is_saved_long_after(last_update: i64, level_time: i64) -> bool {
    last_update.saturating_sub(level_time) > LONG_AFTER_TICKS
}

/// What `level.dat` says. All of it is optional: a world encodes without one.
#[derive(Debug, Default)]
pub struct LevelDat {
    pub name: Option<String>,
    pub spawn: Option<BlockPos>,
    pub seed: Option<i64>,
    /// The ticks that the world has run for.
    pub time: i64,
    /// The game always writes it, and some map tools do not.
    pub has_time: bool,
    /// When it was saved, in milliseconds since 1970.
    pub last_played: i64,
    pub game_version: Option<String>,
    pub mods: Vec<Mod>,
    pub features: ServerFeatures,
    pub has_id_map: bool,
    /// Blocks and items, as they are listed.
    pub ids: IdMap,
    /// The owner of a single-player world, as a document.
    pub player: Option<Vec<u8>>,
    /// Whether it has the tag that holds the seed, the time and the spawn point.
    pub has_data: bool,
    /// What it has that 1.7.10 cannot read.
    pub(crate) rejected_tag: Option<RejectedTag>,
    /// Whether it has tags that the game writes only from 1.8 on.
    pub is_after_1_7: bool,
    /// Set when the file exists and cannot be read.
    pub finding: Option<Finding>,
    /// Few jobs need all of these, so each is made from `ids` when it is first asked for.
    block_names: OnceLock<BlockNames>,
    item_names: OnceLock<ItemNames>,
    registered_ids: OnceLock<IdSet>,
    item_ids: OnceLock<FxHashSet<i32>>,
}

impl LevelDat {
    /// A modpack's id map has thousands of entries, so it is read in the pass that checks it.
    pub(crate) fn parse(nbt: &[u8]) -> Result<Self, NbtError> {
        let (mut level, mut data) = (Self::default(), None);
        let cursor = &mut Cursor::in_root(nbt)?;
        while let Some((kind, name)) = cursor.entry()? {
            match (name, kind) {
                (b"Data", kind::COMPOUND) => data = Some(cursor.compound(1)?),
                (b"FML", kind::COMPOUND) => level.read_forge(cursor, 1)?,
                _ => cursor.skip(kind, 1)?,
            }
        }
        level.features = ServerFeatures::of(&level.mods);
        level.has_data = data.is_some();
        level.rejected_tag = cursor.rejected_by_game();
        if let Some(data) = data {
            level.name = data.string("LevelName").map(String::from);
            level.seed = data.integer("RandomSeed");
            let time = data.integer("Time");
            (level.time, level.has_time) = (time.unwrap_or(0), time.is_some());
            level.last_played = data.integer("LastPlayed").unwrap_or(0);
            let spawn = data.int("SpawnX").zip(data.int("SpawnZ"));
            level.spawn = spawn.map(|(x, z)| BlockPos::new(x, data.int("SpawnY").unwrap_or(64), z));
            level.player = data.compound("Player").map(|player| player.to_document());
            level.is_after_1_7 = data.get("BorderSize").or(data.get("DataVersion")).is_some();
            level.game_version = level.game_version(data);
        }
        Ok(level)
    }

    /// Reads `FML`, and in 1.12 `Registries` and the block registry within it.
    fn read_forge(&mut self, cursor: &mut Cursor, depth: u32) -> Result<(), NbtError> {
        while let Some((kind, name)) = cursor.entry()? {
            match (depth, name, kind) {
                (1, b"ItemData", kind::LIST) => self.read_ids(cursor, None, depth + 1)?,
                (3, b"ids", kind::LIST) => self.read_ids(cursor, Some(IdKind::Block), depth + 1)?,
                (1, b"Registries", kind::COMPOUND) | (2, b"minecraft:blocks", kind::COMPOUND) => {
                    self.read_forge(cursor, depth + 1)?
                }
                _ => self.read_forge_tag(name, cursor.value(kind, depth + 1)?),
            }
        }
        Ok(())
    }

    fn read_forge_tag(&mut self, name: &[u8], tag: Tag) {
        match (name, tag) {
            (b"ModList", Tag::List(mods)) => {
                let mods = mods
                    .compounds()
                    .take(MAX_ENTRIES)
                    .filter(|entry| entry.document_bytes() < 1 << 16);
                self.mods = mods.filter_map(|entry| entry.deserialize().ok()).collect();
            }
            (b"BlockedItemIds" | b"blocked", Tag::IntArray(ids)) => {
                self.ids
                    .set_blocked(ids.iter().take(MAX_ENTRIES).map(|&id| i32::from_be_bytes(id)));
            }
            _ => {}
        }
    }

    /// Without `only`, the first byte of each name says what it names, as in 1.7.10.
    fn read_ids(
        &mut self,
        cursor: &mut Cursor,
        only: Option<IdKind>,
        depth: u32,
    ) -> Result<(), NbtError> {
        let (element, len) = cursor.list_header()?;
        let ids = &mut self.ids;
        ids.reserve(len.min(MAX_ENTRIES));
        for index in 0..len {
            if element != kind::COMPOUND || index >= MAX_ENTRIES {
                cursor.skip(element, depth + 1)?;
                continue;
            }
            let (mut key, mut id) = (None, None);
            while let Some((kind, name)) = cursor.entry()? {
                match (name, kind) {
                    (b"K", kind::STRING) => key = Some(cursor.string()?),
                    (b"V", _) => id = cursor.value(kind, depth + 2)?.integer(),
                    _ => cursor.skip(kind, depth + 2)?,
                }
            }
            let named = match (only, key) {
                (Some(kind), Some(name)) => Some((kind, name)),
                (None, Some([1, name @ ..])) => Some((IdKind::Block, name)),
                (None, Some([2, name @ ..])) => Some((IdKind::Item, name)),
                _ => None,
            };
            if let Some(((kind, name), id)) = named.zip(id) {
                ids.push(kind, name, id as i32);
                self.has_id_map |= kind == IdKind::Block;
            }
        }
        Ok(())
    }

    /// The game writes its version only from 1.9 on; before that, Forge's version tells.
    fn game_version(&self, data: Compound) -> Option<String> {
        if let Some(name) = data.compound("Version").and_then(|version| version.string("Name")) {
            return Some(name.into());
        }
        let forge = self.installed("forge");
        let with_forge = |game| forge.map(|forge| format!("{game}, Forge {}", forge.version));
        match (forge.map_or("", |forge| &forge.version), data.integer("version")) {
            (version, _) if version.starts_with("10.13.") => with_forge("1.7.10"),
            (version, _) if version.starts_with("10.12.") => with_forge("1.7.2"),
            (_, Some(19_132)) => Some("Beta 1.3 to 1.1 (McRegion)".into()),
            (_, Some(19_133)) => with_forge("1.2 to 1.8").or(Some("1.2 to 1.8".into())),
            _ => None,
        }
    }

    pub fn installed(&self, id: &str) -> Option<&Mod> {
        Mod::find(&self.mods, id)
    }

    pub fn block_names(&self) -> &BlockNames {
        self.block_names.get_or_init(|| self.ids.block_names())
    }

    pub(crate) fn item_names(&self) -> &ItemNames {
        self.item_names.get_or_init(|| self.ids.item_names())
    }

    /// Stands for a file that exists and cannot be read.
    pub(super) fn unreadable(finding: Finding) -> Self {
        Self { finding: Some(finding), ..Self::default() }
    }

    /// For a job that needs the names of modded blocks: why there are none.
    pub fn missing_names(&self) -> Option<Finding> {
        if self.finding.is_some() || self.has_id_map {
            return self.finding.clone();
        }
        let message = "This world has no block names: there is no level.dat, or it has no Forge \
                       id map. Only vanilla blocks are known, so no frame or motor can be \
                       recognised. Use the whole world, with its top level.dat.";
        Some(Finding::new(Code::NamesUnavailable, message))
    }

    /// Whether the game would delete a stack with this id. That is never known without a map of
    /// 1.7.10. An id of 0 or less marks an empty slot.
    pub(crate) fn lacks_item(&self, id: i32) -> bool {
        self.has_id_map
            && !self.is_after_1_7
            && id > 0
            && !VANILLA_ITEMS.iter().any(|ids| ids.contains(&id))
            && BlockFacts::of(BlockId(id as u32)).is_none()
            && !self.item_ids.get_or_init(|| self.ids.all_ids().collect()).contains(&id)
    }

    /// The ids that the world knows; `None` without an id map, when any id may be right.
    pub(crate) fn registered_ids(&self) -> Option<&IdSet> {
        if !self.has_id_map {
            return None;
        }
        Some(self.registered_ids.get_or_init(|| IdSet::new(self.ids.block_ids())))
    }
}
