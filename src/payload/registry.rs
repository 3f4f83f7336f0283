//! A profile's handlers and the user's own, in order.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::blocks::BlockRecord;
use super::envelope::AfterMask;
use super::framing::Framing;
use super::{
    BlockChange, BlockHandler, ChunkHandler, DecodeError, EncodeError, HandlerSpec, Header,
    Outgoing, Payload, Profile, Reader, Request, profile,
};
use crate::chunk::{Chunk, IDS, METADATA, SectionMask};
use crate::support::compress::REUSED_BYTES;

/// The game sums budgets in an `int`.
const MAX_BUDGET_BYTES: usize = i32::MAX as usize;
const MAX_HANDLERS: usize = 256;

/// The ordered handlers that both ends of a connection must agree on.
#[derive(Clone)]
pub struct Registry {
    profile: &'static Profile,
    chunk_handlers: Vec<Arc<dyn ChunkHandler>>,
    /// The names of the handlers that are not the profile's own.
    added: Vec<String>,
    /// For S23, and for S22.
    block_records: [BlockRecord; 2],
    /// Those of the added handlers that a file declared.
    pub(crate) declared: Vec<HandlerSpec>,
}

/// A handler cannot be registered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    /// This profile has no framing, so a receiver could not find an added slice.
    #[error(
        "the {0} profile has no framing, so it cannot take more handlers; extend foundation, chunkapi or endlessids"
    )]
    NotExtensible(&'static str),
    /// A handler of this name is already registered.
    #[error("there is already a handler called {0}")]
    DuplicateName(String),
    /// The budgets add up to more than a Java array holds, or there are more than 256 handlers.
    #[error(
        "a registry is limited to 256 handlers, and to budgets that add up to 2,147,483,647 bytes"
    )]
    TooLarge,
}

impl Registry {
    /// The handlers of `profile`.
    pub fn new(profile: &'static Profile) -> Self {
        Self {
            profile,
            chunk_handlers: (profile.chunk_handlers)(),
            added: Vec::new(),
            block_records: profile
                .block_fields
                .map(|fields| BlockRecord::new(fields, profile.envelope.named_blocks)),
            declared: Vec::new(),
        }
    }

    /// Foundation's six chunk handlers and two block handlers.
    pub fn foundation() -> Self {
        Self::new(&profile::FOUNDATION)
    }

