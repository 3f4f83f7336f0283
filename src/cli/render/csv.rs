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
        rows.into_iter().for_each(|row| self.row(row));
    }

    pub fn row(&mut self, row: Vec<String>) {
        if self.outcome.is_ok() {
            self.outcome = self.writer.write_record(row.into_iter().map(inert));
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.outcome?;
        self.writer.flush()
    }
}

fn inert(cell: String) -> String {
    let is_number = cell.strip_prefix('-').is_some_and(|digits| {
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    });
    match visible(&cell) {
        text if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number => {
            format!("'{text}")
        }
        std::borrow::Cow::Owned(text) => text,
        _ => cell,
    }
}
