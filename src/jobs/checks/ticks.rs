//! More pending ticks than the game runs at once.

use crate::finding::{Code, Finding, Request};
use crate::support::commonest;
use crate::support::words::{Grouped, count, excerpt};
use crate::world::{LevelDat, Visit};

/// What a whole dimension runs in one tick.
const MOST_RUN: usize = 1000;

pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) {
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
            &format!(", {} of them for {}", Grouped(most), excerpt(&level.block_names().label(id)));
    }
    let place = visit
        .dimension
        .place(Some(visit.pos()))
        .mended_by(Request::ClearTicks(visit.pos()))
        .with_detail(detail);
    findings.push(Finding::new(Code::TickPileup, message).at(place));
}
