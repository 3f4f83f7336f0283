//! A label for every byte of a stream.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};

use crate::capture::Stream;
use crate::chunk::{BlockNames, BlockPos, ChunkPos};
use crate::nbt::{Compound, Snbt};
use crate::payload::{BlockChange, MAX_PAYLOAD_BYTES, Registry, Span};
use crate::protocol::{
    Connection, CutOffPacket, PacketDecoder, PacketId, PacketKind, RawPacket, StreamError, Trace,
};
use crate::support::compress::{Inflater, Wrapper};
use crate::support::words::hex;
use crate::world::ChunkSet;

/// A run shows this many of its bytes.
pub const SHOWN_BYTES: usize = 12;

#[derive(Debug, Default, Serialize)]
pub struct Explained {
    /// Where its frame starts in the stream.
    pub offset: u64,
    pub bytes: u64,
    /// `None` for a packet that cannot be decoded.
    pub id: Option<i32>,
    /// The game's name for a packet of play.
    pub name: Option<&'static str>,
    pub error: Option<String>,
    /// Its bytes as they are in the stream, with offsets into the stream.
    pub fields: Vec<LabelledBytes>,
    /// Its zlib data, inflated, with offsets into that.
    pub payload: Vec<LabelledBytes>,
    /// Where each chunk starts in that.
    pub chunks: Vec<PayloadStart>,
    /// What S22 or S23 sets.
    pub blocks: Vec<NamedChange>,
    /// What S35, or one of Hodgepodge's batches, describes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tile_entities: Vec<TileNbt>,
}

#[derive(Debug, Serialize)]
pub struct TileNbt {
    #[serde(flatten)]
    pub pos: BlockPos,
    pub nbt: GzippedNbt,
}

/// It displays as SNBT, with long arrays cut short unless the format is `{:#}`, which JSON uses.
/// Only one is inflated at a time, since a batch can have thousands.
#[derive(Debug)]
pub struct GzippedNbt(Vec<u8>);

impl Display for GzippedNbt {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("(no NBT)");
        }
        let mut inflater = Inflater::default();
        match inflater.inflate(Wrapper::Gzip, &self.0, MAX_PAYLOAD_BYTES, || ()) {
            Ok(document) => match Compound::parse(&document) {
                Ok(root) => write!(f, "{}", Snbt::new(root, !f.alternate())),
                Err(error) => write!(f, "(not shown: {error})"),
            },
            Err(error) => write!(f, "(not shown: {error})"),
        }
    }
}

impl Serialize for GzippedNbt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:#}"))
    }
}

#[derive(Debug, Serialize)]
pub struct LabelledBytes {
    pub offset: u64,
    pub bytes: u64,
    /// The first [`SHOWN_BYTES`].
    pub hex: String,
    pub label: String,
}

#[derive(Debug, Serialize)]
pub struct PayloadStart {
    #[serde(flatten)]
    pub pos: ChunkPos,
    pub offset: u64,
}

#[derive(Debug, Serialize)]
pub struct NamedChange {
    #[serde(flatten)]
    pub change: BlockChange,
    pub name: String,
}

/// Explains the packets one at a time, so a stream of any length costs little memory. With
/// `only`, just the packets about those chunks are explained, and just those chunks' payloads.
pub fn explain<'a>(
    stream: &'a Stream,
    registry: &'a Registry,
    only: Option<&'a ChunkSet>,
) -> impl Iterator<Item = Explained> {
    let decoder = PacketDecoder::new(registry, stream.has_sky);
    let mut explainer = Explainer { registry, decoder, connection: Connection::default(), only };
    stream.frames(0).filter_map(move |frame| match frame {
        Ok(frame) => explainer.explain_if_wanted(&frame),
        Err(error) => match stream.cut_off_packet(error.offset) {
            Some(frame) => {
                let explained = explainer.explain_if_wanted(&frame)?;
                Some(Explained { id: None, error: Some(error.kind.to_string()), ..explained })
            }
            None if only.is_none() => Some(explain_rest(stream, &error)),
            None => None,
        },
    })
}

struct Explainer<'a> {
    registry: &'a Registry,
    decoder: PacketDecoder<'a>,
    connection: Connection,
    only: Option<&'a ChunkSet>,
}

