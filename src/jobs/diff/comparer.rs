//! Comparing two versions of one chunk: their handlers, then their sections, then their cells.

use std::collections::BTreeMap;

use super::{ChunkDiff, Field, HandlerChange, Mode, SectionDiff, Status};
use crate::chunk::{Block, BlockPos, CELLS, Chunk, ChunkPos, Plane, Section, SectionMask};
use crate::payload::{
    BlockChange, ChunkHandler, EncodeError, MAX_PAYLOAD_BYTES, Outgoing, Payload, Registry,
    Request, SliceCheck, check_inflated,
};
use crate::protocol::Received;
use crate::world::Visit;

/// One side's version of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Version<'a> {
    pub chunk: &'a Chunk<'a>,
    /// Otherwise only the sections of partial packets are known.
    pub is_loaded: bool,
    pub has_sky: Option<bool>,
    is_saved: bool,
    /// Blocks that a stream set where no section is known, and whether by S23.
    lone_blocks: &'a BTreeMap<BlockPos, (BlockChange, bool)>,
}

impl<'a> Version<'a> {
    pub fn saved(visit: &Visit<'a>) -> Self {
        let has_sky = Some(visit.has_sky());
        let lone_blocks = const { &BTreeMap::new() };
        Self { chunk: visit.chunk, is_loaded: true, is_saved: true, has_sky, lone_blocks }
    }

    pub fn received(received: &'a Received) -> Self {
        let Received { chunk, is_loaded, has_sky, lone_blocks, .. } = received;
        Self { chunk, is_loaded: *is_loaded, has_sky: *has_sky, is_saved: false, lone_blocks }
    }

    /// The section at `offset` of the `len` bytes that `handler` writes for `sent`, which is this
    /// version. A stream does not say how a declared handler's bytes divide among its sections.
    pub fn section_at(
        &self,
        sent: &Outgoing,
        handler: &dyn ChunkHandler,
        offset: usize,
        len: usize,
    ) -> Option<u8> {
        let sends_arrays = handler.declaration().is_some_and(|it| !it.steps().is_empty());
        if sends_arrays && !self.is_saved {
            return None;
        }
        sent.section_at(handler, offset, len)
    }

    fn is_unloaded(&self) -> bool {
        !self.is_loaded && self.chunk.mask().is_empty() && self.lone_blocks.is_empty()
    }
}

/// A handler's slice, or the framing, on the two sides.
pub(super) struct SlicePair {
    pub bytes: [usize; 2],
    pub differs: bool,
}

pub(super) struct Outcome {
    /// Per handler, and then for the framing.
    pub slices: Vec<SlicePair>,
    pub narrowed_values: u64,
    /// None if the chunks are equal. There are several only if several cases differ.
    pub differences: Vec<ChunkDiff>,
}

pub(super) struct Comparer<'r> {
    registry: &'r Registry,
    mode: Mode,
    /// Whether values are compared as the profile carries them, not as they are stored.
    narrows: bool,
    payloads: [Payload; 2],
}

impl<'r> Comparer<'r> {
    pub fn new(registry: &'r Registry, mode: Mode, narrows: bool) -> Self {
        Self { registry, mode, narrows, payloads: Default::default() }
    }

