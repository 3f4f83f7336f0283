//! How many items a stored stack stands for. Many mods keep the number somewhere other than
//! `Count`, and some keep stacks that nobody has, such as a filter's. `docs/find.md` lists the
//! same forms for users.

use serde::Serialize;

use super::stacks::TagWalk;
use super::{PathStep, Stack};
use crate::nbt::Compound;

/// The number of items that a player would count. In JSON it is a number, or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub(crate) enum Amount {
    /// `Count` is not positive, and no form of [`FORMS`] gives the number.
    Unknown,
    Known(i64),
}

impl Amount {
    pub fn known(self) -> Option<u64> {
        match self {
            Self::Known(items) => Some(items.unsigned_abs()),
            Self::Unknown => None,
        }
    }
}

/// One way in which the game or a mod stores items.
#[derive(Debug)]
pub(super) enum Form {
    /// Stacks below these consecutive tags are only a record or a setting. A final `*` in a name
    /// stands for any text.
    NotHeld(&'static [&'static str]),
    /// The same, but only if the compound that has the first of the `tags` also has `beside`. Other
    /// containers keep real stacks under the same names.
    NotHeldBeside { tags: &'static [&'static str], beside: &'static str },
    /// A stack whose `tag` has this entry is only a picture in a machine's window.
    Picture(&'static str),
    /// A quantum chest shows a copy of what it stores in slot 2 of its `Inventory`.
    QuantumChestDisplay,
    /// The amount is the stack's own `Cnt`. A storage cell calls its stacks `#0`, `#1` and so on,
    /// repeats their amounts as `@0` and `@1`, and has their number as `it` and their sum as `ic`.
    NetworkStack,
    /// The stack is a sample in the tag `sample`, and the amount is the tag beside that.
    BesideSample { sample: &'static str, amount: &'static str },
    /// An element of `Slots`, which is either the stack or holds it as `ItemStack`, and has the
    /// amount as `Count`. A compacting drawer has one `Count` for all its slots, in its smallest
    /// unit, and for each slot a `Conv0`, `Conv1` or `Conv2` to divide that by.
    Drawer,
}

/// The first form that fits decides. Each comment names the class that writes it.
pub(super) static FORMS: &[Form] = &[
    // Minecraft: EntityVillager's trades, and what MobSpawnerBaseLogic gives the mobs that it makes
    Form::NotHeld(&["Offers", "Recipes"]),
    Form::NotHeld(&["SpawnData"]),
    Form::NotHeld(&["SpawnPotentials"]),
    // The Spice of Life: FoodHistory, the food that a player has eaten
    Form::NotHeld(&["SpiceOfLifeHistory"]),
    // The Lord of the Rings: LOTRTraderNPCInfo
    Form::NotHeld(&["LOTRBuyTrades"]),
    Form::NotHeld(&["LOTRSellTrades"]),
    // Applied Energistics 2: the filters of buses and interfaces (AppEngInternalAEInventory,
    // PartStorageBus), a cell's partition (CellConfig), an encoded pattern (PatternHelper), and
    // the copy of one that an assembler works from (TileMolecularAssembler)
    Form::NotHeld(&["config", "#*"]),
    Form::NotHeld(&["filterCache", "#*"]),
    Form::NotHeld(&["tag", "list", "#*"]),
    Form::NotHeld(&["tag", "in"]),
    Form::NotHeld(&["tag", "out"]),
    Form::NotHeld(&["myPlan"]),
    // Applied Energistics 2: what is still to be made (CraftingCPUCluster, DualityInterface,
    // PartPatternRepeater)
    Form::NotHeld(&["finalOutput"]),
    Form::NotHeld(&["waitingFor"]),
    Form::NotHeld(&["waitingForMissing"]),
    Form::NotHeld(&["tasks"]),
    Form::NotHeld(&["unlockStacks"]),
    Form::NotHeld(&["waitingStacks"]),
    // Applied Energistics 2: what a monitor shows (AbstractPartMonitor), a terminal's pins
    // (PinsHolder), and the recipe in a pattern terminal (PartPatternTerminal). The grid of a
    // crafting terminal holds real stacks, and has no `outputList` beside it.
    Form::NotHeld(&["configuredItem"]),
    Form::NotHeld(&["pins"]),
    Form::NotHeld(&["outputList", "#*"]),
    Form::NotHeldBeside { tags: &["craftingGrid"], beside: "outputList" },
    // GregTech 5: the filter and the display of MTEDigitalChestBase, and the fluid in the window
    // of a machine (GTUtility.getFluidDisplayStack)
    Form::NotHeld(&["lockedItem"]),
    Form::QuantumChestDisplay,
    Form::Picture("mFluidDisplayAmount"),
    // GregTech 5: a stocking bus, whose slots show what is in the network (MTEHatchInputBusME)
    Form::NotHeldBeside { tags: &["Inventory"], beside: "minAutoPullStackSize" },
    // Applied Energistics 2: AEItemStack, and CellInventory
    Form::NetworkStack,
    // JABBA: StorageLocal
    Form::BesideSample { sample: "current_item", amount: "amount" },
    // GregTech 5: MTEDigitalChestBase, the quantum and super chests
    Form::BesideSample { sample: "mItemStack", amount: "mItemCount" },
    // MineFactory Reloaded: TileEntityDeepStorageUnit
    Form::BesideSample { sample: "storedStack", amount: "storedQuantity" },
    // Storage Drawers: ItemStackConversion and TileEntityDrawersComp
    Form::Drawer,
];

