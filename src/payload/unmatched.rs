//! Where a packet that names its handlers disagrees with the registry.

use super::{DecodeError, Reader};

/// The most handlers of one kind that a registry has, or a packet names.
pub(crate) const MAX_HANDLERS: usize = 256;

/// The handlers that only one end has, in the order in which they were met.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnmatchedHandlers {
    /// Sent, and not in the registry.
    pub unknown: Vec<String>,
    /// In the registry, and not sent.
    pub absent: Vec<String>,
}

impl UnmatchedHandlers {
    pub fn note_unknown(&mut self, name: &str) {
        note(&mut self.unknown, name);
    }

    pub fn note_absent(&mut self, name: &str) {
        note(&mut self.absent, name);
    }

    pub fn add(&mut self, other: &Self) {
        for name in &other.unknown {
            self.note_unknown(name);
        }
        for name in &other.absent {
            self.note_absent(name);
        }
    }

    pub fn len(&self) -> usize {
        self.unknown.len() + self.absent.len()
    }
}

fn note(names: &mut Vec<String>, name: &str) {
    if names.len() < MAX_HANDLERS && !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}

pub(super) fn check_handler_count(input: &Reader, count: i32) -> Result<usize, DecodeError> {
    match usize::try_from(count) {
        Ok(count @ ..=MAX_HANDLERS) => Ok(count),
        _ => Err(input.invalid(format_args!(
            "the handler count is {count}, outside the limits of 0 and {MAX_HANDLERS}"
        ))),
    }
}
