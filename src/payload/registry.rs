//! A profile's handlers and the user's own, in order.

mod coding;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::blocks::BlockRecord;
use super::framing::Framing;
use super::{BlockHandler, ChunkHandler, MAX_HANDLERS, Profile, profile};
use crate::chunk::Plane;
use crate::support::compress::Deflater;
use crate::support::words::{excerpt, list};

/// The game sums budgets in an `int`.
const MAX_BUDGET_BYTES: usize = i32::MAX as usize;

/// The ordered handlers that both ends of a connection must agree on.
#[derive(Clone)]
pub struct Registry {
    profile: &'static Profile,
    chunk_handlers: Vec<Arc<dyn ChunkHandler>>,
    /// For S23.
    single_block: BlockRecord,
    /// For S22.
    multi_block: BlockRecord,
    /// The chunk handlers that are not the profile's own, as they were registered.
    added: Vec<Arc<dyn ChunkHandler>>,
    /// The block handlers that are not the profile's own.
    added_blocks: Vec<Arc<dyn BlockHandler>>,
    /// The names of the profile's own handlers that were taken away.
    disabled: Vec<String>,
    /// The budgets that replace those of the profile's own handlers.
    budgets: BTreeMap<String, usize>,
    deflates_exactly: bool,
}

/// A handler cannot be registered or disabled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    /// This profile has no framing, so a receiver could not find an added slice.
    #[error(
        "the {0} profile has no framing, so its handlers are fixed; extend foundation, chunkapi, \
         endlessids or gtnh"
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
    /// There is no such handler to disable.
    #[error("there is no handler {name:?} to disable; there are {}", list(known))]
    UnknownName {
        /// The name that was given.
        name: String,
        /// The names of the chunk handlers.
        known: Vec<String>,
    },
}

