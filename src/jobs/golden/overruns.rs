//! The budgets and buffers that the recorded chunks overrun, going by their lengths alone.

use super::{Golden, RecordedChunk, RecordedPacket};
use crate::chunk::ChunkPos;
use crate::finding::{CodeSet, Findings, Place};
use crate::jobs::ledger::Measure;
use crate::jobs::ledger::budget::Overruns;
use crate::jobs::{ChunkAt, Usage};
use crate::payload::Header;

impl Golden {
    /// Reports for one dimension what recording it reported.
    pub(super) fn report_overruns(&self, dimension: &str, findings: &mut Findings) {
        // The budgets of handlers that are written in Rust are not recorded.
        if !self.stand_ins.is_empty() {
            return;
        }
        let registry = &self.registry;
        let (mut usage, mut overruns) = (Usage::new(registry), Overruns::new(registry, findings));
        for (&pos, chunk) in self.dimensions.get(dimension).into_iter().flatten() {
            let measure = self.measure(pos, chunk);
            let at = || ChunkAt { dimension: dimension.into(), pos };
            usage.add(&measure.lengths, measure.total_bytes, measure.header.sections.len(), at);
            let place = || Place {
                dimension: Some(dimension.into()),
                chunk: Some(pos),
                ..Place::default()
            };
            overruns.record(registry, &measure, &mut CodeSet::default(), place);
        }
        overruns.report(registry, &usage, findings);
    }

    /// As [`RecordedChunk::of_visit`] measures it.
    fn measure(&self, pos: ChunkPos, chunk: &RecordedChunk) -> Measure {
        let mut packets = Vec::from_iter(chunk.cases.iter().map(|(_, packet)| packet));
        if packets.is_empty() {
            packets.push(&chunk.full);
        }
        let header = |packet: &RecordedPacket| Header {
            pos,
            sections: packet.sections,
            ..Header::default()
        };
        let lengths = packets[0].lengths();
        let mut measure = Measure {
            header: header(packets[0]),
            total_bytes: self.registry.framing_bytes() + lengths.iter().sum::<usize>(),
            lengths: lengths.into(),
            ..Measure::default()
        };
        for packet in packets {
            measure.judge_update(&self.registry, &header(packet), &packet.lengths());
        }
        measure
    }
}
