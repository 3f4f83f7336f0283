//! Finding tile entities, entities, and the item stacks that they hold.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::{Finder, Kind, Match, Query};
use crate::chunk::{BlockPos, Chunk, ChunkObject, ItemId, PathStep, Stack};
use crate::finding::Findings;
use crate::nbt::Compound;
use crate::support::lock;
use crate::support::words::excerpt;
use crate::world::{Coverage, LevelDat, Visit, scan};

/// No modpack has more kinds of anything; a damaged world might.
const MAX_REMEMBERED: usize = 1 << 16;

/// One thread's memory of which names fit.
pub(super) struct Matcher<'a> {
    query: &'a Query,
    verdicts: FxHashMap<String, bool>,
    /// Every name that any thread has met.
    met: &'a Mutex<BTreeSet<String>>,
}

impl<'a> Matcher<'a> {
    pub fn new(query: &'a Query, met: &'a Mutex<BTreeSet<String>>) -> Self {
        Self { query, verdicts: FxHashMap::default(), met }
    }

    fn fits(&mut self, name: &str) -> bool {
        if let Some(&verdict) = self.verdicts.get(name) {
            return verdict;
        }
        let verdict = self.query.pattern.matches(name);
        if self.verdicts.len() < MAX_REMEMBERED && name.len() <= 256 {
            self.verdicts.insert(name.into(), verdict);
            lock(self.met).insert(name.into());
        }
        verdict
    }

    /// Adds the stacks at any depth of `holder`, which is called `name`, and is at `pos`.
    pub fn stacks(
        &mut self,
        holder: Compound,
        name: &str,
        pos: BlockPos,
        level: &LevelDat,
        matches: &mut Vec<Match>,
    ) {
        Stack::find_all(holder, &mut |stack, way| {
            let item = level.item_names().label(stack.id);
            let fits = match self.query.pattern.number() {
                Some(number) => stack.id == ItemId::Number(number),
                None => self.fits(&item),
            };
            if !fits || self.query.meta.is_some_and(|meta| stack.damage as u16 != meta) {
                return;
            }
            let steps = way.iter().filter_map(|step| match step {
                PathStep::Stack(bag) => Some(level.item_names().label(bag.id)),
                PathStep::Tag(b"EnderItems") => Some("ender chest".into()),
                _ => None,
            });
            let holders: Vec<_> =
                [Cow::from(name)].into_iter().chain(steps).map(|name| excerpt(&name)).collect();
            matches.push(Match {
                pos,
                name: item.into(),
                meta: Some(stack.damage),
                items: Some(stack.count),
                holder: Some(holders.join(" > ")),
                ..Match::default()
            });
        });
    }

    /// Their dimension is left blank.
    fn in_chunk(&mut self, chunk: &Chunk, level: &LevelDat) -> Vec<Match> {
        let mut matches = Vec::new();
        if self.query.kind == Kind::Item {
            for holder in chunk.tiles().chain(chunk.listed_entities()) {
                self.stacks(holder.nbt, &holder.id(), holder.pos(), level, &mut matches);
            }
            return matches;
        }
        let kind = self.query.kind;
        let consider = |thing: ChunkObject| {
            if self.fits(&thing.id()) {
                matches.push(Match {
                    pos: thing.pos(),
                    name: thing.id().into(),
                    ..Match::default()
                });
            }
        };
        match kind {
            Kind::Tile => chunk.tiles().for_each(consider),
            _ => chunk.entities_with_mounts().for_each(consider),
        }
        matches
    }
}

impl Finder<'_, '_> {
    pub(super) fn things(&mut self) -> Coverage {
        let (input, query) = (self.input, self.query);
        let met = Mutex::default();
        let visitor = || {
            let mut matcher = Matcher::new(query, &met);
            move |visit: &Visit| matcher.in_chunk(visit.chunk, &visit.dimension.level())
        };
        let mut findings = Findings::new(self.workers);
        let coverage = scan(input, self.workers, &mut findings, visitor, |scanned, matches, _| {
            let matches = matches.unwrap_or_default();
            if !matches.is_empty() {
                (self.listener.on_chunk)(scanned.dimension_index, scanned.pos);
            }
            for found in matches {
                self.add(Match { dimension: scanned.dimension.name().into(), ..found });
            }
        });
        self.findings = findings;
        self.known.append(&mut lock(&met));
        if query.kind == Kind::Item {
            for world in input.worlds() {
                self.findings.extend(world.level_finding());
                if self.by_name.is_empty() {
                    self.known.extend(world.level().item_names().names().map(String::from));
                }
            }
        }
        coverage
    }
}
