//! The latch rules and tile movers of a config, line by line, as the game reads them.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::LatchConfig;
use super::latch::split_rule;
use super::movers::MoverLine;
use super::names::{assume_names, full_name, split_meta};
use crate::chunk::BlockNames;
use crate::finding::{Code, Finding};

#[derive(Debug, Serialize)]
pub(crate) struct ConfigListing {
    pub latches: Vec<ListedRule>,
    pub movers: Vec<ListedRule>,
}

/// One `key -> value`. The value is a block for a latch, and the mover's name for a tile mover.
#[derive(Debug, Serialize)]
pub(crate) struct ListedRule {
    /// `None` for the game's default latches.
    pub line: Option<usize>,
    pub key: String,
    /// `None` for any metadata.
    pub key_meta: Option<u32>,
    pub value: String,
    pub value_meta: Option<u32>,
    /// The worst finding about its line.
    pub problem: Option<Code>,
}

impl ConfigListing {
    /// `findings` are those of the config's rules, worst first. A malformed line is left out.
    pub fn new(config: &LatchConfig, findings: &[Finding]) -> Self {
        let mut listing = Self { latches: Vec::new(), movers: Vec::new() };
        let problems = problems_by_line(config.path(), findings);
        for (line, text) in &config.lines {
            let Some((key, value)) = split_rule(text) else { continue };
            let ((key, key_meta), (value, value_meta)) = (split_meta(key), split_meta(value));
            listing.latches.push(ListedRule {
                line: config.path().and(Some(*line)),
                key: full_name(key),
                key_meta,
                value: full_name(value),
                value_meta,
                problem: problems.get(line).copied(),
            });
        }
        let Some(movers) = &config.movers else { return listing };
        let problems = problems_by_line(Some(&movers.path), findings);
        for mover in MoverLine::those_that_count(movers) {
            let (key, key_meta) = match mover.block_key() {
                Some(key) => (full_name(split_meta(key).0), split_meta(key).1),
                None => (mover.key.into(), None),
            };
            listing.movers.push(ListedRule {
                line: Some(mover.line),
                key,
                key_meta,
                value: mover.mover.into(),
                value_meta: None,
                problem: problems.get(&mover.line).copied(),
            });
        }
        listing
    }
}

impl LatchConfig {
    /// `names` and every block that this config names, for when no world says which blocks exist.
    pub(crate) fn assume_names(&self, mut names: BlockNames) -> BlockNames {
        let mut keys_and_values = Vec::new();
        for (key, value) in self.lines.iter().filter_map(|(_, text)| split_rule(text)) {
            keys_and_values.extend([key.to_owned(), value.to_owned()]);
        }
        for mover in self.movers.iter().flat_map(MoverLine::those_that_count) {
            keys_and_values.extend(mover.block_key().map(String::from));
            // A mod is known by its blocks, so it needs one.
            keys_and_values.extend(mover.key.strip_prefix("mod:").map(|id| format!("{id}:block")));
        }
        // A number and a `mod:` match nothing in any world.
        let is_name = |name: &&str| name.parse::<u32>().is_err() && !name.starts_with("mod:");
        let named = keys_and_values.iter().map(|text| split_meta(text).0).filter(is_name);
        assume_names(&mut names, named);
        names
    }
}

fn problems_by_line(file: Option<&Path>, findings: &[Finding]) -> FxHashMap<usize, Code> {
    let file = file.map(|path| path.display().to_string());
    let mut problems = FxHashMap::default();
    for finding in findings {
        for place in finding.places.iter().filter(|place| place.file == file) {
            if let Some(line) = place.line {
                problems.entry(line).or_insert(finding.code);
            }
        }
    }
    problems
}
