//! Working out which of a player's earlier stacks they lack today.
//!
//! Each earlier stack is set against what they have today, wherever they have it: an item that has
//! moved to another slot or into a bag is not lost. Whatever is accounted for is used up, so that
//! it cannot stand for a second stack.

use super::translate::{Translated, Translator};
use super::{
    Belongings, Container, GivenStack, LackingStack, LeftOutStack, Restoration, WhyLeftOut,
};
use crate::chunk::{Amount, PathStep, Stack, StoredItem, held_items};
use crate::jobs::checks::is_too_large_to_send;
use crate::nbt::{Compound, Splice, TagChanges, kind};
use crate::world::LevelDat;

/// An item whose name has one of these words uses its damage value for wear.
const WORDS_OF_TOOLS: [&str; 17] = [
    "sword",
    "axe",
    "shovel",
    "spade",
    "_hoe",
    "shears",
    ":bow",
    "fishing_rod",
    "flint_and_steel",
    "on_a_stick",
    "helm",
    "chestplate",
    "leggings",
    "boots",
    "armor",
    "hammer",
    "wrench",
];

/// What a player has today.
pub(super) struct Holdings<'a> {
    level: &'a LevelDat,
    save: Compound<'a>,
    /// Every stack at any depth, with how many of its items no earlier stack has accounted for.
    stacks: Vec<(Stack<'a>, i64)>,
}

/// An earlier stack that they carried, wore or had in their ender chest.
struct Candidate {
    container: Container,
    slot: Option<i8>,
    /// `items` is how many have not been found among today's stacks.
    lacking: LackingStack,
    translated: Result<Translated, WhyLeftOut>,
}

/// How alike two stacks must be to stand for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Equal,
    /// The same item, which may have been worn down, charged, renamed or filled since.
    AfterUse,
}

impl<'a> Holdings<'a> {
    pub fn of(today: &'a Belongings, level: &'a LevelDat) -> Option<Self> {
        let mut stacks = Vec::new();
        for (_, root) in today.roots() {
            StoredItem::find_all(root, |item| {
                if let Some(Amount::Known(amount)) = item.amount() {
                    stacks.push((item.stack, amount));
                }
            });
        }
        Some(Self { level, save: today.roots().next()?.1, stacks })
    }

    pub fn lacking(mut self, earlier: &Belongings, earlier_level: &LevelDat) -> Restoration {
        let translator = Translator::new(earlier_level, self.level);
        let (mut candidates, elsewhere) = sort_out(earlier, &translator);
        // Bags come first, since what a bag that they still have held is accounted for too. Then
        // come the stacks whose slot still has that item, so that the empty slots are refilled.
        candidates.sort_by_cached_key(|one| (!one.is_bag(), !self.is_in_its_slot(one)));
        let bag_count = candidates.iter().take_while(|one| one.is_bag()).count();
        let (bags, plain) = candidates.split_at_mut(bag_count);
        let mut left_out = Vec::new();
        let had: Vec<_> = bags.iter().map(|bag| bag.lacking.items).collect();
        self.account_for(bags, &mut left_out);
        for (bag, had) in bags.iter().zip(had) {
            if let Some(stack) = bag.stack().filter(|_| bag.lacking.items < had) {
                self.use_up_contents(stack.nbt);
            }
        }
        for body in &elsewhere {
            let Some(stack) = Stack::of(Compound::checked(body)) else { continue };
            self.use_up(stack, stack.count, Likeness::Equal);
            self.use_up_contents(stack.nbt);
        }
        self.account_for(plain, &mut left_out);
        candidates.retain(|one| one.lacking.items > 0);
        candidates.sort_by_key(|one| (one.container, one.slot));
        self.place(candidates, left_out)
    }

    /// Lowers what each candidate lacks by what they have of it today.
    fn account_for(&mut self, candidates: &mut [Candidate], left_out: &mut Vec<LeftOutStack>) {
        for likeness in [Likeness::Equal, Likeness::AfterUse] {
            for candidate in candidates.iter_mut() {
                let Some(stack) = candidate.stack() else { continue };
                let found = self.use_up(stack, candidate.lacking.items, likeness);
                candidate.lacking.items -= found;
                if found > 0 && likeness == Likeness::AfterUse {
                    let stack = LackingStack { items: found, ..candidate.lacking.clone() };
                    left_out.push(LeftOutStack { stack, reason: WhyLeftOut::MayHaveChanged });
                }
            }
        }
    }

    /// Takes up to `wanted` of today's items that are like `earlier`, and returns how many.
    fn use_up(&mut self, earlier: Stack, wanted: i64, likeness: Likeness) -> i64 {
        let mut found = 0;
        for (today, left) in &mut self.stacks {
            if found < wanted && *left > 0 && is_like(earlier, *today, likeness, self.level) {
                let taken = (wanted - found).min(*left);
                *left -= taken;
                found += taken;
            }
        }
        found
    }

    fn use_up_contents(&mut self, bag: Compound) {
        StoredItem::find_all(bag, |item| {
            if let Some(Amount::Known(amount)) = item.amount() {
                self.use_up(item.stack, amount, Likeness::Equal);
            }
        });
    }

    fn is_in_its_slot(&self, candidate: &Candidate) -> bool {
        let id = candidate.stack().map(|stack| stack.id);
        self.save.compounds(candidate.container.tag()).any(|today| {
            slot_of(today) == candidate.slot && Stack::of(today).map(|stack| stack.id) == id
        })
    }

