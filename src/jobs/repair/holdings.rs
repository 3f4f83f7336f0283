//! Counting what a chunk or a file holds, and what is gone from it in another save.

use std::fmt::{self, Display, Formatter};
use std::hash::Hash;
use std::iter::Sum;
use std::ops::Add;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::chunk::{Amount, BlockId, Chunk, ChunkObject, Counter, ItemId, StoredItem};
use crate::nbt::Compound;
use crate::store::StorePath;
use crate::support::words::{count, list};
use crate::world::read_document;

/// What an action takes from the world.
///
/// Where a copy replaces a chunk or a file, each kind of block, tile entity, entity and item counts
/// as far as the copy has less of it. What could not be read before is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LostContents {
    /// Blocks other than air.
    pub blocks: u64,
    /// Tile entities.
    pub tile_entities: u64,
    /// Entities, mounts too.
    pub entities: u64,
    /// Items, as a player would count them, wherever they are held.
    pub items: u64,
}

impl LostContents {
    pub(crate) const NOTHING: Self = Self { blocks: 0, tile_entities: 0, entities: 0, items: 0 };

    pub(super) fn exceeds(self, other: Self) -> bool {
        self.blocks > other.blocks
            || self.tile_entities > other.tile_entities
            || self.entities > other.entities
            || self.items > other.items
    }
}

/// `1 block and 64 items`, or `nothing`.
impl Display for LostContents {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let kinds = [
            (self.blocks, "block"),
            (self.tile_entities, "tile entity"),
            (self.entities, "entity"),
            (self.items, "item"),
        ];
        let lost = kinds.into_iter().filter(|&(number, _)| number > 0);
        let mut parts = Vec::from_iter(lost.map(|(number, noun)| count(number, noun)));
        match parts.pop() {
            None => f.write_str("nothing"),
            Some(only) if parts.is_empty() => f.write_str(&only),
            Some(last) => write!(f, "{} and {last}", list(parts)),
        }
    }
}

impl Add for LostContents {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            blocks: self.blocks + other.blocks,
            tile_entities: self.tile_entities + other.tile_entities,
            entities: self.entities + other.entities,
            items: self.items.saturating_add(other.items),
        }
    }
}

impl Sum for LostContents {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::NOTHING, Add::add)
    }
}

/// How many of each kind of thing one save of a chunk or a file holds.
#[derive(Default)]
pub(super) struct Holdings {
    blocks: FxHashMap<BlockId, u64>,
    tile_entities: FxHashMap<Name, u64>,
    entities: FxHashMap<Name, u64>,
    /// By the item's number, or else its name, and by its damage.
    items: FxHashMap<(i32, Name, i64), u64>,
}

/// The ASCII characters of an id. A mend may write the others anew, as Java does.
#[derive(Default, PartialEq, Eq, Hash)]
struct Name(Vec<u8>);

impl Name {
    fn of(id: &[u8]) -> Self {
        Self(id.iter().copied().filter(u8::is_ascii).collect())
    }
}

impl Holdings {
    /// `counter` is only a buffer, which is costly to make for each chunk.
    pub fn of_chunk(chunk: &Chunk, counter: &mut Counter) -> Self {
        let blocks = counter.census(chunk).filter(|&(id, _)| id != BlockId::AIR).collect();
        let mut holdings = Self { blocks, ..Self::default() };
        for tile in chunk.tiles() {
            *holdings.tile_entities.entry(Name::of(tile.id().as_bytes())).or_default() += 1;
        }
        holdings.add_entities(chunk.entities_with_mounts());
        for holder in chunk.tiles().chain(chunk.listed_entities()) {
            holdings.add_items(holder.nbt);
        }
        holdings
    }

    /// A player, or any other file of NBT.
    pub fn of_document(root: Compound) -> Self {
        let mut holdings = Self::default();
        holdings.add_items(root);
        let owner = root.compound("Data").and_then(|data| data.compound("Player"));
        holdings.add_entities(ChunkObject::entity(owner.unwrap_or(root)).with_mounts().skip(1));
        holdings
    }

    /// A file that is missing, damaged or no NBT holds nothing.
    pub fn of_file(file: &StorePath) -> Self {
        read_document(file, |nbt| Compound::parse(nbt).map(Self::of_document)).unwrap_or_default()
    }

    fn add_entities<'a>(&mut self, entities: impl Iterator<Item = ChunkObject<'a>>) {
        for entity in entities {
            *self.entities.entry(Name::of(entity.id().as_bytes())).or_default() += 1;
        }
    }

    fn add_items(&mut self, holder: Compound) {
        StoredItem::find_all(holder, |item| {
            let Some(Amount::Known(amount)) = item.amount() else { return };
            let kind = match item.stack.id {
                ItemId::Number(number) => (number, Name::default(), item.stack.damage),
                ItemId::Name(name) => (0, Name::of(name), item.stack.damage),
            };
            let total = self.items.entry(kind).or_default();
            *total = total.saturating_add(amount.unsigned_abs());
        });
    }

    pub fn total(&self) -> LostContents {
        self.missing_from(&Self::default())
    }

    /// What these have, and `other` lacks.
    pub fn missing_from(&self, other: &Self) -> LostContents {
        LostContents {
            blocks: shortfall(&self.blocks, &other.blocks),
            tile_entities: shortfall(&self.tile_entities, &other.tile_entities),
            entities: shortfall(&self.entities, &other.entities),
            items: shortfall(&self.items, &other.items),
        }
    }
}

fn shortfall<K: Eq + Hash>(had: &FxHashMap<K, u64>, has: &FxHashMap<K, u64>) -> u64 {
    let of_kind = |(kind, had): (&K, &u64)| had.saturating_sub(has.get(kind).copied().unwrap_or(0));
    had.iter().map(of_kind).fold(0, u64::saturating_add)
}
