//! The one place that decides what kind of thing a path is.

use std::io::{self, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;

use super::{Node, StorePath, ZipCache, sniff};

const HEAD_BYTES: usize = 4096;
/// A zip may hold one zip, as a download of a backup does. Some zips hold themselves.
const MAX_ZIPS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathKind {
    /// On disk or in a zip.
    Folder,
    /// A file called `level.dat`, which stands for its world.
    LevelDat,
    Region,
    /// Any other file of NBT, gzipped or not.
    Nbt,
    /// An archive that is not a zip, in words.
    Archive(&'static str),
    /// Any other file: packets, a capture, or a config.
    Other,
    /// Standard input, a pipe or a device, which can be read only once.
    Pipe,
}

/// What `path` is, and where to read it. A zip is the folder that it holds, and a path may go on
/// into one.
pub(crate) fn identify(path: &Path) -> io::Result<(StorePath, PathKind)> {
    identify_sharing(path, &ZipCache::default())
}

/// [`identify`] for one of many paths, whose zips are to share one cache.
pub(crate) fn identify_sharing(path: &Path, cache: &ZipCache) -> io::Result<(StorePath, PathKind)> {
    if path == Path::new("-") {
        return Ok((StorePath::on_disk(path), PathKind::Pipe));
    }
    let (mut location, mut zips) = (StorePath::on_disk(path), 0);
    if location.is_missing() {
        location = StorePath::on_disk("");
        for step in path.components() {
            if location.is_file() {
                match kind_unless_zip(&location) {
                    None => location = unzip(&location, &mut zips, cache)?,
                    Some(kind @ PathKind::Archive(_)) => return Ok((location, kind)),
                    Some(_) => return Err(io::ErrorKind::NotADirectory.into()),
                }
            }
            location = location.join(step);
        }
    }
    loop {
        let kind = match location.node()? {
            Node::Folder => Some(PathKind::Folder),
            Node::Special => Some(PathKind::Pipe),
            Node::File { .. } => kind_unless_zip(&location),
        };
        match kind {
            Some(kind) => return Ok((location, kind)),
            None => location = content_of(unzip(&location, &mut zips, cache)?)?,
        }
    }
}

/// `zips` counts those that the path has gone into.
fn unzip(file: &StorePath, zips: &mut usize, cache: &ZipCache) -> io::Result<StorePath> {
    *zips += 1;
    if *zips > MAX_ZIPS {
        return Err(io::Error::other(format!("zips nest deeper than the limit of {MAX_ZIPS}")));
    }
    file.unzipped(cache)
}

/// A file that is named as a zip, and is nothing else that we know, is a damaged one.
fn kind_unless_zip(file: &StorePath) -> Option<PathKind> {
    let (name, head) = (file.name().to_lowercase(), head(file));
    if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
        return None;
    }
    match file_kind(&name, &head) {
        PathKind::Region | PathKind::Other if name.ends_with(".zip") => None,
        kind => Some(kind),
    }
}

/// A file that cannot be read has no head; whoever reads it next reports why.
fn head(file: &StorePath) -> Vec<u8> {
    let mut head = vec![0; HEAD_BYTES];
    let len = file.open().and_then(|contents| contents.fill(0, &mut head));
    head.truncate(len.unwrap_or(0));
    head
}

/// The folders that merely wrap a zip's content count as part of the path, whatever their names.
fn content_of(mut location: StorePath) -> io::Result<StorePath> {
    if let [only] = &location.children()?[..]
        && only.location.is_file()
    {
        return Ok(only.location.clone());
    }
    while let [only] = &location.children()?[..]
        && only.location.is_folder()
    {
        location = only.location.clone();
    }
    Ok(location)
}

fn file_kind(name: &str, head: &[u8]) -> PathKind {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let mut inflated = Vec::new();
    // The head ends inside the stream, so an error is expected; what came before it is kept.
    let _ = GzDecoder::new(head).take(512).read_to_end(&mut inflated);
    if name == "level.dat" {
        PathKind::LevelDat
    } else if matches!(extension, "mca" | "mcr") {
        PathKind::Region
    } else if let Some(archive) = sniff::archive(head).or(sniff::archive(&inflated)) {
        PathKind::Archive(archive)
    } else if inflated.starts_with(b"\x0a\0") || head.starts_with(b"\x0a\0\0") {
        PathKind::Nbt
    } else if head.first() == Some(&0) && head.len() == HEAD_BYTES {
        // A frame's length is never 0, and the top byte of a region's first offset nearly always
        // is.
        PathKind::Region
    } else if matches!(extension, "dat_old" | "nbt" | "schematic")
        || extension == "dat" && head.starts_with(sniff::GZIP_SIGNATURE)
    {
        PathKind::Nbt
    } else {
        PathKind::Other
    }
}
