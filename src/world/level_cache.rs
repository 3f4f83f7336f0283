//! The one cache of each world's `level.dat`, and so of its block and item names.

use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Input, LevelDat, World};
use crate::store::Cacheable;

impl Cacheable for LevelDat {
    /// A modpack's `level.dat` takes about a megabyte, and a folder of backups may hold hundreds.
    /// This is enough for each of 16 threads to be in a world of its own.
    const BUDGET: usize = 20;

    fn cost(&self) -> usize {
        1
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
