//! The tables of bytes per dimension and per handler, which several commands share.

use super::units::{self, mean, or_blank, percent};
use super::{Columns, Csv, Page, Table, row};
use crate::jobs::{ChunkAt, DimensionUsage, Usage};
use crate::payload::Registry;
use crate::support::words::{Grouped, count};

const SHOWN_DIMENSIONS: usize = 20;

pub fn dimensions(page: &mut Page, usage: &Usage) {
    let row = |d: &DimensionUsage| {
        let storage = if d.sections > 0 { d.layout.to_string() } else { "-".into() };
        row![d.name, Grouped(d.chunks), units::size(d.payload_bytes), storage, units::sky(d.sky)]
    };
    let remainder = |rest: &[DimensionUsage]| {
        let sum = |of: fn(&DimensionUsage) -> u64| rest.iter().map(of).sum::<u64>();
        let (chunks, bytes) = (sum(|d| d.chunks), sum(|d| d.payload_bytes));
        row![format!("({} more)", rest.len()), Grouped(chunks), units::size(bytes)]
    };
    let columns = ["dimension", ">chunks", ">payload", "storage", "sky"];
    page.table_if_any(Table::folded(&columns, &usage.dimensions, SHOWN_DIMENSIONS, row, remainder));
}

/// A handler, the framing, or the total of them.
struct UsageRow<'a> {
    name: &'a str,
    budget_bytes: u64,
    safe_budget_bytes: Option<usize>,
    worst_case_bytes: usize,
    bytes: u64,
    deflated_bytes: Option<u64>,
    mean_bytes: u64,
    peak_bytes: u64,
    peak_chunk: Option<&'a ChunkAt>,
}

/// The handlers and then the framing, whose bytes add up to the payloads.
fn parts<'a>(usage: &'a Usage, framing_name: &'a str) -> Vec<UsageRow<'a>> {
    let mut rows = Vec::from_iter(usage.handlers.iter().map(|handler| UsageRow {
        name: &handler.name,
        budget_bytes: handler.budget_bytes as u64,
        safe_budget_bytes: Some(handler.safe_budget_bytes),
        worst_case_bytes: handler.worst_case_bytes,
        bytes: handler.bytes,
        deflated_bytes: handler.deflated_bytes,
        mean_bytes: mean(handler.bytes, usage.chunks),
        peak_bytes: handler.peak_bytes as u64,
        peak_chunk: handler.peak_chunk.as_ref(),
    }));
    let of_handlers = rows.iter().map(|row| row.worst_case_bytes);
    let framing_bytes = mean(usage.framing_bytes, usage.chunks);
    rows.push(UsageRow {
        name: framing_name,
        budget_bytes: usage.framing_budget_bytes as u64,
        safe_budget_bytes: None,
        worst_case_bytes: of_handlers.fold(usage.worst_case_bytes, usize::saturating_sub),
        bytes: usage.framing_bytes,
        deflated_bytes: None,
        mean_bytes: framing_bytes,
        peak_bytes: framing_bytes,
        peak_chunk: None,
    });
    rows
}

fn parts_and_total(usage: &Usage) -> Vec<UsageRow<'_>> {
    let mut rows = parts(usage, "(framing)");
    rows.push(UsageRow {
        name: "total",
        budget_bytes: usage.budget_bytes as u64,
        safe_budget_bytes: None,
        worst_case_bytes: usage.worst_case_bytes,
        bytes: usage.payload_bytes,
        deflated_bytes: deflated_total(usage),
        mean_bytes: mean(usage.payload_bytes, usage.chunks),
        peak_bytes: usage.peak_bytes as u64,
        peak_chunk: usage.peak_chunk.as_ref(),
    });
    rows
}

/// `None` unless the slices were deflated.
fn deflated_total(usage: &Usage) -> Option<u64> {
    usage.handlers.iter().map(|handler| handler.deflated_bytes).sum()
}

