//! More pending ticks than the game runs at once.

use crate::chunk::BlockId;
use crate::finding::{Code, Finding, Request};
use crate::support::commonest;
use crate::support::words::{Grouped, count, excerpt};
use crate::world::{LevelDat, Visit};

/// What a whole dimension runs in one tick.
const MOST_RUN: usize = 1000;
/// Sand and gravel. New terrain is full of their ticks, which are gone once they have run.
const FALLING_BLOCKS: [BlockId; 2] = [BlockId(12), BlockId(13)];

pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) {
    if visit.chunk.ticks.len <= MOST_RUN {
        return;
    }
    let blocks = || {
        let all = visit.chunk.pending_ticks().map(|tick| tick.block.unwrap_or(BlockId::AIR));
        all.filter(|block| !FALLING_BLOCKS.contains(block))
    };
    let total = blocks().count();
    if total <= MOST_RUN {
        return;
    }
    let Some((id, most)) = commonest(blocks()).next() else { return };
    let message = "A chunk holds more than 1,000 pending block updates, which is all that a \
                   dimension runs in one tick. When it loads, redstone and fluids everywhere else \
                   wait behind them.";
    let name = excerpt(&level.block_names().label(id));
    let detail = format!("{}, {} of them for {name}", count(total, "tick"), Grouped(most));
    let place = visit.dimension.place(Some(visit.pos())).mended_by(Request::ClearPendingTicks);
    findings.push(Finding::new(Code::TickPileup, message).at(place.with_detail(detail)));
}
