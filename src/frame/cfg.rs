//! Forge's `.cfg` syntax: nested `name { }` categories, `T:name=value`, and lists from `T:name <`
//! to a line that starts with `>`. Comments start with `#`, except inside a list.

use std::path::Path;

use crate::finding::{Code, Finding, Findings, Place};
use crate::support::FileError;
use crate::support::words::excerpt;

const TEXT_AFTER_LIST_START: &str = "nothing may follow `<` on its line, not even a space: the \
    game would discard this file, and use its defaults";
const OPEN_LIST: &str = "this list is never closed; end it with a line that starts with `>`";

/// Lines of a file, each with its number.
pub(super) type Lines = Vec<(usize, Box<str>)>;

#[derive(Debug)]
pub(super) struct Property<'a> {
    pub line: usize,
    pub value: Value<'a>,
}

#[derive(Debug)]
pub(super) enum Value<'a> {
    /// With any spaces around it, which Forge keeps.
    Single(&'a str),
    /// Each item with its line. Blank lines and comments are items too.
    List(Lines),
}

/// Whether `text` is in this syntax, and not a plain list of rules.
pub(super) fn is_forge_syntax(text: &str) -> bool {
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.contains("->"));
    lines.any(|line| line.contains(['{', '}', '<', '=']))
}

/// A line of a config, quoted unless it is blank.
pub(super) fn place(path: &Path, line: usize, text: &str) -> Place {
    let detail = if text.is_empty() { None } else { Some(excerpt(text)) };
    Place { line: Some(line), detail, ..Place::in_file(path) }
}

/// Checks the whole file, and returns the last property `name` of the top-level `category`. A
/// property that the game would not find, because its case or category is wrong, is a finding.
pub(super) fn find<'a>(
    path: &Path,
    text: &'a str,
    category: &str,
    name: &str,
    findings: &mut Findings,
) -> Result<Option<Property<'a>>, FileError> {
    let mut lines = (1..).zip(text.lines());
    // As in Forge, categories that are still open at the end are fine.
    let mut open = Vec::new();
    let mut found = None;
    while let Some((mut line, mut rest)) = lines.next() {
        loop {
            let fail = move |cause: &str| FileError::new(path, Some(line), cause);
            rest = rest.trim_start();
            if rest.is_empty() || rest.starts_with(['#', '~']) {
                break;
            }
            if let Some(after) = rest.strip_prefix('}') {
                if open.pop().is_none() {
                    return Err(fail("this `}` closes no category"));
                }
                rest = after;
                continue;
            }
            let (own_name, after) = split_name(rest).map_err(|cause| fail(&cause))?;
            let mut marks = after.chars();
            let property = match marks.next() {
                Some('{') => {
                    open.push(own_name);
                    rest = marks.as_str();
                    continue;
                }
                Some('=' | '<') if open.is_empty() => {
                    return Err(fail(&format!("{:?} is outside any category", excerpt(own_name))));
                }
                Some('=') => {
                    rest = "";
                    Property { line, value: Value::Single(marks.as_str()) }
                }
                Some('<') => {
                    if !marks.as_str().is_empty() {
                        return Err(fail(TEXT_AFTER_LIST_START));
                    }
                    let (items, end) = read_list(&mut lines).ok_or_else(|| fail(OPEN_LIST))?;
                    let property = Property { line, value: Value::List(items) };
                    (line, rest) = end;
                    property
                }
                _ => {
                    let cause = "expected `{`, `=` or `<` after a name";
                    return Err(fail(&format!("{cause}, in {:?}", excerpt(rest))));
                }
            };
            if open == [category] && own_name == name {
                found = Some(property);
            } else if own_name.eq_ignore_ascii_case(name) {
                findings.push(misplaced(path, property.line, category, name));
            }
        }
    }
    Ok(found)
}

fn misplaced(path: &Path, line: usize, category: &str, name: &str) -> Finding {
    let message = format!(
        "The game does not read this setting, so it was ignored here too. It must be {name:?} in \
         the top-level category {category:?}, with exactly those capitals."
    );
    Finding::new(Code::ConfigIgnored, message).at(place(path, line, ""))
}

/// A name without its type letter and quotes, and what follows it.
fn split_name(text: &str) -> Result<(&str, &str), String> {
    let text = match text.as_bytes() {
        [kind, b':', ..] if kind.is_ascii_alphabetic() => text[2..].trim_start(),
        _ => text,
    };
    let (name, after) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').ok_or("a quote is never closed")?,
        None => {
            let is_bare = |c: char| c.is_alphanumeric() || c.is_whitespace() || "._-".contains(c);
            let (name, after) = text.split_at(text.find(|c| !is_bare(c)).unwrap_or(text.len()));
            (name.trim_end(), after)
        }
    };
    if name.is_empty() {
        Err(format!("expected a name, in {:?}", excerpt(text)))
    } else {
        Ok((name, after.trim_start()))
    }
}

type Numbered<'a> = (usize, &'a str);

/// The items, and what follows the `>` on its line.
fn read_list<'a>(lines: &mut impl Iterator<Item = Numbered<'a>>) -> Option<(Lines, Numbered<'a>)> {
    let mut items = Vec::new();
    for (line, text) in lines {
        match text.trim().strip_prefix('>') {
            Some(after) => return Some((items, (line, after))),
            None => items.push((line, text.trim().into())),
        }
    }
    None
}
