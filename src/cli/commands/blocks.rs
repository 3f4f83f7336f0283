//! What `encode --block` prints.

use serde::Serialize;

use crate::cli::render::{Columns, Csv, Page, Report};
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
        page.table(columns().table(&self.packets));
        if !self.has_world && self.packets.iter().any(|packet| packet.packet == PacketKind::S21) {
            page.paragraph(
                "From 64 changes on, whole sections are sent. With no world given, the rest of \
                 them is air.",
            );
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        columns().write_csv(csv, &self.packets);
    }
}

fn columns() -> Columns<'static, ChangePacket> {
    Columns::<ChangePacket>::new()
        .text("packet", "packet", |row| row.packet)
        .chunk(|row| Some(row.chunk))
        .number("blocks", "blocks", |row| row.blocks.len())
        .number("bytes", "wire_bytes", |row| row.wire_bytes)
        .table_only("on the wire", |row| {
            let (shown, rest) = row.bytes.split_at(row.bytes.len().min(SHOWN_BYTES));
            hex(shown) + if rest.is_empty() { "" } else { " ..." }
        })
        .csv_only("hex", |row| hex(&row.bytes))
}
