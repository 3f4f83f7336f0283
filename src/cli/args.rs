//! The top level of the command line, and the options that every command has.

use clap::{Args, ColorChoice, Parser, ValueEnum};

use super::commands::Command;
use super::parse;
use crate::finding::{Code, Finding, Level};

/// Chunk packets and frame structures of modded Minecraft 1.7.10, from the save alone.
///
/// A PATH is a region file, a folder of them, a dimension, a world, its level.dat, or a folder that
/// holds worlds. Worlds are only ever read.
#[derive(Debug, Parser)]
#[command(
    name = "chunkpkt",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  chunkpkt audit world --budget        What does each handler cost, and is anything wrong?
  chunkpkt encode r.0.0.mca -o out.bin The packets that a server sends for a region
  chunkpkt structure 4 70 4 --motor    Why does this motor not move?

Exit codes: 0 done; 1 done, with an error finding or a difference; 2 could not be done."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "General options")]
pub struct Global {
    /// How to print the result; `github` adds workflow annotations to the table
    #[arg(long, global = true, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    #[command(flatten)]
    pub policy: Policy,
    /// How many threads to use [default: one per core, up to 16]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// Show no progress and no status messages
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    Github,
}

/// Which findings count, and as what.
#[derive(Debug, Args)]
pub struct Policy {
    /// Raise a finding, or all `warnings`, to an error
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = parse::denied)]
    deny: Vec<Denied>,
    /// Silence a finding
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = parse::code)]
    allow: Vec<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denied {
    Code(Code),
    Warnings,
}

impl Policy {
    /// Denying a code by name wins over allowing it; allowing it wins over `--deny warnings`.
    pub fn silences(&self, code: Code) -> bool {
        self.allow.contains(&code) && !self.deny.contains(&Denied::Code(code))
    }

    pub fn apply(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| !self.silences(finding.code));
        for finding in &mut findings {
            let as_warning =
                finding.level == Level::Warning && self.deny.contains(&Denied::Warnings);
            if as_warning || self.deny.contains(&Denied::Code(finding.code)) {
                finding.level = Level::Error;
            }
        }
        crate::finding::sort(&mut findings);
        findings
    }
}
