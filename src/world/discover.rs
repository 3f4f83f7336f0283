//! From a path to dimensions and their region files.
//!
//! Paths are followed as they were written, without resolving links: a link is how admins put one
//! dimension on another disk, and its name is the one that counts.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::{DimensionKind, InputError};
use crate::chunk::RegionPos;
use crate::region::{ChunkError, Fault, RegionFile};

/// How far below a world a dimension, or below a server folder a world, is looked for.
const MAX_DEPTH: usize = 3;
/// Beyond this, a region's chunks have no 32-bit position.
const MAX_REGION: u32 = (1 << 26) - 1;

/// Region files that lie in one folder.
pub(super) struct Group {
    pub name: String,
    pub kind: DimensionKind,
    pub world: Option<PathBuf>,
    pub folder: PathBuf,
    pub files: Vec<RegionFile>,
}

#[derive(Default)]
pub(super) struct Discovery {
    pub groups: Vec<Group>,
    /// Also those that have no chunks yet.
    pub worlds: Vec<PathBuf>,
    /// Folders that should hold chunks, and cannot be read or are of another edition.
    pub errors: Vec<ChunkError>,
}

/// The world at or above `folder`, else `world` or `World` in it.
pub fn find_world(folder: &Path) -> Option<PathBuf> {
    let depth = folder.canonicalize().map_or(0, |real| real.components().count());
    let above = std::iter::successors(Some(folder.to_owned()), |folder| Some(parent_of(folder)))
        .take(depth);
    let mut candidates = above.chain(["world", "World"].map(|name| folder.join(name)));
    let found = candidates.find(|folder| has_level(folder) || region_folder(folder).is_some())?;
    Some(world_above(&found).unwrap_or(found))
}

impl Discovery {
    pub fn add(&mut self, path: &Path) -> Result<(), InputError> {
        let io_error = |cause| InputError::Io { path: path.to_owned(), cause };
        let metadata = path.metadata().map_err(io_error)?;
        if metadata.is_dir() {
            let before = self.groups.len() + self.errors.len();
            path.read_dir().map_err(io_error)?;
            self.add_folder(path);
            let found_none = self.groups.len() + self.errors.len() == before;
            return if found_none && !has_level(path) {
                Err(InputError::NoWorld(path.to_owned()))
            } else {
                Ok(())
            };
        }
        if !metadata.is_file() {
            return Err(io_error(io::Error::other(
                "not a regular file; a region cannot be read from a pipe",
            )));
        }
        let (name, folder) = (name_of(path), parent_of(path));
        if name.eq_ignore_ascii_case("level.dat") {
            self.add_folder(&folder);
        } else {
            let file = RegionFile {
                path: path.to_owned(),
                pos: region_pos(&name),
                size_bytes: metadata.len(),
            };
            self.add_files(&folder, vec![file]);
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) {
        if is_region_folder(folder) && !is_world(folder) {
            self.add_region_folder(folder);
        } else if let Some(regions) = region_folder(folder)
            && (is_numbered(folder) || world_above(folder).is_some())
        {
            self.add_region_folder(&regions);
        } else if is_world(folder) {
            self.add_world(folder);
        } else if region_files(folder).is_ok_and(|files| !files.is_empty()) {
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

    fn add_world(&mut self, world: &Path) {
        if world.join("db").is_dir() && region_folder(world).is_none() {
            let fault = Fault::Unsupported("Bedrock Edition, in a LevelDB database".into());
            return self.errors.push(ChunkError::of_file(world, fault));
        }
        self.worlds.push(world.to_owned());
        let mut add_dimension = |folder: &Path| {
            let Some(regions) = region_folder(folder) else {
                // A dimension that cannot be entered must not pass for an empty one.
                return !is_numbered(folder) || self.list(folder).is_some();
            };
            let (name, kind) = match folder.strip_prefix(world) {
                Ok(inner) if folder != world => {
                    let steps: Vec<_> = inner.iter().map(|step| step.to_string_lossy()).collect();
                    (steps.join("/"), DimensionKind::of_folder(&name_of(folder)))
                }
                _ => ("overworld".into(), DimensionKind::Overworld),
            };
            if let Some(files) =
                self.list(&regions).filter(|files| !files.is_empty() || folder == world)
            {
                self.groups.push(Group {
                    name,
                    kind,
                    world: Some(world.to_owned()),
                    folder: regions,
                    files,
                });
            }
            false
        };
        add_dimension(world);
        walk(world, MAX_DEPTH, &mut add_dimension);
    }

    fn add_region_folder(&mut self, folder: &Path) {
        if let Some(files) = self.list(folder) {
            self.add_files(folder, files);
        }
    }

    fn list(&mut self, folder: &Path) -> Option<Vec<RegionFile>> {
        region_files(folder)
            .map_err(|error| self.errors.push(ChunkError::of_file(folder, error.into())))
            .ok()
    }

    /// Adds files of `folder` to the dimension that it stands for.
    fn add_files(&mut self, folder: &Path, files: Vec<RegionFile>) {
        let mut push = |name, kind, world, files| {
            self.groups.push(Group { name, kind, world, folder: folder.to_owned(), files });
        };
        if is_region_folder(folder) {
            let home = parent_of(folder);
            return match world_above(&home) {
                None if !is_numbered(&home) => {
                    push("overworld".into(), DimensionKind::Overworld, Some(home), files)
                }
                world => {
                    push(name_of(&home), DimensionKind::of_folder(&name_of(&home)), world, files)
                }
            };
        }
        // Files with positions in their names are taken to belong together. Others may not.
        let world = has_level(folder).then(|| folder.to_owned());
        let (named, unnamed): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.pos.is_some());
        if !named.is_empty() {
            push(name_of(folder), DimensionKind::Loose, world.clone(), named);
        }
        for file in unnamed {
            push(name_of(&file.path), DimensionKind::Loose, world.clone(), vec![file]);
        }
    }
}

/// The files of a folder that are the world's chunks.
///
/// The game only opens `r.X.Z.mca`, so anything beside those is a backup or a sidecar. Other `.mca`
/// files, and then the `.mcr` files that a conversion leaves, count only where nothing better is.
pub(super) fn region_files(folder: &Path) -> io::Result<Vec<RegionFile>> {
    let mut ranked = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = name_of(&path).to_lowercase();
        let pos = region_pos(&name);
        let rank = match (name.rsplit_once('.').map(|(_, extension)| extension), pos) {
            _ if name.starts_with('.') => continue,
            (Some("mca"), Some(_)) => 0,
            (Some("mca"), None) => 1,
            (Some("mcr"), _) => 2,
            _ => continue,
        };
        // A file that cannot be looked at stays in, so that the scan reports it.
        match path.metadata() {
            Ok(metadata) if !metadata.is_file() => {}
            metadata => ranked.push((
                rank,
                RegionFile { path, pos, size_bytes: metadata.map_or(0, |m| m.len()) },
            )),
        }
    }
    let best = ranked.iter().map(|&(rank, _)| rank).min();
    let mut files: Vec<_> =
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, file)| file).collect();
    // Of names that differ only in case, the game opens the lower-case one, which sorts last.
    files.sort_by(|a, b| {
        a.pos
            .cmp(&b.pos)
            .then_with(|| if a.pos.is_some() { b.path.cmp(&a.path) } else { a.path.cmp(&b.path) })
    });
    files.dedup_by(|later, first| first.pos.is_some() && later.pos == first.pos);
    Ok(files)
}

