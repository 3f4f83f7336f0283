//! Editing a document by replacing runs of its bytes. Whatever is not replaced stays as it was.

use std::ops::Range;

use super::{Compound, Cursor, List, Tag, kind};

/// Edits of one checked document. The views given to it must be of that document, and two edits
/// must not overlap: the later of two that do is dropped.
pub(crate) struct Splice<'a> {
    document: &'a [u8],
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a> Splice<'a> {
    pub fn new(document: &'a [u8]) -> Self {
        Self { document, edits: Vec::new() }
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
        for entry in stored_entries(compound) {
            if entry.name == name.as_bytes() {
                self.replace(entry.whole, []);
            }
        }
    }

    /// Changes only the name, so the value can be edited too.
    pub fn rename_entry(&mut self, compound: Compound, name: &str, new_name: &str) {
        for entry in stored_entries(compound).filter(|entry| entry.name == name.as_bytes()) {
            let length = (new_name.len() as u16).to_be_bytes();
            self.replace(&entry.whole[1..3 + name.len()], [&length, new_name.as_bytes()].concat());
        }
    }

    /// Keeps the compounds of the list `name` that `keep` accepts.
    pub fn retain(
        &mut self,
        parent: Compound<'a>,
        name: &str,
        keep: impl FnMut(Compound<'a>) -> bool,
    ) {
        if let Some(StoredEntry { value, tag: Tag::List(list), .. }) = last_entry(parent, name) {
            self.retain_elements(value, list, keep);
        }
    }

    /// `value` is the list as it is stored, with its element type and its length.
    fn retain_elements(
        &mut self,
        value: &[u8],
        list: List<'a>,
        mut keep: impl FnMut(Compound<'a>) -> bool,
    ) {
        let mut kept = 0u32;
        let mut removed = 0;
        for element in list.compounds() {
            if keep(element) {
                kept += 1;
            } else {
                removed += 1;
                self.replace_compound(element, []);
            }
        }
        if removed > 0 {
            // The game writes an empty list as one of End tags.
            let element_kind = if kept == 0 { kind::END } else { kind::COMPOUND };
            self.replace(&value[..5], [&[element_kind][..], &kept.to_be_bytes()].concat());
        }
    }

    /// `new` is a compound's entries and its End tag.
    pub fn replace_compound(&mut self, old: Compound, new: impl Into<Vec<u8>>) {
        self.replace(old.body(), new);
    }

    /// Removes each of `unwanted` from the compound or the list that holds it, anywhere below
    /// `root`.
    pub fn remove_compounds(&mut self, root: Compound<'a>, unwanted: &[Compound]) {
        for entry in stored_entries(root) {
            match entry.tag {
                Tag::Compound(compound) if is_among(compound, unwanted) => {
                    self.replace(entry.whole, []);
                }
                tag => self.remove_within(entry.value, tag, unwanted),
            }
        }
    }

    fn remove_within(&mut self, value: &'a [u8], tag: Tag<'a>, unwanted: &[Compound]) {
        let bytes = value.as_ptr_range();
        if !unwanted.iter().any(|&compound| bytes.contains(&compound.body().as_ptr())) {
            return;
        }
        match tag {
            Tag::Compound(compound) => self.remove_compounds(compound, unwanted),
            Tag::List(list) => {
                self.retain_elements(value, list, |element| !is_among(element, unwanted));
                let mut rest = &value[5..];
                for element in list.iter() {
                    let Some(stored) = rest.split_off(..element.value_bytes()) else { return };
                    if !element.compound().is_some_and(|compound| is_among(compound, unwanted)) {
                        self.remove_within(stored, element, unwanted);
                    }
                }
            }
            _ => {}
        }
    }

    /// Makes `name` a tag of this type, stored as `value`, whether or not it is there.
    pub fn set(&mut self, compound: Compound, name: &str, kind: u8, value: &[u8]) {
        let name_length = (name.len() as u16).to_be_bytes();
        let entry = [&[kind][..], &name_length, name.as_bytes(), value].concat();
        match last_entry(compound, name) {
            Some(old) => self.replace(old.whole, entry),
            None => {
                let end_tag = compound.body().len().saturating_sub(1);
                self.replace(&compound.body()[end_tag..end_tag], entry);
            }
        }
    }

    pub fn set_int(&mut self, compound: Compound, name: &str, value: i32) {
        self.set(compound, name, kind::INT, &value.to_be_bytes());
    }

    /// Changes the byte, short, int or long `name`, if there is one. It keeps its type, and gets as
    /// many of the low bytes of `value` as that has.
    pub fn set_integer(&mut self, compound: Compound, name: &str, value: i64) {
        if let Some(old) = last_entry(compound, name).filter(|old| old.tag.integer().is_some()) {
            self.replace(old.value, &value.to_be_bytes()[8 - old.value.len()..]);
        }
    }

    pub fn set_byte_array(&mut self, compound: Compound, name: &str, bytes: &[u8]) {
        let length = (bytes.len() as u32).to_be_bytes();
        self.set(compound, name, kind::BYTE_ARRAY, &[&length, bytes].concat());
    }

    pub fn set_int_array(&mut self, compound: Compound, name: &str, values: &[i32]) {
        let mut array = Vec::from((values.len() as u32).to_be_bytes());
        array.extend(values.iter().flat_map(|value| value.to_be_bytes()));
        self.set(compound, name, kind::INT_ARRAY, &array);
    }

    /// `elements` are the values as they are stored, each of the type `element_kind`.
    pub fn set_list(
        &mut self,
        compound: Compound,
        name: &str,
        element_kind: u8,
        elements: &[impl AsRef<[u8]>],
    ) {
        let mut list = vec![element_kind];
        list.extend((elements.len() as u32).to_be_bytes());
        list.extend(elements.iter().flat_map(AsRef::as_ref));
        self.set(compound, name, kind::LIST, &list);
    }

    /// Adds to the int `name`, if there is one.
    pub fn shift_int(&mut self, compound: Compound, name: &str, by: i32) {
        if let Some(StoredEntry { value, tag: Tag::Int(old), .. }) = last_entry(compound, name) {
            self.replace(value, old.wrapping_add(by).to_be_bytes());
        }
    }

    /// Adds to each double of the list `name`.
    pub fn shift_doubles(&mut self, compound: Compound, name: &str, by: &[f64]) {
        if let Some(StoredEntry { value, tag: Tag::List(_), .. }) = last_entry(compound, name)
            && let [kind::DOUBLE, _, _, _, _, doubles @ ..] = value
        {
            for (old, &by) in doubles.as_chunks().0.iter().zip(by) {
                if by != 0.0 {
                    self.replace(old, (f64::from_be_bytes(*old) + by).to_be_bytes());
                }
            }
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut edited = Vec::with_capacity(self.document.len());
        let mut reached = 0;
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
struct StoredEntry<'a> {
    name: &'a [u8],
    /// With its type and its name.
    whole: &'a [u8],
    value: &'a [u8],
    tag: Tag<'a>,
}

/// Whether it is one of `others` itself, and not merely equal to one.
fn is_among(compound: Compound, others: &[Compound]) -> bool {
    others.iter().any(|&other| std::ptr::eq(other.body(), compound.body()))
}

fn stored_entries(compound: Compound<'_>) -> impl Iterator<Item = StoredEntry<'_>> {
    let mut cursor = Cursor::new(compound.body());
    std::iter::from_fn(move || {
        let start = cursor.clone();
        let Ok(Some((kind, name))) = cursor.entry() else { return None };
        let value_start = cursor.clone();
        let tag = cursor.value(kind, 0).ok()?;
        let whole = cursor.since(&start);
        let value = cursor.since(&value_start);
        Some(StoredEntry { name, whole, value, tag })
    })
}

/// The entry that the game reads: the last of that name.
fn last_entry<'a>(compound: Compound<'a>, name: &str) -> Option<StoredEntry<'a>> {
    stored_entries(compound).filter(|entry| entry.name == name.as_bytes()).last()
}

#[cfg(test)]
mod tests {
    use fastnbt::{Value, nbt};

    use super::*;

    fn edited(value: &Value, edit: impl for<'a> FnOnce(&mut Splice<'a>, Compound<'a>)) -> Value {
        let document = fastnbt::to_bytes(value).unwrap();
        let mut splice = Splice::new(&document);
        edit(&mut splice, Compound::parse(&document).unwrap());
        fastnbt::from_bytes(&splice.finish()).unwrap()
    }

    #[test]
    fn a_tag_is_replaced_whatever_its_type_or_else_added() {
        let result = edited(&nbt!({"a": "text", "kept": 1}), |splice, root| {
            splice.set_int(root, "a", 5);
            splice.set_int_array(root, "b", &[6, 7]);
            splice.set_byte_array(root, "c", &[8]);
            splice.set_list(root, "d", kind::DOUBLE, &[0.5f64.to_be_bytes()]);
        });
        assert_eq!(result, nbt!({"a": 5, "kept": 1, "b": [I; 6, 7], "c": [B; 8], "d": [0.5]}));
    }

    #[test]
    fn a_list_gets_its_new_length() {
        let before = nbt!({"some": [{"n": 1}, {"n": 2}, {"n": 3}], "none": [{"n": 1}]});
        let result = edited(&before, |splice, root| {
            splice.retain(root, "some", |element| element.int("n") != Some(2));
            splice.retain(root, "none", |_| false);
        });
        assert_eq!(result, nbt!({"some": [{"n": 1}, {"n": 3}], "none": []}));
    }

    #[test]
    fn compounds_are_removed_at_any_depth_and_their_equals_stay() {
        let before = nbt!({"bag": {"one": {"n": 1}, "rows": [[{"n": 1}, {"n": 1}, {"n": 2}]]}});
        let result = edited(&before, |splice, root| {
            let bag = root.compound("bag").unwrap();
            let Some(Tag::List(rows)) = bag.get("rows") else { panic!("no rows") };
            let Some(Tag::List(row)) = rows.iter().next() else { panic!("no row") };
            let row = Vec::from_iter(row.compounds());
            splice.remove_compounds(root, &[bag.compound("one").unwrap(), row[0], row[2]]);
        });
        assert_eq!(result, nbt!({"bag": {"rows": [[{"n": 1}]]}}));
    }

    #[test]
    fn only_tags_of_the_expected_type_are_shifted() {
        let result = edited(&nbt!({"x": 1, "y": "1", "Pos": [1.5, 2.0]}), |splice, root| {
            splice.shift_int(root, "x", -16);
            splice.shift_int(root, "y", -16);
            splice.shift_doubles(root, "Pos", &[16.0, 0.0]);
        });
        assert_eq!(result, nbt!({"x": -15, "y": "1", "Pos": [17.5, 2.0]}));
    }

    #[test]
    fn foreign_bytes_and_the_later_of_two_overlapping_edits_change_nothing() {
        let document = *b"abcdef";
        let mut splice = Splice::new(&document[..4]);
        splice.replace(&document[3..], *b"?");
        splice.replace(&document[1..3], *b"X");
        splice.replace(&document[2..4], *b"Y");
        assert_eq!(splice.finish(), b"aXd");
    }
}
