//! What `decode` prints.

use serde::Serialize;

use super::connection::{self, About};
use super::{bandwidth, explain};
use crate::cli::commands::diff::first_bytes;
use crate::cli::render::json::Lazy;
use crate::cli::render::{Csv, Page, Report, usage};
use crate::finding::{Code, Finding};
use crate::jobs::Usage;
use crate::jobs::diff::Diff;
use crate::jobs::explain::{Explained, explain};
use crate::jobs::replay::{Bandwidth, Counts, Replay};
use crate::jobs::verify::Verified;
use crate::support::words::{Grouped, count};
use crate::world::ChunkSet;

pub struct DecodeReport<'a> {
    pub replay: &'a Replay<'a>,
    pub explain: bool,
    /// The chunks to explain, if not all.
    pub only: Option<ChunkSet>,
    pub against: Option<Verified<'a>>,
    /// It shows the blocks that differ from the world's.
    pub diff_command: Option<String>,
    /// How many findings count as errors.
    pub errors: usize,
    /// See [`fatal_packets`].
    pub fatal_packets: Vec<String>,
}

/// The packets that decode here and that Foundation's reader throws on, in words for each cause.
pub fn fatal_packets(findings: &[Finding]) -> Vec<String> {
    let describe = |finding: &Finding| {
        let packets = count(finding.count, "packet");
        match finding.code {
            Code::ClientBufferOverflow => Some(format!("{packets} too large for its buffer")),
            Code::SkylightAsymmetry => Some(format!("{packets} without sky light")),
            _ => None,
        }
    };
    findings.iter().filter_map(describe).collect()
}

#[derive(Serialize)]
struct Json<'a, L, E> {
    verdict: String,
    #[serde(flatten)]
    usage: &'a Usage,
    #[serde(flatten)]
    about: About<'a>,
    packets: &'a Counts,
    bandwidth: &'a Bandwidth,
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
    fn explained(&self) -> impl Iterator<Item = Explained> {
        explain(self.replay.stream, self.replay.registry, self.only.as_ref())
    }

    fn verdict(&self) -> String {
        let fatal = self.fatal_packets.join(", and on ");
        let mut is_clean = self.replay.counts.damaged == 0 && fatal.is_empty();
        let mut verdict = match self.replay.counts.damaged {
            _ if self.replay.stream.bytes() == 0 => "There are no packets".into(),
            0 if fatal.is_empty() => "Every packet decodes".into(),
            0 => "No packet is damaged".into(),
            1 => "1 packet is damaged".into(),
            many => format!("{} packets are damaged", Grouped(many)),
        };
        if !fatal.is_empty() {
            verdict = format!("Foundation's own reader would throw on {fatal}. {verdict}");
        }
        if let Some(Verified { dimension, diff }) = &self.against {
            let chunks = count(diff.chunks, "chunk");
            verdict += &match diff.differing() {
                0 => format!(", and {dimension} matches in the {chunks} compared"),
                differing => format!(
                    "; {dimension} differs in {} of the {chunks} compared",
                    Grouped(differing)
                ),
            };
            is_clean &= diff.differing() == 0;
        }
        if is_clean && self.errors > 0 {
            verdict += &format!(", but see {} below", count(self.errors, "error"));
        }
        verdict + "."
    }

    fn sky(&self) -> String {
        let Replay { stream, counts, by_sky, .. } = self.replay;
        let answer = match by_sky {
            [0, 0] => return "unknown: no sections or no sky light to judge by".into(),
            [0, _] => "yes".into(),
            [_, 0] => "no".into(),
            [without, with] => {
                format!("in {} and not in {}", count(with, "chunk"), Grouped(without))
            }
        };
        if counts.chunk + counts.update == 0 {
            return format!("{answer}: S26 says so");
        }
        match stream.has_sky {
            Some(_) => format!("{answer}: as given"),
            None => format!("{answer}: inferred from the lengths"),
        }
    }

    /// What the table of packets does not tell, and what the client is left with.
    fn outcome(&self) -> Vec<(&'static str, String)> {
        let Replay { usage, counts, changed_blocks, .. } = self.replay;
        let mut fields = Vec::new();
        if counts.update + counts.unload > 0 {
            let (full, partial) = (Grouped(counts.chunk), Grouped(counts.update));
            let unloads = count(counts.unload, "unload");
            fields.push(("S21", format!("{full} full, {partial} partial, {unloads}")));
        }
        if counts.damaged > 0 {
            fields.push(("damaged", count(counts.damaged, "packet")));
        }
        fields.push(("loaded at the end", count(self.replay.histories.loaded().count(), "chunk")));
        if usage.chunks > 0 {
            fields.push(("sky", self.sky()));
        }
        if *changed_blocks > 0 {
            fields.push(("blocks set", Grouped(changed_blocks).to_string()));
        }
        if let Some(Verified { dimension, diff }) = &self.against {
            let (equal, chunks) = (Grouped(diff.equal), count(diff.chunks, "chunk"));
            fields.push(("verified", format!("{equal} of {chunks} against {dimension}")));
            if diff.narrowed_values > 0 {
                let values = count(diff.narrowed_values, "value");
                let note = format!("{values} that the profile cannot carry count as 0");
                fields.push(("narrowed", note));
            }
        }
        fields
    }
}

impl Report for DecodeReport<'_> {
    fn json(&self) -> impl Serialize {
        let Replay { usage, counts, bandwidth, by_sky: [without, with], .. } = self.replay;
        Json {
            verdict: self.verdict(),
            usage,
            about: About::of(self.replay),
            packets: counts,
            bandwidth,
            changed_blocks: self.replay.changed_blocks,
            sky: ((*without > 0) != (*with > 0)).then_some(*with > 0),
            loaded: Lazy(|| self.replay.histories.loaded()),
            against: self.against.as_ref().map(|verified| &verified.diff),
            explained: self.explain.then_some(Lazy(|| self.explained())),
        }
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(self.verdict());
        if self.explain {
            let shown = self.explained().map(|packet| explain::hex_view(page, &packet)).count();
            if shown == 0
                && let Some(only) = &self.only
            {
                page.line(format_args!("No packet is about {only}."));
            }
            page.gap();
        }
        let Replay { stream, usage, bandwidth, .. } = self.replay;
        let bytes = count(stream.bytes(), "byte");
        page.line(format_args!("Read {bytes} with the {} profile.", usage.profile));
        page.gap();
        connection::table(page, &About::of(self.replay));
        bandwidth::tables(page, bandwidth);
        if usage.chunks > 0 {
            usage::handlers(page, usage);
        }
        page.gap();
        page.fields(self.outcome());
        if let Some(Verified { diff, .. }) = &self.against {
            first_bytes::skipped_values(page, diff);
            first_bytes::table(page, diff, ["the world", "the stream"]);
        }
    }

    fn closing(&self, page: &mut Page, _: &[Finding]) {
        if let Some(command) = &self.diff_command {
            page.gap();
            page.line("To see the blocks that differ:");
            page.line(format_args!("  {command}"));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        if self.explain {
            explain::csv(csv, self.explained());
        } else {
            usage::csv(csv, &self.replay.usage);
        }
    }
}
