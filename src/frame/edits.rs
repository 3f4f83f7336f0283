//! Blocks that are placed only in memory, to try a machine before it is built.

use std::str::FromStr;

use super::interaction::{parse_side, parse_sides};
use super::motor::orientation_for;
use super::names::{NameLookup, assume_names, split_meta};
use super::rules::SpecialBlock;
use super::{Blocks, FrameRuleError, Overlay, Side, Tile};
use crate::chunk::{Block, BlockNames, BlockPos};
use crate::support::words::{excerpt, nearest};

/// A box to fill with one block.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    low: BlockPos,
    high: BlockPos,
    block: NewBlock,
    /// Where it was written, for messages.
    origin: String,
}

/// `air`, `NAME[mMETA]`, `frame`, `frame:SIDES`, `motor:FACE:DIRECTION` or `actuator:FACE`.
#[derive(Clone, Debug)]
pub(crate) struct NewBlock {
    /// `NAME[mMETA]`.
    name: String,
    tile: Option<Tile>,
    /// Frames, motors and actuators can be placed even in a world that lacks their mod.
    is_machine_part: bool,
}

impl Edit {
    /// The box between any two opposite corners, which are both part of it.
    pub fn new(
        a: BlockPos,
        b: BlockPos,
        block: NewBlock,
        origin: &str,
    ) -> Result<Self, FrameRuleError> {
        if let Some(outside) = [a, b].iter().find(|corner| !corner.is_in_world()) {
            let cause = format!("y {} is outside the world, which spans 0 to 255", outside.y);
            return Err(FrameRuleError(cause));
        }
        let low = BlockPos::new(a.x.min(b.x), a.y.min(b.y), a.z.min(b.z));
        let high = BlockPos::new(a.x.max(b.x), a.y.max(b.y), a.z.max(b.z));
        Ok(Self { low, high, block, origin: origin.into() })
    }

    pub fn cell_count(&self) -> u128 {
        let length = |low: i32, high: i32| u128::from(low.abs_diff(high)) + 1;
        let Self { low, high, .. } = self;
        length(low.x, high.x) * length(low.y, high.y) * length(low.z, high.z)
    }
}

/// Lays `edits` over `base`, in order. `names` gains the machine parts that it lacks, and with
/// `accepts_any_mod` every other `mod:name` of the edits too.
pub(crate) fn apply_edits<'a>(
    base: &'a (dyn Blocks + Sync),
    edits: &[Edit],
    names: &mut BlockNames,
    accepts_any_mod: bool,
) -> Result<Overlay<'a>, FrameRuleError> {
    let mut new_names = Vec::new();
    for Edit { block, .. } in edits {
        if block.is_machine_part || accepts_any_mod && block.is_modded() {
            new_names.push(split_meta(&block.name).0);
        }
    }
    assume_names(names, new_names);

    let (lookup, mut world) = (NameLookup::new(names), Overlay::new(base));
    for Edit { low, high, block, origin } in edits {
        let refusal = |cause| FrameRuleError(format!("{origin}: {cause}"));
        let resolved = block.resolve(&lookup).map_err(refusal)?;
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    world.set(BlockPos::new(x, y, z), resolved, block.tile.clone());
                }
            }
        }
    }
    Ok(world)
}

impl NewBlock {
    fn machine_part(name: impl Into<String>, tile: Option<Tile>) -> Self {
        Self { name: name.into(), tile, is_machine_part: true }
    }

    fn covered_frame(sides: &str) -> Result<Self, FrameRuleError> {
        let mut tile = Tile::new("savedMultipart").with_part("rfmp_frame", 0);
        tile.covered = parse_sides(sides)?;
        Ok(Self::machine_part(SpecialBlock::Multipart.name(), Some(tile)))
    }

    fn motor(face: Side, direction: Side) -> Result<Self, FrameRuleError> {
        let orientation = orientation_for(face, direction).ok_or_else(|| {
            FrameRuleError(format!(
                "a motor that faces {face} moves its load sideways, so not {direction}; \
                 `actuator:{face}` pushes straight ahead"
            ))
        })?;
        let tile = Tile::new("tile.mcframes.motor|0").with_orientation(orientation);
        Ok(Self::machine_part(SpecialBlock::Motor.name(), Some(tile)))
    }

    fn actuator(face: Side) -> Self {
        let orientation = (face.opposite() as u8) << 2;
        let tile = Tile::new("tile.projectred.expansion.machine2|9").with_orientation(orientation);
        Self::machine_part(format!("{}m9", SpecialBlock::Machine2.name()), Some(tile))
    }

    fn is_modded(&self) -> bool {
        let Some((mod_id, name)) = self.name.split_once(':') else { return false };
        !mod_id.is_empty() && !name.is_empty() && mod_id != "minecraft"
    }

    fn resolve(&self, names: &NameLookup) -> Result<Block, String> {
        let pattern = names.typed_pattern(&self.name).map_err(|cause| {
            let first_word = self.name.split(':').next().unwrap_or_default();
            match nearest(first_word, ["frame", "motor", "actuator"]) {
                Some(word) => format!("there is no block `{}`. Did you mean {word}?", self.name),
                None => cause,
            }
        })?;
        match u16::try_from(pattern.meta.unwrap_or(0)) {
            Ok(meta) => Ok(Block { id: pattern.id, meta }),
            Err(_) => Err("metadata cannot be more than 65,535".into()),
        }
    }
}

impl FromStr for NewBlock {
    type Err = FrameRuleError;

    fn from_str(text: &str) -> Result<Self, FrameRuleError> {
        let refuse = |cause: &str| Err(FrameRuleError(cause.into()));
        let text = text.trim();
        let lower_case = text.to_lowercase();
        match lower_case.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [""] => refuse("there is no block after `=`; write `air` to clear a cell"),
            ["frame"] => Ok(Self::machine_part(SpecialBlock::Frame.name(), None)),
            ["frame", sides] => Self::covered_frame(sides),
            ["frame", ..] => refuse("write the covered sides with commas, as in `frame:up,north`"),
            ["motor", face, direction] => Self::motor(parse_side(face)?, parse_side(direction)?),
            ["motor", ..] => refuse("write a motor's face and direction, as in `motor:up:east`"),
            ["actuator", face] => Ok(Self::actuator(parse_side(face)?)),
            ["actuator", ..] => refuse("write an actuator's face, as in `actuator:up`"),
            _ => {
                if let Some((name, meta)) = text.rsplit_once(':')
                    && let Ok(meta) = meta.parse::<u16>()
                {
                    return refuse(&format!("write metadata as `{}m{meta}`", excerpt(name)));
                }
                Ok(Self { name: text.into(), tile: None, is_machine_part: false })
            }
        }
    }
}
