//! `decode`.

mod bandwidth;
mod connection;
mod explain;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::capture::StreamOptions;
use crate::chunk::SectionMask;
use crate::cli::source::SelectionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse, stream};
use crate::jobs::replay::Keep;
use crate::jobs::verify::{NOTHING_VERIFIED, verify};
use crate::payload::Header;
use crate::world::Input;
use report::DecodeReport;

/// Read a capture or a packet stream, as a client would
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt decode join.pcapng                          Who joined, and where did the bytes go?
  chunkpkt decode overworld.bin --against world        Does the client end up with the save's chunks?
  chunkpkt decode join.pcapng --explain --chunk 3,-1   Every byte about one chunk
  tcpdump -i lo -w - port 25565 | chunkpkt decode -")]
pub struct DecodeArgs {
    /// A pcap or pcapng capture, packets as framed on a connection, or hex text; `-` is standard
    /// input
    file: PathBuf,
    /// Verify the result against this world, in the dimension that the stream ends in
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Label every byte; with --chunk, those of the packets about that chunk
    #[arg(long)]
    explain: bool,
    /// Which connection of a capture: its number, its player or ADDRESS:PORT [default: the largest]
    #[arg(long, value_name = "N|NAME")]
    connection: Option<String>,
    /// FILE is one full chunk's payload, inflated or zlib, with these sections; in vanilla, +ADD is
    /// its add mask
    #[arg(long, value_name = "MASK[+ADD]", value_parser = masks, conflicts_with = "connection")]
    payload: Option<[SectionMask; 2]>,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

fn masks(text: &str) -> Result<[SectionMask; 2], String> {
    let (sections, add) = text.split_once('+').unwrap_or((text, "0"));
    Ok([parse::mask(sections)?, parse::mask(add)?])
}

impl DecodeArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let world = self.open_world()?;
        let stream = stream::open(&self.file, &self.options()?)?;
        ensure!(
            self.connection.is_none() || stream.capture.is_some(),
            "{} is no capture, so --connection has nothing to choose from",
            self.file.display()
        );
        let registry = self.profile.for_stream(&stream)?;
        let keep = if world.is_some() { Keep::Contents } else { Keep::Positions };
        let replay = stream::replay(&stream, &registry, &console.workers, keep)?;
        let mut findings = replay.findings.clone();
        let only = self.chunks.chunk_set();
        let mut report =
            DecodeReport { replay: &replay, explain: self.explain, only, against: None };
        if replay.is_unreadable() {
            let cause = if stream::is_stream(&self.file) {
                "no packet could be decoded"
            } else {
                "this is part of a world, not a packet stream; `encode -o` makes one"
            };
            if self.explain {
                console.finish(&report, findings)?;
                bail!(cause);
            }
            return console.give_up(&report, findings, cause);
        }
        if let Some(world) = &world {
            let diff = &mut report.against.insert(verify(world, &replay, &console.workers)?).diff;
            findings.append(&mut diff.findings);
            if diff.chunks == 0 {
                return console.give_up(&report, findings, NOTHING_VERIFIED);
            }
        }
        console.finish(&report, findings)
    }

    /// `--chunk` does not stand for the overworld here: the stream may end in another dimension.
    fn open_world(&self) -> Result<Option<Input>> {
        let Some(path) = &self.against else { return Ok(None) };
        let mut world = self.chunks.dimension.open(std::slice::from_ref(path))?;
        world.only = self.chunks.chunk_set();
        Ok(Some(world))
    }

    fn options(&self) -> Result<StreamOptions> {
        let chunks = self.chunks.selection().chunks;
        ensure!(self.payload.is_none() || chunks.len() < 2, "a payload is of one --chunk");
        let payload = self.payload.map(|[sections, add_sections]| Header {
            pos: chunks.first().copied().unwrap_or_default(),
            full: true,
            sections,
            add_sections,
            has_sky: true,
        });
        let (connection, has_sky) = (self.connection.clone(), self.chunks.dimension.has_sky());
        Ok(StreamOptions { connection, has_sky, payload })
    }
}
