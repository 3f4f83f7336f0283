//! A world's folder, and the server's files beside it.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use super::{LevelDat, read_level};
use crate::finding::{Code, Finding, Place};
use crate::nbt::{NbtError, kind};
use crate::region::{Damage, MAX_INFLATED_BYTES, inflate_document};
use crate::store::sniff::GZIP_SIGNATURE;
use crate::store::{Cached, Recent, StorePath};
use crate::support::compress::{Inflater, Wrapper};
use crate::support::{FileError, text};

/// The game keeps `view-distance` within these.
const VIEW_DISTANCES: (i32, i32) = (3, 20);

/// In single player it follows the render distance, which has this default.
const SINGLE_PLAYER_VIEW_DISTANCE: u8 = 12;

/// The folder that holds a world's `level.dat` and its dimensions.
#[derive(Debug)]
pub struct World {
    pub folder: StorePath,
    level: Cached<LevelDat>,
    /// Kept when the `level.dat` itself has left the cache.
    level_finding: OnceLock<Option<Finding>>,
}

impl World {
    /// A server's default.
    pub const DEFAULT_VIEW_DISTANCE: u8 = 10;

    pub(super) fn new(folder: StorePath, recent_levels: &Arc<Recent<LevelDat>>) -> Self {
        Self { folder, level: Cached::new(recent_levels), level_finding: OnceLock::new() }
    }

    pub fn name(&self) -> String {
        self.folder.name()
    }

    pub fn level_file(&self) -> StorePath {
        self.folder.join("level.dat")
    }

    /// The game keeps the one before.
    pub fn old_level_file(&self) -> StorePath {
        self.folder.join("level.dat_old")
    }

    /// Only a server has one.
    pub fn properties_file(&self) -> StorePath {
        self.folder_above().join("server.properties")
    }

    /// Where the game runs, and keeps its configs: on a server, then on a client.
    pub fn game_folders(&self) -> [StorePath; 2] {
        let above = self.folder_above();
        [above.clone(), above.parent()]
    }

    /// A zip that holds only worlds stands for them, so the folder that it lies in counts as
    /// theirs. One that has the game's own files is complete.
    fn folder_above(&self) -> StorePath {
        let has_game_files = |folder: &StorePath| {
            let names = ["server.properties", "config", "usercache.json", "usernamecache.json"];
            names.iter().any(|name| !folder.join(name).is_missing())
        };
        let mut above = self.folder.parent();
        while let Some(zip) = above.zip_file()
            && !has_game_files(&above)
            && !has_game_files(&above.parent())
        {
            above = zip.parent();
        }
        above
    }

    /// Its `level.dat`, from the cache. An empty one stands for a missing or unreadable file.
    pub fn level(&self) -> Arc<LevelDat> {
        let Ok(level) = self.level.get_or_read(|| Ok::<_, Infallible>(self.read_level()));
        level
    }

    /// Its `level.dat`, or else the one before; an empty one if neither can be read.
    pub fn readable_level(&self) -> Arc<LevelDat> {
        let level = self.level();
        if level.has_data {
            return level;
        }
        read_level(&self.old_level_file()).map_or(level, Arc::new)
    }

    /// Reads `level.dat` without keeping it, for one look at each of many inputs.
    pub fn read_level(&self) -> LevelDat {
        let file = self.level_file();
        let level = match read_document(&file, LevelDat::parse) {
            Ok(level) => level,
            Err(_) if file.is_missing() => LevelDat::default(),
            Err(damage) => LevelDat::unreadable(unreadable_level(&file, &damage)),
        };
        self.level_finding.get_or_init(|| level.finding.clone());
        level
    }

    /// Why the world has no names, if that is because its `level.dat` cannot be read.
    pub fn level_finding(&self) -> Option<Finding> {
        match self.level_finding.get() {
            Some(finding) => finding.clone(),
            None => self.level().finding.clone(),
        }
    }

