//! Forge's map between names and ids, for blocks and for items.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use rustc_hash::FxHashMap;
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
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap {
    names: Vec<u8>,
    entries: Vec<(IdKind, i32, Range<usize>)>,
}

/// An entry that Forge cannot honour.
#[derive(Debug)]
pub(crate) struct Conflict {
    pub kind: IdKind,
    pub id: i32,
    pub name: String,
    /// What already has the id; `None` for a negative one.
    pub taken_by: Option<String>,
}

/// Item names by id.
#[derive(Debug, Default)]
pub(crate) struct ItemNames(FxHashMap<i32, Box<str>>);

impl IdMap {
    pub fn push(&mut self, kind: IdKind, name: &[u8], id: i32) {
        let start = self.names.len();
        self.names.extend_from_slice(name);
        self.entries.push((kind, id, start..self.names.len()));
    }

    pub fn iter(&self, wanted: IdKind) -> impl Iterator<Item = (i32, Cow<'_, str>)> {
        let entries = self.entries.iter().filter(move |(kind, ..)| *kind == wanted);
        entries.map(|(_, id, name)| (*id, self.name(name)))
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
            if id < 0 || owner != name && self.name(owner) != self.name(name) {
                let taken_by = (id >= 0).then(|| self.name(owner).into());
                conflicts.push(Conflict { kind, id, name: self.name(name).into(), taken_by });
            }
        }
        conflicts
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
