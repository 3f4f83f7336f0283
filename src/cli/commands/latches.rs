//! `latches`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::Console;

#[derive(Debug, Args)]
pub struct LatchesArgs {}

impl LatchesArgs {
    pub fn run(self, _: &Console) -> Result<ExitCode> {
        bail!("`latches` is not built yet")
    }
}
