//! A packet stream, applied in order to a client's world without holding that world.
//!
//! One pass checks every packet, and notes for each chunk which packets still bear on it. A chunk is
//! rebuilt from those when it is asked for, so memory does not grow with the chunks' contents.

use std::collections::BTreeMap;
use std::convert::Infallible;

use serde::Serialize;

use super::{ChunkAt, JobError, Usage};
use crate::capture::Stream;
use crate::chunk::ChunkPos;
use crate::finding::{Finding, Findings};
use crate::payload::{Header, Registry};
use crate::protocol::{Packet, PacketDecoder, RawPacket, Received, StreamError};
use crate::support::{FileError, Workers};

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
    /// Skipped packets, by id.
    pub other: BTreeMap<i32, u64>,
    pub damaged: u64,
}

#[derive(Debug)]
pub struct Replay<'a> {
    pub stream: &'a Stream,
    pub registry: &'a Registry,
    pub counts: Counts,
    /// Of every payload but unloads.
    pub usage: Usage,
    pub changed_blocks: u64,
    /// How many payloads with sections came without and with sky light.
    pub by_sky: [u64; 2],
    pub findings: Vec<Finding>,
    histories: BTreeMap<ChunkPos, History>,
}

/// The packets about a chunk since it was last loaded or unloaded.
#[derive(Debug, Default)]
struct History {
    offsets: Vec<u64>,
    is_loaded: bool,
}

/// A packet without its payloads' bytes, which stay on the thread that inflated them.
struct Outline {
    offset: u64,
    kind: Kind,
    payloads: Vec<(Header, Vec<usize>, usize)>,
    changed: Option<(ChunkPos, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Chunk,
    Update,
    Unload,
    Bulk,
    Block,
    MultiBlock,
    Other(i32),
}

impl Outline {
    fn new(offset: u64, packet: &Packet) -> Self {
        let kind = match packet {
            _ if packet.is_unload() => Kind::Unload,
            Packet::Chunk(payload) if payload.header().full => Kind::Chunk,
            Packet::Chunk(_) => Kind::Update,
            Packet::Bulk(_) => Kind::Bulk,
            Packet::Block(_) => Kind::Block,
            Packet::Blocks(_) => Kind::MultiBlock,
            Packet::Other(id) => Kind::Other(*id),
        };
        let payloads = packet.payloads().iter();
        Self {
            offset,
            kind,
            payloads: payloads
                .map(|p| (*p.header(), p.slices().map(<[u8]>::len).collect(), p.bytes().len()))
                .collect(),
            changed: packet
                .changes()
                .first()
                .map(|change| (change.pos.chunk(), packet.changes().len())),
        }
    }
}

impl<'a> Replay<'a> {
    /// Reads the whole stream. A packet that cannot be decoded is a finding, and costs no other.
    pub fn new(
        stream: &'a Stream,
        registry: &'a Registry,
        workers: &Workers,
    ) -> Result<Self, JobError> {
        stream.check_settings(registry)?;
        let total_bytes = stream.path.metadata().map_err(|error| stream.error(error))?.len();
        let mut replay = Self {
            stream,
            registry,
            counts: Counts::default(),
            usage: Usage { wire_bytes: Some(total_bytes), ..Usage::new(registry) },
            changed_blocks: 0,
            by_sky: [0; 2],
            findings: Vec::new(),
            histories: BTreeMap::new(),
        };
        let mut frames = stream.frames(0)?;
        let batches = std::iter::from_fn(move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(frame) = (bytes < BATCH_BYTES).then(|| frames.next()).flatten() {
                bytes += frame.as_ref().map_or(0, |frame| frame.bytes.len() + size_of::<Outline>());
                batch.push(frame);
            }
            Some(batch).filter(|batch| !batch.is_empty())
        });
        let hire = || {
            let mut decoder = PacketDecoder::new(registry, stream.has_sky);
            move |batch: Vec<Result<RawPacket, StreamError>>| {
                let mut outline = |frame: RawPacket| {
                    Ok(Outline::new(frame.offset, &decoder.decode(&frame, None)?))
                };
                batch.into_iter().map(|frame| frame.and_then(&mut outline)).collect::<Vec<_>>()
            }
        };
        let mut findings = Findings::new(workers);
        let Ok(()) = workers.run::<_, _, _, Infallible>(batches, hire, |outlines| {
            let mut reached = 0;
            for outline in outlines {
                match outline {
                    Ok(outline) => {
                        reached = outline.offset;
                        replay.record(outline);
                    }
                    Err(error) => {
                        replay.counts.damaged += 1;
                        findings.push(stream.finding(&error));
                    }
                }
            }
            workers.report(reached as f64, total_bytes as f64);
            Ok(())
        });
        replay.findings = findings.finish();
        Ok(replay)
    }

