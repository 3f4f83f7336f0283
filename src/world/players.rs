//! A world's players: their files, and the names that the server has cached for them.

mod lookup;
mod state;

use std::collections::BTreeMap;

use serde::Deserialize;
use uuid::Uuid;

use super::{LevelDat, World, read_gzipped_document, read_text};
use crate::finding::{Code, Finding, Level, Place};
use crate::nbt::{Compound, RejectedTag};
use crate::region::Damage;
use crate::store::StorePath;
use crate::support::FileError;

pub use lookup::PlayerLookupError;
pub(crate) use state::{PlayerDimensions, SavedPlace, StuckCause};

/// What a user calls the owner of a single-player world.
const OWNER: &str = "owner";

#[derive(Clone, Debug)]
pub(crate) struct Player {
    /// Files from before 1.7.6 have only a name.
    pub uuid: Option<Uuid>,
    pub name: Option<String>,
    pub file: StorePath,
    /// The UUID in lower case, with dashes.
    uuid_text: Option<String>,
    /// Whether another save of their world answers to their name too.
    shares_name: bool,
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
    fn new(uuid: Option<Uuid>, name: Option<String>, file: StorePath) -> Self {
        let uuid_text = uuid.map(|uuid| uuid.to_string());
        Self { uuid, name, file, uuid_text, shares_name: false, document: None }
    }

    /// The player whose save this file of [`World::players_folder`] is. Mods keep other files
    /// there.
    pub fn of_file(file: StorePath) -> Option<Self> {
        let file_name = file.name();
        let stem = file_name.strip_suffix(".dat")?;
        if file.parent().name() == "playerdata" {
            let uuid: uuid::fmt::Hyphenated = stem.parse().ok()?;
            Some(Self::new(Some(uuid.into_uuid()), None, file))
        } else if is_name(stem) {
            Some(Self::new(None, Some(stem.into()), file))
        } else {
            None
        }
    }

