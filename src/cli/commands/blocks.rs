//! What `encode --block` prints.

use serde::Serialize;

use crate::cli::render::{Csv, Page, Report, Table, row};
use crate::finding::Finding;
use crate::jobs::changes::ChangePacket;
use crate::protocol::PacketKind;
use crate::support::words::{count, hex};

/// The table shows this many bytes of a packet.
const SHOWN_BYTES: usize = 20;

#[derive(Serialize)]
pub struct BlocksReport {
    pub profile: &'static str,
    #[serde(rename = "block_packets")]
    pub packets: Vec<ChangePacket>,
    #[serde(skip)]
    pub has_world: bool,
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
            page.paragraph(
                "From 64 changes on, whole sections are sent. With no world given, the rest of \
                 them is air.",
            );
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let rows = self.packets.iter().map(|p| {
            row![p.packet, p.chunk.x, p.chunk.z, p.blocks.len(), p.wire_bytes, hex(&p.bytes)]
        });
        csv.table("packet,chunk_x,chunk_z,blocks,wire_bytes,hex", rows);
    }
}
