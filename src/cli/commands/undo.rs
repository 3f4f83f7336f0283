//! `undo`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::Console;

#[derive(Debug, Args)]
pub struct UndoArgs {}

impl UndoArgs {
    pub fn run(self, _: &Console) -> Result<ExitCode> {
        bail!("`undo` is not built yet")
    }
}
