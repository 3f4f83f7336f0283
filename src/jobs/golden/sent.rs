//! Checking what a mod really wrote, as a stream or a slice folder, against a golden file.
//!
//! Either holds one dimension, so it is compared with one of those that the file records.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

use std::collections::BTreeSet;

use twox_hash::XxHash3_64;

use super::{
    Golden, GoldenCheck, LOOSE, Mismatch, MismatchKind, RecordedChunk, RecordedChunks,
    RecordedPacket, RegistryChange,
};
use crate::capture::{ChunkFiles, SliceFolder, WHOLE_PAYLOAD};
use crate::finding::Findings;
use crate::jobs::JobError;
use crate::jobs::diff::HandlerChange;
use crate::jobs::replay::{Replay, ReplayReader};
use crate::payload::{Case, MAX_PAYLOAD_BYTES, Payload, Registry, Request, SliceCheck};
use crate::support::{FileError, Workers};
use crate::world::{DimensionKind, InputError};

impl Golden {
    /// The name of the recorded dimension that is `wanted`; by default the only one, or else the
    /// overworld.
    pub(crate) fn dimension_called(&self, wanted: Option<&str>) -> Result<&str, InputError> {
        let names = Vec::from_iter(self.dimensions.keys().map(String::as_str));
        if let ([only], None) = (&names[..], wanted) {
            return Ok(only);
        }
        let wanted = wanted.unwrap_or("overworld");
        let kind = DimensionKind::of_request(wanted);
        let is_wanted = |name: &&str| {
            let folder = name.rsplit('/').next().unwrap_or_default();
            name.eq_ignore_ascii_case(wanted)
                || kind != DimensionKind::Named && DimensionKind::of_request(folder) == kind
        };
        let available = names.iter().map(|&name| name.into()).collect();
        match Vec::from_iter(names.iter().copied().filter(is_wanted))[..] {
            [only] => Ok(only),
            [] if names == [LOOSE] => Ok(LOOSE),
            [] => Err(InputError::NoSuchDimension { wanted: wanted.into(), available }),
            _ => Err(InputError::SeveralDimensions(available)),
        }
    }

    /// Compares the chunks that `replay` leaves the client with, as full packets.
    pub(crate) fn check_stream(
        &self,
        replay: &Replay,
        dimension: &str,
    ) -> Result<GoldenCheck, JobError> {
        let recorded = self.dimensions.get(dimension);
        let registry = replay.without_unsent_handlers(replay.registry.clone());
        let (mut reader, mut payload) = (ReplayReader::new(replay), Payload::default());
        let (mut chunks, only) = (RecordedChunks::new(), self.selection.chunk_set());
        for pos in replay
            .histories
            .positions()
            .filter(|pos| only.as_ref().is_none_or(|it| it.contains(pos)))
        {
            let Some(received) = reader.read(pos)? else { continue };
            let in_file = recorded.and_then(|chunks| chunks.get(&pos)).map(|chunk| &chunk.full);
            if received.is_loaded {
                let request = Request::full(received.has_sky.unwrap_or(true));
                let outgoing = registry.prepare(&received.chunk, request);
                registry.encode_into(&outgoing, &mut payload, MAX_PAYLOAD_BYTES)?;
                chunks.insert(pos, RecordedChunk::without_cases(RecordedPacket::of(&payload)));
            } else if let Some(air) = in_file.filter(|chunk| chunk.sections.is_empty()) {
                // In S21, a chunk that is all air reads as an unload.
                let slice = |handler: &str| Some(air.slices[self.registry.index_of(handler)?]);
                let slices = registry.handlers().map(|it| slice(it.name()).unwrap_or_default());
                let full = RecordedPacket { slices: slices.collect(), ..air.clone() };
                chunks.insert(pos, RecordedChunk::without_cases(full));
            }
        }
        let mut check =
            self.compare(&Self::empty(registry), &[(dimension, [recorded, Some(&chunks)])]);
        for name in &replay.unmatched.unknown {
            check.handler_changes.push(RegistryChange::Added { handler: name.clone() });
        }
        Ok(GoldenCheck { chunks: chunks.len(), findings: replay.findings.clone(), ..check })
    }

