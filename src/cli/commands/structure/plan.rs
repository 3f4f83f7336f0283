//! `--set` and `--plan`: the blocks to place or remove before anything is searched.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::chunk::BlockPos;
use crate::cli::parse;
use crate::frame::{Edit, NewBlock, Schematic, SchematicError};
use crate::support::text;
use crate::support::words::{Grouped, excerpt};

/// Three in a pasted position, as in `x=1, y=2, z=3`, and the one after it.
const MOST_EQUALS_SIGNS: usize = 4;

#[derive(Args)]
#[command(next_help_heading = "What if")]
struct PlanOptions {
    /// Place or remove blocks first, in memory only; repeatable
    ///
    /// PLACE is X,Y,Z, or the box X,Y,Z..X,Y,Z. BLOCK is `air`, NAME[mMETA], `frame`,
    /// `frame:SIDES` (a frame with covers on those sides), `motor:FACE:DIRECTION`,
    /// `actuator:FACE`, `breaker:FACE`, `diamond-breaker:FACE`, or `schematic:FILE`, which is
    /// pasted with its lowest corner at X,Y,Z.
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
        let mut plan = Plan { edits: Vec::new(), files: Vec::new(), cell_count: 0, max_cells };
        for source in &self.0 {
            match source {
                EditSource::Set(text) => plan.add(text, &format!("--set {text}"), Path::new(""))?,
                EditSource::File(path) => plan.add_file(path)?,
            }
        }
        Ok(plan)
    }
}

/// The edits, in order.
pub struct Plan {
    pub edits: Vec<Edit>,
    /// The plans and schematics that were read.
    pub files: Vec<PathBuf>,
    cell_count: u128,
    max_cells: usize,
}

impl Plan {
    fn add_file(&mut self, path: &Path) -> Result<()> {
        ensure!(
            !is_named_like_a_schematic(path),
            "{0} is a schematic, not a plan; paste it with `--set X,Y,Z=schematic:{0}`",
            path.display()
        );
        self.files.push(path.to_owned());
        let folder = path.parent().unwrap_or(Path::new(""));
        for (number, line) in (1..).zip(text::read(path, text::open(path)?)?.lines()) {
            let edit = without_comment(line).trim();
            if !edit.is_empty() {
                self.add(edit, &format!("{}:{number}", path.display()), folder)?;
            }
        }
        Ok(())
    }

    /// A schematic's path is relative to `folder`.
    fn add(&mut self, text: &str, origin: &str, folder: &Path) -> Result<()> {
        let edit = match split_schematic(text) {
            Some((place, file)) => self.read_schematic(place, &folder.join(file), origin),
            None => parse_fill(text, origin),
        };
        let edit = edit.map_err(|cause| anyhow!("{origin}: {cause}"))?;
        self.cell_count += edit.cell_count();
        ensure!(
            self.cell_count <= self.max_cells as u128,
            "{origin}: the edits up to here fill {} cells, more than the limit of {}; \
             --max-blocks raises it",
            Grouped(self.cell_count),
            Grouped(self.max_cells)
        );
        self.edits.push(edit);
        Ok(())
    }

    fn read_schematic(&mut self, place: &str, path: &Path, origin: &str) -> Result<Edit> {
        ensure!(!place.contains(".."), "a schematic has its own size; give only its lowest corner");
        let (corner, name) = (parse_corner(place)?, path.display());
        let schematic = match Schematic::read(text::open(path)?, self.max_cells) {
            Ok(schematic) => schematic,
            Err(error @ SchematicError::TooLarge(_)) => {
                bail!("{name}: {error}; --max-blocks raises it")
            }
            Err(error) => bail!("{name}: {error}"),
        };
        self.files.push(path.to_owned());
        Ok(Edit::paste(corner, schematic, &format!("{origin}: {name}")))
    }
}

pub fn is_named_like_a_schematic(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["schematic", "schemplus", "schem", "litematic"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// A `#` between double quotes is part of a file's name.
fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let comment = line.find(|character| {
        is_quoted ^= character == '"';
        character == '#' && !is_quoted
    });
    &line[..comment.unwrap_or(line.len())]
}

/// The two halves of `PLACE=schematic:FILE`. The file's name may hold `=`, and be in double quotes.
fn split_schematic(text: &str) -> Option<(&str, &str)> {
    text.match_indices('=').take(MOST_EQUALS_SIGNS).find_map(|(at, _)| {
        let (word, file) = text[at + 1..].split_once(':')?;
        let file = file.trim().trim_matches('"');
        let is_schematic = word.trim().eq_ignore_ascii_case("schematic") && !file.is_empty();
        if is_schematic { Some((&text[..at], file)) } else { None }
    })
}

/// `PLACE=BLOCK`. A pasted position may hold `=` too, as in `x=1, y=2, z=3`.
fn parse_fill(text: &str, origin: &str) -> Result<Edit> {
    let Some((place, block)) = text.rsplit_once('=') else {
        bail!("expected PLACE=BLOCK, such as `0,70,0=frame`, not `{}`", excerpt(text));
    };
    let (a, b) = place.split_once("..").unwrap_or((place, place));
    Ok(Edit::fill(parse_corner(a)?, parse_corner(b)?, block.parse::<NewBlock>()?, origin)?)
}

fn parse_corner(text: &str) -> Result<BlockPos> {
    let text = text.trim();
    parse::block(text).map_err(|cause| anyhow!("`{}` is no position: {cause}", excerpt(text)))
}
