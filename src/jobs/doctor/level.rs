//! `level.dat` and its id map: whether the server starts, and with which ids.

use std::collections::{BTreeMap, BTreeSet};

use crate::finding::{Code, Effect, Finding, Place, Request};
use crate::jobs::backups::{Backup, agreeing_id_maps, holds_no_save};
use crate::jobs::renamed::Id;
use crate::store::StorePath;
use crate::support::words::excerpt;
use crate::world::{
    Conflict, IdKind, LevelDat, LevelFile, LevelState, Shift, World, read_level, starts_as_gzip,
};

/// `level` is the world's own as the cache has it, which spares reading a sound one again.
pub(super) fn check(world: &World, level: &LevelDat, backups: &[Backup]) -> Vec<Finding> {
    check_or_fail_to_open(world, level, backups).unwrap_or_else(|not_checked| vec![*not_checked])
}

fn check_or_fail_to_open(
    world: &World,
    level: &LevelDat,
    backups: &[Backup],
) -> Result<Vec<Finding>, Box<Finding>> {
    let file = world.level_file();
    let state = if level.has_data && starts_as_gzip(&file) {
        LevelState::of(level)
    } else {
        LevelFile::read(&file)?.state
    };
    let old = LevelFile::read(&world.old_level_file())?;
    let place = |detail: &str| Place::in_file(file.path()).with_detail(detail);
    let mut findings = Vec::new();
    match state {
        LevelState::Sound => {}
        LevelState::Missing if !has_been_played(world) && !was_emptied(world, backups) => {
            return Ok(findings);
        }
        LevelState::Missing => return Ok(vec![damaged(&old.state).at(place("it is missing"))]),
        LevelState::Unreadable(cause) => return Ok(vec![damaged(&old.state).at(place(&cause))]),
        LevelState::BrokenIds(conflicts) => {
            let finding = broken_ids(world, level, backups);
            for conflict in &conflicts {
                findings.push(finding.clone().at(place(&describe(conflict))));
            }
        }
    }
    let mut shifts = shifted(world, level, (&old.level, &world.old_level_file()), true);
    // A reset changes the ids too, and has a finding of its own.
    if shifts.is_empty()
        && !backups.iter().any(|backup| backup.is_before_reset)
        && let Some(backup) = backups.iter().find(|it| it.is_verified && it.save.has_id_map)
        && let Some(theirs) = backup.world()
    {
        let file =
            if theirs.level().has_data { theirs.level_file() } else { theirs.old_level_file() };
        shifts = shifted(world, level, (&backup.level(), &file), false);
    }
    findings.extend(shifts);
    Ok(findings)
}

/// Whether every file of the world is gone, its `level.dat` with them.
fn was_emptied(world: &World, backups: &[Backup]) -> bool {
    holds_no_save(&world.folder) && backups.iter().any(|backup| backup.level().has_data)
}

/// A finding for each name that has another id than in an earlier `level.dat`, which is either the
/// world's own `level.dat_old` or a backup's.
fn shifted(
    world: &World,
    level: &LevelDat,
    (earlier, file): (&LevelDat, &StorePath),
    is_own: bool,
) -> Vec<Finding> {
    let (source, advice) = if is_own {
        ("level.dat_old".into(), " The next save overwrites level.dat_old, so copy that file now.")
    } else {
        (file.to_string(), "")
    };
    let message = format!(
        "Blocks or items have other ids in level.dat than in {source}, and Forge never changes an \
         id by itself. What is stored under the earlier ids will load as something else, unless \
         the world was converted on purpose.{advice}"
    );
    let finding = |Shift { kind, name, id, earlier_id }| {
        let detail = format!("the {kind} {} had id {earlier_id}, and has {id}", excerpt(&name));
        let place = Place::in_file(world.level_file().path()).with_detail(detail);
        Finding::new(Code::IdMapShifted, &message)
            .at(place.mended_by(Request::IdsFrom(file.path().into())))
    };
    level.ids.shifted_since(&earlier.ids).into_iter().map(finding).collect()
}

/// Moves to `names` those of the `unknown` ids that `world` lacks and once had, going by its
/// `level.dat_old` and then its backups.
pub(super) fn find_former_names(
    (world, backups): (&World, &[Backup]),
    unknown: &mut BTreeSet<Id>,
    names: &mut BTreeMap<Id, String>,
) {
    let own =
        std::iter::once_with(|| read_level(&world.old_level_file()).map(Into::into)).flatten();
    let mut earlier_levels = own.chain(backups.iter().map(Backup::level));
    while !unknown.is_empty()
        && let Some(earlier) = earlier_levels.next()
    {
        let level = world.level();
        for kind in [IdKind::Block, IdKind::Item] {
            for (id, name) in earlier.ids.iter(kind) {
                if unknown.contains(&(kind, id)) && level.ids.all_ids().all(|own| own != id) {
                    unknown.remove(&(kind, id));
                    names.insert((kind, id), name.into());
                }
            }
        }
    }
}

/// Without any of these, it is only some region files that were copied out of a world.
fn has_been_played(world: &World) -> bool {
    let signs = ["level.dat_old", "playerdata", "session.lock"];
    signs.iter().any(|name| !world.folder.join(name).is_missing())
}

fn damaged(old: &LevelState) -> Finding {
    let finding =
        |rest| Finding::new(Code::LevelDamaged, format!("level.dat cannot be read. {rest}"));
    match old {
        LevelState::Sound => finding(
            "The game goes on from level.dat_old, which is sound, without asking. The time, the \
             game rules and a single player's inventory go back to that save.",
        ),
        LevelState::BrokenIds(_) => finding(
            "The game goes on from level.dat_old, whose id map is broken, and Forge then refuses \
             to start. Take level.dat from a backup.",
        )
        .with_effect(Effect::NoStart),
        LevelState::Missing | LevelState::Unreadable(_) => finding(
            "There is no sound level.dat_old either, so the game begins with a new seed and new \
             ids, which can turn modded blocks into others. Take level.dat from a backup before \
             the server starts.",
        ),
    }
}

fn broken_ids(world: &World, level: &LevelDat, backups: &[Backup]) -> Finding {
    let mut copies = agreeing_id_maps(&level.ids, world, backups);
    let way_out = match copies.find(|(_, copy)| copy.ids.conflicts().is_empty()) {
        Some((file, _)) => {
            let inner = file.path().strip_prefix(world.folder.path()).unwrap_or(file.path());
            format!("There is a sound map in {}.", excerpt(&inner.to_string_lossy()))
        }
        None if !backups.is_empty() => {
            "Neither the world nor a backup has a sound map that fits it.".into()
        }
        None => "The world has no sound map that fits it; a backup may have one.".into(),
    };
    let message = format!(
        "The id map has ids that Forge cannot give out. With those blocks or items installed, it \
         stops with \"this save is NOT loadable\". {way_out}"
    );
    Finding::new(Code::IdMapBroken, message)
}

fn describe(Conflict { kind, id, name, taken_by }: &Conflict) -> String {
    let name = excerpt(name);
    match taken_by {
        Some(other) => format!("the {kind}s {} and {name} both have id {id}", excerpt(other)),
        None if *id < 0 => format!("the {kind} {name} has id {id}"),
        None => format!("the {kind} {name} has id {id}, which level.dat also lists as blocked"),
    }
}
