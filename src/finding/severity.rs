//! How much a finding matters, and what it does to a server.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Worth knowing; nothing to do.
    Note,
    /// May hurt players or lose work.
    Warning,
    /// Something is broken.
    Error,
}

impl Display for Level {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// What a finding does to a server, from the worst on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effect {
    /// The server does not start.
    NoStart,
    /// The server crashes.
    Crash,
    /// The game goes on without something that was saved, and saves over it.
    LostWork,
    /// The server runs, but a player or a place cannot be played as it should be.
    Unplayable,
    /// A player is disconnected.
    Kick,
    /// The server slows down.
    Lag,
}
