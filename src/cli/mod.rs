//! The command line: arguments, a file for each command, and the one path that prints.

mod args;
mod commands;
mod console;
mod html;
mod output;
mod parse;
mod render;
mod source;

use std::process::ExitCode;

use clap::Parser;

use console::Console;

/// The job could not be done.
const FAILURE: u8 = 2;

/// Runs the `chunkpkt` command with this process's arguments.
pub fn main() -> ExitCode {
    let args::Cli { command, global } = args::Cli::parse();
    let console = Console::new(global);
    command.run(&console).unwrap_or_else(|error| {
        console.error(&error);
        ExitCode::from(FAILURE)
    })
}
