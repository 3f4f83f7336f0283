//! Damage with its place, and how it is reported.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use super::Damage;
use crate::chunk::ChunkPos;
use crate::finding::{Code, Effect, Finding, Place};

/// One chunk, or one whole region file, cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub struct ChunkError {
    file: PathBuf,
    chunk: Option<ChunkPos>,
    /// Stands in for the position where neither the file's name nor the chunk gives one.
    slot: Option<u16>,
    pub(crate) damage: Damage,
}

impl ChunkError {
    pub(crate) fn of_file(file: &Path, damage: impl Into<Damage>) -> Self {
        Self { file: file.to_owned(), chunk: None, slot: None, damage: damage.into() }
    }

    pub(crate) fn of_slot(file: &Path, chunk: Option<ChunkPos>, slot: u16, damage: Damage) -> Self {
        Self { file: file.to_owned(), chunk, slot: Some(slot), damage }
    }

    /// The region file. In a zip, this is the zip's path and then the member's.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The chunk, unless the whole file is at fault or its position cannot be told.
    pub fn chunk(&self) -> Option<ChunkPos> {
        self.chunk
    }

    /// Whether the data is sound, but in a later or foreign format.
    pub fn is_unsupported(&self) -> bool {
        matches!(self.damage, Damage::Unsupported(_))
    }

    pub(crate) fn place(&self, dimension: Option<&str>) -> Place {
        let detail = match (self.chunk, self.slot) {
            (None, Some(slot)) => format!("slot {slot}: {}", self.damage),
            _ => self.damage.to_string(),
        };
        let dimension = dimension.map(String::from);
        Place { dimension, chunk: self.chunk, ..Place::in_file(&self.file) }.with_detail(detail)
    }

    pub(crate) fn finding(&self, dimension: Option<&str>) -> Finding {
        let damaged = |what: &str| {
            let effect = self.damage.effect();
            let fate = match effect {
                Some(Effect::Crash) => "The server crashes as it loads it.",
                Some(Effect::LostWork) => {
                    "The game generates new terrain there, and saves that over it."
                }
                Some(_) => "The server crashes as it loads it, or saves new terrain over it.",
                None => "Restore it, or delete it so that the game generates it anew.",
            };
            let finding =
                Finding::new(Code::ChunkDamaged, format!("A chunk cannot be read: {what}. {fate}"));
            match effect {
                Some(effect @ (Effect::Crash | Effect::CrashOrLostWork)) => finding.in_view(effect),
                Some(effect) => finding.with_effect(effect),
                None => finding,
            }
        };
        let finding = match &self.damage {
            Damage::Io(_) => Finding::new(
                Code::ChunkDamaged,
                "A file or folder cannot be read. Check its permissions, its links and its disk; if \
                 a server is saving this world, try a copy.",
            ),
            Damage::NotARegion(_) | Damage::HeaderCutOff(_) => Finding::new(
                Code::ChunkDamaged,
                "A file is not a region file. Restore it from a backup, or leave it out.",
            ),
            Damage::HeaderLost { .. } => Finding::new(
                Code::RegionHeaderLost,
                "A region file has data behind a header that lists no chunk. The game generates all \
                 of its terrain anew, and saves that over the old. Rebuild the header first.",
            ),
            Damage::Entry(_) => damaged("its entry in the region file is wrong"),
            Damage::Inflate(_) => damaged("it does not inflate"),
            Damage::Nbt(_) => damaged("its NBT is malformed"),
            Damage::Shape(_) => damaged("its tags are not those of a chunk"),
            Damage::Unsupported(format) => Finding::new(
                Code::ChunkUnsupported,
                format!("Saved as {format}. Only Anvil chunks of Minecraft 1.2 to 1.12 are read."),
            ),
        };
        finding.at(self.place(dimension))
    }
}

impl Display for ChunkError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.place(None).fmt(f)
    }
}
