//! A world's folder, and the server's files beside it.

use super::LevelDat;
use crate::finding::{Code, Finding, Place};
use crate::nbt::{NbtError, kind};
use crate::region::{Damage, MAX_INFLATED_BYTES};
use crate::store::Location;
use crate::support::compress::{Inflater, Wrapper};
use crate::support::{FileError, text};

/// The game keeps `view-distance` within these.
const VIEW_DISTANCES: (i32, i32) = (3, 20);

/// The folder that holds a world's `level.dat` and its dimensions.
#[derive(Debug)]
pub struct World {
    pub folder: Location,
}

impl World {
    /// The game's own default.
    pub const DEFAULT_VIEW_DISTANCE: u8 = 10;

    pub fn name(&self) -> String {
        self.folder.name()
    }

    pub fn level_file(&self) -> Location {
        self.folder.join("level.dat")
    }

    /// The game keeps the one before.
    pub fn old_level_file(&self) -> Location {
        self.folder.join("level.dat_old")
    }

    /// Only a server has one.
    pub fn properties_file(&self) -> Location {
        self.folder.parent().join("server.properties")
    }

    /// Where the game runs, and keeps its configs: on a server, then on a client.
    pub fn game_folders(&self) -> [Location; 2] {
        [self.folder.parent(), self.folder.parent().parent()]
    }

    /// Reads `level.dat` anew; a modpack's is too large to keep for every world of a scan.
    pub fn level(&self) -> LevelDat {
        self.read_level(LevelDat::parse)
    }

    /// The same without its block names.
    pub fn unnamed_level(&self) -> LevelDat {
        self.read_level(LevelDat::parse_unnamed)
    }

    fn read_level(&self, parse: fn(&[u8]) -> Result<LevelDat, NbtError>) -> LevelDat {
        let file = self.level_file();
        if file.is_missing() {
            return LevelDat::default();
        }
        read_document(&file, parse).unwrap_or_else(|damage| LevelDat {
            finding: Some(unreadable_level(&file, &damage)),
            ..LevelDat::default()
        })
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

pub(crate) fn unreadable_level(file: &Location, damage: &Damage) -> Finding {
    let message = "level.dat cannot be read, so only vanilla blocks have names. No packet depends on it. \
                   The game keeps the previous one as level.dat_old.";
    Finding::new(Code::NamesUnavailable, message)
        .at(Place::in_file(file.path()).with_detail(damage))
}

/// Lends a file of NBT, gzipped or not, to `parse`.
pub(crate) fn read_document<T>(
    file: &Location,
    parse: impl FnOnce(&[u8]) -> Result<T, NbtError>,
) -> Result<T, Damage> {
    let stored = file.read(MAX_INFLATED_BYTES)?;
    if stored.first() == Some(&kind::COMPOUND) {
        return Ok(parse(&stored)?);
    }
    let mut inflater = Inflater::default();
    let nbt = inflater.inflate(Wrapper::Gzip, &stored, MAX_INFLATED_BYTES, || ())?;
    Ok(parse(&nbt)?)
}

/// A config or a cache of the game's, as people save text.
pub(crate) fn read_text(file: &Location) -> Result<String, FileError> {
    let contents = file.open().map_err(|error| FileError::new(file.path(), None, error))?;
    text::read(file.path(), contents.into_reader())
}
