//! `find`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::chunk::BlockPos;
use crate::cli::picks::Picks;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::cli::source::ChunkArgs;
use crate::cli::{Console, parse};
use crate::finding::Finding;
use crate::jobs::find::{Kind, Listener, Match, Query, Total, Totals, find, motors};
use crate::support::words::{Grouped, count, excerpt, list};

const DEFAULT_LIMIT: usize = 100;
const SHOWN_MATCHES: usize = 10;
const SHOWN_NAMES: usize = 20;
/// More matches than this are not kept: the world is searched again as they are printed.
const KEPT_MATCHES: usize = 10_000;

/// Find blocks, tile entities, entities, items, players or motors
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt find block 'gregtech:*' world         Where is every block of this mod?
  chunkpkt find tile '*loader*' world            Where is that chunk loader?
  chunkpkt find item diamond_block world         Who has it, in chests, bags and pockets?
  chunkpkt find block '*' backup.zip             How many of each block are there?
  chunkpkt find motor world                      Every frame motor, and whether it would run

Finding nothing is an answer: the exit code is 0.")]
pub struct FindArgs {
    /// What to look for
    #[arg(value_enum)]
    kind: What,
    /// A name, a number, or a glob in quotes; case does not matter. `motor` takes none
    pattern: Option<String>,
    /// Worlds, dimensions, region files or zips of them [default: as for `audit`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only blocks with this metadata, or items with this damage value
    #[arg(long, value_name = "N")]
    meta: Option<u16>,
    /// How many places to list [default: 10 in a table, else 100]
    #[arg(long, value_name = "N|all", value_parser = parse::limit)]
    limit: Option<usize>,
    /// Write the chunks that match as an MCA Selector selection
    #[arg(long, value_name = "FILE")]
    selection: Option<PathBuf>,
    /// For `motor`: the latch config, or its folder [default: config beside the world]
    #[arg(long, value_name = "PATH")]
    config: Option<PathBuf>,
    #[command(flatten)]
    chunks: ChunkArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum What {
    /// By name or number
    Block,
    /// Tile entities, by id
    Tile,
    /// By id
    Entity,
    /// Stacks at any depth of a tile entity, an entity or a player
    Item,
    /// By name or UUID
    Player,
    /// Every frame motor and actuator, with its verdict
    Motor,
}

impl What {
    /// With its name in a sentence. A motor is found by no pattern.
    fn kind(self) -> (Option<Kind>, &'static str) {
        match self {
            Self::Block => (Some(Kind::Block), "block"),
            Self::Tile => (Some(Kind::Tile), "tile entity"),
            Self::Entity => (Some(Kind::Entity), "entity"),
            Self::Item => (Some(Kind::Item), "stack"),
            Self::Player => (Some(Kind::Player), "player"),
            Self::Motor => (None, "motor"),
        }
    }
}

impl FindArgs {
    pub fn run(mut self, console: &Console) -> Result<ExitCode> {
        let query = self.query()?;
        let input = self.chunks.open(&self.paths)?;
        let output = self.selection.as_deref().map(|path| console.create(path, Some(&input), None));
        let mut picks = output.transpose()?.map(Picks::new);
        let search = |listener: Listener| match &query {
            Some(query) => Ok(find(&input, &console.workers, query, listener)),
            None => motors(&input, &console.workers, self.config.as_deref(), listener),
        };

        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let mut kept = Vec::new();
        let mut totals = search(Listener {
            wanted: limit.min(KEPT_MATCHES),
            on_match: &mut |found| kept.push(found),
            on_chunk: &mut |dimension, pos| {
                picks.iter_mut().for_each(|picks| picks.add(dimension, pos))
            },
        })?;
        let findings = std::mem::take(&mut totals.findings);
        let is_all_kept = limit <= KEPT_MATCHES || totals.count <= KEPT_MATCHES as u64;
        let list = |on_match: &mut dyn FnMut(Match)| {
            if is_all_kept {
                kept.iter().cloned().for_each(on_match);
            } else {
                // What could go wrong, the first search has reported.
                drop(search(Listener { wanted: limit, on_match, on_chunk: &mut |_, _| () }));
            }
        };
        let report =
            FindReport { totals, matches: Matches(&list), args: &self, query: query.as_ref() };
        if report.totals.coverage.is_unreadable() && report.totals.players == 0 {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        let status = console.finish(&report, findings)?;
        picks.map(|picks| picks.commit(&input, console)).transpose()?;
        Ok(status)
    }

    /// `None` for motors, where what looked like a pattern is the first path.
    fn query(&mut self) -> Result<Option<Query>> {
        ensure!(
            self.meta.is_none() || matches!(self.kind, What::Block | What::Item),
            "--meta is for blocks and items"
        );
        let Some(kind) = self.kind.kind().0 else {
            self.paths.splice(..0, self.pattern.take().map(PathBuf::from));
            return Ok(None);
        };
        ensure!(self.config.is_none(), "--config is for motors");
        let text = self.pattern.as_deref().context("give a name to look for, or '*' for all")?;
        if self.paths.is_empty() && text.contains('/') && Path::new(text).exists() {
            bail!("{text} is a path; put a name before it, or '*' in quotes for all");
        }
        Ok(Some(Query {
            kind,
            pattern: text.parse().with_context(|| format!("the pattern {text}"))?,
            meta: self.meta,
        }))
    }
}

type EachMatch<'a> = &'a mut dyn FnMut(Match);

/// Shows each match in turn, which may mean searching for it.
struct Matches<'a>(&'a dyn Fn(EachMatch));

impl Serialize for Matches<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut list, mut outcome) = (serializer.serialize_seq(None)?, Ok(()));
        self.0(&mut |found| {
            if outcome.is_ok() {
                outcome = list.serialize_element(&found);
            }
        });
        outcome.and_then(|()| list.end())
    }
}

