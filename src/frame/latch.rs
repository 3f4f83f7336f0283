//! Latch rules bound to one world's ids, and everything that can be wrong with their lines.

use rustc_hash::FxHashMap;

use super::LatchConfig;
use super::cfg::place;
use super::names::{BlockPattern, NameLookup};
use crate::chunk::{Block, BlockNames};
use crate::finding::{Code, Finding, Findings};

/// Further problems are only counted, since finding a suggestion means comparing every name.
const EXPLAINED_PROBLEMS: usize = 100;

/// What one key latches onto, each with its line.
#[derive(Debug)]
pub(super) struct LatchSet {
    pub first_line: usize,
    values: FxHashMap<BlockPattern, usize>,
}

impl LatchSet {
    pub fn line_for(&self, block: Block) -> Option<usize> {
        BlockPattern::look_up(&self.values, block).copied()
    }
}

#[derive(Debug, Default)]
pub(super) struct Latches(FxHashMap<BlockPattern, LatchSet>);

impl Latches {
    pub fn new(config: &LatchConfig, names: &BlockNames, findings: &mut Findings) -> Self {
        let mut linter = Linter { config, names: NameLookup::new(names), findings, problems: 0 };
        let mut latches = Self::default();
        if let Some(line) = config.list_line
            && config.lines.is_empty()
        {
            let message = "The game crashes at start-up on an empty latch list. Keep at least one \
                           rule in it.";
            linter.crash(line, "", message);
        }
        for (line, text) in &config.lines {
            let Some((key, value)) = linter.split(*line, text) else { continue };
            let [key, value] = [key, value].map(|half| linter.resolve(*line, text, half));
            // A key hides the wildcard key even if its value matches nothing.
            if let Some(key) = key {
                let set = latches.0.entry(key).or_insert_with(|| LatchSet {
                    first_line: *line,
                    values: FxHashMap::default(),
                });
                if let Some(value) = value {
                    set.values.entry(value).or_insert(*line);
                }
            }
        }
        linter.report_hidden_keys(&latches, names);
        latches
    }

    /// An exact key hides the wildcard key; the two are not merged.
    pub fn set_for(&self, block: Block) -> Option<&LatchSet> {
        BlockPattern::look_up(&self.0, block)
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn wildcard_for(&self, block: Block) -> Option<&LatchSet> {
        self.0.get(&BlockPattern { id: block.id, meta: None })
    }
}

/// The key and the value of `key -> value`; `None` for any other line.
pub(super) fn split_rule(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once("->")?;
    let (key, value) = (key.trim(), value.trim());
    if key.is_empty() || value.is_empty() || key.starts_with('#') {
        return None;
    }
    Some((key, value))
}

/// Reports what is wrong with each line of the latch list.
struct Linter<'a> {
    config: &'a LatchConfig,
    names: NameLookup<'a>,
    findings: &'a mut Findings,
    problems: usize,
}

impl Linter<'_> {
    /// The two halves of a rule; `None` for a line that is skipped.
    fn split<'t>(&mut self, line: usize, text: &'t str) -> Option<(&'t str, &'t str)> {
        let problem = if text.is_empty() {
            "a blank line in the latch list. Delete the line."
        } else if text.starts_with('#') {
            "a comment in the latch list. Move it above the list."
        } else if let Some((key, value)) = split_rule(text) {
            if !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ':') {
                let message = "The game crashes at start-up on a key with anything but ASCII \
                               letters, digits, `_` and `:`; such a block can only be a value. \
                               The rule was applied here. Delete it, or turn it around.";
                self.crash(line, text, message);
            }
            return Some((key, value));
        } else {
            "a line that is not `key -> value`. Complete or delete it."
        };
        let message = format!("The game crashes at start-up on {problem} It was skipped here.");
        self.crash(line, text, &message);
        None
    }

    fn resolve(&mut self, line: usize, text: &str, half: &str) -> Option<BlockPattern> {
        let pattern = if half.starts_with("mod:") { None } else { self.names.pattern(half) };
        if pattern.is_none() {
            self.report(Code::LatchNoEffect, line, text, |names| {
                format!("A latch rule matches nothing: {}", names.why_no_match(half))
            });
        }
        pattern
    }

    fn report_hidden_keys(&mut self, latches: &Latches, names: &BlockNames) {
        let mut exact: Vec<_> = latches
            .0
            .iter()
            .filter_map(|(key, set)| Some((set.first_line, key.id, key.meta?)))
            .collect();
        exact.sort_unstable();
        for (line, id, meta) in exact {
            let Some(wildcard) = latches.0.get(&BlockPattern { id, meta: None }) else { continue };
            let lines = &self.config.lines;
            let text = lines
                .binary_search_by_key(&line, |(number, _)| *number)
                .map_or("", |index| &lines[index].1);
            self.report(Code::LatchShadowed, line, text, |_| {
                format!(
                    "The key {0}m{meta} hides the key {0} of line {1}: with metadata {meta}, none \
                     of that key's rules apply. Repeat those that should as `{0}m{meta} -> ...`.",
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
        message: impl FnOnce(&NameLookup) -> String,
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
