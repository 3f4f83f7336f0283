//! The state of one search. The modules beside this one each add a way to search.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::matches::{Listener, Match};
use super::query::{Kind, Query};
use super::totals::{Sum, Tally, Totals};
use crate::finding::Findings;
use crate::support::Workers;
use crate::world::{Coverage, Input};

pub(super) struct Finder<'a, 'l> {
    pub input: &'a Input,
    pub workers: &'a Workers,
    pub query: &'a Query,
    pub listener: Listener<'l>,
    pub findings: Findings,
    pub tally: Tally,
    pub players_read: u64,
    /// The names that a misspelt pattern could have meant.
    pub known_names: BTreeSet<String>,
}

impl Finder<'_, '_> {
    pub fn add(&mut self, found: Match) {
        self.tally.add(&found.name, Sum::of(1));
        self.listener.list.offer(|| found);
    }

    pub fn finish(self, coverage: Coverage) -> Totals {
        let mut totals = Totals {
            count: self.tally.count(),
            summary: self.tally.by_name(),
            chunks: coverage.read,
            players: self.players_read,
            findings: self.findings.finish(),
            coverage,
            ..Totals::default()
        };
        if totals.count == 0 {
            let names = self.known_names.iter().map(String::as_str);
            totals.suggestion = self.query.pattern.suggestion(names).map(String::from);
        }
        if matches!(self.query.kind, Kind::Block | Kind::Item) {
            totals.mods = self.tally.by_mod();
        }
        if self.query.kind == Kind::Item {
            let mut of_items = self.tally.of_items;
            of_items.records.sort_by_key(|record| Reverse(record.sum.items));
            totals.of_items = Some(of_items);
        }
        totals
    }
}
