//! Latch rules bound to one world's ids, and everything that can be wrong with their lines.

use rustc_hash::FxHashMap;

use super::LatchConfig;
use super::cfg::place;
use crate::chunk::{Block, BlockId, BlockNames};
use crate::finding::{Code, Finding, Findings};
use crate::support::words::{self, excerpt};

/// Past this many, problems are only counted: a suggestion compares with every name in the world.
const EXPLAINED_PROBLEMS: usize = 100;

/// A block, with one metadata value or any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Pattern {
    pub id: BlockId,
    pub meta: Option<u32>,
}

impl Pattern {
    /// The exact pattern for `block`, then the wildcard.
    pub fn of(block: Block) -> [Self; 2] {
        [Some(block.meta.into()), None].map(|meta| Self { id: block.id, meta })
    }
}

/// What one key latches onto, each with its line.
#[derive(Debug)]
pub(super) struct LatchSet {
    pub first_line: usize,
    values: FxHashMap<Pattern, usize>,
}

impl LatchSet {
    pub fn line_for(&self, block: Block) -> Option<usize> {
        Pattern::of(block).iter().find_map(|pattern| self.values.get(pattern)).copied()
    }
}

#[derive(Debug, Default)]
pub(super) struct Latches(FxHashMap<Pattern, LatchSet>);

impl Latches {
    pub fn new(config: &LatchConfig, names: &BlockNames, findings: &mut Findings) -> Self {
        let mut linter = Linter { config, names: Names::new(names), findings, problems: 0 };
        let mut latches = Self::default();
        if let Some(line) = config.list_line
            && config.lines.is_empty()
        {
            linter.crash(line, "", "The game crashes at start-up on an empty latch list. Keep at least one rule in it.");
        }
        for (line, text) in &config.lines {
            let Some((key, value)) = linter.split(*line, text) else { continue };
            let [key, value] = [key, value].map(|half| linter.resolve(*line, text, half));
            // A key has its set even if the value matches nothing, and so still hides the wildcard.
            if let Some(key) = key {
                let set = latches.0.entry(key).or_insert_with(|| LatchSet {
                    first_line: *line,
                    values: FxHashMap::default(),
                });
                value.map(|value| set.values.entry(value).or_insert(*line));
            }
        }
        linter.shadows(&latches, names);
        latches
    }

    /// An exact key hides the wildcard key; the two are not merged.
    pub fn set_for(&self, block: Block) -> Option<&LatchSet> {
        Pattern::of(block).iter().find_map(|pattern| self.0.get(pattern))
    }

    pub fn wildcard_for(&self, block: Block) -> Option<&LatchSet> {
        self.0.get(&Pattern { id: block.id, meta: None })
    }
}

/// A world's names, for looking up what people typed.
pub(super) struct Names<'a>(FxHashMap<&'a str, BlockId>);

impl<'a> Names<'a> {
    pub fn new(names: &'a BlockNames) -> Self {
        let mut by_name: Vec<_> = names.iter().map(|(id, name)| (name, id)).collect();
        by_name.sort_unstable_by(|a, b| b.cmp(a));
        Self(by_name.into_iter().collect())
    }

    /// A name without `:` is a vanilla one.
    pub fn id(&self, name: &str) -> Option<BlockId> {
        if name.contains(':') {
            self.0.get(name)
        } else {
            self.0.get(&*format!("minecraft:{name}"))
        }
        .copied()
    }

    /// As the game reads one half of a rule: a trailing `m<digits>` is the metadata.
    pub fn pattern(&self, text: &str) -> Option<Pattern> {
        let (name, meta) = split_meta(text);
        Some(Pattern { id: self.id(name)?, meta })
    }

    /// As a user means it: a name that only looks as if it had metadata, or an id, will do too.
    pub fn typed_pattern(&self, text: &str) -> Result<Pattern, String> {
        let text = text.trim();
        let whole_name = || self.id(text).map(|id| Pattern { id, meta: None });
        let (number, meta) = split_meta(text);
        let by_id =
            || Some(Pattern { id: BlockId(number.trim_start_matches('#').parse().ok()?), meta });
        self.pattern(text).or_else(whole_name).or_else(by_id).ok_or_else(|| {
            let suggestion =
                self.suggestion(text).map_or(String::new(), |near| format!(". {near}"));
            format!("this world has no block `{text}`{suggestion}")
        })
    }

    /// `Did you mean ...?`, if any name is close.
    fn suggestion(&self, text: &str) -> Option<String> {
        fn local(name: &str) -> &str {
            name.split_once(':').map_or(name, |(_, local)| local)
        }
        let (name, meta) = split_meta(text);
        let near = words::nearest(local(name), self.0.keys().map(|known| local(known)))?;
        let full = if name.contains(':') { name.to_owned() } else { format!("minecraft:{name}") };
        let best = self
            .0
            .keys()
            .filter(|known| local(known) == near)
            .min_by_key(|known| (strsim::osa_distance(&full, known), **known))?;
        Some(format!(
            "Did you mean {best}{}?",
            meta.map_or(String::new(), |meta| format!("m{meta}"))
        ))
    }
}

