//! What the checks need to know of the server that saved a world.

use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::chunk::{BlockId, BlockNames, IdSet};
use crate::world::{Dimension, Input, ItemNames, LevelDat, World};

/// From this version on, Hodgepodge lifts the limits on NBT in packets.
const LIFTING_HODGEPODGE: [u32; 3] = [2, 4, 6];

/// The default is that of files in no world.
#[derive(Default)]
pub(crate) struct Server {
    world: Option<World>,
    pub(super) registered: Option<IdSet>,
    /// Sorted.
    pub(super) blocked: Vec<BlockId>,
    pub has_hodgepodge: bool,
    pub lifts_limits: bool,
    /// Few chunks need a name, and a modpack's are too many to keep for every world of a scan.
    names: OnceLock<(BlockNames, ItemNames)>,
}

impl Server {
    fn new(world: &World, level: &LevelDat) -> Self {
        let hodgepodge = level.installed("hodgepodge");
        let mut blocked = level.blocked_ids.clone();
        blocked.sort_unstable();
        Self {
            world: Some(world.clone()),
            registered: level.registered_ids(),
            blocked,
            has_hodgepodge: hodgepodge.is_some(),
            lifts_limits: hodgepodge.is_some_and(|entry| entry.is_at_least(&LIFTING_HODGEPODGE)),
            names: OnceLock::new(),
        }
    }

    pub fn blocks(&self) -> &BlockNames {
        &self.names().0
    }

    pub fn items(&self) -> &ItemNames {
        &self.names().1
    }

    fn names(&self) -> &(BlockNames, ItemNames) {
        self.names.get_or_init(|| {
            let level = self.world.as_ref().map(World::level).unwrap_or_default();
            (level.names, level.ids.item_names())
        })
    }
}

/// Each world's server, and whatever else a job takes from its `level.dat`, which is read once, by
/// the first thread that needs it.
pub(crate) struct Servers<'a, T> {
    worlds: FxHashMap<&'a Path, OnceLock<(Server, T)>>,
    take: fn(&World, &Server, LevelDat) -> T,
    unknown: Server,
}

impl<'a, T> Servers<'a, T> {
    pub fn new(input: &'a Input, take: fn(&World, &Server, LevelDat) -> T) -> Self {
        let worlds = input.worlds().map(|world| (world.folder.path(), OnceLock::new())).collect();
        Self { worlds, take, unknown: Server::default() }
    }

    pub fn of(&self, dimension: &Dimension) -> &Server {
        dimension
            .world()
            .and_then(|world| self.of_world(world))
            .map_or(&self.unknown, |(server, _)| server)
    }

    pub fn of_world(&self, world: &World) -> Option<&(Server, T)> {
        Some(self.worlds.get(world.folder.path())?.get_or_init(|| {
            let level = world.unnamed_level();
            let server = Server::new(world, &level);
            let taken = (self.take)(world, &server, level);
            (server, taken)
        }))
    }
}
