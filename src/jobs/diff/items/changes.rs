//! The items that each holder has gained and lost, added up as the two sides are read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use serde::Serialize;

use crate::chunk::{Amount, BlockPos, ChunkObject, ChunkPos, StoredItem};
use crate::jobs::find::coordinates_or_nulls;
use crate::nbt::Compound;
use crate::support::words::excerpt;
use crate::world::{LevelDat, Visit};

#[derive(Default, Serialize)]
pub struct ItemTotal {
    pub name: Arc<str>,
    pub meta: i64,
    /// In the whole world: 0 if the items have only moved.
    pub change: i64,
    /// By all the holders that have fewer, and by all that have more.
    pub lost: i64,
    pub gained: i64,
}

#[derive(Serialize)]
pub struct ItemChange {
    pub name: Arc<str>,
    pub meta: i64,
    #[serde(flatten)]
    pub holder: Arc<Holder>,
    pub change: i64,
}

/// As side B has it, if it is there.
#[derive(Clone, Serialize)]
pub struct Holder {
    pub holder: String,
    pub dimension: String,
    #[serde(flatten, serialize_with = "coordinates_or_nulls")]
    pub pos: Option<BlockPos>,
}

/// What makes a holder the same one on both sides.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HolderKey {
    /// A player or a file, by the index of its pair of worlds and its lasting name.
    Saved(usize, String),
    /// A tile entity, or an entity without a UUID: its dimension, its place and its id.
    Placed(String, ChunkPos, Option<[i32; 3]>, String),
    Entity(i64, i64),
}

/// By name and damage value, how many more side B has than side A. No entry is 0.
pub(super) type Items = BTreeMap<(String, i64), i64>;

/// Adds what `holder` has on side B, which is 1, or subtracts what it has on side A.
pub(super) fn add_items(
    items: &mut Items,
    holder: Compound,
    side: usize,
    levels: &[Arc<LevelDat>; 2],
) {
    StoredItem::find_all(holder, |item| {
        if let Some(Amount::Known(amount)) = item.amount() {
            let name = excerpt(&levels[side].item_names().label(item.stack.id));
            add_amount(items, (name, item.stack.damage), if side == 0 { -amount } else { amount });
        }
    });
}

fn add_amount(items: &mut Items, item: (String, i64), amount: i64) {
    match items.entry(item) {
        Entry::Vacant(entry) => drop(entry.insert(amount)),
        Entry::Occupied(mut entry) => match entry.get().saturating_add(amount) {
            0 => drop(entry.remove()),
            sum => drop(entry.insert(sum)),
        },
    }
}

/// The holders whose items differ so far, each with whether it has been seen on side B.
#[derive(Default)]
pub(super) struct Changes(BTreeMap<HolderKey, (Holder, bool, Items)>);

impl Changes {
    pub fn add_chunk(
        &mut self,
        visit: &Visit,
        dimension: &str,
        side: usize,
        levels: &[Arc<LevelDat>; 2],
    ) {
        let tiles = visit.chunk.tiles().map(|tile| (tile, false));
        let entities = visit.chunk.listed_entities().map(|entity| (entity, true));
        for (object, is_entity) in tiles.chain(entities) {
            let mut items = Items::new();
            add_items(&mut items, object.nbt, side, levels);
            if items.is_empty() {
                continue;
            }
            let (id, pos) = (excerpt(&object.id()), object.finite_pos());
            let key = match uuid_halves(&object) {
                Some((most, least)) if is_entity => HolderKey::Entity(most, least),
                _ => {
                    let block = pos.map(|pos| [pos.x, pos.y, pos.z]);
                    HolderKey::Placed(dimension.into(), visit.pos(), block, id.clone())
                }
            };
            let holder = Holder { holder: id, dimension: dimension.into(), pos };
            self.add(key, holder, side == 1, items);
        }
    }

    pub fn add(&mut self, key: HolderKey, holder: Holder, is_on_side_b: bool, items: Items) {
        match self.0.entry(key) {
            Entry::Vacant(_) if items.is_empty() => {}
            Entry::Vacant(entry) => drop(entry.insert((holder, is_on_side_b, items))),
            Entry::Occupied(mut entry) => {
                let known = entry.get_mut();
                if is_on_side_b && !known.1 {
                    (known.0, known.1) = (holder, true);
                }
                for (item, amount) in items {
                    add_amount(&mut known.2, item, amount);
                }
                if known.2.is_empty() {
                    entry.remove();
                }
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, (holder, is_on_side_b, items)) in other.0 {
            self.add(key, holder, is_on_side_b, items);
        }
    }

    pub fn into_rows(self) -> Vec<ItemChange> {
        let mut rows = Vec::new();
        for (holder, _, items) in self.0.into_values() {
            let holder = Arc::new(holder);
            for ((name, meta), change) in items {
                rows.push(ItemChange {
                    name: name.into(),
                    meta,
                    holder: Arc::clone(&holder),
                    change,
                });
            }
        }
        rows.sort_by_key(|row| {
            (Reverse(row.change.unsigned_abs()), Arc::clone(&row.name), row.meta, row.change)
        });
        rows
    }
}

fn uuid_halves(entity: &ChunkObject) -> Option<(i64, i64)> {
    entity.nbt.integer("UUIDMost").zip(entity.nbt.integer("UUIDLeast"))
}

pub(super) fn totals(changes: &[ItemChange]) -> Vec<ItemTotal> {
    let mut by_item = BTreeMap::new();
    for ItemChange { name, meta, change, .. } in changes {
        let new_total =
            || ItemTotal { name: Arc::clone(name), meta: *meta, ..ItemTotal::default() };
        let total = by_item.entry((name, meta)).or_insert_with(new_total);
        total.change = total.change.saturating_add(*change);
        let side = if *change < 0 { &mut total.lost } else { &mut total.gained };
        *side = side.saturating_add(change.saturating_abs());
    }
    let mut totals = Vec::from_iter(by_item.into_values());
    totals.sort_by_key(|total| Reverse((total.change.unsigned_abs(), total.lost)));
    totals
}