    /// Compares the handlers that occur in `folder`. `registry` is only held against the recorded
    /// one, since nothing is encoded.
    pub(crate) fn check_slices(
        &self,
        folder: &SliceFolder,
        registry: &Registry,
        dimension: &str,
        workers: &Workers,
    ) -> Result<GoldenCheck, JobError> {
        if folder.has_cases && !self.has_cases {
            let cause = "it has a folder for each case, and the golden file records only full \
                         packets; record it again, with its cases";
            return Err(FileError::new(folder.path(), None, cause).into());
        }
        let stand_ins = self.block_stand_ins.clone();
        let now = Self { block_stand_ins: stand_ins, ..Self::empty(registry.clone()) };
        let mut check = self.compare(&now, &[]);
        let names = folder.handlers(&self.registry);
        for &name in &names {
            let added = RegistryChange::Added { handler: name.into() };
            if name != WHOLE_PAYLOAD
                && self.registry.index_of(name).is_none()
                && !check.handler_changes.contains(&added)
            {
                check.handler_changes.push(added);
            }
        }
        let (recorded, only) = (&self.dimensions[dimension], self.selection.chunk_set());
        let written =
            folder.positions().filter(|pos| only.as_ref().is_none_or(|it| it.contains(pos)));
        for pos in BTreeSet::from_iter(written.chain(recorded.keys().copied())) {
            let of_chunk = folder.read(pos)?;
            check.chunks += usize::from(!of_chunk.is_empty());
            for case in Case::all_or_none(self.has_cases) {
                let packet = recorded.get(&pos).and_then(|chunk| chunk.packet(case));
                let files = of_chunk.iter().find(|files| files.case == case && !files.is_empty());
                let (status, handlers) = match (packet, files) {
                    (Some(packet), Some(files)) if files.lacking.is_empty() => {
                        (MismatchKind::Changed, self.changed_slices(packet, files))
                    }
                    (Some(packet), Some(files)) => {
                        (MismatchKind::Missing, self.lacking_slices(packet, &files.lacking))
                    }
                    (Some(packet), None) => {
                        (MismatchKind::Missing, self.lacking_slices(packet, &names))
                    }
                    (None, Some(files)) => (MismatchKind::New, self.new_slices(files)),
                    (None, None) => continue,
                };
                if !handlers.is_empty() {
                    let (dimension, line) = (dimension.into(), packet.and_then(|it| it.line));
                    let mismatch =
                        Mismatch { dimension, pos, case, status, line, handlers, masks: None };
                    check.mismatches.push(mismatch);
                }
            }
        }
        let mut findings = Findings::new(workers);
        findings.extend(folder.findings());
        self.report_overruns(dimension, &mut findings);
        Ok(GoldenCheck { findings: findings.finish(), ..check })
    }

    /// The recorded handlers that occur in `folder`, each with how far it is compared.
    pub(crate) fn checked_handlers(&self, folder: &SliceFolder) -> Vec<(String, SliceCheck)> {
        let names = folder.handlers(&self.registry);
        let occurring = self.registry.handlers().filter(|handler| names.contains(handler.name()));
        occurring.map(|handler| (handler.name().into(), SliceCheck::of(handler))).collect()
    }

    fn changed_slices(&self, chunk: &RecordedPacket, files: &ChunkFiles) -> Vec<HandlerChange> {
        let slices = files.slices(&self.registry, &chunk.lengths());
        let mut changes = Vec::new();
        for (handler, &(len, digest)) in self.registry.handlers().zip(&chunk.slices) {
            let differs = |bytes: &[u8]| {
                let is_equal = bytes.len() == len && XxHash3_64::oneshot(bytes) == digest;
                SliceCheck::of(handler).finds_difference([len, bytes.len()], is_equal)
            };
            let wrong =
                slices.iter().find(|&&(name, bytes)| name == handler.name() && differs(bytes));
            if let Some((name, bytes)) = wrong {
                changes.push(HandlerChange::of_lengths(name, [len, bytes.len()]));
            }
        }
        // The recorded payload can be split, so one that cannot is wrong.
        if let Some((name, bytes)) = slices.iter().find(|&&(name, _)| name == WHOLE_PAYLOAD) {
            let lengths = [self.recorded_bytes(chunk, name), bytes.len()];
            changes.push(HandlerChange::of_lengths(name, lengths));
        }
        changes
    }

    fn lacking_slices(
        &self,
        chunk: &RecordedPacket,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Vec<HandlerChange> {
        let lacking = |name: &str| HandlerChange {
            has_no_file: true,
            ..HandlerChange::of_lengths(name, [self.recorded_bytes(chunk, name), 0])
        };
        names.into_iter().map(|name| lacking(name.as_ref())).collect()
    }

    fn new_slices(&self, files: &ChunkFiles) -> Vec<HandlerChange> {
        let mut slices = files.slices(&self.registry, &[]);
        slices.sort();
        slices.dedup_by_key(|slice| slice.0);
        let new = |(name, bytes): (&str, &[u8])| HandlerChange::of_lengths(name, [0, bytes.len()]);
        slices.into_iter().map(new).collect()
    }

    fn recorded_bytes(&self, chunk: &RecordedPacket, name: &str) -> usize {
        if name == WHOLE_PAYLOAD {
            return self.registry.framing_bytes()
                + chunk.slices.iter().map(|(len, _)| len).sum::<usize>();
        }
        self.registry.index_of(name).map_or(0, |index| chunk.slices[index].0)
    }
}
