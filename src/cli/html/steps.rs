//! The commands that `doctor`'s page shows above its findings, besides those of the findings.

use std::path::Path;

use serde::Serialize;

use crate::cli::repair_command::BACKUP;
use crate::cli::shell::quoted_path;
use crate::finding::{Code, Finding, Mend};
use crate::world::Input;

/// `data.js` has the same fields.
#[derive(Serialize)]
pub struct Steps {
    /// Whether a command has the word that stands for the path of a backup.
    needs_backup: bool,
    /// A command for each path that has damage which can be given up in place of that.
    without_backup: Vec<String>,
    /// Whether a world is in a zip, which cannot be changed in place.
    is_zipped: bool,
    check_again: String,
}

impl Steps {
    /// Returns `None` if no finding has a command.
    pub fn new(findings: &[Finding], input: &Input) -> Option<Self> {
        let mendable = Vec::from_iter(findings.iter().filter(|finding| finding.command.is_some()));
        if mendable.is_empty() {
            return None;
        }
        let paths = Vec::from_iter(input.paths().iter().map(|path| quoted_path(path)));
        let mut without_backup = Vec::new();
        for (path, word) in input.paths().iter().zip(&paths) {
            let here =
                || mendable.iter().filter(|finding| paths.len() == 1 || is_in(finding, path));
            if here().any(|found| needs_backup(found) && can_be_given_up(found)) {
                // A misplaced chunk would be dropped too, though moving it loses less.
                let has_misplaced = here().any(|finding| finding.code == Code::ChunkMisplaced);
                let relocate = if has_misplaced { " --relocate" } else { "" };
                without_backup
                    .push(format!("chunkpkt repair {word}{relocate} --salvage --drop-lost"));
            }
        }
        Some(Self {
            needs_backup: mendable.iter().any(|finding| needs_backup(finding)),
            without_backup,
            is_zipped: input.dimensions().iter().any(|one| one.folder.zip_file().is_some()),
            check_again: format!("chunkpkt doctor {}", paths.join(" ")),
        })
    }
}

fn needs_backup(finding: &Finding) -> bool {
    finding.command.iter().any(|command| command.split(' ').any(|word| word == BACKUP))
}

/// The game makes new terrain and new ids, but no `level.dat` or player that would be of use.
fn can_be_given_up(finding: &Finding) -> bool {
    matches!(finding.code.mend(), Mend::Chunk | Mend::IdMap)
}

fn is_in(finding: &Finding, path: &Path) -> bool {
    let mut files = finding.places.iter().filter_map(|place| place.file.as_deref());
    files.any(|file| Path::new(file).starts_with(path))
}
