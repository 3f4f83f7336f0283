//! The sentences for what a plan notes besides its actions.

use std::fmt::{self, Display, Formatter};

use super::{only_if, sentences, some_of, span};
use crate::jobs::belongings::LeftOutStack;
use crate::jobs::repair::action::{Deletion, Note, WrongName};
use crate::support::words::{Grouped, count};

impl Display for Note {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::BackupUnused(unused) => unused.fmt(f),
            Self::NotARegion(file) => write!(
                f,
                "{file} is left as it is: it is not a region file of Minecraft 1.2 to 1.12."
            ),
            Self::WrongName(wrong_name) => wrong_name.fmt(f),
            Self::FailsChecksum { chunk, file } => write!(
                f,
                "Chunk {chunk} in {file} fails its checksum. The game loads it, so it is kept, but \
                 it may be garbled: consider restoring it from a backup."
            ),
            Self::NotInBackups { chunks } => write!(
                f,
                "No backup has a copy to use for {}, so the world keeps its own.",
                count(chunks, "selected chunk")
            ),
            Self::CellsOfAbsentChunk(chunk) => write!(
                f,
                "The world has no chunk {chunk} that can be read, so no block of it is restored. \
                 Restore that chunk as a whole."
            ),
            Self::DamagedCopy(file) => write!(f, "{file} is damaged, so it was not restored."),
            Self::StackLeftOut(LeftOutStack { stack, reason }) => {
                write!(f, "Not given back: {stack}, because {reason}.")
            }
            Self::NotInBackup { file, backup } => {
                write!(f, "{file} is not in {backup}, and stays as it is.")
            }
        }
    }
}

impl Display for WrongName {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { file, proper_name, is_proper_name_taken } = self;
        write!(
            f,
            "{} has the wrong name: its chunks are those of another region. ",
            file.display()
        )?;
        if *is_proper_name_taken {
            write!(f, "{proper_name} is there too, so decide which of the two to keep.")
        } else {
            write!(f, "To mend that, rename it to {proper_name}.")
        }
    }
}

impl Display for Deletion {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { dimension, chunks, visited, unreadable, longest_inhabited_ticks, players, beds } =
            self;
        let of = if dimension == "overworld" { "the overworld" } else { dimension };
        let visits = match visited {
            0 => "None of them was visited for as much as a minute.".into(),
            _ => format!(
                "Players have visited {} of them, for up to {}.",
                Grouped(visited),
                span(*longest_inhabited_ticks)
            ),
        };
        f.write_str(&sentences([
            format!("In all, this deletes {} of {of}.", count(chunks, "chunk")),
            visits,
            only_if(
                *unreadable > 0,
                format!("Nothing is known of {} that cannot be read.", Grouped(unreadable)),
            ),
            only_if(
                !players.is_empty(),
                format!("These players are saved in them: {}.", some_of(players.iter())),
            ),
            only_if(
                !beds.is_empty(),
                format!("These players have their beds in them: {}.", some_of(beds.iter())),
            ),
        ]))
    }
}
