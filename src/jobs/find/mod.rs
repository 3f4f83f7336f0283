//! Finding blocks, tile entities, entities, items and players by name.

mod blocks;
mod players;
mod things;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use crate::chunk::{BlockPos, ChunkPos};
use crate::finding::{Finding, Findings};
use crate::frame::{FoundMotor, FoundMotors, Side, Verdict, find_motors};
use crate::support::{FileError, Pattern, Workers};
use crate::world::{Coverage, Input};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block,
    Tile,
    Entity,
    Item,
    Player,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: Kind,
    pub pattern: Pattern,
    /// A block's metadata, or an item's damage value.
    pub meta: Option<u16>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Match {
    pub dimension: String,
    /// For an item, where its holder is.
    #[serde(flatten)]
    pub pos: BlockPos,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<i64>,
    /// How many items a stack has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<i64>,
    /// What holds a stack: a tile entity, an entity or a player, and then each bag on the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uuid: Option<String>,
    /// A motor's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Total {
    pub name: String,
    pub count: u64,
    /// The items in those stacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<i64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    pub count: u64,
    /// Largest first.
    pub summary: Vec<Total>,
    /// By the part of the name before its colon, for blocks and items.
    pub mods: Vec<Total>,
    /// For a pattern that fits no known name.
    pub suggestion: Option<String>,
    /// How many were read.
    pub chunks: u64,
    pub players: u64,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub coverage: Coverage,
}

/// Where a search's matches go, in the order of the scan.
pub struct Listener<'a> {
    /// How many more matches it wants. Past that they are only counted, which is quicker.
    pub wanted: usize,
    pub on_match: &'a mut dyn FnMut(Match),
    /// Told of each chunk that has any, by the index of its dimension.
    pub on_chunk: &'a mut dyn FnMut(usize, ChunkPos),
}

impl Listener<'_> {
    fn offer(&mut self, found: impl FnOnce() -> Match) {
        if self.wanted > 0 {
            self.wanted -= 1;
            (self.on_match)(found());
        }
    }
}

/// What a search has counted so far.
struct Finder<'a, 'l> {
    input: &'a Input,
    workers: &'a Workers,
    query: &'a Query,
    listener: Listener<'l>,
    findings: Findings,
    by_name: BTreeMap<String, Total>,
    /// The names that the pattern could have meant.
    known: BTreeSet<String>,
}

impl Finder<'_, '_> {
    fn count(&mut self, name: &str, count: u64, items: Option<i64>) {
        add(&mut self.by_name, name, count, items);
    }

    fn add(&mut self, found: Match) {
        self.count(&found.name, 1, found.items);
        self.listener.offer(|| found);
    }
}

pub fn find(input: &Input, workers: &Workers, query: &Query, listener: Listener) -> Totals {
    let (findings, by_name, known) = (Findings::new(workers), BTreeMap::new(), BTreeSet::new());
    let mut search = Finder { input, workers, query, listener, findings, by_name, known };
    let coverage = match query.kind {
        Kind::Block => search.blocks(),
        Kind::Tile | Kind::Entity | Kind::Item => search.things(),
        Kind::Player => {
            search.findings.extend(input.findings());
            Coverage::default()
        }
    };
    let players =
        if matches!(query.kind, Kind::Item | Kind::Player) { search.players() } else { 0 };
    let suggestion = match search.by_name.len() {
        0 => query.pattern.suggestion(search.known.iter().map(String::as_str)).map(String::from),
        _ => None,
    };
    let has_mods = matches!(query.kind, Kind::Block | Kind::Item);
    Totals {
        suggestion,
        players,
        ..totals(search.by_name, has_mods, search.findings.finish(), coverage)
    }
}

/// Every motor and actuator, with its verdict. `config` replaces the one beside each world.
pub fn motors(
    input: &Input,
    workers: &Workers,
    config: Option<&Path>,
    mut listener: Listener,
) -> Result<Totals, FileError> {
    let FoundMotors { motors, findings, coverage } = find_motors(input, workers, config)?;
    let mut by_name = BTreeMap::new();
    for FoundMotor { dimension, pos, name, direction, verdict, problem } in motors {
        add(&mut by_name, &name, 1, None);
        (listener.on_chunk)(dimension, pos.chunk());
        let dimension = input.dimensions()[dimension].name().into();
        listener.offer(|| Match {
            dimension,
            pos,
            name,
            direction,
            verdict,
            problem,
            ..Match::default()
        });
    }
    Ok(totals(by_name, false, findings, coverage))
}

fn add(totals: &mut BTreeMap<String, Total>, name: &str, count: u64, items: Option<i64>) {
    let total = match totals.get_mut(name) {
        Some(total) => total,
        None => {
            totals.entry(name.into()).or_insert(Total { name: name.into(), ..Total::default() })
        }
    };
    total.count += count;
    total.items = items.map(|items| items.saturating_add(total.items.unwrap_or(0)));
}

fn totals(
    by_name: BTreeMap<String, Total>,
    has_mods: bool,
    findings: Vec<Finding>,
    coverage: Coverage,
) -> Totals {
    let mut by_mod = BTreeMap::new();
    if has_mods {
        for total in by_name.values() {
            let owner = total.name.split_once(':').map_or("(no name)", |(owner, _)| owner);
            add(&mut by_mod, owner, total.count, total.items);
        }
    }
    let [summary, mods] = [by_name, by_mod].map(|totals| {
        let mut rows = Vec::from_iter(totals.into_values());
        rows.sort_by_key(|row| Reverse(row.count));
        rows
    });
    let count = summary.iter().map(|row| row.count).sum();
    Totals { count, summary, mods, chunks: coverage.read, findings, coverage, ..Totals::default() }
}
