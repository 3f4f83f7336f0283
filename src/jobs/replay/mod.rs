//! A packet stream, applied in order to a client's world without holding that world.
//!
//! One pass checks every packet, and notes for each chunk which packets still affect it. A chunk
//! is rebuilt from those when it is asked for, so memory does not grow with the chunks' contents.

mod bandwidth;
mod history;
mod outline;
mod reader;
mod real_client;
mod tiles;

use std::collections::BTreeMap;

use serde::Serialize;

use super::{ChunkAt, Usage};
use crate::capture::Stream;
use crate::finding::{Code, Finding, Findings, Place};
use crate::payload::{Registry, SliceCheck, UnmatchedHandlers};
use crate::protocol::{
    Connection, CutOffPacket, PacketDecoder, RawPacket, StreamError, StreamErrorKind,
};
use crate::support::words::{Grouped, count, excerpt};
use crate::support::{FileError, Workers};
use bandwidth::BandwidthCounter;
use history::Histories;
use outline::{Kind, Outline, PacketSummary};
use real_client::Fault;

pub use bandwidth::{Bandwidth, Spent};
#[cfg(feature = "cli")]
pub use bandwidth::{ChannelUse, PacketUse};
pub use history::Keep;
pub(super) use reader::ReplayReader;
pub use tiles::TileUse;

/// A job holds frames until they have this many bytes.
const BATCH_BYTES: usize = 128 << 10;

#[derive(Debug, Default, Serialize)]
pub struct Counts {
    /// Full S21 packets with sections.
    pub chunk: u64,
    /// Partial S21 packets.
    pub update: u64,
    pub unload: u64,
    pub bulk: u64,
    pub block: u64,
    pub multi_block: u64,
    /// Packets of play that change no block, by id.
    pub other: BTreeMap<i32, u64>,
    /// Packets before play.
    pub login: u64,
    pub damaged: u64,
}

#[derive(Debug)]
pub struct Replay<'a> {
    pub stream: &'a Stream,
    pub registry: &'a Registry,
    /// As the last packet leaves it.
    pub connection: Connection,
    pub counts: Counts,
    pub bandwidth: Bandwidth,
    /// Of every payload but unloads. The registry's handlers come first, then the unknown ones.
    pub usage: Usage,
    pub changed_blocks: u64,
    /// How many payloads with sections came without and with sky light.
    pub by_sky: [u64; 2],
    pub findings: Vec<Finding>,
    /// The handlers that only the packets have, or only the registry.
    pub(super) unmatched: UnmatchedHandlers,
    /// Whether the fields of any packet could be read.
    has_understood: bool,
    pub histories: Histories,
}

impl<'a> Replay<'a> {
    /// Reads the whole stream. A packet that cannot be decoded is a finding, and the others are
    /// still read.
    pub fn new(
        stream: &'a Stream,
        registry: &'a Registry,
        workers: &Workers,
        keep: Keep,
    ) -> Result<Self, FileError> {
        let mut replay = Self {
            stream,
            registry,
            connection: Connection::default(),
            counts: Counts::default(),
            bandwidth: Bandwidth::default(),
            usage: Usage { wire_bytes: Some(stream.bytes()), ..Usage::new(registry) },
            changed_blocks: 0,
            by_sky: [0; 2],
            findings: Vec::new(),
            unmatched: UnmatchedHandlers::default(),
            has_understood: false,
            histories: Histories::new(keep),
        };
        let make_worker = || {
            let mut decoder = PacketDecoder::new(registry, stream.has_sky);
            move |batch: Vec<Result<RawPacket, StreamError>>| {
                Vec::from_iter(
                    batch.into_iter().map(|frame| Outline::new(registry, &mut decoder, frame)),
                )
            }
        };
        let (mut counter, mut findings) = (BandwidthCounter::default(), Findings::new(workers));
        let end = stream.end_of_run(u64::MAX);
        workers.run(batches(stream), make_worker, |outlines| {
            let reached = outlines.last().map_or(0, |outline| outline.offset);
            for outline in outlines {
                if let Err(error) = replay.record(outline, &mut counter, &mut findings) {
                    if matches!(error.kind, StreamErrorKind::Encrypted) {
                        return Err(stream.error(error.kind));
                    }
                    replay.counts.damaged += 1;
                    findings.push(damage(stream, registry, &error));
                }
            }
            workers.report(reached as f64, end as f64);
            Ok(())
        })?;
        replay.bandwidth = counter.finish(&replay)?;
        findings.extend(stream.cut_off_text());
        findings.extend(stream.gaps());
        findings.extend(replay.unmatched_findings());
        findings.extend(replay.opaque_overruns());
        replay.findings = findings.finish();
        Ok(replay)
    }

