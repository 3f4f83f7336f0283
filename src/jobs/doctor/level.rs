//! `level.dat` and its id map: whether the server starts, and with which ids.

use crate::finding::{Code, Effect, Finding, Place, Request};
use crate::jobs::backups::agreeing_id_maps;
use crate::support::words::excerpt;
use crate::world::{Conflict, LevelDat, LevelFile, LevelState, Shift, World, starts_as_gzip};

/// `level` is the world's own as the cache has it, which spares reading a sound one again.
pub(super) fn check(world: &World, level: &LevelDat) -> Vec<Finding> {
    check_or_fail_to_open(world, level).unwrap_or_else(|not_checked| vec![*not_checked])
}

fn check_or_fail_to_open(world: &World, level: &LevelDat) -> Result<Vec<Finding>, Box<Finding>> {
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
        LevelState::Missing if !has_been_played(world) => return Ok(findings),
        LevelState::Missing => return Ok(vec![damaged(&old.state).at(place("it is missing"))]),
        LevelState::Unreadable(cause) => return Ok(vec![damaged(&old.state).at(place(&cause))]),
        LevelState::BrokenIds(conflicts) => {
            let finding = broken_ids(world, level);
            for conflict in &conflicts {
                findings.push(finding.clone().at(place(&describe(conflict))));
            }
        }
    }
    for Shift { kind, name, id, earlier_id } in level.ids.shifted_since(&old.level.ids) {
        let message = "Blocks or items have other ids in level.dat than in level.dat_old, and \
                       Forge never changes an id by itself. What is stored under the earlier ids \
                       will load as something else, unless the world was converted on purpose. \
                       The next save overwrites level.dat_old, so copy that file now.";
        let detail = format!("the {kind} {} had id {earlier_id}, and has {id}", excerpt(&name));
        let request = Request::IdsFrom(world.old_level_file().path().into());
        findings
            .push(Finding::new(Code::IdMapShifted, message).at(place(&detail).mended_by(request)));
    }
    Ok(findings)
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

fn broken_ids(world: &World, level: &LevelDat) -> Finding {
    let mut copies = agreeing_id_maps(&level.ids, world, &[]);
    let way_out = match copies.find(|(_, copy)| copy.ids.conflicts().is_empty()) {
        Some((file, _)) => {
            let inner = file.path().strip_prefix(world.folder.path()).unwrap_or(file.path());
            format!("There is a sound map in {}.", excerpt(&inner.to_string_lossy()))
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
