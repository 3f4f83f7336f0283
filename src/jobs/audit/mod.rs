//! The audit: encode, decode and compare every chunk, and check its health on the way.

mod health;
pub(crate) mod top;

use std::convert::Infallible;

use super::Usage;
use super::encode::{Sender, Wire};
use super::ledger::{Ledger, Measure, budget};
use crate::chunk::{BlockPos, Chunk, Plane};
use crate::finding::{Code, Finding, Findings, Level};
use crate::payload::{Outgoing, Payload, Registry, Request};
use crate::support::Workers;
use crate::world::{Coverage, Dimension, Input, Site, Visit, scan};
use health::{HealthTally, IdMaps, Symptoms};

/// What [`audit`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
        conclude(Ledger::new(registry, &[]), 0, Findings::default(), Coverage::default())
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }
}

/// One chunk's figures, for rankings and maps. An unreadable chunk has only its site.
#[derive(Clone, Debug)]
pub struct ChunkRecord {
    pub site: Site,
    /// Each handler's bytes.
    pub lengths: Vec<usize>,
    pub payload_bytes: usize,
    pub tile_entities: usize,
    /// On the surface, in the middle of the chunk.
    pub teleport: BlockPos,
}

/// Encodes, decodes and compares every chunk of `input`, in bounded memory.
///
/// A chunk that cannot be read becomes a finding, and costs no other.
pub fn audit(input: &Input, registry: &Registry, workers: &Workers) -> Audit {
    audit_each(input, registry, workers, false, drop)
}

/// [`audit`] that shows each chunk to `observe`, and deflates it if `with_wire_size` is set.
pub fn audit_each(
    input: &Input,
    registry: &Registry,
    workers: &Workers,
    with_wire_size: bool,
    mut observe: impl FnMut(ChunkRecord),
) -> Audit {
    let id_maps = &IdMaps::new(input);
    let mut ledger = Ledger::new(registry, input.dimensions());
    let (mut findings, mut late) = (Findings::default(), Findings::default());
    let (mut health, mut zero_arrays, mut wire_bytes) = (HealthTally::default(), 0, 0);

    let visitor = || {
        let (mut payload, mut sender) =
            (Payload::default(), with_wire_size.then(|| Sender::new(registry)));
        move |found: &Visit| Checked::new(found, registry, id_maps, &mut payload, sender.as_mut())
    };
    let Ok(coverage) =
        scan::<_, Infallible>(input, workers, &mut findings, visitor, |mut site, checked| {
            let teleport = site.pos.block(8, 255, 8);
            let Some(checked) = checked else {
                observe(ChunkRecord {
                    site,
                    lengths: Vec::new(),
                    payload_bytes: 0,
                    tile_entities: 0,
                    teleport,
                });
                return Ok(());
            };
            let dimension = &input.dimensions()[site.dimension];
            ledger.record(&mut site, &checked.measure);
            health.record(dimension, &mut site, checked.symptoms, &mut late);
            if let Some(cause) = checked.mismatch {
                site.flags.insert(Code::RoundTripMismatch);
                late.push(mismatch_finding(dimension, site, cause));
            }
            late.extend(checked.wire.refusals(dimension));
            wire_bytes += checked.wire.bytes.len() as u64;
            zero_arrays += checked.zero_arrays;
            let Measure { lengths, total_bytes: payload_bytes, .. } = checked.measure;
            let teleport = BlockPos { y: checked.surface, ..teleport };
            observe(ChunkRecord {
                site,
                lengths,
                payload_bytes,
                tile_entities: checked.tile_entities,
                teleport,
            });
            Ok(())
        });

    findings.extend(late.finish());
    health.report(&mut findings);
    id_maps.report(input, &mut findings);
    ledger.usage.wire_bytes = with_wire_size.then_some(wire_bytes);
    conclude(ledger, zero_arrays, findings, coverage)
}

fn conclude(ledger: Ledger, zero_arrays: u64, mut findings: Findings, coverage: Coverage) -> Audit {
    let registry = ledger.registry;
    ledger.overruns.report_worst_case(registry, &mut findings);
    let usage = ledger.finish(&mut findings);
    budget::report_skylight(registry, &usage, &mut findings);
    budget::report_msb(registry, &usage, zero_arrays, &mut findings);
    budget::report_unused(registry, &usage, &mut findings);
    Audit { usage, findings: findings.finish(), coverage }
}

struct Checked {
    measure: Measure,
    mismatch: Option<String>,
    zero_arrays: u64,
    symptoms: Symptoms,
    tile_entities: usize,
    surface: i32,
    wire: Wire,
}

impl Checked {
    fn new(
        found: &Visit,
        registry: &Registry,
        id_maps: &IdMaps,
        payload: &mut Payload,
        sender: Option<&mut Sender>,
    ) -> Self {
        let sent = registry.prepare(found.chunk, Request::full(found.has_sky));
        registry.encode_into(&sent, payload);
        let mut wire = Wire::default();
        if let Some(sender) = sender {
            sender.chunk(payload, &mut wire);
        }
        let with_add = sent.sections().filter(|(_, section)| section.has(Plane::Add));
        Self {
            measure: Measure::new(found.chunk, payload),
            mismatch: round_trip(registry, &sent, payload).err(),
            zero_arrays: with_add.filter(|(_, section)| section.is_zero(Plane::Add)).count() as u64,
            symptoms: Symptoms::check(found, id_maps),
            tile_entities: found.chunk.tile_entities.len,
            surface: found.chunk.height(8 * 16 + 8).clamp(0, 256),
            wire,
        }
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

fn mismatch_finding(dimension: &Dimension, site: Site, cause: String) -> Finding {
    let message = "Decoding does not give back the chunk that was encoded: a handler's two directions disagree, or \
                   one handler overwrites what another sent.";
    Finding::new(Code::RoundTripMismatch, message)
        .at(dimension.place(Some(site.pos)).with_detail(cause))
}
