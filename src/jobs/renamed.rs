//! The ids that two worlds' maps name differently, and which of them a chunk stores.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::chunk::{Chunk, Counter, ItemId, Stack};
use crate::nbt::Compound;
use crate::support::words::excerpt;
use crate::world::{IdKind, LevelDat};

pub(crate) type Id = (IdKind, i32);

/// An id with its name in each map.
#[derive(Clone, Debug, Serialize)]
pub struct Renamed {
    pub kind: IdKind,
    pub id: i32,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Renames(BTreeMap<Id, Renamed>);

impl Renames {
    /// None if either side has no map.
    pub fn between(old: &LevelDat, new: &LevelDat) -> Self {
        if !old.has_id_map || !new.has_id_map {
            return Self::default();
        }
        let mut renames = BTreeMap::new();
        for kind in [IdKind::Block, IdKind::Item] {
            let old_names = BTreeMap::from_iter(old.ids.iter(kind));
            let new_names = BTreeMap::from_iter(new.ids.iter(kind));
            for &id in old_names.keys().chain(new_names.keys()) {
                if old_names.get(&id) != new_names.get(&id) {
                    let old = old_names.get(&id).map(ToString::to_string);
                    let new = new_names.get(&id).map(ToString::to_string);
                    renames.insert((kind, id), Renamed { kind, id, old, new });
                }
            }
        }
        Self(renames)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, id: &Id) -> Option<&Renamed> {
        self.0.get(id)
    }

    pub fn all(&self) -> impl Iterator<Item = &Renamed> {
        self.0.values()
    }

    /// Those of them that a chunk has, as blocks, pending ticks or items.
    pub fn stored_in(&self, chunk: &Chunk, counter: &mut Counter) -> BTreeSet<Id> {
        let mut stored = BTreeSet::new();
        if self.is_empty() {
            return stored;
        }
        let blocks = counter.census(chunk).map(|(id, _)| id);
        for block in blocks.chain(chunk.pending_ticks().filter_map(|tick| tick.block)) {
            let id = (IdKind::Block, block.0 as i32);
            if self.0.contains_key(&id) {
                stored.insert(id);
            }
        }
        for holder in chunk.tiles().chain(chunk.listed_entities()) {
            self.items_in(holder.nbt, &mut stored);
        }
        stored
    }

    pub fn items_in(&self, holder: Compound, stored: &mut BTreeSet<Id>) {
        Stack::find_all(holder, &mut |stack, _| {
            if let ItemId::Number(id) = stack.id
                && self.0.contains_key(&(IdKind::Item, id))
            {
                stored.insert((IdKind::Item, id));
            }
        });
    }
}

impl Renamed {
    /// `sides` is what to call the two maps.
    pub fn describe(&self, sides: [&str; 2]) -> String {
        let [old, new] =
            [&self.old, &self.new].map(|name| name.as_deref().map_or("nothing".into(), excerpt));
        format!("{} {} is {old} in {}, and {new} in {}", self.kind, self.id, sides[0], sides[1])
    }
}
