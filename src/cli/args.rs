//! The options that every command has.

use clap::{Args, ColorChoice, ValueEnum};

use super::parse;
use crate::finding::{Code, Finding, Level};
use crate::support::words::{list, nearest};

#[derive(Debug, Args)]
#[command(next_help_heading = "General options")]
pub struct Global {
    /// How to print the result; `github` adds workflow annotations to the table
    #[arg(long, global = true, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    #[command(flatten)]
    pub policy: Policy,
    /// How many places to list for each finding [default: 5 in a table, else 10]
    #[arg(long, global = true, value_name = "N|all", value_parser = parse::limit)]
    pub places: Option<usize>,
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

// Which findings count, and at what level.
#[derive(Debug, Args)]
pub struct Policy {
    /// Treat findings with this code, or all `warnings`, as errors
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = denied)]
    deny: Vec<Denied>,
    /// Leave out findings with this code
    #[arg(long, global = true, value_name = "CODE", value_delimiter = ',', value_parser = code)]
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

    /// Drops the findings that are silenced, raises those that are denied, and sorts them.
    pub fn apply(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| !self.silences(finding.code));
        for finding in &mut findings {
            if self.deny.contains(&Denied::Code(finding.code))
                || finding.level == Level::Warning && self.deny.contains(&Denied::Warnings)
            {
                finding.level = Level::Error;
            }
        }
        crate::finding::sort(&mut findings);
        findings
    }
}

fn code(text: &str) -> Result<Code, String> {
    if let Some(&code) = Code::ALL.iter().find(|code| code.name() == text) {
        return Ok(code);
    }
    Err(match nearest(text, Code::ALL.iter().map(|code| code.name())) {
        Some(name) => format!("there is no such code; did you mean {name}?"),
        None => format!("the codes are {}", list(Code::ALL)),
    })
}

fn denied(text: &str) -> Result<Denied, String> {
    if text == "warnings" { Ok(Denied::Warnings) } else { code(text).map(Denied::Code) }
}
