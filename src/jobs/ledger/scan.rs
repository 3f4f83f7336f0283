//! The scan of a job that encodes: every chunk goes into a ledger for each registry.

use std::convert::Infallible;

use super::{Ledger, Measure, Measures, Usage, unsendable};
use crate::finding::Findings;
use crate::payload::{EncodeError, Registry};
use crate::support::Workers;
use crate::world::{Coverage, Input, ScannedChunk, Visitor, try_scan};

/// A chunk's measure in each registry, or why it was left out; and the job's own result for it.
pub(crate) type Measured<T> = (Result<Measures, EncodeError>, T);

pub(crate) struct EncodingScan<'a> {
    /// In the order of the registries.
    pub ledgers: Vec<Ledger<'a>>,
    /// About reading, and whatever the job's sink added.
    pub findings: Findings,
    pub coverage: Coverage,
}

impl<'a> EncodingScan<'a> {
    /// `sink` gets each chunk with the ledgers' flags on it; its measures, or none if it was left
    /// out; and the rest of the visitor's output, unless it was unreadable.
    pub fn run<T, V: Visitor<Output = Measured<T>>>(
        input: &'a Input,
        registries: &'a [Registry],
        workers: &Workers,
        visitor: impl Fn() -> V + Sync,
        mut sink: impl FnMut(ScannedChunk<'a>, &[Measure], Option<T>, &mut Findings),
    ) -> Self {
        let never_fails = |chunk, measures: &[Measure], rest, findings: &mut Findings| {
            sink(chunk, measures, rest, findings);
            Ok::<_, Infallible>(())
        };
        let Ok(done) = Self::try_run(input, registries, workers, visitor, never_fails);
        done
    }

    /// [`EncodingScan::run`] that stops at the first error of `sink`.
    pub fn try_run<T, V, S, E>(
        input: &'a Input,
        registries: &'a [Registry],
        workers: &Workers,
        visitor: impl Fn() -> V + Sync,
        mut sink: S,
    ) -> Result<Self, E>
    where
        V: Visitor<Output = Measured<T>>,
        S: FnMut(ScannedChunk<'a>, &[Measure], Option<T>, &mut Findings) -> Result<(), E>,
    {
        let mut findings = Findings::new(workers);
        let new = |registry| Ledger::new(registry, input.dimensions(), &findings);
        let mut ledgers: Vec<_> = registries.iter().map(new).collect();
        let coverage =
            try_scan(input, workers, &mut findings, visitor, |mut scanned, measured, findings| {
                let (measures, rest) = measured.unzip();
                let measures = match measures {
                    Some(Ok(measures)) => measures,
                    Some(Err(error)) => {
                        let place = scanned.dimension.place(Some(scanned.pos));
                        let finding = unsendable(place, &error);
                        scanned.flags.insert(finding.code);
                        findings.push(finding);
                        Measures::new()
                    }
                    None => Measures::new(),
                };
                for (ledger, measure) in ledgers.iter_mut().zip(&measures) {
                    ledger.record(scanned.dimension_index, measure, &mut scanned.flags);
                }
                sink(scanned, &measures, rest, findings)
            })?;
        Ok(Self { ledgers, findings, coverage })
    }

    /// Closes the ledger of a job with one registry, and adds what went wrong with its payloads.
    pub fn close(&mut self) -> Usage {
        self.ledgers.remove(0).finish(&mut self.findings)
    }
}
