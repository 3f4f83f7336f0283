//! Finding the backups below a path.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{SaveInfo, UnusedBackup, WhyUnused};
use crate::store::{PathKind, StorePath, identify};
use crate::world::{Dimension, Input, InputCaches, InputError, ItemFile, World};

/// The member by which an undo file is known.
pub(crate) const UNDO_RECORD_NAME: &str = "chunkpkt-undo.json";

/// How the names start of the folders in which a repair gets its new files ready.
pub(crate) const WORK_FOLDER_PREFIX: &str = ".chunkpkt-";

/// Backup tools sort by year, month and day, and put a server's folder below that.
const MAX_DEPTH: usize = 8;

/// A world, or some region files in no world, that may be a backup.
#[derive(Debug)]
pub(super) struct Source {
    /// What was opened.
    pub path: PathBuf,
    opened: Arc<Input>,
    /// Which of the worlds in that it is.
    world_index: Option<usize>,
    pub save: SaveInfo,
}

impl Source {
    pub fn name(&self) -> &Path {
        self.world().map_or(&self.path, |world| world.folder.path())
    }

    pub fn world(&self) -> Option<&World> {
        self.opened.worlds().nth(self.world_index?)
    }

    /// Whether its folder has the name of that one's.
    pub fn is_named_like(&self, world: &World) -> bool {
        self.world().is_some_and(|own| own.name() == world.name())
    }

    pub fn item_files(&self) -> Vec<ItemFile> {
        self.world().map(|world| self.opened.item_files(world)).unwrap_or_default()
    }

    pub fn dimensions(&self) -> impl Iterator<Item = &Dimension> {
        self.opened.dimensions_of(self.world())
    }
}

/// The backups at or below each of `paths`, newest first. What is passed over is added to `unused`.
pub(super) fn sources(
    paths: &[PathBuf],
    input: &Input,
    unused: &mut Vec<UnusedBackup>,
) -> Result<Vec<Arc<Source>>, InputError> {
    let caches = InputCaches::default();
    let own_folders = Vec::from_iter(input.worlds().map(|world| world.folder.resolved()));
    let is_own = |folder: &StorePath| own_folders.contains(&folder.resolved());
    let mut sources = Vec::new();
    for given in paths {
        let mut found = Vec::new();
        collect(&StorePath::on_disk(given), MAX_DEPTH, &mut found);
        if found.is_empty() {
            found.push(given.to_owned());
        }
        let (sources_before, mut own) = (sources.len(), Vec::new());
        for path in found {
            let mut pass_over = |reason| unused.push(UnusedBackup { path: path.clone(), reason });
            match open(&path, &caches) {
                Ok(Some(opened)) => {
                    for source in split(&path, opened) {
                        if !source.world().is_some_and(|world| is_own(&world.folder)) {
                            sources.push(Arc::new(source));
                        } else {
                            own.push(source.name().to_owned());
                        }
                    }
                }
                Ok(None) => pass_over(WhyUnused::UndoFile),
                Err(error) if path == *given => return Err(error),
                Err(error) => pass_over(WhyUnused::CannotOpen(error.into())),
            }
        }
        // A server's folder may hold the world beside its backups, which is not worth a word.
        if sources.len() == sources_before {
            let reason = WhyUnused::WorldItself;
            unused
                .extend(own.into_iter().map(|path| UnusedBackup { path, reason: reason.clone() }));
        }
    }
    sources.sort_by_cached_key(|source| {
        let modified = source.path.metadata().and_then(|metadata| metadata.modified()).ok();
        Reverse((source.save.recency(), modified))
    });
    Ok(sources)
}

/// Unlike the search for worlds, this goes into folders with `backup` in their name, and takes
/// every archive.
fn collect(folder: &StorePath, depth: usize, found: &mut Vec<PathBuf>) {
    let Ok(children) = folder.children() else { return };
    let is_part_of_a_save = |name: String| {
        matches!(&*name, "level.dat" | "level.dat_old" | "region" | UNDO_RECORD_NAME)
            || name.ends_with(".mca")
    };
    if children.iter().any(|child| is_part_of_a_save(child.location.name().to_lowercase())) {
        return found.push(folder.path().to_owned());
    }
    for child in children.into_iter().map(|child| child.location) {
        if child.name().starts_with(WORK_FOLDER_PREFIX) {
            continue;
        }
        if child.is_folder() {
            if depth > 0 && !folder.resolved().starts_with(child.resolved()) {
                collect(&child, depth - 1, found);
            }
        } else if child.name().to_lowercase().ends_with(".zip")
            || matches!(identify(child.path()), Ok((_, PathKind::Archive(_))))
        {
            found.push(child.path().to_owned());
        }
    }
}

/// `None` for an undo file, zipped or unpacked. It holds the damage that a repair took away.
fn open(path: &Path, caches: &InputCaches) -> Result<Option<Input>, InputError> {
    let (location, kind) = caches.identify(path)?;
    if location.name() == UNDO_RECORD_NAME || location.join(UNDO_RECORD_NAME).is_file() {
        return Ok(None);
    }
    let opened = Input::open_identified(path, (location, kind), caches)?;
    if opened.worlds().next().is_none() {
        // The error says what it is instead.
        if let Err(error @ InputError::Empty(_)) = opened.main_dimension() {
            return Err(error);
        }
    }
    Ok(Some(opened))
}

/// One source for each world of `opened`, and one for its files that are in none.
fn split(path: &Path, opened: Input) -> Vec<Source> {
    let opened = Arc::new(opened);
    let source = |world_index, save| Source {
        path: path.to_owned(),
        opened: Arc::clone(&opened),
        world_index,
        save,
    };
    let mut sources = Vec::new();
    for (index, world) in opened.worlds().enumerate() {
        sources.push(source(Some(index), SaveInfo::of(&world.readable_level())));
    }
    if opened.dimensions_of(None).next().is_some() {
        sources.push(source(None, SaveInfo::default()));
    }
    sources
}
