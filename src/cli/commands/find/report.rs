//! The report of a search: its totals, then its matches, which may be printed as they are found.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::chunk::{Amount, item_label};
use crate::cli::render::json::OneLine;
use crate::cli::render::ranking::NOT_SAFE;
use crate::cli::render::units::{or_blank, plain_amount};
use crate::cli::render::{Columns, Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::jobs::find::{Holder, ItemTotals, Kind, Match, Query, Record, Sum, Total, Totals};
use crate::jobs::ranking::teleport::{Teleport, TeleportCheck};
use crate::support::Workers;
use crate::support::words::{Grouped, count, excerpt, list};
use crate::world::Input;

pub const DEFAULT_LIMIT: usize = 100;
pub const SHOWN_MATCHES: usize = 10;
const SHOWN_NAMES: usize = 20;
/// A table is aligned as a whole, so a longer list is printed as several.
pub const ROWS_PER_TABLE: usize = 1000;

/// Breaks when it can take no more, as when the reader of a pipe has gone.
pub type EachMatch<'a> = &'a mut dyn FnMut(Match) -> ControlFlow<()>;

/// Passes on each match in turn, which may mean searching for it.
pub struct Matches<'a>(pub &'a dyn Fn(EachMatch));

impl Serialize for Matches<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut list, mut outcome) = (serializer.serialize_seq(None)?, Ok(()));
        self.0(&mut |found| {
            outcome = list.serialize_element(&OneLine(found));
            stop_if(outcome.is_err())
        });
        outcome.and_then(|()| list.end())
    }
}

fn stop_if(is_done: bool) -> ControlFlow<()> {
    if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

#[derive(Serialize)]
pub struct FindReport<'a> {
    #[serde(flatten)]
    pub totals: Totals,
    pub matches: Matches<'a>,
    /// The same matches, unless there are too many to keep.
    #[serde(skip)]
    pub kept: Option<&'a [Match]>,
    #[serde(skip)]
    pub query: &'a Query,
    #[serde(skip)]
    pub limit: Option<usize>,
    #[serde(skip)]
    pub input: &'a Input,
    #[serde(skip)]
    pub workers: &'a Workers,
}

