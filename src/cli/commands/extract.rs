//! `extract`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::Console;

#[derive(Debug, Args)]
pub struct ExtractArgs {}

impl ExtractArgs {
    pub fn run(self, _: &Console) -> Result<ExitCode> {
        bail!("`extract` is not built yet")
    }
}
