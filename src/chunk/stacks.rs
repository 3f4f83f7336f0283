//! Item stacks, at any depth of a tile entity, an entity or a player.

use crate::nbt::{Compound, Tag, decode_string};
use crate::support::words::excerpt;

/// An item stack: a compound with `id` and `Count`.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'a> {
    /// The compound itself.
    pub nbt: Compound<'a>,
    pub id: ItemId<'a>,
    pub count: i64,
    pub damage: i64,
    pub tag: Option<Compound<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ItemId<'a> {
    Number(i32),
    /// From 1.8 on, and in some mods.
    Name(&'a [u8]),
}

/// `minecraft:dye:4`: an item's name, and its damage value unless that is 0.
pub(crate) fn item_label(name: &str, damage: i64) -> String {
    if damage == 0 { excerpt(name) } else { format!("{}:{damage}", excerpt(name)) }
}

/// One step from a holder down to a stack that it holds.
#[derive(Clone, Copy)]
pub(crate) enum PathStep<'a> {
    /// Into the tag of this name.
    Tag(&'a [u8]),
    /// Into this element of a list.
    Index(usize),
    /// The steps so far have led to this stack, such as a bag, and go on inside it.
    Stack(Stack<'a>),
}

impl PathStep<'_> {
    /// The path as reports print it: `Inventory[1].tag.Items[0]`.
    pub fn tag_path(steps: &[Self]) -> String {
        let mut path = String::new();
        for step in steps {
            match step {
                Self::Tag(name) => {
                    if !path.is_empty() {
                        path.push('.');
                    }
                    path += &decode_string(name);
                }
                Self::Index(index) => path += &format!("[{index}]"),
                Self::Stack(_) => {}
            }
        }
        path
    }
}

impl<'a> Stack<'a> {
    pub fn of(nbt: Compound<'a>) -> Option<Self> {
        let (mut id, mut wide_id, mut count, mut damage, mut tag) = (None, None, None, None, None);
        for (name, value) in nbt.entries() {
            match (name, value) {
                (b"id", Tag::String(name)) => id = Some(ItemId::Name(name)),
                (b"id", _) => id = value.integer().map(|number| ItemId::Number(number as i32)),
                // EndlessIDs writes an id above 31,999 here, and 0 in `id`.
                (b"idExt", Tag::Int(number)) => wide_id = Some(ItemId::Number(number)),
                (b"Count", _) => count = value.integer(),
                (b"Damage", _) => damage = value.integer(),
                (b"tag", _) => tag = value.compound(),
                _ => {}
            }
        }
        Some(Self { nbt, id: wide_id.or(id)?, count: count?, damage: damage.unwrap_or(0), tag })
    }

    /// Storage Drawers used to write `Item` and `Meta` in place of `id` and `Damage`.
    fn of_old_drawer_slot(path: &[PathStep], nbt: Compound<'a>) -> Option<Self> {
        let [.., PathStep::Tag(b"Slots"), PathStep::Index(_)] = path else { return None };
        Some(Self {
            nbt,
            id: ItemId::Number(nbt.int("Item")?),
            count: nbt.integer("Count")?,
            damage: nbt.integer("Meta")?,
            tag: nbt.compound("Tags"),
        })
    }

    /// Calls `each` with every stack at any depth below `holder`, and the path to it.
    pub fn find_all(holder: Compound<'a>, each: &mut impl FnMut(Self, &[PathStep<'a>])) {
        TagWalk::run(holder, &mut |walk, stack| each(stack, &walk.path));
    }
}

/// A walk over every compound below a holder, and where it is now.
#[derive(Default)]
pub(super) struct TagWalk<'a> {
    pub path: Vec<PathStep<'a>>,
    /// The compounds around the current one, from the holder inwards.
    pub parents: Vec<Compound<'a>>,
}

impl<'a> TagWalk<'a> {
    /// Calls `each` with every stack. A bag comes before the stacks in it.
    pub fn run(holder: Compound<'a>, each: &mut impl FnMut(&Self, Stack<'a>)) {
        Self::default().enter(holder, each);
    }

    fn enter(&mut self, nbt: Compound<'a>, each: &mut impl FnMut(&Self, Stack<'a>)) {
        self.parents.push(nbt);
        for (name, tag) in nbt.entries() {
            self.descend(PathStep::Tag(name), tag, each);
        }
        self.parents.pop();
    }

    fn descend(
        &mut self,
        step: PathStep<'a>,
        tag: Tag<'a>,
        each: &mut impl FnMut(&Self, Stack<'a>),
    ) {
        let depth = self.path.len();
        match tag {
            Tag::List(list) => {
                self.path.push(step);
                for (index, element) in list.iter().enumerate() {
                    self.descend(PathStep::Index(index), element, each);
                }
            }
            Tag::Compound(nbt) => {
                self.path.push(step);
                let stack = Stack::of(nbt).or_else(|| Stack::of_old_drawer_slot(&self.path, nbt));
                if let Some(stack) = stack {
                    each(self, stack);
                    self.path.push(PathStep::Stack(stack));
                }
                self.enter(nbt, each);
            }
            _ => {}
        }
        self.path.truncate(depth);
    }
}

#[cfg(test)]
mod tests {
    use fastnbt::nbt;

    use super::*;

    #[test]
    fn a_stack_in_a_bag_has_the_path_through_the_bag() {
        let inner = nbt!({"id": 0_i16, "idExt": 40_000, "Count": 2_i8});
        let bag = nbt!({"id": 7_i16, "Count": 1_i8, "tag": {"Items": [inner]}});
        let document = fastnbt::to_bytes(&nbt!({"Inventory": [{"Slot": 0_i8}, bag]})).unwrap();
        let mut found = Vec::new();
        Stack::find_all(Compound::parse(&document).unwrap(), &mut |stack, steps| {
            found.push((stack.id, PathStep::tag_path(steps)));
        });
        let expected = [(7, "Inventory[1]"), (40_000, "Inventory[1].tag.Items[0]")];
        assert_eq!(found, expected.map(|(id, path)| (ItemId::Number(id), path.to_owned())));
    }
}
