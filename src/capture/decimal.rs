//! Bytes as Java's `Arrays.toString` prints them, `[120, -100, 5]`, among the other text of a log.

use crate::support::words::excerpt;

/// A shorter list is taken for something else, such as a position. No packet is that short.
const MIN_BYTES: usize = 4;

/// Finds the lists in one line after another. A list may go on over several lines.
#[derive(Default)]
pub(super) struct DecimalLists {
    /// The bytes since the last `[`, as long as they can be those of a list.
    open: Option<Vec<u8>>,
    /// Whether no comma has followed the last of them, so that it may lack digits.
    ends_in_number: bool,
}

impl DecimalLists {
    /// Whether `text` has such a list. One of two-digit numbers alone could be hex.
    pub fn are_in(text: &str) -> bool {
        text.split('[').skip(1).any(|rest| {
            let bytes = Vec::from_iter(rest.split([',', ']']).map_while(parse_byte));
            bytes.len() >= MIN_BYTES && bytes.iter().any(|byte| !(10..=99).contains(byte))
        })
    }

    /// Returns the bytes of the lists that end in this line.
    pub fn read_line(&mut self, line: &str) -> Result<Vec<u8>, String> {
        let mut closed = Vec::new();
        for piece in line.split_inclusive(['[', ',', ']']) {
            let number = piece.trim_end_matches([',', ']']).trim();
            if let Some(bytes) = &mut self.open
                && !number.is_empty()
            {
                let is_unfinished = !piece.ends_with([',', ']']);
                self.ends_in_number = is_unfinished;
                match parse_byte(number) {
                    Some(byte) => bytes.push(byte),
                    None if bytes.len() < MIN_BYTES => self.open = None,
                    None if is_unfinished && number == "-" => self.ends_in_number = false,
                    None => {
                        let shown = excerpt(number);
                        return Err(format!("a list of bytes has `{shown}`, which is not a byte"));
                    }
                }
            }
            if piece.ends_with('[') {
                self.open = Some(Vec::new());
            } else if piece.ends_with(']') {
                closed.extend(
                    self.open.take().filter(|bytes| bytes.len() >= MIN_BYTES).unwrap_or_default(),
                );
            }
        }
        Ok(closed)
    }

    /// If the text ends inside a list, the bytes of that list that are surely whole.
    pub fn finish(self) -> Option<Vec<u8>> {
        let mut bytes = self.open.filter(|bytes| bytes.len() >= MIN_BYTES)?;
        if self.ends_in_number {
            bytes.pop();
        }
        Some(bytes)
    }
}

/// Signed or unsigned. Java prints no leading zeros, which hex does.
fn parse_byte(text: &str) -> Option<u8> {
    let text = text.trim();
    let value: i16 = text.parse().ok().filter(|value| (-128..=255).contains(value))?;
    if value.to_string() == text { Some(value as u8) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_other_brackets_of_a_log_line_are_passed_over() {
        let line = "[12:00:01] [7] at [1, 64, -3]: [120, -100, 5, 255] and [0, 1,";
        let mut lists = DecimalLists::default();
        assert!(DecimalLists::are_in(line));
        assert_eq!(lists.read_line(line), Ok(vec![120, 156, 5, 255]));
        assert_eq!(lists.read_line(" 2, 3] done"), Ok(vec![0, 1, 2, 3]));
        assert!(lists.read_line("[1, 2, 3, 4, 256]").is_err());
    }

    #[test]
    fn hex_in_brackets_is_not_decimal() {
        for text in ["[05, 00, 12, 13, 14, 15]", "[21, 22, 23, 24, 00]", "[0x1, 0x2, 0x3, 0x4]"] {
            assert!(!DecimalLists::are_in(text), "{text}");
        }
    }
}
