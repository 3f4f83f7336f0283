//! The order of a diagnosis, and the one sentence that it comes to.

use std::cmp::Reverse;

use super::Diagnosis;
use crate::finding::{Code, Effect, Finding, Level, Place};
use crate::support::words::count;

/// By what will happen, and notes last.
pub(crate) fn order(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| {
        let is_note = finding.level == Level::Note;
        (
            is_note,
            finding.effect.is_none(),
            finding.effect,
            Reverse(finding.level),
            finding.code as u8,
        )
    });
}

/// The worst thing that will happen, and where. `findings` are those that count, in order.
pub(crate) fn verdict(diagnosis: &Diagnosis, findings: &[Finding]) -> String {
    let Some(worst) = findings.first().filter(|finding| finding.level > Level::Note) else {
        return format!(
            "Nothing was found that stops the server, crashes it, kicks or loses work, in {}.",
            checked(diagnosis)
        );
    };
    if let Some(place) = &diagnosis.fatal_spawn_chunk
        && worst.effect == Some(Effect::Crash)
    {
        return format!(
            "The server will crash as it starts, on one of its spawn chunks ({place})."
        );
    }
    let result = match (worst.code, worst.effect) {
        (Code::ChunkUnsupported, _) => "This is no world that 1.7.10 can load",
        (Code::ChunkDamaged, _) if worst.places.iter().all(|place| place.chunk.is_none()) => {
            match worst.places.iter().any(|place| place.dimension.is_some()) {
                true => "Part of the world is missing",
                false => "Part of the world may be missing",
            }
        }
        (Code::TileEntityOversized | Code::PlayerAtRisk, Some(Effect::Kick)) => {
            "Players may be kicked"
        }
        (Code::ChunkOversized, _) => "Work may be lost",
        (_, Some(Effect::NoStart)) => "The server will not start",
        (_, Some(Effect::Crash)) => "The server will crash",
        (_, Some(Effect::CrashOrLostWork)) => "The server will crash or lose a chunk",
        (_, Some(Effect::LostWork)) => "Work will be lost",
        (_, Some(Effect::Kick)) => "A player will be kicked",
        (_, Some(Effect::Lag)) => "The server may lag",
        (_, None) => "The server will run, with a flaw",
    };
    let place = worst.places.first().map(|place| Place { detail: None, ..place.clone() });
    format!(
        "{result}: {}{}.",
        worst.code.harm().map_or(worst.code.name(), |harm| harm.phrase),
        place.map_or(String::new(), |place| format!(" ({place})"))
    )
}

fn checked(diagnosis: &Diagnosis) -> String {
    let things =
        format!("{} and {}", count(diagnosis.chunks, "chunk"), count(diagnosis.players, "player"));
    match diagnosis.levels {
        0 => things,
        1 => format!("level.dat, {things}"),
        levels => format!("{levels} level.dat files, {things}"),
    }
}
