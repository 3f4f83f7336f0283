//! `diff`.

mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::capture::{Stream, StreamOptions};
use crate::cli::source::SelectionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse, stream};
use crate::jobs::diff::{Mode, Operand, run};
use crate::jobs::replay::{Keep, Replay};

use crate::world::Input;
use report::DiffReport;

/// Compare two worlds, regions, captures or packet streams, down to the block
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt diff backup.zip world --all               What changed since the backup?
  chunkpkt diff world from-my-mod.bin --dim nether   Does my mod send what the save holds?

Exits 0 when they are equal, and 1 when not. How a file is compressed or ordered is no difference.")]
pub struct DiffArgs {
    /// The old side: a world, a dimension, a region file, a capture or a packet stream
    a: PathBuf,
    /// The new side
    b: PathBuf,
    /// Also compare tile entities, entities, pending ticks and the id maps
    #[arg(long)]
    all: bool,
    /// Show the sections and blocks of this many chunks
    #[arg(long, value_name = "N|all", value_parser = parse::limit, default_value_t = 10)]
    limit: usize,
    /// Which connection of a capture: its number, its player or ADDRESS:PORT; given twice, of A and
    /// of B
    #[arg(long = "connection", value_name = "N|NAME")]
    connections: Vec<String>,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

enum Opened {
    World(Input),
    Stream(Stream),
}

impl DiffArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        ensure!(self.connections.len() <= 2, "give --connection once, or once for each side");
        let opened = [
            self.open(&self.a, self.connections.first())?,
            self.open(&self.b, self.connections.last())?,
        ];
        let is_capture =
            |side: &Opened| matches!(side, Opened::Stream(stream) if stream.capture.is_some());
        ensure!(
            self.connections.is_empty() || opened.iter().any(is_capture),
            "neither side is a capture, so --connection has nothing to choose from"
        );
        let registry = match &opened {
            [Opened::Stream(stream), _] | [_, Opened::Stream(stream)] => {
                self.profile.for_stream(stream)
            }
            [Opened::World(input), _] => self.profile.for_world(input),
        }?;
        let (mut replays, mut findings) = ([None, None], Vec::new());
        for (side, replay) in opened.iter().zip(&mut replays) {
            if let Opened::Stream(stream) = side {
                let replay = replay.insert(stream::replay(
                    stream,
                    &registry,
                    &console.workers,
                    Keep::Contents,
                )?);
                let cause = replay
                    .findings
                    .iter()
                    .flat_map(|finding| &finding.places)
                    .next()
                    .cloned()
                    .unwrap_or_default();
                ensure!(!replay.is_unreadable(), "neither a region nor a packet stream: {cause}");
                findings.append(&mut replay.findings);
            }
        }
        let worlds = opened.each_ref().map(|side| {
            if let Opened::World(input) = side { Some(Operand::World(input)) } else { None }
        });
        let side = |index: usize| replays[index].as_ref().map(Operand::Stream).or(worlds[index]);
        let Some(sides) = side(0).zip(side(1)) else {
            anyhow::bail!("there is nothing to compare")
        };

        let has_stream = replays.iter().any(Option::is_some);
        ensure!(
            !(self.all && has_stream),
            "--all compares two saves; chunk packets hold only blocks"
        );
        let mode = if self.all { Mode::All } else { Mode::Diff };
        let narrow = |registry, replay: &Replay| replay.without_unsent_handlers(registry);
        let compared = replays.iter().flatten().fold(registry.clone(), narrow);
        let only = self.chunks.chunk_set();
        let mut diff =
            run(sides.into(), &compared, &console.workers, mode, only.as_ref(), self.limit)?;
        findings.append(&mut diff.findings);
        let report = DiffReport { profile: registry.profile().name(), diff, has_stream };
        if report.diff.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        if let Some(only) = only {
            ensure!(report.diff.chunks > 0, "neither side has {only}");
        }
        console.finish(&report, findings)
    }

    fn open(&self, path: &Path, connection: Option<&String>) -> Result<Opened> {
        let (paths, dimension) = ([path.to_owned()], &self.chunks.dimension);
        if stream::is_stream(path) {
            let (connection, has_sky) = (connection.cloned(), dimension.has_sky());
            let options = StreamOptions { connection, has_sky, payload: None };
            return stream::open(path, &options).map(Opened::Stream);
        }
        // Against a stream, --chunk is of the dimension that the stream ends in.
        let has_stream = stream::is_stream(&self.a) || stream::is_stream(&self.b);
        if has_stream { dimension.open(&paths) } else { self.chunks.open(&paths) }
            .map(Opened::World)
    }
}
