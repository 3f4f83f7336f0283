//! Chunks selected for MCA Selector to import.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use super::JobError;
use crate::chunk::ChunkPos;
use crate::support::words::{count, list};
use crate::world::{Input, InputError, selection_entry};

/// By the index of their dimension.
#[derive(Default)]
pub struct SelectedChunks(BTreeMap<usize, BTreeSet<ChunkPos>>);

impl SelectedChunks {
    pub fn add(&mut self, dimension_index: usize, pos: ChunkPos) {
        self.0.entry(dimension_index).or_default().insert(pos);
    }

    /// `3 chunks of overworld`.
    pub fn summary(&self, input: &Input) -> String {
        if self.0.is_empty() { "no chunk".into() } else { list(self.shares(input)) }
    }

    /// Refuses chunks of several dimensions, since the file cannot say which chunk is of which.
    pub fn write(&self, input: &Input, out: &mut dyn Write) -> Result<(), JobError> {
        if self.0.len() > 1 {
            return Err(InputError::SeveralDimensions(self.shares(input).collect()).into());
        }
        for &chunk in self.0.values().flatten() {
            writeln!(out, "{}", selection_entry(chunk))?;
        }
        Ok(())
    }

    fn shares(&self, input: &Input) -> impl Iterator<Item = String> {
        self.0.iter().map(|(&index, chunks)| {
            format!("{} of {}", count(chunks.len(), "chunk"), input.dimensions()[index].name())
        })
    }
}
