//! Frame structures: which blocks move together, whether a motor will run, and how far.
//!
//! The rules are those of MCFrames and ForgeRelocation for 1.7.10, quirks included. The search
//! sees the world only through [`Blocks`], and keeps no state outside its own call.

mod blocks;
mod breakers;
mod cfg;
mod config;
mod edits;
mod interaction;
mod latch;
mod light;
mod listing;
mod motor;
mod movers;
mod names;
mod overlay;
mod parts;
mod rules;
mod run;
mod schematic;
mod search;
mod side;
mod tally;
mod warnings;
mod why;
mod world;

pub(crate) use blocks::block_at;
pub use blocks::{Blocks, Tile};
pub use config::LatchConfig;
pub(crate) use edits::{Edit, NewBlock, apply_edits};
pub(crate) use interaction::parse_side;
pub use interaction::{Faces, FrameRule, FrameRuleError, Interaction};
pub use light::{Evidence, LightSurvey};
pub(crate) use listing::{ConfigListing, ListedRule};
pub(crate) use motor::Drive;
pub use motor::{Front, Move, Solidity, Verdict};
pub use overlay::Overlay;
pub(crate) use parts::Part;
pub(crate) use rules::SpecialIds;
pub use rules::{Rule, StickRules};
pub(crate) use run::Moment;
pub use run::{MotorRun, Run, RunEvent};
pub use schematic::{Schematic, SchematicError};
pub use search::{Grab, Member, Search, SearchError, Structure};
pub use side::{Side, Sides};
pub(crate) use tally::{block_kinds, tile_kinds};
pub(crate) use why::{Reason, Why};
pub use world::WorldBlocks;
