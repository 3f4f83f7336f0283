//! Putting another `level.dat` in place.

use super::patch::Patch;
use crate::chunk::ChunkPos;
use crate::jobs::repair::action::{Action, Change};
use crate::jobs::repair::error::RepairError;
use crate::jobs::repair::holdings::LostContents;
use crate::jobs::repair::survey::level::LevelSource;
use crate::nbt::kind;
use crate::world::World;

/// `saved_since_reset` is set if the game had made a new `level.dat`.
pub fn replace_level(
    world: &World,
    source: LevelSource,
    saved_since_reset: Option<Vec<(String, ChunkPos)>>,
    patch: &mut Patch,
) -> Result<(), RepairError> {
    let file = world.level_file();
    match source {
        LevelSource::OwnData(nbt, fixes) => {
            let action = Action::on_file(Change::MendLevel(fixes), LostContents::NOTHING);
            patch.put_nbt(&file, &nbt, vec![action])
        }
        LevelSource::Copy(copy, mut replacement) => {
            let was_reset = saved_since_reset.is_some();
            replacement.saved_since_reset = saved_since_reset;
            patch.copy(&file, &copy, Change::ReplaceLevel(replacement))?;
            // The game falls back on level.dat_old, which must not bring the new seed and ids back.
            let old_file = world.old_level_file();
            if was_reset && old_file.is_file() && old_file.path() != copy.path() {
                patch.copy(&old_file, &copy, Change::ReplaceOldLevel)?;
            }
            Ok(())
        }
    }
}

/// Moves `Time` up to `last_save`, the newest chunk's. An earlier time would look like a reset.
pub fn advance_time(world: &World, last_save: i64, patch: &mut Patch) -> Result<(), RepairError> {
    let edited = patch.edit_nbt(&world.level_file(), |splice, root, _| {
        let data = root.compound("Data")?;
        let by_ticks = last_save.saturating_sub(data.integer("Time").unwrap_or(0));
        if by_ticks <= 0 {
            return None;
        }
        splice.set(data, "Time", kind::LONG, &last_save.to_be_bytes());
        Some(vec![Action::on_file(Change::AdvanceTime { by_ticks }, LostContents::NOTHING)])
    });
    edited.map(drop)
}
