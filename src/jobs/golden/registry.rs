//! How today's handlers differ from the recorded ones. Both ends must agree on them, and on their
//! order.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::payload::Registry;
use crate::support::words::{Grouped, list};

/// A difference between the registry of a golden file and the one that it is checked with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "lowercase")]
#[non_exhaustive]
pub enum RegistryChange {
    /// A handler is new.
    Added {
        /// Its name.
        handler: String,
    },
    /// A handler is gone.
    Removed {
        /// Its name.
        handler: String,
    },
    /// A new handler sends just what one that is gone did.
    Renamed {
        /// The recorded name.
        from: String,
        /// Today's.
        to: String,
    },
    /// The handlers that both have write in another order.
    Reordered {
        /// Their recorded order.
        from: Vec<String>,
        /// Today's.
        to: Vec<String>,
    },
    /// A handler declares another budget.
    Budget {
        /// Its name.
        handler: String,
        /// The recorded budget, in bytes.
        from: usize,
        /// Today's.
        to: usize,
    },
    /// The handlers of a changed block in S22 and S23 differ in name, order or width.
    Blocks {
        /// The recorded ones.
        from: Vec<String>,
        /// Today's.
        to: Vec<String>,
    },
}

impl Display for RegistryChange {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Added { handler } => write!(f, "{handler} was added"),
            Self::Removed { handler } => write!(f, "{handler} was removed"),
            Self::Renamed { from, to } => write!(f, "{from} was renamed to {to}"),
            Self::Reordered { from, to } => {
                write!(f, "the order was {}, and is {}", list(from), list(to))
            }
            Self::Budget { handler, from, to } => {
                write!(f, "the budget of {handler} was {}, and is {}", Grouped(from), Grouped(to))
            }
            Self::Blocks { from, to } => {
                write!(f, "the block handlers were {}, and are {}", list(from), list(to))
            }
        }
    }
}

/// A chunk handler, with its index in the recorded registry and in today's.
pub(super) struct HandlerPair<'a> {
    pub name: &'a str,
    pub indices: [Option<usize>; 2],
}

/// Matches handlers by name, and then those for which `send_alike` holds, given their indices.
pub(super) fn pair_handlers<'a>(
    [old, new]: [&'a Registry; 2],
    send_alike: impl Fn([usize; 2]) -> bool,
) -> (Vec<HandlerPair<'a>>, Vec<RegistryChange>) {
    let [old_names, new_names] = [old, new]
        .map(|registry| Vec::from_iter(registry.handlers().map(|handler| handler.name())));
    let mut added =
        Vec::from_iter((0..new_names.len()).filter(|&at| !old_names.contains(&new_names[at])));
    let (mut pairs, mut changes) = (Vec::new(), Vec::new());
    for (before, &name) in old_names.iter().enumerate() {
        let mut now = new.index_of(name);
        if now.is_none() {
            now = added.iter().copied().find(|&now| send_alike([before, now]));
            added.retain(|&other| Some(other) != now);
            changes.push(match now {
                Some(now) => {
                    RegistryChange::Renamed { from: name.into(), to: new_names[now].into() }
                }
                None => RegistryChange::Removed { handler: name.into() },
            });
        }
        pairs.push(HandlerPair { name, indices: [Some(before), now] });
    }
    let mut shared = Vec::from_iter(pairs.iter().filter_map(|pair| pair.indices[1]));
    if !shared.is_sorted() {
        let names = |indices: &[usize]| indices.iter().map(|&at| new_names[at].into()).collect();
        let from = names(&shared);
        shared.sort_unstable();
        changes.push(RegistryChange::Reordered { from, to: names(&shared) });
    }
    for now in added {
        pairs.push(HandlerPair { name: new_names[now], indices: [None, Some(now)] });
        changes.push(RegistryChange::Added { handler: new_names[now].into() });
    }
    (pairs, changes)
}