impl FindReport<'_> {
    fn sentence(&self) -> String {
        let Totals { count: number, chunks, players, suggestion, summary, .. } = &self.totals;
        let kind = self.query.kind;
        let noun = match kind {
            Kind::Block => "block",
            Kind::Tile => "tile entity",
            Kind::Entity => "entity",
            Kind::Item => "stack",
            Kind::Player => "player",
            Kind::Motor => "motor",
            Kind::Ticket => "chunk-loader ticket",
            Kind::Unvisited => "unvisited chunk",
        };
        let (chunks, players) = (count(chunks, "chunk"), count(players, "player"));
        let searched = match kind {
            Kind::Player => format!(" in {players}"),
            Kind::Item => match self.totals.of_items.as_ref().map_or(0, |items| items.files) {
                0 => format!(" in {chunks} and {players}"),
                files => format!(" in {chunks}, {players} and {}", count(files, "other file")),
            },
            Kind::Ticket => String::new(),
            _ => format!(" in {chunks}"),
        };
        if kind == Kind::Player && self.totals.players == 0 {
            "No player's file could be found and read.".into()
        } else if *number == 0 {
            let like = match self.query.pattern.text() {
                "*" => String::new(),
                text => format!(" like {text}"),
            };
            let ending = suggestion
                .as_ref()
                .map_or(".".into(), |name| format!(", and no such name. Did you mean {name}?"));
            format!("Found no {noun}{like}{searched}{ending}")
        } else if kind == Kind::Player {
            format!("Found {} of {players}.", Grouped(number))
        } else if summary.len() > 1 {
            let names = count(summary.len(), self.name_heading());
            format!("Found {} of {names}{searched}.", count(number, noun))
        } else {
            format!("Found {}{searched}.", count(number, noun))
        }
    }

    fn name_heading(&self) -> &'static str {
        if self.query.kind == Kind::Ticket { "mod" } else { "name" }
    }

    fn totals_table(&self, totals: &[Total], noun: &str) -> Table {
        let most = SHOWN_NAMES.max(self.limit.unwrap_or(0));
        let lists_items = self.query.kind == Kind::Item;
        let row = |name: String, sum: Sum| row![Grouped(sum.count), items(sum), name];
        let one = |total: &Total| row(excerpt(&total.name), total.sum);
        let others = |rest: &[Total]| {
            let sum = Sum::of_all(rest.iter().map(|total| total.sum));
            row(count(rest.len(), &format!("other {noun}")), sum)
        };
        let columns = [if lists_items { ">stacks" } else { ">count" }, ">items", noun];
        let table = Table::folded(&columns, totals, most, one, others);
        if lists_items { table } else { table.without_column(">items") }
    }

    /// One name can stand for thousands of items, which only their damage values tell apart.
    fn damage_table(&self, page: &mut Page) {
        let mut rows = Vec::new();
        for total in self.totals.summary.iter().filter(|total| total.metas.len() > 1) {
            rows.extend(total.metas.iter().map(|row| (&total.name, row.meta, row.sum)));
        }
        rows.sort_by_key(|&(_, _, sum)| Reverse(sum.items));
        let row = |name: String, sum: Sum| row![Grouped(sum.count), items(sum), name];
        let others = |rest: &[(&String, i64, Sum)]| {
            row(count(rest.len(), "other"), Sum::of_all(rest.iter().map(|&(_, _, sum)| sum)))
        };
        page.table_if_any(Table::folded(
            &[">stacks", ">items", "name and damage"],
            &rows,
            SHOWN_NAMES.max(self.limit.unwrap_or(0)),
            |&(name, meta, sum)| row(item_label(name, meta), sum),
            others,
        ));
    }

    fn records_table(&self, page: &mut Page) {
        let Some(ItemTotals { records, .. }) = &self.totals.of_items else { return };
        let row = |name: String, sum: Sum| row![Grouped(sum.count), items(sum), name];
        let others = |rest: &[Record]| {
            row(count(rest.len(), "other file"), Sum::of_all(rest.iter().map(|record| record.sum)))
        };
        page.table_if_any(Table::folded(
            &[">stacks", ">items", "not counted: snapshots and spare copies"],
            records,
            self.limit.unwrap_or(SHOWN_MATCHES),
            |record| row(record.file.clone(), record.sum),
            others,
        ));
    }

    fn holders_table(&self, page: &mut Page, of_items: &ItemTotals) {
        let holders = &of_items.holders;
        let shown = &holders[..holders.len().min(self.limit.unwrap_or(SHOWN_MATCHES))];
        if holders.len() < 2 || shown.is_empty() {
            return;
        }
        let heading = match of_items.holder_count {
            all if all > shown.len() as u64 => format!("largest of {} holders", Grouped(all)),
            _ => "holder".into(),
        };
        let columns = Columns::<Holder>::new()
            .table_only(">stacks", |holder| Grouped(holder.sum.count))
            .table_only(">items", |holder| items(holder.sum))
            .table_only(&heading, |holder| holder.holder.clone())
            .table_only("dimension", |holder| holder.dimension.clone())
            .table_only("position", |holder| or_blank(holder.pos));
        page.table(columns.table(shown));
    }

    fn match_columns<'c>(&'c self, checks: &'c TeleportChecks) -> Columns<'c, Match> {
        let columns = Columns::<Match>::new()
            .text("dimension", "dimension", |found| found.dimension.clone())
            .table_only(if self.kept.is_some() { "go there" } else { "position" }, |found| {
                self.go_there(found, checks)
            })
            .block(|found| found.pos)
            .table_only(self.name_heading(), |found| excerpt(&found.name))
            .csv_only("name", |found| found.name.clone())
            .table_only("", details)
            .csv_only("meta", |found| or_blank(found.meta))
            .csv_only("items", |found| or_blank(found.items.map(plain_amount)))
            .csv_only("holder", |found| or_blank(found.holder.as_ref()))
            .csv_only("uuid", |found| or_blank(found.uuid.as_ref()))
            .csv_only("direction", |found| or_blank(found.direction))
            .csv_only("verdict", |found| or_blank(found.verdict))
            .csv_only("problem", |found| or_blank(found.problem.as_ref()))
            .csv_only("path", |found| or_blank(found.path.as_ref()))
            .csv_only("player", |found| or_blank(found.player.as_ref()))
            .csv_only("chunk_x", |found| or_blank(found.chunk.map(|chunk| chunk.x)))
            .csv_only("chunk_z", |found| or_blank(found.chunk.map(|chunk| chunk.z)))
            .csv_only("file", |found| or_blank(found.file.as_ref()));
        if self.query.kind == Kind::Item {
            return columns.table_only("tag path", |found| or_blank(found.path.as_ref()));
        }
        columns
    }

    /// Reads the chunks in view of `shown`, to find those that would harm whoever teleports there.
    fn check_teleports(&self, shown: &[Match]) -> TeleportChecks<'_> {
        let mut checks = TeleportChecks::new();
        for dimension in self.input.dimensions() {
            let here = shown.iter().filter(|found| found.dimension == dimension.name());
            let destinations: Vec<_> = here.filter_map(|found| Some(found.pos?.chunk())).collect();
            if !destinations.is_empty() {
                let mut check = TeleportCheck::new(dimension);
                check.check_around(destinations, None, self.workers);
                checks.insert(dimension.name(), check);
            }
        }
        checks
    }

    /// A place that has not been checked gets no command.
    fn go_there(&self, found: &Match, checks: &TeleportChecks) -> String {
        match (found.pos, found.chunk) {
            (Some(pos), _) => match teleport(found, checks) {
                Some(teleport) if teleport.harmful_chunk.is_some() => {
                    format!("{pos} is {teleport}")
                }
                Some(teleport) => teleport.to_string(),
                None => pos.to_string(),
            },
            (None, Some(chunk)) => format!("an entity in chunk {chunk}"),
            (None, None) if self.query.kind == Kind::Ticket => "no position is saved".into(),
            (None, None) if found.file.is_some() => "in a file".into(),
            (None, None) if found.dimension == Match::UNKNOWN_DIMENSION => "unknown".into(),
            (None, None) => "its position is not a number".into(),
        }
    }

    fn matches_table(&self, page: &mut Page) {
        let is_short_list = matches!(self.query.kind, Kind::Motor | Kind::Ticket);
        let most = self.limit.unwrap_or(if is_short_list { DEFAULT_LIMIT } else { SHOWN_MATCHES });
        let to_check = self.kept.map_or(&[][..], |kept| &kept[..kept.len().min(most)]);
        let checks = self.check_teleports(to_check);
        let (columns, mut rows, mut shown) = (self.match_columns(&checks), Vec::new(), 0);
        self.matches.0(&mut |found| {
            shown += 1;
            rows.push(found);
            if rows.len() == ROWS_PER_TABLE {
                page.table(columns.table(rows.drain(..)));
            }
            stop_if(shown == most || page.is_closed())
        });
        page.table_if_any(columns.table(rows));
        if let hidden @ 1.. = self.totals.count.saturating_sub(shown as u64) {
            page.line(format_args!("And {} more; `--limit all` lists them.", Grouped(hidden)));
        }
        let mut teleports = to_check.iter().filter_map(|found| teleport(found, &checks));
        if teleports.any(|teleport| teleport.harmful_chunk.is_some()) {
            page.paragraph(NOT_SAFE);
        }
    }

    /// What the number of items leaves out.
    fn item_notes(&self, page: &mut Page) {
        let Some(of_items) = &self.totals.of_items else { return };
        let unknown: u64 = self.totals.summary.iter().map(|total| total.sum.unknown_amounts).sum();
        if unknown > 0 {
            page.paragraph(format_args!(
                "The amount of {} is unknown, and is not in the totals: its mod may keep the \
                 number elsewhere.",
                count(unknown, "stack")
            ));
        }
        if !self.input.is_whole && self.input.worlds().next().is_some() {
            page.paragraph(
                "The files of mods, such as backpacks, are searched only in a whole world.",
            );
        }
        if of_items.not_held > 0 {
            page.paragraph(format_args!(
                "Not counted: {} that nobody has, such as trades, filters and displays.",
                count(of_items.not_held, "stack")
            ));
        }
    }
}

