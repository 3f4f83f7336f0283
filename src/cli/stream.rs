//! Telling streams and slice folders from worlds, and opening a stream from a file or a pipe.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::parse;
use super::wire::WireArgs;
use crate::capture::{MAGIC_BYTES, SliceFolder, Stream, StreamOptions, WrongSettings, is_capture};
use crate::chunk::{ChunkPos, SectionMask};
use crate::jobs::replay::{Keep, Replay};
use crate::payload::{Header, Profile, Registry, Request};
use crate::protocol::{PacketKind, Stage};
use crate::region::SECTOR_BYTES;
use crate::store::{Node, PathKind, StorePath, identify};
use crate::support::Workers;
use crate::world::Input;

/// What a path holds, for the commands that take more than worlds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    World,
    Stream,
    Slices,
}

/// The options for bytes that have no framing to say what they are.
#[derive(Debug, Args)]
pub struct UnframedArgs {
    /// The bytes are one packet without its length and id: s21, s22, s23, s26 or s35
    #[arg(long, value_name = "PACKET", value_parser = body, conflicts_with = "payload")]
    body: Option<PacketKind>,
    /// The bytes are one full chunk's payload, with the sections in this mask
    ///
    /// The payload may be inflated or zlib data, and --chunk gives its position. `auto` takes the
    /// mask from that chunk of the world. In the vanilla profile, write MASK+ADD to give the mask
    /// of its Add arrays too.
    #[arg(long, value_name = "MASK|auto", value_parser = payload_masks)]
    payload: Option<PayloadMasks>,
}

#[derive(Clone, Copy, Debug)]
enum PayloadMasks {
    Given { sections: SectionMask, add_sections: SectionMask },
    OfTheSave,
}

fn body(text: &str) -> Result<PacketKind, String> {
    let kind = PacketKind::BODIES.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(text));
    kind.ok_or("expected s21, s22, s23, s26 or s35".into())
}

fn payload_masks(text: &str) -> Result<PayloadMasks, String> {
    if text == "auto" {
        return Ok(PayloadMasks::OfTheSave);
    }
    let (sections, add) = text.split_once('+').unwrap_or((text, "0"));
    Ok(PayloadMasks::Given { sections: parse::mask(sections)?, add_sections: parse::mask(add)? })
}

impl UnframedArgs {
    pub fn is_given(&self) -> bool {
        self.body.is_some() || self.payload.is_some()
    }

    /// How to read the bytes. `chunks` are those that `--chunk` names one by one.
    pub fn stage(
        &self,
        chunks: &[ChunkPos],
        world: Option<&Input>,
        wire: &WireArgs,
    ) -> Result<Option<Stage>> {
        let Some(masks) = self.payload else { return Ok(self.body.map(Stage::Body)) };
        ensure!(chunks.len() < 2, "a payload is one chunk, so give --chunk only once");
        let (sections, add_sections) = match (masks, world, chunks) {
            (PayloadMasks::Given { sections, add_sections }, ..) => (sections, add_sections),
            (PayloadMasks::OfTheSave, Some(world), &[pos]) => saved_masks(world, pos, wire)?,
            (PayloadMasks::OfTheSave, ..) => {
                bail!("`--payload auto` takes the mask from a save: give a world and --chunk X,Z")
            }
        };
        let pos = chunks.first().copied().unwrap_or_default();
        Ok(Some(Stage::Payload(Header { pos, full: true, sections, add_sections, has_sky: true })))
    }

    /// The option that says the same in another command, if one was given.
    pub fn option(&self) -> Option<String> {
        match self.payload {
            None => self.body.map(body_option),
            Some(PayloadMasks::OfTheSave) => Some("--payload auto".into()),
            Some(PayloadMasks::Given { sections, add_sections }) => {
                Some(format!("--payload {sections}+{add_sections}"))
            }
        }
    }
}

fn body_option(kind: PacketKind) -> String {
    format!("--body {}", kind.to_string().to_lowercase())
}

