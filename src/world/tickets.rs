//! Chunk-loader tickets. `forcedchunks.dat` lists them by mod; which chunks they force is not saved.

use super::{Dimension, read_document};
use crate::nbt::Compound;
use crate::region::ChunkError;

/// The mod of each ticket in a dimension.
pub(crate) fn tickets(dimension: &Dimension) -> Result<Vec<String>, ChunkError> {
    let file = dimension.folder.parent().join("forcedchunks.dat");
    if dimension.is_loose() || file.is_missing() {
        return Ok(Vec::new());
    }
    let holders = |root: Compound| {
        let mut tickets = Vec::new();
        for holder in root.compounds("TicketList") {
            // Forge holds the players' tickets, and each names its mod.
            let owner = holder.string("Owner").unwrap_or("(no owner)".into());
            tickets.extend(
                holder
                    .compounds("Tickets")
                    .map(|ticket| ticket.string("ModId").unwrap_or(owner.clone())),
            );
        }
        tickets.into_iter().map(String::from).collect()
    };
    read_document(&file, |nbt| Compound::parse(nbt).map(holders))
        .map_err(|damage| ChunkError::of_file(file.path(), damage))
}