#[derive(Serialize)]
struct FindReport<'a> {
    #[serde(flatten)]
    totals: Totals,
    matches: Matches<'a>,
    #[serde(skip)]
    args: &'a FindArgs,
    #[serde(skip)]
    query: Option<&'a Query>,
}

impl FindReport<'_> {
    fn sentence(&self) -> String {
        let Totals { count: number, chunks, players, suggestion, summary, .. } = &self.totals;
        let searched = match self.args.kind {
            What::Player => count(players, "player"),
            What::Item => format!("{} and {}", count(chunks, "chunk"), count(players, "player")),
            _ => count(chunks, "chunk"),
        };
        let noun = self.args.kind.kind().1;
        let like =
            self.query.map_or(String::new(), |query| format!(" like {}", query.pattern.text()));
        match (number, suggestion) {
            _ if self.args.kind == What::Player && *players == 0 => {
                "No player's file could be found and read.".into()
            }
            (1.., _) if self.args.kind == What::Player => {
                format!("Found {} of {searched}.", Grouped(number))
            }
            (0, Some(name)) => format!(
                "Found no {noun}{like} in {searched}, and no such name. Did you mean {name}?"
            ),
            (0, None) => format!("Found no {noun}{like} in {searched}."),
            _ if summary.len() > 1 => format!(
                "Found {} of {} in {searched}.",
                count(number, noun),
                count(summary.len(), "name")
            ),
            _ => format!("Found {} in {searched}.", count(number, noun)),
        }
    }

    fn totals_table(&self, totals: &[Total], noun: &'static str) -> Table {
        let sum = |totals: &[Total], name: &str| {
            let items = totals.iter().filter_map(|total| total.items).fold(0, i64::saturating_add);
            row![
                Grouped(totals.iter().map(|total| total.count).sum::<u64>()),
                Grouped(items),
                excerpt(name)
            ]
        };
        let table = Table::folded(
            &[if self.args.kind == What::Item { ">stacks" } else { ">count" }, ">items", noun],
            totals,
            SHOWN_NAMES.max(self.args.limit.unwrap_or(0)),
            |total| sum(std::slice::from_ref(total), &total.name),
            |rest| sum(rest, &count(rest.len(), &format!("other {noun}"))),
        );
        if self.args.kind == What::Item { table } else { table.without_column(">items") }
    }
}

/// What a match has besides its name and its place.
fn particulars(found: &Match) -> String {
    match found {
        Match { items: Some(items), holder: Some(holder), meta: Some(0), .. } => {
            format!("{items} in {holder}")
        }
        Match { items: Some(items), holder: Some(holder), meta: Some(meta), .. } => {
            format!("{items} with damage {meta} in {holder}")
        }
        Match { uuid: Some(uuid), .. } => uuid.clone(),
        Match { direction, verdict, problem, .. } => {
            let words = [
                verdict.map(|verdict| verdict.to_string()),
                direction.map(|side| format!("drives {side}")),
                problem.clone(),
            ];
            list(words.into_iter().flatten())
        }
    }
}

impl Report for FindReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let Totals { count: total, summary, mods, .. } = &self.totals;
        page.paragraph(self.sentence());
        if *total == 0 {
            return;
        }
        if self.args.kind != What::Player {
            page.table(self.totals_table(summary, "name"));
        }
        if mods.len() > 1 {
            page.table(self.totals_table(mods, "mod"));
        }
        let most = self.args.limit.unwrap_or(if self.query.is_some() {
            SHOWN_MATCHES
        } else {
            DEFAULT_LIMIT
        });
        let mut rows = Vec::new();
        let mut flush = |rows: &mut Vec<_>| {
            page.table(Table::new(&["dimension", "go there", "name", ""], rows.drain(..)))
        };
        let mut shown = 0;
        self.matches.0(&mut |found| {
            if shown < most {
                shown += 1;
                rows.push(row![
                    found.dimension,
                    format!("/tp {}", found.pos),
                    excerpt(&found.name),
                    particulars(&found)
                ]);
            }
            // A table is aligned as a whole, so a long list is many tables.
            if rows.len() == 1000 {
                flush(&mut rows);
            }
        });
        if !rows.is_empty() {
            flush(&mut rows);
        }
        if let hidden @ 1.. = total.saturating_sub(shown as u64) {
            page.line(format_args!("And {} more; `--limit all` lists them.", Grouped(hidden)));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table("dimension,x,y,z,name,meta,items,holder,uuid,direction,verdict", []);
        self.matches.0(&mut |found| {
            let Match {
                dimension,
                pos: BlockPos { x, y, z },
                name,
                meta,
                items,
                holder,
                uuid,
                direction,
                verdict,
                ..
            } = found;
            let particulars = [
                or_blank(meta),
                or_blank(items),
                or_blank(holder),
                or_blank(uuid),
                or_blank(direction),
                or_blank(verdict),
            ];
            csv.row([row![dimension, x, y, z, name], particulars.into()].concat());
        });
    }

    fn csv_aside(&self, page: &mut Page) {
        page.paragraph(self.sentence());
        if self.args.limit.is_none() && self.totals.count > DEFAULT_LIMIT as u64 {
            page.line("These are the first 100; `--limit all` lists them all.");
        }
    }
}
