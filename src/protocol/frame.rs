//! Cutting bytes into frames, and telling which stage of the connection each belongs to.

use super::{Opening, PacketId, PacketKind, StreamError, StreamErrorKind};
use crate::payload::envelope::MAX_FRAME_BYTES;
use crate::payload::{Header, Reader};

/// Hodgepodge lifts the game's limit altogether. A frame is held in memory, so it needs one here.
const MAX_EXTENDED_BYTES: usize = 64 << 20;
pub(crate) const MAX_LENGTH_BYTES: usize = 5;
const PAST_THE_LIMIT: &str =
    "its length is past the limit of 2,097,151 bytes, or of 64 MiB with Hodgepodge";

/// One packet as it travelled.
pub(crate) struct RawPacket {
    pub offset: u64,
    /// All of it, from the length on.
    pub bytes: Vec<u8>,
    pub stage: Stage,
}

/// What a packet's id means depends on this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) enum Stage {
    /// The handshake and the login.
    Opening,
    /// A server-list ping.
    Status,
    Play,
    /// A packet of play of this kind, without its length and id.
    Body(PacketKind),
    /// No packet at all, but a payload that has this header.
    Payload(Header),
}

impl RawPacket {
    /// The id of a packet in play, unless that is broken.
    pub fn play_id(&self) -> Option<PacketId> {
        match self.stage {
            Stage::Play => {}
            Stage::Body(kind) => return Some(kind.id()),
            _ => return None,
        }
        let mut input = Reader::new(&self.bytes, false);
        let id = input.var_int("").and_then(|_| input.var_int("")).ok()?;
        (0..=PacketId::MAX.0).contains(&id).then_some(PacketId(id))
    }

    /// Which packet of play it is, if it is one whose fields are read.
    pub fn kind(&self) -> Option<PacketKind> {
        self.play_id()?.kind()
    }

    /// Whether it is an S21 that is full and has no sections. That is so in every profile.
    pub fn is_unload(&self) -> bool {
        let body_start = match (self.stage, frame_size(&self.bytes)) {
            (Stage::Play, Ok(Some(size))) => size.prefix + 1,
            _ => 0,
        };
        let after_position = self.bytes.get(body_start + 8..);
        self.kind() == Some(PacketKind::S21)
            && matches!(after_position, Some([1..=u8::MAX, 0, 0, ..]))
    }

    /// Its length, if the game's own reader would refuse that.
    pub fn excess_length(&self) -> Option<usize> {
        if self.bytes.len() <= MAX_FRAME_BYTES || self.stage != Stage::Play {
            return None;
        }
        let size = frame_size(&self.bytes).ok()??;
        (size.length > MAX_FRAME_BYTES).then_some(size.length)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameSize {
    /// How many bytes spell the length.
    pub prefix: usize,
    /// Of the id and the body.
    pub length: usize,
}

impl FrameSize {
    pub fn total(self) -> usize {
        self.prefix + self.length
    }
}

/// The size of the frame that `bytes` start with; `None` if they end inside its length.
pub(crate) fn frame_size(bytes: &[u8]) -> Result<Option<FrameSize>, &'static str> {
    let mut length = 0;
    for (index, &byte) in bytes.iter().take(MAX_LENGTH_BYTES).enumerate() {
        length |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return match usize::try_from(length) {
                Ok(0) => Err("its length is 0"),
                Ok(length @ ..=MAX_EXTENDED_BYTES) => {
                    Ok(Some(FrameSize { prefix: index + 1, length }))
                }
                _ => Err(PAST_THE_LIMIT),
            };
        }
    }
    if bytes.len() < MAX_LENGTH_BYTES { Ok(None) } else { Err(PAST_THE_LIMIT) }
}

