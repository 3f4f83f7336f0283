//! Forge's map between names and ids, for blocks and for items.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::chunk::{BlockFacts, BlockId, BlockNames, ItemId};
use crate::nbt::decode_string;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum IdKind {
    Block,
    Item,
}

impl Display for IdKind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Block => "block",
            Self::Item => "item",
        })
    }
}

/// Every entry as it is listed, wrong ones too. The names share one buffer, since most jobs read
/// none of a modpack's fifteen thousand.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct IdMap {
    names: Vec<u8>,
    entries: Vec<(IdKind, i32, Range<usize>)>,
    /// Ids that Forge keeps free because the mod that had them is gone, sorted.
    blocked: Vec<i32>,
}

/// An entry that Forge cannot honour.
#[derive(Debug)]
pub(crate) struct Conflict {
    pub kind: IdKind,
    pub id: i32,
    pub name: String,
    /// What already has the id; `None` for a negative or a blocked one.
    pub taken_by: Option<String>,
}

/// A name whose id has changed between two saves.
#[derive(Debug)]
pub(crate) struct Shift {
    pub kind: IdKind,
    pub name: String,
    pub id: i32,
    pub earlier_id: i32,
}

/// Item names by id.
#[derive(Debug, Default)]
pub(crate) struct ItemNames(FxHashMap<i32, Box<str>>);

/// Enough for the average name of a modpack.
const USUAL_NAME_BYTES: usize = 40;

impl IdMap {
    /// Makes room for this many more entries.
    pub fn reserve(&mut self, entries: usize) {
        self.entries.reserve(entries);
        self.names.reserve(entries * USUAL_NAME_BYTES);
    }

    pub fn push(&mut self, kind: IdKind, name: &[u8], id: i32) {
        let start = self.names.len();
        self.names.extend_from_slice(name);
        self.entries.push((kind, id, start..self.names.len()));
    }

    pub fn set_blocked(&mut self, ids: impl Iterator<Item = i32>) {
        self.blocked = ids.collect();
        self.blocked.sort_unstable();
    }

    pub fn is_blocked(&self, id: i32) -> bool {
        self.blocked.binary_search(&id).is_ok()
    }

    pub fn iter(&self, wanted: IdKind) -> impl Iterator<Item = (i32, Cow<'_, str>)> {
        let entries = self.entries.iter().filter(move |(kind, ..)| *kind == wanted);
        entries.map(|(_, id, name)| (*id, self.name(name)))
    }

    /// Those of blocks too, since a block's item has the block's id.
    pub fn all_ids(&self) -> impl Iterator<Item = i32> {
        self.entries.iter().map(|&(_, id, _)| id)
    }

    pub fn block_ids(&self) -> impl Iterator<Item = BlockId> {
        let blocks = self.entries.iter().filter(|(kind, ..)| *kind == IdKind::Block);
        blocks.filter_map(|(_, id, _)| u32::try_from(*id).ok().map(BlockId))
    }

    pub fn block_names(&self) -> BlockNames {
        let mut names = BlockNames::default();
        for (id, name) in self.iter(IdKind::Block).filter(|(id, _)| *id >= 0) {
            names.insert(BlockId(id as u32), &name);
        }
        names
    }

    pub fn item_names(&self) -> ItemNames {
        // A block's item has the block's id.
        let entries = self.iter(IdKind::Block).chain(self.iter(IdKind::Item));
        ItemNames(entries.map(|(id, name)| (id, name.into())).collect())
    }

    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut owners =
            FxHashMap::with_capacity_and_hasher(self.entries.len(), Default::default());
        let mut conflicts = Vec::new();
        for &(kind, id, ref name) in &self.entries {
            let owner: &Range<usize> = owners.entry((kind, id)).or_insert(name);
            let conflict = |taken_by| Conflict { kind, id, name: self.name(name).into(), taken_by };
            if id < 0 || self.is_blocked(id) {
                conflicts.push(conflict(None));
            } else if owner != name && self.name(owner) != self.name(name) {
                conflicts.push(conflict(Some(self.name(owner).into())));
            }
        }
        conflicts
    }

    /// The names that have one valid id in this map and another in `earlier`.
    pub fn shifted_since(&self, earlier: &Self) -> Vec<Shift> {
        let mut shifts = Vec::new();
        if self.entries == earlier.entries && self.names == earlier.names {
            return shifts;
        }
        let earlier_ids: FxHashMap<_, _> = earlier.valid_entries().collect();
        for ((kind, name), id) in self.valid_entries() {
            match earlier_ids.get(&(kind, name)) {
                Some(&earlier_id) if earlier_id != id => {
                    shifts.push(Shift { kind, name: decode_string(name).into(), id, earlier_id });
                }
                _ => {}
            }
        }
        shifts
    }

    /// The entries that have no part in a conflict.
    fn valid_entries(&self) -> impl Iterator<Item = ((IdKind, &[u8]), i32)> {
        let broken: FxHashSet<_> =
            self.conflicts().iter().map(|conflict| (conflict.kind, conflict.id)).collect();
        let valid =
            self.entries.iter().filter(move |&&(kind, id, _)| !broken.contains(&(kind, id)));
        valid.map(|(kind, id, name)| ((*kind, &self.names[name.clone()]), *id))
    }

    fn name(&self, range: &Range<usize>) -> Cow<'_, str> {
        decode_string(&self.names[range.clone()])
    }
}

impl ItemNames {
    /// The name of `id`, or `#` and the number if it has none.
    pub fn label<'a>(&'a self, id: ItemId<'a>) -> Cow<'a, str> {
        match id {
            ItemId::Name(name) => decode_string(name),
            ItemId::Number(id) => match (self.0.get(&id), BlockFacts::of(BlockId(id as u32))) {
                (Some(name), _) => Cow::from(&**name),
                (None, Some(block)) => block.name.into(),
                (None, None) => format!("#{id}").into(),
            },
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(|name| &**name)
    }
}
