//! The columns of a listing, each defined once for the table and for CSV.

use std::borrow::Borrow;
use std::fmt::Display;
use std::rc::Rc;

use super::units::{self, or_blank};
use super::{Csv, Table};
use crate::chunk::{BlockPos, ChunkPos};
use crate::support::words::Grouped;

/// How to show a `T` as a row. Columns appear in the order in which they are added.
///
/// `heading` is a column's title in the table, and `name` its title in CSV. Released CSV columns
/// keep their names and order, so a new one goes last.
pub struct Columns<'a, T> {
    table: Vec<Column<'a, T>>,
    csv: Vec<Column<'a, T>>,
}

struct Column<'a, T> {
    title: String,
    cell: Box<dyn Fn(&T) -> String + 'a>,
}

impl<'a, T: 'a> Columns<'a, T> {
    pub fn new() -> Self {
        Self { table: Vec::new(), csv: Vec::new() }
    }

    /// The same text in both.
    pub fn text<V: Display>(self, heading: &str, name: &str, value: impl Fn(&T) -> V + 'a) -> Self {
        self.formatted(heading, name, value, |value| value.to_string())
    }

    /// A whole number, or blank. The table aligns it right, with commas between thousands.
    pub fn number<V: Display>(
        self,
        heading: &str,
        name: &str,
        value: impl Fn(&T) -> V + 'a,
    ) -> Self {
        self.formatted(&format!(">{heading}"), name, value, |value| Grouped(value).to_string())
    }

    /// A number of bytes, which the table shows as `1.5 MiB`.
    pub fn size(self, heading: &str, name: &str, bytes: impl Fn(&T) -> u64 + 'a) -> Self {
        self.formatted(&format!(">{heading}"), name, bytes, units::size)
    }

    /// A plain value in CSV, which the table shows through `format`.
    pub fn formatted<V: Display>(
        self,
        heading: &str,
        name: &str,
        value: impl Fn(&T) -> V + 'a,
        format: impl Fn(V) -> String + 'a,
    ) -> Self {
        let in_csv = Rc::new(value);
        let in_table = Rc::clone(&in_csv);
        self.table_only(heading, move |row| format(in_table(row)))
            .csv_only(name, move |row| in_csv(row))
    }

    /// `chunk` in the table; `chunk_x` and `chunk_z` in CSV.
    pub fn chunk(self, pos: impl Fn(&T) -> Option<ChunkPos> + Copy + 'a) -> Self {
        self.table_only("chunk", move |row| or_blank(pos(row)))
            .csv_only("chunk_x", move |row| or_blank(pos(row).map(|pos| pos.x)))
            .csv_only("chunk_z", move |row| or_blank(pos(row).map(|pos| pos.z)))
    }

    /// `x`, `y` and `z`, in CSV only.
    pub fn block(self, pos: impl Fn(&T) -> Option<BlockPos> + Copy + 'a) -> Self {
        self.csv_only("x", move |row| or_blank(pos(row).map(|pos| pos.x)))
            .csv_only("y", move |row| or_blank(pos(row).map(|pos| pos.y)))
            .csv_only("z", move |row| or_blank(pos(row).map(|pos| pos.z)))
    }

    /// A heading that starts with `>` aligns right.
    pub fn table_only<V: Display>(mut self, heading: &str, value: impl Fn(&T) -> V + 'a) -> Self {
        self.table.push(Column::new(heading, value));
        self
    }

    pub fn csv_only<V: Display>(mut self, name: &str, value: impl Fn(&T) -> V + 'a) -> Self {
        self.csv.push(Column::new(name, value));
        self
    }

    pub fn table(&self, rows: impl IntoIterator<Item: Borrow<T>>) -> Table {
        let rows = rows.into_iter().map(|row| cells(&self.table, row.borrow()));
        Table::new(&titles(&self.table), rows)
    }

    /// Writes the header, and then `rows`. More can follow through [`Columns::write_csv_row`].
    pub fn write_csv(&self, csv: &mut Csv, rows: impl IntoIterator<Item: Borrow<T>>) {
        csv.table(&titles(&self.csv).join(","), []);
        for row in rows {
            self.write_csv_row(csv, row.borrow());
        }
    }

    pub fn write_csv_row(&self, csv: &mut Csv, row: &T) {
        csv.row(cells(&self.csv, row));
    }
}

impl<'a, T> Column<'a, T> {
    fn new<V: Display>(title: &str, value: impl Fn(&T) -> V + 'a) -> Self {
        Self { title: title.into(), cell: Box::new(move |row| value(row).to_string()) }
    }
}

fn titles<'c, T>(columns: &'c [Column<T>]) -> Vec<&'c str> {
    columns.iter().map(|column| column.title.as_str()).collect()
}

fn cells<T>(columns: &[Column<T>], row: &T) -> Vec<String> {
    columns.iter().map(|column| (column.cell)(row)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::render::Page;

    #[test]
    fn one_definition_gives_a_table_for_people_and_plain_csv() {
        let columns = Columns::<(&str, u64)>::new()
            .text("name", "name", |row| row.0)
            .chunk(|_| Some(ChunkPos::new(-1, 2)))
            .number("count", "count", |row| row.1)
            .size("size", "size_bytes", |row| row.1);
        let rows = [("a", 2048), ("b", 7)];

        let mut out = Vec::new();
        Page::new(&mut out, false, false).table(columns.table(rows));
        let expected = "name  chunk  count     size\n\
                        a     -1,2   2,048  2.0 KiB\n\
                        b     -1,2       7      7 B\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);

        let mut out = Vec::new();
        let mut csv = Csv::new(&mut out);
        columns.write_csv(&mut csv, rows);
        csv.finish().unwrap();
        assert_eq!(out, b"name,chunk_x,chunk_z,count,size_bytes\na,-1,2,2048,2048\nb,-1,2,7,7\n");
    }
}
