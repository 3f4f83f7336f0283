//! What a structure is made of.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Blocks, Member};
use crate::chunk::BlockId;

/// How many of `members` there are of each block, the commonest first.
pub(crate) fn block_kinds(members: &[Member]) -> Vec<(BlockId, u64)> {
    commonest(members.iter().map(|member| member.block.id))
}

/// The same for their tile entities, by `id` tag.
pub(crate) fn tile_kinds(members: &[Member], blocks: &dyn Blocks) -> Vec<(String, u64)> {
    let members = members.iter().filter(|member| member.pos.is_in_world());
    commonest(members.filter_map(|member| Some(blocks.tile(member.pos)?.id().to_owned())))
}

fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Vec<(T, u64)> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}
