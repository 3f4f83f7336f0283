//! The scan of a job that encodes: every chunk goes into a ledger for each registry.

use super::{Ledger, Measure, Measures, Usage, unsendable};
use crate::finding::Findings;
use crate::payload::{EncodeError, Registry};
use crate::support::Workers;
use crate::world::{Coverage, Input, ScannedChunk, Visitor, try_scan};

/// A chunk's measure in each registry, or why it was left out; and whatever else the job made of it.
pub(crate) type Entry<T> = (Result<Measures, EncodeError>, T);

pub(crate) struct Books<'a> {
    /// In the order of the registries.
    pub ledgers: Vec<Ledger<'a>>,
    /// About reading, and whatever the job's sink added.
    pub findings: Findings,
    pub coverage: Coverage,
}

impl<'a> Books<'a> {
    /// `sink` gets each chunk with the ledgers' flags on it; its measures, or none if it was left
    /// out; and the rest of the visitor's output, unless it was unreadable.
    pub fn scan<T, V: Visitor<Output = Entry<T>>, E>(
        input: &'a Input,
        registries: &'a [Registry],
        workers: &Workers,
        visitor: impl Fn() -> V + Sync,
        mut sink: impl FnMut(ScannedChunk<'a>, &[Measure], Option<T>, &mut Findings) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut findings = Findings::new(workers);
        let new = |registry| Ledger::new(registry, input.dimensions(), &findings);
        let mut ledgers: Vec<_> = registries.iter().map(new).collect();
        let coverage =
            try_scan(input, workers, &mut findings, visitor, |mut scanned, entry, findings| {
                let (measures, rest) = entry.unzip();
                let measures = measures.unwrap_or(Ok(Measures::new())).unwrap_or_else(|error| {
                    let finding = unsendable(scanned.dimension.place(Some(scanned.pos)), &error);
                    scanned.flags.insert(finding.code);
                    findings.push(finding);
                    Measures::new()
                });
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
