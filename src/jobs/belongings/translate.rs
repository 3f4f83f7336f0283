//! Giving a stack from a backup the ids that its items have today.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{LackingStack, LeftOutStack, WhyLeftOut};
use crate::chunk::{
    Amount, BlockFacts, BlockId, ItemId, PathStep, Stack, StoredItem, remove_stacks,
};
use crate::nbt::{Compound, Splice, Tag};
use crate::store::sniff::GZIP_SIGNATURE;
use crate::world::{IdKind, LevelDat};

/// Without a mod that extends them, ids end here. EndlessIDs writes a greater one as `idExt`.
const LAST_SHORT_ID: i32 = 31_999;

pub(super) struct Translator<'a> {
    earlier: &'a LevelDat,
    today: &'a LevelDat,
    /// For each id of the earlier map.
    ids: FxHashMap<i32, Result<i32, WhyLeftOut>>,
    /// The ids of today's map.
    taken: FxHashSet<i32>,
    /// The earlier ids whose item has another id today, or that another item has today.
    shifted: FxHashSet<i32>,
}

/// A stack under today's ids.
pub(super) struct Translated {
    /// Its entries and End tag.
    pub body: Vec<u8>,
    /// The stacks inside it that had to be taken out.
    pub taken_out: Vec<LeftOutStack>,
}

impl<'a> Translator<'a> {
    pub fn new(earlier: &'a LevelDat, today: &'a LevelDat) -> Self {
        // A block's item has the block's id. Where an item of the same name has its own id, as a
        // bed's does, that is the one in stacks.
        let entries =
            |level: &'a LevelDat| level.ids.iter(IdKind::Block).chain(level.ids.iter(IdKind::Item));
        let broken_ids = |level: &LevelDat| {
            FxHashSet::from_iter(level.ids.conflicts().into_iter().map(|conflict| conflict.id))
        };
        let (broken_earlier, broken_today) = (broken_ids(earlier), broken_ids(today));
        let taken: FxHashSet<_> = entries(today).map(|(id, _)| id).collect();
        let (mut ids, mut shifted) = (FxHashMap::default(), FxHashSet::default());
        for kind in [IdKind::Block, IdKind::Item] {
            let by_name: FxHashMap<_, _> =
                today.ids.iter(kind).map(|(id, name)| (name, id)).collect();
            for (id, name) in earlier.ids.iter(kind) {
                let new_id = match by_name.get(&name) {
                    _ if broken_earlier.contains(&id) => Err(WhyLeftOut::UncertainIds),
                    Some(new_id) if broken_today.contains(new_id) => Err(WhyLeftOut::UncertainIds),
                    Some(&new_id) => Ok(new_id),
                    None if name.starts_with("minecraft:") && !taken.contains(&id) => Ok(id),
                    None if today.has_id_map => Err(WhyLeftOut::ItemIsGone),
                    None => Err(WhyLeftOut::UncertainIds),
                };
                if new_id.map_or(taken.contains(&id), |new_id| new_id != id) {
                    shifted.insert(id);
                }
                ids.insert(id, new_id);
            }
        }
        Self { earlier, today, ids, taken, shifted }
    }

    /// What an id of the backup is called.
    pub fn earlier_name(&self, id: ItemId) -> String {
        let level = if self.earlier.has_id_map { self.earlier } else { self.today };
        match id {
            // Today's map would give a mod's item a name that it may not have had.
            ItemId::Number(id) if !self.earlier.has_id_map && !is_vanilla(id) => format!("#{id}"),
            id => level.item_names().label(id).into(),
        }
    }