    /// Whether it has damage, and no packet whose fields could be read.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn is_unreadable(&self) -> bool {
        self.counts.damaged > 0 && !self.has_understood
    }

    /// `registry` without the handlers that this stream never sent, whose values say nothing.
    pub fn without_unsent_handlers(&self, mut registry: Registry) -> Registry {
        let never_sent = self.usage.handlers.iter().filter(|handler| {
            handler.bytes == 0
                && self.unmatched.absent.contains(&handler.name)
                && handler.name != self.registry.profile().id_handler()
        });
        for handler in never_sent {
            // Another stream may have taken it away already.
            let _ = registry.disable(&handler.name);
        }
        registry
    }

    /// The handlers that sent values which are skipped in decoding, since no save holds them.
    pub(super) fn unread_handlers(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (handler, used) in self.registry.handlers().zip(&self.usage.handlers) {
            if used.bytes > 0 && SliceCheck::of(handler) != SliceCheck::Content {
                names.push(used.name.clone());
            }
        }
        for declared in self.registry.added_blocks().filter_map(|handler| handler.declaration()) {
            if self.changed_blocks > 0 && declared.bytes > 0 {
                names.push(declared.name.clone());
            }
        }
        names
    }

    fn record(
        &mut self,
        outline: Outline,
        counter: &mut BandwidthCounter,
        findings: &mut Findings,
    ) -> Result<(), StreamError> {
        let Outline { offset, play, excess_length, summary } = outline;
        if let Some((id, bytes)) = play {
            counter.add_packet(id, bytes);
        }
        let summary = summary?;
        self.has_understood |= summary.event.is_some() || !matches!(summary.kind, Kind::Other(_));
        if let (Some(event), Some((_, bytes))) = (&summary.event, play) {
            counter.add_event(event, bytes, self.connection.dimension(), &self.histories);
        }
        let followed = self.connection.follow(summary.event.as_ref(), excess_length);
        if followed.map_err(|kind| StreamError { offset, kind })?.is_some() {
            self.histories.clear();
        }
        self.count(summary.kind);
        self.apply(offset, &summary);
        for Fault { finding, chunk, detail } in summary.faults {
            let place = self.stream.place(format_args!("the packet at byte {offset}: {detail}"));
            findings.push(finding.at(Place { chunk: Some(chunk), ..place }));
        }
        Ok(())
    }

    fn count(&mut self, kind: Kind) {
        let count = match kind {
            Kind::Chunk => &mut self.counts.chunk,
            Kind::Update => &mut self.counts.update,
            Kind::Unload => &mut self.counts.unload,
            Kind::Bulk => &mut self.counts.bulk,
            Kind::Block => &mut self.counts.block,
            Kind::MultiBlock => &mut self.counts.multi_block,
            Kind::Login => &mut self.counts.login,
            Kind::Other(id) => self.counts.other.entry(id).or_default(),
        };
        *count += 1;
    }

    fn apply(&mut self, offset: u64, summary: &PacketSummary) {
        self.unmatched.add(&summary.unmatched);
        for payload in &summary.payloads {
            let header = &payload.header;
            if summary.kind == Kind::Unload {
                self.histories.unload(header.pos);
                continue;
            }
            self.histories.add_sections(offset, header);
            let mut lengths = payload.lengths.clone();
            for (name, len) in &payload.unknown {
                let row = self.usage.unknown_row(name, payload.lengths.len());
                lengths.resize(lengths.len().max(row + 1), 0);
                lengths[row] += len;
            }
            let at = || ChunkAt { dimension: "stream".into(), pos: header.pos };
            self.usage.add(&lengths, payload.total_bytes, header.sections.len(), at);
            if let Some(has_sky) = payload.has_sky {
                self.by_sky[usize::from(has_sky)] += 1;
            }
        }
        self.histories.add_changes(offset, &summary.changes);
        self.changed_blocks += summary.changes.len() as u64;
    }

    /// An opaque handler's budget is all that its slices can be checked against.
    fn opaque_overruns(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (handler, used) in self.registry.handlers().zip(&self.usage.handlers) {
            let is_opaque = handler.declaration().is_some_and(|declared| declared.opaque);
            if is_opaque && used.peak_bytes > handler.max_bytes() {
                let message = format!(
                    "The handler {} declares a budget of {}, and sent up to {}.",
                    used.name,
                    count(handler.max_bytes(), "byte"),
                    Grouped(used.peak_bytes)
                );
                let chunk = used.peak_chunk.as_ref().map(|at| at.pos);
                let place = Place { chunk, ..self.stream.place(&used.name) };
                findings.push(Finding::new(Code::HandlerOverBudget, message).at(place));
            }
        }
        findings
    }

    fn unmatched_findings(&self) -> impl Iterator<Item = Finding> {
        let unknown = "Packets carry a handler that the registry lacks. Its slices are measured, \
                       and not read; a client without it skips them too.";
        let absent = "Packets lack a handler that the registry has: the server does not send it.";
        let kinds = [(unknown, &self.unmatched.unknown), (absent, &self.unmatched.absent)];
        kinds.into_iter().flat_map(move |(message, names)| {
            names.iter().map(move |name| {
                Finding::new(Code::HandlerUnknown, message).at(self.stream.place(excerpt(name)))
            })
        })
    }
}

