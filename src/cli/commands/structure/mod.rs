//! `structure`.

mod answer;
mod map;
mod page;
mod plan;
mod recording;
mod report;
mod rows;
mod run;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;

use crate::chunk::{Block, BlockPos};
use crate::cli::output::Output;
use crate::cli::{Console, parse, source};
use crate::finding::Finding;
use crate::frame::{
    Blocks, Drive, FrameRule, LatchConfig, LightSurvey, Moment, Search, SearchError, Side,
    Solidity, StickRules, WorldBlocks, apply_edits, block_at, parse_side, tile_kinds,
};
use crate::store::{PathKind, identify};
use crate::support::disk::resolve;
use crate::world::{Dimension, Input, Selection};
use answer::{Resolved, StructureReport};
use plan::{Plan, PlanArgs, is_named_like_a_schematic};
use recording::Recording;

/// Nearly a day in the game. Only a machine that goes to and fro gets that far.
const MAX_STEPS: i64 = 100_000;

/// Show which blocks move with the one at X Y Z, whether a motor will run, and how far
#[derive(Debug, Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  chunkpkt structure 4 70 4 world --motor              Will this motor run, and if not, why?
  chunkpkt structure 4 70 4 --motor --set 8,71,5=air   Would it run if that block were mined?
  chunkpkt structure 4 70 4 --steps 99 --infer         How far does it get, and what breaks?
  chunkpkt structure 4 71 4 --why 5,72,4 --map         What drags that block along?
  chunkpkt structure 4 70 4 --steps 99 --html run.html  Watch it run, in three dimensions
  chunkpkt structure 0 70 0 --empty --plan lift.txt --steps 9   Try a design without a world"
)]
pub struct StructureArgs {
    /// The block's x, or its whole position as pasted from a crash report or the debug screen
    #[arg(allow_hyphen_values = true)]
    x: String,
    /// Its y
    #[arg(allow_hyphen_values = true)]
    y: Option<String>,
    /// Its z
    #[arg(allow_hyphen_values = true)]
    z: Option<String>,
    /// The world [default: CHUNKPKT_WORLD, or the world at or near this folder]
    path: Option<PathBuf>,
    /// The same as PATH
    #[arg(long, value_name = "PATH")]
    world: Option<PathBuf>,
    /// The dimension: 0, -1, nether, DIM7 or a folder's name [default: the overworld]
    #[arg(long, value_name = "ID|NAME")]
    dim: Option<String>,
    /// MCFrames.cfg, or its folder [default: the config folder beside the world]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Say what pulls this block in, or what keeps it out; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    why: Vec<BlockPos>,
    /// Draw the structure layer by layer
    #[arg(long)]
    map: bool,
    /// Write a web page that shows the machine in three dimensions, and plays its steps
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Keep this cell out of the structure; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    exclude: Vec<BlockPos>,
    /// Treat this kind of block as a frame; repeatable
    ///
    /// The value is NAME[mMETA][=SIDES[/SIDES]]. `woolm14=up,down` makes red wool a frame on two
    /// sides. With two lists, the first says where it grabs and the second where it can be
    /// grabbed, as in `wool=up/all`.
    #[arg(long = "frame", value_name = "NAME[=SIDES]")]
    frames: Vec<String>,
    /// Give up on a structure, or on edits, of more blocks than this
    #[arg(long, value_name = "N", default_value_t = Search::DEFAULT_MAX_BLOCKS)]
    max_blocks: usize,
    /// X Y Z is a motor or an actuator: say what it would do
    #[arg(long, help_heading = "Motors")]
    motor: bool,
    /// Fire the motor up to N times, and say how far the machine gets
    #[arg(long, value_name = "N", help_heading = "Motors")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_STEPS))]
    steps: Option<u32>,
    /// Fire this motor next; repeatable
    ///
    /// The motors take turns, and each is followed as the others carry it. Without --steps, each
    /// fires once.
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    #[arg(help_heading = "Motors")]
    then: Vec<BlockPos>,
    /// This modded block stops a move; repeatable
    #[arg(long, value_name = "NAME[mMETA]", help_heading = "Motors")]
    solid: Vec<String>,
    /// A move destroys this modded block; repeatable
    #[arg(long, value_name = "NAME[mMETA]", help_heading = "Motors")]
    soft: Vec<String>,
    /// Decide whether other modded blocks are solid from the light saved inside them
    #[arg(long, help_heading = "Motors")]
    infer: bool,
    /// Use no world: every cell is air until it is set
    #[arg(long, conflicts_with_all = ["dim", "infer"], help_heading = "What if")]
    empty: bool,
    /// Use no motor: push the structure at X Y Z down, up, north, south, west or east
    #[arg(long, value_name = "SIDE", value_parser = parse_side, conflicts_with = "motor")]
    #[arg(help_heading = "What if")]
    push: Option<Side>,
    #[command(flatten)]
    plan: PlanArgs,
}