impl Explainer<'_> {
    fn explain_if_wanted(&mut self, frame: &RawPacket) -> Option<Explained> {
        if self.only.is_none() || self.positions(frame).into_iter().any(|pos| self.wants(pos)) {
            return Some(self.explain(frame));
        }
        // It may name the blocks, or lift a limit, for a packet that is wanted.
        if !frame.kind().is_some_and(PacketKind::has_blocks) {
            let _ = self.connection.read(&mut self.decoder, frame, None);
        }
        None
    }

    fn positions(&mut self, frame: &RawPacket) -> Vec<ChunkPos> {
        let mut positions = self.decoder.positions(frame);
        if positions.is_empty()
            && let Some(trace) = self.trace_cut_off(frame)
        {
            positions.extend(trace.starts.into_iter().map(|(_, pos)| pos));
        }
        positions
    }

    fn trace_cut_off(&self, frame: &RawPacket) -> Option<Trace> {
        CutOffPacket::read(self.registry, frame, self.decoder.has_sky).map(|packet| packet.trace)
    }

    fn wants(&self, pos: ChunkPos) -> bool {
        self.only.is_none_or(|only| only.contains(&pos))
    }

    fn explain(&mut self, frame: &RawPacket) -> Explained {
        let mut trace = Trace::default();
        let packet = self.connection.read(&mut self.decoder, frame, Some(&mut trace));
        if packet.is_err() {
            trace = self.trace_cut_off(frame).unwrap_or(trace);
        }
        let vanilla = BlockNames::default();
        let names = self.connection.block_names().unwrap_or(&vanilla);
        let named =
            |&change: &BlockChange| NamedChange { change, name: names.label(change.id).into() };

        let starts = Vec::from_iter(
            trace.starts.iter().map(|&(offset, pos)| PayloadStart { pos, offset: offset as u64 }),
        );
        let mut payload = runs(&trace.inflated, trace.payloads, 0);
        payload.retain(|run| {
            let begun = &starts[..starts.partition_point(|start| start.offset <= run.offset)];
            begun.last().is_none_or(|start| self.wants(start.pos))
        });
        let chunks = starts.into_iter().filter(|start| self.wants(start.pos)).collect();
        let tiles = trace.tiles.into_iter().filter(|(pos, _)| self.wants(pos.chunk()));
        Explained {
            tile_entities: tiles
                .map(|(pos, bytes)| TileNbt { pos, nbt: GzippedNbt(bytes) })
                .collect(),
            offset: frame.offset,
            bytes: frame.bytes.len() as u64,
            id: packet.as_ref().ok().map(|packet| packet.id()),
            name: frame.play_id().and_then(PacketId::name),
            blocks: packet.iter().flat_map(|packet| packet.changes()).map(named).collect(),
            error: packet.err().map(|error| error.kind.to_string()),
            fields: runs(&frame.bytes, trace.frame, frame.offset),
            payload,
            chunks,
        }
    }
}

/// What follows a broken frame.
fn explain_rest(stream: &Stream, error: &StreamError) -> Explained {
    let offset = error.offset;
    let bytes = stream.end_of_run(offset).saturating_sub(offset);
    let rest =
        LabelledBytes { offset, bytes, hex: String::new(), label: "not a whole packet".into() };
    let error = Some(error.kind.to_string());
    Explained { offset, bytes, error, fields: vec![rest], ..Explained::default() }
}

/// Whatever the decoder did not reach gets a run of its own.
fn runs(bytes: &[u8], mut spans: Vec<Span>, base: u64) -> Vec<LabelledBytes> {
    let end = spans.last().map_or(0, |span| span.offset + span.bytes);
    if end < bytes.len() {
        spans.push(Span { offset: end, bytes: bytes.len() - end, label: "not understood".into() });
    }
    let run = |span: Span| LabelledBytes {
        offset: base + span.offset as u64,
        bytes: span.bytes as u64,
        hex: hex(&bytes[span.offset..][..span.bytes.min(SHOWN_BYTES)]),
        label: span.label,
    };
    spans.into_iter().map(run).collect()
}
