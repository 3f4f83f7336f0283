//! Which of a world's other files are damaged, given what its backups hold.

use std::convert::Infallible;
use std::io;

use super::Backup;
use crate::store::{Node, StorePath};
use crate::support::Workers;
use crate::world::{FileDamage, World, file_damage, is_gzip_or_json};

/// A zip's member is held in memory to be read, so larger ones are left out.
const MAX_ZIPPED_FILE_BYTES: u64 = 32 << 20;

/// What was found in [`World::other_files`].
#[derive(Debug, Default)]
pub(crate) struct FileChecks {
    pub checked: u64,
    /// Those that are too large to check.
    pub too_large: u64,
    /// In the order of their paths.
    pub damaged: Vec<(StorePath, FileDamage)>,
    pub unreadable: Vec<(StorePath, io::Error)>,
}

/// Many mods leave a file empty on purpose, so an empty one counts as damaged only if a backup has
/// it as gzip or JSON.
pub(crate) fn check_files(world: &World, backups: &[Backup], workers: &Workers) -> FileChecks {
    let mut checks = FileChecks::default();
    let mut empty = Vec::new();
    let Ok(()) = workers.map(
        &world.other_files(),
        || damage_within_limit,
        |file, outcome| {
            checks.checked += u64::from(outcome.is_ok());
            match outcome {
                Ok(Some(damage)) => checks.damaged.push((file.clone(), damage)),
                Ok(None) if !backups.is_empty() && is_empty(file) => empty.push(file.clone()),
                Ok(None) => {}
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => checks.too_large += 1,
                // A running server has replaced it since the folder was listed.
                Err(_) if file.is_missing() => {}
                Err(error) => checks.unreadable.push((file.clone(), error)),
            }
            Ok::<_, Infallible>(())
        },
    );
    for backup in backups {
        let was_filled = |file: &mut StorePath| {
            backup.sound_copy(world, file).is_some_and(|copy| is_gzip_or_json(&copy))
        };
        let emptied = empty.extract_if(.., was_filled);
        checks.damaged.extend(emptied.map(|file| (file, FileDamage::Emptied)));
    }
    checks.damaged.sort_by(|(a, _), (b, _)| a.path().cmp(b.path()));
    checks
}

fn damage_within_limit(file: &StorePath) -> io::Result<Option<FileDamage>> {
    if file.zip_file().is_some()
        && let Node::File { size_bytes } = file.node()?
        && size_bytes > MAX_ZIPPED_FILE_BYTES
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    file_damage(file)
}

fn is_empty(file: &StorePath) -> bool {
    matches!(file.node(), Ok(Node::File { size_bytes: 0 }))
}

impl Backup {
    /// Its copy of one of the other files of the world `ours`, unless that is empty or damaged.
    pub fn sound_copy(&self, ours: &World, file: &StorePath) -> Option<StorePath> {
        let copy = same_file_in(self.world()?, ours, file)?;
        if !is_empty(&copy) && matches!(file_damage(&copy), Ok(None)) { Some(copy) } else { None }
    }
}

/// Where `file` of the world `ours` lies in a backup of it, if it is there.
fn same_file_in(theirs: &World, ours: &World, file: &StorePath) -> Option<StorePath> {
    let inner = file.path().strip_prefix(ours.folder.path()).ok()?;
    Some(theirs.folder.join(inner)).filter(StorePath::is_file)
}
