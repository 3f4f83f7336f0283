//! `--set` and `--plan`: the blocks to place or remove before anything is searched.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::chunk::BlockNames;
use crate::cli::parse;
use crate::frame::{Blocks, Edit, NewBlock, Overlay, apply_edits};
use crate::support::text;
use crate::support::words::{Grouped, excerpt};

#[derive(Args)]
#[command(next_help_heading = "What if")]
struct PlanOptions {
    /// Place or remove blocks first, in memory only; repeatable
    ///
    /// PLACE is X,Y,Z, or the box X,Y,Z..X,Y,Z. BLOCK is `air`, NAME[mMETA], `frame`,
    /// `frame:SIDES` (a frame with covers on those sides), `motor:FACE:DIRECTION` or
    /// `actuator:FACE`.
    #[arg(long, value_name = "PLACE=BLOCK", allow_hyphen_values = true)]
    set: Vec<String>,
    /// Read such edits from a file, one on each line; repeatable
    #[arg(long, value_name = "FILE")]
    plan: Vec<PathBuf>,
}

/// Both options in the order in which they were typed, since a later edit replaces an earlier one.
#[derive(Debug)]
pub struct PlanArgs(Vec<EditSource>);

#[derive(Debug)]
enum EditSource {
    Set(String),
    File(PathBuf),
}

impl FromArgMatches for PlanArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let PlanOptions { set, plan } = PlanOptions::from_arg_matches(matches)?;
        let positions = |option| matches.indices_of(option).into_iter().flatten();
        let mut sources =
            Vec::from_iter(positions("set").zip(set.into_iter().map(EditSource::Set)));
        sources.extend(positions("plan").zip(plan.into_iter().map(EditSource::File)));
        sources.sort_by_key(|(position, _)| *position);
        Ok(Self(sources.into_iter().map(|(_, source)| source).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for PlanArgs {
    fn augment_args(command: Command) -> Command {
        PlanOptions::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        PlanOptions::augment_args_for_update(command)
    }
}

impl PlanArgs {
    pub fn is_given(&self) -> bool {
        !self.0.is_empty()
    }

    /// Refuses edits of more than `max_cells` in all, before any box is filled.
    pub fn read(&self, max_cells: usize) -> Result<Plan> {
        let mut plan = Plan { edits: Vec::new(), origins: Vec::new(), cell_count: 0, max_cells };
        for source in &self.0 {
            match source {
                EditSource::Set(text) => plan.add(text, format!("--set {text}"))?,
                EditSource::File(path) => plan.add_file(path)?,
            }
        }
        Ok(plan)
    }
}

pub struct Plan {
    edits: Vec<Edit>,
    /// For each edit, the option or the line that it came from.
    origins: Vec<String>,
    cell_count: u128,
    max_cells: usize,
}

impl Plan {
    /// See [`apply_edits`].
    pub fn apply<'a>(
        &self,
        base: &'a (dyn Blocks + Sync),
        names: &mut BlockNames,
        accepts_any_mod: bool,
    ) -> Result<Overlay<'a>> {
        apply_edits(base, &self.edits, names, accepts_any_mod)
            .map_err(|error| anyhow!("{}: {error}", self.origins[error.index]))
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        for (number, line) in (1..).zip(text::read(path, text::open(path)?)?.lines()) {
            let edit = line.split_once('#').map_or(line, |(edit, _comment)| edit).trim();
            if !edit.is_empty() {
                self.add(edit, format!("{}:{number}", path.display()))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, text: &str, origin: String) -> Result<()> {
        let edit = parse_edit(text).map_err(|cause| anyhow!("{origin}: {cause}"))?;
        self.cell_count += edit.cell_count();
        ensure!(
            self.cell_count <= self.max_cells as u128,
            "{origin}: the edits up to here fill {} cells, more than the limit of {}; \
             --max-blocks raises it",
            Grouped(self.cell_count),
            Grouped(self.max_cells)
        );
        self.edits.push(edit);
        self.origins.push(origin);
        Ok(())
    }
}

/// `PLACE=BLOCK`. A pasted position may hold `=` too, as in `x=1, y=2, z=3`.
fn parse_edit(text: &str) -> Result<Edit> {
    let Some((place, block)) = text.rsplit_once('=') else {
        let text = excerpt(text);
        return Err(anyhow!("expected PLACE=BLOCK, such as `0,70,0=frame`, not `{text}`"));
    };
    let corner = |text: &str| {
        let refusal = |cause| anyhow!("`{}` is no position: {cause}", excerpt(text.trim()));
        parse::block(text.trim()).map_err(refusal)
    };
    let (a, b) = place.split_once("..").unwrap_or((place, place));
    Ok(Edit::new(corner(a)?, corner(b)?, block.parse::<NewBlock>()?)?)
}