    /// How many chunks each way a player sees here. What cannot be read is taken to be the default.
    pub fn view_distance_or_default(&self) -> u8 {
        if self.properties_file().is_missing() && self.level().player.is_some() {
            return self.render_distance().unwrap_or(SINGLE_PLAYER_VIEW_DISTANCE);
        }
        self.view_distance().ok().flatten().unwrap_or(Self::DEFAULT_VIEW_DISTANCE)
    }

    /// From the `options.txt` of the client that has this world among its saves.
    fn render_distance(&self) -> Option<u8> {
        let [_, client] = self.game_folders();
        let options = read_text(&client.join("options.txt")).ok()?;
        let value = options.lines().rev().find_map(|line| line.strip_prefix("renderDistance:"))?;
        let distance: i32 = value.trim().parse().ok()?;
        Some(distance.clamp(VIEW_DISTANCES.0, VIEW_DISTANCES.1) as u8)
    }

    /// `view-distance` in the `server.properties` beside the world, if there is one.
    pub fn view_distance(&self) -> Result<Option<u8>, FileError> {
        let file = self.properties_file();
        if file.is_missing() {
            return Ok(None);
        }
        let text = read_text(&file)?;
        let values = text.lines().zip(1..).filter_map(|(line, number)| {
            let rest = line.trim().strip_prefix("view-distance")?;
            rest.starts_with(['=', ':', ' ', '\t'])
                .then(|| (rest.trim_start_matches(['=', ':', ' ', '\t']), number))
        });
        let Some((value, line)) = values.last() else { return Ok(None) };
        let distance: i32 = value.parse().map_err(|_| {
            let cause = format!("view-distance is `{value}`, which the game takes for no number");
            FileError::new(file.path(), Some(line), cause)
        })?;
        Ok(Some(distance.clamp(VIEW_DISTANCES.0, VIEW_DISTANCES.1) as u8))
    }
}

pub(crate) fn unreadable_level(file: &StorePath, damage: &Damage) -> Finding {
    let place = Place::in_file(file.path()).with_detail(damage);
    if damage.is_unchecked() {
        return Finding::not_checked().at(place);
    }
    let message = "level.dat cannot be read, so only vanilla blocks have names. No packet depends \
                   on it. The game keeps the previous one as level.dat_old.";
    Finding::new(Code::NamesUnavailable, message).at(place)
}

/// Lends a file of NBT, gzipped or not, to `parse`.
pub(crate) fn read_document<T>(
    file: &StorePath,
    parse: impl FnOnce(&[u8]) -> Result<T, NbtError>,
) -> Result<T, Damage> {
    let stored = file.read(MAX_INFLATED_BYTES)?;
    if stored.first() == Some(&kind::COMPOUND) {
        return Ok(parse(&stored)?);
    }
    parse_gzipped(&stored, parse)
}

/// Lends a `level.dat` or a player's file to `parse` as the game reads it, which is only as gzip.
pub(crate) fn read_gzipped_document<T>(
    file: &StorePath,
    parse: impl FnOnce(&[u8]) -> Result<T, NbtError>,
) -> Result<T, Damage> {
    parse_gzipped(&file.read(MAX_INFLATED_BYTES)?, parse)
}

fn parse_gzipped<T>(
    stored: &[u8],
    parse: impl FnOnce(&[u8]) -> Result<T, NbtError>,
) -> Result<T, Damage> {
    if stored.is_empty() {
        return Err(Damage::EmptyFile);
    }
    if !stored.starts_with(GZIP_SIGNATURE) {
        return Err(Damage::NotGzipped);
    }
    let mut inflater = Inflater::default();
    Ok(parse(&inflate_document(&mut inflater, Wrapper::Gzip, stored, || ())?)?)
}

/// A config or a cache of the game's, as people save text.
pub(crate) fn read_text(file: &StorePath) -> Result<String, FileError> {
    let contents = file.open().map_err(|error| FileError::new(file.path(), None, error))?;
    text::read(file.path(), contents.into_reader())
}
