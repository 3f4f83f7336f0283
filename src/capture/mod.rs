//! Sources of packets.

mod stream;

pub(crate) use stream::Stream;
