//! The order of a diagnosis, and the one sentence that it comes to.

use std::cmp::Reverse;

use super::files::FileCounts;
use super::{Diagnosis, Focus};
use crate::finding::{Code, Effect, Finding, Level, Place};
use crate::jobs::backups::overworld_name;
use crate::support::words::{count, list};
use crate::world::{Dimension, DimensionKind, Input, World};

/// What was not checked comes first, then the answer to a crash report, then the rest by what will
/// happen, and notes last.
pub(crate) fn order(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| {
        let group = match (finding.code, finding.level, finding.effect) {
            (Code::NotChecked, ..) => 0,
            (Code::CrashCause, ..) => 1,
            (_, Level::Error | Level::Warning, Some(_)) => 2,
            (_, Level::Error | Level::Warning, None) => 3,
            (_, Level::Note, _) => 4,
        };
        (group, finding.effect, Reverse(finding.level), finding.code as usize)
    });
}

/// The worst thing that will happen, and where. `findings` are those that count, in order.
pub(crate) fn verdict(diagnosis: &Diagnosis, findings: &[Finding]) -> String {
    let Some(worst) = findings.first().filter(|finding| finding.level > Level::Note) else {
        return without_harm(diagnosis, findings);
    };
    let place = worst.places.first().map(|it| Place { detail: None, ..it.clone() }.to_string());
    let place = match place {
        Some(place) if !place.is_empty() => format!(" ({place})"),
        _ => String::new(),
    };
    if worst.code == Code::NotChecked {
        let what = if worst.count == 1 { "a file or folder" } else { "files or folders" };
        return format!("Not checked, so there is no verdict: {what} cannot be opened{place}.");
    }
    if worst.code == Code::BackupUnused {
        return match worst.effect {
            Some(_) => format!("{}: a backup has a world that is gone{place}.", consequence(worst)),
            None if diagnosis.backups == 0 => {
                format!("There is no verdict on losses: no backup is of this world{place}.")
            }
            None => format!("A backup was not used{place}."),
        };
    }
    if let Some(place) = &diagnosis.fatal_spawn_chunk
        && worst.effect == Some(Effect::Crash)
        && !matches!(worst.code, Code::CrashCause | Code::ChunkUnsupported)
    {
        return format!(
            "The server will crash as it starts, on one of its spawn chunks ({place})."
        );
    }
    let phrase = worst.code.harm().map_or(worst.code.name(), |harm| harm.phrase);
    format!("{}: {phrase}{place}.", consequence(worst))
}

fn consequence(finding: &Finding) -> &'static str {
    // It may be a healthy world of a later version, which nobody means to load in 1.7.10.
    if finding.code == Code::ChunkUnsupported {
        return "This is no world that 1.7.10 can load";
    }
    // For a whole file or folder that cannot be read, what the game does is not known.
    if finding.code == Code::ChunkDamaged && finding.places.iter().all(|at| at.chunk.is_none()) {
        return "Part of the world may be missing";
    }
    if matches!(
        finding.code,
        Code::ChunksLost | Code::PlayerLost | Code::LevelReset | Code::BackupUnused
    ) {
        let is_certain = finding.level == Level::Error;
        return if is_certain { "Work has been lost" } else { "Work may have been lost" };
    }
    let (certain, uncertain) = match finding.effect {
        Some(Effect::NoStart) => ("The server will not start", "The server may not start"),
        Some(Effect::Crash) => ("The server will crash", "The server may crash"),
        Some(Effect::LostWork) => ("Work will be lost", "Work may be lost"),
        Some(Effect::Unplayable) => ("Play will be broken", "Play may be broken"),
        Some(Effect::Kick) => ("A player will be kicked", "Players may be kicked"),
        Some(Effect::Lag) => ("The server will lag", "The server may lag"),
        None if finding.level == Level::Error => return "The world has an error",
        None => return "The server will run, with a flaw",
    };
    if finding.code.harm().is_none_or(|harm| harm.is_certain) { certain } else { uncertain }
}