/// The sections that a server sends of a saved chunk, and those of them with an `Add` array.
fn saved_masks(
    world: &Input,
    pos: ChunkPos,
    wire: &WireArgs,
) -> Result<(SectionMask, SectionMask)> {
    let dimension = world.main_dimension()?;
    let chunk = dimension.reader().read(pos)?;
    let chunk = chunk.with_context(|| format!("{} has no chunk {pos}", dimension.name()))?;
    let header = |registry: Registry| *registry.prepare(&chunk, Request::full(true)).header();
    // Only vanilla has a use for the second mask, and the payload may turn out to be vanilla's.
    let in_vanilla = header(Registry::new(Profile::vanilla()));
    Ok((header(wire.for_world(world)?).sections, in_vanilla.add_sections))
}

impl InputKind {
    /// `is_unframed` says that the options describe a body or a payload, which can start with any
    /// bytes. A path that cannot be read counts as a world, whose error says why.
    pub fn of(path: &Path, is_unframed: bool) -> Self {
        let Ok((found, kind)) = identify(path) else { return Self::World };
        match kind {
            PathKind::Other | PathKind::Pipe => Self::Stream,
            PathKind::Folder => Self::of_folder(&found),
            PathKind::Region | PathKind::Nbt if is_unframed && !is_named_as_region(&found) => {
                Self::Stream
            }
            PathKind::Region if !is_surely_region(&found) && is_body(path) => Self::Stream,
            _ => Self::World,
        }
    }

    fn of_folder(folder: &StorePath) -> Self {
        let Ok(children) = folder.children() else { return Self::World };
        let names = Vec::from_iter(children.iter().map(|child| child.location.name()));
        let has =
            |ends: &[&str]| names.iter().any(|name| ends.iter().any(|end| name.ends_with(end)));
        if has(&["level.dat", "region", ".mca"]) {
            Self::World
        } else if names.iter().any(|name| SliceFolder::is_file_name(name))
            || names.iter().all(|name| name.starts_with('.'))
        {
            Self::Slices
        } else if has(&[".pcap", ".pcapng"]) {
            // It cannot be read as it is, and opening it as a stream says so.
            Self::Stream
        } else {
            Self::World
        }
    }
}

fn is_named_as_region(file: &StorePath) -> bool {
    let name = file.name().to_lowercase();
    name.contains(".mca") || name.contains(".mcr")
}

/// A file that starts with zeros is taken for a region, and most packet bodies start so too.
fn is_surely_region(file: &StorePath) -> bool {
    let is_whole_sectors = |size_bytes: u64| size_bytes.is_multiple_of(SECTOR_BYTES as u64);
    is_named_as_region(file)
        || matches!(file.node(), Ok(Node::File { size_bytes }) if is_whole_sectors(size_bytes))
}

fn is_body(path: &Path) -> bool {
    let stream = Stream::open(path, &StreamOptions::default());
    stream.is_ok_and(|stream| stream.fitting_body(&Registry::foundation()).is_some())
}

/// Whether `path` is a file of a world, beyond doubt.
fn is_part_of_world(path: &Path) -> bool {
    match identify(path) {
        Ok((_, PathKind::LevelDat | PathKind::Nbt)) => true,
        Ok((file, PathKind::Region)) => is_surely_region(&file),
        _ => false,
    }
}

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

/// Refuses a stream that other settings read far better, and names those.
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
    Ok(Replay::new(stream, registry, workers, keep)?)
}

/// Why nothing of a stream could be decoded, with the option that would read it if there is one.
pub fn why_unreadable(replay: &Replay) -> String {
    match replay.stream.fitting_body(replay.registry) {
        Some(kind) => format!(
            "this is the body of an {kind} packet, without the length and id that a stream has: \
             use `{}`",
            body_option(kind)
        ),
        None => "no packet could be decoded".into(),
    }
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
        let place = first.map_or(String::new(), |place| format!(" ({place})"));
        bail!("{}{place}", why_unreadable(&replay));
    }
    Ok(replay)
}
