//! Handlers as registry files and golden files spell them.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::handlers::{OpaqueBlockHandler, PlaceholderHandler, TagHandler};
use super::{MAX_PAYLOAD_BYTES, Registry, Scope};
use crate::support::words::excerpt;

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

    /// The earliest version of golden files that has all of its keys.
    pub(crate) fn golden_version(&self) -> u32 {
        if self.mask || self.bytes.is_some() || self.opaque {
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
        let most_bytes = match self.per {
            Scope::Section => MAX_PAYLOAD_BYTES / 16,
            Scope::Chunk => MAX_PAYLOAD_BYTES,
        };
        if self.bytes.is_some_and(|bytes| bytes > most_bytes) {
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
