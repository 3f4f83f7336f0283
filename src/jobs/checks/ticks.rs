//! More pending ticks than the game runs at once.

use super::Server;
use crate::finding::{Code, Finding};
use crate::support::commonest;
use crate::support::words::{Grouped, count, excerpt};
use crate::world::Visit;

/// What a whole dimension runs in one tick.
const MOST_RUN: usize = 1000;

pub(super) fn check(visit: &Visit, server: &Server, findings: &mut Vec<Finding>) {
    let total = visit.chunk.ticks.len;
    if total <= MOST_RUN {
        return;
    }
    let message = "A chunk holds more than 1,000 pending block updates, which is all that a dimension runs \
                   in one tick. When it loads, redstone and fluids everywhere else wait behind them.";
    let mut detail = count(total, "tick");
    if let Some((id, most)) =
        commonest(visit.chunk.pending_ticks().filter_map(|tick| tick.block)).next()
    {
        detail +=
            &format!(", {} of them for {}", Grouped(most), excerpt(&server.blocks().label(id)));
    }
    let place = visit.dimension.place(Some(visit.pos())).with_detail(detail);
    findings.push(Finding::new(Code::TickPileup, message).at(place));
}