    /// `None` where neither side has anything to compare.
    pub fn compare(
        &mut self,
        pos: ChunkPos,
        versions: [Option<Version>; 2],
    ) -> Result<Option<Outcome>, EncodeError> {
        if let [Some(a), Some(b)] = &versions
            && std::ptr::eq(a.chunk, b.chunk)
            && a.has_sky == b.has_sky
            && a.is_loaded
        {
            return self.measure_identical(a).map(Some);
        }
        let versions = self.without_unloads(versions);
        let Some(status) = Status::of(&versions) else { return Ok(None) };
        let scope = shared_sections(&versions);
        let sent = self.encode(&versions, scope)?;
        let mut diff = ChunkDiff::new(pos, status);
        let slices = self.compare_slices(&mut diff, &versions, &sent);
        let lost: u64 = sent.iter().flatten().map(|sent| sent.losses.total()).sum();

        let mut differs = true;
        if let ([Some(old), Some(new)], [Some(a), Some(b)]) = (&sent, &versions) {
            // Equal payloads hide no difference, unless values were lost on the way into them.
            if !diff.handlers.is_empty()
                || old.header() != new.header()
                || lost > 0 && !self.narrows
            {
                let chunks =
                    if self.narrows { [&old.narrowed, &new.narrowed] } else { [a.chunk, b.chunk] };
                let with_sky = old.header().has_sky && new.header().has_sky;
                compare_cells(&mut diff, chunks, scope.is_none(), with_sky);
            }
            self.compare_lone_blocks(&mut diff, [a, b]);
            let skies_differ =
                old.header().has_sky != new.header().has_sky && !new.header().sections.is_empty();
            differs = diff.values > 0 || skies_differ || self.slices_make_a_difference(&slices);
        }
        let narrowed_values = if self.narrows { lost } else { 0 };
        let differences = if differs { vec![diff] } else { Vec::new() };
        Ok(Some(Outcome { slices, narrowed_values, differences }))
    }

    /// Both sides store the very same chunk, so it only has to be measured.
    fn measure_identical(&self, version: &Version) -> Result<Outcome, EncodeError> {
        let request = Request::full(version.has_sky.unwrap_or(true));
        let sent = self.registry.prepare(version.chunk, request);
        let measure = |handler: &dyn ChunkHandler| sent.bytes_of(handler);
        let (mut slices, mut total_bytes) = (Vec::with_capacity(8), 0);
        for len in self.registry.handlers().map(measure).chain([self.registry.framing_bytes()]) {
            total_bytes += len;
            check_inflated(total_bytes)?;
            slices.push(SlicePair { bytes: [len; 2], differs: false });
        }
        Ok(Outcome { slices, narrowed_values: 0, differences: Vec::new() })
    }

    /// An unloaded chunk is as good as absent, and an all-air chunk in S21 reads as an unload.
    fn without_unloads<'v>(&self, versions: [Option<Version<'v>>; 2]) -> [Option<Version<'v>>; 2] {
        if !versions.iter().flatten().any(Version::is_unloaded) {
            return versions;
        }
        if self.mode == Mode::Verify {
            return [None, None];
        }
        let is_air = |version: &Version| {
            let sent = self.registry.prepare(version.chunk, Request::full(true));
            version.is_loaded && sent.header().sections.is_empty()
        };
        versions.map(|side| side.filter(|version| !version.is_unloaded() && !is_air(version)))
    }

    /// Fills both payloads, with full packets unless `scope` names the sections.
    fn encode<'v>(
        &mut self,
        versions: &[Option<Version<'v>>; 2],
        scope: Option<SectionMask>,
    ) -> Result<[Option<Outgoing<'v>>; 2], EncodeError> {
        let known_sky = versions.iter().flatten().find_map(|version| version.has_sky);
        let sent = versions.map(|version| {
            let Version { chunk, has_sky, .. } = version?;
            let has_sky = has_sky.or(known_sky).unwrap_or(true);
            let request = match scope {
                Some(sections) => Request::update(sections, has_sky),
                None => Request::full(has_sky),
            };
            Some(self.registry.prepare(chunk, request))
        });
        for (sent, payload) in sent.iter().zip(&mut self.payloads) {
            match sent {
                Some(sent) if scope != Some(SectionMask::NONE) => {
                    self.registry.encode_into(sent, payload, MAX_PAYLOAD_BYTES)?;
                }
                _ => *payload = Payload::default(),
            }
        }
        Ok(sent)
    }

    fn compare_slices(
        &self,
        diff: &mut ChunkDiff,
        versions: &[Option<Version>; 2],
        sent: &[Option<Outgoing>; 2],
    ) -> Vec<SlicePair> {
        let [mut old, mut new] = self.payloads.each_ref().map(Payload::slices);
        let mut slices = Vec::new();
        for handler in self.registry.handlers() {
            let [a, b] = [old.next(), new.next()].map(Option::unwrap_or_default);
            let bytes = [a.len(), b.len()];
            let section_at = |offset| {
                if diff.status != Status::Changed {
                    return None;
                }
                (0..2).find_map(|side| {
                    versions[side]?.section_at(sent[side].as_ref()?, handler, offset, bytes[side])
                })
            };
            let change =
                HandlerChange::between(handler.name(), [a, b], SliceCheck::Content, section_at);
            slices.push(SlicePair { bytes, differs: change.is_some() });
            diff.handlers.extend(change);
        }
        let [a, b] = self.payloads.each_ref().map(Payload::framing_bytes);
        slices.push(SlicePair { bytes: [a, b], differs: a != b });
        slices
    }

    /// Whether slices that differ make the chunks differ. A stream may spell the same blocks with
    /// other arrays, so there only the user's own handlers count.
    fn slices_make_a_difference(&self, slices: &[SlicePair]) -> bool {
        self.registry.handlers().zip(slices).any(|(handler, slice)| {
            slice.differs && (self.mode != Mode::Verify || self.registry.is_added(handler))
        })
    }

    /// Blocks that a stream set outside any section that it sent.
    fn compare_lone_blocks(&self, diff: &mut ChunkDiff, versions: [&Version; 2]) {
        let mut lone = versions[0].lone_blocks.clone();
        lone.extend(versions[1].lone_blocks);
        for (pos, (_, single)) in lone {
            let [old, new] = versions.map(|version| match version.lone_blocks.get(&pos) {
                Some(&(change, _)) => change,
                None => {
                    let stored = BlockChange::new(pos, version.chunk.block(pos));
                    self.registry.as_received(&stored, single).unwrap_or(stored)
                }
            });
            let ids = Some([old.id, new.id]);
            diff.compare(pos, Field::Id, [old.id.0.into(), new.id.0.into()], ids);
            diff.compare(pos, Field::Metadata, [old.meta.into(), new.meta.into()], ids);
        }
    }
}

