//! How many items a stored stack stands for. Many mods keep the number somewhere other than
//! `Count`, and some keep stacks that nobody has, such as a filter's. `docs/find.md` lists the
//! same forms for users.

use serde::Serialize;

use super::stacks::TagWalk;
use super::{ItemId, PathStep, Stack};
use crate::nbt::Compound;

/// The number of items that a player would count. In JSON it is a number, or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub(crate) enum Amount {
    /// `Count` is not positive, and no form of [`FORMS`] gives the number.
    Unknown,
    Known(i64),
}

/// One way in which the game or a mod stores items.
enum Form {
    /// Stacks below these consecutive tags are only a record or a setting. A final `*` in a name
    /// stands for any text.
    NotHeld(&'static [&'static str]),
    /// The amount is this tag of the stack itself.
    OwnTag(&'static str),
    /// The stack is a sample in the tag `sample`, and the amount is the tag beside that.
    BesideSample { sample: &'static str, amount: &'static str },
    /// An element of `Slots`, which is either the stack or holds it as `ItemStack`, and has the
    /// amount as `Count`. A compacting drawer has one `Count` for all its slots, in its smallest
    /// unit, and for each slot a `Conv0`, `Conv1` or `Conv2` to divide that by.
    Drawer,
}

/// The first form that fits decides. Each comment names the class that writes it.
const FORMS: [Form; 18] = [
    // Minecraft: EntityVillager's trades, and what MobSpawnerBaseLogic gives the mobs that it makes
    Form::NotHeld(&["Offers", "Recipes"]),
    Form::NotHeld(&["SpawnData"]),
    Form::NotHeld(&["SpawnPotentials"]),
    // The Spice of Life: FoodHistory, the food that a player has eaten
    Form::NotHeld(&["SpiceOfLifeHistory"]),
    // The Lord of the Rings: LOTRTraderNPCInfo
    Form::NotHeld(&["LOTRBuyTrades"]),
    Form::NotHeld(&["LOTRSellTrades"]),
    // Applied Energistics 2: the filters of buses and interfaces (AppEngInternalAEInventory), a
    // cell's partition (CellConfig), an encoded pattern (PatternHelper), and what a crafting job is
    // still to make (CraftingCPUCluster)
    Form::NotHeld(&["config", "#*"]),
    Form::NotHeld(&["tag", "list", "#*"]),
    Form::NotHeld(&["tag", "in"]),
    Form::NotHeld(&["tag", "out"]),
    Form::NotHeld(&["finalOutput"]),
    Form::NotHeld(&["waitingFor"]),
    Form::NotHeld(&["tasks"]),
    // Applied Energistics 2: AEItemStack, as in a storage cell
    Form::OwnTag("Cnt"),
    // JABBA: StorageLocal
    Form::BesideSample { sample: "current_item", amount: "amount" },
    // GregTech 5: MTEDigitalChestBase, the quantum and super chests
    Form::BesideSample { sample: "mItemStack", amount: "mItemCount" },
    // MineFactory Reloaded: TileEntityDeepStorageUnit
    Form::BesideSample { sample: "storedStack", amount: "storedQuantity" },
    // Storage Drawers: ItemStackConversion and TileEntityDrawersComp
    Form::Drawer,
];

/// A stack in any of the forms, where a walk has come to it.
pub(crate) struct StoredItem<'w, 'a> {
    pub stack: Stack<'a>,
    walk: &'w TagWalk<'a>,
}

impl<'a> StoredItem<'_, 'a> {
    /// Calls `each` with every stack at any depth below `holder`.
    pub fn find_all(holder: Compound<'a>, mut each: impl FnMut(StoredItem<'_, 'a>)) {
        TagWalk::run(holder, &mut |walk, nbt, stack| {
            if let Some(stack) = stack.or_else(|| old_drawer_slot(&walk.path, nbt)) {
                each(StoredItem { stack, walk });
            }
        });
    }

    pub fn path(&self) -> &[PathStep<'a>] {
        &self.walk.path
    }

    /// `None` if nobody has these items: it is a record, a setting or an empty barrel's label.
    pub fn amount(&self) -> Option<Amount> {
        match FORMS.iter().find_map(|form| self.amount_in(form)) {
            Some(0) => None,
            Some(amount @ 1..) => Some(Amount::Known(amount)),
            None if self.stack.count > 0 => Some(Amount::Known(self.stack.count)),
            _ => Some(Amount::Unknown),
        }
    }

    /// `None` if it is not stored in that form.
    fn amount_in(&self, form: &Form) -> Option<i64> {
        match *form {
            Form::NotHeld(names) => {
                let fits = |steps: &[PathStep]| steps.iter().zip(names).all(is_tag);
                if self.path().windows(names.len()).any(fits) { Some(0) } else { None }
            }
            Form::OwnTag(name) => self.stack.nbt.integer(name),
            Form::BesideSample { sample, amount } => {
                if !is_tag((self.path().last()?, &sample)) {
                    return None;
                }
                self.walk.parents.last()?.integer(amount)
            }
            Form::Drawer => self.amount_in_drawer(),
        }
    }

    fn amount_in_drawer(&self) -> Option<i64> {
        use PathStep::{Index, Tag};
        let (drawer, index, slot) = match (self.path(), &self.walk.parents[..]) {
            ([.., Tag(b"Slots"), Index(index), Tag(b"ItemStack")], [.., drawer, slot]) => {
                (drawer, index, slot)
            }
            // Other mods have ordinary stacks in a list of this name, and those have an `id`.
            ([.., Tag(b"Slots"), Index(index)], [.., drawer])
                if self.stack.nbt.get("id").is_none() =>
            {
                (drawer, index, &self.stack.nbt)
            }
            _ => return None,
        };
        match drawer.integer(&format!("Conv{index}")) {
            Some(units_per_item) => drawer.integer("Count")?.checked_div(units_per_item),
            None => slot.integer("Count"),
        }
    }
}