fn named_columns<'a>() -> Columns<'a, UsageRow<'a>> {
    Columns::<UsageRow>::new().text("handler", "name", |row| row.name)
}

/// Each handler's share of the payloads, and of the deflated slices if those were measured.
pub fn handlers(page: &mut Page, usage: &Usage) {
    let mut columns = named_columns()
        .table_only(">bytes", |row| Grouped(row.bytes))
        .table_only(">share", |row| percent(row.bytes, usage.payload_bytes))
        .table_only(">mean", |row| Grouped(row.mean_bytes))
        .table_only(">peak", |row| Grouped(row.peak_bytes));
    if let Some(total) = deflated_total(usage) {
        let share = move |bytes| percent(bytes, total);
        columns = columns
            .table_only(">deflated", |row| or_blank(row.deflated_bytes.map(Grouped)))
            .table_only(">share", move |row| or_blank(row.deflated_bytes.map(share)));
    }
    page.table(columns.table(parts_and_total(usage)));
}

/// Each handler's use of its budget.
pub fn budget(page: &mut Page, usage: &Usage, registry: &Registry) {
    let bar = |row: &UsageRow| match row.budget_bytes {
        0 => String::new(),
        budget => units::bar(row.mean_bytes, row.peak_bytes, budget),
    };
    let mut table = named_columns()
        .table_only(">budget", |row| Grouped(row.budget_bytes))
        .table_only(">safe", |row| or_blank(row.safe_budget_bytes.map(Grouped)))
        .table_only(">peak", |row| Grouped(row.peak_bytes))
        .table_only(">used", |row| percent(row.peak_bytes, row.budget_bytes))
        .table_only("", bar)
        .table_only(">mean", |row| Grouped(row.mean_bytes))
        .table_only(">bytes", |row| Grouped(row.bytes))
        .table_only("heaviest chunk", |row| or_blank(row.peak_chunk))
        .table(parts_and_total(usage));
    let mut key = format!(
        "Budget, peak (░) and mean (█) are per chunk, and `used` is the peak's share. \
         The worst case is {} of {} bytes.",
        Grouped(usage.worst_case_bytes),
        Grouped(usage.budget_bytes),
    );
    if registry.added().next().is_some() {
        key += " `safe` is the smallest budget that holds 16 of the largest section.";
    } else {
        table = table.without_column(">safe");
    }
    page.table(table);
    page.paragraph(key);
}

/// A registry's own figures, without any chunk.
pub fn registry(page: &mut Page, usage: &Usage) {
    let columns = named_columns()
        .table_only(">budget", |row| Grouped(row.budget_bytes))
        .table_only(">worst case", |row| Grouped(row.worst_case_bytes));
    page.table(columns.table(parts_and_total(usage)));
}

pub fn wire(page: &mut Page, usage: &Usage) {
    if let Some(bytes) = usage.wire_bytes
        && usage.chunks > 0
    {
        let (size, share) = (count(bytes, "byte"), percent(bytes, usage.payload_bytes));
        page.line(format_args!("On the wire: {size}, {share} of the payloads."));
    }
}

pub fn csv(csv: &mut Csv, usage: &Usage) {
    let mut columns = named_columns()
        .csv_only("budget", |row| row.budget_bytes)
        .csv_only("bytes", |row| row.bytes)
        .csv_only("mean_bytes", |row| row.mean_bytes)
        .csv_only("peak_bytes", |row| row.peak_bytes)
        .csv_only("safe_budget", |row| or_blank(row.safe_budget_bytes))
        .csv_only("peak_dimension", |row| or_blank(row.peak_chunk.map(|at| &at.dimension)))
        .csv_only("peak_x", |row| or_blank(row.peak_chunk.map(|at| at.pos.x)))
        .csv_only("peak_z", |row| or_blank(row.peak_chunk.map(|at| at.pos.z)));
    if deflated_total(usage).is_some() {
        columns = columns.csv_only("deflated_bytes", |row| or_blank(row.deflated_bytes));
    }
    columns.write_csv(csv, parts(usage, "framing"));
}
