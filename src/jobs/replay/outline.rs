//! A packet without its payloads' bytes, which stay on the thread that inflated them.

use crate::payload::{BlockChange, Header, Payload, Strangers};
use crate::protocol::{
    Decoded, Event, Packet, PacketDecoder, PacketId, RawPacket, Stage, StreamError,
};

pub(super) struct Outline {
    pub offset: u64,
    /// For a frame of play: its id, unless that is broken, and its size.
    pub play: Option<(Option<PacketId>, u64)>,
    pub excess_length: Option<usize>,
    pub contents: Result<Contents, StreamError>,
}

pub(super) struct Contents {
    pub kind: Kind,
    pub payloads: Vec<Sizes>,
    pub changes: Vec<BlockChange>,
    pub event: Option<Event>,
    pub strangers: Strangers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Chunk,
    Update,
    Unload,
    Bulk,
    Block,
    MultiBlock,
    Login,
    Other(i32),
}

/// Those of one payload.
pub(super) struct Sizes {
    pub header: Header,
    pub has_sky: Option<bool>,
    /// For each handler of the registry.
    pub lengths: Vec<usize>,
    pub unknown: Vec<(String, usize)>,
    pub total_bytes: usize,
}

impl Outline {
    pub fn new(decoder: &mut PacketDecoder, frame: Result<RawPacket, StreamError>) -> Self {
        match frame {
            Ok(frame) => Self {
                offset: frame.offset,
                play: (frame.stage == Stage::Play)
                    .then(|| (frame.play_id(), frame.bytes.len() as u64)),
                excess_length: frame.excess_length(),
                contents: decoder
                    .decode(&frame, None)
                    .map(|decoded| Contents::new(frame.stage, decoded)),
            },
            Err(error) => {
                Self { offset: error.offset, play: None, excess_length: None, contents: Err(error) }
            }
        }
    }
}

impl Contents {
    fn new(stage: Stage, Decoded { packet, event, strangers }: Decoded) -> Self {
        let kind = match &packet {
            _ if matches!(stage, Stage::Opening | Stage::Status) => Kind::Login,
            _ if packet.is_unload() => Kind::Unload,
            Packet::Chunk(payload) if payload.header().full => Kind::Chunk,
            Packet::Chunk(_) => Kind::Update,
            Packet::Bulk(_) => Kind::Bulk,
            Packet::Block(_) => Kind::Block,
            Packet::Blocks(_) => Kind::MultiBlock,
            Packet::NewWorld { .. } | Packet::Other(_) => Kind::Other(packet.id()),
        };
        let payloads = packet.payloads().iter().map(Sizes::of).collect();
        Self { kind, payloads, changes: packet.changes().to_vec(), event, strangers }
    }
}

impl Sizes {
    fn of(payload: &Payload) -> Self {
        Self {
            header: *payload.header(),
            has_sky: payload.has_sky(),
            lengths: payload.slices().map(<[u8]>::len).collect(),
            unknown: payload
                .unknown_slices()
                .map(|(name, slice)| (name.into(), slice.len()))
                .collect(),
            total_bytes: payload.bytes().len(),
        }
    }
}
