//! What a structure is made of.

use super::{Blocks, Member};
use crate::chunk::BlockId;
use crate::support::commonest;

/// How many of `members` there are of each block, the commonest first.
pub(crate) fn block_kinds(members: &[Member]) -> Vec<(BlockId, u64)> {
    commonest(members.iter().map(|member| member.block.id)).collect()
}

/// The same for their tile entities, by `id` tag.
pub(crate) fn tile_kinds(members: &[Member], blocks: &dyn Blocks) -> Vec<(String, u64)> {
    let members = members.iter().filter(|member| member.pos.is_in_world());
    commonest(members.filter_map(|member| Some(blocks.tile(member.pos)?.id().to_owned()))).collect()
}
