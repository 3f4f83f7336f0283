//! Step 1: finding out what the world and its backups hold. Nothing is decided or changed here.

pub(super) mod contents;
pub(super) mod copies;
pub(super) mod deletions;
pub(super) mod entities;
pub(super) mod level;
pub(super) mod region;
pub(super) mod requests;
pub(super) mod scan;
pub(super) mod stamps;
mod wrong_entries;