fn is_tag((step, name): (&PathStep, &&str)) -> bool {
    let PathStep::Tag(tag) = step else { return false };
    match name.strip_suffix('*') {
        Some(start) => tag.starts_with(start.as_bytes()),
        None => *tag == name.as_bytes(),
    }
}

/// Storage Drawers used to write `Item` and `Meta` in place of `id` and `Damage`.
fn old_drawer_slot<'a>(path: &[PathStep], nbt: Compound<'a>) -> Option<Stack<'a>> {
    let [.., PathStep::Tag(b"Slots"), PathStep::Index(_)] = path else { return None };
    Some(Stack {
        nbt,
        id: ItemId::Number(nbt.int("Item")?),
        count: nbt.integer("Count")?,
        damage: nbt.integer("Meta")?,
        tag: nbt.compound("Tags"),
    })
}

#[cfg(test)]
mod tests {
    use fastnbt::{Value, nbt};

    use super::Amount::{Known, Unknown};
    use super::*;

    fn stack(count: i8) -> Value {
        nbt!({"id": 88_i16, "Count": count, "Damage": 0_i16})
    }

    fn amounts(holder: Value) -> Vec<Option<Amount>> {
        let (document, mut amounts) = (fastnbt::to_bytes(&holder).unwrap(), Vec::new());
        StoredItem::find_all(Compound::parse(&document).unwrap(), |item| {
            amounts.push(item.amount());
        });
        amounts
    }

    #[test]
    fn the_amount_is_read_from_where_each_mod_keeps_it() {
        let holders = [
            nbt!({"storage": {"current_item": stack(0), "amount": 561}}),
            nbt!({"mItemStack": stack(64), "mItemCount": 561}),
            nbt!({"storedStack": stack(1), "storedQuantity": 561}),
            nbt!({"#0": {"id": 88_i16, "Count": 0_i8, "Cnt": 561_i64}}),
            nbt!({"Slots": [{"ItemStack": stack(1), "Count": 561}]}),
            nbt!({"Slots": [{"Item": 88_i16, "Meta": 0_i16, "Count": 561}]}),
            nbt!({"Item": {"id": 88_i16, "Count": 561}}),
        ];
        for holder in holders {
            assert_eq!(amounts(holder.clone()), [Some(Known(561))], "{holder:?}");
        }
    }

    #[test]
    fn a_compacting_drawer_shows_its_items_in_each_unit() {
        let slot = nbt!({"ItemStack": stack(1), "Count": 0});
        let drawer = nbt!({"Slots": [slot, slot], "Count": 20, "Conv0": 9_i8, "Conv1": 1_i8});
        assert_eq!(amounts(drawer), [Some(Known(2)), Some(Known(20))]);
    }

    #[test]
    fn records_settings_and_labels_are_not_held() {
        let holders = [
            nbt!({"SpiceOfLifeHistory": {"FullHistory": {"Foods": [stack(9)]}}}),
            nbt!({"Offers": {"Recipes": [{"sell": stack(9)}]}}),
            nbt!({"config": {"#3": stack(9)}}),
            nbt!({"storage": {"current_item": stack(1), "amount": 0}}),
        ];
        for holder in holders {
            assert_eq!(amounts(holder.clone()), [None], "{holder:?}");
        }
        let pattern = nbt!({"id": 9_i16, "Count": 1_i8, "tag": {"in": [stack(9)]}});
        assert_eq!(amounts(nbt!({"Items": [pattern]})), [Some(Known(1)), None]);
    }

    #[test]
    fn a_count_that_is_not_positive_is_unknown() {
        let holder = nbt!({"Slots": [stack(0), stack(-100), stack(3)]});
        assert_eq!(amounts(holder), [Some(Unknown), Some(Unknown), Some(Known(3))]);
    }
}