fn split_meta(text: &str) -> (&str, Option<u32>) {
    match text.rsplit_once('m') {
        Some((name, digits))
            if !name.is_empty()
                && !digits.is_empty()
                && digits.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            (name, Some(digits.parse().unwrap_or(u32::MAX)))
        }
        _ => (text, None),
    }
}

struct Linter<'a> {
    config: &'a LatchConfig,
    names: Names<'a>,
    findings: &'a mut Findings,
    problems: usize,
}

impl Linter<'_> {
    /// The two halves of a rule; `None` for a line that is skipped.
    fn split<'t>(&mut self, line: usize, text: &'t str) -> Option<(&'t str, &'t str)> {
        let halves = text.split_once("->").map(|(key, value)| (key.trim(), value.trim()));
        let problem = match halves {
            _ if text.is_empty() => "a blank line in the latch list. Delete the line.",
            _ if text.starts_with('#') => "a comment in the latch list. Move it above the list.",
            None | Some(("", _) | (_, "")) => {
                "a line that is not `key -> value`. Complete or delete it."
            }
            Some((key, value)) => {
                if !key
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b':')
                {
                    let message = "The game crashes at start-up on a key with anything but ASCII letters, digits, `_` and \
                                   `:`; such a block can only be a value. The rule was applied here. Delete it, or turn it around.";
                    self.crash(line, text, message);
                }
                return Some((key, value));
            }
        };
        self.crash(
            line,
            text,
            &format!("The game crashes at start-up on {problem} It was skipped here."),
        );
        None
    }

    fn resolve(&mut self, line: usize, text: &str, half: &str) -> Option<Pattern> {
        let pattern = if half.starts_with("mod:") { None } else { self.names.pattern(half) };
        if pattern.is_none() {
            self.report(Code::LatchNoEffect, line, text, |names| {
                format!("A latch rule matches nothing: {}", why_inert(names, half))
            });
        }
        pattern
    }

    fn shadows(&mut self, latches: &Latches, names: &BlockNames) {
        let mut exact: Vec<_> = latches
            .0
            .iter()
            .filter_map(|(key, set)| Some((set.first_line, key.id, key.meta?)))
            .collect();
        exact.sort_unstable();
        for (line, id, meta) in exact {
            let Some(wildcard) = latches.0.get(&Pattern { id, meta: None }) else { continue };
            let lines = &self.config.lines;
            let text = lines
                .binary_search_by_key(&line, |(number, _)| *number)
                .map_or("", |index| &lines[index].1);
            self.report(Code::LatchShadowed, line, text, |_| {
                format!(
                    "The key {0}m{meta} hides the key {0} of line {1}: with metadata {meta}, none of that key's rules \
                     apply. Repeat those that should as `{0}m{meta} -> ...`.",
                    names.label(id),
                    wildcard.first_line
                )
            });
        }
    }

    fn crash(&mut self, line: usize, text: &str, message: &str) {
        self.report(Code::LatchCrashesGame, line, text, |_| message.into());
    }

    fn report(
        &mut self,
        code: Code,
        line: usize,
        text: &str,
        message: impl FnOnce(&Names) -> String,
    ) {
        // The defaults are not the user's to fix.
        let Some(path) = self.config.path() else { return };
        self.problems += 1;
        let message = if self.problems <= EXPLAINED_PROBLEMS {
            message(&self.names)
        } else {
            "Further lines have the same kind of problem.".into()
        };
        self.findings.push(Finding::new(code, message).at(place(path, line, text)));
    }
}

pub(super) fn why_inert(names: &Names, half: &str) -> String {
    let (name, meta) = split_meta(half);
    let shown = excerpt(half);
    if half.starts_with("mod:") {
        format!("`{shown}` does not stand for a mod's blocks here. Name each block.")
    } else if let Ok(number) = name.parse::<u32>() {
        let known = names.0.iter().filter(|(_, id)| id.0 == number).map(|(name, _)| *name).min();
        format!(
            "`{shown}` is a number, and only names work. Write {}.",
            known.unwrap_or("the block's name")
        )
    } else if let Some(meta) = meta
        && names.id(half).is_some()
    {
        format!(
            "the game reads `{shown}` as `{name}` with metadata {meta}. Add each metadata value that you mean, as in {shown}m0."
        )
    } else {
        let advice = names.suggestion(&shown).unwrap_or("Names are case-sensitive.".into());
        format!("this world has no block `{}`. {advice}", excerpt(name))
    }
}
