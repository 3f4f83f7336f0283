//! What the checks need to know of the server that saved a world.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use rustc_hash::FxHashMap;

use crate::chunk::{BlockId, BlockNames, IdSet};
use crate::support::lock;
use crate::world::{Dimension, IdMap, Input, ItemNames, LevelDat, World};

/// From this version on, Hodgepodge lifts the limits on NBT in packets.
const LIFTING_HODGEPODGE: [u32; 3] = [2, 4, 6];
/// A modpack's server takes about a megabyte, and a folder of backups may hold hundreds. This is
/// enough for each of 16 threads to be in a world of its own.
const KEPT_SERVERS: usize = 20;

/// The default is that of files in no world.
#[derive(Default)]
pub(crate) struct Server {
    pub(super) registered: Option<IdSet>,
    /// Sorted.
    pub(super) blocked: Vec<BlockId>,
    pub has_hodgepodge: bool,
    pub lifts_limits: bool,
    /// Few chunks need a name, so these are made from `ids` when one does.
    blocks: OnceLock<BlockNames>,
    items: OnceLock<ItemNames>,
    ids: Arc<IdMap>,
}

impl Server {
    pub fn new(level: &LevelDat) -> Self {
        let hodgepodge = level.installed("hodgepodge");
        let mut blocked = level.blocked_ids.clone();
        blocked.sort_unstable();
        Self {
            registered: level.registered_ids(),
            blocked,
            has_hodgepodge: hodgepodge.is_some(),
            lifts_limits: hodgepodge.is_some_and(|entry| entry.is_at_least(&LIFTING_HODGEPODGE)),
            blocks: OnceLock::new(),
            items: OnceLock::new(),
            ids: Arc::clone(&level.ids),
        }
    }

    pub fn blocks(&self) -> &BlockNames {
        self.blocks.get_or_init(|| self.ids.block_names())
    }

    pub fn items(&self) -> &ItemNames {
        self.items.get_or_init(|| self.ids.item_names())
    }
}

type Take<'a, T> = dyn Fn(&World, &Server, LevelDat) -> T + Sync + 'a;

/// Each world's server, and whatever else a job takes from its `level.dat`, which is read by the
/// first thread that needs it.
///
/// What was taken is kept. Only the latest servers are, and an earlier one is read again.
pub(crate) struct Servers<'a, T> {
    worlds: FxHashMap<&'a OsStr, Slot<T>>,
    take: Box<Take<'a, T>>,
    latest: Mutex<VecDeque<Arc<Server>>>,
    unknown: Arc<Server>,
}

struct Slot<T> {
    server: Mutex<Weak<Server>>,
    taken: OnceLock<T>,
}

impl<'a, T> Servers<'a, T> {
    pub fn new(
        input: &'a Input,
        take: impl Fn(&World, &Server, LevelDat) -> T + Sync + 'a,
    ) -> Self {
        let empty = || Slot { server: Mutex::default(), taken: OnceLock::new() };
        let worlds =
            input.worlds().map(|world| (world.folder.path().as_os_str(), empty())).collect();
        Self { worlds, take: Box::new(take), latest: Mutex::default(), unknown: Arc::default() }
    }

    pub fn of(&self, dimension: &Dimension) -> Arc<Server> {
        dimension.world().map_or_else(|| Arc::clone(&self.unknown), |world| self.of_world(world))
    }

    pub fn of_world(&self, world: &World) -> Arc<Server> {
        let Some(slot) = self.slot(world) else { return Arc::clone(&self.unknown) };
        let mut held = lock(&slot.server);
        if let Some(server) = held.upgrade() {
            return server;
        }
        let level = world.unnamed_level();
        let server = Arc::new(Server::new(&level));
        slot.taken.get_or_init(|| (self.take)(world, &server, level));
        *held = Arc::downgrade(&server);
        let mut latest = lock(&self.latest);
        latest.push_front(Arc::clone(&server));
        latest.truncate(KEPT_SERVERS);
        server
    }

    pub fn taken(&self, world: &World) -> Option<&T> {
        let slot = self.slot(world)?;
        if slot.taken.get().is_none() {
            self.of_world(world);
        }
        slot.taken.get()
    }

    fn slot(&self, world: &World) -> Option<&Slot<T>> {
        self.worlds.get(world.folder.path().as_os_str())
    }
}
