//! Finding and reading `MCFrames.cfg` and `ForgeRelocation.cfg`.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::cfg::{self, Lines, Property, Value};
use crate::finding::{Code, Finding, Findings};
use crate::store::{PathKind, StorePath, identify};
use crate::support::text::{self, FileError};
use crate::support::words::excerpt;
use crate::world::{Dimension, World, read_text};

const LATCH_FILE: &str = "MCFrames.cfg";
const RELOCATION_FILE: &str = "ForgeRelocation.cfg";
const DEFAULT_MOVE_LIMIT: i64 = 2048;
const DEFAULT_RULES: [&str; 3] = [
    "minecraft:bed -> minecraft:bed",
    "minecraft:wooden_door -> minecraft:wooden_door",
    "minecraft:iron_door -> minecraft:iron_door",
];

/// The latch rules, the move limit and the tile movers, as written. The default is the game's.
#[derive(Clone, Debug)]
pub struct LatchConfig {
    /// The file that the rules came from, unless they are the defaults.
    path: Option<PathBuf>,
    /// The line where Forge's list starts.
    pub(super) list_line: Option<usize>,
    pub(super) lines: Lines,
    move_limit: i64,
    limit_path: Option<PathBuf>,
    /// The `ForgeRelocation.cfg` that was read, whatever it set.
    relocation_path: Option<PathBuf>,
    pub(super) movers: Option<MoverList>,
    /// What is wrong with the files, whatever the world.
    pub(super) findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub(super) struct MoverList {
    pub path: PathBuf,
    pub lines: Lines,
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
            relocation_path: None,
            movers: None,
            findings: Vec::new(),
        }
    }
}