    /// Gives each stack its own slot if that is empty, and then the others the first free ones.
    fn place(&self, candidates: Vec<Candidate>, mut left_out: Vec<LeftOutStack>) -> Restoration {
        let mut taken = Vec::new();
        for container in Container::ALL {
            let slots = self.save.compounds(container.tag()).filter_map(slot_of);
            taken.extend(slots.map(|slot| (container, slot)));
        }
        let mut take = |container: Container, slot: i8| {
            let is_free = container.has_slot(slot) && !taken.contains(&(container, slot));
            taken.extend(is_free.then_some((container, slot)));
            is_free
        };
        let mut waiting = Vec::new();
        for Candidate { container, slot, lacking, translated } in candidates {
            match translated.and_then(|translated| self.sendable(translated)) {
                Ok(translated) => {
                    let own_slot = slot.filter(|&slot| take(container, slot));
                    waiting.push((container, own_slot, lacking, translated));
                }
                Err(reason) => left_out.push(LeftOutStack { stack: lacking, reason }),
            }
        }
        let mut given = Vec::new();
        for (container, own_slot, stack, Translated { body, taken_out }) in waiting {
            let free_slot = || container.plain_slots().find(|&slot| take(container, slot));
            let Some(slot) = own_slot.or_else(free_slot) else {
                left_out.push(LeftOutStack { stack, reason: WhyLeftOut::NoFreeSlot });
                continue;
            };
            let mut splice = Splice::new(&body);
            splice.set_integer(Compound::checked(&body), "Count", stack.items);
            splice.set(Compound::checked(&body), "Slot", kind::BYTE, &slot.to_be_bytes());
            given.push(GivenStack { stack, container, body: splice.finish() });
            left_out.extend(taken_out);
        }
        Restoration { given, left_out }
    }

    fn sendable(&self, translated: Translated) -> Result<Translated, WhyLeftOut> {
        let tag = Compound::checked(&translated.body).compound("tag");
        if tag.is_some_and(is_too_large_to_send) && !self.level.features.lifts_packet_limits {
            return Err(WhyLeftOut::TooLargeToSend);
        }
        Ok(translated)
    }
}

impl Candidate {
    /// Under today's ids.
    fn stack(&self) -> Option<Stack<'_>> {
        Stack::of(Compound::checked(&self.translated.as_ref().ok()?.body))
    }

    fn is_bag(&self) -> bool {
        self.stack().is_some_and(|stack| held_items(stack.nbt) > 0)
    }
}

/// The earlier stacks that can be given back, and those that they had elsewhere, as in a mod's own
/// slots, under today's ids.
fn sort_out(earlier: &Belongings, translator: &Translator) -> (Vec<Candidate>, Vec<Vec<u8>>) {
    let (mut candidates, mut elsewhere) = (Vec::new(), Vec::new());
    for (prefix, root) in earlier.roots() {
        StoredItem::find_all(root, |item| {
            let (Some(Amount::Known(items)), None) = (item.amount(), item.bags().next()) else {
                return;
            };
            let (stack, translated) = (item.stack, translator.stack(item.stack));
            let (container, slot) = match (prefix, item.path) {
                ("", [PathStep::Tag(b"Inventory"), _]) => {
                    (Container::Inventory, slot_of(stack.nbt))
                }
                ("", [PathStep::Tag(b"EnderItems"), _]) => {
                    (Container::EnderChest, slot_of(stack.nbt))
                }
                // A ring or an amulet of Baubles comes back into a free slot of their inventory.
                _ if prefix.ends_with(".baub:") => (Container::Inventory, None),
                _ => return elsewhere.extend(translated.ok().map(|translated| translated.body)),
            };
            let name = translator.earlier_name(stack.id);
            let lacking = LackingStack { name, meta: stack.damage, items };
            candidates.push(Candidate { container, slot, lacking, translated });
        });
    }
    (candidates, elsewhere)
}

fn slot_of(stack: Compound) -> Option<i8> {
    stack.integer("Slot").map(|slot| slot as i8)
}

fn is_like(earlier: Stack, today: Stack, likeness: Likeness, level: &LevelDat) -> bool {
    if earlier.id != today.id {
        return false;
    }
    let has_same_damage = earlier.damage == today.damage;
    match likeness {
        Likeness::Equal => has_same_damage && have_equal_tags(earlier.tag, today.tag),
        Likeness::AfterUse => has_same_damage || wears_out(earlier, today, level),
    }
}

fn have_equal_tags(a: Option<Compound>, b: Option<Compound>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => TagChanges::between(a, b).count == 0,
        (a, b) => a.is_none() && b.is_none(),
    }
}

/// Whether the damage value of this item is its wear or its charge, and not its kind. No save says
/// so, but a tool's name and tags nearly always do.
fn wears_out(earlier: Stack, today: Stack, level: &LevelDat) -> bool {
    if earlier.count != 1 || today.count != 1 {
        return false;
    }

    let name = level.item_names().label(earlier.id).to_lowercase();
    let has_tool_tag = |tag: Compound| {
        ["ench", "RepairCost", "charge", "InfiTool"].iter().any(|name| tag.get(name).is_some())
    };
    WORDS_OF_TOOLS.iter().any(|word| name.contains(word))
        || earlier.tag.into_iter().chain(today.tag).any(has_tool_tag)
}
