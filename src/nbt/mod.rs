//! Java Edition NBT, read in place.
//!
//! [`Cursor`] makes one structural pass that allocates nothing. What it accepts is then safe to
//! look at through the borrowed views, or to hand to fastnbt, which on its own overflows the stack
//! on deep nesting, panics on a list of End tags and rejects the lone surrogates that Java writes.

mod compare;
mod cursor;
mod snbt;
mod splice;
mod string;
mod typed;
mod view;
mod weight;

pub(crate) use compare::{TagChange, TagChanges};
pub use cursor::NbtError;
pub(crate) use cursor::{Cursor, MAX_DEPTH, RejectedTag, kind};
pub(crate) use snbt::Snbt;
pub(crate) use splice::Splice;
pub(crate) use string::decode as decode_string;
pub use typed::DeserializeError;
pub use view::Compound;
pub(crate) use view::{List, Tag};
#[cfg(feature = "cli")]
pub(crate) use weight::TagWeight;
pub(crate) use weight::weigh;
