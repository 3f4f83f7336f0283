//! Which packets are needed to rebuild each chunk of the client's world.

use std::collections::{BTreeMap, VecDeque};

use crate::chunk::{BlockId, BlockPos, ChunkPos, SectionMask};
use crate::payload::{BlockChange, Header};

/// A description comes right after the packet that changes its block, which has at most 63.
const RECENT_CHANGES: usize = 256;

/// How much a replay remembers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub enum Keep {
    /// Which chunks are loaded. That takes no more memory for a longer stream.
    Positions,
    /// Enough to rebuild each chunk: an offset for every packet that affects it.
    Contents,
}

#[derive(Debug)]
pub struct Histories {
    keep: Keep,
    chunks: BTreeMap<ChunkPos, History>,
    /// Each with its packet's offset, the newest first.
    recent: VecDeque<(u64, BlockChange)>,
}

/// The packets about a chunk since it was last loaded or unloaded, by their offsets.
#[derive(Debug, Default)]
struct History {
    loaded_at: Option<u64>,
    /// The last partial packet, with its sections.
    updated_at: Option<(u64, SectionMask)>,
    /// All but the one that loaded it.
    later: Vec<u64>,
}

/// The packet that last said which block is in some cell. A later one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub offset: u64,
    /// `None` if it is in a payload, which has to be read again.
    pub id: Option<BlockId>,
}

impl Histories {
    pub fn new(keep: Keep) -> Self {
        Self { keep, chunks: BTreeMap::new(), recent: VecDeque::new() }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.keep);
    }

    pub fn unload(&mut self, pos: ChunkPos) {
        match self.keep {
            Keep::Positions => self.chunks.remove(&pos),
            Keep::Contents => self.chunks.insert(pos, History::default()),
        };
    }

    pub fn add_sections(&mut self, offset: u64, header: &Header) {
        if header.full {
            self.chunks
                .insert(header.pos, History { loaded_at: Some(offset), ..History::default() });
            return;
        }
        self.add_later(offset, header.pos);
        if let Some(history) = self.chunks.get_mut(&header.pos) {
            history.updated_at = Some((offset, header.sections));
        }
    }

    /// They are of one packet, and so of one chunk.
    pub fn add_changes(&mut self, offset: u64, changes: &[BlockChange]) {
        let Some(first) = changes.first() else { return };
        self.add_later(offset, first.pos.chunk());
        for &change in changes {
            self.recent.truncate(RECENT_CHANGES - 1);
            self.recent.push_front((offset, change));
        }
    }

    fn add_later(&mut self, offset: u64, pos: ChunkPos) {
        if self.keep == Keep::Contents {
            self.chunks.entry(pos).or_default().later.push(offset);
        }
    }

    /// The chunks that the client holds.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn loaded(&self) -> impl Iterator<Item = ChunkPos> {
        self.chunks.iter().filter(|(_, history)| history.loaded_at.is_some()).map(|(&pos, _)| pos)
    }

    /// Every chunk that a packet was about, since the last change of dimension.
    pub fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        self.chunks.keys().copied()
    }

    /// In order; `None` if no packet was about the chunk.
    pub fn offsets(&self, pos: ChunkPos) -> Option<impl Iterator<Item = u64>> {
        let history = self.chunks.get(&pos)?;
        Some(history.loaded_at.into_iter().chain(history.later.iter().copied()))
    }

    /// For a block whose tile entity is being described.
    pub fn origin(&self, pos: BlockPos) -> Option<Origin> {
        let (section, _) = pos.cell()?;
        let in_payload =
            self.chunks.get(&pos.chunk()).and_then(|history| match history.updated_at {
                Some((offset, sections)) if sections.contains(section) => Some(offset),
                _ => history.loaded_at,
            });
        let changed = self.recent.iter().find(|(_, change)| change.pos == pos);
        let changed = changed.map(|&(offset, change)| Origin { offset, id: Some(change.id) });
        changed.max(in_payload.map(|offset| Origin { offset, id: None }))
    }
}
