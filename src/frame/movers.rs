//! Tile movers: how the game carries each block. Only `static`, which does not, changes the outcome.

use rustc_hash::FxHashMap;

use super::LatchConfig;
use super::cfg::place;
use super::latch::{Names, Pattern, why_inert};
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
/// Past this many, a key that matches nothing gets no suggestion: that compares with every name.
const EXPLAINED_KEYS: usize = 100;

/// Whether each block's mover is `static`, from the most particular key to the least.
#[derive(Debug, Default)]
pub(super) struct Movers {
    by_block: FxHashMap<Pattern, bool>,
    by_mod: FxHashMap<BlockId, bool>,
    by_default: bool,
    has_static: bool,
}

/// One `key -> mover` of the list.
struct Entry<'a> {
    line: usize,
    text: &'a str,
    key: &'a str,
    mover: &'a str,
}

impl Movers {
    pub fn new(config: &LatchConfig, names: &BlockNames, findings: &mut Findings) -> Self {
        let Some(list) = &config.movers else { return Self::default() };
        let mut report = |code, line, text: &str, message: String| {
            findings.push(Finding::new(code, message).at(place(&list.path, line, text)));
        };
        let mut entries = Vec::new();
        for (line, text) in &list.lines {
            match Entry::parse(*line, text) {
                Some(entry) => entries.push(entry),
                None => report(Code::ConfigCrashesGame, *line, text, CRASH.into()),
            }
        }
        let mut binder = Binder::new(names);
        for entry in last_of_each_key(entries) {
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
        let own = Pattern::of(block).iter().find_map(|pattern| self.by_block.get(pattern));
        *own.or_else(|| self.by_mod.get(&block.id)).unwrap_or(&self.by_default)
    }
}

const CRASH: &str = "The game crashes at start-up on a line of the mover list that is not `key -> mover`, even \
                     a blank one or a comment. It was skipped here. Complete or delete it.";

impl<'a> Entry<'a> {
    fn parse(line: usize, text: &'a str) -> Option<Self> {
        let (key, mover) = text.rsplit_once("->")?;
        let (key, mover) = (key.trim(), mover.trim());
        // The game's pattern wants three characters on each side.
        (key.len() >= 3 && mover.len() >= 3).then_some(Self { line, text, key, mover })
    }
}

/// The game reads the list into a map before it looks at any mover's name.
fn last_of_each_key(entries: Vec<Entry>) -> impl Iterator<Item = Entry> {
    let last: FxHashMap<_, _> = entries.iter().map(|entry| (entry.key, entry.line)).collect();
    entries.into_iter().filter(move |entry| last[entry.key] == entry.line)
}

/// Binds keys to one world's blocks.
struct Binder<'a> {
    names: Names<'a>,
    /// Every mod that has a block, with what its own key says.
    mods: FxHashMap<&'a str, Option<bool>>,
    movers: Movers,
    inert_keys: usize,
}

impl<'a> Binder<'a> {
    fn new(names: &'a BlockNames) -> Self {
        let preset = |name| (name == LOCKED_MOD || PREFERRED_MODS.contains(&name)).then_some(false);
        let mods = names.iter().map(|(_, name)| mod_of(name)).map(|name| (name, preset(name)));
        let (mods, movers) = (mods.collect(), Movers::default());
        Self { names: Names::new(names), mods, movers, inert_keys: 0 }
    }

    /// Fails with the cause if the line does not do what it says.
    fn bind(&mut self, &Entry { key, mover, .. }: &Entry) -> Result<(), String> {
        if !MOVERS.contains(&mover) {
            let (mover, known) = (excerpt(mover), list(MOVERS));
            return Err(format!(
                "`{mover}` is no mover, unless a mod adds it. Use one of {known}."
            ));
        }
        let is_static = mover == "static";
        self.movers.has_static |= is_static;
        let outcome = match key.strip_prefix("mod:") {
            Some(name) => self.bind_mod(name, is_static),
            None if key == "default" => {
                self.movers.by_default = is_static;
                Ok(())
            }
            None => self.bind_block(key, is_static),
        };
        // The game itself writes `coordpush` lines for mods that are not installed.
        if is_static { outcome } else { Ok(()) }
    }

    fn bind_mod(&mut self, name: &str, is_static: bool) -> Result<(), String> {
        match self.mods.get_mut(name) {
            _ if name == "minecraft" => {
                Err("no mod has the id `minecraft`. Name each block, or use `default`.".into())
            }
            _ if name == LOCKED_MOD => Err(format!("{LOCKED_MOD} insists on its own mover.")),
            None => Err(format!("this world has no block of a mod `{}`.", excerpt(name))),
            Some(own) => {
                *own = Some(is_static);
                Ok(())
            }
        }
    }

    fn bind_block(&mut self, key: &str, is_static: bool) -> Result<(), String> {
        if let Some(pattern) = self.names.pattern(key) {
            self.movers.by_block.insert(pattern, is_static);
            return Ok(());
        }
        self.inert_keys += 1;
        if self.inert_keys > EXPLAINED_KEYS {
            return Err("its key matches no block.".into());
        }
        Err(why_inert(&self.names, key))
    }

    fn finish(self, names: &BlockNames) -> Movers {
        let by_mod = names.iter().filter_map(|(id, name)| Some((id, self.mods[mod_of(name)]?)));
        Movers { by_mod: by_mod.collect(), ..self.movers }
    }
}

fn mod_of(block_name: &str) -> &str {
    block_name.split_once(':').map_or(block_name, |(name, _)| name)
}
