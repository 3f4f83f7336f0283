//! `diff`.

pub(super) mod first_bytes;
mod items;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::capture::{SliceFolder, Stream, StreamOptions};
use crate::cli::render::Report;
use crate::cli::source::{self, SelectionArgs};
use crate::cli::stream::{InputKind, UnframedArgs};
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse, stream};
use crate::jobs::Golden;
use crate::jobs::diff::items::diff_items;
use crate::jobs::diff::{Mode, Operand, run};
use crate::payload::Registry;
use crate::world::{Input, Selection};
use items::ItemsReport;
use report::DiffReport;

const NOTHING_COMPARED: &str = "nothing was compared: neither side ends with a chunk or a block";
const NO_HOLDER_COMPARED: &str = "nothing was compared: no chunk, player or file could be read";

/// Compare two worlds, captures, streams or slice folders, down to the block and the byte
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt diff backup.zip world --all                 What changed since the backup?
  chunkpkt diff backup.zip world --items               What was taken, and who has it now?
  chunkpkt diff world from-my-mod.bin --dim nether     Does my mod send what the save holds?
  chunkpkt diff world build/slices --registry my.toml  Which byte does my handler get wrong?

Exits with 0 if they are equal, and 1 if not. Compression and the order of chunks do not count.")]
pub struct DiffArgs {
    /// The old side: a world or a part of one, a slice folder, or anything that `decode` reads
    a: PathBuf,
    /// The new side
    b: PathBuf,
    /// Also compare tile entities, entities, pending ticks and the id maps
    #[arg(long)]
    all: bool,
    /// Compare the items in every container, player and file, in place of the blocks
    #[arg(long)]
    items: bool,
    /// With --items: only what this player holds
    #[arg(long, value_name = "NAME|UUID", requires = "items", conflicts_with = "all")]
    player: Option<String>,
    /// Show the sections and blocks of this many chunks, or this many changes of items
    #[arg(long, value_name = "N|all", value_parser = parse::limit, default_value_t = 10)]
    limit: usize,
    /// Use the handlers and the chunks of this golden file, unless other options give them
    #[arg(long, value_name = "FILE")]
    like: Option<PathBuf>,
    /// Which connection of a capture: its number, player or ADDRESS:PORT; twice for A and for B
    #[arg(long = "connection", value_name = "N|NAME")]
    connections: Vec<String>,
    #[command(flatten)]
    unframed: UnframedArgs,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

/// A side of the comparison, before any stream is replayed.
enum Side<'a> {
    World(&'a Input),
    Stream(Stream),
    Slices(SliceFolder),
}

impl DiffArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        ensure!(self.connections.len() <= 2, "give --connection once, or once for each side");
        let like = self.like.as_deref().map(Golden::from_file).transpose()?;
        let selection = self.selection(like.as_ref());
        let paths = [&self.a, &self.b];
        let kinds = paths.map(|path| InputKind::of(path, self.unframed.is_given()));
        let (is_of_two_saves, has_stream) =
            (kinds == [InputKind::World; 2], kinds.contains(&InputKind::Stream));
        ensure!(
            !(self.all || self.items) || is_of_two_saves,
            "{} compares two saves; chunk packets hold only blocks",
            if self.all { "--all" } else { "--items" }
        );
        ensure!(
            has_stream || !self.unframed.is_given(),
            "--body and --payload describe a file of bytes, and neither side is one"
        );

