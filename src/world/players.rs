//! A world's players: their files, and the names that the server has cached for them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{LevelDat, World, read_gzipped_document, read_text};
use crate::finding::{Code, Finding, Level, Place};
use crate::nbt::{Compound, RejectedTag};
use crate::region::Damage;
use crate::store::StorePath;
use crate::support::FileError;

pub(crate) struct Player {
    /// In lower case, with dashes. Files from before 1.7.6 have only a name.
    pub uuid: Option<String>,
    pub name: Option<String>,
    pub file: StorePath,
    /// For the owner of a single-player world, who is kept in `level.dat`.
    document: Option<Vec<u8>>,
}

/// Why a player's file is of no use to the game.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PlayerDamage {
    #[error(transparent)]
    Unreadable(#[from] Damage),
    #[error(transparent)]
    RejectedTag(#[from] RejectedTag),
}

impl Player {
    /// The player whose save this file of [`World::players_folder`] is. Mods keep other files
    /// there.
    pub(super) fn of_file(file: StorePath) -> Option<Self> {
        let file_name = file.name();
        let stem = file_name.strip_suffix(".dat")?;
        let is_by_uuid = file.parent().name() == "playerdata";
        if is_by_uuid && is_uuid(stem) {
            Some(Self { uuid: Some(stem.to_lowercase()), name: None, file, document: None })
        } else if !is_by_uuid && is_name(stem) {
            Some(Self { uuid: None, name: Some(stem.into()), file, document: None })
        } else {
            None
        }
    }

    /// What `repair` can be given to find them again.
    pub fn key(&self) -> &str {
        self.name.as_deref().or(self.uuid.as_deref()).unwrap_or("owner")
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.uuid.as_deref()).unwrap_or("the world's owner")
    }

    /// By name in any case, by UUID with or without dashes, or by the name behind an offline UUID.
    pub fn is_called(&self, wanted: &str) -> bool {
        let uuid = self.uuid.as_deref().unwrap_or_default();
        let by_name = self.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(wanted));
        let by_uuid = uuid.replace('-', "").eq_ignore_ascii_case(&wanted.replace('-', ""));
        by_name || (by_uuid && !uuid.is_empty()) || uuid == offline_uuid(wanted)
    }

    pub fn place(&self) -> Place {
        Place::in_file(self.file.path())
    }

    /// The files that mods keep for them beside their own, such as `NAME.baub`, in name order.
    pub fn other_files(&self, world: &World) -> Vec<StorePath> {
        let mut files = Vec::new();
        for child in world.players_folder().children().unwrap_or_default() {
            let file_name = child.location.name();
            let Some((stem, _)) = file_name.split_once('.') else { continue };
            let mut own_stems = self.name.iter().chain(&self.uuid);
            let is_theirs = own_stems.any(|own| own.eq_ignore_ascii_case(stem));
            if is_theirs && child.location.path() != self.file.path() && child.location.is_file() {
                files.push(child.location);
            }
        }
        files
    }

    /// Lends their saved data to `use_root`.
    pub fn read<T>(&self, use_root: impl FnOnce(Compound) -> T) -> Result<T, PlayerDamage> {
        let parse = |document: &[u8]| {
            Ok(match Compound::parse_as_java(document)? {
                (root, None) => Ok(use_root(root)),
                (_, Some(rejected)) => Err(PlayerDamage::from(rejected)),
            })
        };
        match &self.document {
            Some(document) => parse(document).map_err(Damage::from)?,
            None => read_gzipped_document(&self.file, parse)?,
        }
    }

    pub fn finding(&self, damage: &PlayerDamage) -> Finding {
        let place = self.place().with_detail(format_args!("{}: {damage}", self.label()));
        if matches!(damage, PlayerDamage::Unreadable(damage) if damage.is_unchecked()) {
            return Finding::not_checked().at(place);
        }
        let message = "A player's file cannot be read. They start afresh at their next login, \
                       with nothing, and that is saved over it. Copy the file from a backup first.";
        Finding::new(Code::PlayerDamaged, message).at(place)
    }
}

