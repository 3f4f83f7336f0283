//! `level.dat` and its id map: whether the server starts.

use crate::finding::{Code, Effect, Finding, Place};
use crate::store::StorePath;
use crate::support::words::excerpt;
use crate::world::{Conflict, LevelDat, World, read_document};

/// What the game makes of a `level.dat`, or of a copy.
#[derive(Debug)]
pub(crate) enum LevelState {
    Missing,
    /// With the cause.
    Unreadable(String),
    BrokenIds(Vec<Conflict>),
    Sound,
}

pub(crate) fn level_state(file: &StorePath) -> LevelState {
    if file.is_missing() {
        return LevelState::Missing;
    }
    match read_document(file, LevelDat::parse) {
        Ok(level) => state_of(&level),
        Err(damage) => LevelState::Unreadable(damage.to_string()),
    }
}

fn state_of(level: &LevelDat) -> LevelState {
    match level.ids.conflicts() {
        _ if level.has_rejected_string => {
            LevelState::Unreadable("it has a string that Java cannot read".into())
        }
        _ if !level.has_data => LevelState::Unreadable("it has no Data tag".into()),
        conflicts if conflicts.is_empty() => LevelState::Sound,
        conflicts => LevelState::BrokenIds(conflicts),
    }
}

/// `level` is what has been read of the world's.
pub(super) fn check(world: &World, level: &LevelDat) -> Vec<Finding> {
    let (file, old) = (world.level_file(), world.old_level_file());
    let place = || Place::in_file(file.path());
    let damaged = |cause: &str| {
        let finding =
            |rest| Finding::new(Code::LevelDamaged, format!("level.dat cannot be read. {rest}"));
        let finding = match level_state(&old) {
            LevelState::Sound => finding(
                "Forge does not start until you confirm that it may use level.dat_old, which is sound.",
            ),
            LevelState::BrokenIds(_) => finding(
                "Forge asks to use level.dat_old, whose id map is broken, and then refuses to start. Take \
                 level.dat from a backup.",
            ),
            LevelState::Missing | LevelState::Unreadable(_) => finding(
                "There is no sound level.dat_old either, so the game would begin with a new seed and new \
                 ids, which can turn modded blocks into others. Take level.dat from a backup before it runs.",
            )
            .with_effect(Effect::LostWork),
        };
        vec![finding.at(place().with_detail(cause))]
    };
    match if level.has_data { state_of(level) } else { level_state(&file) } {
        LevelState::Sound => Vec::new(),
        LevelState::Missing if old.is_missing() => Vec::new(),
        LevelState::Missing => damaged("it is missing"),
        LevelState::Unreadable(cause) => damaged(&cause),
        LevelState::BrokenIds(conflicts) => {
            let way_out = match level_state(&old) {
                LevelState::Sound => "level.dat_old is sound, and can take its place.",
                _ => "There is no sound level.dat_old; take level.dat from a backup.",
            };
            let message = format!(
                "The id map has ids that Forge cannot give out. With those blocks or items installed, it \
                 stops with \"this save is NOT loadable\". {way_out}"
            );
            let finding = |conflict| {
                Finding::new(Code::IdMapBroken, &message)
                    .at(place().with_detail(describe(conflict)))
            };
            conflicts.iter().map(finding).collect()
        }
    }
}

fn describe(Conflict { kind, id, name, taken_by }: &Conflict) -> String {
    match taken_by {
        Some(other) => {
            format!("the {kind}s {} and {} both have id {id}", excerpt(other), excerpt(name))
        }
        None => format!("the {kind} {} has id {id}", excerpt(name)),
    }
}
