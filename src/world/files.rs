//! What the names of a save's files and folders say.

use std::io;

use crate::chunk::RegionPos;
use crate::region::RegionFile;
use crate::store::{Node, StorePath};

/// Beyond this, a region's chunks have no 32-bit position.
const MAX_REGION: u32 = (1 << 26) - 1;

/// The files of a folder that are the world's chunks.
///
/// The game only opens `r.X.Z.mca`, so anything beside those is a backup or a sidecar. Other `.mca`
/// files, and then the files of other formats, count only where nothing better is.
pub(super) fn region_files(folder: &StorePath) -> io::Result<Vec<RegionFile>> {
    let mut ranked = Vec::new();
    for child in folder.children()? {
        let name = child.location.name().to_lowercase();
        let pos = region_pos(&name);
        if name.starts_with('.') {
            continue;
        }
        let rank = match (name.rsplit_once('.').map(|(_, extension)| extension), pos) {
            (Some("mca"), Some(_)) => 0,
            (Some("mca"), None) => 1,
            (Some("mcr" | "linear"), _) => 2,
            _ => continue,
        };
        let size_bytes = match child.location.node() {
            Ok(Node::File { size_bytes }) => size_bytes,
            Ok(Node::Folder) if pos.is_none() => continue,
            // It stays in, so that the scan reports it.
            _ => 0,
        };
        ranked.push((rank, RegionFile { location: child.location, pos, size_bytes }));
    }
    let best = ranked.iter().map(|&(rank, _)| rank).min();
    ranked.retain(|&(rank, _)| Some(rank) == best);
    let mut files: Vec<_> = ranked.into_iter().map(|(_, file)| file).collect();
    // Of names that differ only in case, the game opens the lower-case one, which sorts last.
    files.sort_by_key(|file| file.pos);
    files.reverse();
    files.dedup_by(|other, kept| kept.pos.is_some() && other.pos == kept.pos);
    files.reverse();
    Ok(files)
}

pub(super) fn region_pos(name: &str) -> Option<RegionPos> {
    let name = name.to_lowercase();
    let ["r", x, z, "mca" | "mcr"] = name.split('.').collect::<Vec<_>>()[..] else { return None };
    let number = |text: &str| {
        text.parse().ok().filter(|n: &i32| n.to_string() == text && n.unsigned_abs() <= MAX_REGION)
    };
    Some(RegionPos { x: number(x)?, z: number(z)? })
}

/// Whether a file seems to be a region or a copy of one, as `r.0.0.mca.bak` does.
pub(super) fn looks_like_region(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut extensions = name.split(['.', '~']).skip(1);
    !name.starts_with("._") && extensions.any(|part| matches!(part, "mca" | "mcr" | "linear"))
}

/// Why a folder below the path that was given is not part of any world, if it is not.
pub(super) fn set_aside(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    if name.contains("backup") || name.ends_with(".bak") || name.ends_with(".old") {
        Some("in a backup")
    } else if name.starts_with("##") || name.ends_with(".tmp") {
        Some("in an editor's scratch folder")
    } else if (name.starts_with('.') && name != ".minecraft") || name == "__macosx" {
        Some("in a hidden folder")
    } else if name == "lost+found" {
        Some("recovered by a disk check")
    } else {
        None
    }
}

pub(super) fn is_region_folder(folder: &StorePath) -> bool {
    folder.name().eq_ignore_ascii_case("region")
}

pub(super) fn region_folder(folder: &StorePath) -> Option<StorePath> {
    let spellings = ["region", "Region", "REGION"].map(|name| folder.join(name));
    spellings.into_iter().find(StorePath::is_folder)
}

/// A world whose `level.dat` is lost still has the one before.
pub(super) fn has_level(folder: &StorePath) -> bool {
    ["level.dat", "level.dat_old"].iter().any(|name| folder.join(name).is_file())
}
