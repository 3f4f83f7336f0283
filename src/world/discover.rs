//! From a path to dimensions and their region files.
//!
//! Paths are followed as they were written, without resolving links: a link is how admins put one
//! dimension on another disk, and its name is the one that counts. What cannot be read, or is
//! passed over, is left for the sweep to report.

use std::io;
use std::path::{Path, PathBuf};

use super::files::{
    has_level, is_region_folder, looks_like_region, region_files, region_folder, region_pos,
    set_aside,
};
use super::{DimensionKind, InputError};
use crate::region::{ChunkError, Damage, Region, RegionFile, SECTOR_BYTES};
use crate::store::{Node, PathKind, StorePath};

/// How far below a world a dimension, or below a server folder a world, is looked for.
const MAX_DEPTH: usize = 3;

/// Region files that lie in one folder.
pub(super) struct Group {
    pub name: String,
    pub kind: DimensionKind,
    pub world: Option<StorePath>,
    pub folder: StorePath,
    pub files: Vec<RegionFile>,
}

#[derive(Default)]
pub(super) struct Discovery {
    pub groups: Vec<Group>,
    /// Also those that have no chunks yet.
    pub worlds: Vec<StorePath>,
    /// Worlds of another edition, and files of other kinds.
    pub errors: Vec<ChunkError>,
    /// The folders that were given, each with whether anything was found in it.
    pub folders: Vec<(StorePath, bool)>,
}

/// The world at or above `folder`, else `world` or `World` in it, else the region files in it.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub fn find_world(folder: &Path) -> Option<PathBuf> {
    let folder = StorePath::on_disk(folder);
    let above = ancestors(&folder).take(folder.resolved().components().count());
    let mut candidates = above.chain(["world", "World"].map(|name| folder.join(name)));
    match candidates.find(|folder| has_level(folder) || region_folder(folder).is_some()) {
        Some(found) => Some(world_above(&found).unwrap_or(found).path().to_owned()),
        None => holds_region_files(&folder).then(|| folder.path().to_owned()),
    }
}

impl Discovery {
    /// `location` and `kind` are where `path` leads, and what it is.
    pub fn add(
        &mut self,
        path: &Path,
        (location, kind): (StorePath, PathKind),
    ) -> Result<(), InputError> {
        let io_error = |cause| InputError::Io { path: path.to_owned(), cause };
        let folder = match kind {
            PathKind::Folder => location,
            PathKind::LevelDat => location.parent(),
            PathKind::Pipe => {
                let cause = "not a regular file; a region cannot be read from a pipe";
                return Err(io_error(io::Error::other(cause)));
            }
            PathKind::Archive(format) => {
                return Err(InputError::Archive { path: path.to_owned(), format });
            }
            PathKind::Region | PathKind::Nbt | PathKind::Other => {
                let size_bytes = match location.node().map_err(io_error)? {
                    Node::File { size_bytes } => size_bytes,
                    Node::Folder | Node::Special => 0,
                };
                let (folder, pos) = (location.parent(), region_pos(&location.name()));
                let file = RegionFile { location, pos, size_bytes };
                match other_kind(&file, kind) {
                    Some(kind) => {
                        let damage = Damage::OtherKindOfFile(kind);
                        self.errors.push(ChunkError::of_file(file.location.path(), damage));
                    }
                    None => self.add_files(&folder, vec![file]),
                }
                return Ok(());
            }
        };
        folder.children().map_err(io_error)?;
        let before = self.found();
        self.add_folder(&folder);
        self.folders.push((folder, self.found() > before));
        Ok(())
    }

    fn found(&self) -> usize {
        self.groups.len() + self.worlds.len() + self.errors.len()
    }

    fn add_folder(&mut self, folder: &StorePath) {
        if is_region_folder(folder) && !is_world(folder) {
            self.add_region_folder(folder);
        } else if let Some(regions) = region_folder(folder)
            && (is_numbered(folder) || world_above(folder).is_some())
        {
            self.add_region_folder(&regions);
        } else if is_world(folder) {
            self.add_world(folder);
        } else if holds_region_files(folder) {
            self.add_region_folder(folder);
        } else {
            walk(folder, MAX_DEPTH, &mut |child| {
                let found = is_world(child);
                if found {
                    self.add_world(child);
                }
                !found
            });
        }
    }

    fn add_world(&mut self, world: &StorePath) {
        if world.join("db").is_folder() && region_folder(world).is_none() {
            let damage = Damage::foreign("Bedrock Edition, in a LevelDB database");
            return self.errors.push(ChunkError::of_file(world.path(), damage));
        }
        self.worlds.push(world.clone());
        let group = |name, kind, folder: StorePath| Group {
            name,
            kind,
            world: Some(world.clone()),
            files: region_files(&folder).unwrap_or_default(),
            folder,
        };
        if let Some(regions) = region_folder(world) {
            self.groups.push(group("overworld".into(), DimensionKind::Overworld, regions));
        }
        let before = self.groups.len();
        walk(world, MAX_DEPTH, &mut |folder| {
            let Some(regions) = region_folder(folder) else { return true };
            let inner = folder.path().strip_prefix(world.path()).unwrap_or(folder.path());
            let steps: Vec<_> = inner.iter().map(|step| step.to_string_lossy()).collect();
            let group = group(steps.join("/"), DimensionKind::of_folder(&folder.name()), regions);
            if !group.files.is_empty() {
                self.groups.push(group);
            }
            false
        });
        // A `region` that is a dangling link still counts as the overworld. Otherwise a command
        // that defaults to the only dimension would silently read another one.
        let regions = world.join("region");
        if self.groups.len() > before && regions.node().is_err() && !regions.is_missing() {
            self.groups.push(group("overworld".into(), DimensionKind::Overworld, regions));
        }
    }

