//! The totals and the checks that every job which encodes chunks shares.

pub(crate) mod budget;
mod client;
mod loss;
mod measure;
mod scan;
mod unused;
mod usage;

pub(crate) use client::ClientOverflow;
pub(crate) use measure::{Lengths, Measure, Measures, measuring_limit, unsendable};
pub(crate) use scan::{EncodingScan, Measured};
pub use usage::{ChunkAt, DimensionUsage, HandlerUsage, Usage};

use crate::chunk::Layout;
use crate::finding::{CodeSet, Findings};
use crate::payload::Registry;
use crate::world::{Dimension, Sky};
use budget::Overruns;
use loss::LossTally;

/// One registry's totals over a scan, and the chunks that broke its limits.
pub(crate) struct Ledger<'a> {
    pub registry: &'a Registry,
    pub usage: Usage,
    pub overruns: Overruns,
    pub losses: LossTally,
    dimensions: &'a [Dimension],
}

impl<'a> Ledger<'a> {
    /// It keeps as many places as `findings` does.
    pub fn new(registry: &'a Registry, dimensions: &'a [Dimension], findings: &Findings) -> Self {
        let mut usage = Usage::new(registry);
        let empty = |dimension: &Dimension| DimensionUsage {
            name: dimension.name().into(),
            sky: Sky::UNKNOWN,
            layout: Layout::default(),
            chunks: 0,
            sections: 0,
            payload_bytes: 0,
        };
        usage.dimensions = dimensions.iter().map(empty).collect();
        Self {
            registry,
            usage,
            overruns: Overruns::new(registry, findings),
            losses: LossTally::new(findings),
            dimensions,
        }
    }

    /// Counts a chunk of the dimension at `index`, and flags whatever is wrong with its payload.
    pub fn record(&mut self, index: usize, measure: &Measure, flags: &mut CodeSet) {
        let (dimension, pos) = (&self.dimensions[index], measure.header.pos);
        let sections = measure.header.sections.len();
        self.usage.add(&measure.lengths, measure.total_bytes, sections, || ChunkAt {
            dimension: dimension.name().into(),
            pos,
        });
        for &(index, bytes) in &measure.safe_budgets {
            let handler = &mut self.usage.handlers[index];
            handler.safe_budget_bytes = handler.safe_budget_bytes.max(bytes);
        }
        for (handler, &bytes) in self.usage.handlers.iter_mut().zip(&measure.deflated_lengths) {
            *handler.deflated_bytes.get_or_insert(0) += bytes as u64;
        }
        let share = &mut self.usage.dimensions[index];
        share.chunks += 1;
        share.sections += sections as u64;
        share.payload_bytes += measure.total_bytes as u64;
        share.layout = share.layout.max(measure.layout);
        let place = || dimension.place(Some(pos));
        self.overruns.record(self.registry, measure, flags, place);
        self.losses.record(measure, flags, place);
    }

    /// Reports what went wrong with the scanned chunks.
    pub fn finish(self, findings: &mut Findings) -> Usage {
        self.overruns.report(self.registry, &self.usage, findings);
        self.losses.report(self.registry.profile(), self.dimensions, findings);
        with_skies(self.usage, self.dimensions)
    }

    /// The figures alone, for a job that shows losses and overruns as figures and not as findings.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn into_usage(self) -> Usage {
        with_skies(self.usage, self.dimensions)
    }
}

/// Done last: by then the scan knows which dimensions have no sections to judge a sky by.
fn with_skies(mut usage: Usage, dimensions: &[Dimension]) -> Usage {
    for (share, dimension) in usage.dimensions.iter_mut().zip(dimensions) {
        share.sky = dimension.sky();
    }
    usage
}
