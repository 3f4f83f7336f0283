//! What is known about vanilla blocks. A save says nothing of the kind about modded ones.

use serde::Serialize;

use super::{BlockId, vanilla::BLOCKS};

/// The properties of one vanilla 1.7.10 block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BlockFacts {
    /// Its id, the same in every world.
    pub id: BlockId,
    /// Its registry name, such as `minecraft:stone`.
    pub name: &'static str,
    /// How much light it takes away, 0 to 255.
    pub light_opacity: u8,
    /// How much light it gives, 0 to 15.
    pub light_value: u8,
    /// How long it takes to break; -1 if it cannot be broken.
    pub hardness: f32,
    /// 0.6 for all but ice.
    pub slipperiness: f32,
    /// The sound of walking on it.
    pub step_sound: &'static str,
    /// Whether it ticks at random.
    pub random_ticks: bool,
    /// Whether it is a full opaque cube.
    pub opaque: bool,
    /// Whether a moving frame structure destroys it instead of being stopped.
    pub soft: bool,
}

impl BlockFacts {
    /// The facts for a vanilla id.
    pub fn of(id: BlockId) -> Option<&'static Self> {
        // The table is indexed by id up to the first gap.
        match BLOCKS.get(id.0 as usize) {
            Some(facts) if facts.id == id => Some(facts),
            _ => {
                BLOCKS.iter().rev().take_while(|facts| facts.id >= id).find(|facts| facts.id == id)
            }
        }
    }

    pub(crate) fn all() -> &'static [Self] {
        &BLOCKS
    }
}
