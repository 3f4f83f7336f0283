//! One frame into a packet: the envelope, the zlib data, and a check of every payload.

use std::borrow::Cow;

use super::{RawPacket, StreamError, StreamErrorKind};
use crate::chunk::{BlockPos, Chunk, ChunkPos, Losses, Plane, SectionMask};
use crate::payload::envelope::{self, AfterMask, BlockCount, Envelope, MAX_INFLATED_BYTES};
use crate::payload::{
    BlockChange, DecodeError, DecodeErrorKind, Header, Payload, Reader, Registry, Span,
};
use crate::support::compress::{self, InflateError, Inflater, Wrapper};

/// A decoded packet. Its payloads have been checked against the registry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Packet {
    /// S21: loads a chunk, updates some of its sections, or, if full and without any, unloads it.
    Chunk(Payload),
    /// S26: loads chunks.
    Bulk(Vec<Payload>),
    /// S23: sets one block.
    Block(BlockChange),
    /// S22: sets blocks of one chunk.
    Blocks(Vec<BlockChange>),
    /// A packet of this other id, which was skipped.
    Other(i32),
}

impl Packet {
    /// Its id on the wire.
    pub fn id(&self) -> i32 {
        match self {
            Self::Chunk(_) => envelope::CHUNK,
            Self::Bulk(_) => envelope::BULK,
            Self::Block(_) => envelope::BLOCK,
            Self::Blocks(_) => envelope::BLOCKS,
            Self::Other(id) => *id,
        }
    }

    /// The chunks that it carries.
    pub fn payloads(&self) -> &[Payload] {
        match self {
            Self::Chunk(payload) => std::slice::from_ref(payload),
            Self::Bulk(payloads) => payloads,
            _ => &[],
        }
    }

    /// The blocks that it sets.
    pub fn changes(&self) -> &[BlockChange] {
        match self {
            Self::Block(change) => std::slice::from_ref(change),
            Self::Blocks(changes) => changes,
            _ => &[],
        }
    }

    /// Whether it makes the client drop a chunk. An all-air chunk in S21 reads as one.
    pub fn is_unload(&self) -> bool {
        matches!(self, Self::Chunk(Payload { header, .. }) if header.full && header.sections.is_empty())
    }

    /// The chunks that it touches.
    pub(crate) fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        let changed = self.changes().first().map(|change| change.pos.chunk());
        self.payloads().iter().map(|payload| payload.header.pos).chain(changed)
    }
}

/// The labels of a packet's bytes, as far as it could be read.
#[derive(Default)]
pub(crate) struct Trace {
    pub frame: Vec<Span>,
    pub inflated: Vec<u8>,
    pub payloads: Vec<Span>,
}

pub(crate) struct PacketDecoder<'r> {
    registry: &'r Registry,
    inflater: Inflater,
    /// For S21, which has no flag; `None` to infer it.
    pub has_sky: Option<bool>,
}

/// What an envelope holds.
enum Body<'a> {
    Chunks(Chunks<'a>),
    Whole(Packet),
}

struct Chunks<'a> {
    is_bulk: bool,
    /// With each payload's length, where the envelope gives it.
    headers: Vec<(Header, Option<usize>)>,
    deflated: &'a [u8],
    /// Where that starts in the frame.
    offset: usize,
}

impl<'r> PacketDecoder<'r> {
    pub fn new(registry: &'r Registry, has_sky: Option<bool>) -> Self {
        Self { registry, inflater: Inflater::default(), has_sky }
    }

    pub fn decode(
        &mut self,
        frame: &RawPacket,
        mut trace: Option<&mut Trace>,
    ) -> Result<Packet, StreamError> {
        let mut input = Reader::new(&frame.bytes, trace.is_some());
        let body = read_body(self.registry, &mut input);
        if let Some(trace) = &mut trace {
            trace.frame = input.take_spans();
        }
        let packet = match body {
            Ok(Body::Whole(packet)) => Ok(packet),
            Ok(Body::Chunks(chunks)) => {
                self.unpack(frame.offset + chunks.offset as u64, &chunks, trace)
            }
            Err(error) => Err(StreamErrorKind::Envelope(error)),
        };
        packet.map_err(|kind| StreamError { offset: frame.offset, kind })
    }

