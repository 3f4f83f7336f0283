//! Finding the cells of one block in a chunk, without decoding the others.

use crate::chunk::{BlockId, BlockPos, Chunk, Plane, Section};

/// Where `id` is in `chunk`, from the bottom up.
pub(super) fn cells_of(chunk: &Chunk, id: BlockId) -> impl Iterator<Item = BlockPos> {
    chunk.sections().flat_map(move |(y, section)| {
        let cells = candidates(section, id).into_iter();
        cells
            .filter(move |&index| section.block(index).id == id)
            .map(move |index| chunk.pos().block_at_cell(y, index))
    })
}

/// The cells whose lowest plane agrees with `id`.
fn candidates(section: &Section, id: BlockId) -> Vec<usize> {
    if let Some(wide) = section.plane(Plane::Blocks16) {
        return indices_of(wide.as_chunks().0, (id.0 as u16).to_be_bytes());
    }
    let needs_add = id.0 & 0xf00 != 0;
    if needs_add && !section.has(Plane::Add) {
        return Vec::new();
    }
    indices_of(section.plane_or_zeros(Plane::Blocks), id.0 as u8)
}

fn indices_of<T: Copy + Eq>(values: &[T], wanted: T) -> Vec<usize> {
    // Most sections have none, and a loop with no early exit is vectorised.
    if !values.iter().fold(false, |seen, &value| seen | (value == wanted)) {
        return Vec::new();
    }
    (0..values.len()).filter(|&index| values[index] == wanted).collect()
}
