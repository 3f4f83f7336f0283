//! Which entries of a broken id map change.
//!
//! Blocks and items have one space of ids, in which only a block and its own item share one. Forge
//! refuses a map that parts those two, so here they are always kept, moved or removed together.

use std::collections::{BTreeMap, BTreeSet};

use crate::jobs::repair::action::IdEntry;
use crate::world::{IdKind, IdMap};

/// The changes to a map that has broken entries.
#[derive(Debug, Default)]
pub struct IdMend {
    /// Entries with their new ids, each with the name of the map that it comes from.
    pub given: Vec<(IdEntry, String)>,
    /// Vanilla entries whose ids the map lists as blocked. They stay, and the ids are freed.
    pub unblocked: Vec<IdEntry>,
    /// The entries that are still broken after that.
    pub unmended: Vec<IdEntry>,
}

/// A block, an item, or a block with its own item.
struct Owner {
    name: String,
    id: i32,
    kinds: Vec<IdKind>,
}

impl Owner {
    fn is_vanilla(&self) -> bool {
        self.name.starts_with("minecraft:")
    }

    fn entries(&self, id: i32) -> impl Iterator<Item = IdEntry> {
        self.kinds.iter().map(move |&kind| IdEntry { kind, name: self.name.clone(), id })
    }
}

/// A map's owners, parted into those that have a part in a conflict and the others.
struct Owners {
    broken: Vec<Owner>,
    sound: Vec<Owner>,
}

impl Owners {
    fn of(map: &IdMap) -> Self {
        let mut owners = Vec::<Owner>::new();
        let mut indexes = BTreeMap::new();
        for kind in [IdKind::Block, IdKind::Item] {
            for (id, name) in map.iter(kind) {
                let index = *indexes.entry((id, name.clone())).or_insert(owners.len());
                match owners.get_mut(index) {
                    Some(owner) if owner.kinds.contains(&kind) => {}
                    Some(owner) => owner.kinds.push(kind),
                    None => owners.push(Owner { name: name.into(), id, kinds: vec![kind] }),
                }
            }
        }
        // Of two that share an id, either may be the wrong one.
        let contested = BTreeSet::from_iter(map.conflicts().iter().map(|conflict| conflict.id));
        let (broken, sound) = owners.into_iter().partition(|owner| contested.contains(&owner.id));
        Self { broken, sound }
    }

    fn sound_ids(&self) -> BTreeMap<(IdKind, &str), i32> {
        let mut ids = BTreeMap::new();
        for owner in &self.sound {
            ids.extend(owner.kinds.iter().map(|&kind| ((kind, &*owner.name), owner.id)));
        }
        ids
    }
}

