//! The counts of a search: by name, by mod and by holder.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::matches::coordinates_or_nulls;
use crate::chunk::{Amount, BlockPos};
use crate::finding::Finding;
use crate::world::Coverage;

/// Every dropped item is a holder, so only this many of the largest are kept.
const KEPT_HOLDERS: usize = 100;

#[derive(Debug, Default, Serialize)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Totals {
    pub count: u64,
    /// Largest first.
    pub summary: Vec<Total>,
    /// By the part of the name before its colon, for blocks and items.
    pub mods: Vec<Total>,
    #[serde(flatten)]
    pub of_items: Option<ItemTotals>,
    /// For a pattern that fits no known name.
    pub suggestion: Option<String>,
    /// How many chunks and players were read.
    pub chunks: u64,
    pub players: u64,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub coverage: Coverage,
}

#[derive(Debug, Default, Serialize)]
pub struct ItemTotals {
    /// Those with the most items, largest first.
    pub holders: Vec<Holder>,
    /// How many holders there are in all.
    pub holder_count: u64,
    /// The stacks that fit the pattern, but are only a record or a setting.
    pub not_held: u64,
    /// How many files of mods were searched.
    pub files: u64,
    /// The snapshots and spare copies that have such stacks, which are in no total.
    pub records: Vec<Record>,
}

#[derive(Debug, Serialize)]
pub struct Record {
    /// Its path below the world.
    pub file: String,
    #[serde(flatten)]
    pub sum: Sum,
}

/// All the matches of a search that have one name.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Total {
    /// As in [`Match::name`](crate::Match::name).
    pub name: String,
    #[serde(flatten)]
    pub(crate) sum: Sum,
    /// For stacks, by damage value, those with the most items first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) metas: Vec<MetaTotal>,
}

impl Total {
    /// How many blocks, tile entities, entities, stacks or players there are.
    pub fn count(&self) -> u64 {
        self.sum.count
    }

    /// For stacks, the items in all those whose amount is known.
    pub fn items(&self) -> Option<u64> {
        self.sum.items?.known()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct MetaTotal {
    pub meta: i64,
    #[serde(flatten)]
    pub sum: Sum,
}

/// One tile entity, entity, player or file, and its stacks that match.
#[derive(Debug, Serialize)]
pub struct Holder {
    pub holder: String,
    pub dimension: String,
    #[serde(flatten, serialize_with = "coordinates_or_nulls")]
    pub pos: Option<BlockPos>,
    #[serde(flatten)]
    pub sum: Sum,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Sum {
    /// Of blocks, tile entities, entities or stacks.
    pub count: u64,
    /// The items in those stacks whose amount is known; `Unknown` if there are no such stacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Amount>,
    /// The other stacks.
    #[serde(skip_serializing_if = "is_zero")]
    pub unknown_amounts: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Sum {
    pub fn of(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    pub fn of_stack(amount: Amount) -> Self {
        Self { count: 1, items: Some(amount), unknown_amounts: (amount == Amount::Unknown).into() }
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn of_all(sums: impl Iterator<Item = Self>) -> Self {
        let mut total = Self::default();
        for sum in sums {
            total.add(sum);
        }
        total
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.unknown_amounts += other.unknown_amounts;
        self.items = match (self.items, other.items) {
            (Some(Amount::Known(a)), Some(Amount::Known(b))) => {
                Some(Amount::Known(a.saturating_add(b)))
            }
            // A known amount sorts after an unknown one, and that after none.
            (a, b) => a.max(b),
        };
    }
}

/// What has been counted so far, in one chunk or in the whole search.
#[derive(Default)]
pub(super) struct Tally {
    /// With the sums by damage value, for stacks.
    by_name: BTreeMap<String, (Sum, BTreeMap<i64, Sum>)>,
    pub of_items: ItemTotals,
}

impl Tally {
    pub fn count(&self) -> u64 {
        self.by_name.values().map(|(sum, _)| sum.count).sum()
    }

    pub fn add(&mut self, name: &str, sum: Sum) {
        match self.by_name.get_mut(name) {
            Some((total, _)) => total.add(sum),
            None => drop(self.by_name.insert(name.into(), (sum, BTreeMap::new()))),
        }
    }

    pub fn add_stack(&mut self, name: &str, damage: i64, amount: Amount) {
        let sum = Sum::of_stack(amount);
        self.add(name, sum);
        if let Some((_, by_damage)) = self.by_name.get_mut(name) {
            by_damage.entry(damage).or_default().add(sum);
        }
    }

    /// `holder` is called only if it is among the largest. Of equals, the earlier comes first.
    pub fn add_holder(&mut self, sum: Sum, holder: impl FnOnce() -> Holder) {
        let holders = &mut self.of_items.holders;
        let rank = holders.partition_point(|known| known.sum.items >= sum.items);
        if rank < KEPT_HOLDERS {
            holders.insert(rank, holder());
            holders.truncate(KEPT_HOLDERS);
        }
        self.of_items.holder_count += 1;
    }

    pub fn merge(&mut self, later: Self) {
        for (name, (sum, by_damage)) in later.by_name {
            let known = self.by_name.entry(name).or_default();
            known.0.add(sum);
            for (damage, sum) in by_damage {
                known.1.entry(damage).or_default().add(sum);
            }
        }
        let ItemTotals { holders, holder_count, not_held, files, records } = later.of_items;
        self.of_items.files += files;
        self.of_items.records.extend(records);
        self.of_items.not_held += not_held;
        self.of_items.holder_count += holder_count - holders.len() as u64;
        for holder in holders {
            self.add_holder(holder.sum, || holder);
        }
    }

    /// Largest first.
    pub fn by_name(&self) -> Vec<Total> {
        let mut rows = Vec::new();
        for (name, (sum, by_damage)) in &self.by_name {
            let mut metas =
                Vec::from_iter(by_damage.iter().map(|(&meta, &sum)| MetaTotal { meta, sum }));
            metas.sort_by_key(|row| Reverse(row.sum.items));
            rows.push(Total { name: name.clone(), sum: *sum, metas });
        }
        rows.sort_by_key(|row| Reverse(row.sum.count));
        rows
    }

    pub fn by_mod(&self) -> Vec<Total> {
        let mut mods = Self::default();
        for (name, &(sum, _)) in &self.by_name {
            mods.add(name.split_once(':').map_or("(no name)", |(mod_id, _)| mod_id), sum);
        }
        mods.by_name()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_tallies_keep_the_largest_holders_and_count_them_all() {
        let mut whole = Tally::default();
        for start in [0, 1] {
            let mut part = Tally::default();
            for items in (start..600).step_by(2) {
                let (sum, dimension) = (Sum::of_stack(Amount::Known(items)), String::new());
                part.add_holder(sum, || Holder {
                    holder: String::new(),
                    dimension,
                    pos: None,
                    sum,
                });
            }
            whole.merge(part);
        }
        let kept = whole.of_items.holders.iter().map(|holder| holder.sum.items);
        assert!(kept.eq((500..600).rev().map(|items| Some(Amount::Known(items)))));
        assert_eq!(whole.of_items.holder_count, 600);
    }
}
