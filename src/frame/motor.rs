//! What a motor would do, and why it would refuse.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::blocks::block_at;
use super::rules::Motor;
use super::warnings::MoveWarnings;
use super::{Evidence, Search, SearchError, Side, Structure};
use crate::chunk::{Block, BlockId, BlockPos};
use crate::support::words::json_name;

/// The packet that starts a move counts its rows in one byte.
const MOST_ROWS_SENT: usize = 255;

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
    /// An earlier move or a block breaker has destroyed the motor. Only a [`Run`](super::Run) ends so.
    Destroyed,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&json_name(self))
    }
}

/// What a block does to a row that runs into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Solidity {
    /// It is destroyed.
    Soft,
    /// It stops the move.
    Solid,
}

impl Display for Solidity {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&json_name(self))
    }
}

/// What a motor or an actuator would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Move {
    /// Where the motor is.
    pub motor: BlockPos,
    /// The side of the motor that the structure starts on.
    pub working_face: Side,
    /// Where the structure would go.
    pub direction: Side,
    /// Whether it would.
    pub verdict: Verdict,
    /// The blocks that it holds; none if the motor is idle.
    pub structure: Structure,
    /// How many unbroken runs along the direction they form.
    pub rows: usize,
    /// The fronts that are solid, or outside the world.
    pub obstacles: Vec<Front>,
    /// The fronts that may or may not be solid.
    pub unknown: Vec<Front>,
    /// The fronts that are soft and not air, which a move destroys.
    pub crushed: Vec<Front>,
    /// The static members that the next block of their row would overwrite.
    pub overwritten: Vec<Front>,
    /// Whether there is no motor. `motor` is then the block that is pushed.
    pub(crate) is_push: bool,
}

/// What moves a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Drive {
    /// The motor; for a push, the block that the structure is searched from.
    pub pos: BlockPos,
    /// The direction of a push, which needs no motor.
    pub push: Option<Side>,
}

impl Drive {
    pub fn motor(pos: BlockPos) -> Self {
        Self { pos, push: None }
    }
}

impl Move {
    /// Where the block at `pos` is afterwards, unless it is destroyed.
    pub(crate) fn destination(&self, pos: BlockPos) -> BlockPos {
        let moves = self.structure.contains(pos) && !self.structure.is_static(pos);
        if moves { self.direction.of(pos) } else { pos }
    }

    /// This firing, if the motor is destroyed just before it.
    pub(super) fn with_motor_destroyed(self) -> Self {
        Self {
            verdict: Verdict::Destroyed,
            structure: Structure::default(),
            rows: 0,
            obstacles: Vec::new(),
            unknown: Vec::new(),
            crushed: Vec::new(),
            overwritten: Vec::new(),
            ..self
        }
    }
}

/// A cell that a block would move into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Front {
    /// Where it is.
    pub pos: BlockPos,
    /// What is there; `None` outside the world, and in an absent chunk.
    pub block: Option<Block>,
    /// What the light says of a modded block, if the search was asked to look. An obstacle or a
    /// crushed front has it only if it was decided by that.
    pub evidence: Option<Evidence>,
}

