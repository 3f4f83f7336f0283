//! A packet without its payloads' bytes, which stay on the thread that inflated them.

use super::real_client::{Fault, faults};
use crate::payload::{BlockChange, Header, Payload, Registry, UnmatchedHandlers};
use crate::protocol::{
    Decoded, Event, Packet, PacketDecoder, PacketId, RawPacket, Stage, StreamError,
};

pub(super) struct Outline {
    pub offset: u64,
    /// For a frame of play: its id, unless that is broken, and its size.
    pub play: Option<(Option<PacketId>, u64)>,
    pub excess_length: Option<usize>,
    pub summary: Result<PacketSummary, StreamError>,
}

pub(super) struct PacketSummary {
    pub kind: Kind,
    pub payloads: Vec<Sizes>,
    pub changes: Vec<BlockChange>,
    pub event: Option<Event>,
    pub unmatched: UnmatchedHandlers,
    pub faults: Vec<Fault>,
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

/// The sizes of one payload and of its slices.
pub(super) struct Sizes {
    pub header: Header,
    pub has_sky: Option<bool>,
    /// For each handler of the registry.
    pub lengths: Vec<usize>,
    pub unknown: Vec<(String, usize)>,
    pub total_bytes: usize,
}

impl Outline {
    pub fn new(
        registry: &Registry,
        decoder: &mut PacketDecoder,
        frame: Result<RawPacket, StreamError>,
    ) -> Self {
        let frame = match frame {
            Ok(frame) => frame,
            Err(error) => {
                let offset = error.offset;
                return Self { offset, play: None, excess_length: None, summary: Err(error) };
            }
        };
        let is_play = matches!(frame.stage, Stage::Play | Stage::Body(_));
        Self {
            offset: frame.offset,
            play: if is_play { Some((frame.play_id(), frame.bytes.len() as u64)) } else { None },
            excess_length: frame.excess_length(),
            summary: decoder
                .decode(&frame, None)
                .map(|it| PacketSummary::new(registry, frame.stage, it)),
        }
    }
}

impl PacketSummary {
    fn new(
        registry: &Registry,
        stage: Stage,
        Decoded { packet, event, unmatched }: Decoded,
    ) -> Self {
        let kind = match &packet {
            Packet::Other(_) if matches!(stage, Stage::Opening | Stage::Status) => Kind::Login,
            Packet::Chunk(_) if packet.is_unload() => Kind::Unload,
            Packet::Chunk(payload) if payload.header().full => Kind::Chunk,
            Packet::Chunk(_) => Kind::Update,
            Packet::Bulk(_) => Kind::Bulk,
            Packet::Block(_) => Kind::Block,
            Packet::Blocks(_) => Kind::MultiBlock,
            Packet::NewWorld { .. } | Packet::Other(_) => Kind::Other(packet.id()),
        };
        let payloads = packet.payloads().iter().map(Sizes::of).collect();
        let (changes, faults) = (packet.changes().to_vec(), faults(registry, &packet));
        Self { kind, payloads, changes, event, unmatched, faults }
    }
}

impl Sizes {
    fn of(payload: &Payload) -> Self {
        Self {
            header: *payload.header(),
            has_sky: payload.has_sky(),
            lengths: payload.slices().map(<[u8]>::len).collect(),
            unknown: payload.unknown.iter().map(|(name, at)| (name.clone(), at.len())).collect(),
            total_bytes: payload.bytes().len(),
        }
    }
}