impl Registry {
    /// The handlers of `profile`.
    pub fn new(profile: &'static Profile) -> Self {
        let built_in = (profile.chunk_handlers)().into_iter();
        Self {
            profile,
            chunk_handlers: built_in.map(|handler| Arc::new(handler) as _).collect(),
            single_block: BlockRecord::new(profile.single_block, profile.envelope.named_blocks),
            multi_block: BlockRecord::new(profile.multi_block, profile.envelope.named_blocks),
            added: Vec::new(),
            added_blocks: Vec::new(),
            disabled: Vec::new(),
            budgets: BTreeMap::new(),
            deflates_exactly: false,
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

    /// Adds a chunk handler, where its [`order`](ChunkHandler::order) puts it: by default last, or
    /// where its name sorts in a profile that names its slices.
    pub fn register(&mut self, handler: impl ChunkHandler + 'static) -> Result<(), RegistryError> {
        let name = handler.name();
        let known = self.handlers().map(|known| (known.order(), known.name()));
        let index = self.position_for((handler.order(), name), known)?;
        let budget_bytes = self.budget_bytes() + self.profile.framing.prefix_bytes(name);
        if handler.max_bytes() > MAX_BUDGET_BYTES.saturating_sub(budget_bytes) {
            return Err(RegistryError::TooLarge);
        }
        let handler: Arc<dyn ChunkHandler> = Arc::new(handler);
        self.chunk_handlers.insert(index, Arc::clone(&handler));
        self.added.push(handler);
        Ok(())
    }

    /// Adds a handler to every block in S22 and S23, ordered as in [`Registry::register`].
    pub fn register_block_handler(
        &mut self,
        handler: impl BlockHandler + 'static,
    ) -> Result<(), RegistryError> {
        // The profiles that can be extended have the same handlers in both packets.
        let known = self.block_handlers().map(|known| (known.order(), known.name()));
        let index = self.position_for((handler.order(), handler.name()), known)?;
        let handler: Arc<dyn BlockHandler> = Arc::new(handler);
        self.single_block.handlers.insert(index, Arc::clone(&handler));
        self.multi_block.handlers.insert(index, Arc::clone(&handler));
        self.added_blocks.push(handler);
        Ok(())
    }

    /// Takes away the chunk handler and the block handler called `name`, as lighting mods do with
    /// `minecraft:blocklight` and `minecraft:skylight`.
    pub fn disable(&mut self, name: &str) -> Result<(), RegistryError> {
        if self.profile.framing == Framing::Bare {
            return Err(RegistryError::NotExtensible(self.profile.name()));
        }
        if !self.has_handler(name) && !self.disabled().any(|disabled| disabled == name) {
            let known = self.handlers().map(|handler| handler.name().into()).collect();
            return Err(RegistryError::UnknownName { name: excerpt(name), known });
        }
        if Self::new(self.profile).has_handler(name) && !self.disabled().any(|old| old == name) {
            self.disabled.push(name.into());
        }
        self.budgets.remove(name);
        for handlers in [&mut self.chunk_handlers, &mut self.added] {
            handlers.retain(|handler| handler.name() != name);
        }
        let (single, multi) = (&mut self.single_block.handlers, &mut self.multi_block.handlers);
        for handlers in [single, multi, &mut self.added_blocks] {
            handlers.retain(|handler| handler.name() != name);
        }
        Ok(())
    }

    /// Whether packets are deflated with zlib itself, so that they are the game's to the byte. The
    /// default is libdeflate, which is faster, and as valid.
    pub fn set_exact_deflate(&mut self, is_exact: bool) {
        self.deflates_exactly = is_exact;
    }

    /// The chunk handlers, in the order that they write.
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = &dyn ChunkHandler> {
        self.chunk_handlers.iter().map(|handler| &**handler)
    }

    /// The size of the sender's buffer: the handlers' budgets, and the framing where it counts.
    pub fn budget_bytes(&self) -> usize {
        self.handlers().map(ChunkHandler::max_bytes).sum::<usize>() + self.budgeted_framing_bytes()
    }

    /// Gives one of the profile's own handlers another budget.
    pub(crate) fn set_budget(&mut self, name: &str, max_bytes: usize) -> Result<(), String> {
        if self.profile.framing == Framing::Bare {
            return Err(RegistryError::NotExtensible(self.profile.name()).to_string());
        }
        let Some(index) = self.index_of(name) else {
            let known = list(self.built_in().map(ChunkHandler::name));
            return Err(format!(
                "there is no handler {:?}; the profile has {known}",
                excerpt(name)
            ));
        };
        let old_bytes = self.chunk_handlers[index].max_bytes();
        let original = (self.profile.chunk_handlers)().into_iter().find(|it| it.name() == name);
        let Some(original) = original.filter(|handler| !self.is_added(handler)) else {
            return Err(format!("{name} is your own handler, so its budget is its `max_bytes`"));
        };
        if max_bytes > MAX_BUDGET_BYTES - (self.budget_bytes() - old_bytes) {
            return Err(RegistryError::TooLarge.to_string());
        }
        if max_bytes != old_bytes {
            self.chunk_handlers[index] = Arc::new(original.with_budget(max_bytes));
            self.budgets.insert(name.into(), max_bytes);
        }
        Ok(())
    }

    /// The budgets that differ from the profile's, by name.
    pub(crate) fn changed_budgets(&self) -> &BTreeMap<String, usize> {
        &self.budgets
    }

    /// The profile's own chunk handlers, less those that are disabled.
    pub(crate) fn built_in(&self) -> impl Iterator<Item = &dyn ChunkHandler> {
        self.handlers().filter(|&handler| !self.is_added(handler))
    }

    pub(crate) fn is_added(&self, handler: &dyn ChunkHandler) -> bool {
        self.added().any(|added| added.name() == handler.name())
    }

    pub(crate) fn added(&self) -> impl Iterator<Item = &dyn ChunkHandler> {
        self.added.iter().map(|handler| &**handler)
    }

    pub(crate) fn added_blocks(&self) -> impl Iterator<Item = &dyn BlockHandler> {
        self.added_blocks.iter().map(|handler| &**handler)
    }

    pub(crate) fn disabled(&self) -> impl Iterator<Item = &str> {
        self.disabled.iter().map(String::as_str)
    }

    /// Whether it differs from its profile.
    pub(crate) fn is_customised(&self) -> bool {
        !self.added.is_empty()
            || !self.added_blocks.is_empty()
            || !self.disabled.is_empty()
            || !self.budgets.is_empty()
    }

    /// The block handlers of S23.
    pub(crate) fn block_handlers(&self) -> impl Iterator<Item = &dyn BlockHandler> {
        self.single_block.handlers.iter().map(|handler| &**handler)
    }

    /// The index of the chunk handler called `name`.
    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.handlers().position(|handler| handler.name() == name)
    }

    pub(crate) fn handler(&self, name: &str) -> Option<&dyn ChunkHandler> {
        Some(&*self.chunk_handlers[self.index_of(name)?])
    }

    /// Whether a chunk handler or a block handler has this name.
    pub(crate) fn has_handler(&self, name: &str) -> bool {
        self.index_of(name).is_some() || self.block_handlers().any(|handler| handler.name() == name)
    }

    /// The index of the profile's own handler for sky light, unless that is disabled.
    pub(crate) fn sky_handler(&self) -> Option<usize> {
        self.handlers().position(|handler| {
            profile::light_plane(handler.name()) == Some(Plane::SkyLight) && !self.is_added(handler)
        })
    }

    pub(crate) fn deflater(&self) -> Deflater {
        Deflater::new(self.deflates_exactly)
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

    pub(crate) fn block_record(&self, single: bool) -> &BlockRecord {
        if single { &self.single_block } else { &self.multi_block }
    }

    /// Where a new handler goes among the `known` ones. Each is given as its order and its name.
    fn position_for<'n>(
        &self,
        (order, name): (i32, &str),
        known: impl Iterator<Item = (i32, &'n str)>,
    ) -> Result<usize, RegistryError> {
        let known: Vec<_> = known.collect();
        let index = match self.profile.framing {
            Framing::Bare => return Err(RegistryError::NotExtensible(self.profile.name())),
            Framing::Counted => known.partition_point(|&(other, _)| other <= order),
            Framing::Named => known.partition_point(|&other| other < (order, name)),
        };
        if known.iter().any(|&(_, other)| other == name) {
            return Err(RegistryError::DuplicateName(name.into()));
        }
        if known.len() >= MAX_HANDLERS {
            return Err(RegistryError::TooLarge);
        }
        Ok(index)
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
