//! The world's other files, the game's and those of mods.

use std::io;

use crate::finding::{Code, Effect, Finding, Findings, Place};
use crate::jobs::backups::{Backup, check_files};
use crate::region::ChunkError;
use crate::store::StorePath;
use crate::support::Workers;
use crate::world::loader::ReadFailure;
use crate::world::{FileDamage, World};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FileCounts {
    pub checked: u64,
    /// Those that are too large to check.
    pub too_large: u64,
}

/// Returns the damaged files too.
pub(super) fn check(
    world: &World,
    backups: &[Backup],
    workers: &Workers,
    counts: &mut FileCounts,
    findings: &mut Findings,
) -> Vec<(StorePath, FileDamage)> {
    let checks = check_files(world, backups, workers);
    counts.checked += checks.checked;
    counts.too_large += checks.too_large;
    findings.extend(checks.damaged.iter().map(|(file, damage)| finding(world, file, *damage)));
    findings.extend(checks.unreadable.into_iter().map(|(file, error)| unreadable(&file, error)));
    checks.damaged
}

fn unreadable(file: &StorePath, error: io::Error) -> Finding {
    let error = ChunkError::of_file(file.path(), error);
    if error.damage.is_unchecked() {
        return error.finding(None);
    }
    let message = "A file of the world cannot be read. Check its disk, or its zip.";
    Finding::new(Code::FileDamaged, message).at(error.place(None))
}

fn finding(world: &World, file: &StorePath, damage: FileDamage) -> Finding {
    let finding = |message| Finding::new(Code::FileDamaged, message);
    let is_overworlds = file.parent().path() == world.folder.path();
    let finding = match damage {
        FileDamage::Tickets(ReadFailure::Uncaught) if is_overworlds => finding(
            "The overworld's list of chunk loaders is damaged, and Forge fails on it as the server \
             starts. Take it from a backup, or delete it and place the chunk loaders again.",
        )
        .with_effect(Effect::NoStart),
        FileDamage::Tickets(ReadFailure::Uncaught) => finding(
            "A dimension's list of chunk loaders is damaged, and Forge fails on it as that \
             dimension loads. Take it from a backup, or delete it and place the chunk loaders \
             again.",
        )
        .with_effect(Effect::Crash),
        FileDamage::Tickets(ReadFailure::Caught) => finding(
            "A list of chunk loaders cannot be read. Forge goes on without their tickets. Take it \
             from a backup, or place the chunk loaders again.",
        ),
        FileDamage::CutOff
        | FileDamage::Invalid
        | FileDamage::Zeroed
        | FileDamage::JsonCutOff
        | FileDamage::Emptied => finding(
            "A file of the world is damaged. For a file in a data folder that it cannot read, the \
             game starts afresh; what a mod does with its own depends on the mod. Take it from a \
             backup before the server saves over it.",
        ),
    };
    finding.at(Place::in_file(file.path()).with_detail(damage))
}
