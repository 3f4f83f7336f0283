//! Mending a world with the least loss.
//!
//! A repair has four steps, each with a folder:
//!
//! 1. `survey` reads the world and its backups.
//! 2. `decide` chooses each mend from those facts, and from what the user allows.
//! 3. `check` compares the mended files with the world, and refuses what no action announces.
//! 4. `write` puts them in place, and back again.
//!
//! Between the second and the third, `draft` makes the mended files in a temporary folder, with the
//! help of `recover` and `edit`. `plan` runs the steps in order, and `words` has every sentence.

// Each of these uses only the ones before it.
mod recover;

mod holdings;

mod options;

mod action;

mod error;

mod edit;

mod words;

mod decide;

mod survey;

mod check;

mod draft;

pub(crate) mod write;

mod checked;

mod plan;

mod advice;

pub use action::Action;
#[cfg(feature = "cli")]
pub(crate) use action::Deletion;
#[cfg(feature = "cli")]
pub(crate) use advice::Advice;
pub use advice::{Adviser, Remedy};
pub use checked::CheckedPlan;
#[cfg(feature = "cli")]
pub(crate) use decide::Need;
pub use error::{RepairError, RequestError, Unannounced};
pub use holdings::LostContents;
pub use options::{Allowed, RepairOptions};
pub use plan::repair;
#[cfg(feature = "cli")]
pub(crate) use plan::repair_in;
