//! Which folder a repair changes.

use std::path::{Path, PathBuf};

use crate::world::Input;

/// The only world's folder; or, for several worlds or none, the folder that holds what was given.
pub(crate) fn target_of(input: &Input) -> PathBuf {
    let worlds = input.worlds().map(|world| world.folder.path());
    let loose = input.dimensions().iter().filter(|dimension| dimension.world().is_none());
    let shared = worlds
        .chain(loose.map(|dimension| dimension.folder.path()))
        .reduce(|a, b| a.ancestors().find(|above| b.starts_with(above)).unwrap_or(a));
    shared.filter(|path| *path != Path::new("")).unwrap_or(Path::new(".")).to_owned()
}
