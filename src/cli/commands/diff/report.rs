//! What `diff` prints.

use serde::Serialize;

use super::first_bytes;
use crate::chunk::BlockPos;
use crate::cli::render::github::Annotation;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Columns, Csv, Page, Report, Table, row};
use crate::finding::{Finding, Level};
use crate::jobs::diff::{
    CellDiff, ChunkDiff, ContentsDiff, CountChange, Diff, Field, HandlerTotals, NameTotals,
    SectionDiff, Status, TileDiff,
};
use crate::jobs::renamed::Renamed;
use crate::nbt::TagChange;
use crate::support::words::{Grouped, count, excerpt, list};

const SHOWN_NAMES: usize = 10;

#[derive(Serialize)]
pub struct DiffReport {
    pub profile: &'static str,
    #[serde(flatten)]
    pub diff: Diff,
    #[serde(skip)]
    pub is_of_two_saves: bool,
    /// If not, the table leaves out the profile and the handlers' bytes.
    #[serde(skip)]
    pub is_about_packets: bool,
}

impl Report for DiffReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn differs(&self) -> bool {
        self.diff.differing() > 0 || !self.diff.id_changes().is_empty()
    }

    fn table(&self, page: &mut Page) {
        let diff = &self.diff;
        let mut compared = count(diff.chunks, "chunk");
        if self.is_about_packets {
            compared += &format!(" with the {} profile", self.profile);
        }
        if self.differs() {
            let mut kinds = Vec::new();
            for (chunks, kind) in [
                (diff.changed, "changed"),
                (diff.only_in_a, "only in A"),
                (diff.only_in_b, "only in B"),
                (diff.equal, "equal"),
            ] {
                if chunks > 0 {
                    kinds.push(format!("{} {kind}", Grouped(chunks)));
                }
            }
            page.line(format_args!("Compared {compared}: {}.", list(kinds)));
        } else {
            let but = if diff.unreadable > 0 { " that could be read" } else { "" };
            page.line(format_args!("No difference in the {compared}{but}."));
        }
        if let Some(failing) = diff.failing_cases.as_ref().filter(|cases| !cases.is_empty()) {
            page.paragraph(failing);
        }
        if !diff.compared_slices.is_empty() {
            let names = list(&diff.compared_slices);
            let cases =
                if diff.failing_cases.is_some() { "all eight cases" } else { "full packets only" };
            page.paragraph(format_args!("Handlers compared, in {cases}: {names}."));
        }
        first_bytes::skipped_values(page, diff);
        if !diff.not_compared.is_empty() {
            let names = list(&diff.not_compared);
            page.paragraph(format_args!("In one folder only, and so not compared: {names}."));
        }
        if diff.narrowed_values > 0 {
            let values = count(diff.narrowed_values, "value");
            page.line(format_args!("{values} that the profile cannot carry count as 0."));
        }
        if !self.differs() {
            return;
        }
        totals_table(page, "block", &diff.block_totals.rows());
        if let Some(beyond) = &diff.beyond_blocks {
            totals_table(page, "tile entity", &beyond.tile_entity_totals.rows());
            totals_table(page, "entity", &beyond.entity_totals.rows());
            totals_table(page, "pending ticks for", &beyond.tick_totals.rows());
        }
        id_table(page, diff.id_changes());
        if self.is_about_packets {
            handler_table(page, diff);
            first_bytes::table(page, diff, ["A", "B"]);
        }
        // Those that differ only in bytes are folded into the lines above.
        let mut hidden = diff.differing() - diff.only_in_bytes;
        // A chunk on one side only is listed once, and not for each case.
        let chunks = diff.differences.chunk_by(|a, b| a.case.is_some() && a.pos == b.pos);
        for chunk in chunks.map(|cases| &cases[0]).filter(|it| !it.differs_only_in_bytes()) {
            chunk_lines(page, chunk, self.is_about_packets);
            hidden -= 1;
        }
        if hidden > 0 {
            page.gap();
            page.line(format_args!("And {} more; --limit or --chunk shows them.", Grouped(hidden)));
        }
    }

    fn closing(&self, page: &mut Page, _: &[Finding]) {
        if self.diff.beyond_blocks.is_none() && self.is_of_two_saves {
            page.gap();
            page.paragraph(
                "Tile entities, entities, pending ticks and the id maps were not compared; `--all` \
                 does that. `--items` shows which items changed hands.",
            );
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let header =
            "dimension,chunk_x,chunk_z,status,handlers,x,y,z,field,old,new,old_name,new_name";
        let has_cases = self.diff.failing_cases.is_some();
        csv.table(&if has_cases { format!("{header},case") } else { header.into() }, []);
        for chunk in &self.diff.differences {
            let ChunkDiff { dimension, pos, handlers, .. } = chunk;
            let head = row![dimension, pos.x, pos.z, status(chunk.status), list(handlers)];
            for rest in change_rows(chunk) {
                let case = Vec::from_iter(chunk.case.map(|case| case.to_string()));
                csv.row([head.clone(), rest, case].concat());
            }
        }
        for Renamed { kind, id, old, new } in self.diff.id_changes() {
            let (field, old, new) =
                (format!("{kind} name"), or_blank(old.as_ref()), or_blank(new.as_ref()));
            csv.row(row!["", "", "", "changed", "", "", "", "", field, id, id, old, new]);
        }
    }

    fn annotations(&self) -> Vec<Annotation> {
        let annotate = |chunk: &ChunkDiff| {
            let mut lines = vec![headline(chunk, self.is_about_packets)];
            for change in &chunk.handlers {
                if let (Status::Changed, Some(difference)) =
                    (chunk.status, &change.first_difference)
                {
                    let described = first_bytes::describe(difference, ["A", "B"]);
                    lines.push(format!("{}: {described}", change.name));
                }
            }
            lines.extend(chunk.cells.iter().map(cell_line));
            Annotation {
                level: Level::Error,
                title: "chunk differs".into(),
                file: None,
                line: None,
                message: lines.join("\n"),
            }
        };
        self.diff.differences.iter().map(annotate).collect()
    }
}

