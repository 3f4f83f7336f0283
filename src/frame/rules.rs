//! What is a frame, and whether one cell sticks to the next.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::latch::{LatchSet, Latches};
use super::movers::Movers;
use super::names::{BlockPattern, NameLookup};
use super::parts::{ACTUATOR_META, MOTOR_META};
use super::{Blocks, Faces, FrameRuleError, Interaction, LatchConfig, Side, Sides, Solidity};
use crate::chunk::{Block, BlockId, BlockNames, BlockPos, Chunk};
use crate::finding::{Finding, Findings};
use crate::support::words::json_name;

/// What made one block grab another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// A frame block.
    Frame,
    /// The working face of a motor or actuator.
    Motor,
    /// An uncovered side of a multipart frame.
    MultipartFrame,
    /// An [`Interaction`].
    Interaction,
    /// A rule of the latch config.
    Latch,
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&json_name(self))
    }
}

/// The blocks that the rules know by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SpecialBlock {
    Frame,
    Motor,
    Machine1,
    /// Its metadata makes it a motor, an actuator, a block breaker or something else.
    Machine2,
    Multipart,
    /// Stands where a block is on the move.
    MovingRow,
}

impl SpecialBlock {
    const ALL: [Self; 6] = [
        Self::Frame,
        Self::Motor,
        Self::Machine1,
        Self::Machine2,
        Self::Multipart,
        Self::MovingRow,
    ];

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn has_name(name: &str) -> bool {
        Self::ALL.iter().any(|special| special.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Frame => "MCFrames:mcframes.frame",
            Self::Motor => "MCFrames:mcframes.motor",
            Self::Machine1 => "ProjRed|Expansion:projectred.expansion.machine1",
            Self::Machine2 => "ProjRed|Expansion:projectred.expansion.machine2",
            Self::Multipart => "ForgeMultipart:block",
            Self::MovingRow => "ForgeRelocation:relocation.blockmovingrow",
        }
    }
}

/// The ids that one world gives them.
#[derive(Debug)]
pub(crate) struct SpecialIds(Vec<(BlockId, SpecialBlock)>);

impl SpecialIds {
    pub fn new(names: &BlockNames) -> Self {
        let known = SpecialBlock::ALL.into_iter();
        Self(known.filter_map(|special| Some((names.id(special.name())?, special))).collect())
    }

    /// Every motor and actuator of a chunk.
    pub fn motors_in(&self, chunk: &Chunk) -> Vec<(BlockPos, BlockId)> {
        let mut motors = Vec::new();
        for &(id, kind) in &self.0 {
            if matches!(kind, SpecialBlock::Motor | SpecialBlock::Machine2) {
                let places = chunk.places_of(id).filter(|&pos| self.is_motor(chunk.block(pos)));
                motors.extend(places.map(|pos| (pos, id)));
            }
        }
        motors
    }

    fn is_motor(&self, block: Block) -> bool {
        matches!(
            (self.get(block), block.meta),
            (Some(SpecialBlock::Motor), _)
                | (Some(SpecialBlock::Machine2), MOTOR_META | ACTUATOR_META)
        )
    }

    fn get(&self, block: Block) -> Option<SpecialBlock> {
        self.0.iter().find(|(id, _)| *id == block.id).map(|&(_, special)| special)
    }
}

/// A motor or an actuator.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motor {
    /// `side << 2 | rotation`.
    pub orientation: u8,
    pub is_actuator: bool,
    /// Only those of ProjectRed need a charge.
    pub is_uncharged: bool,
}

impl Motor {
    /// `None` for an orientation that the game never writes.
    pub fn working_face(self) -> Option<Side> {
        Side::from_number(self.orientation >> 2).map(Side::opposite)
    }
}

/// The stick rules of one world: its frames, latches and tile movers, and what the user adds.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct StickRules {
    pub(super) names: BlockNames,
    pub(super) latches: Latches,
    pub(super) movers: Movers,
    pub(crate) move_limit: i64,
    /// Whether the latches are the defaults, which have no lines.
    pub(super) has_default_latches: bool,
    special: SpecialIds,
    interactions: Vec<Box<dyn Interaction>>,
    declared: FxHashMap<BlockPattern, Solidity>,
    findings: Vec<Finding>,
}

/// What a cell holds its neighbours with.
pub(super) struct Grip<'r> {
    pub frame: Option<(Rule, Faces)>,
    pub latches: Option<&'r LatchSet>,
}

/// Whether a cell sticks to its neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Contact {
    Sticks(Rule),
    /// The neighbour is a frame of this kind that does not stick in.
    Closed(Rule),
    /// The cell does not stick out there, and no latch holds.
    Loose,
}

impl StickRules {
    /// Binds `config` to a world's block names.
    pub fn new(names: BlockNames, config: &LatchConfig) -> Self {
        let mut findings = Findings::unbounded();
        findings.extend(config.findings.iter().cloned());
        Self {
            latches: Latches::new(config, &names, &mut findings),
            movers: Movers::new(config, &names, &mut findings),
            move_limit: config.move_limit(),
            has_default_latches: config.path().is_none(),
            special: SpecialIds::new(&names),
            interactions: Vec::new(),
            declared: FxHashMap::default(),
            findings: findings.finish(),
            names,
        }
    }

