//! A small world made of some chunks of a larger one.
