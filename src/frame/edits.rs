//! Blocks that are placed only in memory, to try a machine before it is built.

use std::str::FromStr;

use super::interaction::{parse_side, parse_sides};
use super::motor::orientation_for;
use super::names::{NameLookup, assume_names, split_meta};
use super::parts::{ACTUATOR_META, BREAKER_META, DIAMOND_BREAKER_META};
use super::rules::SpecialBlock;
use super::{Blocks, FrameRuleError, Overlay, Schematic, Side, Tile};
use crate::chunk::{Block, BlockBox, BlockNames, BlockPos};
use crate::support::words::{excerpt, list, nearest};

/// What can come before the first `:` of an edit, other than a mod's id.
const KEYWORDS: [&str; 6] =
    ["frame", "motor", "actuator", "breaker", "diamond-breaker", "schematic"];

#[derive(Clone, Debug)]
pub(crate) struct Edit {
    change: Change,
    /// Where it was written, for messages.
    origin: String,
}

#[derive(Clone, Debug)]
enum Change {
    Fill { cells: BlockBox, block: NewBlock },
    Paste { corner: BlockPos, schematic: Schematic },
}

/// `air`, `NAME[mMETA]`, `frame`, `frame:SIDES`, `motor:FACE:DIRECTION`, `actuator:FACE`,
/// `breaker:FACE` or `diamond-breaker:FACE`.
#[derive(Clone, Debug)]
pub(crate) struct NewBlock {
    /// `NAME[mMETA]`.
    name: String,
    tile: Option<Tile>,
}

impl Edit {
    /// Fills the box between any two opposite corners, which are both part of it.
    pub fn fill(
        a: BlockPos,
        b: BlockPos,
        block: NewBlock,
        origin: &str,
    ) -> Result<Self, FrameRuleError> {
        if let Some(outside) = [a, b].iter().find(|corner| !corner.is_in_world()) {
            let cause = format!("y {} is outside the world, which spans 0 to 255", outside.y);
            return Err(FrameRuleError(cause));
        }
        Ok(Self {
            change: Change::Fill { cells: BlockBox::new(a, b), block },
            origin: origin.into(),
        })
    }

    pub fn paste(corner: BlockPos, schematic: Schematic, origin: &str) -> Self {
        Self { change: Change::Paste { corner, schematic }, origin: origin.into() }
    }

    pub fn cell_count(&self) -> u128 {
        let length = |low: i32, high: i32| u128::from(low.abs_diff(high)) + 1;
        match &self.change {
            Change::Fill { cells, .. } => {
                let [low, high] = cells.corners();
                length(low.x, high.x) * length(low.y, high.y) * length(low.z, high.z)
            }
            Change::Paste { schematic, .. } => schematic.cell_count() as u128,
        }
    }

    /// The names of the blocks that it places.
    fn block_names(&self) -> Vec<&str> {
        match &self.change {
            Change::Fill { block, .. } if block.is_mistyped_keyword() => Vec::new(),
            Change::Fill { block, .. } => vec![split_meta(&block.name).0],
            Change::Paste { schematic, .. } => schematic.block_names().collect(),
        }
    }
}

/// Lays `edits` over `base`, in order. `names` gains the machine parts that it lacks, so that they
/// can be placed in a world without their mod. With `accepts_any_mod`, it gains every other
/// `mod:name` of the edits too.
pub(crate) fn apply_edits<'a>(
    base: &'a (dyn Blocks + Sync),
    edits: &[Edit],
    names: &mut BlockNames,
    accepts_any_mod: bool,
) -> Result<Overlay<'a>, FrameRuleError> {
    let is_accepted =
        |name: &&str| SpecialBlock::has_name(name) || accepts_any_mod && is_modded(name);
    assume_names(names, edits.iter().flat_map(Edit::block_names).filter(is_accepted));

    let (lookup, mut world) = (NameLookup::new(names), Overlay::new(base));
    for Edit { change, origin } in edits {
        let refusal = |cause| FrameRuleError(format!("{origin}: {cause}"));
        match change {
            Change::Fill { cells, block } => {
                let resolved = block.resolve(&lookup).map_err(refusal)?;
                for pos in cells.cells() {
                    world.set(pos, resolved, block.tile.clone());
                }
            }
            Change::Paste { corner, schematic } => {
                let pasted = schematic.paste(&mut world, *corner, names);
                pasted.map_err(|error| refusal(error.to_string()))?;
            }
        }
    }
    Ok(world)
}