    fn add_region_folder(&mut self, folder: &StorePath) {
        self.add_files(folder, region_files(folder).unwrap_or_default());
    }

    /// Adds files of `folder` to the dimension that it stands for.
    fn add_files(&mut self, folder: &StorePath, files: Vec<RegionFile>) {
        let mut push = |name, kind, world, files| {
            self.groups.push(Group { name, kind, world, folder: folder.clone(), files });
        };
        if is_region_folder(folder) {
            let dimension = folder.parent();
            return match world_above(&dimension) {
                None if !is_numbered(&dimension) => {
                    push("overworld".into(), DimensionKind::Overworld, Some(dimension), files)
                }
                world => push(
                    dimension.name(),
                    DimensionKind::of_folder(&dimension.name()),
                    world,
                    files,
                ),
            };
        }
        // Files with positions in their names are taken to belong together. Others may not.
        let world = has_level(folder).then(|| folder.clone());
        let (named, unnamed): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.pos.is_some());
        if !named.is_empty() {
            push(folder.name(), DimensionKind::Loose, world.clone(), named);
        }
        for file in unnamed {
            push(file.location.name(), DimensionKind::Loose, world.clone(), vec![file]);
        }
    }
}

/// What a file is, in words, if neither its name nor its bytes are those of a region file. A region
/// may have any name, and a lost header.
fn other_kind(file: &RegionFile, kind: PathKind) -> Option<&'static str> {
    let name = file.location.name().to_lowercase();
    if looks_like_region(&name) || Region::open_unlisted(file).ok()?.candidates().next().is_some() {
        return None;
    }
    if kind == PathKind::Nbt {
        return Some(
            match (file.location.parent().name().as_str(), name.ends_with(".schematic")) {
                (_, true) => "a schematic",
                ("playerdata" | "players", _) => "a player's file",
                _ => "a file of NBT",
            },
        );
    }
    match Region::open(file).map_err(|error| error.damage) {
        Err(Damage::NotARegion(format)) => Some(format),
        Err(Damage::HeaderCutOff(_)) => Some("other binary data"),
        Ok(_) if file.size_bytes == 0 => Some("empty"),
        Ok(region) if region.entries.is_empty() && file.size_bytes != 2 * SECTOR_BYTES as u64 => {
            Some("other binary data")
        }
        _ => None,
    }
}

/// Visits the folders below `folder` in name order, and goes into those where `visit` says so.
fn walk(folder: &StorePath, depth: usize, visit: &mut impl FnMut(&StorePath) -> bool) {
    let here = folder.resolved();
    for child in folder.subfolders() {
        let holds_only_regions = is_region_folder(&child) && !is_world(&child);
        let loops = here.starts_with(child.resolved());
        if set_aside(&child.name()).is_some() || holds_only_regions || loops {
            continue;
        }
        if visit(&child) && depth > 1 {
            walk(&child, depth - 1, visit);
        }
    }
}

/// `folder`, and then each one above it, without end.
fn ancestors(folder: &StorePath) -> impl Iterator<Item = StorePath> + use<> {
    std::iter::successors(Some(folder.clone()), |folder| Some(folder.parent()))
}

/// The world that `folder` is a dimension of.
fn world_above(folder: &StorePath) -> Option<StorePath> {
    let parent = folder.parent();
    if is_numbered(folder) {
        let with_level = ancestors(&parent).take(MAX_DEPTH).find(has_level);
        return with_level.or_else(|| region_folder(&parent).map(|_| parent));
    }
    let (with_level, with_regions) = (has_level(&parent), region_folder(&parent).is_some());
    // Cauldron leaves a level.dat in every dimension, so one here does not make this a world.
    let is_below_a_world =
        if has_level(folder) { with_level && with_regions } else { with_level || with_regions };
    is_below_a_world.then_some(parent)
}

fn is_world(folder: &StorePath) -> bool {
    let is_dimension = |child: &StorePath| is_numbered(child) && region_folder(child).is_some();
    region_folder(folder).is_some()
        || folder.subfolders().iter().any(is_dimension)
        || (has_level(folder) && !is_region_folder(folder) && !holds_region_files(folder))
}

fn holds_region_files(folder: &StorePath) -> bool {
    region_files(folder).is_ok_and(|files| !files.is_empty())
}

/// Whether it is a dimension's folder such as `DIM7`, and not a world that happens to be called so.
fn is_numbered(folder: &StorePath) -> bool {
    let name = folder.name();
    if !matches!(DimensionKind::of_folder(&name), DimensionKind::Numbered(_)) {
        return false;
    }
    if !has_level(folder) || has_level(&folder.parent()) {
        return true;
    }
    // Cauldron leaves a level.dat in every dimension. The game writes their names in capitals, and
    // keeps players only in the world's own folder.
    let has_players = ["playerdata", "players"]
        .iter()
        .any(|name| folder.join(name).children().is_ok_and(|files| !files.is_empty()));
    let has_dimensions = ["DIM-1", "DIM1"].iter().any(|name| folder.join(name).is_folder());
    name.starts_with("DIM") && !has_players && !has_dimensions
}
