//! A chunk that reads well here, and that the 1.7.10 game cannot load.

use crate::chunk::{Plane, Section};
use crate::finding::{Code, Effect, Finding};
use crate::region::Record;
use crate::support::words::excerpt;
use crate::world::{Dimension, LevelDat, Parsed, Visit};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Unloadable {
    #[error("it has no HeightMap")]
    NoHeightMap,
    #[error("section {0} has no {tag}", tag = .1.tag())]
    NoPlane(u8, Plane),
    #[error("the string is {0}")]
    RejectedString(String),
    /// Its tags are sound.
    #[error("its compression is {0}")]
    Compression(&'static str),
}

/// The first thing that is wrong with its tags, or else with how it is stored.
pub(crate) fn unloadable(
    parsed: &Parsed,
    record: &Record,
    dimension: &Dimension,
) -> Option<Unloadable> {
    let missing = |(y, section)| Some(Unloadable::NoPlane(y, missing_plane(section, dimension)?));
    if let Some(bytes) = parsed.rejected_string {
        let start = &bytes[..bytes.len().min(200)];
        Some(Unloadable::RejectedString(excerpt(&format!("\"{}\"", start.escape_ascii()))))
    } else if parsed.chunk.heights.is_none() {
        Some(Unloadable::NoHeightMap)
    } else if parsed.incomplete.is_some()
        && let Some(missing) = parsed.chunk.sections().find_map(missing)
    {
        Some(missing)
    } else if !record.is_known_to_the_game() {
        Some(Unloadable::Compression(record.storage()))
    } else {
        None
    }
}

fn missing_plane(section: &Section, dimension: &Dimension) -> Option<Plane> {
    section.missing_plane().filter(|&plane| plane != Plane::SkyLight || dimension.sky().has_sky)
}

pub(super) fn check(visit: &Visit, _: &LevelDat, findings: &mut Vec<Finding>) {
    let Some(cause) = unloadable(visit.parsed, &visit.record, visit.dimension) else { return };
    let finding = |message| Finding::new(Code::ChunkUnloadable, message);
    let finding = match cause {
        Unloadable::NoHeightMap | Unloadable::NoPlane(..) => {
            finding("A chunk lacks an array that the game needs. The server crashes when it first uses it.")
                .in_view(Effect::Crash)
        }
        Unloadable::RejectedString(_) => finding(
            "A chunk has a string that Java cannot read, as some editors write for emoji. The server \
             crashes as it loads it, or saves new terrain over it.",
        )
        .in_view(Effect::CrashOrLostWork),
        Unloadable::Compression(_) => finding(
            "A chunk is stored in a way that 1.7.10 does not know. The game takes it for missing, and \
             saves new terrain over it.",
        )
        .with_effect(Effect::LostWork),
    };
    findings.push(finding.at(visit.place().with_detail(cause)));
}
