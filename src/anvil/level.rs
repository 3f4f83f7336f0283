//! A world's folder and its `level.dat`: names, spawn point and mods.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::{MAX_INFLATED_BYTES, read_limited};
use super::{Fault, discover};
use crate::chunk::{BlockId, BlockNames, BlockPos, IdSet};
use crate::compress::{Inflater, Wrapper};
use crate::finding::{Code, Finding, Place};
use crate::nbt::{Compound, Tag, decode_string, kind};

/// In Forge 1.7.10's list of ids, this starts a block's name; items have another mark.
const BLOCK_MARK: &[u8] = &[1];
/// More blocks or mods than any game has; it bounds what a damaged file can make us keep.
const MAX_ENTRIES: usize = 1 << 20;

/// The folder that holds a world's `level.dat` and its dimensions.
#[derive(Debug)]
pub struct World {
    pub path: PathBuf,
}

/// What `level.dat` says. All of it is optional: a world encodes without one.
#[derive(Clone, Debug, Default)]
pub struct Level {
    pub name: Option<String>,
    pub spawn: Option<BlockPos>,
    pub game_version: Option<String>,
    pub mods: Vec<Mod>,
    pub names: BlockNames,
    pub has_id_map: bool,
    /// Ids that Forge keeps free because the mod that had them is gone.
    pub(crate) blocked_ids: Vec<BlockId>,
    /// Set when the file exists and cannot be read.
    pub finding: Option<Finding>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Mod {
    #[serde(rename(deserialize = "ModId"))]
    pub id: String,
    #[serde(rename(deserialize = "ModVersion"), default)]
    pub version: String,
}

impl World {
    pub fn level_path(&self) -> PathBuf {
        self.path.join("level.dat")
    }

    pub(crate) fn name(&self) -> String {
        discover::name_of(&self.path)
    }

    /// The folders where the game's configs may be: on a server, then on a client.
    pub(crate) fn config_folders(&self) -> [PathBuf; 2] {
        let server = discover::parent_of(&self.path);
        [server.join("config"), discover::parent_of(&server).join("config")]
    }

    /// Reads `level.dat` anew; a modpack's is too large to keep for every world of a scan.
    pub fn level(&self) -> Level {
        let path = self.level_path();
        if !path.exists() {
            return Level::default();
        }
        self.with_nbt(Level::new)
            .unwrap_or_else(|finding| Level { finding: Some(*finding), ..Level::default() })
    }

    pub fn with_nbt<T>(&self, use_root: impl FnOnce(Compound) -> T) -> Result<T, Box<Finding>> {
        let path = self.level_path();
        read_root(&path, use_root).map_err(|fault| {
            let message = "level.dat cannot be read, so only vanilla blocks have names. No packet depends on it. \
                           The game keeps the previous one as level.dat_old.";
            Box::new(Finding::new(Code::NamesUnavailable, message).at(Place::in_file(&path).with_detail(fault)))
        })
    }
}

fn read_root<T>(path: &Path, use_root: impl FnOnce(Compound) -> T) -> Result<T, Fault> {
    let stored = read_limited(path)?;
    if stored.first() == Some(&kind::COMPOUND) {
        return Ok(use_root(Compound::parse(&stored)?));
    }
    let mut inflater = Inflater::default();
    let nbt = inflater.inflate(Wrapper::Gzip, &stored, MAX_INFLATED_BYTES, || ())?;
    Ok(use_root(Compound::parse(&nbt)?))
}

impl Level {
    fn new(root: Compound) -> Self {
        let mut level = Self::default();
        let mut data = None;
        for (name, tag) in root.entries() {
            match (name, tag) {
                (b"Data", Tag::Compound(compound)) => data = Some(compound),
                (b"FML", Tag::Compound(fml)) => {
                    fml.entries().for_each(|(name, tag)| level.read_forge_tag(name, tag))
                }
                _ => {}
            }
        }
        if let Some(data) = data {
            level.name = data.string("LevelName").map(String::from);
            let spawn = data.int("SpawnX").zip(data.int("SpawnZ"));
            level.spawn = spawn.map(|(x, z)| BlockPos::new(x, data.int("SpawnY").unwrap_or(64), z));
            level.game_version = level.game_version(data);
        }
        level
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
            (b"ItemData", Tag::List(entries)) => self.read_ids(entries.compounds(), BLOCK_MARK),
            (b"BlockedItemIds" | b"blocked", Tag::IntArray(ids)) => {
                self.blocked_ids = ids
                    .iter()
                    .take(MAX_ENTRIES)
                    .map(|&id| BlockId(u32::from_be_bytes(id)))
                    .collect();
            }
            (b"Registries", Tag::Compound(registries)) => {
                if let Some(blocks) = registries.compound("minecraft:blocks") {
                    self.read_ids(blocks.compounds("ids"), b"");
                    blocks
                        .get("blocked")
                        .into_iter()
                        .for_each(|tag| self.read_forge_tag(b"blocked", tag));
                }
            }
            _ => {}
        }
    }

    fn read_ids<'a>(&mut self, entries: impl Iterator<Item = Compound<'a>>, mark: &[u8]) {
        for entry in entries.take(MAX_ENTRIES) {
            let (mut key, mut id) = (None, None);
            for (name, tag) in entry.entries() {
                match (name, tag) {
                    (b"K", Tag::String(bytes)) => key = bytes.strip_prefix(mark),
                    (b"V", _) => id = tag.integer().and_then(|id| id.try_into().ok()),
                    _ => {}
                }
            }
            if let Some((key, id)) = key.zip(id) {
                self.names.insert(BlockId(id), &decode_string(key));
                self.has_id_map = true;
            }
        }
    }

    /// The game writes its version only from 1.9 on; before that, Forge's version tells.
    fn game_version(&self, data: Compound) -> Option<String> {
        if let Some(name) = data.compound("Version").and_then(|version| version.string("Name")) {
            return Some(name.into());
        }
        let forge = self.mods.iter().find(|entry| entry.id.eq_ignore_ascii_case("forge"));
        let with_forge = |game| forge.map(|forge| format!("{game}, Forge {}", forge.version));
        match (forge.map_or("", |forge| &forge.version), data.integer("version")) {
            (version, _) if version.starts_with("10.13.") => with_forge("1.7.10"),
            (version, _) if version.starts_with("10.12.") => with_forge("1.7.2"),
            (_, Some(19_132)) => Some("Beta 1.3 to 1.1 (McRegion)".into()),
            (_, Some(19_133)) => with_forge("1.2 to 1.8").or(Some("1.2 to 1.8".into())),
            _ => None,
        }
    }

    /// For a job that needs the names of modded blocks: why there are none.
    pub fn missing_names(&self) -> Option<Finding> {
        let message = "This world has no block names: there is no level.dat, or it has no Forge id map. Only \
                       vanilla blocks are known, so no frame or motor can be recognised. Use the whole world, \
                       with its top level.dat.";
        self.finding
            .clone()
            .or_else(|| (!self.has_id_map).then(|| Finding::new(Code::NamesUnavailable, message)))
    }

    /// The ids that the world knows; `None` without an id map, when any id may be right.
    pub(crate) fn registered_ids(&self) -> Option<IdSet> {
        self.has_id_map.then(|| IdSet::new(self.names.iter().map(|(id, _)| id)))
    }
}
