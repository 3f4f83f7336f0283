//! What a joining or travelling player receives.

mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use serde::Serialize;

use super::encode::{BuiltPackets, Sender};
use super::ledger::{Ledger, Measure, budget, unsendable};
use super::{JobError, Usage};
use crate::chunk::{BlockPos, ChunkPos, RegionPos};
use crate::finding::{CodeSet, Finding, Findings};
use crate::payload::{Payload, Registry, Request};
use crate::support::Workers;
use crate::world::{Dimension, DimensionKind, Sky, spawn};
use plan::{Plan, Step, TICKS_PER_SECOND, centre_on, route, spiral};

const MAX_TRIP_BLOCKS: f64 = 100_000.0;
const HEAVIEST_CHUNKS: usize = 5;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Trip {
    /// Block x and z.
    pub at: [i32; 2],
    pub to: Option<[i32; 2]>,
    pub view_distance: u8,
    pub blocks_per_second: f64,
    /// Send chunks that the server would first decorate or light, as they are stored.
    pub include_unfinished: bool,
}

/// The chunks of an area, by whether a server could send them at once.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Area {
    pub chunks: u64,
    pub ready: u64,
    pub ready_payload_bytes: u64,
    /// Stored, but not yet decorated or lit.
    pub unfinished: u64,
    pub unfinished_payload_bytes: u64,
    /// Not yet generated.
    pub absent: u64,
    pub unreadable: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Phase {
    /// The chunks that came into view in this phase.
    pub area: Area,
    pub loaded: u64,
    pub unloaded: u64,
    pub packets: u64,
    pub payload_bytes: u64,
    pub wire_bytes: u64,
    /// The most in any 20 consecutive ticks.
    pub peak_bytes_per_second: u64,
    pub seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct HeavyChunk {
    #[serde(flatten)]
    pub pos: ChunkPos,
    pub payload_bytes: usize,
}

#[derive(Debug, Serialize)]
pub struct Traffic {
    pub dimension: String,
    #[serde(flatten)]
    pub sky: Sky,
    pub join: Phase,
    /// It starts when the join has been sent.
    pub travel: Option<Phase>,
    /// What the server loads at its start; `None` outside the overworld, and without a spawn point.
    pub spawn_chunks: Option<Area>,
    /// Those of them that stay loaded.
    pub kept_spawn_chunks: Option<Area>,
    /// Block x and z of the nearest stored chunk, when the player sees none on joining.
    pub nearest_stored: Option<[i32; 2]>,
    pub heaviest: Vec<HeavyChunk>,
    /// What the client holds at the end.
    pub loaded: Vec<ChunkPos>,
    /// Of the chunks that were loaded in both phases.
    #[serde(skip)]
    pub usage: Usage,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy)]
enum State {
    Ready(usize),
    Unfinished(usize),
    Absent,
    Unreadable,
}

struct Job<'a> {
    dimension: &'a Dimension,
    registry: &'a Registry,
    workers: &'a Workers,
    findings: Findings,
}

