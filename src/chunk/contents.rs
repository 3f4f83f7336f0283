//! The tile entities, entities, pending ticks and item stacks of a chunk, as the game reads them.

use std::borrow::Cow;

use super::{BlockId, BlockPos, Chunk, ChunkPos, IDS};
use crate::nbt::{Compound, Tag, decode_string};

/// A tile entity, an entity or a pending tick, with the tags that say what and where it is.
#[derive(Clone, Copy)]
pub(crate) struct Thing<'a> {
    pub nbt: Compound<'a>,
    id: Option<&'a [u8]>,
    /// `x`, `y` and `z`, or else `Pos`. What is missing is 0, as in the game.
    pub exact: [f64; 3],
    pub has_position: bool,
    /// A tick's `i`.
    pub block: Option<BlockId>,
}

impl<'a> Thing<'a> {
    /// A tile entity or a pending tick.
    pub fn at_block(nbt: Compound<'a>) -> Self {
        let mut thing = Self { nbt, id: None, exact: [0.0; 3], has_position: true, block: None };
        for (name, tag) in nbt.entries() {
            let int = || tag.integer().unwrap_or(0) as i32;
            match (name, tag) {
                (b"id", Tag::String(id)) => thing.id = Some(id),
                (b"x", _) => thing.exact[0] = int().into(),
                (b"y", _) => thing.exact[1] = int().into(),
                (b"z", _) => thing.exact[2] = int().into(),
                (b"i", _) => thing.block = tag.integer().map(|id| BlockId(id as u32)),
                _ => {}
            }
        }
        thing
    }

    /// An entity or a player.
    pub fn moving(nbt: Compound<'a>) -> Self {
        let mut thing = Self { nbt, id: None, exact: [0.0; 3], has_position: false, block: None };
        for (name, tag) in nbt.entries() {
            match (name, tag) {
                (b"id", Tag::String(id)) => thing.id = Some(id),
                (b"Pos", Tag::List(axes)) => {
                    for (exact, axis) in thing.exact.iter_mut().zip(axes.iter()) {
                        if let Tag::Double(value) = axis {
                            (*exact, thing.has_position) = (value, true);
                        }
                    }
                }
                _ => {}
            }
        }
        thing
    }

    /// An entity, then what it rides, and so on: only the top of such a stack is in the chunk's list.
    pub fn with_mounts(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |rider| rider.nbt.compound("Riding").map(Self::moving))
    }

    pub fn is(&self, id: &str) -> bool {
        self.id == Some(id.as_bytes())
    }

    pub fn id(&self) -> Cow<'a, str> {
        self.id.map_or("(no id)".into(), decode_string)
    }

    pub fn is_finite(&self) -> bool {
        self.exact.iter().all(|axis| axis.is_finite())
    }

    /// The block that it is in. NaN counts as 0, as in the game.
    pub fn pos(&self) -> BlockPos {
        let [x, y, z] = self.exact.map(|axis| axis.floor() as i32);
        BlockPos::new(x, y, z)
    }

    /// Whether a tile entity lies in the column of `chunk`, between its bottom and its top.
    pub fn is_inside(&self, chunk: ChunkPos) -> bool {
        self.pos().is_in_world() && self.pos().chunk() == chunk
    }
}

impl Chunk<'_> {
    pub(crate) fn tiles(&self) -> impl Iterator<Item = Thing<'_>> {
        self.tile_entities.iter().map(Thing::at_block)
    }

    pub(crate) fn moving_things(&self) -> impl Iterator<Item = Thing<'_>> {
        self.entities.iter().map(Thing::moving)
    }

    pub(crate) fn pending_ticks(&self) -> impl Iterator<Item = Thing<'_>> {
        self.ticks.iter().map(Thing::at_block)
    }

    /// Whether the game's look-up of the block under a tile entity runs out of its arrays. It does
    /// not mask the offsets from the chunk's corner, `x` and `z`, and ORs them into a cell index.
    pub(crate) fn lookup_throws(&self, [x, y, z]: [i32; 3]) -> bool {
        let has_section = (0..256).contains(&y) && self.section((y >> 4) as u8).is_some();
        y < 0 || has_section && !(0..4096).contains(&((y & 15) << 8 | z << 4 | x))
    }

    /// One above the top block in the middle of the chunk; `None` over the void.
    pub(crate) fn surface(&self) -> Option<i32> {
        let middle = 8 * 16 + 8;
        (0..16).rev().find_map(|y| {
            let section = self.section(y)?;
            let top = (0..16).rev().find(|&dy| section.value(&IDS, dy << 8 | middle) != 0)?;
            Some(i32::from(y) * 16 + top as i32 + 1)
        })
    }
}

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
pub(crate) enum Way<'a> {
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
    pub fn find_all(holder: Compound<'a>, each: &mut impl FnMut(Self, &[Way<'a>])) {
        Self::search_entries(holder, &mut Vec::new(), each);
    }

    fn search_entries(
        nbt: Compound<'a>,
        way: &mut Vec<Way<'a>>,
        each: &mut impl FnMut(Self, &[Way<'a>]),
    ) {
        for (name, tag) in nbt.entries() {
            way.push(Way::Tag(name));
            Self::search(tag, way, each);
            way.pop();
        }
    }

    fn search(tag: Tag<'a>, way: &mut Vec<Way<'a>>, each: &mut impl FnMut(Self, &[Way<'a>])) {
        match tag {
            Tag::List(list) => list.iter().for_each(|element| Self::search(element, way, each)),
            Tag::Compound(nbt) => {
                let depth = way.len();
                if let Some(stack) = Self::of(nbt) {
                    each(stack, way);
                    way.push(Way::Stack(stack));
                }
                Self::search_entries(nbt, way, each);
                way.truncate(depth);
            }
            _ => {}
        }
    }
}