fn handler_table(page: &mut Page, diff: &Diff) {
    let mut rows = Vec::from_iter(diff.handlers.iter().chain([&diff.framing]));
    rows.retain(|totals| totals.chunks_changed > 0);
    if rows.is_empty() {
        return page.line("No chunk payload differs.");
    }
    let columns = Columns::<HandlerTotals>::new()
        .table_only("handler", |row| row.name.clone())
        .table_only(">bytes in A", |row| Grouped(row.bytes_a))
        .table_only(">bytes in B", |row| Grouped(row.bytes_b))
        .table_only(">change", |row| format!("{:+}", Grouped(row.change)))
        .table_only(">chunks", |row| Grouped(row.chunks_changed));
    page.table(columns.table(rows));
}

fn status(status: Status) -> &'static str {
    match status {
        Status::Changed => "changed",
        Status::OnlyInA => "only in A",
        Status::OnlyInB => "only in B",
    }
}

fn headline(chunk: &ChunkDiff, is_about_packets: bool) -> String {
    // Where only light or biomes differ, the handlers' names say just that.
    let has_same_blocks = chunk.sections.iter().all(|it| it.ids == 0 && it.metadata == 0);
    let names_handlers = is_about_packets || (has_same_blocks && chunk.contents.is_none());
    let what = if names_handlers && chunk.status == Status::Changed && !chunk.handlers.is_empty() {
        list(chunk.handlers.iter().map(|handler| match handler.change {
            0 if !handler.has_no_file => handler.name.clone(),
            _ => handler.to_string(),
        }))
    } else {
        status(chunk.status).into()
    };
    let case = match (chunk.case, chunk.status) {
        (Some(case), Status::Changed) => format!(", case {case}"),
        _ => String::new(),
    };
    format!("{} chunk {}{case}: {what}", chunk.dimension, chunk.pos)
}

fn chunk_lines(page: &mut Page, chunk: &ChunkDiff, is_about_packets: bool) {
    if chunk.status != Status::Changed {
        return page.line(headline(chunk, is_about_packets));
    }
    page.gap();
    page.paragraph(headline(chunk, is_about_packets));
    for &SectionDiff { y, status: side, ids, metadata, block_light, sky_light } in &chunk.sections {
        let fields = [
            (ids, "id"),
            (metadata, "metadata value"),
            (block_light, "block light value"),
            (sky_light, "sky light value"),
        ];
        let differing = fields.into_iter().filter(|(cells, _)| *cells > 0);
        let counts = list(differing.map(|(cells, noun)| count(cells, noun)));
        let side =
            if side == Status::Changed { String::new() } else { format!(" ({})", status(side)) };
        page.line(format_args!("  section {y}{side}: {counts}"));
    }
    for cell in &chunk.cells {
        page.line(format_args!("    {}", cell_line(cell)));
    }
    if let more @ 1.. = chunk.values - chunk.cells.len() as u64 {
        page.line(format_args!("    and {} more", Grouped(more)));
    }
    if let Some(contents) = &chunk.contents {
        content_lines(page, contents);
    }
    page.gap();
}