/// The number of items that `holder` has at any depth, as `find item '*'` adds them up. Records
/// and stacks of an unknown amount add nothing.
pub(crate) fn held_items(holder: Compound) -> u64 {
    let mut items = 0u64;
    StoredItem::find_all(holder, |item| {
        items = items.saturating_add(item.amount().and_then(Amount::known).unwrap_or(0));
    });
    items
}

/// What [`item_at`] finds.
#[derive(Clone, Copy)]
pub(crate) struct ItemAtPath<'a> {
    pub stack: Stack<'a>,
    /// Without what a bag holds. `None` if nobody has these items.
    pub amount: Option<Amount>,
}

/// The stack at a tag path of `holder`, such as `Inventory[1].tag.Items[0]`.
pub(crate) fn item_at<'a>(holder: Compound<'a>, path: &str) -> Option<ItemAtPath<'a>> {
    let mut found = None;
    StoredItem::find_all(holder, |item| {
        if PathStep::tag_path(item.path) == path {
            found = Some(ItemAtPath { stack: item.stack, amount: item.amount() });
        }
    });
    found
}

/// A stack in any of the forms, where a walk has come to it.
#[derive(Clone, Copy)]
pub(crate) struct StoredItem<'w, 'a> {
    pub stack: Stack<'a>,
    /// From the holder to the stack.
    pub path: &'w [PathStep<'a>],
    /// The compounds around the stack, from the holder inwards.
    pub(super) parents: &'w [Compound<'a>],
}

/// A slot of a drawer.
#[derive(Clone, Copy)]
pub(super) struct DrawerSlot<'a> {
    pub drawer: Compound<'a>,
    pub slot: Compound<'a>,
    /// In a compacting drawer, how many of its smallest unit make one item of this slot.
    pub units_per_item: Option<i64>,
}

