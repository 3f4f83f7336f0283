//! `--selection`, which `audit`, `doctor` and `find` share.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::Console;
use super::output::Output;
use crate::chunk::ChunkPos;
use crate::finding::Code;
use crate::jobs::selection::SelectedChunks;
use crate::support::words::{Grouped, list};
use crate::world::{Input, ScannedChunk};

/// A selection for MCA Selector, on its way to a file.
pub struct SelectionFile {
    file: Output,
    chunks: SelectedChunks,
    chunks_by_code: BTreeMap<&'static str, u64>,
}

impl SelectionFile {
    pub fn new(file: Output) -> Self {
        Self { file, chunks: SelectedChunks::default(), chunks_by_code: BTreeMap::new() }
    }

    pub fn add(&mut self, dimension_index: usize, pos: ChunkPos) {
        self.chunks.add(dimension_index, pos);
    }

    /// Adds the chunk because of a finding, which the status message counts.
    pub fn add_for(&mut self, scanned: &ScannedChunk, code: Code) {
        self.add(scanned.dimension_index, scanned.pos);
        *self.chunks_by_code.entry(code.name()).or_default() += 1;
    }

    pub fn commit(mut self, input: &Input, console: &Console) -> Result<()> {
        self.chunks.write(input, &mut self.file).context("the selection was not written")?;
        self.file.commit()?;
        let counts = self.chunks_by_code.iter();
        let counts = list(counts.map(|(code, chunks)| format!("{} with {code}", Grouped(chunks))));
        let colon = if counts.is_empty() { "" } else { ": " };
        let summary = self.chunks.summary(input);
        console.status(format_args!("The selection holds {summary}{colon}{counts}."));
        Ok(())
    }
}
