//! The JSON object of a report.

use std::io::{self, Write};

use serde::ser::Error;
use serde::{Serialize, Serializer};

use super::visible;
use crate::finding::Finding;

/// It changes only if a field is removed or changes its meaning.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Document<'a, T> {
    schema: u32,
    #[serde(flatten)]
    body: &'a T,
    findings: &'a [Finding],
}

pub fn write(out: &mut impl Write, body: &impl Serialize, findings: &[Finding]) -> io::Result<()> {
    let document = Document { schema: SCHEMA, body, findings };
    serde_json::to_writer_pretty(EscapeControls(&mut *out), &document)?;
    writeln!(out)
}

/// The object of a job that could not be done.
pub fn write_failure(out: &mut impl Write, error: &str, findings: &[Finding]) -> io::Result<()> {
    write(out, &serde_json::json!({ "error": error }), findings)
}

/// A value that is written on one line, as an element of a list that can be very long.
pub struct OneLine<T>(pub T);

impl<T: Serialize> Serialize for OneLine<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::value::to_raw_value(&self.0).map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// A list that is made while it is written, and never held whole. Each element takes one line.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0().into_iter().map(OneLine))
    }
}

/// JSON itself lets through the C1 controls, on which some terminals act. The serializer writes
/// whole characters, and never a line break together with a string's text.
struct EscapeControls<W>(W);

impl<W: Write> Write for EscapeControls<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() {
            self.0.write_all(bytes)?;
        } else {
            self.0.write_all(visible(&String::from_utf8_lossy(bytes)).as_bytes())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_has_a_line_for_each_element_and_controls_are_escaped() {
        #[derive(Serialize)]
        struct Body<L> {
            name: &'static str,
            list: L,
        }
        let body = Body { name: "é\u{9b}\n", list: Lazy(|| [(1, "\u{202e}"), (2, "")]) };
        let mut out = Vec::new();
        write(&mut out, &body, &[]).unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(text.contains("\"name\": \"é\\u009b\\n\",\n"), "{text}");
        assert!(text.contains("\n    [1,\"\\u202e\"],\n    [2,\"\"]\n"), "{text}");
    }
}
