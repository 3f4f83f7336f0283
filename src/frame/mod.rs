//! Frame structures: which blocks move together, whether a motor will run, and how far.
//!
//! The rules are those of MCFrames and ForgeRelocation for 1.7.10, quirks included. The search
//! sees the world only through [`Blocks`], and keeps no state outside its own call.

mod blocks;
mod breakers;
mod cfg;
mod config;
#[cfg(feature = "cli")]
mod edits;
mod interaction;
mod latch;
mod light;
#[cfg(feature = "cli")]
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
#[cfg(feature = "cli")]
mod tally;
mod warnings;
#[cfg(feature = "cli")]
mod why;
mod world;

#[cfg(feature = "cli")]
pub(crate) use blocks::block_at;
pub use blocks::{Blocks, Tile};
pub use config::LatchConfig;
#[cfg(feature = "cli")]
pub(crate) use edits::{Edit, NewBlock, apply_edits};
#[cfg(feature = "cli")]
pub(crate) use interaction::parse_side;
pub use interaction::{Faces, FrameRule, FrameRuleError, Interaction};
pub use light::{Evidence, LightSurvey};
#[cfg(feature = "cli")]
pub(crate) use listing::{ConfigListing, ListedRule};
pub(crate) use motor::Drive;
pub use motor::{Front, Move, Solidity, Verdict};
pub use overlay::Overlay;
#[cfg(feature = "cli")]
pub(crate) use parts::Part;
pub(crate) use rules::SpecialIds;
pub use rules::{Rule, StickRules};
#[cfg(feature = "cli")]
pub(crate) use run::Moment;
pub use run::{MotorRun, Run, RunEvent};
pub use schematic::{Schematic, SchematicError};
pub use search::{Grab, Member, Search, SearchError, Structure};
pub use side::{Side, Sides};
#[cfg(feature = "cli")]
pub(crate) use tally::{block_kinds, tile_kinds};
#[cfg(feature = "cli")]
pub(crate) use why::{Reason, Why};
pub use world::WorldBlocks;