impl Search<'_> {
    /// What the motor or actuator at `pos` would do. It never moves itself, so it can be in the
    /// way of its own structure.
    pub fn motor(&self, pos: BlockPos) -> Result<Move, SearchError> {
        self.fire(Drive::motor(pos))
    }

    /// What one firing of `drive` would do.
    pub(crate) fn fire(&self, drive: Drive) -> Result<Move, SearchError> {
        let (pos, is_push) = (drive.pos, drive.push.is_some());
        let (working_face, direction) = match drive.push {
            Some(direction) => (direction, direction),
            None => self.orientation(pos)?,
        };
        let start = if is_push { pos } else { working_face.of(pos) };
        let mut structure = Structure::default();
        let is_idle = self
            .read_cell(start, &mut structure.warnings)
            .is_none_or(|block| self.rules.is_air(self.blocks, start, block));
        if !is_idle {
            structure = self.without_motor(drive).structure(start)?;
        }
        let cells = front_cells(&structure, direction);
        let Fronts { obstacles, unknown, crushed } =
            self.sort_fronts(&cells, &mut structure.warnings);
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
        if cells.len() > MOST_ROWS_SENT && verdict != Verdict::TooLarge {
            structure.warnings.disconnecting.insert(pos, cells.len());
        }
        if !is_push && self.motor_at(pos)?.is_uncharged {
            structure.warnings.uncharged.insert(pos);
        }
        Ok(Move {
            motor: pos,
            working_face,
            direction,
            verdict,
            overwritten: overwritten(&structure, direction),
            structure,
            rows: cells.len(),
            obstacles,
            unknown,
            crushed,
            is_push,
        })
    }

    /// The search that finds the structure of `drive`.
    pub(crate) fn without_motor(&self, drive: Drive) -> Self {
        match drive.push {
            Some(_) => self.clone(),
            None => self.clone().exclude([drive.pos]),
        }
    }

    /// The working face and the direction.
    pub(crate) fn orientation(&self, pos: BlockPos) -> Result<(Side, Side), SearchError> {
        let motor = self.motor_at(pos)?;
        let Motor { orientation, is_actuator, .. } = motor;
        let face = motor.working_face().ok_or_else(|| SearchError::NotAMotor {
            pos,
            found: format!("its orientation, {orientation}, is past the last, 23"),
        })?;
        Ok((face, if is_actuator { face } else { motor_direction(face, orientation & 3) }))
    }

    fn motor_at(&self, pos: BlockPos) -> Result<Motor, SearchError> {
        let refuse = |found: String| SearchError::NotAMotor { pos, found };
        let block = block_at(self.blocks, pos).ok_or_else(|| {
            refuse(format!("its chunk, {}, is absent or unreadable", pos.chunk()))
        })?;
        self.rules.motor(self.blocks, pos, block).ok_or_else(|| {
            let name = self.rules.names.label(block.id);
            refuse(format!("the block there is {name}, metadata {}", block.meta))
        })
    }

    fn sort_fronts(&self, cells: &[BlockPos], warnings: &mut MoveWarnings) -> Fronts {
        let mut fronts = Fronts::default();
        for &pos in cells {
            let block = if pos.is_in_world() { self.read_cell(pos, warnings) } else { None };
            let solidity = match block {
                Some(block) if self.rules.is_air(self.blocks, pos, block) => continue,
                Some(block) => self.rules.solidity(block),
                // An absent chunk may hold anything; the edge of the world stops every move.
                None if pos.is_in_world() => None,
                None => Some(Solidity::Solid),
            };
            fronts.add(Front { pos, block, evidence: None }, solidity);
        }
        self.consult_light(&mut fronts);
        fronts
    }

    fn consult_light(&self, fronts: &mut Fronts) {
        let (Some(light), Some(first)) = (self.light, fronts.unknown.first()) else { return };
        let id_of = |front: &Front| front.block.map(|block| block.id);
        let ids: Vec<BlockId> = fronts.unknown.iter().filter_map(id_of).collect();
        let mut found = light.evidence(&ids, first.pos.chunk()).into_iter();
        for front in std::mem::take(&mut fronts.unknown) {
            let evidence = if front.block.is_some() { found.next() } else { None };
            let solidity = if self.infers { evidence.and_then(Evidence::likely) } else { None };
            fronts.add(Front { evidence, ..front }, solidity);
        }
    }
}

pub(super) fn motor_direction(working_face: Side, rotation: u8) -> Side {
    Side::ALL[DIRECTIONS[working_face.opposite() as usize][usize::from(rotation + 2) % 4]]
}

/// The orientation byte of such a motor; `None` if `direction` is not along its working face.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(super) fn orientation_for(working_face: Side, direction: Side) -> Option<u8> {
    let rotation = (0..4).find(|&rotation| motor_direction(working_face, rotation) == direction)?;
    Some((working_face.opposite() as u8) << 2 | rotation)
}

/// The fronts that are not air.
#[derive(Default)]
struct Fronts {
    obstacles: Vec<Front>,
    unknown: Vec<Front>,
    crushed: Vec<Front>,
}

impl Fronts {
    fn add(&mut self, front: Front, solidity: Option<Solidity>) {
        match solidity {
            Some(Solidity::Solid) => self.obstacles.push(front),
            Some(Solidity::Soft) => self.crushed.push(front),
            None => self.unknown.push(front),
        }
    }
}

/// The cell ahead of each row, sorted by chunk so that each chunk is loaded once.
fn front_cells(structure: &Structure, direction: Side) -> Vec<BlockPos> {
    let ahead = structure.members().iter().map(|member| direction.of(member.pos));
    let mut cells: Vec<_> = ahead.filter(|&pos| !structure.contains(pos)).collect();
    cells.sort_unstable_by_key(|&pos| (pos.chunk(), pos));
    cells
}

fn overwritten(structure: &Structure, direction: Side) -> Vec<Front> {
    let is_followed = |pos| {
        let behind = direction.opposite().of(pos);
        structure.contains(behind) && !structure.is_static(behind)
    };
    let members = structure.members().iter();
    members
        .filter(|member| member.is_static && is_followed(member.pos))
        .map(|member| Front { pos: member.pos, block: Some(member.block), evidence: None })
        .collect()
}
