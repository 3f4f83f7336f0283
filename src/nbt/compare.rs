//! Where two compounds differ. The order of their entries does not count.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Compound, Snbt, Tag, decode_string};
use crate::support::words::{count, excerpt};

/// A tag that differs, in brief. A side that lacks it is `None`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TagChange {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// The deepest tags that differ: how many there are, and the first few.
#[derive(Clone, Debug, Default)]
pub(crate) struct TagChanges {
    pub count: u64,
    pub first: Vec<TagChange>,
}

impl TagChanges {
    const KEPT: usize = 8;

    pub fn between(old: Compound, new: Compound) -> Self {
        let mut changes = Self::default();
        changes.compare(&mut String::new(), [old, new].map(|side| Some(Tag::Compound(side))));
        changes
    }

    fn compare(&mut self, path: &mut String, tags: [Option<Tag>; 2]) {
        match tags {
            [Some(Tag::Compound(old)), Some(Tag::Compound(new))] => {
                self.compare_entries(path, [old, new])
            }
            [Some(Tag::List(old)), Some(Tag::List(new))] => {
                let (mut old, mut new) = (old.iter(), new.iter());
                for index in 0.. {
                    match [old.next(), new.next()] {
                        [None, None] => break,
                        elements => self.descend(path, &format!("[{index}]"), elements),
                    }
                }
            }
            [Some(old), Some(new)] if is_same_value(old, new) => {}
            _ => {
                self.count += 1;
                if self.first.len() < Self::KEPT {
                    let [old, new] = tags.map(|tag| tag.map(brief));
                    self.first.push(TagChange {
                        path: excerpt(path.trim_start_matches('.')),
                        old,
                        new,
                    });
                }
            }
        }
    }

    fn compare_entries(&mut self, path: &mut String, sides: [Compound; 2]) {
        if sides[0].document_parts() == sides[1].document_parts() {
            return;
        }
        let mut entries = BTreeMap::<_, [Option<Tag>; 2]>::new();
        for (side, compound) in sides.iter().enumerate() {
            for (name, tag) in compound.entries() {
                entries.entry(name).or_default()[side] = Some(tag);
            }
        }
        for (name, tags) in entries {
            self.descend(path, &format!(".{}", excerpt(&decode_string(name))), tags);
        }
    }

    fn descend(&mut self, path: &mut String, step: &str, tags: [Option<Tag>; 2]) {
        let len = path.len();
        path.push_str(step);
        self.compare(path, tags);
        path.truncate(len);
    }
}

/// Floats are compared by their bits, so that NaN equals itself.
fn is_same_value(old: Tag, new: Tag) -> bool {
    match (old, new) {
        (Tag::Float(old), Tag::Float(new)) => old.to_bits() == new.to_bits(),
        (Tag::Double(old), Tag::Double(new)) => old.to_bits() == new.to_bits(),
        (Tag::ByteArray(old), Tag::ByteArray(new)) | (Tag::String(old), Tag::String(new)) => {
            old == new
        }
        (Tag::IntArray(old), Tag::IntArray(new)) => old == new,
        (Tag::LongArray(old), Tag::LongArray(new)) => old == new,
        _ => {
            std::mem::discriminant(&old) == std::mem::discriminant(&new)
                && old.integer() == new.integer()
        }
    }
}

/// One short line.
fn brief(tag: Tag) -> String {
    if tag.value_bytes() > 1024 {
        return format!("({})", count(tag.value_bytes(), "byte"));
    }
    let text = Snbt::of_tag(tag).to_string();
    excerpt(&text.lines().map(str::trim_start).collect::<String>())
}