fn is_modded(name: &str) -> bool {
    let Some((mod_id, name)) = name.split_once(':') else { return false };
    !mod_id.is_empty() && !name.is_empty() && mod_id != "minecraft"
}

impl NewBlock {
    fn new(name: impl Into<String>, tile: Option<Tile>) -> Self {
        Self { name: name.into(), tile }
    }

    fn covered_frame(sides: &str) -> Result<Self, FrameRuleError> {
        let mut tile = Tile::new("savedMultipart").with_part("rfmp_frame", 0);
        tile.covered = parse_sides(sides)?;
        Ok(Self::new(SpecialBlock::Multipart.name(), Some(tile)))
    }

    fn motor(face: Side, direction: Side) -> Result<Self, FrameRuleError> {
        let orientation = orientation_for(face, direction).ok_or_else(|| {
            FrameRuleError(format!(
                "a motor that faces {face} moves its load sideways, so not {direction}; \
                 `actuator:{face}` pushes straight ahead"
            ))
        })?;
        let tile = Tile::new("tile.mcframes.motor|0").with_orientation(orientation);
        Ok(Self::new(SpecialBlock::Motor.name(), Some(tile)))
    }

    /// The ProjectRed machine with this metadata.
    fn machine(meta: u16, face: &str) -> Result<Self, FrameRuleError> {
        let orientation = (parse_side(face)?.opposite() as u8) << 2;
        let tile = Tile::new(&format!("tile.projectred.expansion.machine2|{meta}"));
        let name = format!("{}m{meta}", SpecialBlock::Machine2.name());
        Ok(Self::new(name, Some(tile.with_orientation(orientation))))
    }

    /// Whether it ends in a side or a schematic's file name, as `braker:east` does. To take that for
    /// some mod's block would give a machine that silently does nothing.
    fn is_mistyped_keyword(&self) -> bool {
        let last_word = self.name.rsplit([':', ',']).next().unwrap_or_default().trim();
        parse_side(last_word).is_ok() || last_word.ends_with(".schematic")
    }

    fn resolve(&self, names: &NameLookup) -> Result<Block, String> {
        let pattern = names.typed_pattern(&self.name).map_err(|cause| {
            let (name, first_word) = (excerpt(&self.name), self.name.split(':').next());
            match nearest(first_word.unwrap_or_default(), KEYWORDS) {
                Some(word) => format!("there is no block `{name}`. Did you mean {word}?"),
                None if self.is_mistyped_keyword() => format!(
                    "there is no block `{name}`; a side or a file can only follow one of {}",
                    list(KEYWORDS.map(|word| format!("`{word}:`")))
                ),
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
            ["frame"] => Ok(Self::new(SpecialBlock::Frame.name(), None)),
            ["frame", sides] => Self::covered_frame(sides),
            ["frame", ..] => refuse("write the covered sides with commas, as in `frame:up,north`"),
            ["motor", face, direction] => Self::motor(parse_side(face)?, parse_side(direction)?),
            ["motor", ..] => refuse("write a motor's face and direction, as in `motor:up:east`"),
            ["actuator", face] => Self::machine(ACTUATOR_META, face),
            ["breaker", face] => Self::machine(BREAKER_META, face),
            ["diamond-breaker", face] => Self::machine(DIAMOND_BREAKER_META, face),
            [word @ ("actuator" | "breaker" | "diamond-breaker"), ..] => {
                refuse(&format!("write which way it faces, as in `{word}:up`"))
            }
            ["schematic", ..] => {
                refuse("write a schematic's file, as in `schematic:lift.schematic`")
            }
            _ => {
                if let Some((name, meta)) = text.rsplit_once(':')
                    && let Ok(meta) = meta.parse::<u16>()
                {
                    return refuse(&format!("write metadata as `{}m{meta}`", excerpt(name)));
                }
                Ok(Self::new(text, None))
            }
        }
    }
}
