//! Data files that a backup has and the world lacks, such as backpacks, quests and maps.

use std::collections::BTreeSet;

use crate::finding::{Code, Finding, Place};
use crate::jobs::backups::Backup;
use crate::world::{World, is_gzip_or_json};

/// Mods delete files of their own too, so these are only notes, and no repair brings them back.
pub(super) fn find(world: &World, backups: &[Backup]) -> Vec<Finding> {
    let message = "A backup has data files that the world lacks. Mods delete some by themselves. \
                   If one was lost, copy it back with the server stopped.";
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for backup in backups {
        for theirs in backup.item_files() {
            let file = world.folder.join(&theirs.name);
            if theirs.lasting_name().is_some_and(|name| seen.insert(name))
                && file.is_missing()
                && is_gzip_or_json(&theirs.file)
            {
                let detail = format_args!("it is in {}", backup.name());
                let place = Place::in_file(file.path()).with_detail(detail);
                findings.push(Finding::new(Code::FilesGone, message).at(place));
            }
        }
    }
    findings
}
