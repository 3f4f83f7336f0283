//! Packets as they travel, and the world that they leave on a client.
//!
//! An *envelope* is a packet's fields around the deflated payloads. A *frame* is a packet as it
//! travels: a VarInt length, a VarInt id, the body.

mod client;
mod kind;
mod read;
mod stream;
mod write;

pub use client::ClientWorld;
pub(crate) use client::Received;
pub(crate) use kind::PacketKind;
pub use read::Packet;
pub(crate) use read::{PacketDecoder, Trace};
pub use stream::{PacketReader, StreamError, StreamErrorKind};
pub(crate) use stream::{RawPacket, RawPackets};
pub(crate) use write::BULK_CHUNKS;
pub use write::PacketWriter;
