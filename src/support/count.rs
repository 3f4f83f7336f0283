//! Counting values.

use std::collections::BTreeMap;

/// Each value with how often it comes, the commonest first and ties in order.
pub fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> impl Iterator<Item = (T, u64)> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_leads_and_ties_are_sorted() {
        let counts = Vec::from_iter(commonest("cbcad".chars()));
        assert_eq!(counts, [('c', 2), ('a', 1), ('b', 1), ('d', 1)]);
    }
}