    /// What a printed command gives to find them again: their name, or their UUID if they have no
    /// name or share it with another save.
    pub fn key(&self) -> &str {
        let (name, uuid) = (self.name.as_deref(), self.uuid_text.as_deref());
        let key = if self.shares_name { uuid.or(name) } else { name.or(uuid) };
        key.unwrap_or(OWNER)
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.uuid_text.as_deref()).unwrap_or("the world's owner")
    }

    /// Whether they are kept in `level.dat`, as `Data.Player`.
    pub fn is_owner(&self) -> bool {
        self.document.is_some()
    }

    /// By name in any case, by UUID with or without dashes, by the name behind an offline UUID, or
    /// as `owner`.
    pub fn is_called(&self, wanted: &str) -> bool {
        let wanted_uuid = || Uuid::try_parse(wanted).unwrap_or_else(|_| offline_uuid(wanted));
        self.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(wanted))
            || self.uuid.is_some_and(|uuid| uuid == wanted_uuid())
            || (self.is_owner() && wanted.eq_ignore_ascii_case(OWNER))
    }

    /// Whether `other`, from another save of the world, is the same player.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self.uuid, other.uuid) {
            (None, None) => self.file.name() == other.file.name(),
            (uuid, other_uuid) => uuid == other_uuid,
        }
    }

    pub fn place(&self) -> Place {
        Place::in_file(self.file.path())
    }

    /// The files that mods keep for them beside their own, such as `NAME.baub`, in name order.
    pub fn other_files(&self, world: &World) -> Vec<StorePath> {
        let mut files = world.files_beside_players();
        files.retain(|file| {
            let stem = file_stem(file);
            self.file_stems().any(|own| own.eq_ignore_ascii_case(&stem))
        });
        files
    }

    /// What the names of their other files start with, in any case: their name or their UUID.
    pub fn file_stems(&self) -> impl Iterator<Item = &str> {
        self.name.iter().chain(&self.uuid_text).map(String::as_str)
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
        let (mut players, mut other_files) = (Vec::new(), Vec::new());
        // The sweep reports a folder that cannot be listed.
        for child in self.players_folder().children().unwrap_or_default() {
            match Player::of_file(child.location.clone()) {
                Some(player) => players.push(player),
                None => other_files.push(child.location),
            }
        }
        // A server ignores the owner's copy, and a client prefers it.
        if let Some(document) = &level.player
            && self.properties_file().is_missing()
        {
            let uuid = Compound::parse(document).ok().and_then(|root| stored_uuid(root, "UUID"));
            players.retain(|player| uuid.is_none() || player.uuid != uuid);
            let document = Some(document.clone());
            players.push(Player { document, ..Player::new(uuid, None, self.level_file()) });
        }
        if players.iter().any(|player| player.name.is_none()) {
            // In offline mode the UUID follows from the name, which a file like `NAME.baub` tells.
            let stems = other_files.iter().map(file_stem).filter(|stem| is_name(stem));
            let mut names: BTreeMap<_, _> = stems.map(|name| (offline_uuid(&name), name)).collect();
            names.extend(self.cached_names(findings));
            for player in players.iter_mut().filter(|player| player.name.is_none()) {
                player.name = player.uuid.and_then(|uuid| names.get(&uuid).cloned());
            }
        }
        mark_shared_names(&mut players);
        players
    }

    /// The files of [`World::players_folder`] that are no player's save, in name order.
    pub fn files_beside_players(&self) -> Vec<StorePath> {
        let children = self.players_folder().children().unwrap_or_default();
        let files =
            children.into_iter().filter(|child| child.is_plain_file || child.location.is_file());
        let files = files.map(|child| child.location);
        files.filter(|file| Player::of_file(file.clone()).is_none()).collect()
    }

    /// Before 1.7.6 the files were named after the players, and lay in another folder.
    pub fn players_folder(&self) -> StorePath {
        let by_uuid = self.folder.join("playerdata");
        if by_uuid.is_folder() { by_uuid } else { self.folder.join("players") }
    }

    /// Names by UUID. Of two caches the one nearer to the world wins, and in one folder Forge's,
    /// since the game's own drops players after a month.
    fn cached_names(&self, findings: &mut impl Extend<Finding>) -> BTreeMap<Uuid, String> {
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
        names.into_iter().filter_map(|(uuid, name)| Some((uuid.parse().ok()?, name))).collect()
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

/// Marks those whose name, given to [`Player::is_called`], would fit another save too.
fn mark_shared_names(players: &mut [Player]) {
    let mut saves_by_name = BTreeMap::<String, usize>::new();
    let mut names_by_uuid = BTreeMap::new();
    for player in players.iter() {
        let name = player.name.as_ref().map(|name| name.to_ascii_lowercase());
        let as_owner = if player.is_owner() { Some(OWNER.into()) } else { None };
        for name in name.iter().cloned().chain(as_owner) {
            *saves_by_name.entry(name).or_default() += 1;
        }
        names_by_uuid.extend(player.uuid.map(|uuid| (uuid, name)));
    }
    for player in players {
        let Some(name) = &player.name else { continue };
        let lower_case = name.to_ascii_lowercase();
        let offline_name = names_by_uuid.get(&offline_uuid(name));
        player.shares_name = saves_by_name.get(&lower_case) > Some(&1)
            || offline_name.is_some_and(|other| other.as_ref() != Some(&lower_case));
    }
}

/// The name or UUID that a file beside the players' saves starts with.
pub(crate) fn file_stem(file: &StorePath) -> String {
    file.name().split('.').next().unwrap_or_default().into()
}

fn is_name(text: &str) -> bool {
    text.len() <= 16 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The UUID in the two longs whose names are `prefix` and then `Most` and `Least`.
fn stored_uuid(nbt: Compound, prefix: &str) -> Option<Uuid> {
    let half = |suffix| nbt.integer(&format!("{prefix}{suffix}")).map(i64::cast_unsigned);
    Some(Uuid::from_u64_pair(half("Most")?, half("Least")?))
}

/// What a server in offline mode calls a player: the version-3 UUID of their name.
pub(crate) fn offline_uuid(name: &str) -> Uuid {
    uuid::Builder::from_md5_bytes(md5::compute(format!("OfflinePlayer:{name}")).0).into_uuid()
}
