//! `encode --block`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::encode::EncodeArgs;
use crate::cli::Console;
use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::jobs::changes::{ChangePacket, encode_changes};
use crate::protocol::PacketKind;
use crate::support::words::{count, hex};

/// The table shows this many bytes of a packet.
const SHOWN_BYTES: usize = 20;

pub fn run(args: &EncodeArgs, console: &Console) -> Result<ExitCode> {
    let needs_world = !args.paths.is_empty() || args.edits.iter().any(|edit| edit.state.is_none());
    let input = needs_world.then(|| args.chunks.open(&args.paths)).transpose()?;
    let dimension = input.as_ref().map(|input| input.main_dimension()).transpose()?;
    let registry = input
        .as_ref()
        .map_or_else(|| args.profile.without_input(), |input| args.profile.for_world(input))?;
    let has_sky = dimension
        .map(|dimension| dimension.sky().has_sky)
        .or(args.chunks.dimension.has_sky())
        .unwrap_or(true);

    let (packets, findings) = encode_changes(&registry, dimension, has_sky, &args.edits)?;
    if let Some(mut output) = args.create_output(console, input.as_ref())? {
        packets.iter().try_for_each(|packet| output.write_all(&packet.bytes))?;
        output.commit()?;
    }
    console.finish(
        &BlocksReport { profile: registry.profile().name(), packets, has_world: input.is_some() },
        findings,
    )
}

#[derive(Serialize)]
struct BlocksReport {
    profile: &'static str,
    #[serde(rename = "block_packets")]
    packets: Vec<ChangePacket>,
    #[serde(skip)]
    has_world: bool,
}

impl Report for BlocksReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let blocks: usize = self.packets.iter().map(|packet| packet.blocks.len()).sum();
        let (blocks, packets) =
            (count(blocks, "block change"), count(self.packets.len(), "packet"));
        page.line(format_args!("Encoded {blocks} as {packets} with the {} profile.", self.profile));
        let rows = self.packets.iter().map(|p| {
            let (shown, rest) = p.bytes.split_at(p.bytes.len().min(SHOWN_BYTES));
            row![
                p.packet,
                p.chunk,
                p.blocks.len(),
                p.wire_bytes,
                hex(shown) + if rest.is_empty() { "" } else { " ..." }
            ]
        });
        page.table(Table::new(&["packet", "chunk", ">blocks", ">bytes", "on the wire"], rows));
        if !self.has_world && self.packets.iter().any(|packet| packet.packet == PacketKind::S21) {
            page.paragraph("From 64 changes on, whole sections are sent. With no world given, the rest of them is air.");
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let rows = self.packets.iter().map(|p| {
            row![p.packet, p.chunk.x, p.chunk.z, p.blocks.len(), p.wire_bytes, hex(&p.bytes)]
        });
        csv.table("packet,chunk_x,chunk_z,blocks,wire_bytes,hex", rows);
    }
}