impl World {
    /// Everyone who has a save here, in the order of their files. A name cache that cannot be read
    /// is added to `findings`.
    pub fn players(&self, level: &LevelDat, findings: &mut impl Extend<Finding>) -> Vec<Player> {
        let folder = self.players_folder();
        let mut players = Vec::new();
        // The sweep reports a folder that cannot be listed.
        for child in folder.children().unwrap_or_default() {
            players.extend(Player::of_file(child.location));
        }
        // A server ignores the owner's copy, and a client prefers it.
        if let Some(document) = &level.player
            && self.properties_file().is_missing()
        {
            let uuid = Compound::parse(document).ok().and_then(own_uuid);
            players.retain(|player| uuid.is_none() || player.uuid != uuid);
            players.push(Player {
                uuid,
                name: None,
                file: self.level_file(),
                document: Some(document.clone()),
            });
        }
        if players.iter().any(|player| player.name.is_none()) {
            let names = self.cached_names(findings);
            for player in players.iter_mut().filter(|player| player.name.is_none()) {
                player.name = player.uuid.as_ref().and_then(|uuid| names.get(uuid).cloned());
            }
        }
        players
    }

    /// Before 1.7.6 the files were named after the players, and lay in another folder.
    pub fn players_folder(&self) -> StorePath {
        let by_uuid = self.folder.join("playerdata");
        if by_uuid.is_folder() { by_uuid } else { self.folder.join("players") }
    }

    /// Names by UUID. Of two caches the one nearer to the world wins, and in one folder Forge's,
    /// since the game's own drops players after a month.
    fn cached_names(&self, findings: &mut impl Extend<Finding>) -> BTreeMap<String, String> {
        #[derive(Deserialize)]
        struct Cached {
            uuid: String,
            name: String,
        }

        let mut names = Vec::new();
        for folder in self.game_folders().iter().rev() {
            let vanilla: Vec<Cached> = read_cache(&folder.join("usercache.json"), findings);
            names.extend(vanilla.into_iter().map(|cached| (cached.uuid, cached.name)));
            names
                .extend(read_cache::<BTreeMap<_, _>>(&folder.join("usernamecache.json"), findings));
        }
        names.into_iter().map(|(uuid, name)| (uuid.to_lowercase(), name)).collect()
    }
}

fn read_cache<T: Default + serde::de::DeserializeOwned>(
    file: &StorePath,
    findings: &mut impl Extend<Finding>,
) -> T {
    if file.is_missing() {
        return T::default();
    }
    let parsed = read_text(file).and_then(|text| {
        serde_json::from_str(&text).map_err(|error| FileError::new(file.path(), None, error))
    });
    parsed.unwrap_or_else(|error| {
        let message =
            "A cache of players' names cannot be read, so some may go by their UUIDs here.";
        let place = Place::in_file(file.path()).with_detail(error.cause);
        findings.extend([Finding::new(Code::NamesUnavailable, message)
            .at(place)
            .with_level(Level::Note)]);
        T::default()
    })
}

fn is_uuid(text: &str) -> bool {
    let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

fn is_name(text: &str) -> bool {
    text.len() <= 16 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn own_uuid(player: Compound) -> Option<String> {
    let most = player.integer("UUIDMost")? as u64;
    let least = player.integer("UUIDLeast")? as u64;
    Some(dashed((u128::from(most) << 64) | u128::from(least)))
}

/// What a server in offline mode calls a player: the version-3 UUID of their name.
fn offline_uuid(name: &str) -> String {
    let mut bytes = md5::compute(format!("OfflinePlayer:{name}")).0;
    bytes[6] = bytes[6] & 0x0f | 0x30;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    dashed(u128::from_be_bytes(bytes))
}

fn dashed(uuid: u128) -> String {
    let hex = format!("{uuid:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
