//! The buffer that Forge's S21 reader inflates into, which Foundation leaves as it is.
//!
//! The game loads chunks with S26, which has a buffer of its own. It sends an S21 with sections only
//! as an update, after 64 changes to one chunk in one tick.

use std::fmt::{self, Display, Formatter};

use super::measure::Lengths;
use crate::chunk::{Chunk, SectionMask};
use crate::payload::{ChunkHandler, Header, Outgoing, Registry, Request, Scope};
use crate::support::words::{Grouped, count};

/// The reader inflates at most this much for each masked section.
const SECTION_BYTES: usize = 14_336;
/// And this much more for a full packet.
const BIOME_BYTES: usize = 256;

/// An S21 whose end the client drops.
#[derive(Clone, Debug)]
pub(crate) struct ClientOverflow {
    pub dropped_bytes: usize,
    is_full: bool,
    sections: SectionMask,
    /// The first handler whose slice does not arrive whole.
    handler: String,
}

impl ClientOverflow {
    /// For an S21 with this header, and slices of these lengths. One without sections is exempt.
    pub fn of_packet(registry: &Registry, header: &Header, lengths: &[usize]) -> Option<Self> {
        let Header { full: is_full, sections, .. } = *header;
        if !registry.profile().tight_buffers || sections.is_empty() {
            return None;
        }
        let room = SECTION_BYTES * sections.len() + if is_full { BIOME_BYTES } else { 0 };
        let total = lengths.iter().copied().fold(registry.framing_bytes(), usize::saturating_add);
        if total <= room {
            return None;
        }
        let starts = registry.slice_starts(lengths);
        let cut = starts.zip(lengths).position(|(start, &len)| start.saturating_add(len) > room)?;
        let handler = registry.handlers().nth(cut)?.name().into();
        Some(Self { dropped_bytes: total - room, is_full, sections, handler })
    }

    /// For an update of the sections in `header`, given the slices of any packet of those sections.
    pub fn of_update(registry: &Registry, header: &Header, lengths: &[usize]) -> Option<Self> {
        // Nothing says that a handler which is written in Rust keeps to full packets.
        let is_in_updates = |handler: &dyn ChunkHandler| {
            handler.scope() == Scope::Section
                || handler.declaration().is_none() && registry.is_added(handler)
        };
        let kept = registry.handlers().zip(lengths);
        let lengths: Lengths =
            kept.map(|(handler, &len)| if is_in_updates(handler) { len } else { 0 }).collect();
        Self::of_packet(registry, &Header { full: false, ..*header }, &lengths)
    }

    /// For the update of `chunk` that overruns most: that of a single section, or that of all the
    /// sections that each take more than their share.
    pub fn of_worst_update(registry: &Registry, chunk: &Chunk, has_sky: bool) -> Option<Self> {
        // Foundation's own handlers always fit.
        if !registry.profile().tight_buffers || registry.added().next().is_none() {
            return None;
        }
        let all = registry.prepare(chunk, Request::update(SectionMask::ALL, has_sky));
        if surely_fits(registry, &all) {
            return None;
        }
        let judge = |sections| {
            let update = all.only(sections);
            let lengths: Lengths = registry.handlers().map(|it| update.bytes_of(it)).collect();
            (Self::of_packet(registry, update.header(), &lengths), lengths.iter().sum::<usize>())
        };
        let (_, shared_bytes) = judge(SectionMask::NONE);
        let (mut worst, mut heavy) = (None, SectionMask::NONE);
        for y in all.header().sections.iter() {
            let (overflow, bytes) = judge(SectionMask(1 << y));
            worst = Self::worse(worst, overflow);
            if bytes > shared_bytes + SECTION_BYTES {
                heavy.0 |= 1 << y;
            }
        }
        if heavy.len() > 1 { Self::worse(worst, judge(heavy).0) } else { worst }
    }

    /// The one that drops more, or else the first.
    pub fn worse(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let dropped = |overflow: &Option<Self>| overflow.as_ref().map(|it| it.dropped_bytes);
        if dropped(&second) > dropped(&first) { second } else { first }
    }

    /// The message of the finding. `lead` says what overruns the buffer, and ends before "so".
    pub fn message(registry: &Registry, lead: impl Display) -> String {
        let room = SECTION_BYTES.saturating_sub(built_in_bytes(registry));
        format!(
            "{lead}, so the client would throw. Forge's S21 reader inflates at most {} bytes for \
             each section, and {BIOME_BYTES} more for a full chunk, and drops the rest. Joining \
             does not show this: the game sends an S21 with sections only after 64 changes to one \
             chunk in one tick, as in an explosion. Keep the added handlers together within {} \
             for each section, and send the rest in a packet of your own; or patch that reader.",
            Grouped(SECTION_BYTES),
            count(room, "byte"),
        )
    }
}

/// The most that an update of one section takes without the added handlers.
fn built_in_bytes(registry: &Registry) -> usize {
    let per_section = registry.built_in().filter(|handler| handler.scope() == Scope::Section);
    per_section.map(|handler| handler.worst_case_bytes(1)).sum::<usize>() + registry.framing_bytes()
}

/// Whether one section has room for the largest array of every handler, so that no update of
/// `chunk` needs to be tried. The size of a handler that is written in Rust follows no such rule.
fn surely_fits(registry: &Registry, chunk: &Outgoing) -> bool {
    let mut bytes = built_in_bytes(registry);
    for handler in registry.added() {
        let Some(declared) = handler.declaration() else { return false };
        if declared.per == Scope::Section {
            bytes += declared.mask_bytes() + handler.largest_section_bytes(chunk);
        }
    }
    bytes <= SECTION_BYTES
}

impl Display for ClientOverflow {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let packet = if self.is_full { "a full S21" } else { "an update" };
        let (dropped, handler) = (count(self.dropped_bytes, "byte"), &self.handler);
        write!(f, "{packet} with mask {} loses {dropped}, and {handler} is cut", self.sections)
    }
}
