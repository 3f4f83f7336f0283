//! What ProjectRed's block breakers do when they fire.

use super::blocks::block_at;
use super::parts::Breaker;
use super::rules::SpecialBlock;
use super::{Member, Overlay, RunEvent, StickRules};
use crate::chunk::{Block, BlockPos};

impl StickRules {
    /// The breakers among `members`. A static one is not carried, and so does not count.
    pub(super) fn carried_breakers<'m>(
        &self,
        members: impl Iterator<Item = &'m Member>,
    ) -> Vec<BlockPos> {
        if !self.has_block(SpecialBlock::Machine2) {
            return Vec::new();
        }
        let breakers = members.filter(|member| self.is_breaker(member.block) && !member.is_static);
        breakers.map(|member| member.pos).collect()
    }

    /// Fires the breakers at `places` one after another, and returns what they broke.
    pub(super) fn fire_breakers(
        &self,
        world: &mut Overlay,
        places: &[BlockPos],
        step: usize,
    ) -> Vec<RunEvent> {
        let mut broken = Vec::new();
        for &place in places {
            // An earlier breaker may have broken this one.
            let breaker = block_at(world, place).and_then(|own| self.breaker(world, place, own));
            let Some(breaker) = breaker else { continue };
            let pos = breaker.face.of(place);
            if let Some(block) = block_at(world, pos)
                && !self.is_air(world, pos, block)
                && self.can_break(breaker, block)
            {
                world.set(pos, Block::AIR, None);
                broken.push(RunEvent { step, pos, block, evidence: None });
            }
        }
        broken
    }

    /// No breaker breaks a block of negative hardness. The ordinary one also spares what needs more
    /// than an iron pickaxe, and of the vanilla blocks Forge says that only of obsidian. A save does
    /// not say how hard a modded block is, so it is taken to break.
    fn can_break(&self, breaker: Breaker, block: Block) -> bool {
        match self.names.facts(block.id) {
            Some(facts) if facts.name == "minecraft:obsidian" => breaker.is_diamond,
            Some(facts) => facts.hardness >= 0.0,
            None => self.special(block) != Some(SpecialBlock::MovingRow),
        }
    }
}
