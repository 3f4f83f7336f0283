//! One file for each command: its arguments, its job and its report.

mod audit;
mod blocks;
mod compare;
mod decode;
mod diff;
mod doctor;
mod encode;
mod extract;
mod find;
mod golden;
mod inspect;
mod latches;
mod repair;
mod structure;
mod traffic;
mod undo;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use super::Console;
use super::args::Global;
use super::output::Quiet;

const NOTHING_READABLE: &str = "no chunk could be read";

/// Chunk packets and frame structures of modded Minecraft 1.7.10, from the save alone.
///
/// A PATH is a region file, a folder of them, a dimension, a world, its level.dat, or a folder that
/// holds worlds; or a zip of any of those. Worlds are only ever read.
#[derive(Debug, Parser)]
#[command(
    name = "chunkpkt",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  chunkpkt audit world --budget        What does each handler cost, and is anything wrong?
  chunkpkt doctor world                Will this world start, crash, kick or lose work?
  chunkpkt decode capture.pcap         What did the server really send?
  chunkpkt structure 4 70 4 --motor    Why does this motor not move?

Exit codes: 0 done; 1 done, with an error finding or a difference; 2 could not be done."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    Audit(audit::AuditArgs),
    Doctor(doctor::DoctorArgs),
    Repair(repair::RepairArgs),
    Undo(undo::UndoArgs),
    Find(find::FindArgs),
    Encode(encode::EncodeArgs),
    Decode(decode::DecodeArgs),
    Structure(structure::StructureArgs),
    Latches(latches::LatchesArgs),
    Inspect(inspect::InspectArgs),
    Diff(diff::DiffArgs),
    Golden(golden::GoldenArgs),
    Extract(extract::ExtractArgs),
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
            Self::Doctor(args) => args.run(console),
            Self::Repair(args) => args.run(console),
            Self::Undo(args) => args.run(console),
            Self::Latches(args) => args.run(console),
            Self::Extract(args) => args.run(console),
            Self::Find(args) => args.run(console),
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
                clap_complete::generate(shell, &mut Cli::command(), "chunkpkt", &mut script);
                Quiet::new(io::stdout()).write_all(&script).context("cannot write the script")?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