    /// Adds an interaction, after those that are already there.
    pub fn add_interaction(&mut self, interaction: impl Interaction + 'static) {
        self.interactions.push(Box::new(interaction));
    }

    /// Says whether the block `NAME[mMETA]` stops a move, in place of anything known about it. A
    /// name may also be an id, and a rule with metadata wins over one without.
    pub fn declare(&mut self, block: &str, solidity: Solidity) -> Result<(), FrameRuleError> {
        let pattern = NameLookup::new(&self.names).typed_pattern(block).map_err(FrameRuleError)?;
        if *self.declared.entry(pattern).or_insert(solidity) != solidity {
            return Err(FrameRuleError(format!("`{block}` cannot be both solid and soft")));
        }
        Ok(())
    }

    /// The world's block names.
    pub fn names(&self) -> &BlockNames {
        &self.names
    }

    /// What is wrong with the lines of the configs.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(super) fn special(&self, block: Block) -> Option<SpecialBlock> {
        self.special.get(block)
    }

    /// Whether the world has an id for it.
    pub(super) fn has_block(&self, wanted: SpecialBlock) -> bool {
        self.special.0.iter().any(|&(_, special)| special == wanted)
    }

    /// Whether the tile mover of `block` leaves it behind.
    pub(crate) fn is_static(&self, block: Block) -> bool {
        self.movers.is_static(block)
    }

    /// A multipart block with no tile entity or no parts is air too.
    pub(crate) fn is_air(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> bool {
        block.is_air()
            || self.special(block) == Some(SpecialBlock::Multipart)
                && !blocks.tile(pos).is_some_and(|tile| tile.has_parts)
    }

    /// `None` for a modded block that nobody has said anything about.
    pub(crate) fn solidity(&self, block: Block) -> Option<Solidity> {
        if let Some(&declared) = BlockPattern::look_up(&self.declared, block) {
            return Some(declared);
        }
        let is_soft = match self.special(block) {
            Some(SpecialBlock::Machine1 | SpecialBlock::Machine2) => false,
            Some(_) => true,
            None => self.names.facts(block.id)?.soft,
        };
        Some(if is_soft { Solidity::Soft } else { Solidity::Solid })
    }

    /// A motor without a tile entity has orientation 0.
    pub(super) fn motor(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> Option<Motor> {
        if !self.special.is_motor(block) {
            return None;
        }
        let tile = blocks.tile(pos);
        Some(if self.special(block) == Some(SpecialBlock::Motor) {
            let orientation = tile.map_or(0, |tile| tile.orient);
            Motor { orientation, is_actuator: false, is_uncharged: false }
        } else {
            let (orientation, is_uncharged) =
                tile.map_or((0, false), |tile| (tile.rot, tile.is_uncharged));
            Motor { orientation, is_actuator: block.meta == ACTUATOR_META, is_uncharged }
        })
    }

    pub(super) fn grip(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> Grip<'_> {
        Grip { frame: self.frame(blocks, pos, block), latches: self.latches.set_for(block) }
    }

    /// Whether the cell with `grip` sticks to `block`, its neighbour at `pos` on `side`.
    pub(super) fn contact(
        &self,
        blocks: &dyn Blocks,
        grip: &Grip,
        side: Side,
        pos: BlockPos,
        block: Block,
    ) -> Contact {
        if let Some(rule) = grip.sticks_out(side) {
            if let Some((kind, faces)) = self.frame(blocks, pos, block)
                && !faces.sticks_in.contains(side.opposite())
            {
                return Contact::Closed(kind);
            }
            Contact::Sticks(rule)
        } else if grip.latch_line(block).is_some() {
            Contact::Sticks(Rule::Latch)
        } else {
            Contact::Loose
        }
    }

    /// What kind of frame a cell is: by its block, else its tile entity, else the interactions.
    fn frame(&self, blocks: &dyn Blocks, pos: BlockPos, block: Block) -> Option<(Rule, Faces)> {
        let built_in = match self.special(block) {
            Some(SpecialBlock::Frame) => Some((Rule::Frame, Faces::both(Sides::ALL))),
            Some(SpecialBlock::Multipart) => {
                let tile = blocks.tile(pos).filter(|tile| tile.has_frame_part);
                tile.map(|tile| (Rule::MultipartFrame, Faces::both(tile.covered.others())))
            }
            _ => self.motor(blocks, pos, block).map(|motor| {
                let sticks_out = Sides::from_iter(motor.working_face());
                (Rule::Motor, Faces { sticks_out, sticks_in: sticks_out.others() })
            }),
        };
        built_in.or_else(|| {
            self.interactions
                .iter()
                .find_map(|rule| Some((Rule::Interaction, rule.faces(blocks, pos, block)?)))
        })
    }
}

impl Grip<'_> {
    /// The line of the latch rule that holds `block`.
    pub fn latch_line(&self, block: Block) -> Option<usize> {
        self.latches?.line_for(block)
    }

    pub fn sticks_out(&self, side: Side) -> Option<Rule> {
        self.frame.filter(|(_, faces)| faces.sticks_out.contains(side)).map(|(rule, _)| rule)
    }
}
