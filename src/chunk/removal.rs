//! Taking stacks out of a holder, so that it is left as its mod would have saved it.

use std::collections::BTreeMap;

use super::amounts::{DrawerSlot, Form, is_quantum_chest_display};
use super::{PathStep, StoredItem};
use crate::nbt::{Compound, Splice, Tag, kind};

/// Removes the stacks at these tag paths of `holder`, with all that they hold. A path at which
/// there is no stack changes nothing.
///
/// The paths are those of the holder as it is now, so give all of one holder's paths in one call.
/// More can be lost than the amounts at the paths: a bag's contents, and the same items in the
/// other slots of a compacting drawer. [`held_items`](super::held_items) tells the whole loss.
pub(crate) fn remove_stacks<'a>(splice: &mut Splice<'a>, holder: Compound<'a>, paths: &[&str]) {
    let is_wanted = |item: &StoredItem| paths.contains(&PathStep::tag_path(item.path).as_str());
    let mut removal = Removal::default();
    StoredItem::find_all(holder, |item| {
        if is_wanted(&item) && !item.bags().any(|bag| is_wanted(&bag)) {
            removal.add(splice, item);
        }
    });
    splice.remove_compounds(holder, &removal.compounds);
    for (cell, numbers) in removal.cells.into_values() {
        remove_from_cell(splice, cell, &numbers);
    }
    for (drawer, units_per_item) in removal.compacting_drawers.into_values() {
        remove_from_compacting_drawer(splice, drawer, units_per_item);
    }
}

