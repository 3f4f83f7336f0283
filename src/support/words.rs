//! Numbers and names as messages spell them.

use std::fmt::{self, Display, Formatter};

/// Displays an integer with commas between thousands.
#[derive(Clone, Copy, Debug)]
pub struct Grouped<T>(pub T);

impl<T: Display> Display for Grouped<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let plain = self.0.to_string();
        let digits = plain.trim_start_matches('-');
        let mut text = String::new();
        if plain.starts_with('-') {
            text.push('-');
        } else if f.sign_plus() && digits != "0" {
            text.push('+');
        }
        for (index, digit) in digits.chars().enumerate() {
            if index > 0 && (digits.len() - index).is_multiple_of(3) {
                text.push(',');
            }
            text.push(digit);
        }
        f.pad(&text)
    }
}

/// `1 chunk`, `2,048 chunks`, `3 tile entities`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = Grouped(number).to_string();
    if number == "1" {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e'])) {
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

/// The items with commas between them.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The name that JSON gives to a variant of an enum.
pub fn json_name(variant: impl serde::Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().into()
}

/// `c0 b8 02`.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let most_edits = (name.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= most_edits)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= most_edits)
        .min()
        .map(|(_, candidate)| candidate)
}

/// `stone` of `minecraft:stone`.
pub fn without_mod(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, rest)| rest)
}

/// The start of a text from a file, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_signed() {
        assert_eq!(
            format!("{} {} {}", Grouped(999), Grouped(1_234_567), Grouped(-123_456)),
            "999 1,234,567 -123,456"
        );
        assert_eq!(format!("{:+} {:+}", Grouped(2048), Grouped(0)), "+2,048 0");
        assert_eq!(
            [count(1, "array"), count(2, "array"), count(2, "entity")],
            ["1 array", "2 arrays", "2 entities"]
        );
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(nearest("Stvee", ["Alex", "Steve"]), Some("Steve"));
        assert_eq!(nearest("Herobrine", ["Alex", "Steve"]), None);
    }

    #[test]
    fn an_excerpt_is_cut_between_characters() {
        assert_eq!(excerpt(&"é".repeat(80)), "é".repeat(80));
        assert_eq!(excerpt(&"é".repeat(81)), "é".repeat(80) + "...");
    }
}