/// Simulates `trip`, and writes its packets to `out`. `spawn` is the world's, as block x and z.
pub fn traffic(
    dimension: &Dimension,
    registry: &Registry,
    workers: &Workers,
    trip: Trip,
    spawn: Option<[i32; 2]>,
    out: &mut dyn Write,
) -> Result<Traffic, JobError> {
    let to = trip.to.unwrap_or(trip.at);
    let [dx, dz] = [0, 1].map(|axis| f64::from(to[axis]) - f64::from(trip.at[axis]));
    if dx.hypot(dz) > MAX_TRIP_BLOCKS {
        let cause = "the trip is longer than the limit of 100,000 blocks";
        return Err(JobError::Refused(cause.into()));
    }
    let (centres, arrival) = route(trip.at, to, trip.blocks_per_second);
    let joining: BTreeSet<_> = spiral(centre_on(trip.at), trip.view_distance).collect();
    let mut passing = BTreeSet::new();
    for &(_, centre) in &centres {
        passing.extend(spiral(centre, trip.view_distance).filter(|pos| !joining.contains(pos)));
    }
    let has_spawn = matches!(dimension.kind, DimensionKind::Overworld | DimensionKind::Loose);
    let (spawn, kept) = if has_spawn { spawn.map(spawn_chunks).unzip() } else { (None, None) };

    let mut job = Job { dimension, registry, workers, findings: Findings::new(workers) };
    let states =
        job.probe(joining.iter().chain(&passing).chain(spawn.iter().flatten()).copied().collect())?;
    let sendable_bytes = |pos: ChunkPos| match states.get(&pos) {
        Some(&State::Ready(bytes)) => Some(bytes),
        Some(&State::Unfinished(bytes)) if trip.include_unfinished => Some(bytes),
        _ => None,
    };

    let mut plan = Plan::new(trip.view_distance, |pos| sendable_bytes(pos).is_some());
    plan.watch(centre_on(trip.at));
    plan.send_until(u64::MAX);
    let start = plan.tick;
    plan.is_travel = true;
    for &(tick, centre) in &centres {
        plan.send_until(start + tick);
        plan.tick = start + tick;
        plan.watch(centre);
    }
    plan.send_until(u64::MAX);

    let ([join, travel], usage) = job.send(&plan.steps, out)?;
    let phase = |phase, area, ticks: u64| Phase {
        area: Area::of(area, &states),
        seconds: ticks as f64 / TICKS_PER_SECOND as f64,
        ..phase
    };
    let sent = plan.steps.iter().filter(|step| !step.is_unload).flat_map(|step| &step.chunks);
    let mut heaviest: Vec<_> = sent
        .filter_map(|&pos| Some(HeavyChunk { pos, payload_bytes: sendable_bytes(pos)? }))
        .collect();
    heaviest.sort_by_key(|chunk| (std::cmp::Reverse(chunk.payload_bytes), chunk.pos));
    heaviest.truncate(HEAVIEST_CHUNKS);
    let join = phase(join, &joining, start);
    let sees_nothing = join.area.absent == join.area.chunks;
    Ok(Traffic {
        dimension: dimension.name().into(),
        sky: dimension.sky(),
        join,
        travel: trip.to.map(|_| phase(travel, &passing, arrival.max(plan.tick - start))),
        spawn_chunks: spawn.map(|spawn| Area::of(&spawn, &states)),
        kept_spawn_chunks: kept.map(|kept| Area::of(&kept, &states)),
        nearest_stored: if sees_nothing { nearest_stored(dimension, trip.at) } else { None },
        heaviest,
        loaded: plan.loaded.into_iter().collect(),
        usage,
        findings: job.findings.finish(),
    })
}

/// The chunks that the server loads at its start, and those that it keeps.
fn spawn_chunks([x, z]: [i32; 2]) -> (BTreeSet<ChunkPos>, BTreeSet<ChunkPos>) {
    let point = BlockPos::new(x, 0, z);
    let loaded: BTreeSet<_> = spiral(point.chunk(), spawn::LOADED_RADIUS_CHUNKS).collect();
    let kept = loaded.iter().copied().filter(|&chunk| spawn::stays_loaded(chunk, point)).collect();
    (loaded, kept)
}

fn nearest_stored(dimension: &Dimension, [x, z]: [i32; 2]) -> Option<[i32; 2]> {
    let middles = dimension.chunks().flatten().map(|chunk| chunk.block(8, 0, 8));
    let square = |from: i32, to: i32| u128::from(from.abs_diff(to)).pow(2);
    middles.min_by_key(|pos| square(pos.x, x) + square(pos.z, z)).map(|pos| [pos.x, pos.z])
}

impl Area {
    fn of(positions: &BTreeSet<ChunkPos>, states: &BTreeMap<ChunkPos, State>) -> Self {
        let mut area = Self { chunks: positions.len() as u64, ..Self::default() };
        for state in positions.iter().filter_map(|pos| states.get(pos)) {
            match *state {
                State::Ready(bytes) => {
                    area.ready += 1;
                    area.ready_payload_bytes += bytes as u64;
                }
                State::Unfinished(bytes) => {
                    area.unfinished += 1;
                    area.unfinished_payload_bytes += bytes as u64;
                }
                State::Absent => area.absent += 1,
                State::Unreadable => area.unreadable += 1,
            }
        }
        area
    }
}

