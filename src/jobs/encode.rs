//! Encoding a world into a stream of chunk packets.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

use std::io::Write;
use std::path::Path;

use super::ledger::{EncodingScan, Measure, Measured, budget, unsendable};
use super::{JobError, Usage};
use crate::capture::SliceFolder;
use crate::chunk::{ChunkPos, SectionMask};
use crate::finding::{Code, Finding};
use crate::payload::{Case, EncodeError, Payload, Registry, Request};
use crate::protocol::{BULK_CHUNKS, PacketWriter};
use crate::support::Workers;
use crate::support::compress::Deflater;
use crate::support::words::list;
use crate::world::{Coverage, Dimension, Input, Visit, Visitor};

#[derive(Clone, Copy, Debug)]
pub enum Packets {
    /// A full S21 for each chunk.
    Full,
    /// A partial S21 of these sections for each chunk.
    Update(SectionMask),
    /// S26 packets of five.
    Bulk,
    /// The eight cases of each chunk. They are only written as slices.
    Cases,
}

/// What becomes of the packets.
pub enum Target<'a> {
    /// They are not built, and nothing is compressed.
    None,
    /// They are built to be measured.
    Size,
    Stream(&'a mut dyn Write),
    /// They are not built; each chunk's slices are written into this folder.
    Slices(&'a Path),
}

#[derive(Debug)]
pub struct Encoded {
    pub usage: Usage,
    /// How many packets were built.
    pub packets: u64,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// With `deflates_slices`, the usage has each handler's deflated bytes.
pub fn encode(
    input: &Input,
    registry: &Registry,
    workers: &Workers,
    packets: Packets,
    mut target: Target,
    deflates_slices: bool,
) -> Result<Encoded, JobError> {
    if let Target::Stream(_) | Target::Slices(_) = target {
        input.check_one_dimension()?;
    }
    let builds_packets = matches!(target, Target::Size | Target::Stream(_));
    let keeps_payloads = matches!(target, Target::Slices(_));
    let (mut wire_bytes, mut packet_count) = (0, 0);

    let visitor = || Encoder {
        registry,
        packets,
        sender: if builds_packets { Some(Sender::new(registry)) } else { None },
        slice_deflater: if deflates_slices { Some(registry.deflater()) } else { None },
        payloads: Default::default(),
        waiting: 0,
        keeps_payloads,
    };
    let registries = std::slice::from_ref(registry);
    let mut encoded = EncodingScan::try_run(
        input,
        registries,
        workers,
        visitor,
        |scanned, _, wire, findings| {
            let wire: BuiltPackets = wire.unwrap_or_default();
            findings.extend(wire.refusals(scanned.dimension));
            wire_bytes += wire.bytes.len() as u64;
            packet_count += wire.packets;
            match &mut target {
                Target::Stream(out) => out.write_all(&wire.bytes),
                Target::Slices(folder) => wire.payloads.iter().try_for_each(|(case, payload)| {
                    SliceFolder::write(folder, *case, registry, payload)
                }),
                Target::None | Target::Size => Ok(()),
            }
        },
    )?;

    encoded.ledgers[0].report_unused(&mut encoded.findings);
    let mut usage = encoded.close();
    let EncodingScan { mut findings, coverage, .. } = encoded;
    usage.wire_bytes = builds_packets.then_some(wire_bytes);
    // Cases do not depend on the dimension's sky.
    if !matches!(packets, Packets::Cases) {
        budget::report_skylight(registry, &usage, &mut findings);
    }
    Ok(Encoded { usage, packets: packet_count, findings: findings.finish(), coverage })
}

struct Encoder<'r> {
    registry: &'r Registry,
    packets: Packets,
    sender: Option<Sender<'r>>,
    slice_deflater: Option<Deflater>,
    payloads: [Payload; BULK_CHUNKS],
    /// How many of them are still to go into a bulk packet.
    waiting: usize,
    keeps_payloads: bool,
}

impl Encoder<'_> {
    fn encode(&mut self, visit: &Visit, wire: &mut BuiltPackets) -> Result<Measure, EncodeError> {
        let (registry, payload) = (self.registry, &mut self.payloads[self.waiting]);
        let request = match self.packets {
            Packets::Update(sections) => Request::update(sections, visit.has_sky()),
            Packets::Full | Packets::Bulk => Request::full(visit.has_sky()),
            Packets::Cases => {
                let mut payloads = Vec::new();
                let keep = |case, payload: &Payload| payloads.push((Some(case), payload.clone()));
                let measure = Measure::of_cases(registry, visit, payload, keep)?;
                wire.payloads = payloads;
                return Ok(measure);
            }
        };
        let mut measure = match self.sender {
            Some(_) => Measure::encode(registry, visit.chunk, request, payload)?,
            None => Measure::of_visit(registry, visit, request, payload)?,
        };
        if let Some(deflater) = &mut self.slice_deflater {
            measure.deflate_slices(payload, deflater);
        }
        if self.keeps_payloads {
            wire.payloads.push((None, payload.clone()));
            measure.judge_update(registry, payload.header(), &measure.lengths.clone());
        } else if let Packets::Bulk = self.packets {
            self.waiting += usize::from(self.sender.is_some());
        } else {
            measure.judge_as_s21(registry);
            if let Some(sender) = &mut self.sender {
                sender.chunk(payload, wire);
            }
        }
        Ok(measure)
    }
}

