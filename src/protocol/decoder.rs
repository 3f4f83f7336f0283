//! Decoding one frame into a packet. This keeps no state, so frames can be decoded on any thread.

use super::envelope::{Chunks, read_bulk, read_changes, read_chunk};
use super::unpack::unpack;
use super::{
    Event, Opening, Packet, PacketId, PacketKind, RawPacket, Stage, StreamError, StreamErrorKind,
    TileDescription, event,
};
use crate::chunk::{BlockPos, ChunkPos};
use crate::payload::{DecodeError, Payload, Reader, Registry, Span, UnmatchedHandlers};
use crate::support::compress::Inflater;

/// All that one frame says.
pub(crate) struct Decoded {
    pub packet: Packet,
    pub event: Option<Event>,
    pub unmatched: UnmatchedHandlers,
}

/// The labels of a packet's bytes, as far as it could be read.
#[derive(Default)]
pub(crate) struct Trace {
    pub frame: Vec<Span>,
    pub inflated: Vec<u8>,
    pub payloads: Vec<Span>,
    /// Where each chunk's payload starts in the inflated bytes.
    pub starts: Vec<(usize, ChunkPos)>,
    /// The position and the gzipped NBT of each tile entity that the packet describes.
    pub tiles: Vec<(BlockPos, Vec<u8>)>,
}

pub(crate) struct PacketDecoder<'r> {
    registry: &'r Registry,
    inflater: Inflater,
    /// For S21, which has no flag; `None` to infer it.
    pub has_sky: Option<bool>,
}

/// A frame whose payloads, if it has any, are still to be unpacked.
enum Body<'a> {
    Chunks(Chunks<'a>),
    Done(Box<Decoded>),
}

impl<'r> PacketDecoder<'r> {
    pub fn new(registry: &'r Registry, has_sky: Option<bool>) -> Self {
        Self { registry, inflater: Inflater::default(), has_sky }
    }

    pub fn decode(
        &mut self,
        frame: &RawPacket,
        mut trace: Option<&mut Trace>,
    ) -> Result<Decoded, StreamError> {
        let mut input = Reader::new(&frame.bytes, trace.is_some());
        let body = self.read_body(frame.stage, &mut input);
        if let Some(trace) = &mut trace {
            trace.frame = input.take_spans();
            if let Ok(Body::Done(decoded)) = &body
                && let Some(event) = &decoded.event
            {
                trace.tiles =
                    event.tiles().iter().map(|tile| (tile.pos, tile.gzipped.clone())).collect();
            }
        }
        let decoded = match body {
            Ok(Body::Done(decoded)) => Ok(*decoded),
            Ok(Body::Chunks(chunks)) => self.read_chunks(frame.offset, &chunks, trace),
            Err(error) => Err(StreamErrorKind::Envelope(error)),
        };
        decoded.map_err(|kind| StreamError { offset: frame.offset, kind })
    }

    /// The chunks that a frame is about, as far as its fields tell. No payload is inflated.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn positions(&mut self, frame: &RawPacket) -> Vec<ChunkPos> {
        match self.read_body(frame.stage, &mut Reader::new(&frame.bytes, false)) {
            Ok(Body::Chunks(chunks)) => {
                chunks.headers.iter().map(|(header, _)| header.pos).collect()
            }
            Ok(Body::Done(decoded)) => {
                let Decoded { packet, event, .. } = *decoded;
                let tiles = event.iter().flat_map(Event::tiles);
                packet.positions().chain(tiles.map(|tile| tile.pos.chunk())).collect()
            }
            Err(_) => Vec::new(),
        }
    }

    fn read_body<'a>(
        &mut self,
        stage: Stage,
        input: &mut Reader<'a>,
    ) -> Result<Body<'a>, DecodeError> {
        if let Stage::Payload(header) = stage {
            return Ok(Body::Chunks(Chunks::bare(header, input.rest("payload"))));
        }
        if let Stage::Body(kind) = stage {
            let body = self.read_play(kind, input)?;
            return input.finish().map(|()| body);
        }
        input.var_int("frame length")?;
        let id = input.var_int("packet id")?;
        if !(0..=PacketId::MAX.0).contains(&id) {
            return Err(input.invalid(format_args!("no packet has the id {id}")));
        }
        let body = match (stage, PacketId(id).kind()) {
            (Stage::Play, Some(kind)) => self.read_play(kind, input)?,
            (Stage::Opening, _) => Body::other(id, Some(Event::Opening(Opening::read(id, input)?))),
            _ => {
                input.rest("body, skipped");
                Body::other(id, None)
            }
        };
        input.finish().map(|()| body)
    }

    fn read_play<'a>(
        &mut self,
        kind: PacketKind,
        input: &mut Reader<'a>,
    ) -> Result<Body<'a>, DecodeError> {
        let envelope = self.registry.profile().envelope;
        let event = match kind {
            PacketKind::S21 => return read_chunk(envelope, input).map(Body::Chunks),
            PacketKind::S26 => return read_bulk(envelope, input).map(Body::Chunks),
            PacketKind::S22 | PacketKind::S23 => {
                return Ok(Body::Done(Box::new(read_changes(self.registry, kind, input)?)));
            }
            PacketKind::S01 => event::read_join(input)?,
            PacketKind::S07 => event::read_respawn(input)?,
            PacketKind::S35 => Event::Tile(TileDescription::read(input, 0, &mut self.inflater)?),
            PacketKind::S3F => event::read_custom(input, &mut self.inflater)?,
            PacketKind::S40 => event::read_disconnect(input)?,
        };
        Ok(Body::other(kind.id().0, Some(event)))
    }

    fn read_chunks(
        &mut self,
        frame_offset: u64,
        chunks: &Chunks,
        mut trace: Option<&mut Trace>,
    ) -> Result<Decoded, StreamErrorKind> {
        let offset = frame_offset + chunks.offset as u64;
        let Self { registry, inflater, has_sky } = self;
        let unpacked = unpack(registry, inflater, chunks, offset, *has_sky, trace.as_deref_mut());
        let (mut payloads, unmatched) = match (unpacked, chunks.unload()) {
            (Ok((payloads, _)), Some(_)) => (payloads, UnmatchedHandlers::default()),
            // The client does not look at the data of an unload, and some servers send none.
            (Err(_), Some(header)) => {
                if let Some(trace) = trace {
                    (trace.inflated, trace.payloads) = Default::default();
                }
                (vec![Payload { header, ..Payload::default() }], UnmatchedHandlers::default())
            }
            (unpacked, None) => unpacked?,
        };
        let packet = if chunks.is_bulk {
            Packet::Bulk(payloads)
        } else {
            Packet::Chunk(payloads.pop().unwrap_or_default())
        };
        Ok(Decoded { packet, event: None, unmatched })
    }
}

impl Body<'_> {
    fn other(id: i32, event: Option<Event>) -> Self {
        let (packet, unmatched) = (Packet::Other(id), UnmatchedHandlers::default());
        Self::Done(Box::new(Decoded { packet, event, unmatched }))
    }
}
