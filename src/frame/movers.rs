//! Tile movers: how the game carries each block. Only `static`, which leaves a block behind,
//! changes the outcome of a move.

use rustc_hash::FxHashMap;

use super::cfg::place;
use super::config::{LatchConfig, MoverList};
use super::names::{BlockPattern, NameLookup};
use crate::chunk::{Block, BlockId, BlockNames};
use crate::finding::{Code, Finding, Findings};
use crate::support::words::{excerpt, list};

const MOVERS: [&str; 4] = ["saveload", "coordpush", "FMP", "static"];
/// Its mover is `FMP`, whatever the config says of the mod.
const LOCKED_MOD: &str = "ForgeMultipart";
/// The game gives these mods `coordpush` unless the config has a line for them.
const PREFERRED_MODS: [&str; 13] = [
    "ChickenChunks",
    "ComputerCraft",
    "EnderStorage",
    "ProjRed|Compatibility",
    "ProjRed|Core",
    "ProjRed|Expansion",
    "ProjRed|Exploration",
    "ProjRed|Fabrication",
    "ProjRed|Illumination",
    "ProjRed|Integration",
    "ProjRed|Transmission",
    "ProjRed|Transportation",
    "Translocator",
];
/// Further keys that match nothing get no suggestion, which means comparing every name.
const EXPLAINED_KEYS: usize = 100;

/// Whether each block's mover is `static`, from the most particular key to the least.
#[derive(Debug, Default)]
pub(super) struct Movers {
    by_block: FxHashMap<BlockPattern, bool>,
    by_mod: FxHashMap<BlockId, bool>,
    by_default: bool,
    has_static: bool,
}

/// One `key -> mover` of the list.
pub(super) struct MoverLine<'a> {
    pub line: usize,
    text: &'a str,
    pub key: &'a str,
    pub mover: &'a str,
}

impl Movers {
    pub fn new(config: &LatchConfig, names: &BlockNames, findings: &mut Findings) -> Self {
        let Some(list) = &config.movers else { return Self::default() };
        let mut report = |code, line, text: &str, message: String| {
            findings.push(Finding::new(code, message).at(place(&list.path, line, text)));
        };
        for (line, text) in &list.lines {
            if MoverLine::parse(*line, text).is_none() {
                report(Code::ConfigCrashesGame, *line, text, CRASH.into());
            }
        }
        let mut binder = Binder::new(names);
        for entry in MoverLine::those_that_count(list) {
            if let Err(cause) = binder.bind(&entry) {
                let message = format!("The game ignores a tile mover's line: {cause}");
                report(Code::ConfigIgnored, entry.line, entry.text, message);
            }
        }
        binder.finish(names)
    }

    pub fn is_static(&self, block: Block) -> bool {
        if !self.has_static || block.is_air() {
            return false;
        }
        let own = BlockPattern::look_up(&self.by_block, block);
        *own.or_else(|| self.by_mod.get(&block.id)).unwrap_or(&self.by_default)
    }
}

const CRASH: &str = "The game crashes at start-up on a line of the mover list that is not `key -> \
    mover`, even a blank one or a comment. It was skipped here. Complete or delete it.";

impl<'a> MoverLine<'a> {
    /// The last line of each key: the game reads the list into a map before it uses any of it.
    pub fn those_that_count(list: &'a MoverList) -> Vec<Self> {
        let mut lines: Vec<_> =
            list.lines.iter().filter_map(|(line, text)| Self::parse(*line, text)).collect();
        let last: FxHashMap<_, _> = lines.iter().map(|mover| (mover.key, mover.line)).collect();
        lines.retain(|mover| last[mover.key] == mover.line);
        lines
    }

    /// Its key, unless that is `default` or a whole mod.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn block_key(&self) -> Option<&'a str> {
        if self.key == "default" || self.key.starts_with("mod:") { None } else { Some(self.key) }
    }

    fn parse(line: usize, text: &'a str) -> Option<Self> {
        let (key, mover) = text.rsplit_once("->")?;
        let (key, mover) = (key.trim(), mover.trim());
        // The game's pattern wants three characters on each side.
        if key.len() < 3 || mover.len() < 3 {
            return None;
        }
        Some(Self { line, text, key, mover })
    }
}

/// Binds keys to one world's blocks.
struct Binder<'a> {
    names: NameLookup<'a>,
    /// Every mod that has a block, and whether its mover is `static`, if it has one of its own.
    mods: FxHashMap<&'a str, Option<bool>>,
    movers: Movers,
    unmatched_keys: usize,
}

impl<'a> Binder<'a> {
    fn new(names: &'a BlockNames) -> Self {
        let mut mods = FxHashMap::default();
        for (_, name) in names.iter() {
            let mod_id = mod_of(name);
            let has_own_mover = mod_id == LOCKED_MOD || PREFERRED_MODS.contains(&mod_id);
            mods.insert(mod_id, if has_own_mover { Some(false) } else { None });
        }
        let movers = Movers::default();
        Self { names: NameLookup::new(names), mods, movers, unmatched_keys: 0 }
    }

    /// Fails with the cause if the line does not do what it says.
    fn bind(&mut self, &MoverLine { key, mover, .. }: &MoverLine) -> Result<(), String> {
        if !MOVERS.contains(&mover) {
            let (mover, known) = (excerpt(mover), list(MOVERS));
            return Err(format!(
                "`{mover}` is no mover, unless a mod adds it. Use one of {known}."
            ));
        }
        let is_static = mover == "static";
        self.movers.has_static |= is_static;
        let outcome = if let Some(name) = key.strip_prefix("mod:") {
            self.bind_mod(name, is_static)
        } else if key == "default" {
            self.movers.by_default = is_static;
            Ok(())
        } else {
            self.bind_block(key, is_static)
        };
        // The game itself writes `coordpush` lines for mods that are not installed.
        if is_static { outcome } else { Ok(()) }
    }

    fn bind_mod(&mut self, name: &str, is_static: bool) -> Result<(), String> {
        if name == "minecraft" {
            Err("no mod has the id `minecraft`. Name each block, or use `default`.".into())
        } else if name == LOCKED_MOD {
            Err(format!("{LOCKED_MOD} always uses its own mover."))
        } else if let Some(own) = self.mods.get_mut(name) {
            *own = Some(is_static);
            Ok(())
        } else {
            Err(format!("this world has no block of a mod `{}`.", excerpt(name)))
        }
    }

    fn bind_block(&mut self, key: &str, is_static: bool) -> Result<(), String> {
        if let Some(pattern) = self.names.pattern(key) {
            self.movers.by_block.insert(pattern, is_static);
            return Ok(());
        }
        self.unmatched_keys += 1;
        if self.unmatched_keys > EXPLAINED_KEYS {
            return Err("its key matches no block.".into());
        }
        Err(self.names.why_no_match(key))
    }

    fn finish(self, names: &BlockNames) -> Movers {
        let by_mod = names.iter().filter_map(|(id, name)| Some((id, self.mods[mod_of(name)]?)));
        Movers { by_mod: by_mod.collect(), ..self.movers }
    }
}

fn mod_of(block_name: &str) -> &str {
    block_name.split_once(':').map_or(block_name, |(name, _)| name)
}