    /// The profile that it extends.
    pub fn profile(&self) -> &'static Profile {
        self.profile
    }

    /// Adds a chunk handler: last, or where its name sorts in a profile that names its slices.
    pub fn register(&mut self, handler: impl ChunkHandler + 'static) -> Result<(), RegistryError> {
        let name = handler.name();
        let index = self.position_for(name, self.handlers().map(ChunkHandler::name))?;
        let budget_bytes = self.budget_bytes() + self.profile.framing.prefix_bytes(name);
        if handler.max_bytes() > MAX_BUDGET_BYTES.saturating_sub(budget_bytes) {
            return Err(RegistryError::TooLarge);
        }
        self.added.push(name.into());
        self.chunk_handlers.insert(index, Arc::new(handler));
        Ok(())
    }

    /// Adds a handler to every block in S22 and S23, ordered as in [`Registry::register`].
    pub fn register_block_handler(
        &mut self,
        handler: impl BlockHandler + 'static,
    ) -> Result<(), RegistryError> {
        let handler: Arc<dyn BlockHandler> = Arc::new(handler);
        for single in [true, false] {
            let names = self.block_record(single).handlers.iter().map(|known| known.name());
            let index = self.position_for(handler.name(), names)?;
            self.block_records[usize::from(!single)].handlers.insert(index, Arc::clone(&handler));
        }
        Ok(())
    }

    /// The chunk handlers, in the order that they write.
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = &dyn ChunkHandler> {
        self.chunk_handlers.iter().map(|handler| &**handler)
    }

    /// The size of the sender's buffer: the handlers' budgets, and the framing where it counts.
    pub fn budget_bytes(&self) -> usize {
        self.handlers().map(ChunkHandler::max_bytes).sum::<usize>() + self.budgeted_framing_bytes()
    }

    /// Encodes a chunk. What the profile cannot carry is sent as 0; see [`Payload::losses`].
    pub fn encode(&self, chunk: &Chunk, request: Request) -> Payload {
        let mut payload = Payload::default();
        // Its only error is the limit.
        let _ = self.encode_into(&self.prepare(chunk, request), &mut payload, usize::MAX);
        payload
    }

    /// Updates `chunk` as a client would. It then borrows from `payload`.
    ///
    /// The sections that are sent are created if they are missing, and a full payload drops the
    /// others. After an error the chunk may be partly updated.
    pub fn decode<'a>(
        &self,
        payload: &'a Payload,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        let mut input = Reader::new(&payload.bytes, false);
        self.decode_from(&mut input, &payload.header, chunk, drop)?;
        input.finish()
    }

    pub(crate) fn prepare<'c>(&self, chunk: &'c Chunk<'c>, request: Request) -> Outgoing<'c> {
        let Request { full, sections, has_sky } = request;
        let (narrowed, losses) = chunk.narrowed(self.profile.widths, full, sections);
        let header = Header {
            pos: chunk.pos(),
            full,
            sections: narrowed.mask(),
            add_sections: SectionMask::NONE,
            has_sky,
        };
        let mut outgoing = Outgoing { header, stored: chunk, narrowed, losses };
        if self.profile.envelope.after_mask == AfterMask::AddMask {
            outgoing.header.add_sections = outgoing.add_sections();
        }
        outgoing
    }

    /// Reuses the buffers of `payload`. The limit keeps many handlers on one large array from
    /// taking all memory.
    pub(crate) fn encode_into(
        &self,
        chunk: &Outgoing,
        payload: &mut Payload,
        limit_bytes: usize,
    ) -> Result<(), EncodeError> {
        payload.bytes.clear();
        payload.bytes.shrink_to(REUSED_BYTES);
        payload.slices.clear();
        (payload.header, payload.losses) = (chunk.header, chunk.losses);
        self.profile.framing.encode(
            &self.chunk_handlers,
            chunk,
            &mut payload.bytes,
            &mut payload.slices,
            limit_bytes,
        )
    }

    pub(crate) fn decode_from<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
        each_slice: impl FnMut(Range<usize>),
    ) -> Result<(), DecodeError> {
        if header.full {
            chunk.retain_sections(header.sections);
        }
        let existing = chunk.mask();
        for (y, section) in chunk.sections_mut(header.sections) {
            // Planes of another layout would otherwise hide or add to the ones that arrive.
            if existing.contains(y) {
                section.convert(&IDS, self.profile.widths.ids);
                section.convert(&METADATA, self.profile.widths.metadata);
            }
        }
        self.profile.framing.decode(&self.chunk_handlers, input, header, chunk, each_slice)
    }

    pub(crate) fn is_added(&self, handler: &dyn ChunkHandler) -> bool {
        self.added.iter().any(|name| name == handler.name())
    }

    /// The framing of every payload.
    pub(crate) fn framing_bytes(&self) -> usize {
        let framing = self.profile.framing;
        framing.head_bytes()
            + self.handlers().map(|handler| framing.prefix_bytes(handler.name())).sum::<usize>()
    }

    pub(crate) fn budgeted_framing_bytes(&self) -> usize {
        if self.profile.tight_buffers { 0 } else { self.framing_bytes() }
    }

    /// Where each slice starts, given every slice's length.
    pub(crate) fn slice_starts(&self, lengths: &[usize]) -> impl Iterator<Item = usize> {
        let framing = self.profile.framing;
        self.handlers().zip(lengths).scan(framing.head_bytes(), move |end, (handler, &len)| {
            let start = end.saturating_add(framing.prefix_bytes(handler.name()));
            *end = start.saturating_add(len);
            Some(start)
        })
    }

    /// What a receiver makes of `change` after S23 (`single`) or S22.
    pub(crate) fn as_received(
        &self,
        change: &BlockChange,
        single: bool,
    ) -> Result<BlockChange, DecodeError> {
        let mut bytes = Vec::new();
        self.block_record(single).encode(change, &mut bytes);
        self.block_record(single).decode(&mut Reader::new(&bytes, false), change.pos)
    }

    pub(crate) fn block_record(&self, single: bool) -> &BlockRecord {
        &self.block_records[usize::from(!single)]
    }

    fn position_for<'n>(
        &self,
        name: &str,
        known: impl Iterator<Item = &'n str>,
    ) -> Result<usize, RegistryError> {
        let known: Vec<_> = known.collect();
        match self.profile.framing {
            Framing::Bare => Err(RegistryError::NotExtensible(self.profile.name())),
            _ if known.contains(&name) => Err(RegistryError::DuplicateName(name.into())),
            _ if known.len() >= MAX_HANDLERS => Err(RegistryError::TooLarge),
            Framing::Counted => Ok(known.len()),
            Framing::Named => Ok(known.partition_point(|&other| other < name)),
        }
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let handlers: Vec<_> = self.handlers().map(ChunkHandler::name).collect();
        f.debug_struct("Registry")
            .field("profile", &self.profile.name())
            .field("handlers", &handlers)
            .finish()
    }
}
