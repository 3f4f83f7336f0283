//! Handlers as registry files and golden files spell them.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::handlers::{OpaqueBlockHandler, PlaceholderHandler, TagHandler};
use super::{Header, MAX_PAYLOAD_BYTES, Registry, Scope};
use crate::chunk::SectionMask;
use crate::support::words::{count, excerpt};

/// A `[[handler]]` table of a registry file: a handler that is described, and not written in Rust.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<Vec<String>>,
    pub(crate) per: Scope,
    pub(crate) max_bytes: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) order: i32,
    /// Whether a u16 of the sections that have something to send comes first.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) mask: bool,
    /// In place of a tag: this many zeros for each section or chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bytes: Option<usize>,
    /// In place of a tag: nothing is known of what it sends.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) opaque: bool,
    /// Whether it sends only where there is a sky.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) sky: bool,
    /// How many bytes each of its arrays has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) length: Option<usize>,
}

/// A `[[block_handler]]` table of a registry file: a value of fixed width in every changed block.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct BlockDeclaration {
    pub(crate) name: String,
    pub(crate) bytes: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) order: Option<i32>,
}

fn is_zero(order: &i32) -> bool {
    *order == 0
}

impl Declaration {
    /// The names of the tags that lead to its array, from a section or from `Level`.
    /// There are none if it sends no stored array.
    pub(crate) fn steps(&self) -> &[String] {
        self.path.as_deref().unwrap_or(self.tag.as_slice())
    }

    /// The bytes that come before those of its first section.
    pub(crate) fn mask_bytes(&self) -> usize {
        if self.mask { 2 } else { 0 }
    }

    /// Whether it sends nothing at all in this packet, for want of a sky.
    pub(crate) fn is_silent(&self, header: &Header) -> bool {
        self.sky && !header.has_sky
    }

    /// The most that it writes for this many sections. Unless the size of each part is declared,
    /// that is the sections' share of the budget.
    pub(super) fn worst_case_bytes(&self, sections: usize) -> usize {
        let mask_bytes = self.mask_bytes();
        match (self.bytes.or(self.length), self.per) {
            (Some(bytes), Scope::Section) => mask_bytes + sections * bytes,
            (Some(bytes), Scope::Chunk) => bytes,
            (None, Scope::Section) => {
                mask_bytes + self.max_bytes.saturating_sub(mask_bytes).saturating_mul(sections) / 16
            }
            (None, Scope::Chunk) => self.max_bytes,
        }
    }

    /// Says how a slice that was received breaks `sky` or `length`, if it does. `has_sky` is `None`
    /// where the packet does not tell.
    pub(crate) fn check_slice(
        &self,
        slice: &[u8],
        header: &Header,
        has_sky: Option<bool>,
    ) -> Result<(), String> {
        let sent = || format!("{} sent {}", self.name, count(slice.len(), "byte"));
        if self.sky && has_sky != Some(true) && slice.is_empty() {
            return Ok(());
        }
        if self.sky && has_sky == Some(false) {
            return Err(format!("{} without a sky", sent()));
        }
        if self.sky && slice.is_empty() && (self.mask || self.fixed_bytes(header) > 0) {
            return Err(format!("{} sent nothing, though there is a sky", self.name));
        }
        let Some(length) = self.length else { return Ok(()) };
        // Without a mask, nothing says which sections lack the array.
        let (fewest, most) = match (self.per, slice.first_chunk()) {
            (Scope::Section, Some(&mask)) if self.mask => {
                let arrays = SectionMask(u16::from_be_bytes(mask)).len();
                (arrays, arrays)
            }
            (Scope::Section, _) => (0, header.sections.len()),
            (Scope::Chunk, _) => (0, 1),
        };
        if (fewest..=most).any(|arrays| slice.len() == self.mask_bytes() + arrays * length) {
            return Ok(());
        }
        let lead = if self.mask { "a mask and" } else { "up to" };
        let (arrays, each) = (count(most, "whole array"), count(length, "byte"));
        Err(format!("{}, in place of {lead} {arrays} of {each}", sent()))
    }

    /// What `bytes` makes it send in this packet, after any mask.
    pub(super) fn fixed_bytes(&self, header: &Header) -> usize {
        let times = match self.per {
            Scope::Section => header.sections.len(),
            Scope::Chunk => usize::from(header.full),
        };
        times * self.bytes.unwrap_or(0)
    }

    /// The earliest version of golden files that has all of its keys.
    pub(crate) fn golden_version(&self) -> u32 {
        if self.sky || self.length.is_some() {
            4
        } else if self.mask || self.bytes.is_some() || self.opaque {
            3
        } else if self.path.is_some() || self.order != 0 {
            2
        } else {
            1
        }
    }

    fn check_keys(&self) -> Result<(), &'static str> {
        let has_array = self.tag.is_some() || self.path.is_some();
        let sources = [self.tag.is_some(), self.path.is_some(), self.bytes.is_some(), self.opaque];
        if sources.into_iter().filter(|&is_given| is_given).count() != 1 {
            return Err("needs exactly one of `tag`, `path`, `bytes` and `opaque = true`");
        }
        if has_array && (self.steps().is_empty() || self.steps().iter().any(String::is_empty)) {
            return Err("has an empty tag or path");
        }
        if self.mask && self.per != Scope::Section {
            return Err("has a mask of sections, so it needs `per = \"section\"`");
        }
        if self.mask && self.opaque {
            return Err("is opaque, so `mask` has no meaning for it");
        }
        if self.length.is_some() && !has_array {
            return Err("sends no stored array, so `length` has no meaning for it");
        }
        if self.length == Some(0) {
            return Err("has a `length` of 0; a handler that sends nothing has `bytes = 0`");
        }
        let most_bytes = match self.per {
            Scope::Section => MAX_PAYLOAD_BYTES / 16,
            Scope::Chunk => MAX_PAYLOAD_BYTES,
        };
        if self.bytes.or(self.length).is_some_and(|bytes| bytes > most_bytes) {
            return Err("would send more than the limit of 16 MiB for a chunk");
        }
        Ok(())
    }
}

impl Registry {
    pub(crate) fn declare(&mut self, declaration: Declaration) -> Result<(), String> {
        let name = &declaration.name;
        check_name(name)?;
        declaration.check_keys().map_err(|cause| format!("the handler {name} {cause}"))?;
        let registered = if declaration.steps().is_empty() {
            self.register(PlaceholderHandler(declaration))
        } else {
            self.register(TagHandler::new(declaration))
        };
        registered.map_err(|error| error.to_string())
    }

    pub(crate) fn declare_block(&mut self, declaration: BlockDeclaration) -> Result<(), String> {
        check_name(&declaration.name)?;
        let handler = OpaqueBlockHandler(declaration);
        self.register_block_handler(handler).map_err(|error| error.to_string())
    }
}

fn check_name(name: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.:/|".contains(c);
    if name.is_empty() || name.len() > 255 || !name.chars().all(is_plain) {
        let name = excerpt(name);
        return Err(format!(
            "the handler name {name:?} must be 1 to 255 letters, digits or any of _-.:/|"
        ));
    }
    Ok(())
}
