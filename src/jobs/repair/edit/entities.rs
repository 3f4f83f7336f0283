//! Removing entities from a chunk, or from under a player.

use crate::chunk::{Chunk, ChunkObject, held_items};
use crate::jobs::repair::holdings::LostContents;
use crate::nbt::{Compound, Splice, kind};

/// Removes the entities that `should_go` picks. It is given each with its index among
/// [`Chunk::entities_with_mounts`]. A rider stays when its mount goes, and a mount when its rider
/// does.
pub fn remove_entities<'n>(
    chunk: &'n Chunk,
    splice: &mut Splice<'n>,
    mut should_go: impl FnMut(usize, ChunkObject<'n>) -> bool,
) {
    let Some(level) = chunk.nbt() else { return };
    let mut is_listed = Vec::new();
    let mut indexes = 0..;
    for listed in chunk.listed_entities() {
        let staying = listed.with_mounts().zip(&mut indexes).filter(|&(it, at)| !should_go(at, it));
        let staying = Vec::from_iter(staying.map(|(entity, _)| entity.nbt));
        is_listed.push(!staying.is_empty());
        if !staying.is_empty() && staying.len() < listed.with_mounts().count() {
            splice.replace_compound(listed.nbt, riding_each_other(&staying));
        }
    }
    let mut is_listed = is_listed.into_iter();
    splice.retain(level, "Entities", |_| is_listed.next().unwrap_or(true));
}

/// Removes those mounts of a player that `should_go` picks. They are seated on what is left.
pub fn remove_mounts<'n>(
    player: Compound<'n>,
    splice: &mut Splice<'n>,
    mut should_go: impl FnMut(ChunkObject<'n>) -> bool,
) {
    let mounts = ChunkObject::entity(player).with_mounts().skip(1);
    let staying = Vec::from_iter(mounts.filter(|&it| !should_go(it)).map(|mount| mount.nbt));
    if staying.is_empty() {
        splice.remove_entry(player, "Riding");
    } else {
        splice.set(player, "Riding", kind::COMPOUND, &riding_each_other(&staying));
    }
}

/// What goes with one entity: itself and what it carries, without its mount.
pub fn lost_with(entity: ChunkObject) -> LostContents {
    let of_mount = entity.with_mounts().nth(1).map_or(0, |mount| held_items(mount.nbt));
    let items = held_items(entity.nbt).saturating_sub(of_mount);
    LostContents { entities: 1, items, ..LostContents::NOTHING }
}

/// The tags of the first of `entities`, riding the second, and so on.
fn riding_each_other(entities: &[Compound]) -> Vec<u8> {
    let mut mount = Vec::new();
    for &entity in entities.iter().rev() {
        let mut splice = Splice::new(entity.document_parts()[1]);
        if mount.is_empty() {
            splice.remove_entry(entity, "Riding");
        } else {
            splice.set(entity, "Riding", kind::COMPOUND, &mount);
        }
        mount = splice.finish();
    }
    mount
}
