//! One file for each command: its arguments, its job and its report.

mod audit;
mod blocks;
mod compare;
mod decode;
mod diff;
mod encode;
mod golden;
mod inspect;
mod structure;
mod traffic;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use super::Console;
use super::output::Quiet;

const NOTHING_READABLE: &str = "no chunk could be read";

#[derive(Debug, Subcommand)]
pub enum Command {
    Audit(audit::AuditArgs),
    Encode(encode::EncodeArgs),
    Decode(decode::DecodeArgs),
    Structure(structure::StructureArgs),
    Inspect(inspect::InspectArgs),
    Diff(diff::DiffArgs),
    Golden(golden::GoldenArgs),
    Compare(compare::CompareArgs),
    Traffic(traffic::TrafficArgs),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Examples:
  chunkpkt completions bash > ~/.local/share/bash-completion/completions/chunkpkt
  chunkpkt completions fish > ~/.config/fish/completions/chunkpkt.fish")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        match self {
            Self::Audit(args) => args.run(console),
            Self::Encode(args) => args.run(console),
            Self::Decode(args) => args.run(console),
            Self::Structure(args) => args.run(console),
            Self::Inspect(args) => args.run(console),
            Self::Diff(args) => args.run(console),
            Self::Golden(args) => args.run(console),
            Self::Compare(args) => args.run(console),
            Self::Traffic(args) => args.run(console),
            Self::Completions { shell } => {
                // The generator panics if it cannot write, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut super::args::Cli::command(),
                    "chunkpkt",
                    &mut script,
                );
                Quiet::new(io::stdout()).write_all(&script).context("cannot write the script")?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
