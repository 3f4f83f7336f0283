//! Registry files: a profile and the user's handlers, in TOML. See `docs/handlers.md`.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::handlers::TagHandler;
use super::{Profile, Registry, Scope};
use crate::support::text::{self, FileError};
use crate::support::words;

/// Far more than the 256 handlers of a registry need.
const MAX_SETTINGS_BYTES: usize = 1 << 20;

/// A handler that sends a stored byte array.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HandlerSpec {
    pub name: String,
    pub tag: String,
    pub per: Scope,
    pub max_bytes: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegistryFile {
    extends: Spanned<String>,
    #[serde(default)]
    handler: Vec<Spanned<HandlerSpec>>,
}

impl Registry {
    /// Reads a registry file: the profile that it `extends`, and its `[[handler]]` tables.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_reader(path.as_ref(), text::open(path.as_ref())?)
    }

    /// Reads the text of a registry file. `path` is only for messages.
    pub fn from_reader(path: impl AsRef<Path>, source: impl Read) -> Result<Self, FileError> {
        let path = path.as_ref();
        // The TOML parser needs many times its input in memory, so it only sees the lines that count.
        let (mut text, mut line_starts) = (String::new(), Vec::new());
        for (number, line) in (1..).zip(text::read(path, source)?.lines()) {
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                line_starts.push((text.len(), number));
                text.extend([line, "\n"]);
            }
            if text.len() > MAX_SETTINGS_BYTES {
                return Err(FileError::new(
                    path,
                    Some(number),
                    "the settings are past the limit of 1 MiB, without comments",
                ));
            }
        }
        let error_at = |offset: usize, cause: &str| {
            let line = line_starts.iter().rfind(|&&(start, _)| start <= offset);
            FileError::new(path, Some(line.map_or(1, |&(_, number)| number)), cause)
        };
        let file: RegistryFile = toml::from_str(&text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            error_at(offset, &error.message().replace("usize", "a number of bytes"))
        })?;
        let mut registry = Self::by_name(file.extends.get_ref())
            .map_err(|cause| error_at(file.extends.span().start, &cause))?;
        for spec in file.handler {
            let offset = spec.span().start;
            registry.declare(spec.into_inner()).map_err(|cause| error_at(offset, &cause))?;
        }
        Ok(registry)
    }

    pub(crate) fn by_name(name: &str) -> Result<Self, String> {
        Profile::named(name).map(Self::new).ok_or_else(|| {
            let known = words::list(Profile::all().iter().map(|profile| profile.name()));
            format!("unknown profile {:?}; the profiles are {known}", words::excerpt(name))
        })
    }

    pub(crate) fn declare(&mut self, spec: HandlerSpec) -> Result<(), String> {
        // Names are words of a golden file's lines.
        let is_plain = |c: char| c.is_alphanumeric() || "_-.:/|".contains(c);
        if spec.name.is_empty() || spec.name.len() > 255 || !spec.name.chars().all(is_plain) {
            let name = words::excerpt(&spec.name);
            return Err(format!(
                "the handler name {name:?} must be 1 to 255 letters, digits or any of _-.:/|"
            ));
        }
        if spec.tag.is_empty() {
            return Err(format!("the handler {} has an empty tag", spec.name));
        }
        self.register(TagHandler::new(spec.clone())).map_err(|error| error.to_string())?;
        self.declared.push(spec);
        Ok(())
    }
}
