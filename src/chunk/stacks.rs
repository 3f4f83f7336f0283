//! Item stacks, at any depth of a tile entity, an entity or a player.

use crate::nbt::{Compound, Tag};

/// An item stack: a compound with `id` and `Count`.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'a> {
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

/// The tags that lead from a holder to a stack, and the stacks on the way.
#[derive(Clone, Copy)]
pub(crate) enum PathStep<'a> {
    Tag(&'a [u8]),
    Stack(Stack<'a>),
}

impl<'a> Stack<'a> {
    pub fn of(nbt: Compound<'a>) -> Option<Self> {
        let (mut id, mut count, mut damage, mut tag) = (None, None, None, None);
        for (name, value) in nbt.entries() {
            match (name, value) {
                (b"id", Tag::String(name)) => id = Some(ItemId::Name(name)),
                (b"id", _) => id = value.integer().map(|number| ItemId::Number(number as i32)),
                (b"Count", _) => count = value.integer(),
                (b"Damage", _) => damage = value.integer(),
                (b"tag", _) => tag = value.compound(),
                _ => {}
            }
        }
        Some(Self { id: id?, count: count?, damage: damage.unwrap_or(0), tag })
    }

    /// Shows `each` every stack at any depth below `holder`, with the way to it.
    pub fn find_all(holder: Compound<'a>, each: &mut impl FnMut(Self, &[PathStep<'a>])) {
        Self::search_entries(holder, &mut Vec::new(), each);
    }

    fn search_entries(
        nbt: Compound<'a>,
        way: &mut Vec<PathStep<'a>>,
        each: &mut impl FnMut(Self, &[PathStep<'a>]),
    ) {
        for (name, tag) in nbt.entries() {
            way.push(PathStep::Tag(name));
            Self::search(tag, way, each);
            way.pop();
        }
    }

    fn search(
        tag: Tag<'a>,
        way: &mut Vec<PathStep<'a>>,
        each: &mut impl FnMut(Self, &[PathStep<'a>]),
    ) {
        match tag {
            Tag::List(list) => list.iter().for_each(|element| Self::search(element, way, each)),
            Tag::Compound(nbt) => {
                let depth = way.len();
                if let Some(stack) = Self::of(nbt) {
                    each(stack, way);
                    way.push(PathStep::Stack(stack));
                }
                Self::search_entries(nbt, way, each);
                way.truncate(depth);
            }
            _ => {}
        }
    }
}
