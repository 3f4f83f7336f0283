//! `decode --explain`.

use crate::cli::render::{Csv, Page, row};
use crate::jobs::explain::{Explained, LabelledBytes, NamedChange, SHOWN_BYTES, TileNbt};
use crate::support::words::{Grouped, count};

pub fn hex_view(page: &mut Page, packet: &Explained) {
    let id = packet.id.map_or("Damaged packet".into(), |id| format!("Packet {id:#04x}"));
    let name = packet.name.map_or(String::new(), |name| format!(" ({name})"));
    let bytes = count(packet.bytes, "byte");
    page.heading(format_args!("{id}{name} at byte {}, {bytes}", packet.offset));
    for run in &packet.fields {
        line(page, run);
    }
    let mut chunks = packet.chunks.iter().peekable();
    if chunks.peek().is_none() && !packet.payload.is_empty() {
        page.line("  inflated:");
    }
    for run in &packet.payload {
        while let Some(chunk) = chunks.next_if(|chunk| chunk.offset <= run.offset) {
            page.line(format_args!("  chunk {}, inflated:", chunk.pos));
        }
        line(page, run);
    }
    for NamedChange { change, name } in &packet.blocks {
        page.line(format_args!("  sets {} to {name}, metadata {}", change.pos, change.meta));
    }
    for TileNbt { pos, nbt } in &packet.tile_entities {
        page.line(format_args!("  tile entity at {pos}:"));
        for line in nbt.to_string().lines() {
            page.line(format_args!("    {line}"));
        }
    }
    if let Some(error) = &packet.error {
        page.item("  ", error);
    }
}

fn line(page: &mut Page, LabelledBytes { offset, bytes, hex, label }: &LabelledBytes) {
    let more = if *bytes > SHOWN_BYTES as u64 { " ..." } else { "" };
    let (bytes, hex) = (Grouped(bytes), format!("{hex}{more}"));
    page.line(format_args!("  {offset:08x} {bytes:>7}  {hex:39}  {label}"));
}

pub fn csv(csv: &mut Csv, packets: impl Iterator<Item = Explained>) {
    let rows = packets.flat_map(|packet| {
        let fields = packet.fields.into_iter().map(|run| ("stream", run));
        let runs = fields.chain(packet.payload.into_iter().map(|run| ("payload", run)));
        runs.map(move |(part, run)| {
            row![packet.offset, part, run.offset, run.bytes, run.hex, run.label]
        })
    });
    csv.table("packet_offset,part,offset,bytes,hex,label", rows);
}
