//! Finding and reading `MCFrames.cfg` and `ForgeRelocation.cfg`.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::cfg::{self, Property, Value};
use crate::store::{Location, PathKind, identify};
use crate::support::text::{self, FileError};
use crate::support::words::excerpt;
use crate::world::{Dimension, World, read_text};

const LATCH_FILE: &str = "MCFrames.cfg";
const LIMIT_FILE: &str = "ForgeRelocation.cfg";
const DEFAULT_MOVE_LIMIT: i64 = 2048;
const DEFAULT_RULES: [&str; 3] = [
    "minecraft:bed -> minecraft:bed",
    "minecraft:wooden_door -> minecraft:wooden_door",
    "minecraft:iron_door -> minecraft:iron_door",
];

/// The latch rules and the move limit, as written. The default is the game's.
#[derive(Clone, Debug)]
pub struct LatchConfig {
    /// The file that the rules came from, unless they are the defaults.
    path: Option<PathBuf>,
    /// The line where Forge's list starts.
    pub(super) list_line: Option<usize>,
    pub(super) lines: Vec<(usize, Box<str>)>,
    move_limit: i64,
    limit_path: Option<PathBuf>,
}

impl Default for LatchConfig {
    fn default() -> Self {
        let lines = (1..).zip(DEFAULT_RULES.map(Box::from)).collect();
        Self {
            path: None,
            list_line: None,
            lines,
            move_limit: DEFAULT_MOVE_LIMIT,
            limit_path: None,
        }
    }
}

impl LatchConfig {
    /// The configs in the `config` folder beside a dimension's world; the defaults if there are none.
    pub fn discover(dimension: &Dimension) -> Result<Self, FileError> {
        Self::load(None, Some(dimension))
    }

    /// Reads a latch config, or the one in a folder, and any `ForgeRelocation.cfg` beside it.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::load(Some(path.as_ref()), None)
    }

    /// Parses Forge's syntax, or plain rules, one a line. `path` is only for messages.
    pub fn from_reader(path: impl AsRef<Path>, source: impl Read) -> Result<Self, FileError> {
        let path = path.as_ref();
        let text = text::read(path, source)?;
        let own = |lines: Vec<(usize, &str)>, list_line| Self {
            path: Some(path.to_owned()),
            list_line,
            lines: lines.into_iter().map(|(number, line)| (number, line.into())).collect(),
            ..Self::default()
        };
        if !cfg::is_forge_syntax(&text) {
            let rules = plain_rules(path, &text)?;
            return Ok(if rules.is_empty() { Self::default() } else { own(rules, None) });
        }
        match cfg::find(path, &text, "Latched Sets", "latch registry")? {
            Some(Property { line, value: Value::List(items) }) => Ok(own(items, Some(line))),
            Some(Property { line, .. }) => Err(FileError::new(
                path,
                Some(line),
                "the latch registry must be a list, from `<` to `>`",
            )),
            None => Ok(Self::default()),
        }
    }

    /// The file that the rules came from; `None` for the game's three defaults.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The most blocks that a motor moves.
    pub fn move_limit(&self) -> i64 {
        self.move_limit
    }

    /// Sets the most blocks that a motor moves.
    pub fn with_move_limit(self, move_limit: i64) -> Self {
        Self { move_limit, limit_path: None, ..self }
    }

    pub(crate) fn limit_path(&self) -> Option<&Path> {
        self.limit_path.as_deref()
    }

    /// A file that is `given` replaces the world's latches, but not a move limit beside the world.
    pub(crate) fn load(
        given: Option<&Path>,
        dimension: Option<&Dimension>,
    ) -> Result<Self, FileError> {
        let games = dimension.and_then(Dimension::world).into_iter().flat_map(World::game_folders);
        let mut folders: Vec<_> = games.map(|game| game.join("config")).collect();
        let find = |folders: &[Location], name| {
            folders.iter().map(|folder| folder.join(name)).find(|file| !file.is_missing())
        };
        let latch_file = match given {
            None => find(&folders, LATCH_FILE),
            Some(path) => {
                match identify(path).map_err(|error| FileError::new(path, None, error))? {
                    (folder, PathKind::Folder) => {
                        folders = vec![folder.clone(), folder.join("config")];
                        let cause = format!("there is no {LATCH_FILE} in this folder");
                        Some(find(&folders, LATCH_FILE).ok_or(FileError::new(path, None, cause))?)
                    }
                    (file, _) => {
                        folders.insert(0, file.parent());
                        Some(file)
                    }
                }
            }
        };
        let mut config = match &latch_file {
            Some(file) if file.is_file() => {
                Self::from_reader(file.path(), read_text(file)?.as_bytes())?
            }
            Some(pipe) => Self::from_reader(pipe.path(), text::open(pipe.path())?)?,
            None => Self::default(),
        };
        if let (Some(_), Some(file), None) = (given, &latch_file, &config.path) {
            let cause = "this is no latch config: it has no \"latch registry\" list, and no rule";
            return Err(FileError::new(file.path(), None, cause));
        }
        if let Some(file) = find(&folders, LIMIT_FILE)
            && let Some(limit) = read_move_limit(&file)?
        {
            (config.move_limit, config.limit_path) = (limit, Some(file.path().to_owned()));
        }
        Ok(config)
    }
}

fn plain_rules<'a>(path: &Path, text: &'a str) -> Result<Vec<(usize, &'a str)>, FileError> {
    let without_comment = |line: &'a str| {
        let starts_comment = |&(at, _): &(usize, &str)| {
            line[..at].chars().next_back().is_none_or(char::is_whitespace)
        };
        line[..line.match_indices('#').find(starts_comment).map_or(line.len(), |(at, _)| at)].trim()
    };
    let rules: Vec<_> =
        (1..).zip(text.lines().map(without_comment)).filter(|(_, line)| !line.is_empty()).collect();
    match rules.iter().find(|(_, line)| !line.contains("->")) {
        Some(&(number, line)) => Err(FileError::new(
            path,
            Some(number),
            format_args!("expected `key -> value`, not {:?}", excerpt(line)),
        )),
        None => Ok(rules),
    }
}

fn read_move_limit(file: &Location) -> Result<Option<i64>, FileError> {
    let (path, text) = (file.path(), read_text(file)?);
    let Some(Property { line, value }) = cfg::find(path, &text, "General", "moveLimit")? else {
        return Ok(None);
    };
    match value {
        Value::Single(number) if number.parse::<i32>().is_ok() => Ok(number.parse().ok()),
        _ => Err(FileError::new(
            path,
            Some(line),
            "moveLimit must be a whole number, as in `I:moveLimit=2048`",
        )),
    }
}
