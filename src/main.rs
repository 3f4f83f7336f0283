//! The `chunkpkt` command.

fn main() -> std::process::ExitCode {
    chunkpkt::cli::main()
}