impl Visitor for Encoder<'_> {
    type Output = Measured<BuiltPackets>;

    fn visit(&mut self, visit: &Visit) -> Self::Output {
        let mut wire = BuiltPackets::default();
        let measure = self.encode(visit, &mut wire);
        let mut output = (measure.map(|measure| [measure].into()), wire);
        if self.waiting == BULK_CHUNKS {
            self.end_batch(&mut output);
        }
        output
    }

    fn end_batch(&mut self, (_, wire): &mut Self::Output) {
        if let Some(sender) = &mut self.sender {
            sender.bulk(&self.payloads[..std::mem::take(&mut self.waiting)], wire);
        }
    }
}

/// Framed packets, and the chunks that no packet could hold.
#[derive(Default)]
pub(super) struct BuiltPackets {
    pub bytes: Vec<u8>,
    pub packets: u64,
    /// The payloads themselves, each with its case, where they are wanted in place of packets.
    payloads: Vec<(Option<Case>, Payload)>,
    refused: Vec<(ChunkPos, EncodeError)>,
    /// Chunks that fit a packet each, and not together.
    split: Vec<(Vec<ChunkPos>, EncodeError)>,
}

impl BuiltPackets {
    pub fn refusals(&self, dimension: &Dimension) -> impl Iterator<Item = Finding> {
        let message = "Chunks that the game sends in one S26 do not fit a packet together, so the \
                       server would fail and drop the player. Here each was sent alone. A handler \
                       must send less, or both ends need Hodgepodge's larger frames.";
        let split = self.split.iter().map(move |(chunks, error)| {
            let place = dimension.place(chunks.first().copied());
            let detail = format!("with {}: {error}", list(chunks.iter().skip(1)));
            Finding::new(Code::BulkOversized, message).at(place.with_detail(detail))
        });
        let refused =
            self.refused.iter().map(|(pos, error)| unsendable(dimension.place(Some(*pos)), error));
        refused.chain(split)
    }

    fn count(&mut self, payload: &Payload, outcome: Result<(), EncodeError>) {
        match outcome {
            Ok(()) => self.packets += 1,
            Err(error) => self.refused.push((payload.header().pos, error)),
        }
    }
}

/// A packet writer that leaves out a chunk that is too large, and still sends the others.
pub(super) struct Sender<'r>(PacketWriter<'r>);

impl<'r> Sender<'r> {
    pub fn new(registry: &'r Registry) -> Self {
        Self(PacketWriter::new(registry))
    }

    pub fn chunk(&mut self, payload: &Payload, wire: &mut BuiltPackets) {
        let outcome = self.0.chunk(payload, &mut wire.bytes);
        wire.count(payload, outcome);
    }

    /// Chunks that cannot share a packet are an error, and get one each.
    pub fn bulk(&mut self, payloads: &[Payload], wire: &mut BuiltPackets) {
        let Some(first) = payloads.first() else { return };
        match self.0.bulk(payloads, &mut wire.bytes) {
            Err(error) if payloads.len() > 1 => {
                let refused = wire.refused.len();
                for single in payloads.chunks(1) {
                    self.bulk(single, wire);
                }
                if wire.refused.len() == refused {
                    wire.split.push((payloads.iter().map(|one| one.header().pos).collect(), error));
                }
            }
            outcome => wire.count(first, outcome),
        }
    }
}