    fn unpack(
        &mut self,
        offset: u64,
        chunks: &Chunks,
        mut trace: Option<&mut Trace>,
    ) -> Result<Packet, StreamErrorKind> {
        let inflated = inflate(&mut self.inflater, chunks.deflated, offset)?;
        if let Some(trace) = &mut trace {
            trace.inflated = inflated.to_vec();
        }
        let found = inflated.len();
        let sizes =
            |cause: String| format!("from byte {offset} it inflates to {found} bytes, {cause}");
        let declared: Option<u64> =
            chunks.headers.iter().map(|(_, len)| len.map(|len| len as u64)).sum();
        if let Some(declared) = declared.filter(|&declared| declared != found as u64) {
            let kind = if (found as u64) < declared {
                StreamErrorKind::Short
            } else {
                StreamErrorKind::Overlong
            };
            return Err(kind(sizes(format!("but the packet declares {declared}"))));
        }

        let attempt = |has_sky| {
            let mut input = Reader::new(&inflated, trace.is_some());
            let payloads =
                read_payloads(self.registry, &chunks.headers, has_sky, &inflated, &mut input);
            (payloads, input.take_spans())
        };
        let (payloads, spans) = match (chunks.headers.first(), self.has_sky) {
            (Some((first, _)), None) if !chunks.is_bulk && !first.sections.is_empty() => {
                // Whichever reading is nearer to the length gives the more useful error.
                let half_the_sky = first.sections.len() * Plane::SkyLight.size_bytes() / 2;
                let without = attempt(Some(false));
                match &without.0 {
                    Ok(_) => without,
                    Err(DecodeError {
                        handler: None,
                        kind: DecodeErrorKind::Leftover(left),
                        ..
                    }) if *left < half_the_sky => without,
                    Err(_) => attempt(Some(true)),
                }
            }
            _ if chunks.is_bulk => attempt(None),
            (_, has_sky) => attempt(has_sky),
        };
        if let Some(trace) = trace {
            trace.payloads = spans;
        }
        let mut payloads = payloads.map_err(|error| match &error.kind {
            DecodeErrorKind::Truncated { left, .. } if error.offset + left == found => {
                StreamErrorKind::Short(sizes(format!("and {error}")))
            }
            DecodeErrorKind::Leftover(left)
                if error.handler.is_none() && error.offset + left == found =>
            {
                StreamErrorKind::Overlong(sizes(format!("and {error}")))
            }
            _ => StreamErrorKind::Payload(error),
        })?;
        Ok(if chunks.is_bulk {
            Packet::Bulk(payloads)
        } else {
            Packet::Chunk(payloads.pop().unwrap_or_default())
        })
    }
}

/// `offset` is where `deflated` starts in the stream.
fn inflate<'i>(
    inflater: &'i mut Inflater,
    deflated: &[u8],
    offset: u64,
) -> Result<Cow<'i, [u8]>, StreamErrorKind> {
    let explain = |error| match error {
        InflateError::Invalid { offset: within } => {
            StreamErrorKind::ZlibInvalid(offset + within as u64)
        }
        InflateError::CutOff { offset: within } => {
            StreamErrorKind::ZlibCutOff(offset + within as u64)
        }
        InflateError::TooLarge { .. } => {
            StreamErrorKind::Overlong(format!("from byte {offset} {error}"))
        }
    };
    let inflated =
        inflater.inflate(Wrapper::Zlib, deflated, MAX_INFLATED_BYTES, || ()).map_err(explain)?;
    // libdeflate ignores what follows the stream, which ends in its checksum.
    if !deflated.ends_with(&libdeflater::adler32(&inflated).to_be_bytes()) {
        let end = compress::measure(Wrapper::Zlib, deflated, MAX_INFLATED_BYTES)
            .map_err(explain)?
            .used_bytes;
        let (extra, at) = (deflated.len() - end, offset + end as u64);
        return Err(StreamErrorKind::Overlong(format!(
            "{extra} more bytes follow its end at byte {at}"
        )));
    }
    Ok(inflated)
}

/// Decodes each payload into a scratch chunk, which both checks it and finds its slices.
fn read_payloads<'a>(
    registry: &Registry,
    headers: &[(Header, Option<usize>)],
    has_sky: Option<bool>,
    inflated: &'a [u8],
    input: &mut Reader<'a>,
) -> Result<Vec<Payload>, DecodeError> {
    let mut payloads = Vec::new();
    for &(header, length) in headers {
        let header = Header { has_sky: has_sky.unwrap_or(header.has_sky), ..header };
        let (start, mut slices) = (input.offset(), Vec::new());
        let mut read = |input: &mut Reader<'a>| {
            let relative =
                |slice: std::ops::Range<usize>| slices.push(slice.start - start..slice.end - start);
            registry.decode_from(input, &header, &mut Chunk::new(header.pos), relative)
        };
        match length {
            Some(len) => input.within(len, "a payload", false, read)?,
            None => read(input)?,
        }
        let bytes = inflated[start..input.offset()].to_vec();
        payloads.push(Payload { header, bytes, slices, losses: Losses::default() });
    }
    input.finish().map(|()| payloads)
}

