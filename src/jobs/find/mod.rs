//! Finding blocks, tile entities, entities, items, players, motors, tickets and unvisited chunks.

mod blocks;
mod finder;
mod matcher;
mod matches;
mod motors;
mod objects;
mod players;
mod totals;
mod unvisited;

use std::collections::BTreeSet;
use std::path::Path;

use crate::finding::Findings;
use crate::support::{FileError, Workers};
use crate::world::tickets::tickets_or_finding;
use crate::world::{Coverage, Input};
use finder::Finder;
use totals::Tally;

pub use matches::{Kind, Listener, Match, MatchList, Query, coordinates_or_nulls};
pub use totals::{Holder, ItemTotals, Sum, Total, Totals};
pub use unvisited::{DimensionChunks, PruneRules, Unvisited, UnvisitedChunk, find_unvisited};

/// `config` is for motors, and replaces the latch config beside each world. Unvisited chunks
/// have a result of another shape, which [`find_unvisited`] gives.
pub fn find(
    input: &Input,
    workers: &Workers,
    query: &Query,
    config: Option<&Path>,
    listener: Listener,
) -> Result<Totals, FileError> {
    let mut finder = Finder {
        input,
        workers,
        query,
        listener,
        findings: Findings::new(workers),
        tally: Tally::default(),
        players_read: 0,
        known_names: BTreeSet::new(),
    };
    let coverage = match query.kind {
        Kind::Block => finder.blocks(),
        Kind::Tile | Kind::Entity | Kind::Item => finder.objects(),
        Kind::Motor => finder.motors(config)?,
        Kind::Player | Kind::Ticket | Kind::Unvisited => {
            finder.findings.extend(input.findings());
            Coverage::default()
        }
    };
    match query.kind {
        Kind::Item | Kind::Player => finder.players(),
        Kind::Ticket => finder.tickets(),
        _ => {}
    }
    Ok(finder.finish(coverage))
}

impl Finder<'_, '_> {
    fn tickets(&mut self) {
        let (input, pattern) = (self.input, &self.query.pattern);
        for (index, dimension) in input.dimensions().iter().enumerate() {
            for ticket in tickets_or_finding(dimension, &mut self.findings) {
                let names = [Some(&ticket.mod_id), ticket.player.as_ref()].into_iter().flatten();
                self.known_names.extend(names.clone().cloned());
                let is_selected = match &input.only {
                    Some(only) => ticket.chunk.is_some_and(|chunk| only.contains(&chunk)),
                    None => true,
                };
                if !is_selected || !names.into_iter().any(|name| pattern.matches(name)) {
                    continue;
                }
                if let Some(chunk) = ticket.chunk {
                    (self.listener.on_chunk)(index, chunk);
                }
                self.add(Match {
                    name: ticket.mod_id,
                    player: ticket.player,
                    chunk: ticket.chunk,
                    ..Match::at(dimension.name(), ticket.block)
                });
            }
        }
    }
}
