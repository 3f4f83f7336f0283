//! A handler of the user's that never wrote, and the arrays that it may have meant.

use std::collections::BTreeSet;

use super::Ledger;
use crate::finding::{Code, Finding, Findings};
use crate::nbt::{Compound, Tag, decode_string};
use crate::payload::{Declaration, Scope};
use crate::support::words::{excerpt, list};
use crate::world::Dimension;

/// Arrays are looked for in this many chunks, spread over each of this many dimensions.
const SAMPLED_CHUNKS: usize = 64;
const SAMPLED_DIMENSIONS: usize = 8;
const MAX_DEPTH: usize = 8;
const MAX_ARRAYS: usize = 4096;
const SHOWN_ARRAYS: usize = 3;

/// Where an array is stored: in a section or in `Level`, and below which tags.
type ArrayPath = (Scope, Vec<String>);

impl Ledger<'_> {
    /// Such a handler's tag is usually misspelt.
    pub fn report_unused(&self, findings: &mut Findings) {
        let mut arrays = None;
        for (handler, used) in self.registry.handlers().zip(&self.usage.handlers) {
            let declared = handler.declaration();
            let has_no_array = declared.is_some_and(|declared| declared.steps().is_empty());
            let has_written = used.peak_bytes > declared.map_or(0, Declaration::mask_bytes);
            let is_added = self.registry.is_added(handler);
            if !is_added || has_no_array || has_written || self.usage.chunks == 0 {
                continue;
            }
            let advice = declared.map_or(String::new(), |declared| {
                advice(declared, arrays.get_or_insert_with(|| stored_arrays(self.dimensions)))
            });
            let message = format!(
                "The handler {} wrote nothing for any chunk, so its budget is untested.{advice}",
                used.name
            );
            findings.push(Finding::new(Code::HandlerUnused, message));
        }
    }
}

fn advice(declared: &Declaration, arrays: &BTreeSet<ArrayPath>) -> String {
    let spelled = |steps: &[String]| excerpt(&steps.join("/")).to_lowercase();
    let last = |steps: &[String]| spelled(&steps[steps.len().saturating_sub(1)..]);
    let wanted = declared.steps();
    let mut nearest = Vec::from_iter(arrays);
    nearest.sort_by_cached_key(|(scope, steps)| {
        let edits =
            |of: &dyn Fn(&[String]) -> String| strsim::osa_distance(&of(wanted), &of(steps));
        (edits(&last), edits(&spelled), *scope != declared.per)
    });
    let described = nearest.iter().take(SHOWN_ARRAYS).map(|(scope, steps)| {
        let per = if *scope == Scope::Section { "section" } else { "chunk" };
        match &steps[..] {
            [tag] => format!("`tag = {tag:?}` per {per}"),
            path => format!("`path = {path:?}` per {per}"),
        }
    });
    let sky = if declared.sky { " It sends only where there is a sky." } else { "" };
    let rule = format!("{sky} Its tag must be a byte or int array, and is case-sensitive.");
    if nearest.is_empty() {
        rule
    } else {
        format!("{rule} The nearest that exist are {}.", list(described))
    }
}

fn stored_arrays(dimensions: &[Dimension]) -> BTreeSet<ArrayPath> {
    let mut arrays = BTreeSet::new();
    for dimension in dimensions.iter().take(SAMPLED_DIMENSIONS) {
        let stride = dimension.chunks().count().div_ceil(SAMPLED_CHUNKS).max(1);
        let mut reader = dimension.reader();
        let positions = dimension.chunks().flatten().step_by(stride);
        // The scan has reported those that cannot be read.
        for chunk in positions.filter_map(|pos| reader.read(pos).ok().flatten()) {
            let sections = chunk.sections().filter_map(|(_, section)| section.nbt());
            let roots = sections.map(|root| (Scope::Section, root));
            for (scope, root) in roots.chain(chunk.nbt().map(|root| (Scope::Chunk, root))) {
                collect(root, &(scope, Vec::new()), &mut arrays);
            }
        }
    }
    arrays
}

fn collect(compound: Compound, (scope, above): &ArrayPath, arrays: &mut BTreeSet<ArrayPath>) {
    for (name, tag) in compound.entries() {
        if arrays.len() >= MAX_ARRAYS {
            return;
        }
        let here = || (*scope, [&above[..], &[excerpt(&decode_string(name))]].concat());
        match tag {
            Tag::ByteArray(_) | Tag::IntArray(_) => {
                arrays.insert(here());
            }
            Tag::Compound(inner) if above.len() < MAX_DEPTH => collect(inner, &here(), arrays),
            _ => {}
        }
    }
}
