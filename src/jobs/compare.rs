//! Several registries side by side, in one pass over a world.

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::Usage;
use super::ledger::{EncodingScan, Ledger, Measure};
use crate::finding::Finding;
use crate::payload::{Payload, Registry, Request};
use crate::support::Workers;
use crate::support::estimate::RatioSample;
use crate::world::{Coverage, Input, Visit};

#[derive(Debug, Serialize)]
pub struct Candidate {
    #[serde(flatten)]
    pub usage: Usage,
    /// The payloads, each deflated on its own as in S21.
    pub deflated_bytes: u64,
    /// How many chunks were deflated for that. If not all were, it is an estimate.
    pub deflated_chunks: u64,
    /// Half the width of the estimate's 95% confidence interval.
    pub deflated_error_bytes: u64,
    pub lost_ids: u64,
    pub lost_metadata: u64,
    pub lost_biomes: u64,
}

#[derive(Debug)]
pub struct Comparison {
    /// In the order of the registries.
    pub candidates: Vec<Candidate>,
    /// Only those about reading. Values that a profile loses are counted, and are no error here.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// With a `sample`, only about that many chunks are deflated, which is nearly all of the work.
/// Every chunk is still read and encoded. All are deflated as the first registry does it.
pub fn compare(
    input: &Input,
    registries: &[Registry],
    workers: &Workers,
    sample: Option<u64>,
) -> Comparison {
    let share = sample.map_or(1.0, |wanted| wanted as f64 / chunk_count(input) as f64);
    let visitor = || {
        let mut payload = Payload::default();
        let mut deflater = registries.first().map(Registry::deflater).unwrap_or_default();
        move |visit: &Visit| {
            let mut deflated = Vec::new();
            let is_sampled = random_fraction(visit) < share;
            let measure = |registry| {
                let request = Request::full(visit.has_sky());
                let measure = Measure::encode(registry, visit.chunk, request, &mut payload)?;
                if is_sampled {
                    deflated.push(deflater.zlib(payload.bytes()).len());
                }
                Ok(measure)
            };
            (registries.iter().map(measure).collect(), deflated)
        }
    };
    let mut samples = vec![RatioSample::default(); registries.len()];
    let EncodingScan { ledgers, findings, coverage } =
        EncodingScan::run(input, registries, workers, visitor, |_, measures, deflated, _| {
            let pairs = measures.iter().zip(deflated.into_iter().flatten());
            for (sample, (measure, deflated)) in samples.iter_mut().zip(pairs) {
                sample.add(measure.total_bytes as u64, deflated as u64);
            }
        });
    let candidate = |(ledger, sample): (Ledger, RatioSample)| {
        let estimate = sample.total(ledger.usage.chunks, ledger.usage.payload_bytes)?;
        let lost = ledger.losses.total;
        Some(Candidate {
            usage: ledger.into_usage(),
            deflated_bytes: estimate.value,
            deflated_chunks: sample.count(),
            deflated_error_bytes: estimate.error,
            lost_ids: lost.ids.count,
            lost_metadata: lost.metadata.count,
            lost_biomes: lost.biomes.count,
        })
    };
    match ledgers.into_iter().zip(samples).map(candidate).collect() {
        Some(candidates) => Comparison { candidates, findings: findings.finish(), coverage },
        // So few of the chunks could be read that deflating them all costs little.
        None => compare(input, registries, workers, None),
    }
}

/// How many chunks a scan will meet, at most, and at least one.
fn chunk_count(input: &Input) -> usize {
    let listed = input.dimensions().iter().flat_map(|dimension| dimension.chunks()).flatten();
    listed.filter(|pos| input.only.as_ref().is_none_or(|only| only.contains(pos))).count().max(1)
}

/// A number from 0 up to 1 that is as good as random, and the same in every run.
fn random_fraction(visit: &Visit) -> f64 {
    let pos = visit.pos();
    let seed = u64::from(pos.x as u32) << 32 | u64::from(pos.z as u32);
    let hash = XxHash3_64::oneshot_with_seed(seed, visit.dimension.name().as_bytes());
    (hash >> 11) as f64 / (1u64 << 53) as f64
}
