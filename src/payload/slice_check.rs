//! How much of a handler's slice can be held against what a save gives.

use super::ChunkHandler;
use super::profile::CLIENT_META;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SliceCheck {
    /// Every byte must be the same.
    Content,
    /// The handler is declared with `bytes`, so only its length is known.
    Length,
    /// The handler is opaque, and may send anything up to this budget.
    Budget(usize),
}

impl SliceCheck {
    pub fn of(handler: &dyn ChunkHandler) -> Self {
        match handler.declaration() {
            Some(declared) if declared.opaque => Self::Budget(handler.max_bytes()),
            Some(declared) if declared.bytes.is_some() => Self::Length,
            None if handler.name() == CLIENT_META => Self::Budget(handler.max_bytes()),
            _ => Self::Content,
        }
    }

    /// Whether two slices of these lengths differ, as far as this check can tell.
    pub fn finds_difference(self, [a, b]: [usize; 2], is_content_equal: bool) -> bool {
        match self {
            Self::Content => !is_content_equal,
            Self::Length => a != b,
            Self::Budget(most_bytes) => a.max(b) > most_bytes,
        }
    }

    /// The handler's name, with a remark if its content is not compared.
    pub fn describe(self, name: &str) -> String {
        match self {
            Self::Content => name.into(),
            Self::Length => format!("{name} (length only)"),
            Self::Budget(_) => format!("{name} (budget only)"),
        }
    }
}
