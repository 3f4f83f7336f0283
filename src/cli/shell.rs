//! Commands to copy into a shell: a Unix one, or on Windows both `cmd.exe` and PowerShell.

use std::path::Path;

/// After this word, PowerShell hands on the rest of a line as `cmd.exe` would. `cmd.exe` hands on
/// the word itself, so on Windows the program ignores it.
pub const STOP_PARSING: &str = "--%";

/// A value as one word. Every value needs this, since PowerShell reads even `4,70,4` as a list.
pub fn quoted(word: &str) -> String {
    if cfg!(windows) { quoted_for_windows(word) } else { quoted_for_unix(word) }
}

/// A path that starts with `-` gets `./` before it, so that it is not taken for an option.
pub fn quoted_path(path: &Path) -> String {
    // On Windows, a `\` at the end would escape the closing quote.
    let path = if cfg!(windows) { path.components().as_path() } else { path };
    let text = path.to_string_lossy();
    let is_like_an_option = text.starts_with('-') && text != "-";
    if is_like_an_option { quoted(&format!("./{text}")) } else { quoted(&text) }
}

/// An option with its value. A name that starts with `-` is joined to it with `=`, so that it is not
/// taken for another option. `--dim` and the options for positions take negative numbers as they are.
pub fn option(name: &str, value: &str) -> String {
    let is_numeric = name == "--dim" && value.parse::<i32>().is_ok()
        || value.contains(',') && value.chars().all(|c| c.is_ascii_digit() || "-,.".contains(c));
    if value.starts_with('-') && !is_numeric {
        quoted(&format!("{name}={value}"))
    } else {
        format!("{name} {}", quoted(value))
    }
}

fn is_plain(word: &str, punctuation: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn quoted_for_unix(word: &str) -> String {
    // A shell takes `-4,69,9` as it is, but the quoting crate does not know that a comma is safe.
    if is_plain(word, "_-.,:/") {
        return word.into();
    }
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

/// Both shells take double quotes, but PowerShell gives `$`, `` ` `` and quotes a meaning in them.
fn quoted_for_windows(word: &str) -> String {
    // PowerShell splits a word such as `-a.b` in two.
    if is_plain(word, r"_-.:/\") && (!word.starts_with('-') || is_plain(word, "-")) {
        return word.into();
    }
    let may_name_a_variable = word.matches('%').count() > 1;
    let mut text = String::from('"');
    let close_quotes = |text: &mut String| {
        // Backslashes count as escapes only before a quote.
        let backslashes = text.len() - text.trim_end_matches('\\').len();
        text.push_str(&"\\".repeat(backslashes));
        text.push('"');
    };
    for c in word.chars() {
        if c == '"' {
            close_quotes(&mut text);
            text.push('"');
        } else if may_name_a_variable && text.ends_with('%') && (c.is_alphanumeric() || c == '_') {
            // No variable has a quote in its name, so `%"P"ATH%` is left as it is.
            text.extend(['"', c, '"']);
        } else {
            text.push(c);
        }
    }
    close_quotes(&mut text);
    let is_same_in_powershell = !may_name_a_variable
        && !word.contains(['$', '`', '"', '“', '”', '„'])
        && !word.ends_with('\\')
        && !word.is_empty();
    if is_same_in_powershell { text } else { format!("{STOP_PARSING} {text}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_path_is_one_word_and_never_an_option() {
        let paths = ["world/DIM-1", "my world", "-old", "-my world", "-"];
        let expected = ["world/DIM-1", "'my world'", "./-old", "'./-my world'", "-"];
        assert_eq!(paths.map(|path| quoted_path(Path::new(path))), expected);
    }

    #[test]
    fn only_a_name_that_starts_with_a_hyphen_is_joined_to_its_option() {
        assert_eq!(option("--player", "-Steve"), quoted("--player=-Steve"));
        assert_eq!(option("--player", "-1"), quoted("--player=-1"));
        assert_eq!(option("--player", "Steve"), "--player Steve");
        assert_eq!(option("--dim", "-1"), "--dim -1");
        assert_eq!(option("--chunk", "-1,2"), format!("--chunk {}", quoted("-1,2")));
    }

    #[test]
    fn a_word_for_windows_means_the_same_in_both_shells() {
        let cases = [
            (r"D:\saves\world", r"D:\saves\world"),
            (r"sick\New World", r#""sick\New World""#),
            ("Items[0]", r#""Items[0]""#),
            ("-4,69,9", r#""-4,69,9""#),
            ("-a.b", r#""-a.b""#),
            ("Tom's & 50%", r#""Tom's & 50%""#),
            ("$(calc)", r#"--% "$(calc)""#),
            ("%PATH%", r#"--% "%"P"ATH%""#),
            (r#"a\"b c\"#, r#"--% "a\\""b c\\""#),
        ];
        for (word, expected) in cases {
            assert_eq!(quoted_for_windows(word), expected);
        }
    }
}
