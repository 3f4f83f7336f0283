//! Changes to the NBT of one chunk or one player. Each is made by splicing, so every other tag
//! keeps its bytes. No file is read here.

pub(super) mod cells;
pub(super) mod entities;
pub(super) mod player;
pub(super) mod relocate;
pub(super) mod stacks;
