//! Where a document's bytes are, by tag path.
//!
//! The elements of a list share one path: `Sections[]`, or `TileEntities[Chest]` where they have a
//! string `id`. Only heavy paths are split further, and the rows add up to the document's size.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Compound, Tag, decode_string};

const MAX_DEPTH: usize = 10;
/// Bounds the tree on documents with a name for every tag.
const MAX_NODES: usize = 50_000;
/// A path is split when it holds at least a tenth of the document.
const SPLIT_DIVISOR: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct TagWeight {
    pub path: String,
    /// How many tags share the path.
    pub count: usize,
    pub bytes: usize,
}

/// The `most` heaviest paths of a document of `total_bytes`, then one row for all the rest.
pub fn weigh(root: Compound, total_bytes: usize, most: usize) -> Vec<TagWeight> {
    let mut tree = Node::default();
    let mut spare_nodes = MAX_NODES;
    tree.add(Tag::Compound(root), total_bytes, 0, &mut spare_nodes);
    let mut rows = Vec::new();
    tree.collect_rows(String::new(), total_bytes, &mut rows);
    rows.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.path.cmp(&b.path)));
    let count = rows.iter().skip(most).map(|row| row.count).sum();
    rows.truncate(most);
    let bytes = total_bytes - rows.iter().map(|row| row.bytes).sum::<usize>();
    if bytes > 0 {
        rows.push(TagWeight { path: "(other tags and headers)".into(), count, bytes });
    }
    rows
}

#[derive(Default)]
struct Node {
    count: usize,
    bytes: usize,
    children: BTreeMap<String, Node>,
}

impl Node {
    fn add(&mut self, tag: Tag, bytes: usize, depth: usize, spare_nodes: &mut usize) {
        self.count += 1;
        self.bytes += bytes;
        if depth == MAX_DEPTH {
            return;
        }
        let mut add_child = |step: String, tag: Tag, bytes: usize| {
            if !self.children.contains_key(&step) {
                let Some(fewer) = spare_nodes.checked_sub(1) else { return };
                *spare_nodes = fewer;
            }
            self.children.entry(step).or_default().add(tag, bytes, depth + 1, spare_nodes);
        };
        match tag {
            Tag::Compound(compound) => {
                for (name, tag) in compound.entries() {
                    let step = format!(".{}", decode_string(name));
                    add_child(step, tag, 3 + name.len() + tag.value_bytes());
                }
            }
            Tag::List(list) => {
                for element in list.compounds() {
                    let tag = Tag::Compound(element);
                    let step = format!("[{}]", element.string("id").unwrap_or_default());
                    add_child(step, tag, tag.value_bytes());
                }
            }
            _ => {}
        }
    }

    fn collect_rows(&self, path: String, total_bytes: usize, rows: &mut Vec<TagWeight>) {
        let in_children: usize = self.children.values().map(|child| child.bytes).sum();
        if self.bytes >= total_bytes / SPLIT_DIVISOR && in_children > self.bytes / 2 {
            for (step, child) in &self.children {
                let step = if path.is_empty() { &step[1..] } else { step };
                child.collect_rows(format!("{path}{step}"), total_bytes, rows);
            }
        } else if !path.is_empty() {
            rows.push(TagWeight { path, count: self.count, bytes: self.bytes });
        }
    }
}