/// Where a side has only partial packets, only their sections are compared.
fn shared_sections(versions: &[Option<Version>; 2]) -> Option<SectionMask> {
    let partial = versions.iter().flatten().filter(|version| !version.is_loaded);
    partial.map(|version| version.chunk.mask()).reduce(|a, b| SectionMask(a.0 | b.0))
}

fn compare_cells(diff: &mut ChunkDiff, chunks: [&Chunk; 2], full: bool, with_sky: bool) {
    for y in 0..16 {
        let sections =
            chunks.map(|chunk| chunk.section(y).filter(|section| !(full && section.is_empty())));
        compare_section(diff, y, sections, with_sky);
    }
    if full {
        for column in 0..256 {
            let biomes = chunks.map(|chunk| chunk.biomes.get(column).into());
            diff.compare(diff.pos.block_at_cell(0, column), Field::Biome, biomes, None);
        }
    }
}

/// A section that only one side sends is air on the other, and has no light there to compare.
fn compare_section(diff: &mut ChunkDiff, y: u8, sections: [Option<&Section>; 2], with_sky: bool) {
    let Some(status) = Status::of(&sections) else { return };
    let mut counts = SectionDiff { y, status, ids: 0, metadata: 0, block_light: 0, sky_light: 0 };
    let values_before = diff.values;
    for index in 0..CELLS {
        let pos = diff.pos.block_at_cell(y, index);
        let blocks =
            sections.map(|section| section.map_or(Block::AIR, |section| section.block(index)));
        let ids = Some(blocks.map(|block| block.id));
        counts.ids += diff.compare(pos, Field::Id, blocks.map(|block| block.id.0.into()), ids);
        if let [Some(a), Some(b)] = sections {
            let light = |plane| [a, b].map(|section| section.cell(plane, index).into());
            counts.metadata +=
                diff.compare(pos, Field::Metadata, blocks.map(|block| block.meta.into()), ids);
            counts.block_light +=
                diff.compare(pos, Field::BlockLight, light(Plane::BlockLight), ids);
            if with_sky {
                counts.sky_light += diff.compare(pos, Field::SkyLight, light(Plane::SkyLight), ids);
            }
        }
    }
    if diff.values > values_before {
        diff.sections.push(counts);
    }
}
