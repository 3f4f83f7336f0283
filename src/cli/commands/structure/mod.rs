//! `structure`.

mod map;
mod report;
mod rows;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::Args;

use crate::chunk::BlockPos;
use crate::cli::{Console, parse, source};
use crate::frame::{FrameRule, LatchConfig, Search, SearchError, StickRules, WorldBlocks};
use crate::world::Selection;
use report::{Resolved, StructureReport};

/// Show which blocks move with the one at X Y Z, why, and whether a motor will run
#[derive(Debug, Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  chunkpkt structure 4 70 4 --motor --world world   Will this motor run, and if not, why?
  chunkpkt structure -33 3 -32 --map                The structure, layer by layer
  chunkpkt structure 4 71 4 --why 5,72,4            What drags that block along?
  chunkpkt structure 4 71 4 --frame woolm14=up,down Treat red wool as a frame on two sides"
)]
pub struct StructureArgs {
    /// The block's x; or its whole position, as pasted from a crash report or the debug screen
    #[arg(allow_hyphen_values = true)]
    x: String,
    /// Its y
    #[arg(allow_hyphen_values = true)]
    y: Option<String>,
    /// Its z
    #[arg(allow_hyphen_values = true)]
    z: Option<String>,
    /// X Y Z is a motor or an actuator: say what it would do
    #[arg(long)]
    motor: bool,
    /// Say what pulls this block in, or what keeps it out; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    why: Vec<BlockPos>,
    /// Draw the structure layer by layer
    #[arg(long)]
    map: bool,
    /// The world [default: CHUNKPKT_WORLD, or the world at or near this folder]
    #[arg(long, value_name = "PATH")]
    world: Option<PathBuf>,
    /// The dimension: 0, -1, nether, DIM7 or a folder's name [default: the overworld]
    #[arg(long, value_name = "ID|NAME")]
    dim: Option<String>,
    /// The latch config, or its folder [default: config/MCFrames.cfg beside the world]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Keep this cell out of the structure; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    exclude: Vec<BlockPos>,
    /// Treat this block as a frame, on all sides or those listed; repeatable
    #[arg(long = "frame", value_name = "NAME[mMETA][=SIDE,...]")]
    frames: Vec<String>,
    /// Give up on a structure of more blocks than this
    #[arg(long, value_name = "N", default_value_t = Search::DEFAULT_MAX_BLOCKS)]
    max_blocks: usize,
}

impl StructureArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let typed =
            [Some(self.x), self.y, self.z].into_iter().flatten().collect::<Vec<_>>().join(" ");
        let start =
            parse::block(&typed).map_err(|cause| anyhow!("`{typed}` is no position: {cause}"))?;
        let input = source::open(
            self.world.as_slice(),
            &Selection { dimension: self.dim.clone(), ..Selection::default() },
        )?;
        let dimension = input.main_dimension()?;
        let config = LatchConfig::load(self.config.as_deref(), Some(dimension))?;
        let level = dimension.level();
        let mut findings =
            Vec::from_iter(level.missing_names().into_iter().chain(input.findings()));
        let mut rules = StickRules::new(level.names, &config);
        for text in &self.frames {
            rules.add_interaction(
                FrameRule::parse(text, rules.names()).with_context(|| format!("--frame {text}"))?,
            );
        }

        let blocks = WorldBlocks::new(dimension);
        let search = Search::new(&blocks, &rules).exclude(self.exclude).max_blocks(self.max_blocks);
        let found = if self.motor {
            search.motor(start).map(Resolved::Move)
        } else {
            search.structure(start).map(Resolved::Structure)
        };
        let found = found.map_err(|error| {
            match (&error, blocks.findings().iter().flat_map(|finding| &finding.places).next()) {
                (SearchError::TooManyBlocks(_), _) => anyhow!("{error}; --max-blocks raises it"),
                (_, Some(damage)) => anyhow!("{error} ({damage})"),
                (_, None) if !level.has_id_map => {
                    anyhow!("{error}; this world has no block names, so no motor can be recognised")
                }
                (_, None) => error.into(),
            }
        })?;

        let search = search.exclude(self.motor.then_some(start));
        let why = self.why.iter().map(|&pos| search.why(found.structure(), pos)).collect();
        let report = StructureReport::new(dimension, &config, &rules, &blocks, start, found)
            .with(why, self.map);
        findings.extend(
            [rules.findings().to_vec(), report.found.structure().findings(), blocks.findings()]
                .concat(),
        );
        console.finish(&report, findings)
    }
}