/// By the name of their dimension.
type TeleportChecks<'a> = BTreeMap<&'a str, TeleportCheck<'a>>;

fn teleport(found: &Match, checks: &TeleportChecks) -> Option<Teleport> {
    let pos = found.pos?;
    Some(checks.get(found.dimension.as_str())?.teleport(pos.x, Some(pos.y), pos.z))
}

/// `12+` if some stacks have an unknown amount.
fn items(sum: Sum) -> String {
    match sum.items {
        Some(Amount::Known(items)) if sum.unknown_amounts > 0 => format!("{}+", Grouped(items)),
        Some(Amount::Known(items)) => Grouped(items).to_string(),
        Some(Amount::Unknown) | None => "unknown".into(),
    }
}

/// What a match has besides its name and its place.
fn details(found: &Match) -> String {
    if let (Some(amount), Some(holder)) = (found.items, &found.holder) {
        let amount = match amount {
            Amount::Known(items) => Grouped(items).to_string(),
            Amount::Unknown => "an unknown amount".into(),
        };
        return match found.meta {
            Some(0) | None => format!("{amount} in {holder}"),
            Some(damage) => format!("{amount} with damage {damage} in {holder}"),
        };
    }
    let parts = [
        found.uuid.map(|uuid| uuid.to_string()),
        found.player.as_ref().map(|player| format!("of player {}", excerpt(player))),
        found.verdict.map(|verdict| verdict.to_string()),
        found.direction.map(|side| format!("drives {side}")),
        found.problem.clone(),
    ];
    list(parts.into_iter().flatten())
}

impl Report for FindReport<'_> {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let Totals { count: total, summary, mods, of_items, .. } = &self.totals;
        page.paragraph(self.sentence());
        self.item_notes(page);
        if *total == 0 {
            return self.records_table(page);
        }
        if self.query.kind != Kind::Player {
            page.table(self.totals_table(summary, self.name_heading()));
        }
        self.damage_table(page);
        if mods.len() > 1 {
            page.table(self.totals_table(mods, "mod"));
        }
        if let Some(of_items) = of_items {
            self.holders_table(page, of_items);
        }
        self.matches_table(page);
        self.records_table(page);
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let no_checks = TeleportChecks::new();
        let columns = self.match_columns(&no_checks);
        columns.write_csv(csv, [] as [Match; 0]);
        self.matches.0(&mut |found| {
            columns.write_csv_row(csv, &found);
            stop_if(csv.is_closed())
        });
    }

    fn csv_aside(&self, page: &mut Page) {
        page.paragraph(self.sentence());
        self.item_notes(page);
        if self.limit.is_none() && self.totals.count > DEFAULT_LIMIT as u64 {
            page.line("These are the first 100; `--limit all` lists them all.");
        }
    }
}
