//! A walk over everything below a path, to report the region files that discovery did not take and
//! whatever cannot be read.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::files::{is_region_folder, looks_like_region, region_folder, region_pos, set_aside};
use crate::finding::{Code, Finding, Place};
use crate::region::{ChunkError, Damage};
use crate::store::{Node, StorePath};
use crate::support::words::count;

/// Region files of one folder that were left alone.
#[derive(Debug)]
pub(super) struct Skipped {
    pub folder: PathBuf,
    files: usize,
    first: String,
    reason: &'static str,
}

impl Skipped {
    pub fn place(&self) -> Place {
        let what = match self.files {
            1 => self.first.clone(),
            files => format!("{}, from {} on", count(files, "region file"), self.first),
        };
        Place::in_file(&self.folder).with_detail(format_args!("{what}: {}", self.reason))
    }

    pub fn finding(&self) -> Finding {
        let message = "Region files were left alone, because the game does not read them as part \
                       of a world here. To read some, give their folder or the file itself as the \
                       path.";
        Finding::new(Code::FilesSkipped, message).at(self.place())
    }
}

#[derive(Default)]
pub(super) struct Sweep {
    pub skipped: Vec<Skipped>,
    /// What cannot be read, or is in a format that has no region files.
    pub errors: Vec<ChunkError>,
    /// The first zip that was passed, which may be what the user meant.
    pub zip: Option<PathBuf>,
    /// Each folder is swept once, however many links lead to it.
    visited: FxHashSet<PathBuf>,
}

impl Sweep {
    /// `is_taken` says whether a file of a folder will be read.
    pub fn add(&mut self, top: &StorePath, is_taken: impl Fn(&Path, &str) -> bool) {
        // A link to a folder above the path would bring in everything beside it.
        self.visited.extend(top.resolved().ancestors().skip(1).map(PathBuf::from));
        self.visited.remove(&top.resolved());
        let mut waiting = vec![(top.clone(), None)];
        while let Some((folder, aside)) = waiting.pop() {
            let resolved = folder.resolved();
            if !self.visited.insert(resolved.clone()) {
                continue;
            }
            let subfolders = self.visit(&folder, aside, |name| is_taken(&resolved, name));
            for child in subfolders.into_iter().rev() {
                let aside = aside.or(set_aside(&child.name()));
                waiting.push((child, aside));
            }
        }
    }

    /// Returns the folders in `folder`. `aside` is why it is left alone, if it is.
    fn visit(
        &mut self,
        folder: &StorePath,
        aside: Option<&'static str>,
        is_taken: impl Fn(&str) -> bool,
    ) -> Vec<StorePath> {
        let mut fail = |at: &StorePath, damage: Damage| {
            if aside.is_none() {
                self.errors.push(ChunkError::of_file(at.path(), damage));
            }
        };
        let children = folder.children().unwrap_or_else(|error| {
            fail(folder, error.into());
            Vec::new()
        });
        if folder.name() == "region3d" && !children.is_empty() {
            fail(folder, Damage::foreign("Cubic Chunks"));
        }
        let (mut subfolders, mut left, mut has_taken) = (Vec::new(), Vec::new(), false);
        for child in children {
            let name = child.location.name();
            let is_region = looks_like_region(&name);
            if is_region && is_taken(&name) {
                has_taken = true;
                continue;
            }
            if self.zip.is_none() && name.to_lowercase().ends_with(".zip") {
                self.zip = Some(child.location.path().to_owned());
            }
            if !child.is_plain_file {
                match child.location.node() {
                    Ok(Node::Folder) => subfolders.push(child.location),
                    Ok(_) if is_region => left.push(name),
                    Err(error) if set_aside(&name).is_none() => fail(&child.location, error.into()),
                    _ => {}
                }
            } else if is_region {
                left.push(name);
            }
        }
        if let Some(first) = left.first() {
            self.skipped.push(Skipped {
                folder: folder.path().to_owned(),
                files: left.len(),
                first: first.clone(),
                reason: aside.unwrap_or_else(|| reason(folder, first, has_taken)),
            });
        }
        subfolders
    }
}

fn reason(folder: &StorePath, name: &str, has_taken: bool) -> &'static str {
    if has_taken || (is_region_folder(folder) && region_pos(name).is_none()) {
        "not named as the game names its regions"
    } else if is_region_folder(folder) {
        "nested in a dimension, or too deep below the path"
    } else if region_folder(folder).is_some() {
        "beside a region folder, not in it"
    } else {
        "not in a region folder"
    }
}