fn cell_line(CellDiff { pos, field, old, new, old_name, new_name, .. }: &CellDiff) -> String {
    match field {
        Field::Id => format!("{pos}: id {old} -> {new} ({old_name} -> {new_name})"),
        Field::Biome => format!("column {} {}: biome {old} -> {new}", pos.x, pos.z),
        _ => format!("{pos}: {field} {old} -> {new} ({new_name})"),
    }
}

fn totals_table(page: &mut Page, noun: &'static str, totals: &[NameTotals]) {
    if totals.is_empty() {
        return;
    }
    let sum = |totals: &[NameTotals], name: &str| {
        let of = |part: fn(&NameTotals) -> u64| Grouped(totals.iter().map(part).sum::<u64>());
        row![of(|it| it.removed), of(|it| it.added), of(|it| it.changed), excerpt(name)]
    };
    let table = Table::folded(
        &[">removed", ">added", ">changed", noun],
        totals,
        SHOWN_NAMES,
        |total| sum(std::slice::from_ref(total), &total.name),
        |rest| sum(rest, &count(rest.len(), "other kind")),
    );
    let has_changes = totals.iter().any(|total| total.changed > 0);
    page.table(if has_changes { table } else { table.without_column(">changed") });
}

fn id_table(page: &mut Page, changes: &[Renamed]) {
    if !changes.is_empty() {
        let name = |name: &Option<String>| name.as_deref().map_or("-".into(), excerpt);
        page.table(Table::folded(
            &["id map", "name in A", "name in B"],
            changes,
            SHOWN_NAMES,
            |change| {
                row![format!("{} {}", change.kind, change.id), name(&change.old), name(&change.new)]
            },
            |rest| row![count(rest.len(), "other id")],
        ));
    }
}

fn count_changes(contents: &ContentsDiff) -> impl Iterator<Item = (&'static str, &CountChange)> {
    let entities = contents.entities.iter().map(|count_change| ("entities", count_change));
    entities.chain(contents.ticks.iter().map(|count_change| ("pending ticks", count_change)))
}

fn content_lines(page: &mut Page, contents: &ContentsDiff) {
    for TileDiff { pos, id, status: side, tag_changes, tags } in &contents.tile_entities {
        page.line(format_args!("  {id} at {pos}: {}", status(*side)));
        for TagChange { path, old, new } in tags {
            let [old, new] = [old, new].map(|value| value.as_deref().unwrap_or("nothing"));
            page.line(format_args!("    {path}: {old} -> {new}"));
        }
        if let more @ 1.. = tag_changes - tags.len() as u64 {
            page.line(format_args!("    and {}", count(more, "more tag")));
        }
    }
    if let more @ 1.. = contents.tile_entity_changes - contents.tile_entities.len() as u64 {
        page.line(format_args!("  and {}", count(more, "more tile entity")));
    }
    for (noun, CountChange { name, old, new }) in count_changes(contents) {
        page.line(format_args!("  {noun}, {name}: {} -> {}", Grouped(old), Grouped(new)));
    }
}

/// The columns of the CSV from `x` on. A chunk with nothing to list has one blank row.
fn change_rows(chunk: &ChunkDiff) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for CellDiff { pos, field, old, new, old_name, new_name, .. } in &chunk.cells {
        rows.push(row![pos.x, pos.y, pos.z, field, old, new, old_name, new_name]);
    }
    for tile in chunk.contents.iter().flat_map(|contents| &contents.tile_entities) {
        let TileDiff { pos: BlockPos { x, y, z }, id, status, tags, .. } = tile;
        match status {
            Status::OnlyInA => rows.push(row![x, y, z, "tile entity", 1, 0, id, ""]),
            Status::OnlyInB => rows.push(row![x, y, z, "tile entity", 0, 1, "", id]),
            Status::Changed => {
                for TagChange { path, old, new } in tags {
                    let (old, new) = (or_blank(old.as_ref()), or_blank(new.as_ref()));
                    rows.push(row![x, y, z, format!("tag {path}"), old, new, id, id]);
                }
            }
        }
    }
    for (noun, CountChange { name, old, new }) in chunk.contents.iter().flat_map(count_changes) {
        rows.push(row!["", "", "", noun, old, new, name, name]);
    }
    if rows.is_empty() {
        rows.push(vec![String::new(); 8]);
    }
    rows
}
