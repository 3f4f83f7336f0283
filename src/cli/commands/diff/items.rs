//! What `diff --items` prints.

use serde::Serialize;

use super::report::DiffReport;
use crate::chunk::item_label;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Columns, Csv, Page, Report};
use crate::finding::Finding;
use crate::jobs::diff::items::{Compared, ItemChange, ItemDiff, ItemTotal};
use crate::support::words::{Grouped, count};

#[derive(Serialize)]
pub struct ItemsReport {
    #[serde(flatten)]
    pub items: ItemDiff,
    /// With `--all`, the comparison of everything else.
    #[serde(flatten)]
    pub rest: Option<DiffReport>,
    /// How many rows each table has.
    #[serde(skip)]
    pub limit: usize,
}

impl ItemsReport {
    fn opening(&self, page: &mut Page) {
        let Compared { chunks, players, files, unreadable } = self.items.compared;
        let (chunks, players) = (count(chunks, "chunk"), count(players, "player"));
        let compared = format!("{chunks}, {players} and {}", count(files, "other file"));
        match self.items.item_totals.len() {
            0 => page.paragraph(format_args!("Every holder has the same items, in {compared}.")),
            kinds => page.paragraph(format_args!(
                "{} of item changed hands, in {compared}.",
                count(kinds, "kind")
            )),
        }
        if unreadable > 0 {
            page.paragraph(format_args!(
                "Chunks and files that one side cannot read were left out: {}.",
                Grouped(unreadable)
            ));
        }
    }

    fn first_rows<T>(&self, page: &mut Page, columns: &Columns<T>, rows: &[T]) {
        page.table_if_any(columns.table(rows.iter().take(self.limit)));
        if let hidden @ 1.. = rows.len().saturating_sub(self.limit) {
            page.line(format_args!("And {} more; `--limit all` lists them.", Grouped(hidden)));
        }
    }
}

fn signed(change: i64) -> String {
    format!("{:+}", Grouped(change))
}

fn change_columns() -> Columns<'static, ItemChange> {
    Columns::<ItemChange>::new()
        .formatted(">change", "change", |row| row.change, signed)
        .table_only("item", |row| item_label(&row.name, row.meta))
        .csv_only("name", |row| row.name.clone())
        .csv_only("meta", |row| row.meta)
        .text("holder", "holder", |row| row.holder.holder.clone())
        .text("dimension", "dimension", |row| row.holder.dimension.clone())
        .table_only("position", |row| or_blank(row.holder.pos))
        .block(|row| row.holder.pos)
}

impl Report for ItemsReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn differs(&self) -> bool {
        !self.items.item_changes.is_empty() || self.rest.as_ref().is_some_and(DiffReport::differs)
    }

    fn table(&self, page: &mut Page) {
        self.opening(page);
        let totals = Columns::<ItemTotal>::new()
            .table_only(">lost", |row| Grouped(row.lost))
            .table_only(">gained", |row| Grouped(row.gained))
            .table_only(">in all", |row| signed(row.change))
            .table_only("item", |row| item_label(&row.name, row.meta));
        self.first_rows(page, &totals, &self.items.item_totals);
        self.first_rows(page, &change_columns(), &self.items.item_changes);
        if let Some(rest) = &self.rest {
            page.gap();
            rest.table(page);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        change_columns().write_csv(csv, &self.items.item_changes);
    }

    fn csv_aside(&self, page: &mut Page) {
        self.opening(page);
        if self.rest.is_some() {
            page.line("CSV has only the items; `--all` without `--items` gives the rest.");
        }
    }
}
