//! The tables of where the server's bytes went.

use crate::cli::render::units::{or_blank, percent};
use crate::cli::render::{Page, Table, row};
use crate::jobs::replay::{Bandwidth, ChannelUse, PacketUse, Spent, TileUse};
use crate::support::words::Grouped;

const SHOWN_PACKETS: usize = 16;
const SHOWN_CHANNELS: usize = 10;
const SHOWN_TILES: usize = 10;

/// Every share is of all the packets.
pub fn tables(page: &mut Page, bandwidth: &Bandwidth) {
    let Bandwidth { bytes: whole, packets, channels, tile_entities, all_tile_entities: all } =
        bandwidth;
    let row = |name: String, spent: Spent| {
        row![name, Grouped(spent.count), Grouped(spent.bytes), percent(spent.bytes, *whole)]
    };
    let more = |rows: usize, spent| row(format!("({} more)", Grouped(rows)), spent);
    if !packets.is_empty() {
        page.table(Table::folded(
            &["packet", ">count", ">bytes", ">share"],
            packets,
            SHOWN_PACKETS,
            |PacketUse { id, name, spent }| {
                row(id.map_or("(no valid id)".into(), |id| format!("{id} {name}")), *spent)
            },
            |rest| more(rest.len(), rest.iter().map(|row| row.spent).sum()),
        ));
    }
    if !channels.is_empty() {
        page.table(Table::folded(
            &["channel", ">count", ">bytes", ">share"],
            channels,
            SHOWN_CHANNELS,
            |ChannelUse { name, spent }| row(name.clone(), *spent),
            |rest| more(rest.len(), rest.iter().map(|row| row.spent).sum()),
        ));
    }
    if !tile_entities.is_empty() {
        let shown = &tile_entities[..tile_entities.len().min(SHOWN_TILES)];
        let tile = |TileUse { pos, dimension, spent, id, block, .. }: &TileUse| {
            let about = row![or_blank(*dimension), or_blank(block.as_ref()), or_blank(id.as_ref())];
            [row(pos.to_string(), *spent), about].concat()
        };
        let columns = ["tile entity", ">count", ">bytes", ">share", ">dimension", "block", "id"];
        let mut table = Table::new(&columns, shown.iter().map(tile));
        let Spent { count, bytes } = shown.iter().map(|row| row.spent).sum();
        if count < all.count {
            let rest = Spent { count: all.count - count, bytes: all.bytes - bytes };
            table.push(row("(others)".into(), rest));
        }
        page.table(table);
    }
}
