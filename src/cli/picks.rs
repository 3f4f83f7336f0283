//! `--selection`, which `audit`, `doctor` and `find` share.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::Console;
use super::output::Output;
use crate::chunk::ChunkPos;
use crate::finding::Code;
use crate::jobs::selection::Picked;
use crate::support::words::{Grouped, list};
use crate::world::{Input, ScannedChunk};

/// A selection for MCA Selector, on its way to a file.
pub struct Picks {
    file: Output,
    picked: Picked,
    by_code: BTreeMap<&'static str, u64>,
}

impl Picks {
    pub fn new(file: Output) -> Self {
        Self { file, picked: Picked::default(), by_code: BTreeMap::new() }
    }

    pub fn add(&mut self, dimension: usize, pos: ChunkPos) {
        self.picked.add(dimension, pos);
    }

    /// Adds the chunk if there is any code to add it for.
    pub fn add_for(&mut self, scanned: &ScannedChunk, codes: impl Iterator<Item = Code>) {
        for code in codes {
            self.add(scanned.dimension_index, scanned.pos);
            *self.by_code.entry(code.name()).or_default() += 1;
        }
    }

    pub fn commit(mut self, input: &Input, console: &Console) -> Result<()> {
        self.picked.write(input, &mut self.file).context("the selection was not written")?;
        self.file.commit()?;
        let counts = list(
            self.by_code.iter().map(|(code, chunks)| format!("{} with {code}", Grouped(chunks))),
        );
        let colon = if counts.is_empty() { "" } else { ": " };
        console.status(format_args!(
            "The selection holds {}{colon}{counts}.",
            self.picked.summary(input)
        ));
        Ok(())
    }
}
