//! The audit: encode, decode and compare every chunk, and check its health on the way.

use super::Usage;
use super::checks::{CheckTotals, ChunkFindings};
use super::encode::{BuiltPackets, Sender};
use super::ledger::{
    ClientOverflow, EncodingScan, Ledger, Measure, Measured, budget, measuring_limit,
};
use super::ranking::teleport::hazards_of;
use super::ranking::{ChunkRecord, Load, LoadCounter};
use crate::chunk::{Chunk, Plane};
use crate::finding::{Code, Finding, Findings, Level};
use crate::payload::{Outgoing, Payload, Registry, Request};
use crate::support::Workers;
use crate::support::compress::Deflater;
use crate::world::{Coverage, Input, ScannedChunk, Visit, World};

/// What [`audit`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Audit {
    /// Each handler's bytes against its budget.
    pub usage: Usage,
    /// Everything worth saying, worst first.
    pub findings: Vec<Finding>,
    pub(crate) coverage: Coverage,
}

impl Audit {
    /// A registry's own budget and worst case, without any chunk.
    pub fn of_registry(registry: &Registry) -> Self {
        let mut findings = Findings::unbounded();
        findings.extend(budget::skylight_without_world(registry));
        let ledgers = vec![Ledger::new(registry, &[], &findings)];
        conclude(EncodingScan { ledgers, findings, coverage: Coverage::default() }, 0)
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }
}

/// Encodes, decodes and compares every chunk of `input`, in bounded memory.
///
/// A chunk that cannot be read becomes a finding, and the other chunks are still checked.
pub fn audit(input: &Input, registry: &Registry, workers: &Workers) -> Audit {
    audit_each(input, registry, workers, false, None, drop)
}

/// [`audit`] that shows each chunk to `observe`, and deflates it if `with_wire_size` is set.
///
/// With a `counter`, each record also has the chunk's load, and says whether it is harmful.
pub fn audit_each<'a>(
    input: &'a Input,
    registry: &'a Registry,
    workers: &Workers,
    with_wire_size: bool,
    counter: Option<LoadCounter>,
    mut observe: impl FnMut(ChunkRecord<'a>),
) -> Audit {
    let (mut health, mut zero_arrays, mut wire_bytes) = (CheckTotals::default(), 0, 0);
    let visitor = || {
        let mut auditor = Auditor {
            registry,
            counter,
            payload: Payload::default(),
            sender: if with_wire_size { Some(Sender::new(registry)) } else { None },
            deflater: registry.deflater(),
        };
        move |visit: &Visit| auditor.check(visit)
    };
    let sink = |mut scanned: ScannedChunk<'a>,
                measures: &[Measure],
                checked: Option<Checked>,
                findings: &mut Findings| {
        let mut record = ChunkRecord::new(scanned, checked.as_ref().map(|checked| checked.load));
        if let Some(checked) = checked {
            health.record(&mut scanned, checked.chunk_findings, findings);
            // These are `doctor`'s to report. Here they only keep players from being sent there.
            if let Some(hazard) = checked.hazards.first() {
                scanned.hazard = hazard.effect.map(|effect| (effect, hazard.code));
            }
            if let Some(cause) = checked.mismatch {
                scanned.flags.insert(Code::RoundTripMismatch);
                findings.push(mismatch_finding(scanned, cause));
            }
            findings.extend(checked.packets.refusals(scanned.dimension));
            wire_bytes += checked.packets.bytes.len() as u64;
            zero_arrays += checked.zero_arrays;
        }
        if let [measure] = measures {
            (record.lengths, record.payload_bytes) = (measure.lengths.clone(), measure.total_bytes);
        }
        observe(ChunkRecord { scanned, ..record });
    };
    let mut scan = EncodingScan::run(input, std::slice::from_ref(registry), workers, visitor, sink);

    health.finish(&mut scan.findings);
    scan.findings.extend(input.worlds().filter_map(World::level_finding));
    scan.ledgers[0].usage.wire_bytes = if with_wire_size { Some(wire_bytes) } else { None };
    conclude(scan, zero_arrays)
}

fn conclude(mut scan: EncodingScan, zero_arrays: u64) -> Audit {
    let registry = scan.ledgers[0].registry;
    scan.ledgers[0].overruns.report_worst_case(registry, &mut scan.findings);
    scan.ledgers[0].report_unused(&mut scan.findings);
    let usage = scan.close();
    let EncodingScan { mut findings, coverage, .. } = scan;
    budget::report_skylight(registry, &usage, &mut findings);
    budget::report_msb(registry, &usage, zero_arrays, &mut findings);
    Audit { usage, findings: findings.finish(), coverage }
}

/// One thread's part.
struct Auditor<'a> {
    registry: &'a Registry,
    counter: Option<LoadCounter<'a>>,
    payload: Payload,
    sender: Option<Sender<'a>>,
    deflater: Deflater,
}

#[derive(Default)]
struct Checked {
    mismatch: Option<String>,
    zero_arrays: u64,
    chunk_findings: ChunkFindings,
    load: Load,
    hazards: Vec<Finding>,
    packets: BuiltPackets,
}

impl Auditor<'_> {
    fn check(&mut self, visit: &Visit) -> Measured<Checked> {
        let mut checked = Checked {
            chunk_findings: ChunkFindings::of_packets(visit, &visit.dimension.level()),
            ..Checked::default()
        };
        if let Some(counter) = self.counter {
            checked.load = counter.count(visit);
            checked.hazards = hazards_of(visit);
        }
        // Finding out whether a dimension has a sky reads other chunks. The built-in handlers send
        // the same for a chunk without sections either way, so there the question is not asked.
        let ignores_sky = visit.chunk.mask().is_empty() && self.registry.added().next().is_none();
        let request = Request::full(ignores_sky || visit.has_sky());
        let sent = self.registry.prepare(visit.chunk, request);
        let payload = &mut self.payload;
        if let Err(error) = self.registry.encode_into(&sent, payload, measuring_limit(visit)) {
            return (Err(error), checked);
        }
        let mut measure = Measure::new(visit.chunk, payload);
        measure.client_overflow =
            ClientOverflow::of_worst_update(self.registry, visit.chunk, request.has_sky);
        if let Some(sender) = &mut self.sender {
            sender.chunk(payload, &mut checked.packets);
            measure.deflate_slices(payload, &mut self.deflater);
        }
        checked.mismatch = round_trip(self.registry, &sent, payload).err();
        let with_add = sent.sections().filter(|(_, section)| section.has(Plane::Add));
        checked.zero_arrays =
            with_add.filter(|(_, section)| section.is_zero(Plane::Add)).count() as u64;
        (Ok([measure].into()), checked)
    }
}

fn round_trip(registry: &Registry, sent: &Outgoing, payload: &Payload) -> Result<(), String> {
    let mut received = Chunk::new(sent.header().pos);
    registry.decode(payload, &mut received).map_err(|error| error.to_string())?;
    match registry.handlers().find(|handler| !handler.round_trips(sent, &received)) {
        Some(handler) => Err(format!("what {} sent did not arrive as it was", handler.name())),
        None => Ok(()),
    }
}

fn mismatch_finding(scanned: ScannedChunk, cause: String) -> Finding {
    let message = "Decoding does not give back the chunk that was encoded. Either a handler does \
                   not read what it writes, or one handler overwrites what another sent.";
    Finding::new(Code::RoundTripMismatch, message)
        .at(scanned.dimension.place(Some(scanned.pos)).with_detail(cause))
}
