//! Editing a document by replacing runs of its bytes. Whatever is not replaced stays as it was.

use std::ops::Range;

use super::{Compound, Cursor, Tag, kind};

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

    /// Keeps the compounds of the list `name` that `keep` accepts.
    pub fn retain(
        &mut self,
        parent: Compound<'a>,
        name: &str,
        mut keep: impl FnMut(Compound<'a>) -> bool,
    ) {
        let Some(Stored { value, tag: Tag::List(list), .. }) = stored_entries(parent, name).pop()
        else {
            return;
        };
        let (mut kept, edits) = (0u32, self.edits.len());
        for element in list.compounds() {
            if keep(element) {
                kept += 1;
            } else {
                self.replace(element.document_parts()[1], []);
            }
        }
        if self.edits.len() > edits {
            // The game writes an empty list as one of End tags.
            let [a, b, c, d] = kept.to_be_bytes();
            self.replace(
                &value[..5],
                [if kept == 0 { kind::END } else { kind::COMPOUND }, a, b, c, d],
            );
        }
    }

    /// Makes `name` an int with this value, whether or not it is there.
    pub fn set_int(&mut self, compound: Compound, name: &str, value: i32) {
        let entry = [
            &[kind::INT][..],
            &(name.len() as u16).to_be_bytes(),
            name.as_bytes(),
            &value.to_be_bytes(),
        ]
        .concat();
        let at_start = &compound.document_parts()[1][..0];
        self.replace(stored_entries(compound, name).pop().map_or(at_start, |old| old.whole), entry);
    }

    /// Adds to the int `name`, if there is one.
    pub fn shift_int(&mut self, compound: Compound, name: &str, by: i32) {
        if let Some(Stored { value, tag: Tag::Int(old), .. }) = stored_entries(compound, name).pop()
        {
            self.replace(value, old.wrapping_add(by).to_be_bytes());
        }
    }

    /// Adds to each double of the list `name`.
    pub fn shift_doubles(&mut self, compound: Compound, name: &str, by: &[f64]) {
        if let Some(Stored {
            value: [kind::DOUBLE, _, _, _, _, doubles @ ..],
            tag: Tag::List(_),
            ..
        }) = stored_entries(compound, name).pop()
        {
            for (old, by) in doubles.as_chunks().0.iter().zip(by).filter(|&(_, &by)| by != 0.0) {
                self.replace(old, (f64::from_be_bytes(*old) + by).to_be_bytes());
            }
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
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
