//! Noticing that a whole world of a server is gone, by the worlds that lie beside it in a backup.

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
    /// `Some` if `unused` lies beside `backup`, and has no counterpart beside that one's `world`.
    pub(super) fn find(
        unused: &Source,
        (world, backup): (&World, &Backup),
        input: &Input,
    ) -> Option<Self> {
        let (theirs, neighbour) = (&unused.world()?.folder, &backup.world()?.folder);
        if theirs.parent().path() != neighbour.parent().path()
            || !backup.source.is_named_like(world)
        {
            return None;
        }
        let server = world.folder.parent();
        let is_server_given =
            input.paths().iter().any(|given| server.resolved().starts_with(resolve(given)));
        let is_of_same_world = unused.save.seed == backup.save.seed
            && overworld_name(&theirs.name()) == overworld_name(&neighbour.name());
        let ours = server.join(theirs.name());
        if !(is_server_given || is_of_same_world) || !holds_no_save(&ours) {
            return None;
        }
        Some(Self { folder: ours.path().into(), is_certain: is_server_given && is_of_same_world })
    }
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
