//! Commands to copy into a shell.

use std::path::Path;

pub fn quoted(word: &str) -> String {
    // A shell takes `-4,69,9` as it is, but the quoting crate does not know that a comma is safe.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.,:/".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

/// A path that starts with `-` gets `./` before it, so that it is not taken for an option.
pub fn quoted_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_like_an_option = text.starts_with('-') && text != "-";
    if is_like_an_option { quoted(&format!("./{text}")) } else { quoted(&text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_one_word_and_never_an_option() {
        let paths = ["world/DIM-1", "my world", "-old", "-my world", "-"];
        let expected = ["world/DIM-1", "'my world'", "./-old", "'./-my world'", "-"];
        assert_eq!(paths.map(|path| quoted_path(Path::new(path))), expected);
    }
}
