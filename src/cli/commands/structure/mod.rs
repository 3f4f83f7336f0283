//! `structure`.

mod answer;
mod map;
mod report;
mod rows;
mod run;
mod words;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::Args;

use crate::chunk::BlockPos;
use crate::cli::{Console, parse, source};
use crate::frame::{
    FrameRule, LatchConfig, LightSurvey, Search, SearchError, Solidity, StickRules, Why,
    WorldBlocks, block_at, tile_kinds,
};
use crate::world::Selection;
use answer::{Resolved, StructureReport};

/// Nearly a day in the game. Only a machine that goes to and fro gets that far.
const MAX_STEPS: i64 = 100_000;

/// Show which blocks move with the one at X Y Z, why, whether a motor will run, and how far
#[derive(Debug, Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  chunkpkt structure 4 70 4 --motor --world world    Will this motor run, and if not, why?
  chunkpkt structure 4 70 4 --steps 99 --infer       How far does it get, and what is wrecked?
  chunkpkt structure 4 70 4 --steps 9 --then 3,70,5  Walk an inchworm drive of two motors
  chunkpkt structure -33 3 -32 --map                 The structure, layer by layer
  chunkpkt structure 4 71 4 --why 5,72,4             What drags that block along?
  chunkpkt structure 4 71 4 --frame woolm14=up,down  Treat red wool as a frame on two sides"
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
    /// Fire up to N times, and say how far the machine gets; implies --motor
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_STEPS))]
    steps: Option<u32>,
    /// Fire this motor next, and follow it as it is carried; repeatable. Without --steps, each fires once
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    then: Vec<BlockPos>,
    /// This modded block stops a move; repeatable, and implies --motor
    #[arg(long, value_name = "NAME[mMETA]")]
    solid: Vec<String>,
    /// This modded block is destroyed by a move; repeatable, and implies --motor
    #[arg(long, value_name = "NAME[mMETA]")]
    soft: Vec<String>,
    /// Decide other modded blocks by the light that is saved inside them; implies --motor
    #[arg(long)]
    infer: bool,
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
    /// The latch config, or the folder of MCFrames.cfg and ForgeRelocation.cfg [default: config beside the world]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Keep this cell out of the structure; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    exclude: Vec<BlockPos>,
    /// Treat this block as a frame, on all sides or those listed; `up/all` sticks out on one and in on all; repeatable
    #[arg(long = "frame", value_name = "NAME[mMETA][=SIDES[/SIDES]]")]
    frames: Vec<String>,
    /// Give up on a structure of more blocks than this
    #[arg(long, value_name = "N", default_value_t = Search::DEFAULT_MAX_BLOCKS)]
    max_blocks: usize,
}

impl StructureArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let start = self.start()?;
        let input = source::open(
            self.world.as_slice(),
            &Selection { dimension: self.dim.clone(), ..Selection::default() },
        )?;
        console.keep_clues(input.findings());
        let dimension = input.main_dimension()?;
        let config = LatchConfig::load(self.config.as_deref(), Some(dimension))?;
        let level = dimension.level();
        let mut findings =
            Vec::from_iter(level.missing_names().into_iter().chain(input.findings()));
        let rules = self.add_own_rules(StickRules::new(level.block_names().clone(), &config))?;

        let (blocks, light) = (WorldBlocks::new(dimension), LightSurvey::new(dimension));
        let search =
            Search::new(&blocks, &rules).exclude(self.exclude.clone()).max_blocks(self.max_blocks);
        let search =
            if self.infer { search.inferring(&light) } else { search.with_evidence(&light) };
        let (found, why) = self.resolve(search, start).map_err(|error| {
            console.keep_clues(blocks.findings());
            match (&error, blocks.findings().iter().flat_map(|finding| &finding.places).next()) {
                (SearchError::TooManyBlocks(_), _) => anyhow!("{error}; --max-blocks raises it"),
                (_, Some(damage)) => anyhow!("{error} ({damage})"),
                (_, None) if !level.has_id_map => {
                    anyhow!("{error}; this world has no block names, so no motor can be recognised")
                }
                (_, None) => error.into(),
            }
        })?;
        let report = StructureReport {
            start,
            names: rules.names(),
            dimension: dimension.name(),
            config: &config,
            start_block: block_at(&blocks, start),
            tile_entities: tile_kinds(found.structure().members(), &blocks),
            why,
            with_map: self.map,
            found,
        };
        findings.extend(
            [rules.findings().to_vec(), report.found.findings(), blocks.findings()].concat(),
        );
        // The survey reads the machine's own chunks again.
        let mut notes = light.findings();
        notes.retain(|note| findings.iter().all(|finding| finding.code != note.code));
        console.finish(&report, [findings, notes].concat())
    }

    fn start(&self) -> Result<BlockPos> {
        let words = [Some(&*self.x), self.y.as_deref(), self.z.as_deref()];
        let typed = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        parse::block(&typed).map_err(|cause| anyhow!("`{typed}` is no position: {cause}"))
    }

    fn add_own_rules(&self, mut rules: StickRules) -> Result<StickRules> {
        for text in &self.frames {
            let rule = FrameRule::parse(text, rules.names());
            rules.add_interaction(rule.with_context(|| format!("--frame {text}"))?);
        }
        for (blocks, solidity) in [(&self.solid, Solidity::Solid), (&self.soft, Solidity::Soft)] {
            for text in blocks {
                rules.declare(text, solidity).with_context(|| format!("--{solidity} {text}"))?;
            }
        }
        Ok(rules)
    }

    fn resolve<'a>(
        &self,
        search: Search<'a>,
        start: BlockPos,
    ) -> Result<(Resolved<'a>, Vec<Why>), SearchError> {
        if self.steps.is_some() || !self.then.is_empty() {
            let steps = self.steps.map_or(1 + self.then.len(), |steps| steps as usize);
            let mut run = search.run_and_explain(start, &self.then, steps, &self.why)?;
            let why = std::mem::take(&mut run.why);
            Ok((Resolved::Run { first: search.motor(start)?, run: Box::new(run) }, why))
        } else if self.motor || self.infer || !self.solid.is_empty() || !self.soft.is_empty() {
            let attempt = search.motor(start)?;
            let why = search.exclude([start]).explain(&attempt.structure, &self.why);
            Ok((Resolved::Move(attempt), why))
        } else {
            let structure = search.structure(start)?;
            let why = search.explain(&structure, &self.why);
            Ok((Resolved::Structure(structure), why))
        }
    }
}
