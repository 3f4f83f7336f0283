//! Every sentence of a plan. Wording reads the actions and the notes, and changes neither.

mod actions;
mod notes;
mod recovery;

use crate::support::words::{Grouped, count};

const TICKS_A_SECOND: i64 = 20;

/// `45 seconds`, `20 minutes`, `3 hours`.
fn span(ticks: i64) -> String {
    match ticks / TICKS_A_SECOND {
        seconds @ ..120 => count(seconds, "second"),
        seconds @ ..7200 => count(seconds / 60, "minute"),
        seconds => count(seconds / 3600, "hour"),
    }
}

/// The first few of `items`, and how many more there are.
fn some_of(items: impl ExactSizeIterator<Item: ToString>) -> String {
    const SHOWN: usize = 8;
    let more = items.len().saturating_sub(SHOWN);
    let shown = Vec::from_iter(items.take(SHOWN).map(|item| item.to_string())).join("; ");
    if more == 0 { shown } else { format!("{shown} and {} more", Grouped(more)) }
}

/// Joins sentences, of which some may be empty.
fn sentences(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
}

/// `sentence` if `condition` holds, and else an empty text.
fn only_if(condition: bool, sentence: impl Into<String>) -> String {
    if condition { sentence.into() } else { String::new() }
}
