//! `decode`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::Console;
use crate::cli::render::json::Lazy;
use crate::cli::render::{Csv, Page, Report, Table, row, usage};
use crate::cli::source::ChunkArgs;
use crate::cli::stream::StreamFile;
use crate::cli::wire::WireArgs;
use crate::finding::Finding;
use crate::jobs::Usage;
use crate::jobs::diff::Diff;
use crate::jobs::explain::{Explained, Run, SHOWN_BYTES, explain};
use crate::jobs::replay::{Counts, Replay};
use crate::jobs::verify::verify;
use crate::support::words::{Grouped, count};

/// Read a packet stream back, as a client would
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt decode overworld.bin --against world    Does the client end up with the save's chunks?
  chunkpkt decode capture.bin --profile auto       A stream that something else wrote
  chunkpkt encode --block 1,2,3=4:5 -o - | chunkpkt decode - --explain")]
pub struct DecodeArgs {
    /// Packets as framed on a 1.7.10 connection; `-` is standard input
    file: PathBuf,
    /// Verify the result against this world, dimension or region
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Label every byte
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: ChunkArgs,
}

impl DecodeArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let world = self
            .against
            .as_ref()
            .map(|path| self.chunks.open(std::slice::from_ref(path)))
            .transpose()?;
        let file = StreamFile::open(&self.file, self.chunks.dimension.has_sky(), &console.drafts)?;
        let registry = self.profile.for_stream(&file.stream)?;
        let replay = Replay::new(&file.stream, &registry, &console.workers)?;
        let mut findings = replay.findings.clone();
        let mut report = DecodeReport { replay: &replay, explain: self.explain, against: None };
        if replay.is_unreadable() {
            if self.explain {
                console.finish(&report, findings)?;
                anyhow::bail!("no packet could be decoded");
            }
            let is_world = !crate::cli::stream::is_stream(&self.file);
            let cause = if is_world {
                "this is part of a world, not a packet stream; `encode -o` makes one"
            } else {
                "no packet could be decoded"
            };
            return console.give_up(&report, findings, cause);
        }
        if let Some(world) = &world {
            let mut diff = verify(world, &replay, &console.workers)?;
            findings.append(&mut diff.findings);
            report.against = Some((world.main_dimension()?.name(), diff));
        }
        console.finish(&report, findings)
    }
}

struct DecodeReport<'a> {
    replay: &'a Replay<'a>,
    explain: bool,
    /// With the name of the dimension.
    against: Option<(&'a str, Diff)>,
}

#[derive(Serialize)]
struct Json<'a, L, E> {
    #[serde(flatten)]
    usage: &'a Usage,
    packets: &'a Counts,
    changed_blocks: u64,
    /// `None` where no section tells, or the packets disagree.
    sky: Option<bool>,
    loaded: L,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<&'a Diff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explained: Option<E>,
}

impl DecodeReport<'_> {
    /// The stream has just been read whole, so it can be opened again.
    fn explained(&self) -> impl Iterator<Item = Explained> {
        explain(self.replay.stream, self.replay.registry).into_iter().flatten()
    }

    fn sky(&self) -> String {
        let Replay { stream, counts, by_sky, .. } = self.replay;
        let answer = match by_sky {
            [0, 0] => return "unknown: no sections to judge by".into(),
            [0, _] => "yes".into(),
            [_, 0] => "no".into(),
            [without, with] => {
                format!("in {} and not in {}", count(with, "chunk"), Grouped(without))
            }
        };
        match stream.has_sky {
            _ if counts.chunk + counts.update == 0 => format!("{answer}: S26 says so"),
            Some(_) => format!("{answer}: as given"),
            None => format!("{answer}: inferred from the lengths"),
        }
    }

    fn packet_table(&self) -> Table {
        let counts = &self.replay.counts;
        let known = [
            ("S21 full chunk", counts.chunk),
            ("S21 partial chunk", counts.update),
            ("S21 unload", counts.unload),
            ("S26 bulk", counts.bulk),
            ("S22 blocks", counts.multi_block),
            ("S23 block", counts.block),
            ("damaged", counts.damaged),
        ];
        let mut rows: Vec<_> = known
            .map(|(name, count)| (name.to_owned(), count))
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .collect();
        rows.extend(
            counts.other.iter().map(|(id, &count)| (format!("id {id:#04x}, skipped"), count)),
        );
        let remainder = |rest: &[(String, u64)]| {
            row!["other ids, skipped", Grouped(rest.iter().map(|(_, count)| count).sum::<u64>())]
        };
        Table::folded(
            &["packet", ">count"],
            &rows,
            16,
            |(name, count)| row![name, Grouped(count)],
            remainder,
        )
    }
}

