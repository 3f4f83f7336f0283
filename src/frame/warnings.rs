//! What a search or a move comes across that its verdict does not show.

use std::collections::{BTreeMap, BTreeSet};

use crate::chunk::{BlockPos, ChunkPos};
use crate::finding::{Code, Finding, Place};
use crate::support::words::count;

const INCOMPLETE: &str = "The search touched chunks that are absent or unreadable, and took them \
    for air. The structure may be larger in the game.";
const MOVING: &str = "The world was saved in the middle of a move, and those blocks were left \
    out. Save again when the frames stand still.";
const STATIC: &str = "The tile mover of these blocks is `static`: they stay where they are, and \
    the next block of their row overwrites them. Take them off the machine, or give them another \
    mover in ForgeRelocation.cfg.";
const DISCONNECTS: &str = "A move of 256 rows or more disconnects the players who watch it, since \
    its packet counts the rows in one byte. The server still makes the move. Keep to 255 rows: a \
    gap along the direction splits a row in two.";
const UNCHARGED: &str = "This ProjectRed machine was saved without enough charge to run. The \
    verdict says what it will do once it is charged.";

#[derive(Clone, Debug, Default)]
pub(super) struct MoveWarnings {
    pub absent: BTreeSet<ChunkPos>,
    /// The placeholders of moves in progress.
    pub moving: BTreeSet<BlockPos>,
    /// The members whose tile mover is `static`.
    pub statics: BTreeSet<BlockPos>,
    /// The motors that move too many rows, each with how many.
    pub disconnecting: BTreeMap<BlockPos, usize>,
    pub uncharged: BTreeSet<BlockPos>,
}

impl MoveWarnings {
    pub fn merge(&mut self, other: &Self) {
        self.absent.extend(&other.absent);
        self.moving.extend(&other.moving);
        self.statics.extend(&other.statics);
        self.disconnecting.extend(&other.disconnecting);
        self.uncharged.extend(&other.uncharged);
    }

    pub fn findings(&self) -> Vec<Finding> {
        let at_chunk = |&pos: &ChunkPos| Place { chunk: Some(pos), ..Place::default() };
        let at_block = |&pos: &BlockPos| Place::default().at_block(pos);
        let with_rows = |(pos, rows)| at_block(pos).with_detail(count(rows, "row"));
        let findings = [
            finding(Code::StructureIncomplete, INCOMPLETE, self.absent.iter().map(at_chunk)),
            finding(Code::StructureMoving, MOVING, self.moving.iter().map(at_block)),
            finding(Code::MoverStatic, STATIC, self.statics.iter().map(at_block)),
            finding(Code::MoveDisconnects, DISCONNECTS, self.disconnecting.iter().map(with_rows)),
            finding(Code::MotorUncharged, UNCHARGED, self.uncharged.iter().map(at_block)),
        ];
        findings.into_iter().filter(|finding| finding.count > 0).collect()
    }
}

fn finding(code: Code, message: &str, places: impl Iterator<Item = Place>) -> Finding {
    let places = Vec::from_iter(places);
    Finding { count: places.len() as u64, places, ..Finding::new(code, message) }
}
