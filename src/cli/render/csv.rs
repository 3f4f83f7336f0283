//! CSV that a spreadsheet cannot take for formulas.

use std::io::{self, Write};

use super::visible;

/// Writing cannot fail; the first error is kept for [`Csv::finish`].
pub struct Csv<'a> {
    writer: ::csv::Writer<&'a mut dyn Write>,
    outcome: ::csv::Result<()>,
}

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { writer: ::csv::Writer::from_writer(out), outcome: Ok(()) }
    }

    /// `header` has the names of the columns, with commas between them.
    pub fn table(&mut self, header: &str, rows: impl IntoIterator<Item = Vec<String>>) {
        self.outcome = self.writer.write_record(header.split(','));
        for row in rows {
            self.row(row);
        }
    }

    pub fn row(&mut self, row: Vec<String>) {
        if !self.is_closed() {
            self.outcome = self.writer.write_record(row.iter().map(|cell| as_plain_text(cell)));
        }
    }

    /// Whether a write has failed, as when the reader of a pipe has gone. The rest is then dropped.
    pub fn is_closed(&self) -> bool {
        self.outcome.is_err()
    }

    pub fn finish(mut self) -> io::Result<()> {
        match self.outcome.map_err(::csv::Error::into_kind) {
            Ok(()) => self.writer.flush(),
            Err(::csv::ErrorKind::Io(error)) => Err(error),
            Err(other) => Err(io::Error::other(format!("{other:?}"))),
        }
    }
}

/// A spreadsheet takes a cell that starts with `'` for text.
fn as_plain_text(cell: &str) -> String {
    let text = visible(cell);
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<i64>().is_err();
    if is_formula { format!("'{text}") } else { text.into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_quoted_and_a_negative_number_is_not() {
        let cells = ["=1+1", " @x", "-1+1", "-12", "a-b", "\t=1"].map(as_plain_text);
        assert_eq!(cells, ["'=1+1", "' @x", "'-1+1", "-12", "a-b", "\\u0009=1"]);
    }
}
