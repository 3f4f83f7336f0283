//! The scan for tile entities, entities and the item stacks that they hold.
//!
//! A chunk can have tens of thousands of matches, and hundreds of chunks can be waiting for their
//! turn to be listed. So the threads share a bound on the matches that they keep. A chunk whose
//! matches did not fit is read again when its turn comes, and they are listed as they are found.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::finder::Finder;
use super::matcher::Matcher;
use super::matches::MatchList;
use super::query::Kind;
use super::totals::Tally;
use crate::support::lock;
use crate::world::{Coverage, Visit, try_scan};

const MAX_WAITING_MATCHES: usize = 10_000;

impl Finder<'_, '_> {
    pub(super) fn objects(&mut self) -> Coverage {
        let Self { input, workers, query, listener, findings, tally, .. } = self;
        let (input, query, seen_names) = (*input, *query, &Mutex::default());
        let room = &AtomicUsize::new(MAX_WAITING_MATCHES);
        // A thread may see this fall late, and then only keeps matches that nobody lists.
        let wanted = &AtomicUsize::new(listener.list.wanted);
        let visitor = || {
            let mut matcher = Matcher::new(query, seen_names);
            move |visit: &Visit| {
                let (mut tally, mut matches) = (Tally::default(), Vec::new());
                let on_match = &mut |found| {
                    if room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).is_err() {
                        return ControlFlow::Break(());
                    }
                    matches.push(found);
                    ControlFlow::Continue(())
                };
                let list = &mut MatchList { wanted: wanted.load(Relaxed), on_match };
                matcher.search_chunk(visit, &mut tally, list);
                (tally, matches)
            }
        };

        let (mut matcher, mut reader) = (Matcher::new(query, seen_names), None);
        let coverage = try_scan(input, workers, findings, visitor, |scanned, found, findings| {
            let Some((in_chunk, matches)) = found else { return Ok(()) };
            let (count, list) = (in_chunk.count(), &mut listener.list);
            tally.merge(in_chunk);
            if count > 0 {
                (listener.on_chunk)(scanned.dimension_index, scanned.pos);
            }
            room.fetch_add(matches.len(), Relaxed);
            if matches.len() as u64 == count || matches.len() >= list.wanted {
                for found in matches {
                    list.offer(|| found);
                }
            } else {
                let reader = reader.get_or_insert_with(|| scanned.dimension.reader());
                reader.turn_to(scanned.dimension);
                let list_again = |visit: &Visit| {
                    matcher.search_chunk(visit, &mut Tally::default(), list);
                };
                // The scan has reported all else that is wrong with this chunk.
                if let Err(error) = reader.visit(scanned.pos, &mut Vec::new(), list_again) {
                    findings.push(error.finding(Some(scanned.dimension.name())));
                }
            }
            wanted.store(list.wanted, Relaxed);
            listener.go_on()
        });

        self.known_names.append(&mut lock(seen_names));
        if query.kind == Kind::Item {
            for world in input.worlds() {
                self.findings.extend(world.level_finding());
                if self.tally.count() == 0 {
                    self.known_names.extend(world.level().item_names().names().map(String::from));
                }
            }
        }
        coverage.unwrap_or_default()
    }
}
