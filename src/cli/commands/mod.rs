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
use clap::{Arg, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use super::Console;
use super::args::Global;
use super::output::Quiet;

const NOTHING_READABLE: &str = "no chunk could be read";

/// clap lists all commands under one heading, so the groups are written out here.
const HELP_TEMPLATE: &str = "\
{about-with-newline}
{usage-heading} {usage}

For mod developers:
  audit        Measure each handler against its budget, and check that every chunk survives
  encode       Write the packets for chunks or block changes
  decode       Read a capture, a packet stream or bytes from a bug report
  golden       Record what each handler sends, and check that in CI
  extract      Copy some chunks into a small world
  compare      Compare the wire formats on the same chunks
  traffic      Show what a joining or travelling player receives

For server admins:
  doctor       Say whether a world will start, crash, kick players or lose work
  repair       Mend a world, or remove what crashes it
  undo         Put back what `repair --apply` replaced

For builders:
  structure    Say what a motor moves and what stops it, or try a design
  latches      Check a pack's frame config

For everyone:
  find         Find blocks, items, entities, players, motors, chunk loaders or unvisited chunks
  inspect      Show what a world, a region file, a chunk or a block holds
  diff         Compare two worlds, captures or sets of packets
  completions  Print a script that completes these commands in a shell

Options:
{options}{after-help}";

/// Chunk packets, world health and frame machines of modded Minecraft 1.7.10
///
/// A PATH is a region file, a folder of them, a dimension, a world, its level.dat, or a folder that
/// holds worlds; or a zip of any of those. Only `repair --apply` and `undo` write to a world.
#[derive(Debug, Parser)]
#[command(
    name = "chunkpkt",
    version,
    max_term_width = 100,
    help_template = HELP_TEMPLATE,
    after_help = "\
Examples:
  chunkpkt audit world --budget        What does each handler cost, and is anything wrong?
  chunkpkt decode capture.pcap         What did the server really send?
  chunkpkt doctor world                Will this world start, crash, kick or lose work?
  chunkpkt structure 4 70 4 --motor    Why does this motor not move?

`chunkpkt COMMAND --help` describes one command.
Exit codes: 0 done; 1 done, with an error or a difference; 2 could not be done or checked."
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
    #[command(mut_args = hide_packet_option)]
    Doctor(doctor::DoctorArgs),
    #[command(mut_args = hide_packet_option)]
    Repair(repair::RepairArgs),
    Undo(undo::UndoArgs),
    #[command(mut_args = hide_packet_option)]
    Find(find::FindArgs),
    Encode(encode::EncodeArgs),
    Decode(decode::DecodeArgs),
    Structure(structure::StructureArgs),
    Latches(latches::LatchesArgs),
    #[command(mut_args = hide_packet_option)]
    Inspect(inspect::InspectArgs),
    #[command(mut_args = hide_packet_option)]
    Diff(diff::DiffArgs),
    Golden(golden::GoldenArgs),
    #[command(mut_args = hide_packet_option)]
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

/// Leaves the options that say how packets are encoded out of `-h`, for a command whose main job is
/// not packets. `--help` still lists them.
fn hide_packet_option(option: Arg) -> Arg {
    match option.get_long() {
        Some("sky" | "no-sky" | "profile" | "registry" | "exact") => option.hide_short_help(true),
        _ => option,
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_lists_every_command_once() {
        for command in Cli::command().get_subcommands() {
            let line_start = format!("\n  {} ", command.get_name());
            assert_eq!(HELP_TEMPLATE.matches(&line_start).count(), 1, "{line_start}");
        }
    }
}