impl Report for DecodeReport<'_> {
    fn json(&self) -> impl Serialize {
        let Replay { usage, counts, by_sky: [without, with], changed_blocks, .. } = self.replay;
        Json {
            usage,
            packets: counts,
            changed_blocks: *changed_blocks,
            sky: ((*without > 0) != (*with > 0)).then_some(*with > 0),
            loaded: Lazy(|| self.replay.loaded()),
            against: self.against.as_ref().map(|(_, diff)| diff),
            explained: self.explain.then_some(Lazy(|| self.explained())),
        }
    }

    fn table(&self, page: &mut Page) {
        if self.explain {
            self.explained().for_each(|packet| hex_view(page, &packet));
            page.gap();
        }
        let Replay { usage, changed_blocks, .. } = self.replay;
        page.line(format_args!(
            "Read {} with the {} profile.",
            count(usage.wire_bytes.unwrap_or(0), "byte"),
            usage.profile
        ));
        page.table(self.packet_table());
        let mut fields = vec![("loaded at the end", count(self.replay.loaded().count(), "chunk"))];
        if usage.chunks > 0 {
            usage::handlers(page, usage);
            fields.push(("sky", self.sky()));
        }
        fields.extend(
            (*changed_blocks > 0).then(|| ("blocks set", Grouped(changed_blocks).to_string())),
        );
        if let Some((dimension, diff)) = &self.against {
            fields.push((
                "verified",
                format!(
                    "{} of {} against {dimension}",
                    Grouped(diff.equal),
                    count(diff.chunks, "chunk")
                ),
            ));
            let narrowed = format!(
                "{} that the profile cannot carry count as 0",
                count(diff.narrowed_values, "value")
            );
            fields.extend((diff.narrowed_values > 0).then_some(("narrowed", narrowed)));
        }
        page.fields(fields);
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        if !self.explain {
            return usage::csv(csv, &self.replay.usage);
        }
        let rows = self.explained().flat_map(|packet| {
            let runs = packet
                .fields
                .into_iter()
                .map(|run| ("stream", run))
                .chain(packet.payload.into_iter().map(|run| ("payload", run)));
            runs.map(move |(part, run)| {
                row![packet.offset, part, run.offset, run.bytes, run.hex, run.label]
            })
        });
        csv.table("packet_offset,part,offset,bytes,hex,label", rows);
    }
}

fn hex_view(page: &mut Page, packet: &Explained) {
    let name = packet.id.map_or("Damaged packet".into(), |id| format!("Packet {id:#04x}"));
    page.heading(format_args!("{name} at byte {}, {}", packet.offset, count(packet.bytes, "byte")));
    let line = |page: &mut Page, Run { offset, bytes, hex, label }: &Run| {
        let more = if *bytes > SHOWN_BYTES as u64 { " ..." } else { "" };
        page.line(format_args!(
            "  {offset:08x} {:>7}  {:39}  {label}",
            Grouped(bytes),
            format!("{hex}{more}")
        ));
    };
    packet.fields.iter().for_each(|run| line(page, run));
    if !packet.payload.is_empty() {
        page.line("  inflated:");
        packet.payload.iter().for_each(|run| line(page, run));
    }
    if let Some(error) = &packet.error {
        page.item("  ", error);
    }
}
