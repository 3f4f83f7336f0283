//! The parts that machines are built from, and which way each is turned.

use serde::{Serialize, Serializer};

use super::motor::motor_direction;
use super::rules::SpecialBlock;
use super::{Blocks, Side, Sides, StickRules};
use crate::chunk::{Block, BlockPos};

/// The metadata of ProjectRed's `machine2` that makes it each of these.
pub(super) const BREAKER_META: u16 = 0;
pub(super) const MOTOR_META: u16 = 8;
pub(super) const ACTUATOR_META: u16 = 9;
pub(super) const DIAMOND_BREAKER_META: u16 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum Part {
    Frame {
        #[serde(serialize_with = "as_list")]
        covers: Sides,
    },
    Motor {
        face: Side,
        direction: Side,
    },
    Actuator {
        face: Side,
    },
    Breaker(Breaker),
}

/// One of ProjectRed's block breakers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Breaker {
    /// The side on which it breaks blocks.
    pub face: Side,
    pub is_diamond: bool,
}

impl Part {
    /// The side on which it works. A frame has none.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn face(self) -> Option<Side> {
        match self {
            Self::Frame { .. } => None,
            Self::Motor { face, .. } | Self::Actuator { face } => Some(face),
            Self::Breaker(breaker) => Some(breaker.face),
        }
    }
}

impl StickRules {
    /// What part of a machine `block` is, which is at `pos`.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn part(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> Option<Part> {
        match self.special(block)? {
            SpecialBlock::Frame => Some(Part::Frame { covers: Sides::default() }),
            SpecialBlock::Multipart => {
                let tile = blocks.tile(pos).filter(|tile| tile.has_frame_part)?;
                Some(Part::Frame { covers: tile.covered })
            }
            _ => {
                let Some(motor) = self.motor(blocks, pos, block) else {
                    return self.breaker(blocks, pos, block).map(Part::Breaker);
                };
                let face = motor.working_face()?;
                Some(if motor.is_actuator {
                    Part::Actuator { face }
                } else {
                    Part::Motor { face, direction: motor_direction(face, motor.orientation & 3) }
                })
            }
        }
    }

    pub(super) fn is_breaker(&self, block: Block) -> bool {
        matches!(block.meta, BREAKER_META | DIAMOND_BREAKER_META)
            && self.special(block) == Some(SpecialBlock::Machine2)
    }

    /// Like a motor, a breaker saves the side opposite its face, and has orientation 0 without a
    /// tile entity.
    pub(super) fn breaker(
        &self,
        blocks: &dyn Blocks,
        pos: BlockPos,
        block: Block,
    ) -> Option<Breaker> {
        if !self.is_breaker(block) {
            return None;
        }
        let back = Side::from_number(blocks.tile(pos).map_or(0, |tile| tile.rot) >> 2)?;
        Some(Breaker { face: back.opposite(), is_diamond: block.meta == DIAMOND_BREAKER_META })
    }
}

fn as_list<S: Serializer>(sides: &Sides, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(sides.iter())
}
