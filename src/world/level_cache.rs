//! The one cache of each world's `level.dat`, and so of its block and item names.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use rustc_hash::FxHashMap;

use super::{Input, LevelDat, World};
use crate::support::lock;

/// A modpack's `level.dat` takes about a megabyte, and a folder of backups may hold hundreds. This
/// is enough for each of 16 threads to be in a world of its own.
const KEPT_LEVELS: usize = 20;

/// The `level.dat` files of an input that were read last. Earlier ones are freed, and read again
/// if they are needed.
#[derive(Debug, Default)]
pub(super) struct RecentLevels(Mutex<VecDeque<Arc<LevelDat>>>);

/// One world's entry in that cache.
#[derive(Debug)]
pub(super) struct CachedLevel {
    level: Mutex<Weak<LevelDat>>,
    recent: Arc<RecentLevels>,
}

impl CachedLevel {
    pub fn new(recent: &Arc<RecentLevels>) -> Self {
        Self { level: Mutex::default(), recent: Arc::clone(recent) }
    }

    /// Other threads that ask meanwhile wait for this `read`, and do not repeat it.
    pub fn get_or_read(&self, read: impl FnOnce() -> LevelDat) -> Arc<LevelDat> {
        let mut cached = lock(&self.level);
        if let Some(level) = cached.upgrade() {
            return level;
        }
        let level = Arc::new(read());
        *cached = Arc::downgrade(&level);
        let mut recent = lock(&self.recent.0);
        recent.push_front(Arc::clone(&level));
        recent.truncate(KEPT_LEVELS);
        level
    }
}

/// A small value that a job works out once for each world, and keeps to its end. Making it when
/// the scan reaches that world spares reading a `level.dat` that has left the cache again.
pub(crate) struct PerWorld<'a, T> {
    worlds: FxHashMap<&'a Path, OnceLock<T>>,
    /// For the files that are in no world.
    outside: OnceLock<T>,
}

impl<'a, T> PerWorld<'a, T> {
    pub fn new(input: &'a Input) -> Self {
        let worlds = input.worlds().map(|world| (world.folder.path(), OnceLock::new()));
        Self { worlds: worlds.collect(), outside: OnceLock::new() }
    }

    pub fn get_or_init(&self, world: Option<&World>, make: impl FnOnce() -> T) -> &T {
        let value = world.and_then(|world| self.worlds.get(world.folder.path()));
        value.unwrap_or(&self.outside).get_or_init(make)
    }
}