/// The edits that have to wait until every stack is known, because they change what several stacks
/// share. Containers are told apart by their address in the document.
#[derive(Default)]
struct Removal<'a> {
    /// To be taken out of the compound or the list that holds them.
    compounds: Vec<Compound<'a>>,
    /// Storage cells, and the numbers of the stacks that leave them.
    cells: BTreeMap<*const u8, (Compound<'a>, Vec<usize>)>,
    /// Compacting drawers, and the smallest unit that is taken from each.
    compacting_drawers: BTreeMap<*const u8, (Compound<'a>, i64)>,
}

impl<'a> Removal<'a> {
    fn add(&mut self, splice: &mut Splice<'a>, item: StoredItem<'_, 'a>) {
        let Some(&parent) = item.parents.last() else { return };
        match item.form().map(|(form, _)| form) {
            Some(Form::NetworkStack) => match number_in_cell(&item, parent) {
                Some(number) => {
                    let cell = self.cells.entry(address(parent)).or_insert((parent, Vec::new()));
                    cell.1.push(number);
                }
                None => self.add_ordinary(splice, item, parent),
            },
            // JABBA throws on an amount without an item, and a quantum chest gives that amount to
            // the next item that is put in.
            Some(&Form::BesideSample { sample, amount }) => {
                splice.remove_entry(parent, sample);
                splice.set_integer(parent, amount, 0);
                if amount == "mItemCount" {
                    let slots = parent.compounds("Inventory");
                    self.compounds.extend(slots.filter(|&slot| is_quantum_chest_display(slot)));
                }
            }
            Some(Form::Drawer) => match item.drawer_slot() {
                Some(DrawerSlot { drawer, units_per_item: Some(units), .. }) => {
                    let known =
                        self.compacting_drawers.entry(address(drawer)).or_insert((drawer, units));
                    known.1 = known.1.min(units);
                }
                Some(DrawerSlot { slot, .. }) => empty_drawer_slot(splice, slot),
                None => {}
            },
            Some(
                Form::NotHeld(_)
                | Form::NotHeldBeside { .. }
                | Form::Picture(_)
                | Form::QuantumChestDisplay,
            )
            | None => self.add_ordinary(splice, item, parent),
        }
    }

    fn add_ordinary(
        &mut self,
        splice: &mut Splice<'a>,
        item: StoredItem<'_, 'a>,
        parent: Compound<'a>,
    ) {
        use PathStep::{Index, Tag};
        match item.path {
            // The game cannot save a trade that lacks one of its stacks.
            [.., Tag(b"Offers"), Tag(b"Recipes"), Index(_), Tag(_)] => self.compounds.push(parent),
            // A jukebox would make the record again from this id.
            [.., Tag(b"RecordItem")] => {
                splice.remove_entry(parent, "Record");
                self.compounds.push(item.stack.nbt);
            }
            [.., Tag(list), Index(_)] if goes_by_position(parent, list) => {
                splice.replace_compound(item.stack.nbt, [kind::END]);
            }
            _ => self.compounds.push(item.stack.nbt),
        }
    }
}

fn address(compound: Compound) -> *const u8 {
    compound.document_parts()[1].as_ptr()
}

/// Whether a stack's place in the list `name` is its slot. That is so for a mob's hand and armour,
/// and for any list that saves an empty slot as an empty compound.
fn goes_by_position(parent: Compound, name: &[u8]) -> bool {
    let has_empty_slot = |(other, tag): (&[u8], Tag)| match tag {
        Tag::List(list) if other == name => {
            list.compounds().any(|slot| slot.entries().next().is_none())
        }
        _ => false,
    };
    name == b"Equipment" || parent.entries().any(has_empty_slot)
}

/// The 3 of `#3`, if `parent` is a storage cell.
fn number_in_cell(item: &StoredItem, parent: Compound) -> Option<usize> {
    let PathStep::Tag(name) = item.path.last()? else { return None };
    parent.get("it")?;
    number_after(b"#", name)
}

fn number_after(prefix: &[u8], name: &[u8]) -> Option<usize> {
    str::from_utf8(name.strip_prefix(prefix)?).ok()?.parse().ok()
}

/// A cell reads only as many stacks as `it` says, so the later stacks move up to close the gaps.
fn remove_from_cell(splice: &mut Splice, cell: Compound, removed: &[usize]) {
    let (mut stacks_left, mut items_left) = (0, 0i64);
    for (name, tag) in cell.entries() {
        for prefix in ["#", "@"] {
            let Some(number) = number_after(prefix.as_bytes(), name) else { continue };
            let name = String::from_utf8_lossy(name);
            if removed.contains(&number) {
                splice.remove_entry(cell, &name);
                continue;
            }
            let gaps = removed.iter().filter(|&&gap| gap < number).count();
            if gaps > 0 {
                splice.rename_entry(
                    cell,
                    &name,
                    &format!("{prefix}{}", number.saturating_sub(gaps)),
                );
            }
            if let Some(stack) = tag.compound() {
                stacks_left += 1;
                items_left = items_left.saturating_add(stack.integer("Cnt").unwrap_or(0));
            }
        }
    }
    for (name, value) in [("it", stacks_left), ("ic", items_left)] {
        if value == 0 {
            splice.remove_entry(cell, name);
        } else {
            splice.set_integer(cell, name, value);
        }
    }
}

/// A drawer finds its slots by their place in the list, so the slot itself stays.
fn empty_drawer_slot(splice: &mut Splice, slot: Compound) {
    for name in ["ItemStack", "Count", "Item", "Meta", "Tags"] {
        splice.remove_entry(slot, name);
    }
}

/// What is too little for one item of that slot stays, as it does when a player empties the slot.
/// If the slot was empty already, its sample can go only with all the others.
fn remove_from_compacting_drawer(splice: &mut Splice, drawer: Compound, units_per_item: i64) {
    let units = drawer.integer("Count").unwrap_or(0);
    let units_left = units.checked_rem(units_per_item).unwrap_or(0);
    if units_left > 0 && units_left < units {
        return splice.set_integer(drawer, "Count", units_left);
    }
    splice.set_integer(drawer, "Count", 0);
    for (index, slot) in drawer.compounds("Slots").enumerate().take(3) {
        empty_drawer_slot(splice, slot);
        splice.remove_entry(drawer, &format!("Conv{index}"));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use fastnbt::{Value, nbt};

    use super::*;
    use crate::chunk::amounts::FORMS;
    use crate::chunk::{Amount, held_items, item_at};

    fn stack(count: i8) -> Value {
        nbt!({"id": 88_i16, "Count": count, "Damage": 0_i16})
    }

    fn compound(entries: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Value {
        Value::Compound(entries.into_iter().map(|(name, tag)| (name.into(), tag)).collect())
    }

    /// `inner` below these tags, and with `beside` next to the first of them.
    fn below(tags: &[&str], beside: Option<&str>, inner: Value) -> Value {
        let name = |tag: &str| tag.replace('*', "0");
        let inner = tags[1..].iter().rev().fold(inner, |inner, tag| compound([(name(tag), inner)]));
        let beside = beside.map(|tag| (name(tag), nbt!({})));
        compound(beside.into_iter().chain([(name(tags[0]), inner)]))
    }

    fn cell(amounts: &[i64]) -> Value {
        let mut tags = HashMap::new();
        for (number, &amount) in amounts.iter().enumerate() {
            tags.insert(format!("#{number}"), nbt!({"id": 88_i16, "Count": 0_i8, "Cnt": amount}));
            tags.insert(format!("@{number}"), nbt!(amount));
        }
        if !amounts.is_empty() {
            tags.insert("it".into(), nbt!(amounts.len() as i16));
            tags.insert("ic".into(), nbt!(amounts.iter().sum::<i64>()));
        }
        Value::Compound(tags)
    }

    /// Containers of one form that store `amount` items, each with what its mod saves once they
    /// are gone. A new kind of form does not compile until it has an example here.
    fn examples(form: &Form, amount: i32) -> Vec<(Value, Value)> {
        match *form {
            Form::NotHeld(tags) => {
                vec![(below(tags, None, nbt!({"x": stack(5)})), below(tags, None, nbt!({})))]
            }
            Form::NotHeldBeside { tags, beside } => {
                let holding = |inner| below(tags, Some(beside), inner);
                vec![(holding(nbt!({"#0": stack(5)})), holding(nbt!({})))]
            }
            Form::Picture(name) => {
                let picture =
                    nbt!({"id": 88_i16, "Count": 1_i8, "tag": compound([(name, nbt!(1))])});
                vec![(nbt!({"Inventory": [picture]}), nbt!({"Inventory": []}))]
            }
            Form::QuantumChestDisplay => {
                let display = nbt!({"id": 88_i16, "Count": 64_i8, "IntSlot": 2});
                let chest = |slots: Value| nbt!({"mItemCount": 0, "Inventory": slots});
                vec![(chest(nbt!([display])), chest(nbt!([])))]
            }
            Form::NetworkStack => {
                let loose = nbt!({"id": 88_i16, "Count": 0_i8, "Cnt": i64::from(amount)});
                vec![
                    (cell(&[amount.into()]), cell(&[])),
                    (nbt!({"inventory": [loose]}), nbt!({"inventory": []})),
                ]
            }
            Form::BesideSample { sample, amount: name } => {
                vec![(
                    compound([(sample, stack(1)), (name, nbt!(amount))]),
                    compound([(name, nbt!(0))]),
                )]
            }
            Form::Drawer => {
                let new = |count: i32| nbt!({"ItemStack": stack(1), "Count": count});
                let old = |count: i32| nbt!({"Item": 88_i16, "Meta": 0_i16, "Count": count});
                let compacting =
                    |slot: Value| nbt!({"Slots": [slot, {}], "Count": amount, "Conv0": 1_i8});
                vec![
                    (nbt!({"Slots": [{}, new(amount)]}), nbt!({"Slots": [{}, {}]})),
                    (nbt!({"Slots": [old(amount), {}]}), nbt!({"Slots": [{}, {}]})),
                    (compacting(new(0)), nbt!({"Slots": [{}, {}], "Count": 0})),
                    (compacting(old(0)), nbt!({"Slots": [{}, {}], "Count": 0})),
                ]
            }
        }
    }

    fn without(holder: &Value, paths: &[&str]) -> Value {
        let document = fastnbt::to_bytes(holder).unwrap();
        let mut splice = Splice::new(&document);
        remove_stacks(&mut splice, Compound::parse(&document).unwrap(), paths);
        fastnbt::from_bytes(&splice.finish()).unwrap()
    }

    fn items_in(holder: &Value) -> u64 {
        held_items(Compound::parse(&fastnbt::to_bytes(holder).unwrap()).unwrap())
    }

    #[test]
    fn every_form_can_be_removed_with_its_amount_and_is_left_as_its_mod_saves_it_empty() {
        let mut random = fastrand::Rng::with_seed(29);
        for form in FORMS.iter().cycle().take(8 * FORMS.len()) {
            for (mut full, mut empty) in examples(form, random.i32(1..2_000_000)) {
                // A container may be carried in a bag, beside other stacks.
                for _ in 0..random.usize(..3) {
                    let in_bag = |inner: Value| {
                        let bag = nbt!({"id": 7_i16, "Count": 1_i8, "tag": {"Inside": inner}});
                        nbt!({"Items": [{"id": 8_i16, "Count": 3_i8}, bag]})
                    };
                    (full, empty) = (in_bag(full), in_bag(empty));
                }
                let document = fastnbt::to_bytes(&full).unwrap();
                let holder = Compound::parse(&document).unwrap();
                let mut paths = Vec::new();
                StoredItem::find_all(holder, |item| {
                    if item.stack.id == crate::chunk::ItemId::Number(88) {
                        assert!(std::ptr::eq(item.form().unwrap().0, form), "{form:?}: {full:?}");
                        paths.push(PathStep::tag_path(item.path));
                    }
                });
                let [path] = &paths[..] else { panic!("{form:?} has the paths {paths:?}") };
                let amount = match item_at(holder, path).unwrap().amount {
                    Some(Amount::Known(amount)) => amount as u64,
                    other => other.map_or(0, |_| panic!("{form:?} has no known amount")),
                };
                assert_eq!(without(&full, &[path]), empty, "{form:?}");
                assert_eq!(items_in(&full) - items_in(&empty), amount, "{form:?}");
            }
        }
    }

    #[test]
    fn any_stacks_can_leave_a_cell_together() {
        let mut random = fastrand::Rng::with_seed(63);
        for _ in 0..40 {
            let amounts: Vec<_> = (0..random.usize(1..14)).map(|_| random.i64(1..9999)).collect();
            let (gone, kept): (Vec<_>, Vec<_>) = (0..amounts.len()).partition(|_| random.bool());
            let paths: Vec<_> = gone.iter().map(|number| format!("#{number}")).collect();
            let paths: Vec<_> = paths.iter().map(String::as_str).collect();
            let kept: Vec<_> = kept.iter().map(|&number| amounts[number]).collect();
            assert_eq!(without(&cell(&amounts), &paths), cell(&kept));
        }
    }

    #[test]
    fn a_compacting_drawer_keeps_what_is_too_little_for_the_slot() {
        let slot = nbt!({"ItemStack": stack(1), "Count": 0});
        let drawer = |units: i32| nbt!({"Slots": [slot, slot], "Count": units, "Conv0": 9_i8, "Conv1": 1_i8});
        let paths = ["Slots[0].ItemStack", "Slots[1].ItemStack"];
        assert_eq!(without(&drawer(20), &paths[..1]), drawer(2));
        assert_eq!(without(&drawer(20), &paths), nbt!({"Slots": [{}, {}], "Count": 0}));
    }

    #[test]
    fn what_belongs_to_a_stack_goes_with_it() {
        let slot = |number: i32| nbt!({"id": 88_i16, "Count": 64_i8, "IntSlot": number});
        let cases = [
            (
                nbt!({"mItemStack": stack(1), "mItemCount": 9, "Inventory": [slot(1), slot(2)]}),
                "mItemStack",
                nbt!({"mItemCount": 0, "Inventory": [slot(1)]}),
            ),
            (nbt!({"RecordItem": stack(1), "Record": 88}), "RecordItem", nbt!({})),
            (
                nbt!({"Offers": {"Recipes": [{"buy": stack(1), "sell": stack(2)}]}}),
                "Offers.Recipes[0].sell",
                nbt!({"Offers": {"Recipes": []}}),
            ),
        ];
        for (before, path, after) in cases {
            assert_eq!(without(&before, &[path]), after);
        }
    }

    #[test]
    fn a_list_that_goes_by_position_keeps_its_length() {
        let bag = nbt!({"id": 7_i16, "Count": 1_i8, "inner": stack(1)});
        let before = nbt!({"Equipment": [bag, stack(2)], "Grid": [stack(1), {}, stack(2)]});
        let after = nbt!({"Equipment": [{}, stack(2)], "Grid": [{}, {}, stack(2)]});
        assert_eq!(without(&before, &["Equipment[0].inner", "Equipment[0]", "Grid[0]"]), after);
    }
}
