//! For each handler that differs, its first wrong byte and the bytes around that.

use crate::cli::render::Page;
use crate::jobs::diff::{ByteDifference, Diff, FirstChange};
use crate::support::words::{Grouped, count, hex, list};

/// `sides` are the names of A and of B.
pub fn table(page: &mut Page, diff: &Diff, sides: [&str; 2]) {
    for totals in &diff.handlers {
        let Some(FirstChange { dimension, pos, case, change, chunks, has_same_blocks }) =
            &totals.first
        else {
            continue;
        };
        // Whoever compares all of two saves asks about blocks, which are listed anyway.
        if diff.beyond_blocks.is_some() && totals.is_built_in && !has_same_blocks {
            continue;
        }
        let place = match chunks {
            1 => format!("{dimension} chunk {pos}"),
            _ => format!("{}, first in {dimension} chunk {pos}", count(chunks, "chunk")),
        };
        let case = case.map_or(String::new(), |case| format!(", case {case}"));
        page.gap();
        page.paragraph(format_args!("{} differs in {place}{case}: {}", change.name, change.how()));
        if let Some(difference) = &change.first_difference {
            page.line(format_args!("  {}", describe(difference, sides)));
            let width = sides[0].len().max(sides[1].len());
            for (side, byte) in [difference.a, difference.b].into_iter().enumerate() {
                let [before, after] = &difference.surroundings[side];
                let byte = byte.map_or("  ".into(), |byte| format!("{byte:02x}"));
                let bytes = format!("{} [{byte}] {}", hex(before), hex(after));
                page.line(format_args!("  {:width$}  {}", sides[side], bytes.trim()));
            }
        }
        if totals.is_built_in && *has_same_blocks {
            page.line("  Every block is the same: only which arrays are sent differs.");
        }
        page.gap();
    }
}

/// Names the handlers whose values a stream has, and that were not compared.
pub fn skipped_values(page: &mut Page, diff: &Diff) {
    if !diff.skipped_values.is_empty() {
        let names = list(&diff.skipped_values);
        page.paragraph(format_args!(
            "Not compared, since no save holds them: the values of {names}."
        ));
    }
}

/// `byte 1,026 (section 1) is 0x14 in A, and 0x15 in B`.
pub fn describe(difference: &ByteDifference, [a, b]: [&str; 2]) -> String {
    let section = difference.section.map_or(String::new(), |y| format!(" (section {y})"));
    let [in_a, in_b] = [difference.a, difference.b]
        .map(|byte| byte.map_or("past the end".into(), |byte| format!("{byte:#04x}")));
    format!("byte {}{section} is {in_a} in {a}, and {in_b} in {b}", Grouped(difference.offset))
}
