//! Several registries side by side, in one pass over a world.

use std::convert::Infallible;

use serde::Serialize;

use super::Usage;
use super::ledger::{Books, Ledger, Measure};
use crate::finding::Finding;
use crate::payload::{Payload, Registry, Request};
use crate::support::Workers;
use crate::support::compress::Deflater;
use crate::world::{Coverage, Input, Visit};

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
    let visitor = || {
        let (mut payload, mut deflater) = (Payload::default(), Deflater::default());
        move |visit: &Visit| {
            let mut deflated = Vec::new();
            let measure = |registry| {
                let request = Request::full(visit.has_sky());
                let measure = Measure::encode(registry, visit.chunk, request, &mut payload)?;
                deflated.push(deflater.zlib(payload.bytes()).len() as u64);
                Ok(measure)
            };
            (registries.iter().map(measure).collect(), deflated)
        }
    };
    let mut totals = vec![0; registries.len()];
    let Ok(Books { ledgers, findings, coverage }) =
        Books::scan(input, registries, workers, visitor, |_, measures, deflated, _| {
            let counted = deflated.into_iter().flatten().take(measures.len());
            totals.iter_mut().zip(counted).for_each(|(total, bytes)| *total += bytes);
            Ok::<_, Infallible>(())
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
        candidates: ledgers.into_iter().zip(totals).map(candidate).collect(),
        findings: findings.finish(),
        coverage,
    }
}
