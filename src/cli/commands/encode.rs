//! `encode`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::blocks::BlocksReport;
use crate::chunk::SectionMask;
use crate::cli::output::{Output, OutputFolder};
use crate::cli::render::{Csv, Page, Report, usage};
use crate::cli::source::SelectionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse};
use crate::finding::Finding;
use crate::jobs::Usage;
use crate::jobs::changes::{Edit, encode_changes};
use crate::jobs::encode::{Encoded, Packets, Target, encode};
use crate::support::words::count;
use crate::world::Input;

/// Encode chunks or block changes, and show the bytes per handler
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt encode world/region/r.0.0.mca              Bytes per handler
  chunkpkt encode world --dim 0 -o overworld.bin      The packets, as framed on a connection
  chunkpkt encode world --dim 0 --slices expected     A file for each handler and chunk
  chunkpkt encode world --chunk -1,4 --update 0x0030  A partial packet of sections 4 and 5
  chunkpkt encode --block -1,64,300=40000:200         The S23 for one changed block")]
pub struct EncodeArgs {
    /// Worlds, dimensions or region files [default: the world in or above this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the packets to this file; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write each handler's bytes for each chunk into this folder, which must be new or empty
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["output", "wire", "update", "packet", "edits"])]
    slices: Option<PathBuf>,
    /// With --slices, write a folder for each of the eight kinds of packet
    ///
    /// They are a full packet, updates of the even and of the odd sections, and an unload, each with
    /// and without a sky.
    #[arg(long, requires = "slices", conflicts_with_all = ["sky", "no_sky"])]
    #[arg(conflicts_with_all = ["output", "wire", "update", "packet", "edits"])]
    cases: bool,
    /// Deflate the packets, to show what they and each handler cost on the wire
    #[arg(long)]
    wire: bool,
    /// Encode partial packets of these sections, such as 0x80a9
    #[arg(long, value_name = "MASK", value_parser = parse::mask)]
    update: Option<SectionMask>,
    /// One S21 for each chunk, or S26 packets of five
    #[arg(long, value_enum, default_value_t = Kind::Chunk)]
    packet: Kind,
    /// Encode the packet that the server sends when this block changes; repeatable
    #[arg(long = "block", value_name = "X,Y,Z[=ID:META]", value_parser = parse::edit)]
    #[arg(allow_hyphen_values = true, conflicts_with_all = ["update", "packet", "chunks"])]
    edits: Vec<Edit>,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Kind {
    Chunk,
    Bulk,
}

impl EncodeArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        if !self.edits.is_empty() {
            return self.run_blocks(console);
        }
        let packets = match (self.packet, self.update) {
            _ if self.cases => Packets::Cases,
            (Kind::Chunk, None) => Packets::Full,
            (Kind::Chunk, Some(sections)) => Packets::Update(sections),
            (Kind::Bulk, None) => Packets::Bulk,
            (Kind::Bulk, Some(_)) => {
                anyhow::bail!("bulk packets are always full, so --update needs --packet chunk")
            }
        };
        let input = self.chunks.open(&self.paths)?;
        let registry = self.profile.for_world(&input)?;
        let mut output = self.create_output(console, Some(&input))?;
        let slices = match &self.slices {
            Some(path) => Some(OutputFolder::create(path, &console.drafts, input.folders())?),
            None => None,
        };
        let target = match (&mut output, &slices) {
            (Some(output), _) => Target::Stream(output),
            (None, Some(folder)) => Target::Slices(folder.draft()),
            (None, None) if self.wire => Target::Size,
            (None, None) => Target::None,
        };
        let Encoded { usage, packets: packet_count, findings, coverage } =
            encode(&input, &registry, &console.workers, packets, target, self.wire)?;
        let report = EncodeReport {
            packets: usage.wire_bytes.map(|_| packet_count),
            usage,
            kind: packets,
            slices: self.slices.map(|path| path.display().to_string()),
        };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        output.map(Output::commit).transpose()?;
        slices.map(OutputFolder::commit).transpose()?;
        console.finish(&report, findings)
    }

    fn run_blocks(&self, console: &Console) -> Result<ExitCode> {
        let has_world =
            !self.paths.is_empty() || self.edits.iter().any(|edit| edit.state.is_none());
        let input = if has_world { Some(self.chunks.open(&self.paths)?) } else { None };
        let (dimension, registry) = match &input {
            Some(input) => (Some(input.main_dimension()?), self.profile.for_world(input)?),
            None => (None, self.profile.without_input()?),
        };
        let has_sky = match dimension {
            Some(dimension) => dimension.sky().has_sky,
            None => self.chunks.dimension.has_sky().unwrap_or(true),
        };
        let (packets, findings) = encode_changes(&registry, dimension, has_sky, &self.edits)?;
        if let Some(mut output) = self.create_output(console, input.as_ref())? {
            for packet in &packets {
                output.write_all(&packet.bytes)?;
            }
            output.commit()?;
        }
        let profile = registry.profile().name();
        console.finish(&BlocksReport { profile, packets, has_world }, findings)
    }

    fn create_output(&self, console: &Console, input: Option<&Input>) -> Result<Option<Output>> {
        let Some(path) = &self.output else { return Ok(None) };
        console.create_binary(path, input, self.profile.registry.as_deref()).map(Some)
    }
}

#[derive(Serialize)]
struct EncodeReport {
    #[serde(flatten)]
    usage: Usage,
    packets: Option<u64>,
    #[serde(skip)]
    kind: Packets,
    /// The folder that the slices were written to.
    #[serde(skip_serializing_if = "Option::is_none")]
    slices: Option<String>,
}

impl Report for EncodeReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let Usage { profile, chunks, empty_chunks, .. } = self.usage;
        let packet = match self.kind {
            Packets::Full | Packets::Cases => "full S21 packet",
            Packets::Update(_) => "partial S21 packet",
            Packets::Bulk => "S26 packet",
        };
        let packets = match (&self.slices, self.packets) {
            (Some(folder), _) => format!("slices in {folder}"),
            (None, Some(packets)) => count(packets, packet),
            (None, None) => format!("{packet}s"),
        };
        let chunks = count(chunks, "chunk");
        page.line(format_args!("Encoded {chunks} as {packets} with the {profile} profile."));
        if let Packets::Cases = self.kind {
            page.line(
                "Each of the eight cases has a folder there. The figures are those of `full`.",
            );
        }
        usage::dimensions(page, &self.usage);
        usage::handlers(page, &self.usage);
        usage::wire(page, &self.usage);
        if empty_chunks > 0 && matches!(self.kind, Packets::Full) && self.slices.is_none() {
            let empty = count(empty_chunks, "chunk");
            page.line(format_args!("All air, which in S21 reads as an unload: {empty}."));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        usage::csv(csv, &self.usage);
    }
}
