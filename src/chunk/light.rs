//! Working out a chunk's light from its blocks, by the game's rule.
//!
//! A cell has the light of its own block, or that of its brightest neighbour less its own opacity
//! and at least less 1. Only this chunk is looked at, and a modded block counts as opaque and dark.

use super::{BlockFacts, CELLS, Chunk, Plane};

const FULL: u8 = 15;
const LAYER: usize = 256;

/// The level of one kind of light in each cell of a chunk, at the index `y << 8 | z << 4 | x`.
pub(crate) struct Light(Vec<u8>);

impl Light {
    /// `plane` is the block light or the sky light. Light that the chunk stores in some of its
    /// sections spreads to the others too.
    pub fn work_out(chunk: &Chunk, plane: Plane) -> Self {
        let mut levels = vec![0; 16 * CELLS];
        let mut dimming = vec![1; 16 * CELLS];
        for (y, section) in chunk.sections() {
            for (index, id) in section.ids().enumerate() {
                let cell = usize::from(y) * CELLS + index;
                let (opacity, own) = BlockFacts::of(id)
                    .map_or((FULL, 0), |facts| (facts.light_opacity, facts.light_value));
                // An opaque block that shines, such as a lit furnace, lets light through.
                dimming[cell] = if own > 0 && opacity >= FULL { 1 } else { opacity.max(1) };
                let stored = section.cell(plane, index) as u8;
                levels[cell] = if plane == Plane::BlockLight { stored.max(own) } else { stored };
            }
        }
        if plane == Plane::SkyLight {
            let heights = chunk.height_map();
            for (cell, level) in levels.iter_mut().enumerate() {
                if (cell / LAYER) as i32 >= heights[cell % LAYER] {
                    *level = FULL;
                }
            }
        }
        // Light only gets dimmer as it spreads, so each level is final before its turn comes.
        for level in (2..=FULL).rev() {
            for cell in 0..levels.len() {
                if levels[cell] == level {
                    for next in neighbours(cell) {
                        levels[next] = levels[next].max(level.saturating_sub(dimming[next]));
                    }
                }
            }
        }
        Self(levels)
    }

    /// The light of section `y`, which must be below 16, as the nibble array that is stored.
    pub fn of_section(&self, y: u8) -> Vec<u8> {
        let levels = &self.0[usize::from(y) * CELLS..][..CELLS];
        levels.as_chunks().0.iter().map(|[even, odd]| odd << 4 | even).collect()
    }
}

/// The cells of the same chunk that share a face with `cell`.
fn neighbours(cell: usize) -> impl Iterator<Item = usize> {
    [(1, 16), (16, 16), (LAYER, 256)].into_iter().flat_map(move |(step, cells_along_axis)| {
        let along = cell / step % cells_along_axis;
        let before = (along > 0).then(|| cell - step);
        let after = (along + 1 < cells_along_axis).then_some(cell + step);
        before.into_iter().chain(after)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chunk::{Block, BlockPos, ChunkPos};

    const STONE: u32 = 1;
    const WATER: u32 = 9;
    const TORCH: u32 = 50;
    const MODDED: u32 = 3000;

    fn levels(blocks: &[([i32; 3], u32)], plane: Plane) -> impl Fn([usize; 3]) -> u32 + use<> {
        let mut chunk = Chunk::new(ChunkPos::default());
        for &([x, y, z], id) in blocks {
            chunk.set_block(BlockPos::new(x, y, z), Block::new(id, 0)).unwrap();
        }
        let light = Light::work_out(&chunk, plane);
        move |[x, y, z]| plane.get(&light.of_section(y as u8 >> 4), (y & 15) << 8 | z << 4 | x)
    }

    #[test]
    fn a_torch_shines_round_obstacles_and_into_the_next_section_but_not_round_the_edge() {
        let blocks =
            [([0, 15, 8], TORCH), ([1, 15, 8], STONE), ([0, 15, 9], WATER), ([0, 15, 7], MODDED)];
        let at = levels(&blocks, Plane::BlockLight);
        assert_eq!(blocks.map(|(pos, _)| at(pos.map(|axis| axis as usize))), [14, 0, 11, 0]);
        assert_eq!([[0, 17, 8], [2, 15, 8], [15, 15, 7], [0, 2, 8]].map(at), [12, 10, 0, 1]);
    }

    #[test]
    fn the_sky_shines_under_a_roof_from_the_side() {
        let at = levels(&[([5, 20, 5], STONE), ([9, 20, 9], TORCH)], Plane::SkyLight);
        assert_eq!([[5, 21, 5], [5, 20, 5], [5, 3, 5], [9, 3, 9]].map(at), [15, 0, 14, 15]);
    }
}
