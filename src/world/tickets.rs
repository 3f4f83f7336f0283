//! Chunk-loader tickets. `forcedchunks.dat` lists them by mod, but not the chunks that they load.

use memchr::memmem;

use super::{Dimension, read_document};
use crate::chunk::{BlockPos, Chunk, ChunkPos};
use crate::finding::{Code, Finding, Findings};
use crate::nbt::{Compound, Tag, decode_string};
use crate::region::ChunkError;

pub(crate) struct Ticket {
    pub mod_id: String,
    pub player: Option<String>,
    /// The chunk loader, if the mod saved its position in a form that we recognise.
    pub block: Option<BlockPos>,
    /// That block's chunk, or the chunk of the entity that holds the ticket.
    pub chunk: Option<ChunkPos>,
}

fn read_tickets(dimension: &Dimension) -> Result<Vec<Ticket>, ChunkError> {
    let file = dimension.folder.parent().join("forcedchunks.dat");
    if dimension.is_loose() || file.is_missing() {
        return Ok(Vec::new());
    }
    read_document(&file, |nbt| Compound::parse(nbt).map(tickets_in))
        .map_err(|damage| ChunkError::of_file(file.path(), damage))
}

/// A dimension's tickets. A file that cannot be read has none, and is added to `findings`.
pub(crate) fn tickets_or_finding(dimension: &Dimension, findings: &mut Findings) -> Vec<Ticket> {
    readable_tickets(dimension, findings).unwrap_or_default()
}

/// A dimension's tickets, or `None` if their file cannot be read, which is added to `findings`.
pub(crate) fn readable_tickets(
    dimension: &Dimension,
    findings: &mut Findings,
) -> Option<Vec<Ticket>> {
    let report = |error: ChunkError| {
        let message = "The chunk loaders' tickets cannot be read, so they are not listed.";
        let finding = if error.damage.is_unchecked() {
            Finding::not_checked()
        } else {
            Finding::new(Code::FileDamaged, message)
        };
        findings.push(finding.at(error.place(Some(dimension.name()))));
    };
    read_tickets(dimension).map_err(report).ok()
}

/// The chunks that the ChickenChunks loaders in `chunk` keep loaded. That mod's tickets have no
/// position, but every loader that its own files list is a tile entity.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) fn loaded_by_tiles(chunk: &Chunk) -> Vec<ChunkPos> {
    let mut loaded = Vec::new();
    // A chunk can have thousands of tile entities, and nearly none has a loader.
    if memmem::find(&chunk.tile_entities.bytes, b"Chicken").is_none() {
        return loaded;
    }
    for tile in chunk.tiles() {
        if tile.is("ChickenChunkLoader") || tile.is("ChickenSpotLoader") {
            // A radius of 1 is the loader's own chunk. Its shape lies within this square.
            let reach = tile.nbt.int("radius").unwrap_or(1).clamp(1, 32) - 1;
            let ChunkPos { x, z } = tile.pos().chunk();
            for x in x - reach..=x + reach {
                loaded.extend((z - reach..=z + reach).map(|z| ChunkPos::new(x, z)));
            }
        }
    }
    loaded.sort_unstable();
    loaded.dedup();
    loaded
}

fn tickets_in(root: Compound) -> Vec<Ticket> {
    let mut tickets = Vec::new();
    for holder in root.compounds("TicketList") {
        let owner = holder.string("Owner").unwrap_or("(no owner)".into());
        for ticket in holder.compounds("Tickets") {
            let block = ticket.compound("ModData").and_then(position_in);
            let entity_chunk = ticket.int("chunkX").zip(ticket.int("chunkZ"));
            let entity_chunk = entity_chunk.map(|(x, z)| ChunkPos::new(x, z));
            tickets.push(Ticket {
                // Forge itself is the owner of players' tickets, so each of those names its mod.
                mod_id: ticket.string("ModId").unwrap_or(owner.clone()).into(),
                player: ticket.string("Player").map(String::from),
                block,
                chunk: entity_chunk.or(block.map(BlockPos::chunk)),
            });
        }
    }
    tickets
}

/// Each mod names the coordinates in its own way: Railcraft `xCoord`, BuildCraft `quarryX`,
/// MineFactory Reloaded `X`. So this takes three ints whose names differ only in x, y and z.
fn position_in(data: Compound) -> Option<BlockPos> {
    // No mod's ticket has more tags or longer names, and the search is quadratic in both.
    for (name, tag) in data.entries().take(64).filter(|(name, _)| name.len() <= 64) {
        let Tag::Int(x) = tag else { continue };
        let name = decode_string(name);
        for (at, letter) in name.match_indices(['x', 'X']) {
            let (y, z) = if letter == "x" { ('y', 'z') } else { ('Y', 'Z') };
            let axis = |letter| data.int(&format!("{}{letter}{}", &name[..at], &name[at + 1..]));
            if let (Some(y @ 0..=255), Some(z)) = (axis(y), axis(z)) {
                return Some(BlockPos::new(x, y, z));
            }
        }
    }
    data.entries().find_map(|(_, tag)| position_in(tag.compound()?))
}

#[cfg(test)]
mod tests {
    use fastnbt::nbt;

    use super::*;

    #[test]
    fn a_position_is_found_under_any_mods_names() {
        let position = |data| {
            let document = fastnbt::to_bytes(&data).unwrap();
            position_in(Compound::parse(&document).unwrap())
        };
        for data in [
            nbt!({"xCoord": -1, "yCoord": 2, "zCoord": 3, "type": "anchor"}),
            nbt!({"boxX": -1, "boxY": 2, "boxZ": 3}),
            nbt!({"loader": {"x": -1, "y": 2, "z": 3}}),
        ] {
            assert_eq!(position(data), Some(BlockPos::new(-1, 2, 3)));
        }
        // Without a height, these may be a block's or a chunk's.
        assert_eq!(position(nbt!({"x": -1, "z": 3})), None);
    }
}
