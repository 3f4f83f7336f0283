//! The tables of bytes per dimension and per handler, which several commands share.

use super::units::{self, mean, or_blank, percent};
use super::{Csv, Page, Table, row};
use crate::jobs::{DimensionUsage, Usage};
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
        row![
            format!("({} more)", rest.len()),
            Grouped(sum(|d| d.chunks)),
            units::size(sum(|d| d.payload_bytes))
        ]
    };
    if !usage.dimensions.is_empty() {
        page.table(Table::folded(
            &["dimension", ">chunks", ">payload", "storage", "sky"],
            &usage.dimensions,
            SHOWN_DIMENSIONS,
            row,
            remainder,
        ));
    }
}

/// Each handler's share of the payloads.
pub fn handlers(page: &mut Page, usage: &Usage) {
    let row = |name: &str, bytes: u64, peak: u64| {
        row![
            name,
            Grouped(bytes),
            percent(bytes, usage.payload_bytes),
            Grouped(mean(bytes, usage.chunks)),
            Grouped(peak)
        ]
    };
    let rows = usage
        .handlers
        .iter()
        .map(|handler| row(&handler.name, handler.bytes, handler.peak_bytes as u64));
    let mut table = Table::new(&["handler", ">bytes", ">share", ">mean", ">peak"], rows);
    table.push(row("(framing)", usage.framing_bytes, mean(usage.framing_bytes, usage.chunks)));
    table.push(row("total", usage.payload_bytes, usage.peak_bytes as u64));
    page.table(table);
}

/// Each handler's use of its budget.
pub fn budget(page: &mut Page, usage: &Usage, registry: &Registry) {
    let row = |name: &str,
               budget: usize,
               safe: Option<usize>,
               bytes: u64,
               peak: usize,
               heaviest: String| {
        let (budget, mean, peak) = (budget as u64, mean(bytes, usage.chunks), peak as u64);
        let bar = if budget > 0 { units::bar(mean, peak, budget) } else { String::new() };
        row![
            name,
            Grouped(budget),
            or_blank(safe.map(Grouped)),
            Grouped(peak),
            percent(peak, budget),
            bar,
            Grouped(mean),
            Grouped(bytes),
            heaviest
        ]
    };
    let rows = usage.handlers.iter().map(|h| {
        row(
            &h.name,
            h.budget_bytes,
            Some(h.safe_budget_bytes),
            h.bytes,
            h.peak_bytes,
            or_blank(h.peak_chunk.as_ref()),
        )
    });
    let mut table = Table::new(
        &["handler", ">budget", ">safe", ">peak", ">used", "", ">mean", ">bytes", "heaviest chunk"],
        rows,
    );
    let framing = mean(usage.framing_bytes, usage.chunks) as usize;
    table.push(row(
        "(framing)",
        usage.framing_budget_bytes,
        None,
        usage.framing_bytes,
        framing,
        String::new(),
    ));
    table.push(row(
        "total",
        usage.budget_bytes,
        None,
        usage.payload_bytes,
        usage.peak_bytes,
        or_blank(usage.peak_chunk.as_ref()),
    ));
    let has_own_handlers = registry.added().next().is_some();
    page.table(if has_own_handlers { table } else { table.without_column(">safe") });
    page.paragraph(format_args!(
        "Budget, peak (░) and mean (█) are per chunk, and `used` is the peak's share. The worst case is {} of {} bytes.{}",
        Grouped(usage.worst_case_bytes),
        Grouped(usage.budget_bytes),
        if has_own_handlers {
            " `safe` is the smallest budget that holds 16 of the largest section."
        } else {
            ""
        },
    ));
}

/// A registry's own figures, without any chunk.
pub fn registry(page: &mut Page, usage: &Usage) {
    let rows = usage
        .handlers
        .iter()
        .map(|h| row![h.name, Grouped(h.budget_bytes), Grouped(h.worst_case_bytes)]);
    let mut table = Table::new(&["handler", ">budget", ">worst case"], rows);
    let framing =
        usage.worst_case_bytes - usage.handlers.iter().map(|h| h.worst_case_bytes).sum::<usize>();
    table.push(row!["(framing)", Grouped(usage.framing_budget_bytes), Grouped(framing)]);
    table.push(row!["total", Grouped(usage.budget_bytes), Grouped(usage.worst_case_bytes)]);
    page.table(table);
}

pub fn wire(page: &mut Page, usage: &Usage) {
    if let Some(bytes) = usage.wire_bytes
        && usage.chunks > 0
    {
        page.line(format_args!(
            "On the wire: {}, {} of the payloads.",
            count(bytes, "byte"),
            percent(bytes, usage.payload_bytes)
        ));
    }
}

/// The handlers and then the framing, whose bytes add up to the payloads.
pub fn csv(csv: &mut Csv, usage: &Usage) {
    let rows = usage.handlers.iter().map(|h| {
        let at = h.peak_chunk.as_ref();
        let mut cells = row![
            h.name,
            h.budget_bytes,
            h.bytes,
            mean(h.bytes, usage.chunks),
            h.peak_bytes,
            h.safe_budget_bytes
        ];
        cells.extend([
            or_blank(at.map(|at| &at.dimension)),
            or_blank(at.map(|at| at.pos.x)),
            or_blank(at.map(|at| at.pos.z)),
        ]);
        cells
    });
    csv.table(
        "name,budget,bytes,mean_bytes,peak_bytes,safe_budget,peak_dimension,peak_x,peak_z",
        rows,
    );
    let framing = mean(usage.framing_bytes, usage.chunks);
    csv.row(row![
        "framing",
        usage.framing_budget_bytes,
        usage.framing_bytes,
        framing,
        framing,
        "",
        "",
        "",
        ""
    ]);
}
