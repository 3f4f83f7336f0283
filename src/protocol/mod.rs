//! A connection as its client sees it: bytes in, packets out, and the world that they leave.
//!
//! A *frame* is a packet as it travels: a VarInt length, a VarInt id, the body. An *envelope* is a
//! packet's fields around the deflated payloads. The [`Framer`] cuts bytes into frames, the
//! [`PacketDecoder`] reads each on its own, and the [`Connection`] follows what they say, in order.
//! None of them does I/O; [`PacketReader`] joins the three to a source of bytes.

mod client;
mod connection;
mod cut_off;
mod decoder;
mod envelope;
mod error;
mod event;
mod frame;
mod kind;
mod login;
mod packet;
mod resume;
mod stream;
mod tile;
mod unpack;
mod write;

pub use client::ClientWorld;
pub(crate) use client::Received;
pub use connection::Connection;
pub(crate) use cut_off::CutOffPacket;
pub(crate) use decoder::{Decoded, PacketDecoder, Trace};
pub use error::{StreamError, StreamErrorKind};
pub(crate) use event::Event;
pub(crate) use frame::{Framer, MAX_LENGTH_BYTES, RawPacket, Stage, frame_size};
pub(crate) use kind::{PacketId, PacketKind};
pub(crate) use login::Opening;
pub use packet::Packet;
pub(crate) use resume::{FrameSearch, ends_in_frames, find_frames};
pub use stream::PacketReader;
pub(crate) use stream::RawPackets;
pub(crate) use tile::TileDescription;
pub(crate) use write::BULK_CHUNKS;
pub use write::PacketWriter;
