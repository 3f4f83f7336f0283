//! The protocol over a source of bytes.

use std::io::{self, BufRead, BufReader, Read};

use super::{Connection, Framer, Packet, PacketDecoder, RawPacket, StreamError, StreamErrorKind};
use crate::payload::Registry;

/// Reads the packets that a server sent, one by one. The stream may begin with the login.
///
/// A packet that cannot be decoded is an error, and the next is still read. A broken frame ends the
/// stream.
pub struct PacketReader<'r, R> {
    frames: RawPackets<R>,
    decoder: PacketDecoder<'r>,
    connection: Connection,
}

impl<'r, R: Read> PacketReader<'r, R> {
    /// A reader that infers, for each S21, whether it has sky light.
    pub fn new(registry: &'r Registry, source: R) -> Self {
        Self {
            frames: RawPackets::new(source, 0),
            decoder: PacketDecoder::new(registry, None),
            connection: Connection::default(),
        }
    }

    /// Says whether S21 packets have sky light. They carry no flag for it.
    pub fn with_sky(mut self, has_sky: bool) -> Self {
        self.decoder.has_sky = Some(has_sky);
        self
    }

    /// What the packets so far have said about the player and the server.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }
}

impl<R: Read> Iterator for PacketReader<'_, R> {
    type Item = Result<Packet, StreamError>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame = self.frames.next()?;
        Some(frame.and_then(|frame| self.connection.read(&mut self.decoder, &frame, None)))
    }
}

/// The frames of a stream, up to its end or the first that is broken.
pub(crate) struct RawPackets<R> {
    source: BufReader<R>,
    framer: Framer,
    has_ended: bool,
}

impl<R: Read> RawPackets<R> {
    /// `offset` is where in the stream `source` stands.
    pub fn new(source: R, offset: u64) -> Self {
        Self { source: BufReader::new(source), framer: Framer::new(offset), has_ended: false }
    }

    fn read(&mut self) -> Result<Option<RawPacket>, StreamError> {
        loop {
            if let Some(frame) = self.framer.pop()? {
                return Ok(Some(frame));
            }
            match self.source.fill_buf() {
                Ok([]) => return self.framer.finish().map(|()| None),
                Ok(bytes) => {
                    let len = bytes.len();
                    self.framer.push(bytes);
                    self.source.consume(len);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    return Err(self.framer.error(StreamErrorKind::Io(error.to_string())));
                }
            }
        }
    }
}

impl<R: Read> Iterator for RawPackets<R> {
    type Item = Result<RawPacket, StreamError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let frame = self.read();
        self.has_ended = frame.is_err();
        frame.transpose()
    }
}
