//! Editing a document by replacing runs of its bytes. Whatever is not replaced stays as it was.

use std::ops::Range;

use super::{Compound, Cursor, Tag};

/// Edits of one checked document. The views given to it must be of that document, and two edits must
/// not overlap: the later of two that do is dropped.
pub(crate) struct Splice<'a> {
    document: &'a [u8],
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a> Splice<'a> {
    pub fn new(document: &'a [u8]) -> Self {
        Self { document, edits: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// `old` must be a part of the document.
    pub fn replace(&mut self, old: &[u8], new: impl Into<Vec<u8>>) {
        let start = old.as_ptr().addr().wrapping_sub(self.document.as_ptr().addr());
        if start <= self.document.len() && old.len() <= self.document.len() - start {
            self.edits.push((start..start + old.len(), new.into()));
        }
    }

    /// Removes every entry called `name`.
    pub fn remove_entry(&mut self, compound: Compound, name: &str) {
        for entry in stored_entries(compound, name) {
            self.replace(entry.whole, []);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.edits.sort_by_key(|(range, _)| range.start);
        let (mut edited, mut reached) = (Vec::with_capacity(self.document.len()), 0);
        for (range, new) in self.edits {
            if range.start >= reached {
                edited.extend_from_slice(&self.document[reached..range.start]);
                edited.extend(new);
                reached = range.end;
            }
        }
        edited.extend_from_slice(&self.document[reached..]);
        edited
    }
}

/// An entry of a compound, as it is stored.
struct Stored<'a> {
    /// With its type and its name.
    whole: &'a [u8],
    value: &'a [u8],
    tag: Tag<'a>,
}

fn stored_entries<'a>(compound: Compound<'a>, name: &str) -> Vec<Stored<'a>> {
    let mut cursor = Cursor::new(compound.document_parts()[1]);
    let entries = std::iter::from_fn(|| {
        let start = cursor.clone();
        let (kind, own_name) = cursor.entry().ok()??;
        let value_start = cursor.clone();
        let tag = cursor.value(kind, 0).ok()?;
        Some((
            own_name,
            Stored { whole: cursor.since(&start), value: cursor.since(&value_start), tag },
        ))
    });
    entries.filter(|(own_name, _)| *own_name == name.as_bytes()).map(|(_, entry)| entry).collect()
}
