//! Noticing that a whole world of a server is gone, by the backups of the worlds beside it.

use std::path::PathBuf;

use super::Backup;
use super::find::Source;
use crate::store::StorePath;
use crate::support::disk::resolve;
use crate::world::{Input, World};

/// How Bukkit names the folders of a world's Nether and End, which are worlds of their own.
const BUKKIT_SUFFIXES: [&str; 2] = ["_nether", "_the_end"];

/// A world that only a backup has.
#[derive(Clone, Debug)]
pub(crate) struct GoneWorld {
    /// Where it would be.
    pub folder: PathBuf,
    /// Whether the server's folder was given, and this is the overworld, the Nether or the End of a
    /// world in it. Otherwise it may have been deleted on purpose, or left out of a download.
    pub is_certain: bool,
}

impl GoneWorld {
    /// `Some` if `unused` belongs beside `world`, going by that one's `backups`, and is not there.
    pub(super) fn find(
        unused: &Source,
        world: &World,
        backups: &[Backup],
        input: &Input,
    ) -> Option<Self> {
        let server = world.folder.parent();
        let is_server_given =
            || input.paths().iter().any(|given| server.resolved().starts_with(resolve(given)));
        let (name, is_certain) = match bukkit_part(unused, world, backups) {
            Some(name) => (name.to_owned(), is_server_given()),
            None => (neighbour(unused, world, backups).filter(|_| is_server_given())?, false),
        };
        let folder = server.join(name);
        let gone = Self { folder: folder.path().into(), is_certain };
        if holds_no_save(&folder) { Some(gone) } else { None }
    }
}

/// The name of `unused`, if it and `world` are two of the three parts of one Bukkit world. Each
/// part may have a zip of its own.
fn bukkit_part<'s>(unused: &'s Source, world: &World, backups: &[Backup]) -> Option<&'s str> {
    let name = unused.save.name.as_deref()?;
    let is_part = overworld_name(name) == overworld_name(&world.name())
        && backups.iter().any(|backup| backup.save.seed == unused.save.seed);
    if is_part { Some(name) } else { None }
}

/// The name of the folder of `unused`, if it lies beside a folder with the name of `world`.
fn neighbour(unused: &Source, world: &World, backups: &[Backup]) -> Option<String> {
    let theirs = unused.world()?;
    let is_beside = |backup: &Backup| {
        backup.world().is_some_and(|it| it.folder.path().parent() == theirs.folder.path().parent())
            && backup.source.is_named_like(world)
    };
    if backups.iter().any(is_beside) { Some(theirs.name()) } else { None }
}

/// The name of the overworld's folder, given that of any of a Bukkit world's three.
pub(crate) fn overworld_name(folder_name: &str) -> &str {
    BUKKIT_SUFFIXES.iter().find_map(|it| folder_name.strip_suffix(it)).unwrap_or(folder_name)
}

/// Whether a world's folder is missing, or has nothing but empty folders and the game's markers.
pub(crate) fn holds_no_save(world: &StorePath) -> bool {
    // As deep as `DIM-1/region`.
    world.is_missing() || holds_only_leftovers(world, 2)
}

fn holds_only_leftovers(folder: &StorePath, depth: usize) -> bool {
    let is_leftover = |child: &StorePath| {
        matches!(&*child.name(), "session.lock" | "uid.dat")
            || (depth > 0 && holds_only_leftovers(child, depth - 1))
    };
    folder.children().is_ok_and(|children| children.iter().all(|it| is_leftover(&it.location)))
}