    /// Whether it has damage, and no packet about a chunk or block that could be read.
    pub fn is_unreadable(&self) -> bool {
        self.counts.damaged > 0 && self.histories.is_empty()
    }

    /// The chunks that the client holds at the end.
    pub fn loaded(&self) -> impl Iterator<Item = ChunkPos> {
        self.histories.iter().filter(|(_, history)| history.is_loaded).map(|(&pos, _)| pos)
    }

    /// Every chunk that a packet was about.
    pub(super) fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        self.histories.keys().copied()
    }

    pub(super) fn reader(&self) -> ReplayReader<'_> {
        ReplayReader {
            replay: self,
            decoder: PacketDecoder::new(self.registry, self.stream.has_sky),
            last: None,
        }
    }

    fn record(&mut self, Outline { offset, kind, payloads, changed }: Outline) {
        *match kind {
            Kind::Chunk => &mut self.counts.chunk,
            Kind::Update => &mut self.counts.update,
            Kind::Unload => &mut self.counts.unload,
            Kind::Bulk => &mut self.counts.bulk,
            Kind::Block => &mut self.counts.block,
            Kind::MultiBlock => &mut self.counts.multi_block,
            Kind::Other(id) => self.counts.other.entry(id).or_default(),
        } += 1;
        for (header, lengths, total_bytes) in payloads {
            let history = self.histories.entry(header.pos).or_default();
            if header.full {
                *history = History { offsets: Vec::new(), is_loaded: kind != Kind::Unload };
            }
            if kind != Kind::Unload {
                history.offsets.push(offset);
                let at = || ChunkAt { dimension: "stream".into(), pos: header.pos };
                self.usage.add(&lengths, total_bytes, header.sections.len(), at);
                self.by_sky[usize::from(header.has_sky)] += u64::from(!header.sections.is_empty());
            }
        }
        if let Some((pos, blocks)) = changed {
            self.histories.entry(pos).or_default().offsets.push(offset);
            self.changed_blocks += blocks as u64;
        }
    }
}

/// One thread's way to rebuild chunks.
pub(super) struct ReplayReader<'a> {
    replay: &'a Replay<'a>,
    decoder: PacketDecoder<'a>,
    /// A bulk packet serves its next chunks too.
    last: Option<(u64, Packet)>,
}

impl ReplayReader<'_> {
    /// What the stream leaves of a chunk; `None` if it never mentions it.
    pub fn read(&mut self, pos: ChunkPos) -> Result<Option<Received>, FileError> {
        let Replay { stream, registry, histories, .. } = self.replay;
        let Some(history) = histories.get(&pos) else { return Ok(None) };
        let mut received = Received::new(pos);
        for &offset in &history.offsets {
            let packet = match self.last.take().filter(|(last, _)| *last == offset) {
                Some((_, packet)) => packet,
                None => {
                    let frame = stream
                        .frames(offset)?
                        .next()
                        .ok_or_else(|| stream.error("it changed while it was being read"))?;
                    frame
                        .and_then(|frame| self.decoder.decode(&frame, None))
                        .map_err(|error| stream.error(error))?
                }
            };
            received.apply(registry, &packet).map_err(|error| stream.error(error))?;
            self.last = Some((offset, packet));
        }
        Ok(Some(received))
    }
}
