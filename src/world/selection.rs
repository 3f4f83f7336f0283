//! Which part of an input a job is about.

mod chunk_set;

use super::{Input, InputError};
use crate::chunk::ChunkPos;

#[cfg(feature = "cli")]
pub use chunk_set::selection_entry;
pub use chunk_set::{ChunkArea, ChunkSet};

/// Which chunks of a path to read, and what is overridden.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub dimension: Option<String>,
    pub has_sky: Option<bool>,
    /// Chunks that were named one by one.
    pub chunks: Vec<ChunkPos>,
    pub areas: Vec<ChunkArea>,
}

impl Selection {
    /// `None` if every chunk is wanted.
    pub fn chunk_set(&self) -> Option<ChunkSet> {
        if self.chunks.is_empty() && self.areas.is_empty() {
            return None;
        }
        Some(ChunkSet { named: self.chunks.iter().copied().collect(), areas: self.areas.clone() })
    }

    pub fn apply(&self, input: &mut Input) -> Result<(), InputError> {
        let chunks = self.chunk_set();
        if let Some(dimension) = &self.dimension {
            input.select_dimension(dimension)?;
        } else if chunks.is_some() {
            input.select_main_dimension()?;
        }
        if let Some(has_sky) = self.has_sky {
            input.set_sky(has_sky);
        }
        if let Some(chunks) = chunks {
            input.select_chunk_set(chunks);
        }
        Ok(())
    }
}
