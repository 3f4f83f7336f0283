//! Finding blocks, tile entities, entities, items, players, motors, tickets and unvisited chunks.

mod blocks;
mod finder;
mod matcher;
mod matches;
mod motors;
mod objects;
mod players;
mod query;
mod totals;
#[cfg(feature = "cli")]
mod unvisited;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use crate::finding::{Finding, Findings};
use crate::support::{FileError, Workers};
use crate::world::tickets::tickets_or_finding;
use crate::world::{Coverage, Input};
use finder::Finder;
use totals::Tally;

pub use matches::Match;
#[cfg(feature = "cli")]
pub(crate) use matches::coordinates_or_nulls;
pub(crate) use matches::{Listener, MatchList};
pub(crate) use query::Kind;
pub use query::Query;
pub use totals::Total;
pub(crate) use totals::Totals;
#[cfg(feature = "cli")]
pub(crate) use totals::{Holder, ItemTotals, Record, Sum};
#[cfg(feature = "cli")]
pub(crate) use unvisited::{
    DimensionChunks, PruneRules, Unvisited, UnvisitedChunk, find_unvisited,
};

/// The result of [`find`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// Every match, counted by name, the commonest first.
    pub totals: Vec<Total>,
    /// The first matches, in the same order every time.
    pub matches: Vec<Match>,
    /// What could not be read, and so was not searched.
    pub findings: Vec<Finding>,
}

/// Searches a world. It counts every match, and lists the first `most_matches` of them.
///
/// ```
/// use chunkpkt::{Input, Query, Workers, find};
///
/// let input = Input::open("fixtures/robbed/world")?;
/// let found = find(&input, &Query::items("diamond")?, 100, &Workers::default());
///
/// assert_eq!(found.totals[0].items(), Some(76));
/// let largest = found.matches.iter().max_by_key(|stack| stack.items()).ok_or("none")?;
/// assert_eq!(largest.holder.as_deref(), Some("file backpacks/backpacks/miner.dat"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn find(input: &Input, query: &Query, most_matches: usize, workers: &Workers) -> Found {
    let mut matches = Vec::new();
    let on_match = &mut |found| {
        matches.push(found);
        ControlFlow::Continue(())
    };
    let list = MatchList { wanted: most_matches, on_match };
    let listener = Listener { list, on_chunk: &mut |_, _| (), needs_totals: true };
    // Only a search for motors can fail, and no public query asks for those.
    let totals = search(input, workers, query, None, listener).unwrap_or_default();
    Found { totals: totals.summary, matches, findings: totals.findings }
}

/// `config` is for motors, and replaces the latch config beside each world. Unvisited chunks
/// have a result of another shape, which [`find_unvisited`] gives.
pub(crate) fn search(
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
        Kind::Item => finder.items_outside_chunks(),
        Kind::Player => finder.players(),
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