fn read_body<'a>(registry: &Registry, input: &mut Reader<'a>) -> Result<Body<'a>, DecodeError> {
    let envelope = registry.profile().envelope;
    input.var_int("frame length")?;
    let body = match input.var_int("packet id")? {
        envelope::CHUNK => Body::Chunks(read_chunk(envelope, input)?),
        envelope::BULK => Body::Chunks(read_bulk(envelope, input)?),
        envelope::BLOCK => Body::Whole(read_block(registry, input)?),
        envelope::BLOCKS => Body::Whole(read_blocks(registry, input)?),
        other => input
            .bytes(input.remaining(), "body, skipped")
            .map(|_| Body::Whole(Packet::Other(other)))?,
    };
    input.finish().map(|()| body)
}

fn read_chunk<'a>(envelope: Envelope, input: &mut Reader<'a>) -> Result<Chunks<'a>, DecodeError> {
    let (pos, full) = (read_chunk_pos(input)?, input.u8("full")? != 0);
    let header =
        read_masks(envelope, input, Header { pos, full, has_sky: true, ..Header::default() })?;
    let has_length = envelope.after_mask == AfterMask::InflatedLength;
    let length = has_length.then(|| read_size(input, "inflated length")).transpose()?;
    let len = read_size(input, "zlib length")?;
    let offset = input.offset();
    Ok(Chunks {
        is_bulk: false,
        headers: vec![(header, length)],
        deflated: input.bytes(len, "zlib data")?,
        offset,
    })
}

fn read_bulk<'a>(envelope: Envelope, input: &mut Reader<'a>) -> Result<Chunks<'a>, DecodeError> {
    let count = input.number("chunk count", i16::from_be_bytes)?;
    let lengths = (0..input.size(count.into(), "the chunk count")?)
        .map(|_| envelope.bulk_lengths.then(|| read_size(input, "payload length")).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    let (len, has_sky) = (read_size(input, "zlib length")?, input.u8("sky")? != 0);
    let (offset, deflated) = (input.offset(), input.bytes(len, "zlib data")?);
    let read_header = |length| {
        let header =
            Header { pos: read_chunk_pos(input)?, full: true, has_sky, ..Header::default() };
        Ok((read_masks(envelope, input, header)?, length))
    };
    Ok(Chunks {
        is_bulk: true,
        headers: lengths.into_iter().map(read_header).collect::<Result<_, _>>()?,
        deflated,
        offset,
    })
}

fn read_masks(
    envelope: Envelope,
    input: &mut Reader,
    mut header: Header,
) -> Result<Header, DecodeError> {
    let mask = |bytes| SectionMask(u16::from_be_bytes(bytes));
    header.sections = input.number("section mask", mask)?;
    if envelope.after_mask != AfterMask::InflatedLength {
        header.add_sections = input.number("add mask", mask)?;
    }
    if envelope.after_mask == AfterMask::Zero && !header.add_sections.is_empty() {
        return Err(input.invalid(format_args!(
            "the add mask is {}, where this profile sends 0",
            header.add_sections
        )));
    }
    Ok(header)
}

fn read_block(registry: &Registry, input: &mut Reader) -> Result<Packet, DecodeError> {
    let pos = if registry.profile().envelope.packed_position {
        input.number("position", |bytes| {
            let packed = i64::from_be_bytes(bytes);
            BlockPos::new(
                (packed >> 38) as i32,
                (packed >> 26 & 0xfff) as i32,
                (packed << 38 >> 38) as i32,
            )
        })?
    } else {
        BlockPos::new(input.i32("x")?, input.u8("y")?.into(), input.i32("z")?)
    };
    if !pos.is_in_world() {
        return Err(input.invalid(format_args!("y is {}, outside 0 to 255", pos.y)));
    }
    registry.block_record(true).decode(input, pos).map(Packet::Block)
}

fn read_blocks(registry: &Registry, input: &mut Reader) -> Result<Packet, DecodeError> {
    let chunk = read_chunk_pos(input)?;
    let count = match registry.profile().envelope.block_count {
        BlockCount::ShortAndLength => {
            let (count, len) = (input.u16("block count")?, read_size(input, "records length")?);
            if len != input.remaining() {
                return Err(input.invalid(format_args!(
                    "the records are {} bytes long, not {len}",
                    input.remaining()
                )));
            }
            count.into()
        }
        BlockCount::Int => input.i32("block count")?,
        BlockCount::VarInt => input.var_int("block count")?,
    };
    let changes = (0..input.size(count, "the block count")?).map(|_| {
        let pos = input.number("position", |[xz, y]| chunk.block(xz >> 4, y, xz & 15))?;
        registry.block_record(false).decode(input, pos)
    });
    changes.collect::<Result<_, _>>().map(Packet::Blocks)
}

fn read_chunk_pos(input: &mut Reader) -> Result<ChunkPos, DecodeError> {
    Ok(ChunkPos::new(input.i32("chunk x")?, input.i32("chunk z")?))
}

fn read_size(input: &mut Reader, label: &str) -> Result<usize, DecodeError> {
    let value = input.i32(label)?;
    input.size(value, label)
}
