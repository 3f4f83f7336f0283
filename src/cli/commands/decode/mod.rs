//! `decode`.

mod bandwidth;
mod connection;
mod explain;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::capture::StreamOptions;
use crate::cli::shell::{option, quoted_path};
use crate::cli::source::SelectionArgs;
use crate::cli::stream::UnframedArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, stream};
use crate::finding::Level;
use crate::jobs::diff::Diff;
use crate::jobs::replay::Keep;
use crate::jobs::verify::{NOTHING_VERIFIED, verify};
use crate::payload::Registry;
use crate::world::Input;
use report::DecodeReport;

/// Read a capture, a packet stream or bytes from a bug report, as a client would
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt decode join.pcapng                         Who joined, and where did the bytes go?
  chunkpkt decode overworld.bin --against world       Does the client get the save's chunks?
  chunkpkt decode join.pcapng --explain --chunk 3,-1  Every byte about one chunk
  chunkpkt decode latest.log --body s21               A packet that a mod logged
  tcpdump -i lo -w - port 25565 | chunkpkt decode -")]
pub struct DecodeArgs {
    /// A pcap or pcapng capture, framed packets, or those as text; `-` is standard input
    file: PathBuf,
    /// Compare what the client is left with to this world
    ///
    /// The dimension is the one that the stream ends in, unless --dim names another.
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Label every byte; with --chunk, only in the packets about that chunk
    #[arg(long)]
    explain: bool,
    /// Which connection of a capture: its number, player or ADDRESS:PORT [default: the largest]
    #[arg(long, value_name = "N|NAME", conflicts_with_all = ["body", "payload"])]
    connection: Option<String>,
    #[command(flatten)]
    unframed: UnframedArgs,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl DecodeArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let world = self.open_world()?;
        let named = self.chunks.selection().chunks;
        let options = StreamOptions {
            connection: self.connection.clone(),
            has_sky: self.chunks.dimension.has_sky(),
            unframed: self.unframed.stage(&named, world.as_ref(), &self.profile)?,
        };
        let stream = stream::open(&self.file, &options)?;
        ensure!(
            self.connection.is_none() || stream.capture.is_some(),
            "{} is not a capture, so --connection has nothing to choose from",
            self.file.display()
        );
        let registry = self.profile.for_stream(&stream)?;
        let keep = if world.is_some() { Keep::Contents } else { Keep::Positions };
        let replay = stream::replay(&stream, &registry, &console.workers, keep)?;
        let mut findings = replay.findings.clone();
        let mut report = DecodeReport {
            replay: &replay,
            explain: self.explain,
            only: self.chunks.chunk_set(),
            against: None,
            diff_command: None,
            errors: 0,
            fatal_packets: Vec::new(),
        };
        if replay.is_unreadable() {
            if self.explain {
                console.finish(&report, findings)?;
                bail!(stream::NOTHING_DECODED);
            }
            return console.give_up(&report, findings, stream::NOTHING_DECODED);
        }
        if let (Some(world), Some(path)) = (&world, &self.against) {
            let diff = &mut report.against.insert(verify(world, &replay, &console.workers)?).diff;
            findings.append(&mut diff.findings);
            if diff.chunks == 0 {
                return console.give_up(&report, findings, NOTHING_VERIFIED);
            }
            report.diff_command = self.diff_command(path, diff, &registry);
        }
        let findings = console.present(findings);
        report.fatal_packets = report::fatal_packets(&findings);
        report.errors = findings.iter().filter(|it| it.level == Level::Error).count();
        console.conclude(&report, findings)
    }

    /// `--chunk` does not stand for the overworld here: the stream may end in another dimension.
    fn open_world(&self) -> Result<Option<Input>> {
        let Some(path) = &self.against else { return Ok(None) };
        let mut world = self.chunks.dimension.open(std::slice::from_ref(path))?;
        world.only = self.chunks.chunk_set();
        Ok(Some(world))
    }

    /// The command that shows the blocks of the first chunk that differs, if any blocks do.
    fn diff_command(&self, world: &Path, diff: &Diff, registry: &Registry) -> Option<String> {
        let pos = diff.differences.iter().find(|chunk| chunk.values > 0)?.pos;
        let (world, file) = (quoted_path(world), quoted_path(&self.file));
        let mut words =
            vec![format!("chunkpkt diff {world} {file}"), option("--chunk", &pos.to_string())];
        let dimension = &self.chunks.dimension;
        words.extend(dimension.dim.as_deref().map(|name| option("--dim", name)));
        words.extend(dimension.has_sky().map(|sky| if sky { "--sky" } else { "--no-sky" }.into()));
        words.extend(self.connection.as_deref().map(|it| option("--connection", it)));
        words.extend(self.unframed.option());
        words.push(self.profile.option_for(registry));
        Some(words.join(" "))
    }
}
