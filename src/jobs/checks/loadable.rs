//! A chunk that reads well here, and that the 1.7.10 game cannot load.

use crate::finding::{Code, Finding};
use crate::world::loader::{Unloadable, outcome_of_record, storage_fault, tag_fault};
use crate::world::{LevelDat, Visit};

pub(super) fn check(visit: &Visit, _: &LevelDat, findings: &mut Vec<Finding>) {
    let Visit { record, parsed, dimension, .. } = visit;
    // The game looks at how a chunk is stored before it looks at any tag.
    let Some(cause) = storage_fault(record).or_else(|| tag_fault(parsed, dimension)) else {
        return;
    };
    let what_is_wrong = match cause {
        Unloadable::NoHeightMap | Unloadable::NoPlane(..) | Unloadable::SkyLight(_) => {
            "A chunk lacks an array that the game needs."
        }
        Unloadable::RejectedTag(_) => {
            "A chunk has a tag that 1.7.10 cannot read, as some editors and later versions write."
        }
        Unloadable::Compression(_) | Unloadable::MissingSectors => {
            "A chunk is stored in a way that makes 1.7.10 take it for missing."
        }
    };
    let finding =
        outcome_of_record(record, dimension).finding(Code::ChunkUnloadable, what_is_wrong);
    findings.push(finding.at(visit.place().with_detail(cause)));
}
