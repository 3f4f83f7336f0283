//! `--set` and `--plan`: the blocks to place or remove before anything is searched.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::cli::parse;
use crate::frame::{Edit, NewBlock};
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
    pub fn read(&self, max_cells: usize) -> Result<Vec<Edit>> {
        let (mut edits, mut cell_count) = (Vec::new(), 0);
        let mut add = |text: &str, origin: String| {
            let edit = parse_edit(text, &origin).map_err(|cause| anyhow!("{origin}: {cause}"))?;
            cell_count += edit.cell_count();
            ensure!(
                cell_count <= max_cells as u128,
                "{origin}: the edits up to here fill {} cells, more than the limit of {}; \
                 --max-blocks raises it",
                Grouped(cell_count),
                Grouped(max_cells)
            );
            edits.push(edit);
            Ok(())
        };
        for source in &self.0 {
            match source {
                EditSource::Set(text) => add(text, format!("--set {text}"))?,
                EditSource::File(path) => {
                    for (number, line) in (1..).zip(text::read(path, text::open(path)?)?.lines()) {
                        let edit = line.split_once('#').map_or(line, |(edit, _)| edit).trim();
                        if !edit.is_empty() {
                            add(edit, format!("{}:{number}", path.display()))?;
                        }
                    }
                }
            }
        }
        Ok(edits)
    }
}

/// `PLACE=BLOCK`. A pasted position may hold `=` too, as in `x=1, y=2, z=3`.
fn parse_edit(text: &str, origin: &str) -> Result<Edit> {
    let Some((place, block)) = text.rsplit_once('=') else {
        bail!("expected PLACE=BLOCK, such as `0,70,0=frame`, not `{}`", excerpt(text));
    };
    let corner = |text: &str| {
        let refusal = |cause| anyhow!("`{}` is no position: {cause}", excerpt(text.trim()));
        parse::block(text.trim()).map_err(refusal)
    };
    let (a, b) = place.split_once("..").unwrap_or((place, place));
    Ok(Edit::new(corner(a)?, corner(b)?, block.parse::<NewBlock>()?, origin)?)
}
