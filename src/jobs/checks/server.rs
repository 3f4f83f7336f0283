//! What the checks need to know of the server that saved a world.

use std::ffi::OsStr;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::chunk::{BlockId, BlockNames, IdSet};
use crate::world::{Dimension, IdMap, Input, ItemNames, LevelDat, World};

/// From this version on, Hodgepodge lifts the limits on NBT in packets.
const LIFTING_HODGEPODGE: [u32; 3] = [2, 4, 6];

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
    fn new(level: &LevelDat) -> Self {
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

/// Each world's server, and whatever else a job takes from its `level.dat`, which is read once, by
/// the first thread that needs it.
pub(crate) struct Servers<'a, T> {
    worlds: FxHashMap<&'a OsStr, OnceLock<(Server, T)>>,
    take: Box<Take<'a, T>>,
    unknown: Server,
}

impl<'a, T> Servers<'a, T> {
    pub fn new(
        input: &'a Input,
        take: impl Fn(&World, &Server, LevelDat) -> T + Sync + 'a,
    ) -> Self {
        let worlds = input
            .worlds()
            .map(|world| (world.folder.path().as_os_str(), OnceLock::new()))
            .collect();
        Self { worlds, take: Box::new(take), unknown: Server::default() }
    }

    pub fn of(&self, dimension: &Dimension) -> &Server {
        dimension
            .world()
            .and_then(|world| self.of_world(world))
            .map_or(&self.unknown, |(server, _)| server)
    }

    /// `None` for files in no world.
    pub fn taken(&self, dimension: &Dimension) -> Option<&T> {
        Some(&self.of_world(dimension.world()?)?.1)
    }

    pub fn of_world(&self, world: &World) -> Option<&(Server, T)> {
        Some(self.worlds.get(world.folder.path().as_os_str())?.get_or_init(|| {
            let level = world.unnamed_level();
            let server = Server::new(&level);
            let taken = (self.take)(world, &server, level);
            (server, taken)
        }))
    }
}
