//! The JSON object of a report: a line for each field, and one for each element of its lists.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::finding::Finding;

/// It changes only if a field is removed or changes its meaning.
const SCHEMA: u32 = 1;
/// Values nested deeper than this stay on their line.
const BROKEN_DEPTH: usize = 2;

#[derive(Serialize)]
struct Document<'a, T> {
    schema: u32,
    #[serde(flatten)]
    body: &'a T,
    findings: &'a [Finding],
}

pub fn write(out: &mut impl Write, body: &impl Serialize, findings: &[Finding]) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(&mut *out, Shallow::default());
    Document { schema: SCHEMA, body, findings }.serialize(&mut serializer)?;
    writeln!(out)
}

/// The object of a job that could not be done.
pub fn write_failure(out: &mut impl Write, error: &str, findings: &[Finding]) -> io::Result<()> {
    write(out, &serde_json::json!({ "error": error }), findings)
}

/// The name that JSON gives to a variant of an enum.
pub fn name_of(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().into()
}

/// A list that is made while it is written, and never held whole.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Default)]
struct Shallow {
    depth: usize,
    /// Whether the innermost open list or object has no element yet.
    is_empty: bool,
}

impl Shallow {
    fn open<W: Write + ?Sized>(&mut self, out: &mut W, mark: &[u8]) -> io::Result<()> {
        (self.depth, self.is_empty) = (self.depth + 1, true);
        out.write_all(mark)
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, mark: &[u8]) -> io::Result<()> {
        if self.depth <= BROKEN_DEPTH && !self.is_empty {
            out.write_all(&b"\n    "[..2 * self.depth - 1])?;
        }
        (self.depth, self.is_empty) = (self.depth - 1, false);
        out.write_all(mark)
    }

    fn element<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.is_empty = false;
        let separator =
            if self.depth <= BROKEN_DEPTH { &b",\n    "[..2 + 2 * self.depth] } else { b"," };
        out.write_all(&separator[usize::from(first)..])
    }
}

impl Formatter for Shallow {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.element(out, first)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.element(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.depth <= BROKEN_DEPTH { b": " } else { b":" })
    }

    /// JSON itself lets through the C1 controls, on which some terminals act.
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        out.write_all(
            if fragment.is_ascii() { fragment.into() } else { super::visible(fragment) }.as_bytes(),
        )
    }
}
