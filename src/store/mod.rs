//! Where bytes live, and what kind of thing a path is.

pub(crate) mod sniff;