        let mut worlds = [None, None];
        for side in (0..2).filter(|&side| kinds[side] == InputKind::World) {
            let mut selection = selection.clone();
            if has_stream {
                // The chunks are those of the dimension that the stream ends in.
                (selection.chunks, selection.areas) = Default::default();
            }
            worlds[side] = Some(source::open(std::slice::from_ref(paths[side]), &selection)?);
        }
        let mut items_report = None;
        if let (true, [Some(a), Some(b)]) = (self.items, &worlds) {
            let (only, player) = (selection.chunk_set(), self.player.as_deref());
            let items = diff_items([a, b], &console.workers, only.as_ref(), player)?;
            let mut report = ItemsReport { items, rest: None, limit: self.limit };
            if !self.all {
                let findings = std::mem::take(&mut report.items.findings);
                if report.items.compared.is_nothing() {
                    return console.give_up(&report, findings, NO_HOLDER_COMPARED);
                }
                return console.finish(&report, findings);
            }
            items_report = Some(report);
        }
        let world = worlds.iter().flatten().next();
        let unframed = self.unframed.stage(&selection.chunks, world, &self.profile)?;
        let open = |side: usize, connection: Option<&String>| -> Result<Side> {
            let (connection, has_sky) = (connection.cloned(), selection.has_sky);
            let options = StreamOptions { connection, has_sky, unframed };
            Ok(match (&worlds[side], kinds[side]) {
                (Some(world), _) => Side::World(world),
                (None, InputKind::Slices) => Side::Slices(SliceFolder::open(paths[side])?),
                (None, _) => Side::Stream(stream::open(paths[side], &options)?),
            })
        };
        let opened = [open(0, self.connections.first())?, open(1, self.connections.last())?];
        let is_capture = |side: &Side| matches!(side, Side::Stream(it) if it.capture.is_some());
        ensure!(
            self.connections.is_empty() || opened.iter().any(is_capture),
            "neither side is a capture, so --connection has nothing to choose from"
        );
        let registry = match &like {
            Some(golden) => self.profile.for_golden(golden, |wire| registry_for(wire, &opened))?,
            None => registry_for(&self.profile, &opened)?,
        };

        let workers = &console.workers;
        let (mut compared, mut findings) = (registry.clone(), Vec::new());
        let (mut replays, mut operands) = ([None, None], Vec::new());
        for (side, slot) in opened.iter().zip(&mut replays) {
            operands.push(match side {
                Side::World(input) => Operand::World(input),
                Side::Slices(folder) => Operand::Slices(folder),
                Side::Stream(stream) => {
                    let replay =
                        slot.insert(stream::replay_to_compare(stream, &registry, workers)?);
                    compared = replay.without_unsent_handlers(compared);
                    findings.extend_from_slice(&replay.findings);
                    Operand::Stream(replay)
                }
            });
        }
        let operands = [operands[0], operands[1]];
        let (mode, only) = (if self.all { Mode::All } else { Mode::Diff }, selection.chunk_set());
        let mut diff = run(operands, &compared, workers, mode, only.as_ref(), self.limit)?;
        findings.append(&mut diff.findings);
        let is_about_packets = !is_of_two_saves
            || self.profile.is_given()
            || registry.is_customised()
            || diff.only_in_bytes > 0;
        let profile = registry.profile().name();
        let report = DiffReport { profile, diff, is_of_two_saves, is_about_packets };
        if report.diff.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        if let Some(only) = only {
            ensure!(report.diff.chunks > 0, "neither side has {only}");
        }
        if report.diff.chunks == 0 && !report.differs() {
            return console.give_up(&report, findings, NOTHING_COMPARED);
        }
        let Some(mut items_report) = items_report else { return console.finish(&report, findings) };
        // Both comparisons have read the chunks, and so have found the same damage in them.
        let mut of_items = std::mem::take(&mut items_report.items.findings);
        of_items.retain(|finding| findings.iter().all(|known| known.message != finding.message));
        findings.append(&mut of_items);
        console.finish(&ItemsReport { rest: Some(report), ..items_report }, findings)
    }

    /// What the options say, and what the golden file says where they say nothing.
    fn selection(&self, like: Option<&Golden>) -> Selection {
        let mut selection = self.chunks.selection();
        if let Some(Golden { selection: recorded, .. }) = like {
            selection.dimension = selection.dimension.or(recorded.dimension.clone());
            selection.has_sky = selection.has_sky.or(recorded.has_sky);
            if selection.chunk_set().is_none() {
                selection.chunks.clone_from(&recorded.chunks);
                selection.areas.clone_from(&recorded.areas);
            }
        }
        selection
    }
}

fn registry_for(wire: &WireArgs, opened: &[Side; 2]) -> Result<Registry> {
    match opened {
        [Side::Stream(stream), _] | [_, Side::Stream(stream)] => wire.for_stream(stream),
        [Side::World(input), _] | [_, Side::World(input)] => wire.for_world(input),
        [Side::Slices(_), Side::Slices(_)] => wire.without_input(),
    }
}
