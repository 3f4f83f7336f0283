//! Comparing two versions of one chunk: their handlers, then their sections, then their cells.

use super::{ChunkDiff, Field, HandlerChange, Mode, SectionDiff, Status};
use crate::chunk::{Block, CELLS, Chunk, ChunkPos, Plane, Section, SectionMask};
use crate::payload::{BlockChange, Payload, Registry, Request};
use crate::protocol::Received;

pub(super) struct Outcome {
    /// Per handler and then for the framing: both lengths, and whether the bytes differ.
    pub slices: Vec<([usize; 2], bool)>,
    pub narrowed_values: u64,
    pub difference: Option<ChunkDiff>,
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
    pub fn compare(&mut self, pos: ChunkPos, sides: [Option<Received>; 2]) -> Option<Outcome> {
        let sides = self.without_unloads(sides)?;
        let status = match sides {
            [Some(_), Some(_)] => Status::Changed,
            [Some(_), None] => Status::OnlyInA,
            [None, _] => Status::OnlyInB,
        };
        let mut diff = ChunkDiff {
            dimension: String::new(),
            pos,
            status,
            handlers: Vec::new(),
            sections: Vec::new(),
            values: 0,
            cells: Vec::new(),
        };
        let present = || sides.iter().flatten();
        // Where a side has only partial packets, only their sections are compared.
        let partial = present()
            .filter(|side| !side.is_loaded)
            .map(|side| side.chunk.mask().0)
            .reduce(|a, b| a | b);
        let known_sky = present().find_map(|side| side.has_sky).unwrap_or(true);
        let sent = sides.each_ref().map(|side| {
            let side = side.as_ref()?;
            let has_sky = side.has_sky.unwrap_or(known_sky);
            let request = partial
                .map_or(Request::full(has_sky), |mask| Request::update(SectionMask(mask), has_sky));
            Some(self.registry.prepare(&side.chunk, request))
        });
        for (sent, payload) in sent.iter().zip(&mut self.payloads) {
            match sent.as_ref().filter(|_| partial != Some(0)) {
                Some(sent) => self.registry.encode_into(sent, payload),
                None => *payload = Payload::default(),
            }
        }
        let slices = self.compare_slices(&mut diff);
        let lost: u64 = sent.iter().flatten().map(|sent| sent.losses.total()).sum();

        let mut skies_differ = false;
        if let ([Some(a), Some(b)], [Some(side_a), Some(side_b)]) = (&sent, &sides) {
            skies_differ =
                a.header().has_sky != b.header().has_sky && !b.header().sections.is_empty();
            if !diff.handlers.is_empty() || a.header() != b.header() || lost > 0 && !self.narrows {
                let chunks = if self.narrows {
                    [&a.narrowed, &b.narrowed]
                } else {
                    [a.stored(), b.stored()]
                };
                compare_cells(
                    &mut diff,
                    chunks,
                    partial.is_none(),
                    a.header().has_sky && b.header().has_sky,
                );
            }
            self.compare_lone_blocks(&mut diff, [side_a, side_b]);
        }
        let counts = |name: &str| {
            self.mode == Mode::Diff || self.registry.declared.iter().any(|spec| spec.name == name)
        };
        let differs = status != Status::Changed
            || diff.values > 0
            || skies_differ
            || diff.handlers.iter().any(|handler| counts(&handler.name));
        Some(Outcome {
            slices,
            narrowed_values: if self.narrows { lost } else { 0 },
            difference: differs.then_some(diff),
        })
    }

    /// An unloaded chunk is as good as absent, and an all-air chunk in S21 reads as an unload.
    fn without_unloads(&self, sides: [Option<Received>; 2]) -> Option<[Option<Received>; 2]> {
        let says_nothing = |side: &Received| {
            !side.is_loaded && side.chunk.mask().is_empty() && side.lone_blocks.is_empty()
        };
        if !sides.iter().flatten().any(says_nothing) {
            return sides.iter().any(Option::is_some).then_some(sides);
        }
        let is_air = |side: &Received| {
            self.registry.prepare(&side.chunk, Request::full(true)).header().sections.is_empty()
        };
        let sides = sides.map(|side| {
            side.filter(|side| {
                self.mode == Mode::Diff && !says_nothing(side) && !(side.is_loaded && is_air(side))
            })
        });
        sides.iter().any(Option::is_some).then_some(sides)
    }

    fn compare_slices(&self, diff: &mut ChunkDiff) -> Vec<([usize; 2], bool)> {
        let [mut old, mut new] = self.payloads.each_ref().map(Payload::slices);
        let mut slices = Vec::new();
        for handler in self.registry.handlers() {
            let [a, b] = [old.next(), new.next()].map(Option::unwrap_or_default);
            if a != b {
                diff.handlers.push(HandlerChange {
                    name: handler.name().into(),
                    change: b.len() as i64 - a.len() as i64,
                });
            }
            slices.push(([a.len(), b.len()], a != b));
        }
        let [a, b] = self.payloads.each_ref().map(Payload::framing_bytes);
        slices.push(([a, b], a != b));
        slices
    }

    /// Blocks that a stream set outside any section that it sent.
    fn compare_lone_blocks(&self, diff: &mut ChunkDiff, sides: [&Received; 2]) {
        let mut lone = sides[0].lone_blocks.clone();
        lone.extend(&sides[1].lone_blocks);
        for (pos, (_, single)) in lone {
            let [old, new] = sides.map(|side| match side.lone_blocks.get(&pos) {
                Some(&(change, _)) => change,
                None => {
                    let stored = BlockChange::new(pos, side.chunk.block(pos));
                    self.registry.as_received(&stored, single).unwrap_or(stored)
                }
            });
            diff.compare(
                pos,
                Field::Id,
                [old.id.0.into(), new.id.0.into()],
                Some([old.id, new.id]),
            );
            diff.compare(
                pos,
                Field::Metadata,
                [old.meta.into(), new.meta.into()],
                Some([old.id, new.id]),
            );
        }
    }
}

fn compare_cells(diff: &mut ChunkDiff, chunks: [&Chunk; 2], full: bool, with_sky: bool) {
    for y in 0..16 {
        let sections =
            chunks.map(|chunk| chunk.section(y).filter(|section| !(full && section.is_empty())));
        if sections.iter().any(Option::is_some) {
            compare_section(diff, y, sections, with_sky);
        }
    }
    for column in (0..256).filter(|_| full) {
        let biomes = chunks.map(|chunk| chunk.biomes.get(column).into());
        diff.compare(diff.pos.block_at_cell(0, column), Field::Biome, biomes, None);
    }
}

/// A section that only one side sends is air on the other, and has no light there to compare.
fn compare_section(diff: &mut ChunkDiff, y: u8, sections: [Option<&Section>; 2], with_sky: bool) {
    let status = match sections {
        [Some(_), Some(_)] => Status::Changed,
        [Some(_), None] => Status::OnlyInA,
        [None, _] => Status::OnlyInB,
    };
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
