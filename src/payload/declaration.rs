//! Handlers as registry files and golden files spell them.

use serde::{Deserialize, Serialize};

use super::handlers::{OpaqueBlockHandler, TagHandler};
use super::{Registry, Scope};
use crate::support::words::excerpt;

/// A `[[handler]]` table of a registry file: a handler that sends a stored array.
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
    pub(crate) fn steps(&self) -> &[String] {
        self.path.as_deref().unwrap_or(self.tag.as_slice())
    }

    /// Whether it has a key that version 1 of golden files lacks.
    pub(crate) fn has_later_keys(&self) -> bool {
        self.path.is_some() || self.order != 0
    }
}

impl Registry {
    pub(crate) fn declare(&mut self, declaration: Declaration) -> Result<(), String> {
        let name = &declaration.name;
        check_name(name)?;
        if declaration.tag.is_some() == declaration.path.is_some() {
            return Err(format!("the handler {name} needs either a `tag` or a `path`"));
        }
        if declaration.steps().is_empty() || declaration.steps().iter().any(String::is_empty) {
            return Err(format!("the handler {name} has an empty tag or path"));
        }
        self.register(TagHandler::new(declaration)).map_err(|error| error.to_string())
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
