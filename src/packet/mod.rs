//! Model to wire and back: handlers, the registry, profiles, and the four packets.
//!
//! A *payload* is what the handlers write for one chunk. An *envelope* is a packet's fields around
//! the deflated payloads. A *frame* is a packet as it travels: a VarInt length, a VarInt id, the body.

mod blocks;
mod client;
mod envelope;
mod framing;
mod handler;
mod handlers;
mod payload;
mod profile;
mod read;
mod reader;
mod registry;
mod registry_file;
mod stream;
mod write;

pub use blocks::{BlockChange, BlockHandler};
pub use client::ClientWorld;
pub(crate) use client::Received;
pub use handler::{ChunkHandler, Outgoing, Scope};
pub use payload::{Header, Payload, Request};
pub use profile::Profile;
pub use read::Packet;
pub(crate) use read::{PacketDecoder, Trace};
pub use reader::{DecodeError, DecodeErrorKind, Reader, Span};
pub use registry::{Registry, RegistryError};
pub(crate) use registry_file::HandlerSpec;
pub(crate) use stream::{Frame, Frames};
pub use stream::{PacketReader, StreamError, StreamErrorKind};
pub(crate) use write::BULK_CHUNKS;
pub use write::{EncodeError, PacketWriter};
