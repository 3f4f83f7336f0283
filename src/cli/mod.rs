//! The command line: arguments, a file for each command, and the one path that prints.

mod args;
mod chunk_outputs;
mod commands;
mod console;
mod drafts;
mod hints;
mod html;
mod lost_player;
mod mends;
mod output;
mod parse;
mod render;
mod repair_command;
mod selection_file;
mod shell;
mod source;
mod stream;
mod wire;

use std::process::ExitCode;

use clap::Parser;

use console::Console;

/// The job could not be done.
const FAILURE: u8 = 2;

/// Runs the `chunkpkt` command with this process's arguments.
pub fn main() -> ExitCode {
    let words = std::env::args_os().filter(|word| !(cfg!(windows) && word == shell::STOP_PARSING));
    let commands::Cli { command, global } =
        commands::Cli::try_parse_from(words).unwrap_or_else(|error| {
            if error.use_stderr() && asks_for_json() {
                // The usage error itself follows, on standard error.
                let message = error.to_string();
                let cause = message.lines().take_while(|line| !line.is_empty()).map(str::trim);
                let message = Vec::from_iter(cause).join(" ");
                let message = message.trim_start_matches("error: ");
                let _ = render::json::write_failure(&mut std::io::stdout(), message, &[]);
            }
            error.exit()
        });
    let console = Console::new(global);
    command.run(&console).unwrap_or_else(|error| {
        console.error(&error);
        ExitCode::from(FAILURE)
    })
}

/// clap gives no values for a command line that it has refused, so this looks at the words.
fn asks_for_json() -> bool {
    let words: Vec<_> = std::env::args_os().collect();
    words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair[0] == "--format" && pair[1] == "json")
}
