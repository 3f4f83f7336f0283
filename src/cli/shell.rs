//! Commands to copy into a shell.

use std::path::Path;

pub fn quoted(word: &str) -> String {
    // A shell would take `-4,69,9` as it is, but the quoting crate does not know the comma is safe.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.,:/".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

pub fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}