fn region_pos(name: &str) -> Option<RegionPos> {
    let name = name.to_lowercase();
    let ["r", x, z, "mca" | "mcr"] = name.split('.').collect::<Vec<_>>()[..] else { return None };
    let number = |text: &str| {
        text.parse().ok().filter(|n: &i32| n.to_string() == text && n.unsigned_abs() <= MAX_REGION)
    };
    Some(RegionPos { x: number(x)?, z: number(z)? })
}

/// Visits the folders below `folder` in name order, and goes into those where `visit` says so.
fn walk(folder: &Path, depth: usize, visit: &mut impl FnMut(&Path) -> bool) {
    for child in subfolders(folder) {
        let name = name_of(&child).to_lowercase();
        let loops = || {
            child.is_symlink()
                && child.canonicalize().is_ok_and(|real| {
                    folder.canonicalize().is_ok_and(|here| here.starts_with(real))
                })
        };
        if name.starts_with('.') && name != ".minecraft"
            || is_region_folder(&child) && !is_world(&child)
            || loops()
        {
            continue;
        }
        if visit(&child) && depth > 1 && !name.contains("backup") {
            walk(&child, depth - 1, visit);
        }
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let may_be_folder = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    let mut folders: Vec<_> =
        may_be_folder.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// The world that `folder` is a dimension of.
fn world_above(folder: &Path) -> Option<PathBuf> {
    let parent = parent_of(folder);
    if is_numbered(folder) {
        let above = std::iter::successors(Some(parent.clone()), |folder| Some(parent_of(folder)));
        let with_level = above.take(MAX_DEPTH).find(|folder| has_level(folder));
        return with_level.or_else(|| region_folder(&parent).map(|_| parent));
    }
    // Cauldron leaves a level.dat in every dimension, so one here does not make this a world.
    let signs = [has_level(&parent), region_folder(&parent).is_some()];
    let needed = if has_level(folder) { 2 } else { 1 };
    (signs.into_iter().filter(|&sign| sign).count() >= needed).then_some(parent)
}

fn is_world(folder: &Path) -> bool {
    let has_dimension = || {
        subfolders(folder).iter().any(|child| is_numbered(child) && region_folder(child).is_some())
    };
    let holds_loose_files =
        || !is_region_folder(folder) && region_files(folder).is_ok_and(|files| !files.is_empty());
    region_folder(folder).is_some()
        || has_dimension()
        || has_level(folder) && !is_region_folder(folder) && !holds_loose_files()
}

fn has_level(folder: &Path) -> bool {
    folder.join("level.dat").is_file()
}

fn is_numbered(folder: &Path) -> bool {
    matches!(DimensionKind::of_folder(&name_of(folder)), DimensionKind::Numbered(_))
}

fn is_region_folder(folder: &Path) -> bool {
    name_of(folder).eq_ignore_ascii_case("region")
}

fn region_folder(folder: &Path) -> Option<PathBuf> {
    ["region", "Region", "REGION"]
        .into_iter()
        .map(|name| folder.join(name))
        .find(|path| path.is_dir())
}

/// The last step of a path, also of `.` and `..`.
pub(super) fn name_of(path: &Path) -> String {
    let real = path.file_name().is_none().then(|| path.canonicalize().ok()).flatten();
    real.as_deref().unwrap_or(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder above, kept relative so that reports show paths as the user wrote them.
pub(super) fn parent_of(path: &Path) -> PathBuf {
    match (path.components().next_back(), path.parent()) {
        (Some(Component::Normal(_)), Some(parent)) if parent.as_os_str().is_empty() => ".".into(),
        (Some(Component::Normal(_)), Some(parent)) => parent.to_owned(),
        (Some(Component::CurDir), _) => "..".into(),
        _ => path.join(".."),
    }
}
