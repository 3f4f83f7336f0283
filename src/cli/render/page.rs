//! Text for people: lines, paragraphs and tables.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, presets};

use super::visible;
use crate::finding::Level;

/// Paragraphs wrap here, whatever the terminal, so that output is the same everywhere.
const WIDTH: usize = 96;

/// Writing to a page cannot fail; the first error is kept for [`Page::finish`].
pub struct Page<'a> {
    out: &'a mut dyn Write,
    color: bool,
    /// GitHub's runner takes some lines of a log for commands.
    for_github: bool,
    is_empty: bool,
    wants_gap: bool,
    outcome: io::Result<()>,
}

impl<'a> Page<'a> {
    pub fn new(out: &'a mut dyn Write, color: bool, for_github: bool) -> Self {
        Self { out, color, for_github, is_empty: true, wants_gap: false, outcome: Ok(()) }
    }

    /// One blank line before whatever comes next, if anything does.
    pub fn gap(&mut self) {
        self.wants_gap = !self.is_empty;
    }

    pub fn line(&mut self, text: impl Display) {
        self.write(Style::new(), "", &text.to_string());
    }

    /// Text that has line breaks of its own, and may be too long to hold in memory.
    pub fn lines(&mut self, text: impl Display) {
        let mut splitter = Splitter { page: self, line: String::new() };
        if fmt::write(&mut splitter, format_args!("{text}")).is_ok() {
            let last = splitter.line;
            self.line(last);
        }
    }

    pub fn heading(&mut self, text: impl Display) {
        self.gap();
        self.write(Style::new().bold(), &text.to_string(), "");
    }

    pub fn paragraph(&mut self, text: impl Display) {
        self.item("", text);
    }

    /// An indented paragraph that starts with `lead`.
    pub fn item(&mut self, lead: &str, text: impl Display) {
        for line in wrap(&text.to_string(), lead, &" ".repeat(lead.len())) {
            self.line(line);
        }
    }

    /// `label: text`, with the label in the colour of `level`.
    pub fn labelled(&mut self, level: Level, label: &str, text: &str) {
        let color = match level {
            Level::Error => AnsiColor::Red,
            Level::Warning => AnsiColor::Yellow,
            Level::Note => AnsiColor::Cyan,
        };
        let rest = if text.is_empty() { String::new() } else { format!(": {text}") };
        self.write(color.on_default().bold(), label, &rest);
    }

    /// Names and values in two columns.
    pub fn fields(&mut self, fields: impl IntoIterator<Item = (&'static str, String)>) {
        let fields = Vec::from_iter(fields);
        let width = fields.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, value) in fields {
            self.item(&format!("{name:width$}  "), value);
        }
    }

    /// Prints nothing for a table without rows.
    pub fn table_if_any(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.table(table);
        }
    }

    pub fn table(&mut self, table: Table) {
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING)
            .set_header(table.columns.iter().map(|name| name.trim_start_matches('>')));
        grid.add_rows(
            table.rows.iter().map(|row| row.iter().map(|cell| visible(cell).into_owned())),
        );
        for (column, name) in grid.column_iter_mut().zip(&table.columns) {
            column.set_padding((0, 2));
            if name.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut lines = grid.lines();
        self.gap();
        self.write(Style::new().bold(), lines.next().unwrap_or_default().trim_end(), "");
        for line in lines {
            self.line(line.trim_end());
        }
        self.gap();
    }

    /// Whether a write has failed, as when the reader of a pipe has gone. The rest is then dropped.
    pub fn is_closed(&self) -> bool {
        self.outcome.is_err()
    }

    pub fn finish(self) -> io::Result<()> {
        self.outcome
    }

    fn write(&mut self, style: Style, styled: &str, plain: &str) {
        let style = if self.color && !styled.is_empty() { style } else { Style::new() };
        let gap = if std::mem::take(&mut self.wants_gap) { "\n" } else { "" };
        let mut line = format!("{style}{}{style:#}{}", visible(styled), visible(plain));
        if self.for_github {
            line = line.replace("##[", "## [");
            if line.trim_start().starts_with("::") {
                line = line.replacen("::", ": :", 1);
            }
        }
        self.is_empty = false;
        if self.outcome.is_ok() {
            self.outcome = writeln!(self.out, "{gap}{line}");
        }
    }
}

/// Paths and commands are never split, so that they can be copied.
fn wrap(text: &str, first: &str, rest: &str) -> Vec<String> {
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(first)
        .subsequent_indent(rest)
        .break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&visible(text), options).into_iter().map(String::from).collect()
}

/// Passes text to a page line by line, as it is formatted.
struct Splitter<'p, 'a> {
    page: &'p mut Page<'a>,
    line: String,
}

impl fmt::Write for Splitter<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut parts = text.split('\n');
        self.line.extend(parts.next());
        for part in parts {
            self.page.line(std::mem::replace(&mut self.line, part.into()));
        }
        // An unfolded array can be one line of a gigabyte; a space is a safe place to break it.
        if self.line.len() > 1 << 20 && text == ", " {
            self.page.line(std::mem::take(&mut self.line));
        }
        if self.page.is_closed() { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Rows under column names. A name that starts with `>` is for numbers, and aligns right.
pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let columns = columns.iter().map(|&name| name.into()).collect();
        Self { columns, rows: Vec::from_iter(rows) }
    }

    /// The first `most` of `items`, then the row that `remainder` makes of the others.
    pub fn folded<T>(
        columns: &[&str],
        items: &[T],
        most: usize,
        row: impl Fn(&T) -> Vec<String>,
        remainder: impl FnOnce(&[T]) -> Vec<String>,
    ) -> Self {
        // A remainder of one would hide nothing.
        if items.len().saturating_sub(1) <= most {
            return Self::new(columns, items.iter().map(row));
        }
        let (shown, rest) = items.split_at(most);
        Self::new(columns, shown.iter().map(row).chain([remainder(rest)]))
    }

    pub fn push(&mut self, row: Vec<String>) {
        self.rows.push(row);
    }

    pub fn without_column(mut self, name: &str) -> Self {
        if let Some(index) = self.columns.iter().position(|column| column == name) {
            self.columns.remove(index);
            for row in self.rows.iter_mut().filter(|row| index < row.len()) {
                row.remove(index);
            }
        }
        self
    }
}
