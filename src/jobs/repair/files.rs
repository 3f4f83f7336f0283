//! Restoring a world's other files, such as `data/villages.dat` and those of mods.

use super::action::{Action, ActionKind};
use super::backup::{Backups, same_file_in};
use super::patch::Patch;
use super::recover::Fixes;
use super::words::recovery::{fixes_cost, fixes_done};
use super::{RepairError, RepairNotes};
use crate::finding::Place;
use crate::store::sniff::GZIP_SIGNATURE;
use crate::store::{Node, StorePath};
use crate::world::{LevelDat, World, file_damage};

/// Takes each damaged file from the newest backup in which it is sound. Many mods leave a file
/// empty on purpose, so an empty one counts as damaged only if its copy is gzip.
pub(super) fn restore_damaged(
    world: &World,
    level: &LevelDat,
    backups: &Backups,
    patch: &mut Patch,
    noted: &mut RepairNotes,
) -> Result<(), RepairError> {
    let is_empty = |file: &StorePath| matches!(file.node(), Ok(Node::File { size_bytes: 0 }));
    let mut wanted = Vec::new();
    for file in world.other_files() {
        match file_damage(&file) {
            Ok(Some(damage)) => wanted.push((file, damage.to_string(), false)),
            Ok(None) if is_empty(&file) => wanted.push((file, "it is empty".into(), true)),
            _ => {}
        }
    }
    let failure = backups.find_map(|backup, theirs| {
        for (file, why, needs_gzip) in std::mem::take(&mut wanted) {
            let is_sound = |copy: &StorePath| {
                !is_empty(copy)
                    && matches!(file_damage(copy), Ok(None))
                    && (!needs_gzip || is_gzip(copy))
            };
            let copy = same_file_in(theirs, world, &file).filter(is_sound);
            let place = Place::in_file(file.path());
            match copy.filter(|copy| backup.accepts_file((theirs, copy), level, place, noted)) {
                Some(copy) => {
                    let what = format!("Restore it from {}, because {why}.", backup.source.name());
                    let cost = format!(
                        "What changed in it since that backup is lost.{}",
                        backup.caveats(level)
                    );
                    let action = Action::new(ActionKind::RestoreFile, what, cost);
                    if let Err(error) = patch.copy(&file, &copy, action) {
                        return Some(Err(error));
                    }
                }
                None => wanted.push((file, why, needs_gzip)),
            }
        }
        if wanted.is_empty() { Some(Ok(())) } else { None }
    })?;
    failure.unwrap_or(Ok(()))
}

fn is_gzip(file: &StorePath) -> bool {
    let start = file.open().and_then(|contents| contents.read_up_to(0, GZIP_SIGNATURE.len()));
    start.is_ok_and(|start| start == GZIP_SIGNATURE)
}

/// For a `.dat` file that is mended from its own data.
pub(super) fn mend_action(name: &str, fixes: &Fixes) -> Action {
    let what = format!("Mend {name} from its own data: {}.", fixes_done(fixes));
    Action::new(ActionKind::MendFile, what, fixes_cost(fixes))
}
