//! One world's map between block ids and names.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{BlockFacts, BlockId};

/// Block names by id and ids by name. The default knows the vanilla blocks only.
#[derive(Clone, Debug, Default)]
pub struct BlockNames {
    modded: FxHashMap<BlockId, Box<str>>,
}

impl BlockNames {
    /// Gives `id` a name, in place of any that it had.
    pub fn insert(&mut self, id: BlockId, name: &str) {
        self.modded.insert(id, name.into());
    }

    /// The name of `id`, if it has one.
    pub fn name(&self, id: BlockId) -> Option<&str> {
        match self.modded.get(&id) {
            Some(name) => Some(name),
            None => BlockFacts::of(id).map(|facts| facts.name),
        }
    }

    /// The name of `id`, or `#` and the number if it has none.
    pub fn label(&self, id: BlockId) -> Cow<'_, str> {
        self.name(id).map_or_else(|| format!("#{id}").into(), Cow::from)
    }

    /// The id of a full name, such as `minecraft:stone`. This searches the whole map.
    pub fn id(&self, name: &str) -> Option<BlockId> {
        self.iter().filter(|(_, known)| *known == name).map(|(id, _)| id).min()
    }

    /// The facts for `id`, if this world uses it for a vanilla block.
    pub fn facts(&self, id: BlockId) -> Option<&'static BlockFacts> {
        let name = self.name(id).filter(|name| name.starts_with("minecraft:"))?;
        let same_name = |facts: &&BlockFacts| facts.name == name;
        BlockFacts::of(id).filter(same_name).or_else(|| BlockFacts::all().iter().find(same_name))
    }

    /// Every id and name, in no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (BlockId, &str)> {
        let vanilla = BlockFacts::all().iter().map(|facts| (facts.id, facts.name));
        let own = self.modded.iter().map(|(&id, name)| (id, &**name));
        own.chain(vanilla.filter(|(id, _)| !self.modded.contains_key(id)))
    }
}
