//! Finding the backups below a path, and telling whether each is of this world.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::chunk::{Chunk, RegionPos};
use crate::jobs::repair::level::SaveInfo;
use crate::region::{RecordReader, Region, RegionFile};
use crate::store::{PathKind, StorePath, identify};
use crate::world::{Dimension, DimensionKind, Input, InputError, World, parse_chunk};

/// Backup tools sort by year, month and day, and put a server's folder below that.
const MAX_DEPTH: usize = 8;
const SAMPLED_CHUNKS: usize = 128;
const SAMPLED_CHUNKS_A_FILE: usize = 32;
/// A backup's copy of a file would have one of this many chunks, if it were of the same world.
const TELLING_CHUNKS: usize = 16;

/// A world, a dimension or a region file that was given as a backup. It is opened anew for each
/// use, since hundreds of open zips would take too much memory.
pub(in crate::jobs::repair) struct BackupSource {
    /// What to open.
    pub path: PathBuf,
    /// The world within that, which is also what reports call it. `None` for files in no world.
    pub world: Option<PathBuf>,
    pub save: SaveInfo,
}

impl BackupSource {
    pub fn name(&self) -> String {
        self.world.as_ref().unwrap_or(&self.path).display().to_string()
    }

    pub fn world_in<'a>(&self, opened: &'a Input) -> Option<&'a World> {
        opened.worlds().find(|world| Some(world.folder.path()) == self.world.as_deref())
    }

    pub fn dimensions_in<'a>(&self, opened: &'a Input) -> impl Iterator<Item = &'a Dimension> {
        let folder_of =
            |dimension: &'a Dimension| dimension.world().map(|world| world.folder.path());
        opened
            .dimensions()
            .iter()
            .filter(move |&dimension| folder_of(dimension) == self.world.as_deref())
    }
}

/// The backups at or below each of `paths`, newest first. What is passed over is added to `notes`.
pub(in crate::jobs::repair) fn find_sources(
    paths: &[PathBuf],
    input: &Input,
    notes: &mut Vec<String>,
) -> Result<Vec<BackupSource>, InputError> {
    let mut sources = Vec::new();
    for path in paths {
        let mut found = Vec::new();
        collect(path, MAX_DEPTH, &mut found);
        if found.is_empty() || found == [path.clone()] {
            add_sources(path, &Input::open(path)?, &mut sources);
            continue;
        }
        for path in found {
            match Input::open(&path) {
                Ok(opened) => add_sources(&path, &opened, &mut sources),
                Err(error) => notes.push(format!("A backup was not used: {error}.")),
            }
        }
    }
    // A server's folder holds its backups, and the world itself too.
    let own_folders = Vec::from_iter(input.worlds().map(|world| world.folder.resolved()));
    let is_own = |world: &PathBuf| own_folders.contains(&StorePath::on_disk(world).resolved());
    sources.retain(|source| !source.world.as_ref().is_some_and(is_own));
    sources.sort_by_cached_key(|source| {
        let modified = source.path.metadata().and_then(|metadata| metadata.modified()).ok();
        std::cmp::Reverse((source.save.recency(), modified))
    });
    Ok(sources)
}

/// Unlike the search for worlds, this goes into folders with `backup` in their name, and takes
/// every archive.
fn collect(path: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let folder = StorePath::on_disk(path);
    let Ok(children) = folder.children() else { return };
    let is_part_of_a_world = |name: String| {
        matches!(&*name, "level.dat" | "level.dat_old" | "region") || name.ends_with(".mca")
    };
    if children.iter().any(|child| is_part_of_a_world(child.location.name().to_lowercase())) {
        return found.push(path.to_owned());
    }
    for child in children.into_iter().map(|child| child.location) {
        if child.is_folder() {
            if depth > 0 && !folder.resolved().starts_with(child.resolved()) {
                collect(child.path(), depth - 1, found);
            }
        } else if child.name().to_lowercase().ends_with(".zip")
            || matches!(identify(child.path()), Ok((_, PathKind::Archive(_))))
        {
            found.push(child.path().to_owned());
        }
    }
}

fn add_sources(path: &Path, opened: &Input, sources: &mut Vec<BackupSource>) {
    for world in opened.worlds() {
        let path = path.to_owned();
        let folder = world.folder.path().to_owned();
        sources.push(BackupSource { path, world: Some(folder), save: SaveInfo::of(world) });
    }
    if opened.dimensions().iter().any(|dimension| dimension.world().is_none()) {
        sources.push(BackupSource {
            path: path.to_owned(),
            world: None,
            save: SaveInfo::default(),
        });
    }
}

/// What the chunks that two dimensions both hold say about them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    Different,
    /// They have no readable chunk in common, and damage may be the reason.
    Unknown,
}

/// Compares the biomes of a sample. They come from the seed alone, and players cannot change them.
pub(super) fn compare_biomes(ours: &Dimension, theirs: &Dimension) -> Likeness {
    let biomes = |chunk: &Chunk| Vec::from_iter((0..256).map(|column| chunk.biomes.get(column)));
    let has_biomes = |chunk: &Chunk| chunk.biomes.bytes.is_some() || chunk.biomes.wide.is_some();
    let may_hold = |pos: Option<RegionPos>| {
        pos.is_none() || theirs.files.iter().any(|file| file.pos.is_none() || file.pos == pos)
    };
    let is_shared = |own: &RegionFile| theirs.files.iter().any(|file| file.pos == own.pos);
    let mut records = RecordReader::new(Arc::default());
    let mut their_reader = theirs.reader();
    let mut compared = 0;
    let mut same = 0;
    let mut only_ours = 0;
    for file in ours.files.iter().filter(|file| may_hold(file.pos)) {
        // The header may be the part that is damaged.
        let Ok(region) = Region::open_unlisted(file) else { continue };
        let enough = SAMPLED_CHUNKS.min(compared + SAMPLED_CHUNKS_A_FILE);
        for entry in region.candidates() {
            if compared >= enough {
                break;
            }
            let read = records.read_once(&region, entry, |record| {
                let chunk = parse_chunk(record.nbt, None)?.chunk;
                Ok(if has_biomes(&chunk) { Some((chunk.pos(), biomes(&chunk))) } else { None })
            });
            let Ok(Some((pos, own))) = read else { continue };
            match their_reader.read(pos) {
                Ok(Some(other)) if has_biomes(&other) => {
                    compared += 1;
                    same += usize::from(own == biomes(&other));
                }
                Ok(None) => only_ours += usize::from(is_shared(file)),
                _ => {}
            }
        }
    }
    // Two saves of one world both have at least the terrain around its spawn point.
    let are_apart = theirs.kind == DimensionKind::Overworld
        && theirs.world().is_some_and(|world| world.level_file().is_file())
        && !ours.files.is_empty()
        && !theirs.files.is_empty()
        && !ours.files.iter().any(|file| may_hold(file.pos));
    if 2 * same > compared {
        Likeness::Same
    } else if compared > 0 || only_ours >= TELLING_CHUNKS || are_apart {
        Likeness::Different
    } else {
        Likeness::Unknown
    }
}

/// Whether the names of their folders make them the same dimension.
pub(super) fn is_same_dimension(ours: &Dimension, theirs: &Dimension) -> bool {
    let folder_name = |dimension: &Dimension| dimension.folder.parent().name();
    ours.kind == theirs.kind
        && !ours.is_loose()
        && (ours.kind != DimensionKind::Named || folder_name(ours) == folder_name(theirs))
}