/// Cuts the bytes that it is given into frames. After an error, it has no more.
pub(crate) struct Framer {
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    used: usize,
    /// Where the next frame starts in the stream.
    offset: u64,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// A stream may begin with the handshake, with the login, or in play.
    Start,
    Status,
    Login,
    Encrypted,
    Play,
}

impl Framer {
    /// For the bytes of a stream from `offset` on. Past its start, that must be a frame in play.
    pub fn new(offset: u64) -> Self {
        let state = if offset == 0 { State::Start } else { State::Play };
        Self { buffer: Vec::new(), used: 0, offset, state }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.used));
        self.buffer.extend_from_slice(bytes);
    }

    /// The next frame, if all of it has been pushed.
    pub fn pop(&mut self) -> Result<Option<RawPacket>, StreamError> {
        let rest = &self.buffer[self.used..];
        if self.state == State::Encrypted && !rest.is_empty() {
            return Err(self.error(StreamErrorKind::Encrypted));
        }
        let size = frame_size(rest).map_err(|cause| self.broken(cause))?;
        let Some(bytes) = size.and_then(|size| rest.get(..size.total())) else { return Ok(None) };
        let bytes = bytes.to_vec();
        let frame = RawPacket { offset: self.offset, stage: self.advance(&bytes)?, bytes };
        self.used += frame.bytes.len();
        self.offset += frame.bytes.len() as u64;
        Ok(Some(frame))
    }

    /// At the end of the stream: fails if that is inside a frame.
    pub fn finish(&self) -> Result<(), StreamError> {
        let rest = &self.buffer[self.used..];
        if rest.is_empty() {
            return Ok(());
        }
        match frame_size(rest).map_err(|cause| self.broken(cause))? {
            None => Err(self.broken("the stream is cut off inside its length")),
            Some(FrameSize { prefix, length }) => {
                let found = rest.len() - prefix;
                let note =
                    if length > MAX_FRAME_BYTES { ", past the limit of 2,097,151" } else { "" };
                let cause =
                    format!("the stream is cut off after {found} of its {length} bytes{note}");
                Err(self.broken(&cause))
            }
        }
    }

    pub fn error(&self, kind: StreamErrorKind) -> StreamError {
        StreamError { offset: self.offset, kind }
    }

    fn broken(&self, cause: &str) -> StreamError {
        self.error(StreamErrorKind::Frame(cause.into()))
    }

    /// Tells the stage of `frame`, and goes on to the state that follows it.
    fn advance(&mut self, frame: &[u8]) -> Result<Stage, StreamError> {
        let opening = match self.state {
            State::Play | State::Encrypted => return Ok(Stage::Play),
            State::Status => return Ok(Stage::Status),
            State::Start | State::Login => Opening::of_frame(frame),
        };
        self.state = match (opening, self.state) {
            (Some(Opening::Handshake { is_ping: true, .. }), _) => State::Status,
            (Some(Opening::Encryption), _) => State::Encrypted,
            (Some(Opening::Success(_)), _) => State::Play,
            // A keep-alive can look like the start of a login.
            (None | Some(Opening::Start(_)), State::Start) => {
                self.state = State::Play;
                return Ok(Stage::Play);
            }
            (Some(_), _) => State::Login,
            (None, _) => {
                let cause =
                    "the server's answer to the login is missing; is this the client's side?";
                return Err(self.broken(cause));
            }
        };
        Ok(Stage::Opening)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_come_out_whole_however_their_bytes_arrive() {
        let (mut framer, mut frames) = (Framer::new(0), Vec::new());
        for byte in [2, 0x09, 7, 3, 0x70, 1, 2, 5, 0] {
            framer.push(&[byte]);
            frames.extend(framer.pop().unwrap().map(|frame| (frame.offset, frame.bytes)));
        }
        assert_eq!(frames, [(0, vec![2, 0x09, 7]), (3, vec![3, 0x70, 1, 2])]);
        assert!(framer.finish().unwrap_err().to_string().contains("after 1 of its 5 bytes"));
    }
}
