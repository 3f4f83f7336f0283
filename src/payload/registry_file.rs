//! Registry files: a profile and the user's handlers, in TOML. See `docs/handlers.md`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::{BlockDeclaration, Declaration, Profile, Registry};
use crate::support::text::{self, FileError};
use crate::support::words;

/// Far more than the 256 handlers of a registry need.
const MAX_SETTINGS_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegistryFile {
    extends: Spanned<String>,
    #[serde(default)]
    disable: Vec<Spanned<String>>,
    #[serde(default)]
    budgets: BTreeMap<String, Spanned<usize>>,
    #[serde(default)]
    handler: Vec<Spanned<Declaration>>,
    #[serde(default)]
    block_handler: Vec<Spanned<BlockDeclaration>>,
}

impl Registry {
    /// Reads a registry file: the profile that it `extends`, the handlers to `disable`, and its
    /// `[[handler]]`, `[[block_handler]]` and `[budgets]` tables.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_reader(path.as_ref(), text::open(path.as_ref())?)
    }

    /// Reads the text of a registry file. `path` is only for messages.
    pub fn from_reader(path: impl AsRef<Path>, source: impl Read) -> Result<Self, FileError> {
        let path = path.as_ref();
        // The TOML parser needs many times its input in memory, so it only sees the lines that
        // count.
        let (mut text, mut line_starts) = (String::new(), Vec::new());
        for (number, line) in (1..).zip(text::read(path, source)?.lines()) {
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                line_starts.push((text.len(), number));
                text.extend([line, "\n"]);
            }
            if text.len() > MAX_SETTINGS_BYTES {
                let cause = "the settings are past the limit of 1 MiB, without comments";
                return Err(FileError::new(path, Some(number), cause));
            }
        }
        let error_at = |offset: usize, cause: &str| {
            let line = line_starts.iter().rfind(|&&(start, _)| start <= offset);
            FileError::new(path, Some(line.map_or(1, |&(_, number)| number)), cause)
        };
        let file: RegistryFile = toml::from_str(&text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let start = line_starts.iter().rfind(|&&(start, _)| start <= offset);
            let line = start.and_then(|&(start, _)| text[start..].lines().next());
            if let Some(cause) = line.and_then(pasting_mistake) {
                return error_at(offset, cause);
            }
            let cause = error.message().replace("usize", "a number of bytes");
            error_at(offset, &cause.replace("u16", "a number of bytes, up to 65,535"))
        })?;
        let mut registry = Self::by_name(file.extends.get_ref())
            .map_err(|cause| error_at(file.extends.span().start, &cause))?;
        for name in file.disable {
            let disabled = registry.disable(name.get_ref());
            disabled.map_err(|error| error_at(name.span().start, &error.to_string()))?;
        }
        for table in file.handler {
            let offset = table.span().start;
            registry.declare(table.into_inner()).map_err(|cause| error_at(offset, &cause))?;
        }
        for table in file.block_handler {
            let (offset, mut declaration) = (table.span().start, table.into_inner());
            // In ChunkAPI two handlers of one name are one manager, which has one order.
            let namesake = registry.handler(&declaration.name);
            declaration.order = declaration.order.or(namesake.map(|handler| handler.order()));
            registry.declare_block(declaration).map_err(|cause| error_at(offset, &cause))?;
        }
        for (name, budget) in file.budgets {
            let changed = registry.set_budget(&name, *budget.get_ref());
            changed.map_err(|cause| error_at(budget.span().start, &cause))?;
        }
        Ok(registry)
    }

    pub(crate) fn by_name(name: &str) -> Result<Self, String> {
        Profile::named(name).map(Self::new).ok_or_else(|| {
            let known = words::list(Profile::all().iter().map(|profile| profile.name()));
            format!("unknown profile {:?}; the profiles are {known}", words::excerpt(name))
        })
    }
}

/// What copying from a web page has done to a line that is not TOML. The parser would only say what
/// it expected there.
fn pasting_mistake(line: &str) -> Option<&'static str> {
    let setting = line.split('#').next().unwrap_or_default();
    if setting.trim_start().starts_with("```") {
        Some("this is the fence of a Markdown code block; keep only the lines between the fences")
    } else if setting.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("the line has a no-break space or the like; type a plain space in its place")
    } else if setting.contains(['“', '”']) {
        Some("the line has curly quotes; type straight ones in their place")
    } else {
        None
    }
}
