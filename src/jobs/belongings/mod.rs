//! What a player holds, and which of the stacks in a backup they lack and can be given back.

mod compare;
mod translate;

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::backups::Backup;
use crate::chunk::{Amount, PathStep, StoredItem, item_label};
use crate::finding::Finding;
use crate::nbt::{Compound, Splice, kind};
use crate::world::{FileItems, LevelDat, Player, World};
use compare::Holdings;

/// A stack that a player has.
#[derive(Debug, Serialize)]
pub(crate) struct HeldStack {
    /// As `find item` prints it.
    pub path: String,
    pub name: String,
    pub meta: i64,
    pub items: Amount,
}

/// What one backup can give back to a player.
#[derive(Clone, Debug, Default)]
pub(crate) struct Restoration {
    pub given: Vec<GivenStack>,
    pub left_out: Vec<LeftOutStack>,
}

/// A stack that the player had in a backup, and lacks now.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct LackingStack {
    pub name: String,
    pub meta: i64,
    /// How many of its items they lack.
    pub items: i64,
}

/// `24 minecraft:diamond`.
impl Display for LackingStack {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", self.items, item_label(&self.name, self.meta))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct GivenStack {
    pub stack: LackingStack,
    pub container: Container,
    /// Its entries and End tag, with today's ids, the amount that is lacking and a free slot.
    body: Vec<u8>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LeftOutStack {
    #[serde(flatten)]
    pub stack: LackingStack,
    pub reason: WhyLeftOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WhyLeftOut {
    #[error("this world no longer has that item")]
    ItemIsGone,
    #[error("it is not certain what its ids mean today")]
    UncertainIds,
    #[error("they have one like it, which may be the same one after use")]
    MayHaveChanged,
    #[error("its data is too large for a packet, so it would get them kicked")]
    TooLargeToSend,
    #[error("there is no free slot for it")]
    NoFreeSlot,
}

/// A list of stacks in a player's save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Container {
    /// What they carry, and their armour.
    Inventory,
    EnderChest,
}

impl Container {
    const ALL: [Self; 2] = [Self::Inventory, Self::EnderChest];

    fn tag(self) -> &'static str {
        match self {
            Self::Inventory => "Inventory",
            Self::EnderChest => "EnderItems",
        }
    }

    /// The slots that take any item.
    fn plain_slots(self) -> std::ops::Range<i8> {
        match self {
            Self::Inventory => 0..36,
            Self::EnderChest => 0..27,
        }
    }

    fn has_slot(self, slot: i8) -> bool {
        let is_armour = self == Self::Inventory && (100..104).contains(&slot);
        is_armour || self.plain_slots().contains(&slot)
    }
}

/// A player's save and the files that mods keep for them, as uncompressed NBT.
pub(crate) struct Belongings {
    player: Player,
    save: Vec<u8>,
    /// Each with the start of its stacks' paths, such as `Steve.baub:`.
    other_files: Vec<(String, Vec<u8>)>,
}

impl Belongings {
    /// The error says why their save cannot be read. Their other files that cannot be read are
    /// added to `findings`.
    pub fn read(
        world: &World,
        player: &Player,
        findings: &mut Vec<Finding>,
    ) -> Result<Self, Box<Finding>> {
        let save = player.read(|root| root.to_document());
        let save = save.map_err(|damage| Box::new(player.finding(&damage)))?;
        let mut other_files = Vec::new();
        for file in player.item_files(world) {
            let read = file.read(|items| {
                if let FileItems::Held(root) = items {
                    other_files.push((file.path_prefix(), root.to_document()));
                }
            });
            findings.extend(read.err().map(|finding| *finding));
        }
        Ok(Self { player: player.clone(), save, other_files })
    }

    /// The root of each of their files, their save first, with the start of its stacks' paths.
    fn roots(&self) -> impl Iterator<Item = (&str, Compound<'_>)> {
        let others = self.other_files.iter().map(|(prefix, document)| (&**prefix, document));
        let documents = [("", &self.save)].into_iter().chain(others);
        documents.filter_map(|(prefix, document)| Some((prefix, Compound::parse(document).ok()?)))
    }

    /// Every stack that they have, at any depth, in the order of their files.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn stacks(&self, level: &LevelDat) -> Vec<HeldStack> {
        let mut stacks = Vec::new();
        for (prefix, root) in self.roots() {
            StoredItem::find_all(root, |item| {
                stacks.extend(item.amount().map(|items| HeldStack {
                    path: format!("{prefix}{}", PathStep::tag_path(item.path)),
                    name: level.item_names().label(item.stack.id).into(),
                    meta: item.stack.damage,
                    items,
                }));
            });
        }
        stacks
    }

    /// What `backup` can give back, under the ids of `level`, which is today's. `None` if it has no
    /// save of theirs that can be read.
    pub fn lacking_from(&self, backup: &Backup, level: &LevelDat) -> Option<Restoration> {
        let (their_world, their_level) = (backup.world()?, backup.level());
        let mut players = their_world.players(&their_level, &mut Vec::new()).into_iter();
        let mut copy = players.find(|copy| copy.is_same_as(&self.player))?;
        // The backup may lack the cache of names by which their other files are known.
        copy.name = self.player.name.clone().or(copy.name);
        let earlier = Self::read(their_world, &copy, &mut Vec::new()).ok()?;
        Some(Holdings::of(self, level)?.lacking(&earlier, &their_level))
    }

    /// From the first of `backups` that can give anything back. If none can, it is from the first
    /// that has stacks to leave out, or else from the first that has the player.
    pub fn best_restoration<'b>(
        &self,
        backups: &'b [Backup],
        level: &LevelDat,
    ) -> Option<(&'b Backup, Restoration)> {
        let mut best: Option<(_, Restoration)> = None;
        for backup in backups {
            let Some(restoration) = self.lacking_from(backup, level) else { continue };
            if !restoration.given.is_empty() {
                return Some((backup, restoration));
            }
            let is_first_to_leave_out = |(_, best): &(_, Restoration)| {
                best.left_out.is_empty() && !restoration.left_out.is_empty()
            };
            if best.as_ref().is_none_or(is_first_to_leave_out) {
                best = Some((backup, restoration));
            }
        }
        best
    }
}

impl Restoration {
    /// Adds the stacks to the lists of `player`, which is the root of their save, or `Data.Player`.
    /// No other edit of `splice` may lie within those lists.
    pub fn give_back(&self, splice: &mut Splice, player: Compound) {
        for container in Container::ALL {
            let given = self.given.iter().filter(|given| given.container == container);
            let given: Vec<_> = given.map(|given| &given.body[..]).collect();
            if !given.is_empty() {
                let kept = player.compounds(container.tag()).map(|stack| stack.document_parts()[1]);
                let stacks: Vec<_> = kept.chain(given).collect();
                splice.set_list(player, container.tag(), kind::COMPOUND, &stacks);
            }
        }
    }
}
