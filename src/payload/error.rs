//! Why a packet cannot be built.

use super::envelope::MAX_PAYLOAD_BYTES;
use crate::chunk::BlockPos;

/// A packet cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// It would be this many bytes long, more than a frame can hold.
    #[error("a packet of {0} bytes is past the limit of 2,097,151")]
    TooLarge(usize),
    /// It would inflate to this many bytes, more than a [`PacketReader`](crate::PacketReader)
    /// takes.
    #[error("{0} bytes of payload are past the limit of 16 MiB for a packet")]
    PayloadTooLarge(usize),
    /// The packet has no field for this position.
    #[error("the position {0} does not fit in a block packet")]
    BadPosition(BlockPos),
    /// The payloads or changes cannot share a packet, for this reason.
    #[error("{0}")]
    Mismatched(&'static str),
}

pub(crate) fn check_inflated(bytes: usize) -> Result<(), EncodeError> {
    if bytes > MAX_PAYLOAD_BYTES { Err(EncodeError::PayloadTooLarge(bytes)) } else { Ok(()) }
}