impl LatchConfig {
    /// The configs in the `config` folder beside a dimension's world, or else the defaults.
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
        let own = |lines, list_line| Self {
            path: Some(path.to_owned()),
            list_line,
            lines,
            ..Self::default()
        };
        if !cfg::is_forge_syntax(&text) {
            let rules = plain_rules(path, &text)?;
            return Ok(if rules.is_empty() { Self::default() } else { own(rules, None) });
        }
        let mut findings = Findings::unbounded();
        let list = find_list(path, &text, "Latched Sets", "latch registry", &mut findings)?;
        let config = list.map(|list| own(list.items, Some(list.line))).unwrap_or_default();
        Ok(Self { findings: findings.finish(), ..config })
    }

    /// Takes the move limit and the tile movers from a `ForgeRelocation.cfg`. `path` is only for
    /// messages.
    pub fn with_relocation(
        mut self,
        path: impl AsRef<Path>,
        source: impl Read,
    ) -> Result<Self, FileError> {
        let path = path.as_ref();
        let (text, mut findings) = (text::read(path, source)?, Findings::unbounded());
        if let Some(limit) = find_move_limit(path, &text, &mut findings)? {
            (self.move_limit, self.limit_path) = (limit.into(), Some(path.to_owned()));
        }
        let movers = find_list(path, &text, "Tile Movers", "mover registry", &mut findings)?;
        self.movers = movers.map(|list| MoverList { path: path.to_owned(), lines: list.items });
        self.relocation_path = Some(path.to_owned());
        self.findings.extend(findings.finish());
        Ok(self)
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

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn limit_path(&self) -> Option<&Path> {
        self.limit_path.as_deref()
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn relocation_path(&self) -> Option<&Path> {
        self.relocation_path.as_deref()
    }

    /// Reads the config that is `given`, or else the one beside the world. A given file replaces
    /// only the latches: the world's `ForgeRelocation.cfg` still applies.
    pub(crate) fn load(
        given: Option<&Path>,
        dimension: Option<&Dimension>,
    ) -> Result<Self, FileError> {
        let games = dimension.and_then(Dimension::world).into_iter().flat_map(World::game_folders);
        let beside_world: Vec<_> = games.map(|game| game.join("config")).collect();
        let (latch_file, folders) = match given {
            Some(path) => locate_given(path, beside_world)?,
            None => (find_file(&beside_world, LATCH_FILE), beside_world),
        };
        let config = match &latch_file {
            Some(file) if file.is_file() => {
                Self::from_reader(file.path(), read_text(file)?.as_bytes())?
            }
            Some(pipe) => Self::from_reader(pipe.path(), text::open(pipe.path())?)?,
            None => Self::default(),
        };
        // A list in the wrong category already has a finding, which explains more than this error.
        let has_no_latches = config.path.is_none() && config.findings.is_empty();
        if let Some(file) = &latch_file
            && given.is_some()
            && has_no_latches
        {
            let cause = "this is no latch config: it has no \"latch registry\" list, and no rule";
            return Err(FileError::new(file.path(), None, cause));
        }
        match find_file(&folders, RELOCATION_FILE) {
            Some(file) => config.with_relocation(file.path(), read_text(&file)?.as_bytes()),
            None => Ok(config),
        }
    }
}

/// The latch file that `path` stands for, and the folders to look in for `ForgeRelocation.cfg`.
fn locate_given(
    path: &Path,
    mut beside_world: Vec<StorePath>,
) -> Result<(Option<StorePath>, Vec<StorePath>), FileError> {
    let (given, kind) = identify(path).map_err(|error| FileError::new(path, None, error))?;
    if kind != PathKind::Folder {
        if given.name() == RELOCATION_FILE {
            let folders = vec![given.parent()];
            return Ok((find_file(&folders, LATCH_FILE), folders));
        }
        beside_world.insert(0, given.parent());
        return Ok((Some(given), beside_world));
    }
    let folders = vec![given.clone(), given.join("config")];
    let latch_file = find_file(&folders, LATCH_FILE);
    if latch_file.is_none() && find_file(&folders, RELOCATION_FILE).is_none() {
        let cause = format!("there is no {LATCH_FILE} or {RELOCATION_FILE} in this folder");
        return Err(FileError::new(path, None, cause));
    }
    Ok((latch_file, folders))
}

fn find_file(folders: &[StorePath], name: &str) -> Option<StorePath> {
    folders.iter().map(|folder| folder.join(name)).find(|file| !file.is_missing())
}

fn plain_rules(path: &Path, text: &str) -> Result<Lines, FileError> {
    let mut rules = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let rule = without_comment(line).trim();
        if rule.contains("->") {
            rules.push((number, rule.into()));
        } else if !rule.is_empty() {
            let cause = format!("expected `key -> value`, not {:?}", excerpt(rule));
            return Err(FileError::new(path, Some(number), cause));
        }
    }
    Ok(rules)
}

/// A `#` inside a word is part of a name.
fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices('#') {
        if at == 0 || line[..at].ends_with(char::is_whitespace) {
            return &line[..at];
        }
    }
    line
}

struct List {
    line: usize,
    items: Lines,
}

fn find_list(
    path: &Path,
    text: &str,
    category: &str,
    name: &str,
    findings: &mut Findings,
) -> Result<Option<List>, FileError> {
    match cfg::find(path, text, category, name, findings)? {
        Some(Property { line, value: Value::List(items) }) => Ok(Some(List { line, items })),
        Some(Property { line, .. }) => {
            let cause = format!("the {name} must be a list, from `<` to `>`");
            Err(FileError::new(path, Some(line), cause))
        }
        None => Ok(None),
    }
}

fn find_move_limit(
    path: &Path,
    text: &str,
    findings: &mut Findings,
) -> Result<Option<i32>, FileError> {
    let Some(Property { line, value }) = cfg::find(path, text, "General", "moveLimit", findings)?
    else {
        return Ok(None);
    };
    let cause = "moveLimit must be a whole number, as in `I:moveLimit=2048`";
    let refusal = || FileError::new(path, Some(line), cause);
    let Value::Single(written) = value else { return Err(refusal()) };
    let limit = written.trim().parse().map_err(|_| refusal())?;
    if written != written.trim() {
        let message = format!(
            "The game crashes at start-up on a space before or after the number. The limit was \
             applied here. Write `I:moveLimit={limit}`."
        );
        findings
            .push(Finding::new(Code::ConfigCrashesGame, message).at(cfg::place(path, line, "")));
    }
    Ok(Some(limit))
}