impl Job<'_> {
    /// What is stored at each position. The plan needs this before it can fill its packets.
    fn probe(
        &mut self,
        positions: BTreeSet<ChunkPos>,
    ) -> Result<BTreeMap<ChunkPos, State>, JobError> {
        let (dimension, registry) = (self.dimension, self.registry);
        let request = Request::full(dimension.sky().has_sky);
        let make_worker = || {
            let (mut reader, mut payload) = (dimension.reader(), Payload::default());
            move |&pos: &ChunkPos| {
                let mut findings = Vec::new();
                let read = reader.visit(pos, &mut findings, |visit| {
                    let measure = Measure::encode(registry, visit.chunk, request, &mut payload);
                    (measure, visit.chunk.is_populated())
                });
                let state = match read {
                    Ok(Some((Ok(measure), true))) => State::Ready(measure.total_bytes),
                    Ok(Some((Ok(measure), false))) => State::Unfinished(measure.total_bytes),
                    Ok(Some((Err(error), _))) => {
                        findings.push(unsendable(dimension.place(Some(pos)), &error));
                        State::Unreadable
                    }
                    Ok(None) => State::Absent,
                    Err(_) => State::Unreadable,
                };
                (state, findings)
            }
        };
        let mut positions = Vec::from_iter(positions);
        positions.sort_by_key(|&pos| (RegionPos::of(pos), pos.slot()));
        let mut states = BTreeMap::new();
        self.workers.map(&positions, make_worker, |&pos, (state, findings)| {
            self.findings.extend_once(findings);
            states.insert(pos, state);
            Ok::<_, JobError>(())
        })?;
        Ok(states)
    }

    /// Builds and writes the packets, and returns the totals of the join and of the travel, and
    /// those of the handlers.
    fn send(
        &mut self,
        steps: &[Step],
        out: &mut dyn Write,
    ) -> Result<([Phase; 2], Usage), JobError> {
        let (dimension, registry) = (self.dimension, self.registry);
        let has_sky = dimension.sky().has_sky;
        let (full, unload) = (Request::full(has_sky), Request { has_sky, ..Request::unload() });
        let make_worker = || {
            let (mut reader, mut sender) = (dimension.reader(), Sender::new(registry));
            let mut deflater = registry.deflater();
            move |step: &Step| -> Result<_, JobError> {
                let request = if step.is_unload { unload } else { full };
                let (mut measures, mut payloads, mut wire) =
                    (Vec::<Measure>::new(), Vec::new(), BuiltPackets::default());
                for &pos in &step.chunks {
                    let mut payload = Payload::default();
                    // The probe has reported what is wrong with it.
                    if let Some(measure) = reader.visit(pos, &mut Vec::new(), |visit| {
                        Measure::encode(registry, visit.chunk, request, &mut payload)
                    })? {
                        measures.push(measure?);
                        payloads.push(payload);
                    }
                }
                if step.is_unload {
                    for payload in &payloads {
                        sender.chunk(payload, &mut wire);
                    }
                } else {
                    sender.bulk(&payloads, &mut wire);
                    for (measure, payload) in measures.iter_mut().zip(&payloads) {
                        measure.deflate_slices(payload, &mut deflater);
                    }
                }
                Ok((measures, wire))
            }
        };
        let mut ledger = Ledger::new(registry, std::slice::from_ref(dimension), &self.findings);
        let (mut join, mut travel) = (PhaseCounter::default(), PhaseCounter::default());
        self.workers.map(steps, make_worker, |step, built| {
            let (measures, wire) = built?;
            let counter = if step.is_travel { &mut travel } else { &mut join };
            counter.add(step, &measures, &wire);
            if !step.is_unload {
                for measure in &measures {
                    ledger.record(0, measure, &mut CodeSet::default());
                }
            }
            self.findings.extend(wire.refusals(dimension));
            out.write_all(&wire.bytes).map_err(JobError::from)
        })?;
        let usage = ledger.finish(&mut self.findings);
        budget::report_skylight(registry, &usage, &mut self.findings);
        Ok(([join.phase, travel.phase], usage))
    }
}

#[derive(Default)]
struct PhaseCounter {
    phase: Phase,
    /// The tick and the size of each packet of the last 20 ticks.
    last_second: Vec<(u64, u64)>,
}

impl PhaseCounter {
    fn add(&mut self, step: &Step, measures: &[Measure], wire: &BuiltPackets) {
        let phase = &mut self.phase;
        if step.is_unload {
            phase.unloaded += measures.len() as u64;
        } else {
            phase.loaded += measures.len() as u64;
        }
        phase.packets += wire.packets;
        for measure in measures {
            phase.payload_bytes += measure.total_bytes as u64;
        }
        phase.wire_bytes += wire.bytes.len() as u64;
        self.last_second.push((step.tick, wire.bytes.len() as u64));
        self.last_second.retain(|&(tick, _)| tick + TICKS_PER_SECOND > step.tick);
        let bytes = self.last_second.iter().map(|(_, bytes)| bytes).sum();
        phase.peak_bytes_per_second = phase.peak_bytes_per_second.max(bytes);
    }
}
