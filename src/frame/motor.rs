//! What a motor would do, and why it would refuse.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::blocks::block_at;
use super::rules::{Motor, Special};
use super::search::Touched;
use super::{Search, SearchError, Side, Structure};
use crate::chunk::{Block, BlockPos};

/// A motor's direction, by its side and then by `(rotation + 2) % 4`.
const DIRECTIONS: [[usize; 4]; 6] =
    [[3, 4, 2, 5], [3, 5, 2, 4], [1, 5, 0, 4], [1, 4, 0, 5], [1, 2, 0, 3], [1, 3, 0, 2]];

/// Whether a motor runs. The first that applies counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// Its working face touches air.
    Idle,
    /// The structure has more blocks than the move limit.
    TooLarge,
    /// Something solid, or the edge of the world, is in the way.
    Blocked,
    /// A save cannot tell whether what is in the way is solid.
    Unknown,
    /// It runs.
    Moves,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Idle => "idle",
            Self::TooLarge => "too-large",
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
            Self::Moves => "moves",
        })
    }
}

/// What a motor or an actuator would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Move {
    /// The side of the motor that the structure starts on.
    pub working_face: Side,
    /// Where the structure would go.
    pub direction: Side,
    /// Whether it would.
    pub verdict: Verdict,
    /// The blocks that would move; none if the motor is idle.
    pub structure: Structure,
    /// How many unbroken runs along the direction they form.
    pub rows: usize,
    /// The fronts that are solid, or outside the world.
    pub obstacles: Vec<Front>,
    /// The fronts that may or may not be solid.
    pub unknown: Vec<Front>,
    /// The fronts that are soft and not air, which a move destroys.
    pub crushed: Vec<Front>,
}

/// The cell that a row would move into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Front {
    /// Where it is.
    pub pos: BlockPos,
    /// What is there; `None` outside the world, and in an absent chunk.
    pub block: Option<Block>,
}

impl Search<'_> {
    /// What the motor or actuator at `pos` would do. It excludes itself, so it can be in its own way.
    pub fn motor(&self, pos: BlockPos) -> Result<Move, SearchError> {
        let (working_face, direction) = self.orientation(pos)?;
        let start = working_face.of(pos);
        let mut structure = Structure::default();
        let is_idle = self
            .look(start, &mut structure.touched)
            .is_none_or(|block| self.rules.is_air(self.blocks, start, block));
        if !is_idle {
            structure = self.clone().exclude([pos]).structure(start)?;
        }
        let mut fronts: Vec<_> = structure
            .members()
            .iter()
            .map(|member| direction.of(member.pos))
            .filter(|&pos| !structure.contains(pos))
            .collect();
        // By chunk first, so that each is loaded once.
        fronts.sort_unstable_by_key(|&pos| (pos.chunk(), pos));
        let [obstacles, unknown, crushed] = self.sort_fronts(&fronts, &mut structure.touched);
        let verdict = if is_idle {
            Verdict::Idle
        } else if structure.members().len() as i64 > self.rules.move_limit {
            Verdict::TooLarge
        } else if !obstacles.is_empty() {
            Verdict::Blocked
        } else if !unknown.is_empty() {
            Verdict::Unknown
        } else {
            Verdict::Moves
        };
        Ok(Move {
            working_face,
            direction,
            verdict,
            structure,
            rows: fronts.len(),
            obstacles,
            unknown,
            crushed,
        })
    }

    /// The working face and the direction.
    pub(super) fn orientation(&self, pos: BlockPos) -> Result<(Side, Side), SearchError> {
        let refuse = |found: String| SearchError::NotAMotor { pos, found };
        let block = block_at(self.blocks, pos).ok_or_else(|| {
            refuse(format!("its chunk, {}, is absent or unreadable", pos.chunk()))
        })?;
        let motor = self.rules.motor(self.blocks, pos, block);
        let motor = motor.ok_or_else(|| {
            refuse(format!(
                "the block there is {}, metadata {}",
                self.rules.names.label(block.id),
                block.meta
            ))
        })?;
        let Motor { orientation, is_actuator } = motor;
        let face = motor.working_face().ok_or_else(|| {
            refuse(format!("its orientation, {orientation}, is past the last, 23"))
        })?;
        let turned = DIRECTIONS[face.opposite() as usize][usize::from((orientation & 3) + 2) % 4];
        Ok((face, if is_actuator { face } else { Side::ALL[turned] }))
    }

    /// The obstacles, the unknown and the crushed.
    fn sort_fronts(&self, fronts: &[BlockPos], touched: &mut Touched) -> [Vec<Front>; 3] {
        let [mut obstacles, mut unknown, mut crushed] = [const { Vec::new() }; 3];
        for &pos in fronts {
            let block = if pos.is_in_world() { self.look(pos, touched) } else { None };
            let list = match block {
                None if pos.is_in_world() => &mut unknown,
                None => &mut obstacles,
                Some(block) if self.rules.is_air(self.blocks, pos, block) => continue,
                Some(block) => match self.is_soft(block) {
                    Some(true) => &mut crushed,
                    Some(false) => &mut obstacles,
                    None => &mut unknown,
                },
            };
            list.push(Front { pos, block });
        }
        [obstacles, unknown, crushed]
    }

    fn is_soft(&self, block: Block) -> Option<bool> {
        match self.rules.special(block) {
            Some(Special::Frame | Special::Motor | Special::Multipart) => Some(true),
            Some(Special::Machine1 | Special::Machine2) => Some(false),
            Some(Special::MovingRow) | None => {
                self.rules.names.facts(block.id).map(|facts| facts.soft)
            }
        }
    }
}