/// The all-clear, unless no chunk was read. Either way it says what was left out.
fn without_harm(diagnosis: &Diagnosis, findings: &[Finding]) -> String {
    let mut sentence = if diagnosis.chunks == 0 {
        "No chunk was found, so there is no verdict".to_owned()
    } else {
        format!(
            "Nothing was found that stops the server, crashes it, kicks or loses work, in {}",
            checked(diagnosis)
        )
    };
    if findings.iter().any(|finding| finding.code == Code::CrashUnexplained) {
        sentence += ", and the crash report points at nothing in this world";
    }
    let has_note = |code| findings.iter().any(|finding| finding.code == code);
    if has_note(Code::ChunksUnlisted) {
        sentence += ", though region files hold chunks that they no longer list";
    } else if has_note(Code::ChunksLost) {
        sentence += ", though chunks that nobody had visited are gone";
    }
    if has_note(Code::FilesGone) {
        sentence += ", and a backup has data files that are gone";
    }
    let mut silenced = Vec::new();
    for finding in diagnosis.findings.iter().filter(|finding| finding.level > Level::Note) {
        if !silenced.contains(&finding.code) {
            silenced.push(finding.code);
        }
    }
    if !silenced.is_empty() {
        sentence += &format!(", apart from what was silenced ({})", list(silenced));
    }
    if !diagnosis.not_checked.is_empty() {
        sentence += &format!("; not checked: {}", diagnosis.not_checked.join("; "));
    }
    sentence + "."
}

fn checked(diagnosis: &Diagnosis) -> String {
    let mut parts = Vec::new();
    match diagnosis.levels {
        0 => {}
        1 => parts.push("level.dat".into()),
        levels => parts.push(format!("{levels} level.dat files")),
    }
    parts.push(count(diagnosis.chunks, "chunk"));
    parts.push(count(diagnosis.players, "player"));
    if diagnosis.other_files > 0 {
        parts.push(count(diagnosis.other_files, "other file"));
    }
    let last = parts.pop().unwrap_or_default();
    let mut checked = format!("{} and {last}", list(parts));
    if diagnosis.backups > 0 {
        checked += &format!(", compared with {}", count(diagnosis.backups, "backup"));
    }
    checked
}

/// What a reader of the verdict would otherwise take to have been checked.
pub(super) fn left_out(
    diagnosis: &Diagnosis,
    input: &Input,
    focus: Focus,
    files: FileCounts,
) -> Vec<String> {
    let mut parts = Vec::new();
    if focus.player.is_some() {
        parts.push("level.dat, and all that this player does not meet on login".into());
    } else {
        let without_level = input.worlds().count().max(1).saturating_sub(diagnosis.levels);
        if without_level > 0 && diagnosis.levels == 0 {
            parts.push("the id map, as there is no level.dat".into());
        } else if without_level > 0 {
            parts.push(format!(
                "the id map of {} without a level.dat",
                count(without_level, "world")
            ));
        }
        if !input.is_whole {
            parts.push("the rest of the world, as only a part of it was given".into());
        } else if diagnosis.chunks > 0 {
            let lacking = input.worlds().filter(|world| lacks_its_overworld(world, input));
            parts.extend(
                lacking
                    .map(|it| format!("the overworld of {}, as it has no region file", it.name())),
            );
        }
    }
    let elsewhere = diagnosis.whereabouts.iter().filter(|at| at.dimension.is_none()).count();
    if elsewhere > 0 && (input.is_whole || focus.player.is_some()) {
        let players = count(elsewhere, "player");
        parts.push(format!("the chunks around {players} in a dimension whose folder is not known"));
    }
    if diagnosis.findings.iter().any(|finding| finding.code == Code::FilesSkipped) {
        parts.push("the files that were left alone".into());
    }
    if files.too_large > 0 {
        parts.push(format!("{} past the limit on size", count(files.too_large, "other file")));
    }
    let without_backup = input.worlds().filter(|world| focus.backups_of(Some(world)).is_empty());
    let mut without_backup = Vec::from_iter(without_backup.map(World::name));
    without_backup.extend(diagnosis.losses.dimensions_in_no_backup.iter().cloned());
    if diagnosis.backups == 0 {
        parts.push("what the world has lost, as only a backup shows that".into());
    } else if !without_backup.is_empty() {
        parts.push(format!("what {} lost, as no backup has it", list(without_backup)));
    }
    if diagnosis.losses.regions_unreadable_in_backups > 0 {
        let files = count(diagnosis.losses.regions_unreadable_in_backups, "region file");
        parts.push(format!("what {files} lost, as the backups have no copy that can be read"));
    }
    parts
}

/// The game saves its spawn chunks as it makes a world. Only Bukkit has worlds without them.
fn lacks_its_overworld(world: &World, input: &Input) -> bool {
    let is_overworld = |it: &Dimension| it.kind == DimensionKind::Overworld && !it.files.is_empty();
    let name = world.name();
    !world.level_file().is_missing()
        && overworld_name(&name) == name
        && !input.dimensions_of(Some(world)).any(is_overworld)
}
