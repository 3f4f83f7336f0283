//! Where two versions of a handler's slice first differ.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::payload::SliceCheck;
use crate::support::words::Grouped;

/// This many bytes are kept on each side of the first that differs.
const SURROUNDING_BYTES: usize = 8;

/// A handler whose bytes differ, perhaps with no change in their number.
#[derive(Clone, Debug, Serialize)]
pub struct HandlerChange {
    pub name: String,
    /// The new length less the old.
    pub change: i64,
    /// Whether a slice folder has no file for it.
    #[serde(rename = "no_file", skip_serializing_if = "std::ops::Not::not")]
    pub has_no_file: bool,
    /// `None` against a golden file, which has digests and no bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_difference: Option<ByteDifference>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct ByteDifference {
    /// From the start of the slice.
    pub offset: usize,
    /// The section whose data is there, if that is known.
    pub section: Option<u8>,
    /// `None` past the end of the slice.
    pub a: Option<u8>,
    pub b: Option<u8>,
    /// For each side, the bytes just before it and those just after it.
    #[serde(skip)]
    pub surroundings: [[Vec<u8>; 2]; 2],
}

impl HandlerChange {
    pub(crate) fn of_lengths(name: &str, [old, new]: [usize; 2]) -> Self {
        let change = new as i64 - old as i64;
        Self { name: name.into(), change, has_no_file: false, first_difference: None }
    }

    /// `None` if `check` finds no difference. `section_at` tells which section an offset is in.
    pub(super) fn between(
        name: &str,
        [a, b]: [&[u8]; 2],
        check: SliceCheck,
        section_at: impl FnOnce(usize) -> Option<u8>,
    ) -> Option<Self> {
        let lengths = [a.len(), b.len()];
        if !check.finds_difference(lengths, a == b) {
            return None;
        }
        let offset = match check {
            SliceCheck::Content => a.iter().zip(b).take_while(|(a, b)| a == b).count(),
            SliceCheck::Length => a.len().min(b.len()),
            SliceCheck::Budget(most_bytes) => most_bytes,
        };
        let surrounding = |slice: &[u8]| {
            let before = slice.get(offset.saturating_sub(SURROUNDING_BYTES)..offset);
            let after = slice.iter().skip(offset + 1).take(SURROUNDING_BYTES);
            [before.unwrap_or_default().to_vec(), after.copied().collect()]
        };
        let difference = ByteDifference {
            offset,
            section: section_at(offset),
            a: a.get(offset).copied(),
            b: b.get(offset).copied(),
            surroundings: [surrounding(a), surrounding(b)],
        };
        Some(Self { first_difference: Some(difference), ..Self::of_lengths(name, lengths) })
    }

    /// How it differs, without its name.
    pub(crate) fn how(&self) -> String {
        if self.has_no_file {
            "no file".into()
        } else if self.change == 0 {
            "same length, different bytes".into()
        } else if self.change.abs() == 1 {
            format!("{:+} byte", self.change)
        } else {
            format!("{:+} bytes", Grouped(self.change))
        }
    }
}

impl Display for HandlerChange {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.how())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(a: &[u8], b: &[u8], check: SliceCheck) -> Option<(usize, Option<u8>, Option<u8>)> {
        let found = HandlerChange::between("", [a, b], check, |_| None)?.first_difference?;
        Some((found.offset, found.a, found.b))
    }

    #[test]
    fn each_check_finds_its_own_first_difference() {
        assert_eq!(first(&[1, 2], &[1, 2], SliceCheck::Content), None);
        assert_eq!(first(&[1, 2], &[1, 9, 3], SliceCheck::Content), Some((1, Some(2), Some(9))));
        assert_eq!(first(&[1, 2], &[1], SliceCheck::Content), Some((1, Some(2), None)));
        assert_eq!(first(&[0, 0], &[7, 7], SliceCheck::Length), None);
        assert_eq!(first(&[0, 0], &[7, 7, 7], SliceCheck::Length), Some((2, None, Some(7))));
        assert_eq!(first(&[], &[7, 8], SliceCheck::Budget(2)), None);
        assert_eq!(first(&[], &[7, 8, 9], SliceCheck::Budget(2)), Some((2, None, Some(9))));
    }
}
