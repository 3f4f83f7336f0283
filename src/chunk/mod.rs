//! The model: chunks, sections, planes, positions and block facts. No I/O.

mod amounts;
mod biome;
mod block;
mod census;
mod column;
mod contents;
mod facts;
mod light;
mod names;
mod narrow;
mod plane;
mod pos;
mod runs;
mod section;
mod stacks;
mod vanilla;

pub(crate) use amounts::{Amount, StoredItem};
pub(crate) use biome::Biomes;
pub use block::{Block, BlockId};
pub(crate) use census::IdSet;
pub(crate) use column::CompoundList;
pub use column::{Chunk, EditError};
pub(crate) use contents::ChunkObject;
pub use facts::BlockFacts;
pub(crate) use light::Light;
pub use names::BlockNames;
pub use narrow::{Loss, Losses};
pub(crate) use narrow::{Storage, Widths};
pub(crate) use plane::{CELLS, Field, IDS, METADATA, NamedArrays};
pub use plane::{Layout, Plane};
pub(crate) use pos::RegionPos;
pub use pos::{BlockPos, ChunkPos, SectionMask};
pub(crate) use runs::{Cells, Counter};
pub use section::Section;
pub(crate) use stacks::{ItemId, PathStep, Stack};
