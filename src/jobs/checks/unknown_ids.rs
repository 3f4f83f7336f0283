//! The ids of blocks and of held items that the world's id map lacks.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::chunk::{Amount, BlockId, BlockPos, ChunkObject, ItemId, StoredItem};
use crate::jobs::renamed::Id;
use crate::nbt::Compound;
use crate::world::{IdKind, LevelDat, Visit};

/// Random bytes have millions of ids; past this many they fold into one finding.
const MAX_LISTED_IDS: usize = 4096;

/// How the tags that hold a stack's id start, with their type and name, and the size of the number
/// that follows.
static ID_TAGS: LazyLock<[(Finder, usize); 4]> = LazyLock::new(|| {
    [("\x02\0\x02id", 2), ("\x03\0\x02id", 4), ("\x03\0\x05idExt", 4), ("\x02\0\x04Item", 2)]
        .map(|(start, id_bytes)| (Finder::new(start), id_bytes))
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum UnknownId {
    /// `level.dat` lists it as blocked.
    Removed(Id),
    Unexplained(Id),
    Others(IdKind),
}

impl UnknownId {
    fn new(id: Id, level: &LevelDat) -> Self {
        if level.ids.is_blocked(id.1) { Self::Removed(id) } else { Self::Unexplained(id) }
    }

    pub fn id(self) -> Option<Id> {
        match self {
            Self::Removed(id) | Self::Unexplained(id) => Some(id),
            Self::Others(_) => None,
        }
    }

    pub fn kind(self) -> IdKind {
        match self {
            Self::Removed((kind, _)) | Self::Unexplained((kind, _)) | Self::Others(kind) => kind,
        }
    }

    pub fn entry_in<V>(self, map: &mut BTreeMap<Self, V>) -> Entry<'_, Self, V> {
        let has_room = map.len() < MAX_LISTED_IDS || map.contains_key(&self);
        map.entry(if has_room { self } else { Self::Others(self.kind()) })
    }
}

/// Those of one chunk or one player: how many blocks or items, and where the first is.
#[derive(Clone, Default)]
pub(crate) struct UnknownIds(pub(super) BTreeMap<UnknownId, (u64, BlockPos)>);

impl UnknownIds {
    pub(super) fn of_blocks(visit: &Visit, level: &LevelDat) -> Self {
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
            unknown.add(UnknownId::new((IdKind::Block, id.0 as i32), level), blocks, first);
        }
        unknown
    }

    pub fn of_player(player: Compound, level: &LevelDat) -> Self {
        let mut unknown = Self::default();
        unknown.add_held_by(&ChunkObject::entity(player), level);
        unknown
    }

    pub(super) fn add_items(&mut self, visit: &Visit, level: &LevelDat) {
        let chunk = visit.chunk;
        if may_have_unknown_item(&chunk.tile_entities.bytes, level) {
            chunk.tiles().for_each(|tile| self.add_held_by(&tile, level));
        }
        if may_have_unknown_item(&chunk.entities.bytes, level) {
            chunk.listed_entities().for_each(|entity| self.add_held_by(&entity, level));
        }
    }

    fn add_held_by(&mut self, holder: &ChunkObject, level: &LevelDat) {
        let [_, tags] = holder.nbt.document_parts();
        if !may_have_unknown_item(tags, level) {
            return;
        }
        StoredItem::find_all(holder.nbt, |item| {
            if let ItemId::Number(id) = item.stack.id
                && level.lacks_item(id)
                && let Some(amount) = item.amount()
            {
                let items = match amount {
                    Amount::Known(items) => items.unsigned_abs(),
                    // There is at least the one that stands for the rest.
                    Amount::Unknown => 1,
                };
                self.add(UnknownId::new((IdKind::Item, id), level), items, holder.pos());
            }
        });
    }

    fn add(&mut self, id: UnknownId, number: u64, first: BlockPos) {
        let (total, _) = id.entry_in(&mut self.0).or_insert((0, first));
        *total = total.saturating_add(number);
    }
}

/// Searches raw NBT for what looks like an unknown item's id. That is many times faster than a walk
/// over the tags, which nearly every chunk is spared.
fn may_have_unknown_item(tags: &[u8], level: &LevelDat) -> bool {
    !tags.is_empty()
        && ID_TAGS.iter().any(|(finder, id_bytes)| {
            finder.find_iter(tags).any(|start| {
                let number = tags[start + finder.needle().len()..].get(..*id_bytes);
                let number = number.unwrap_or_default().iter();
                level.lacks_item(number.fold(0, |id, &byte| (id << 8) | i32::from(byte)))
            })
        })
}
