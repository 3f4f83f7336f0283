//! What a test world lacks, so that a handler's mistakes there would not be caught.

use std::collections::BTreeSet;

use crate::chunk::Chunk;
use crate::payload::{Registry, Scope};

/// The kinds of sections that some chunks have.
#[derive(Default)]
pub(super) struct Tested {
    has_empty_section: bool,
    has_even_section: bool,
    has_odd_section: bool,
    /// The indices of the handlers whose array is absent from some section or chunk.
    absent_arrays: BTreeSet<usize>,
}

impl Tested {
    pub fn of(registry: &Registry, chunk: &Chunk) -> Self {
        let mut tested = Self::default();
        for (y, section) in chunk.sections() {
            tested.has_empty_section |= section.is_empty();
            tested.has_even_section |= y % 2 == 0;
            tested.has_odd_section |= y % 2 == 1;
        }
        for (index, handler) in registry.handlers().enumerate() {
            if let Some(declared) = handler.declaration()
                && declared.stored_lengths(chunk).iter().any(|(_, length)| length.is_none())
            {
                tested.absent_arrays.insert(index);
            }
        }
        tested
    }

    pub fn add(&mut self, other: Self) {
        self.has_empty_section |= other.has_empty_section;
        self.has_even_section |= other.has_even_section;
        self.has_odd_section |= other.has_odd_section;
        self.absent_arrays.extend(other.absent_arrays);
    }

    /// A sentence for each kind that is lacking.
    pub fn gaps(&self, registry: &Registry) -> Vec<String> {
        let mut gaps = Vec::new();
        if !self.has_empty_section {
            gaps.push(
                "There is no empty section, which updates send and full packets skip.".into(),
            );
        }
        if !self.has_even_section {
            gaps.push("There is no section of an even number, so update-5555 sends none.".into());
        }
        if !self.has_odd_section {
            gaps.push("There is no section of an odd number, so update-aaaa sends none.".into());
        }
        for (index, handler) in registry.handlers().enumerate() {
            let has_array = handler.declaration().is_some_and(|it| !it.steps().is_empty());
            if has_array && !self.absent_arrays.contains(&index) {
                let place = if handler.scope() == Scope::Section { "section" } else { "chunk" };
                gaps.push(format!("There is no {place} without the array of {}.", handler.name()));
            }
        }
        gaps
    }
}
