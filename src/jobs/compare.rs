//! Several registries side by side, in one pass over a world.

use std::convert::Infallible;

use serde::Serialize;

use super::Usage;
use super::ledger::{Ledger, Measure};
use crate::finding::{Finding, Findings};
use crate::payload::{Payload, Registry, Request};
use crate::support::Workers;
use crate::support::compress::Deflater;
use crate::world::{Coverage, Input, Visit, scan};

#[derive(Debug, Serialize)]
pub struct Candidate {
    #[serde(flatten)]
    pub usage: Usage,
    /// The payloads, each deflated on its own as in S21.
    pub deflated_bytes: u64,
    pub lost_ids: u64,
    pub lost_metadata: u64,
    pub lost_biomes: u64,
}

#[derive(Debug)]
pub struct Comparison {
    /// In the order of the registries.
    pub candidates: Vec<Candidate>,
    /// About reading only: what a profile loses is the answer here, not an error.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

pub fn compare(input: &Input, registries: &[Registry], workers: &Workers) -> Comparison {
    let mut findings = Findings::default();
    let mut totals: Vec<_> =
        registries.iter().map(|registry| (Ledger::new(registry, input.dimensions()), 0)).collect();
    let visitor = || {
        let (mut payload, mut deflater) = (Payload::default(), Deflater::default());
        move |found: &Visit| {
            let measure = |registry| {
                let measure = Measure::encode(
                    registry,
                    found.chunk,
                    Request::full(found.has_sky),
                    &mut payload,
                );
                (measure, deflater.zlib(payload.bytes()).len() as u64)
            };
            registries.iter().map(measure).collect::<Vec<_>>()
        }
    };
    let Ok(coverage) =
        scan::<_, Infallible>(input, workers, &mut findings, visitor, |mut site, measures| {
            for ((ledger, total), (measure, deflated_bytes)) in
                totals.iter_mut().zip(measures.unwrap_or_default())
            {
                ledger.record(&mut site, &measure);
                *total += deflated_bytes;
            }
            Ok(())
        });
    let candidate = |(ledger, deflated_bytes): (Ledger, u64)| {
        let lost = ledger.losses.total;
        Candidate {
            usage: ledger.usage,
            deflated_bytes,
            lost_ids: lost.ids.count,
            lost_metadata: lost.metadata.count,
            lost_biomes: lost.biomes.count,
        }
    };
    Comparison {
        candidates: totals.into_iter().map(candidate).collect(),
        findings: findings.finish(),
        coverage,
    }
}
