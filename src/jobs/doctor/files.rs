//! The world's other files, the game's and those of mods.

use std::convert::Infallible;
use std::io;

use crate::finding::{Code, Effect, Finding, Findings, Place};
use crate::region::ChunkError;
use crate::store::{Node, StorePath};
use crate::support::Workers;
use crate::world::loader::ReadFailure;
use crate::world::{FileDamage, World, file_damage};

/// A zip's member is held in memory to be read, so larger ones are left out.
const MAX_ZIPPED_FILE_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FileCounts {
    pub checked: u64,
    /// Those that are too large to check.
    pub too_large: u64,
}

pub(super) fn check(
    world: &World,
    workers: &Workers,
    counts: &mut FileCounts,
    findings: &mut Findings,
) {
    let files = world.other_files();
    let Ok(()) = workers.map(
        &files,
        || damage_within_limit,
        |file, outcome| {
            match outcome {
                Ok(damage) => {
                    counts.checked += 1;
                    findings.extend(damage.map(|damage| finding(world, file, damage)));
                }
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => counts.too_large += 1,
                // A running server has replaced it since the folder was listed.
                Err(_) if file.is_missing() => {}
                Err(error) => findings.push(unreadable(file, error)),
            }
            Ok::<_, Infallible>(())
        },
    );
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
        FileDamage::CutOff | FileDamage::Invalid | FileDamage::Zeroed => finding(
            "A file of the world is damaged. For a file in a data folder that it cannot read, the \
             game starts afresh; what a mod does with its own depends on the mod. Take it from a \
             backup before the server saves over it.",
        ),
    };
    finding.at(Place::in_file(file.path()).with_detail(damage))
}
