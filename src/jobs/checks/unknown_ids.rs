//! Block ids that the world's id map lacks. They are counted over all chunks, id by id.

use std::collections::BTreeMap;

use crate::chunk::{BlockId, BlockPos};
use crate::finding::{Code, Finding, Findings, Places};
use crate::support::words::count;
use crate::world::{LevelDat, ScannedChunk, Visit};

/// Random bytes have millions of ids; past this many they fold into one finding.
const MAX_LISTED_IDS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UnknownId {
    Removed(BlockId),
    Unexplained(BlockId),
    Others,
}

/// Those of one chunk: how many blocks, and the first.
#[derive(Default)]
pub(super) struct UnknownIds(BTreeMap<UnknownId, (u64, BlockPos)>);

impl UnknownIds {
    pub fn of(visit: &Visit, level: &LevelDat) -> Self {
        let mut unknown = Self::default();
        let Some(registered) = level.registered_ids() else { return unknown };
        // A removed mod's stone comes in long runs of one id, so each run is counted at once.
        let mut runs: Vec<(BlockId, u64, BlockPos)> = Vec::new();
        for (y, section) in visit.chunk.sections() {
            registered.find_unknown(section, |index, id| match runs.last_mut() {
                Some((last, blocks, _)) if *last == id => *blocks += 1,
                _ => runs.push((id, 1, visit.pos().block_at_cell(y, index))),
            });
        }
        for (id, blocks, first) in runs {
            let key = if level.ids.is_blocked(id.0 as i32) {
                UnknownId::Removed(id)
            } else {
                UnknownId::Unexplained(id)
            };
            bounded_entry(&mut unknown.0, key).or_insert((0, first)).0 += blocks;
        }
        unknown
    }
}

fn bounded_entry<V>(
    map: &mut BTreeMap<UnknownId, V>,
    key: UnknownId,
) -> std::collections::btree_map::Entry<'_, UnknownId, V> {
    let has_room = map.len() < MAX_LISTED_IDS || map.contains_key(&key);
    map.entry(if has_room { key } else { UnknownId::Others })
}

/// Unregistered ids over all chunks: how many blocks, and in which chunks.
#[derive(Default)]
pub(super) struct UnknownTally(BTreeMap<UnknownId, (u64, Places)>);

impl UnknownTally {
    pub fn record(&mut self, scanned: &mut ScannedChunk, unknown: UnknownIds, findings: &Findings) {
        for (key, (blocks, first)) in unknown.0 {
            scanned.flags.insert(Code::BlockUnregistered);
            let (total, places) = bounded_entry(&mut self.0, key).or_insert((0, findings.places()));
            *total += blocks;
            places.add(|| {
                scanned
                    .dimension
                    .place(Some(scanned.pos))
                    .at_block(first)
                    .with_detail(count(blocks, "block"))
            });
        }
    }

    pub fn report(self, findings: &mut Findings) {
        let mut ids: Vec<_> = self.0.into_iter().collect();
        ids.sort_by_key(|(_, (blocks, _))| std::cmp::Reverse(*blocks));
        for (key, (blocks, places)) in ids {
            let blocks = count(blocks, "block");
            let subject = match key {
                UnknownId::Removed(id) => format!(
                    "Id {id} ({blocks}) belonged to a removed mod: level.dat lists it as blocked"
                ),
                UnknownId::Unexplained(id) => {
                    format!("Id {id} ({blocks}) is not in the id map of level.dat")
                }
                UnknownId::Others => {
                    format!("Further ids ({blocks}) are not in the id map of level.dat")
                }
            };
            let message = format!(
                "{subject}. The game treats it as air; put the mod back to keep those blocks."
            );
            findings.push(Finding::new(Code::BlockUnregistered, message).at_all(places));
        }
    }
}
