//! The block stream of lz4-java, which Minecraft can write from 1.20.5 on.
//!
//! Each block is `LZ4Block`, a token (0x1_ raw, 0x2_ LZ4), then three little-endian u32: the packed
//! length, the raw length, and the low 28 bits of the raw bytes' XXH32. An empty block ends it.

use twox_hash::XxHash32;

use super::Damage;
use crate::support::compress::{InflateError, REUSED_BYTES};

const CHECKSUM_SEED: u32 = 0x9747_b28c;

struct Block<'a> {
    offset: usize,
    is_packed: bool,
    data: &'a [u8],
    raw_bytes: usize,
    checksum: u32,
}

pub(super) fn inflate(
    stream: &[u8],
    limit_bytes: usize,
    before_large: impl FnOnce(),
) -> Result<Vec<u8>, Damage> {
    let mut total_bytes = 0usize;
    for_each_block(stream, |block| {
        total_bytes = total_bytes.saturating_add(block.raw_bytes);
        if total_bytes > limit_bytes { Err(InflateError::TooLarge { limit_bytes }) } else { Ok(()) }
    })?;
    if total_bytes > REUSED_BYTES {
        before_large();
    }
    let mut inflated = bytemuck::try_zeroed_vec(total_bytes)
        .map_err(|()| InflateError::OutOfMemory { bytes: total_bytes })?;
    let mut filled = 0;
    for_each_block(stream, |block| {
        let raw = &mut inflated[filled..][..block.raw_bytes];
        filled += raw.len();
        let is_whole = if block.is_packed {
            lz4_flex::block::decompress_into(block.data, raw)
                .is_ok_and(|len| len == block.raw_bytes)
        } else if block.data.len() == raw.len() {
            raw.copy_from_slice(block.data);
            true
        } else {
            false
        };
        let is_sound =
            is_whole && XxHash32::oneshot(CHECKSUM_SEED, raw) & 0x0fff_ffff == block.checksum;
        if is_sound { Ok(()) } else { Err(InflateError::Invalid { offset: block.offset }) }
    })?;
    Ok(inflated)
}

fn for_each_block(
    stream: &[u8],
    mut each: impl FnMut(Block) -> Result<(), InflateError>,
) -> Result<(), InflateError> {
    let cut_off = InflateError::CutOff { offset: stream.len() };
    let mut rest = stream;
    loop {
        let offset = stream.len() - rest.len();
        let (header, body) = rest.split_first_chunk::<21>().ok_or(cut_off)?;
        let method = header[8] >> 4;
        if !header.starts_with(b"LZ4Block") || !matches!(method, 1 | 2) {
            return Err(InflateError::Invalid { offset });
        }
        let words = header[9..].as_chunks().0;
        let [packed_bytes, raw_bytes, checksum] =
            [0, 1, 2].map(|index| u32::from_le_bytes(words[index]));
        if raw_bytes == 0 {
            return Ok(());
        }
        let (data, after) = body.split_at_checked(packed_bytes as usize).ok_or(cut_off)?;
        each(Block {
            offset,
            is_packed: method == 2,
            data,
            raw_bytes: raw_bytes as usize,
            checksum,
        })?;
        rest = after;
    }
}
