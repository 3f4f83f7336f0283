//! What can be wrong with a packet.

use crate::chunk::BlockPos;
use crate::payload::DecodeError;

/// A packet of a stream cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the packet at byte {offset}: {kind}")]
#[non_exhaustive]
pub struct StreamError {
    /// Where in the stream its frame starts.
    pub offset: u64,
    /// What is wrong.
    pub kind: StreamErrorKind,
}

/// What is wrong with a packet.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StreamErrorKind {
    /// The stream cannot be read.
    #[error("{0}")]
    Io(String),
    /// The frame's length is 0, past the limit, or past the end of the stream.
    #[error("{0}")]
    Frame(String),
    /// The packet's own fields are wrong. The offset counts from the start of the frame.
    #[error("{0}")]
    Envelope(DecodeError),
    /// The zlib data is invalid, near this byte of the stream.
    #[error("invalid zlib data near byte {0}")]
    ZlibInvalid(u64),
    /// The zlib data stops before its end mark, at this byte of the stream.
    #[error("cut-off zlib data: it stops at byte {0}, before its end")]
    ZlibCutOff(u64),
    /// The zlib data is sound, but holds less than the packet needs.
    #[error("short zlib data: {0}")]
    Short(String),
    /// The zlib data is sound, but holds more than the packet needs, or other bytes follow it.
    #[error("overlong zlib data: {0}")]
    Overlong(String),
    /// A payload does not fit the registry. The offset counts from the start of the inflated data.
    #[error("in its payload, {0}")]
    Payload(DecodeError),
    /// An S26 has this sky flag, and its payloads fit the other.
    #[error(
        "its sky flag is wrong: it is {0}, and the payloads have {light} sky light",
        light = if *.0 { "no" } else { "their" }
    )]
    WrongSkyFlag(bool),
    /// The client would fail on a tile entity's NBT.
    #[error("the tile entity at {pos}: {cause}")]
    TileEntity {
        /// Its block.
        pos: BlockPos,
        /// What is wrong with the NBT.
        cause: String,
    },
    /// The frame has this many bytes, and nothing shows that Hodgepodge lifts the limit.
    #[error("its {0} bytes are past the limit of 2,097,151, which Hodgepodge lifts from 2.4.6")]
    Oversized(usize),
    /// The server has asked for encryption, and all that follows is unreadable.
    #[error(
        "the connection is encrypted, as its server is in online mode. An offline-mode test server \
         is not, and nor is the leg between a proxy and its back end: capture one of those"
    )]
    Encrypted,
}