fn batches(stream: &Stream) -> impl Iterator<Item = Vec<Result<RawPacket, StreamError>>> + Send {
    let mut frames = stream.frames(0);
    std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(frame) = frames.next()
        {
            bytes += size_of::<Outline>() + frame.as_ref().map_or(0, |frame| frame.bytes.len());
            batch.push(frame);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

fn damage(stream: &Stream, registry: &Registry, error: &StreamError) -> Finding {
    let mut place = stream.place(error);
    let is_broken_frame = matches!(error.kind, StreamErrorKind::Frame(_));
    let cut_off = if is_broken_frame { stream.cut_off_packet(error.offset) } else { None };
    let message = match error.kind {
        StreamErrorKind::Frame(_) if cut_off.is_some() => {
            let packet = cut_off.and_then(|it| CutOffPacket::read(registry, &it, stream.has_sky));
            if let Some(label) = packet.as_ref().and_then(CutOffPacket::last_label) {
                place = stream.place(format_args!("{error}; its payload ends in {label}"));
            }
            "The stream ends inside a packet. Either it is cut off, as pasted bytes often are, or \
             its framing is broken: it must hold whole, unencrypted 1.7.10 packets and nothing else."
        }
        StreamErrorKind::Io(_) | StreamErrorKind::Frame(_) => {
            "The stream's framing is broken, so nothing after this point was read. It must hold \
             whole, unencrypted 1.7.10 packets and nothing else."
        }
        StreamErrorKind::TileEntity { pos, .. } => {
            place.block = Some(pos);
            "A client cannot read a tile entity's description, and disconnects. If that is too \
             large, it must send less, or both ends need Hodgepodge 2.4.6 or later."
        }
        _ => "A packet cannot be decoded, and was skipped.",
    };
    Finding::new(Code::PacketDamaged, message).at(place)
}
