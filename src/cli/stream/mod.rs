//! Opening a stream from a file or a pipe, and replaying it.

mod input_kind;
mod unframed;

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};

use crate::capture::{MAGIC_BYTES, Stream, StreamOptions, WrongSettings, is_capture};
use crate::jobs::replay::{Keep, Replay};
use crate::payload::Registry;
use crate::support::Workers;
use input_kind::is_part_of_world;
use unframed::body_option;

pub use input_kind::InputKind;
pub use unframed::UnframedArgs;

pub const NOTHING_DECODED: &str = "no packet could be decoded";

pub fn open(path: &Path, options: &StreamOptions) -> Result<Stream> {
    if path != Path::new("-") {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder, not a packet stream or a capture");
        ensure!(
            options.unframed.is_some() || !is_part_of_world(path),
            "{name} is part of a world, not a packet stream; `encode -o` makes one"
        );
        return Ok(Stream::open(path, options)?);
    }
    let mut head = Vec::new();
    io::stdin().take(MAGIC_BYTES as u64).read_to_end(&mut head).context("standard input")?;
    let is_interruptible = Arc::new(AtomicBool::new(false));
    // Ctrl-C is how a live capture is stopped, and it reaches the whole pipeline.
    if is_capture(&head) {
        // Without the handler, Ctrl-C ends this program too.
        let _ = outlive_first_interrupt(&is_interruptible);
    }
    let stream = Stream::from_reader(path, head.chain(io::stdin()), options);
    is_interruptible.store(true, Ordering::SeqCst);
    Ok(stream?)
}

/// An interrupt sets the flag, and ends the program if that was set already.
#[cfg(unix)]
fn outlive_first_interrupt(flag: &Arc<AtomicBool>) -> io::Result<()> {
    use signal_hook::consts::SIGINT;

    signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(flag))?;
    signal_hook::flag::register(SIGINT, Arc::clone(flag)).map(drop)
}

#[cfg(not(unix))]
fn outlive_first_interrupt(flag: &Arc<AtomicBool>) -> io::Result<()> {
    let flag = Arc::clone(flag);
    let handle = move || {
        if flag.swap(true, Ordering::SeqCst) {
            std::process::exit(super::drafts::INTERRUPTED);
        }
    };
    ctrlc::set_handler(handle).map_err(io::Error::other)
}

/// Refuses a stream that other options would read far better, and names those.
pub fn replay<'a>(
    stream: &'a Stream,
    registry: &'a Registry,
    workers: &Workers,
    keep: Keep,
) -> Result<Replay<'a>> {
    stream.check_settings(registry).map_err(|wrong| {
        let advice = match wrong {
            WrongSettings::Sky { given: true } => "; leave out --sky".into(),
            WrongSettings::Sky { given: false } => "; leave out --no-sky".into(),
            WrongSettings::Profile { fitting, .. } => format!(": use `--profile {fitting}`"),
        };
        stream.error(format_args!("{wrong}{advice}"))
    })?;
    let replay = Replay::new(stream, registry, workers, keep)?;
    if replay.is_unreadable()
        && let Some(kind) = stream.fitting_body(registry)
    {
        bail!(stream.error(format_args!(
            "it does not decode as given, but it fits as an {kind} packet without its length and \
             id: use `{}`",
            body_option(kind)
        )));
    }
    Ok(replay)
}

/// [`replay`] for a command that compares the stream's chunks, and so cannot do without them.
pub fn replay_to_compare<'a>(
    stream: &'a Stream,
    registry: &'a Registry,
    workers: &Workers,
) -> Result<Replay<'a>> {
    let replay = replay(stream, registry, workers, Keep::Contents)?;
    if replay.is_unreadable() {
        let first = replay.findings.iter().flat_map(|finding| &finding.places).next();
        let place = first.map_or(String::new(), |place| format!(": {place}"));
        bail!("{NOTHING_DECODED}{place}");
    }
    Ok(replay)
}
