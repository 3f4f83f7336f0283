//! Removing item stacks by the tag paths that `find item` prints.

use std::collections::BTreeSet;

use crate::chunk::{item_at, remove_stacks};
use crate::jobs::repair::action::{Change, Holder};
use crate::jobs::repair::holdings::{Holdings, LostContents};
use crate::nbt::{Compound, Splice};
use crate::world::LevelDat;

/// The stacks that are to be taken from one holder: the index of each request, and its tag path.
#[derive(Default)]
pub struct StackRemovals<'r>(Vec<(usize, &'r str)>);

impl<'r> StackRemovals<'r> {
    pub fn add(&mut self, request: usize, path: &'r str) {
        self.0.push((request, path));
    }

    /// Removes those that `nbt` has, and adds their requests to `matched`.
    pub fn apply<'n>(
        &self,
        splice: &mut Splice<'n>,
        nbt: Compound<'n>,
        holder: &Holder,
        level: &LevelDat,
        matched: &mut BTreeSet<usize>,
    ) -> Vec<(Change, LostContents)> {
        let mut changes = Vec::new();
        let mut paths = Vec::new();
        let mut held = None;
        for &(request, path) in &self.0 {
            let Some(found) = item_at(nbt, path) else { continue };
            matched.insert(request);
            if paths.contains(&path) {
                continue;
            }
            paths.push(path);
            // More than the stack's own amount may go: what a bag holds, or the same items as the
            // other slots of a compacting drawer show them.
            let before = held.take().unwrap_or_else(|| Holdings::of_document(nbt));
            let left = held.insert(holdings_without(nbt, &paths));
            let change = Change::RemoveItem {
                item: level.item_names().label(found.stack.id).into(),
                amount: found.amount,
                holder: holder.clone(),
                path: path.into(),
            };
            changes.push((change, before.missing_from(left)));
        }
        if !paths.is_empty() {
            remove_stacks(splice, nbt, &paths);
        }
        changes
    }
}

fn holdings_without(holder: Compound, paths: &[&str]) -> Holdings {
    let mut splice = Splice::new(holder.document_parts()[1]);
    remove_stacks(&mut splice, holder, paths);
    Holdings::of_document(Compound::checked(&splice.finish()))
}
