//! Telling streams and slice folders from worlds.

use std::path::Path;

use crate::capture::{SliceFolder, Stream, StreamOptions};
use crate::payload::Registry;
use crate::region::SECTOR_BYTES;
use crate::store::{Node, PathKind, StorePath, identify};

/// What a path holds, for the commands that take more than worlds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    World,
    Stream,
    Slices,
}

impl InputKind {
    /// `is_unframed` says that the options describe a body or a payload, which can start with any
    /// bytes. A path that cannot be read counts as a world, whose error says why.
    pub fn of(path: &Path, is_unframed: bool) -> Self {
        let Ok((found, kind)) = identify(path) else { return Self::World };
        match kind {
            PathKind::Other | PathKind::Pipe => Self::Stream,
            PathKind::Folder => Self::of_folder(&found),
            PathKind::Region | PathKind::Nbt if is_unframed && !is_named_as_region(&found) => {
                Self::Stream
            }
            PathKind::Region if !is_surely_region(&found) && is_body(path) => Self::Stream,
            _ => Self::World,
        }
    }

    fn of_folder(folder: &StorePath) -> Self {
        let Ok(children) = folder.children() else { return Self::World };
        let names = Vec::from_iter(children.iter().map(|child| child.location.name()));
        let has =
            |ends: &[&str]| names.iter().any(|name| ends.iter().any(|end| name.ends_with(end)));
        if has(&["level.dat", "region", ".mca"]) {
            Self::World
        } else if children.iter().any(|child| SliceFolder::belongs_in_one(&child.location))
            || names.iter().all(|name| name.starts_with('.'))
        {
            Self::Slices
        } else if has(&[".pcap", ".pcapng"]) {
            // It cannot be read as it is, and opening it as a stream says so.
            Self::Stream
        } else {
            Self::World
        }
    }
}

fn is_named_as_region(file: &StorePath) -> bool {
    let name = file.name().to_lowercase();
    name.contains(".mca") || name.contains(".mcr")
}

/// A file that starts with zeros is taken for a region, and most packet bodies start so too.
fn is_surely_region(file: &StorePath) -> bool {
    let is_whole_sectors = |size_bytes: u64| size_bytes.is_multiple_of(SECTOR_BYTES as u64);
    is_named_as_region(file)
        || matches!(file.node(), Ok(Node::File { size_bytes }) if is_whole_sectors(size_bytes))
}

fn is_body(path: &Path) -> bool {
    let stream = Stream::open(path, &StreamOptions::default());
    stream.is_ok_and(|stream| stream.fitting_body(&Registry::foundation()).is_some())
}

/// Whether `path` is a file of a world, beyond doubt.
pub(super) fn is_part_of_world(path: &Path) -> bool {
    match identify(path) {
        Ok((_, PathKind::LevelDat | PathKind::Nbt)) => true,
        Ok((file, PathKind::Region)) => is_surely_region(&file),
        _ => false,
    }
}
