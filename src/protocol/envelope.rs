//! The fields of the four packets that carry chunks and blocks.

use super::{Decoded, Packet, PacketKind};
use crate::chunk::{BlockPos, ChunkPos, SectionMask};
use crate::payload::envelope::{AfterMask, BlockCount, Envelope, MAX_PAYLOAD_BYTES};
use crate::payload::{
    BlockChange, DecodeError, DecodeErrorKind, Header, Reader, Registry, UnmatchedHandlers,
};
use crate::support::compress::{Wrapper, measure};
use crate::support::words::excerpt;

/// What an S21 or an S26 holds.
pub(super) struct Chunks<'a> {
    pub is_bulk: bool,
    /// With each payload's length, where the envelope gives it.
    pub headers: Vec<(Header, Option<usize>)>,
    /// The payloads.
    pub data: &'a [u8],
    /// Payloads in a packet always are; one that a debugger dumped may not be.
    pub is_deflated: bool,
    /// Where they start in the frame.
    pub offset: usize,
}

impl<'a> Chunks<'a> {
    /// A payload without any envelope, as a debugger dumps it: inflated, or zlib.
    pub fn bare(header: Header, data: &'a [u8]) -> Self {
        let has_zlib_header =
            matches!(data, &[0x78, flags, ..] if (0x7800 + u16::from(flags)) % 31 == 0);
        // Without framing a payload starts with block ids, which may look like that header. It is
        // then whole planes and the biomes long.
        let is_deflated = has_zlib_header
            && (data.len() % 2048 != 256
                || measure(Wrapper::Zlib, data, MAX_PAYLOAD_BYTES).is_ok());
        Self { is_bulk: false, headers: vec![(header, None)], data, is_deflated, offset: 0 }
    }

    /// The header of an S21 that unloads its chunk.
    pub fn unload(&self) -> Option<Header> {
        let &(header, _) = self.headers.first()?;
        (!self.is_bulk && header.full && header.sections.is_empty()).then_some(header)
    }
}

pub(super) fn read_chunk<'a>(
    envelope: Envelope,
    input: &mut Reader<'a>,
) -> Result<Chunks<'a>, DecodeError> {
    let (pos, full) = (read_chunk_pos(input)?, input.u8("full")? != 0);
    let header =
        read_masks(envelope, input, Header { pos, full, has_sky: true, ..Header::default() })?;
    let length = match envelope.after_mask {
        AfterMask::InflatedLength => Some(read_size(input, "inflated length")?),
        AfterMask::AddMask | AfterMask::Zero => None,
    };
    let len = read_size(input, "zlib length")?;
    let (offset, data) = (input.offset(), input.bytes(len, "zlib data")?);
    Ok(Chunks { is_bulk: false, headers: vec![(header, length)], data, is_deflated: true, offset })
}

pub(super) fn read_bulk<'a>(
    envelope: Envelope,
    input: &mut Reader<'a>,
) -> Result<Chunks<'a>, DecodeError> {
    let count = input.number("chunk count", i16::from_be_bytes)?;
    let mut lengths = vec![None; input.size(count.into(), "the chunk count")?];
    if envelope.bulk_lengths {
        for length in &mut lengths {
            *length = Some(read_size(input, "payload length")?);
        }
    }
    let (len, has_sky) = (read_size(input, "zlib length")?, input.u8("sky")? != 0);
    let (offset, data) = (input.offset(), input.bytes(len, "zlib data")?);
    let mut headers = Vec::new();
    for length in lengths {
        let pos = read_chunk_pos(input)?;
        let header = Header { pos, full: true, has_sky, ..Header::default() };
        headers.push((read_masks(envelope, input, header)?, length));
    }
    Ok(Chunks { is_bulk: true, headers, data, is_deflated: true, offset })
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
        let cause = format!("the add mask is {}, where this profile sends 0", header.add_sections);
        return Err(input.invalid(cause));
    }
    Ok(header)
}

/// S23, or S22. A handler that the registry lacks is taken to send no value; if the packet then
/// does not end exactly, that handler is the cause.
pub(super) fn read_changes(
    registry: &Registry,
    kind: PacketKind,
    input: &mut Reader,
) -> Result<Decoded, DecodeError> {
    let (envelope, record) =
        (registry.profile().envelope, registry.block_record(kind == PacketKind::S23));
    let mut unmatched = UnmatchedHandlers::default();
    let mut read_change = |input: &mut Reader, pos| record.decode(input, pos, &mut unmatched);
    let packet = if kind == PacketKind::S23 {
        read_block_pos(envelope, input).and_then(|pos| read_change(input, pos)).map(Packet::Block)
    } else {
        read_blocks(envelope, input, read_change).map(Packet::Blocks)
    };
    match (packet.and_then(|packet| input.finish().map(|()| packet)), unmatched.unknown.first()) {
        (Ok(packet), _) => Ok(Decoded { packet, event: None, unmatched }),
        (Err(error), Some(name)) => {
            let kind = DecodeErrorKind::UnknownBlockHandler;
            Err(DecodeError { handler: Some(excerpt(name)), kind, ..error })
        }
        (Err(error), None) => Err(error),
    }
}

fn read_block_pos(envelope: Envelope, input: &mut Reader) -> Result<BlockPos, DecodeError> {
    let pos = if envelope.packed_position {
        input.number("position", |bytes| {
            let packed = i64::from_be_bytes(bytes);
            let (x, y, z) = (packed >> 38, packed >> 26 & 0xfff, packed << 38 >> 38);
            BlockPos::new(x as i32, y as i32, z as i32)
        })?
    } else {
        BlockPos::new(input.i32("x")?, input.u8("y")?.into(), input.i32("z")?)
    };
    if !pos.is_in_world() {
        return Err(input.invalid(format_args!("y is {}, outside 0 to 255", pos.y)));
    }
    Ok(pos)
}

fn read_blocks(
    envelope: Envelope,
    input: &mut Reader,
    mut read_change: impl FnMut(&mut Reader, BlockPos) -> Result<BlockChange, DecodeError>,
) -> Result<Vec<BlockChange>, DecodeError> {
    let chunk = read_chunk_pos(input)?;
    let count = match envelope.block_count {
        BlockCount::ShortAndLength => {
            let (count, len) = (input.u16("block count")?, read_size(input, "records length")?);
            if len != input.remaining() {
                let cause = format!("the records are {} bytes long, not {len}", input.remaining());
                return Err(input.invalid(cause));
            }
            count.into()
        }
        BlockCount::Int => input.i32("block count")?,
        BlockCount::VarInt => input.var_int("block count")?,
    };
    let changes = (0..input.size(count, "the block count")?).map(|_| {
        let pos = input.number("position", |[xz, y]| chunk.block(xz >> 4, y, xz & 15))?;
        read_change(input, pos)
    });
    changes.collect()
}

fn read_chunk_pos(input: &mut Reader) -> Result<ChunkPos, DecodeError> {
    Ok(ChunkPos::new(input.i32("chunk x")?, input.i32("chunk z")?))
}

fn read_size(input: &mut Reader, label: &str) -> Result<usize, DecodeError> {
    let value = input.i32(label)?;
    input.size(value, label)
}
