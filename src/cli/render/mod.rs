//! Reports as tables, JSON, CSV and annotations. Text from a world stays text in each of them.

mod columns;
mod csv;
pub mod findings;
pub mod github;
pub mod json;
mod page;
pub mod ranking;
pub mod units;
pub mod usage;

use serde::Serialize;

use crate::finding::Finding;

pub use columns::Columns;
pub use csv::Csv;
pub use page::{Page, Table};

/// The result of a command.
pub trait Report {
    /// The fields of the JSON object, besides `schema` and `findings`.
    fn json(&self) -> impl Serialize;

    /// What comes before the findings.
    fn table(&self, page: &mut Page);

    /// A line above the findings, if there are any.
    fn findings_heading(&self) -> Option<&'static str> {
        None
    }

    /// What comes after them.
    fn closing(&self, _page: &mut Page, _findings: &[Finding]) {}

    /// One table, with its header.
    fn csv(&self, csv: &mut Csv, findings: &[Finding]);

    /// Whether that table is the findings. If not, they go to standard error.
    fn csv_has_findings(&self) -> bool {
        false
    }

    /// What the reader should know and that table cannot say; it goes to standard error.
    fn csv_aside(&self, _page: &mut Page) {}

    /// Whether a comparison differs.
    fn differs(&self) -> bool {
        false
    }

    /// For GitHub Actions, what differs.
    fn annotations(&self) -> Vec<github::Annotation> {
        Vec::new()
    }
}

/// Spells out what a terminal would act on: control characters, and those that reorder text.
fn visible(text: &str) -> std::borrow::Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

/// A row of a table or of CSV, from anything that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;