/// Takes the right ids from the first of `other_maps` that has them and agrees with `map` on all
/// its sound entries. Each of those comes with its name, and is read only if it is needed.
pub fn mend_ids(map: &IdMap, mut other_maps: impl Iterator<Item = (String, IdMap)>) -> IdMend {
    let mut mend = IdMend::default();
    if map.conflicts().is_empty() {
        return mend;
    }
    let owners = Owners::of(map);
    let own_ids = owners.sound_ids();
    let mut taken = BTreeSet::from_iter(own_ids.values().copied());
    let mut open = Vec::from_iter(&owners.broken);
    while !open.is_empty()
        && let Some((source, other)) = other_maps.next()
    {
        let other = Owners::of(&other);
        let other_ids = other.sound_ids();
        if other_ids.iter().any(|(key, id)| own_ids.get(key).is_some_and(|own| own != id)) {
            continue;
        }
        open.retain(|owner| {
            let known = |&kind: &IdKind| Some((kind, *other_ids.get(&(kind, &*owner.name))?));
            let Some(ids) = owner.kinds.iter().map(known).collect::<Option<Vec<_>>>() else {
                return true;
            };
            if ids.iter().any(|(_, id)| taken.contains(id)) {
                return true;
            }
            for (kind, id) in ids {
                taken.insert(id);
                if id != owner.id || map.is_blocked(id) {
                    let entry = IdEntry { kind, name: owner.name.clone(), id };
                    mend.given.push((entry, source.clone()));
                }
            }
            false
        });
    }
    // Of those that still share an id, it stays with a vanilla name, or else with a block that has
    // its item, or else with the first.
    open.sort_by_key(|owner| (!owner.is_vanilla(), owner.kinds.len() < 2));
    for owner in open {
        let is_blocked = map.is_blocked(owner.id);
        if owner.id < 0 || (is_blocked && !owner.is_vanilla()) || !taken.insert(owner.id) {
            mend.unmended.extend(owner.entries(owner.id));
        } else if is_blocked {
            mend.unblocked.extend(owner.entries(owner.id));
        }
    }
    mend
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Vanilla and modded names, in an order of their own for each kind. Some are a block with its
    /// item, and the others only one of the two.
    fn entries(ids: &[i32], rng: &mut Rng) -> Vec<IdEntry> {
        let mut entries = Vec::new();
        for (number, &id) in ids.iter().enumerate() {
            let name = format!("{}:{number}", if number < 3 { "minecraft" } else { "Mod" });
            let kinds = [&[IdKind::Block, IdKind::Item][..], &[IdKind::Block], &[IdKind::Item]];
            let entry = |&kind: &IdKind| IdEntry { kind, name: name.clone(), id };
            entries.extend(kinds[number % 3].iter().map(entry));
        }
        rng.shuffle(&mut entries);
        entries
    }

    fn map_of(entries: &[IdEntry]) -> IdMap {
        let mut map = IdMap::default();
        for entry in entries {
            map.push(entry.kind, entry.name.as_bytes(), entry.id);
        }
        map
    }

    #[test]
    fn removals_leave_one_owner_for_each_contested_id_and_keep_every_vanilla_name() {
        let mut removals = 0;
        for seed in 0..300 {
            let mut rng = Rng::with_seed(seed);
            let mut ids = Vec::from_iter(1..=9);
            for _ in 0..rng.u8(1..4) {
                ids[rng.usize(3..9)] = if rng.bool() { rng.i32(1..=9) } else { -1 };
            }
            let all = entries(&ids, &mut rng);
            let broken = map_of(&all);
            let mend = mend_ids(&broken, std::iter::empty());
            let mut kept = all.clone();
            kept.retain(|entry| !mend.unmended.contains(entry));
            assert!(map_of(&kept).conflicts().is_empty(), "seed {seed}");
            for conflict in broken.conflicts() {
                let owners = kept.iter().filter(|entry| entry.id == conflict.id);
                assert!(BTreeSet::from_iter(owners.map(|entry| &entry.name)).len() <= 1);
            }
            for gone in &mend.unmended {
                assert!(gone.name.starts_with("Mod:"), "seed {seed}: {gone:?}");
                assert!(kept.iter().all(|entry| entry.name != gone.name), "seed {seed}: {gone:?}");
            }
            removals += mend.unmended.len();
        }
        assert!(removals > 300);
    }

    #[test]
    fn a_block_and_its_item_take_their_id_from_the_first_map_that_agrees() {
        let rng = &mut Rng::with_seed(1);
        let broken = map_of(&entries(&[1, 2, 3, 1, 5], rng));
        let others = [("shifted", [1, 2, 3, 9, 6]), ("sound", [1, 2, 3, 4, 5])];
        let others = others.map(|(name, ids)| (name.to_owned(), map_of(&entries(&ids, rng))));
        let mend = mend_ids(&broken, others.into_iter());
        let given = mend.given.iter().map(|(entry, source)| (entry.kind, entry.id, &**source));
        let expected = [(IdKind::Block, 4, "sound"), (IdKind::Item, 4, "sound")];
        assert_eq!((Vec::from_iter(given), mend.unmended), (expected.to_vec(), Vec::new()));
    }
}