impl<'a> StoredItem<'_, 'a> {
    /// Calls `each` with every stack at any depth below `holder`.
    pub fn find_all(holder: Compound<'a>, mut each: impl FnMut(StoredItem<'_, 'a>)) {
        TagWalk::run(holder, &mut |walk, stack| {
            each(StoredItem { stack, path: &walk.path, parents: &walk.parents });
        });
    }

    /// `None` if nobody has these items: it is a record, a setting or an empty barrel's label, or
    /// lies inside such a stack.
    pub fn amount(&self) -> Option<Amount> {
        if self.bags().any(|bag| matches!(bag.form(), Some((_, 0)))) {
            return None;
        }
        match self.form() {
            Some((_, 0)) => None,
            Some((_, amount @ 1..)) => Some(Amount::Known(amount)),
            None if self.stack.count > 0 => Some(Amount::Known(self.stack.count)),
            _ => Some(Amount::Unknown),
        }
    }

    /// The stacks that this one lies inside, the outermost first.
    pub fn bags(&self) -> impl Iterator<Item = Self> {
        self.path.iter().enumerate().filter_map(|(depth, step)| {
            let &PathStep::Stack(stack) = step else { return None };
            let path = &self.path[..depth];
            Some(Self { stack, path, parents: &self.parents[..compounds_entered(path)] })
        })
    }

    /// The form that it is stored in, and the amount that this gives.
    pub(super) fn form(&self) -> Option<(&'static Form, i64)> {
        FORMS.iter().find_map(|form| Some((form, self.amount_in(form)?)))
    }

    /// `None` if it is not stored in that form.
    fn amount_in(&self, form: &Form) -> Option<i64> {
        match *form {
            Form::NotHeld(tags) => self.depth_of(tags).map(|_| 0),
            Form::NotHeldBeside { tags, beside } => {
                let parent =
                    self.parents.get(compounds_entered(&self.path[..self.depth_of(tags)?]));
                parent?.get(beside).map(|_| 0)
            }
            Form::Picture(name) => self.stack.tag?.get(name).map(|_| 0),
            Form::QuantumChestDisplay => {
                let [.., PathStep::Tag(b"Inventory"), PathStep::Index(_)] = self.path else {
                    return None;
                };
                if !is_quantum_chest_display(self.stack.nbt) {
                    return None;
                }
                self.parents.last()?.get("mItemCount").map(|_| 0)
            }
            Form::NetworkStack => self.stack.nbt.integer("Cnt"),
            Form::BesideSample { sample, amount } => {
                if !is_tag((self.path.last()?, &sample)) {
                    return None;
                }
                self.parents.last()?.integer(amount)
            }
            Form::Drawer => {
                let DrawerSlot { drawer, slot, units_per_item } = self.drawer_slot()?;
                match units_per_item {
                    Some(units_per_item) => drawer.integer("Count")?.checked_div(units_per_item),
                    None => slot.integer("Count"),
                }
            }
        }
    }

    /// The index of the step at which the path goes through these consecutive tags.
    fn depth_of(&self, tags: &[&str]) -> Option<usize> {
        self.path.windows(tags.len()).position(|steps| steps.iter().zip(tags).all(is_tag))
    }

    pub(super) fn drawer_slot(&self) -> Option<DrawerSlot<'a>> {
        use PathStep::{Index, Tag};
        let (drawer, index, slot) = match (self.path, self.parents) {
            ([.., Tag(b"Slots"), Index(index), Tag(b"ItemStack")], &[.., drawer, slot]) => {
                (drawer, index, slot)
            }
            // Other mods have ordinary stacks in a list of this name, and those have an `id`.
            ([.., Tag(b"Slots"), Index(index)], &[.., drawer])
                if self.stack.nbt.get("id").is_none() =>
            {
                (drawer, index, self.stack.nbt)
            }
            _ => return None,
        };
        Some(DrawerSlot { drawer, slot, units_per_item: drawer.integer(&format!("Conv{index}")) })
    }
}

/// `stack` is an element of a quantum chest's `Inventory`.
pub(super) fn is_quantum_chest_display(stack: Compound) -> bool {
    stack.integer("IntSlot") == Some(2)
}

/// Each step into a tag starts from a compound, so this is how many compounds a path has entered.
fn compounds_entered(path: &[PathStep]) -> usize {
    path.iter().filter(|step| matches!(step, PathStep::Tag(_))).count()
}

fn is_tag((step, name): (&PathStep, &&str)) -> bool {
    let PathStep::Tag(tag) = step else { return false };
    match name.strip_suffix('*') {
        Some(start) => tag.starts_with(start.as_bytes()),
        None => *tag == name.as_bytes(),
    }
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
    fn only_a_crafting_terminals_grid_holds_real_stacks() {
        let grid = nbt!({"#0": stack(9)});
        assert_eq!(amounts(nbt!({"extra:2": {"craftingGrid": grid}})), [Some(Known(9))]);
        assert_eq!(amounts(nbt!({"extra:2": {"craftingGrid": grid, "outputList": {}}})), [None]);
    }

    #[test]
    fn the_contents_of_a_label_are_not_held() {
        let bag = nbt!({"id": 9_i16, "Count": 1_i8, "tag": {"Items": [stack(5)]}});
        let barrel = |amount: i32| nbt!({"storage": {"current_item": bag, "amount": amount}});
        assert_eq!(amounts(barrel(0)), [None, None]);
        assert_eq!(amounts(barrel(1)), [Some(Known(1)), Some(Known(5))]);
    }

    #[test]
    fn a_count_that_is_not_positive_is_unknown() {
        let holder = nbt!({"Slots": [stack(0), stack(-100), stack(3)]});
        assert_eq!(amounts(holder), [Some(Unknown), Some(Unknown), Some(Known(3))]);
    }
}
