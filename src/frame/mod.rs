//! Frame structures: which blocks move together, and whether a motor will run.
//!
//! The rules are those of MCFrames and ForgeRelocation for 1.7.10, quirks included. The search sees
//! the world only through [`Blocks`], and keeps no state outside its own call.

mod blocks;
mod cells;
mod cfg;
mod config;
mod find;
mod interaction;
mod latch;
mod motor;
mod rules;
mod search;
mod side;
mod why;
mod world;

pub use blocks::{Blocks, Tile};
pub use config::LatchConfig;
pub(crate) use find::{FoundMotor, FoundMotors, find_motors};
pub use interaction::{Faces, FrameRule, FrameRuleError, Interaction};
pub use motor::{Front, Move, Verdict};
pub use rules::{Rule, StickRules};
pub use search::{Grab, Member, Search, SearchError, Structure};
pub use side::{Side, Sides};
pub(crate) use why::Why;
pub use world::WorldBlocks;
