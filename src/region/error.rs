//! Damage with its place, and how it is reported.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use super::{Damage, Outcome};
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
    /// What the game does with the chunk, where that is known.
    pub(crate) outcome: Option<Outcome>,
}

impl ChunkError {
    pub(crate) fn of_file(file: &Path, damage: impl Into<Damage>) -> Self {
        Self {
            file: file.to_owned(),
            chunk: None,
            slot: None,
            damage: damage.into(),
            outcome: None,
        }
    }

    pub(crate) fn of_slot(file: &Path, chunk: Option<ChunkPos>, slot: u16, damage: Damage) -> Self {
        Self { file: file.to_owned(), chunk, slot: Some(slot), damage, outcome: None }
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
        if self.damage.is_unchecked() {
            return Finding::not_checked().at(self.place(dimension));
        }
        let finding = match &self.damage {
            Damage::Io(_) => Finding::new(
                Code::ChunkDamaged,
                "A file or folder cannot be read. Check its links and its disk; if a server is \
                 saving this world, try a copy.",
            ),
            Damage::NotARegion(_)
            | Damage::HeaderCutOff(_)
            | Damage::NotGzipped
            | Damage::EmptyFile => Finding::new(
                Code::ChunkDamaged,
                "A file is not a region file. Restore it from a backup, or leave it out.",
            ),
            Damage::OtherKindOfFile(_) => Finding::new(
                Code::FilesSkipped,
                "A file that was given holds no chunks, and was left alone. To work on the world \
                 that it belongs to, give that world's folder.",
            ),
            Damage::HeaderLost { .. } => Finding::new(
                Code::RegionHeaderLost,
                "A region file has data behind a header that lists no chunk. The game generates \
                 all of its terrain anew, and saves that over the old. Rebuild the header first.",
            ),
            Damage::Entry(_) => self.damaged_chunk("its entry in the region file is wrong"),
            Damage::Inflate(_) => self.damaged_chunk("it does not inflate"),
            Damage::Nbt(_) => self.damaged_chunk("its NBT is malformed"),
            Damage::Shape(_) => self.damaged_chunk("its tags are not those of a chunk"),
            Damage::Unsupported(format) => {
                let message = format!(
                    "Saved as {format}. Only Anvil chunks of Minecraft 1.2 to 1.12 are read."
                );
                let finding = Finding::new(Code::ChunkUnsupported, message);
                match self.outcome {
                    Some(Outcome::Crashes) => finding.in_view(Effect::Crash),
                    _ => finding,
                }
            }
        };
        finding.at(self.place(dimension))
    }

    fn damaged_chunk(&self, cause: &str) -> Finding {
        let what_is_wrong = format!("A chunk cannot be read: {cause}.");
        match self.outcome {
            Some(Outcome::Loads) if matches!(self.damage, Damage::Inflate(_)) => {
                let result = "Part of its data was overwritten, with zeros or other data. The game \
                              loads it without noticing, and saves it without what was stored \
                              there.";
                Finding::new(Code::ChunkDamaged, format!("{what_is_wrong} {result}"))
            }
            // What only the game can read is past one of our limits, and still not read here.
            None | Some(Outcome::Loads) => {
                Finding { effect: None, ..Finding::new(Code::ChunkDamaged, what_is_wrong) }
            }
            Some(outcome) => outcome.finding(Code::ChunkDamaged, &what_is_wrong),
        }
    }
}

impl Display for ChunkError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.place(None).fmt(f)
    }
}
