//! A stream of frames, and what can be wrong with one.

use std::io::{self, BufReader, Read};

use super::{Packet, PacketDecoder};
use crate::payload::{DecodeError, Registry};

/// Reads the packets of a stream, one by one.
///
/// A packet that cannot be decoded is an error, and the next is still read. A broken frame ends the
/// stream.
pub struct PacketReader<'r, R> {
    frames: RawPackets<R>,
    decoder: PacketDecoder<'r>,
}

impl<'r, R: Read> PacketReader<'r, R> {
    /// A reader that infers, for each S21, whether it has sky light.
    pub fn new(registry: &'r Registry, source: R) -> Self {
        Self { frames: RawPackets::new(source, 0), decoder: PacketDecoder::new(registry, None) }
    }

    /// Says whether S21 packets have sky light. They carry no flag for it.
    pub fn with_sky(mut self, has_sky: bool) -> Self {
        self.decoder.has_sky = Some(has_sky);
        self
    }
}

impl<R: Read> Iterator for PacketReader<'_, R> {
    type Item = Result<Packet, StreamError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.frames.next()?.and_then(|frame| self.decoder.decode(&frame, None)))
    }
}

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
}

/// One packet as it travelled.
pub(crate) struct RawPacket {
    pub offset: u64,
    /// All of it, from the length on.
    pub bytes: Vec<u8>,
}

pub(crate) struct RawPackets<R> {
    source: BufReader<R>,
    offset: u64,
    ended: bool,
}

impl<R: Read> RawPackets<R> {
    /// `offset` is where in the stream `source` stands.
    pub fn new(source: R, offset: u64) -> Self {
        Self { source: BufReader::new(source), offset, ended: false }
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>, StreamErrorKind> {
        let broken = |cause: String| Err(StreamErrorKind::Frame(cause));
        let mut bytes = Vec::new();
        let mut len = 0;
        while bytes.last().is_none_or(|&last| last >= 0x80) {
            if bytes.len() == 3 {
                return broken("its length is past the limit of 2,097,151 bytes".into());
            }
            if self.append(&mut bytes, 1)? == 0 {
                return if bytes.is_empty() {
                    Ok(None)
                } else {
                    broken("the stream is cut off inside its length".into())
                };
            }
            len |= usize::from(bytes[bytes.len() - 1] & 0x7f) << (7 * (bytes.len() - 1));
        }
        match self.append(&mut bytes, len)? {
            _ if len == 0 => broken("its length is 0".into()),
            found if found < len => {
                broken(format!("the stream is cut off after {found} of its {len} bytes"))
            }
            _ => Ok(Some(bytes)),
        }
    }

    fn append(&mut self, bytes: &mut Vec<u8>, len: usize) -> Result<usize, StreamErrorKind> {
        bytes.reserve(len);
        let read = self.source.by_ref().take(len as u64).read_to_end(bytes);
        read.map_err(|error: io::Error| StreamErrorKind::Io(error.to_string()))
    }
}

impl<R: Read> Iterator for RawPackets<R> {
    type Item = Result<RawPacket, StreamError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let offset = self.offset;
        let frame = self.read().transpose()?.map(|bytes| RawPacket { offset, bytes });
        match &frame {
            Ok(frame) => self.offset += frame.bytes.len() as u64,
            Err(_) => self.ended = true,
        }
        Some(frame.map_err(|kind| StreamError { offset, kind }))
    }
}
