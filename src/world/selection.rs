//! Which part of an input a job is about.

use super::{Input, InputError};
use crate::chunk::ChunkPos;

/// Which chunks of a path to read, and what is overridden.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub dimension: Option<String>,
    pub has_sky: Option<bool>,
    pub chunks: Vec<ChunkPos>,
}

impl Selection {
    pub fn apply(&self, input: &mut Input) -> Result<(), InputError> {
        match &self.dimension {
            Some(dimension) => input.select_dimension(dimension)?,
            None if !self.chunks.is_empty() => input.select_main_dimension()?,
            None => {}
        }
        if let Some(has_sky) = self.has_sky {
            input.set_sky(has_sky);
        }
        if !self.chunks.is_empty() {
            input.select_chunks(self.chunks.iter().copied());
        }
        Ok(())
    }
}