impl StructureArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let (start, world) = self.start_and_world()?;
        let plan = self.plan.read(self.max_blocks)?;
        if self.empty {
            ensure!(world.is_none(), "--empty uses no world; leave out one of the two");
            return self.report(console, start, &plan, None, Vec::new());
        }
        let selection = Selection { dimension: self.dim.clone(), ..Selection::default() };
        let input = source::open(world.as_slice(), &selection)?;
        refuse_other_files(&input)?;
        console.keep_findings_for_error(input.findings());
        let missing_names = input.main_dimension()?.level().missing_names();
        let findings = missing_names.into_iter().chain(input.findings());
        self.report(console, start, &plan, Some(&input), findings.collect())
    }

    /// Without an `input`, the world is empty.
    fn report(
        &self,
        console: &Console,
        start: BlockPos,
        plan: &Plan,
        input: Option<&Input>,
        mut findings: Vec<Finding>,
    ) -> Result<ExitCode> {
        let dimension = input.map(Input::main_dimension).transpose()?;
        let config = LatchConfig::load(self.config.as_deref(), dimension)?;
        let page_file = self.create_page_file(console, input, plan, &config)?;
        let (saved, only_air) = (dimension.map(WorldBlocks::new), HashMap::<_, Block>::new());
        let base: &(dyn Blocks + Sync) = match &saved {
            Some(saved) => saved,
            None => &only_air,
        };
        let mut names = dimension.map(Dimension::block_names).unwrap_or_default();
        let edited = apply_edits(base, &plan.edits, &mut names, self.empty)?;
        if self.empty {
            names = config.assume_names(names);
        }
        let rules = self.add_own_rules(StickRules::new(names, &config))?;

        // Each look-up in an overlay costs a little, even if it is empty.
        let edits = if self.plan.is_given() { Some(&edited) } else { None };
        let blocks = edits.map_or(base, |edits| edits);
        let mut search =
            Search::new(blocks, &rules).exclude(self.exclude.clone()).max_blocks(self.max_blocks);
        let light = dimension.map(LightSurvey::new);
        if let Some(light) = &light {
            search = if self.infer { search.inferring(light) } else { search.with_evidence(light) };
        }
        let chunk_findings = || saved.as_ref().map(WorldBlocks::findings).unwrap_or_default();
        let mut why = Vec::new();
        let explain = &mut |moment: &Moment| {
            if moment.is_last {
                why = moment.search.explain(moment.structure, &self.why);
            }
        };
        let found = self.resolve(&search, start, explain).map_err(|error| {
            console.keep_findings_for_error(chunk_findings());
            if self.plan.is_given() && plan.edits.is_empty() {
                return anyhow!("{error}; the plan has no edits in it");
            }
            explain_error(error, &chunk_findings(), dimension)
        })?;
        let report = StructureReport {
            start,
            names: rules.names(),
            rules: &rules,
            blocks,
            dimension: dimension.map(Dimension::name),
            edits,
            config: &config,
            start_block: block_at(blocks, start),
            tile_entities: tile_kinds(found.structure().members(), blocks),
            why,
            with_map: self.map,
            found,
        };
        findings.extend_from_slice(rules.findings());
        findings.extend(report.found.findings());
        findings.extend(chunk_findings());
        // The light survey reads the machine's own chunks again, and would repeat their findings.
        let mut notes = light.as_ref().map(LightSurvey::findings).unwrap_or_default();
        notes.retain(|note| findings.iter().all(|finding| finding.code != note.code));
        let findings = console.present([findings, notes].concat());
        if let Some(file) = page_file {
            // The page reads the terrain around the machine too. It gets a run of its own, so that
            // damage there changes neither the findings nor the exit code.
            let mut recording = Recording::default();
            self.resolve(&search, start, &mut |moment| recording.add(moment))?;
            page::write(file, &report, &recording, &findings)?;
        }
        console.conclude(&report, findings)
    }

    /// The file of `--html`, which may replace none of the files that were read.
    fn create_page_file(
        &self,
        console: &Console,
        input: Option<&Input>,
        plan: &Plan,
        config: &LatchConfig,
    ) -> Result<Option<Output>> {
        let Some(path) = &self.html else { return Ok(None) };
        let mut read = plan.files.iter().map(PathBuf::as_path).chain(config.path());
        let same_file = read.find(|file| resolve(file) == resolve(path));
        console.create(path, input, same_file).map(Some)
    }

    /// A pasted position can be fewer than three words, and the world then comes earlier.
    fn start_and_world(&self) -> Result<(BlockPos, Option<PathBuf>)> {
        let words: Vec<_> =
            [Some(&*self.x), self.y.as_deref(), self.z.as_deref()].into_iter().flatten().collect();
        let (typed, mut path) = (words.join(" "), self.path.clone());
        let mut start = parse::block(&typed);
        if start.is_err()
            && path.is_none()
            && let Some((last, position)) = words.split_last()
            && let Ok(pos) = parse::block(&position.join(" "))
        {
            (start, path) = (Ok(pos), Some(last.into()));
        }
        let start = start.map_err(|cause| anyhow!("`{typed}` is no position: {cause}"))?;
        ensure!(
            path.is_none() || self.world.is_none(),
            "the world is given twice: after the position, and with --world"
        );
        Ok((start, path.or(self.world.clone())))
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

    /// Works out what was asked for, and shows each moment of it to `watch`.
    fn resolve<'a>(
        &self,
        search: &Search<'a>,
        start: BlockPos,
        watch: &mut dyn FnMut(&Moment),
    ) -> Result<Resolved<'a>, SearchError> {
        let drive = Drive { pos: start, push: self.push };
        let judges_fronts = self.infer || !self.solid.is_empty() || !self.soft.is_empty();
        if self.steps.is_some() || !self.then.is_empty() {
            let steps = self.steps.map_or(1 + self.then.len(), |steps| steps as usize);
            let run = search.run_and_watch(drive, &self.then, steps, watch)?;
            Ok(Resolved::Run { first: search.fire(drive)?, run: Box::new(run) })
        } else if self.motor || self.push.is_some() || judges_fronts {
            let attempt = search.fire(drive)?;
            watch(&Moment::single(search.without_motor(drive), &attempt.structure, Some(&attempt)));
            Ok(Resolved::Move(attempt))
        } else {
            let structure = search.structure(start)?;
            watch(&Moment::single(search.clone(), &structure, None));
            Ok(Resolved::Structure(structure))
        }
    }
}

/// Any file can be opened as a region, and one that is none would then read as nothing but air.
pub fn refuse_other_files(input: &Input) -> Result<()> {
    for path in input.paths() {
        let Ok((file, PathKind::Nbt | PathKind::Other)) = identify(path) else { continue };
        if is_named_like_a_schematic(path) {
            bail!(
                "{file} is a schematic, not a world. Paste it with `structure --set \
                 X,Y,Z=schematic:FILE`, into a world or with --empty"
            );
        }
        bail!("{file} is not a world or a region file; give the world's folder, or a zip of it");
    }
    Ok(())
}

/// Adds to a failed search what may be behind it.
fn explain_error(
    error: SearchError,
    chunk_findings: &[Finding],
    dimension: Option<&Dimension>,
) -> anyhow::Error {
    if let SearchError::TooManyBlocks(_) = error {
        anyhow!("{error}; --max-blocks raises it")
    } else if let Some(damage) = chunk_findings.iter().flat_map(|finding| &finding.places).next() {
        anyhow!("{error} ({damage})")
    } else if dimension.is_some_and(|dimension| !dimension.level().has_id_map) {
        anyhow!("{error}; this world has no block names, so no motor can be recognised")
    } else {
        error.into()
    }
}