    pub fn id<'n>(&self, id: ItemId<'n>) -> Result<ItemId<'n>, WhyLeftOut> {
        let ItemId::Number(number) = id else { return Ok(id) };
        if let Some(known) = self.ids.get(&number) {
            return known.map(ItemId::Number);
        }
        let is_vanilla_today = !self.taken.contains(&number)
            || self.today.item_names().label(id).starts_with("minecraft:");
        let has_maps = self.earlier.has_id_map || self.today.has_id_map;
        if !has_maps || (is_vanilla(number) && is_vanilla_today) {
            Ok(id)
        } else {
            Err(WhyLeftOut::UncertainIds)
        }
    }

    /// A stack inside it whose id cannot be translated is taken out, and the rest is kept.
    pub fn stack(&self, stack: Stack) -> Result<Translated, WhyLeftOut> {
        self.id(stack.id)?;
        let (mut paths, mut taken_out) = (Vec::new(), Vec::new());
        StoredItem::find_all(stack.nbt, |item| {
            let Err(reason) = self.id(item.stack.id) else { return };
            paths.push(PathStep::tag_path(item.path));
            if let Some(Amount::Known(items)) = item.amount() {
                let (name, meta) = (self.earlier_name(item.stack.id), item.stack.damage);
                taken_out.push(LeftOutStack { stack: LackingStack { name, meta, items }, reason });
            }
        });
        let mut splice = Splice::new(stack.nbt.document_parts()[1]);
        remove_stacks(&mut splice, stack.nbt, &Vec::from_iter(paths.iter().map(String::as_str)));
        let body = splice.finish();

        let kept = Stack::of(Compound::checked(&body)).ok_or(WhyLeftOut::UncertainIds)?;
        let mut stacks = vec![kept];
        Stack::find_all(kept.nbt, &mut |inner, _| stacks.push(inner));
        if self.may_hide_shifted_id(kept.nbt, &stacks) {
            return Err(WhyLeftOut::UncertainIds);
        }
        let mut splice = Splice::new(&body);
        for stack in stacks {
            match self.id(stack.id)? {
                ItemId::Number(id) if ItemId::Number(id) != stack.id => {
                    set_id(&mut splice, stack, id)?
                }
                _ => {}
            }
        }
        Ok(Translated { body: splice.finish(), taken_out })
    }

    /// Whether a mod seems to keep an id here in a form of its own, which would mean something else
    /// today. `stacks` are the compounds whose ids are translated.
    fn may_hide_shifted_id(&self, nbt: Compound, stacks: &[Stack]) -> bool {
        if self.shifted.is_empty() {
            return false;
        }
        let is_stack = stacks
            .iter()
            .any(|stack| std::ptr::eq(stack.nbt.document_parts()[1], nbt.document_parts()[1]));
        // An enchantment has an `id` too.
        let has_other_id = is_stack || nbt.get("lvl").is_some();
        nbt.entries().any(|(name, tag)| {
            let is_known = has_other_id && matches!(name, b"id" | b"idExt" | b"Item");
            let name = String::from_utf8_lossy(name).to_lowercase();
            let is_id = ["id", "ids", "item", "items", "block", "blocks"]
                .iter()
                .any(|end| name.ends_with(end));
            self.tag_may_hide_shifted_id(tag, is_id && !is_known, stacks)
        })
    }

    /// `is_id` says that its name is that of an id, or of a list of ids.
    fn tag_may_hide_shifted_id(&self, tag: Tag, is_id: bool, stacks: &[Stack]) -> bool {
        match tag {
            Tag::Compound(inner) => self.may_hide_shifted_id(inner, stacks),
            Tag::List(list) => {
                list.iter().any(|tag| self.tag_may_hide_shifted_id(tag, is_id, stacks))
            }
            Tag::Short(id) => is_id && self.shifted.contains(&id.into()),
            Tag::Int(id) => is_id && self.shifted.contains(&id),
            Tag::IntArray(ids) => {
                is_id && ids.iter().any(|&id| self.shifted.contains(&i32::from_be_bytes(id)))
            }
            // Some mods keep a bag's contents as compressed NBT.
            Tag::ByteArray(bytes) => bytes.starts_with(GZIP_SIGNATURE),
            _ => false,
        }
    }
}

/// The game's own blocks, items and music discs, whose ids are the same in every world.
fn is_vanilla(id: i32) -> bool {
    matches!(id, 256..=422 | 2256..=2267) || BlockFacts::of(BlockId(id as u32)).is_some()
}

fn set_id(splice: &mut Splice, stack: Stack, id: i32) -> Result<(), WhyLeftOut> {
    // An old drawer's slot has its id in `Item`, which is a short.
    let name = if stack.nbt.get("id").is_some() { "id" } else { "Item" };
    if id <= LAST_SHORT_ID {
        splice.set_integer(stack.nbt, name, id.into());
        splice.remove_entry(stack.nbt, "idExt");
    } else if name == "id" {
        splice.set_integer(stack.nbt, name, 0);
        splice.set_int(stack.nbt, "idExt", id);
    } else {
        return Err(WhyLeftOut::UncertainIds);
    }
    Ok(())
}
