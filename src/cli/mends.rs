//! The `repair` command for each finding that has one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::output::is_inside;
use super::shell::{quoted, quoted_path};
use crate::chunk::BlockPos;
use crate::finding::{Code, Finding, Level, Mend, Place, Request};
use crate::world::{Dimension, Input, World};

/// Gives each finding the command that mends it.
pub fn advise(findings: &mut [Finding], input: &Input) {
    let patch = patch_folder(input);
    for finding in findings.iter_mut().filter(|finding| finding.level > Level::Note) {
        let path = finding.places.first().and_then(|place| subject(input, place));
        if let Some((path, options)) = path.zip(options(finding, input)) {
            let words = [
                "chunkpkt repair".into(),
                quoted_path(path),
                options,
                format!("-o {}", quoted_path(&patch)),
            ];
            finding.command = Some(
                words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
            );
        }
    }
}

/// What a repair that has left `finding` would need besides.
pub fn further_options(finding: &Finding, input: &Input) -> Option<String> {
    let options = match finding.code {
        Code::ChunkDamaged if finding.places.iter().all(|place| place.dimension.is_none()) => {
            return None;
        }
        Code::ChunkDamaged | Code::ChunkUnloadable | Code::RegionHeaderLost => {
            "--from BACKUP, or --drop-lost to have the game generate it anew".into()
        }
        Code::ChunkMisplaced => {
            "--from BACKUP, or --relocate to keep what is there, or --drop-lost".into()
        }
        Code::LevelDamaged | Code::IdMapBroken | Code::PlayerDamaged => "--from BACKUP".into(),
        _ => options(finding, input).filter(|options| !options.is_empty())?,
    };
    Some(format!("add {options}"))
}

/// A name for the patch that is outside every input.
pub fn patch_folder(input: &Input) -> PathBuf {
    let candidates = std::iter::successors(Some(PathBuf::from("patch")), |path| {
        Some(Path::new("..").join(path))
    });
    let mut outside =
        candidates.take(8).filter(|path| !input.folders().any(|folder| is_inside(path, folder)));
    outside.next().unwrap_or("patch".into())
}

/// The path that leads to a place: the only one given, or else its world's folder, or else its file.
fn subject<'a>(input: &'a Input, place: &'a Place) -> Option<&'a Path> {
    if let [only] = input.paths() {
        return Some(only);
    }
    let dimension =
        input.dimensions().iter().find(|d| Some(d.name()) == place.dimension.as_deref());
    let file = place.file.as_deref().map(Path::new);
    let holds_file =
        |world: &&World| file.is_some_and(|file| file.starts_with(world.folder.path()));
    let world = dimension.and_then(Dimension::world).or_else(|| input.worlds().find(holds_file));
    world.map(|world| world.folder.path()).or(file)
}

/// `None` if `repair` has no mend for it. Removals cover the listed places of the first dimension.
fn options(finding: &Finding, input: &Input) -> Option<String> {
    let first = finding.places.first()?;
    let request = match (finding.code.harm()?.mend, &first.request) {
        (Mend::None, _) => return None,
        (Mend::FromBackup, _) => return Some("--from BACKUP".into()),
        (Mend::ByPlace, Some(request)) => request,
        (Mend::ByPlace, None) if finding.code == Code::ItemOversized => return None,
        _ if finding.code == Code::ChunkDamaged && first.dimension.is_none() => return None,
        (Mend::Automatic | Mend::ByPlace, _) => return Some(String::new()),
    };
    let mut words = match request {
        Request::RemoveBlock(_) => Vec::new(),
        Request::RemoveEntities { id, .. } => {
            vec![format!("--remove-entities {}", quoted(&glob::Pattern::escape(id)))]
        }
        Request::ClearTicks(_) => vec!["--clear-ticks".into()],
        _ => return None,
    };
    let mut chunks = BTreeSet::new();
    for place in finding.places.iter().filter(|place| place.dimension == first.dimension) {
        match (request, &place.request) {
            (Request::RemoveBlock(_), Some(Request::RemoveBlock(BlockPos { x, y, z }))) => {
                words.push(format!("--remove-block {x},{y},{z}"));
            }
            (
                Request::RemoveEntities { id, .. },
                Some(Request::RemoveEntities { id: own, chunk }),
            ) if id == own => {
                chunks.insert(chunk);
            }
            (Request::ClearTicks(_), Some(Request::ClearTicks(chunk))) => {
                chunks.insert(chunk);
            }
            _ => {}
        }
    }
    words.extend(chunks.iter().map(|pos| format!("--chunk {pos}")));
    let removal = words.join(" ");
    let name = first.dimension.as_deref()?;
    // With several paths, a name has its world's before it, and the command names that world.
    let name = if input.paths().len() > 1 { name.rsplit('/').next()? } else { name };
    Some(if name == "overworld" { removal } else { format!("--dim {} {removal}", quoted(name)) })
}
