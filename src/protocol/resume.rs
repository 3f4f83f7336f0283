//! Finding where frames start in bytes that begin anywhere.
//!
//! Nothing marks a frame. But many packets have a fixed size, or repeat their length in a field,
//! and other bytes rarely do so by chance. Each frame of a run adds its *evidence*, roughly the
//! number of bits that had to be right, until there is enough.

use super::event::read_forge_length;
use super::{PacketId, PacketKind, frame_size};
use crate::payload::envelope::MAX_FRAME_BYTES;
use crate::payload::{DecodeError, Reader};

/// The evidence of a known packet id whose body has the right fixed size.
const SOME: u32 = 11;
const MUCH: u32 = 3 * SOME;
const ENOUGH: u32 = 4 * SOME;
/// Once a run has this much evidence, it may include frames that give none. If it could do so
/// earlier, a false start could skip over real frames and be confirmed by a later one.
const STARTED: u32 = 2 * SOME;
/// The evidence of a frame is in this much of its start.
const HEAD_BYTES: usize = 512;
/// A run must prove itself within this many frames and bytes.
const RUN_FRAMES: usize = 16;
const RUN_BYTES: usize = 128 << 10;
const CHAT: PacketId = PacketId(0x02);
/// The world ends this many blocks from its middle.
const WORLD_RADIUS: u32 = 30_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameSearch {
    /// A run of valid frames starts here.
    Found(usize),
    /// None starts before here. From here on, it takes more bytes to tell.
    NotBefore(usize),
}

/// `is_all` says that no more bytes will follow these.
pub(crate) fn find_frames(bytes: &[u8], is_all: bool) -> FrameSearch {
    for start in 0..bytes.len() {
        match is_run(&bytes[start..], is_all) {
            Some(true) => return FrameSearch::Found(start),
            None if !is_all => return FrameSearch::NotBefore(start),
            _ => {}
        }
    }
    FrameSearch::NotBefore(bytes.len())
}

/// Whether `bytes` are a server's packets from some point to their end. Tables of small numbers
/// have short runs by chance, so this asks for more than [`find_frames`] does.
pub(crate) fn ends_in_frames(bytes: &[u8]) -> bool {
    let mut offset = 0;
    while let FrameSearch::Found(skipped) = find_frames(&bytes[offset..], true) {
        offset += skipped;
        let mut is_proven = offset <= bytes.len() / 2;
        loop {
            match Step::at(bytes, offset) {
                Step::Frame { end, evidence } => {
                    is_proven |= evidence >= STARTED;
                    offset = end;
                }
                Step::NoFrame => break,
                Step::Unknown => return is_proven,
            }
        }
    }
    false
}

/// `None` if the bytes end before that is known.
fn is_run(bytes: &[u8], is_all: bool) -> Option<bool> {
    let (mut offset, mut total) = (0, 0);
    for _ in 0..RUN_FRAMES {
        if is_all && offset == bytes.len() {
            return Some(total + SOME >= ENOUGH);
        }
        match Step::at(bytes, offset) {
            Step::Frame { end, evidence } if evidence > 0 || total >= STARTED => {
                (offset, total) = (end, total + evidence);
            }
            Step::Unknown => return None,
            _ => break,
        }
        if total >= ENOUGH {
            return Some(true);
        }
        if offset > RUN_BYTES {
            break;
        }
    }
    Some(false)
}

/// What is at some offset.
enum Step {
    /// It may end past the bytes at hand.
    Frame {
        end: usize,
        evidence: u32,
    },
    NoFrame,
    /// It takes more bytes to tell.
    Unknown,
}

impl Step {
    fn at(bytes: &[u8], offset: usize) -> Self {
        let rest = bytes.get(offset..).unwrap_or_default();
        let size = match frame_size(rest) {
            Ok(Some(size)) if size.prefix < rest.len() => size,
            Ok(_) => return Self::Unknown,
            Err(_) => return Self::NoFrame,
        };
        let id = PacketId(rest[size.prefix].into());
        // The game spells no length with more bytes than it needs.
        if size.length > MAX_FRAME_BYTES || rest[size.prefix - 1] == 0 || id.name().is_none() {
            return Self::NoFrame;
        }
        let Some(head) = rest.get(size.prefix + 1..size.total().min(HEAD_BYTES)) else {
            return Self::Unknown;
        };
        match evidence(id, size.length - 1, head) {
            Some(evidence) => Self::Frame { end: offset + size.total(), evidence },
            None => Self::NoFrame,
        }
    }
}

/// For a body of `len` bytes that starts with `head`, in any profile; `None` if it is no such
/// packet.
fn evidence(id: PacketId, len: usize, head: &[u8]) -> Option<u32> {
    let reader = || Reader::new(head, false);
    // Profiles lay these packets out in one of two ways.
    let either = |test: fn(Reader, usize, bool) -> Tested| match test(reader(), len, false) {
        Ok(Some(evidence)) => Some(evidence),
        _ => test(reader(), len, true).ok()?,
    };
    match (id.fixed_bytes(), id.kind()) {
        (Some(fixed), _) => (len == fixed).then_some(SOME),
        (_, Some(PacketKind::S21)) => either(chunk),
        (_, Some(PacketKind::S26)) => either(bulk),
        (_, Some(PacketKind::S23)) => either(block),
        (_, Some(PacketKind::S22)) => blocks(reader()).ok()?,
        (_, Some(PacketKind::S01)) => join(reader(), len).ok()?,
        (_, Some(PacketKind::S07)) => respawn(reader(), len).ok()?,
        (_, Some(PacketKind::S35)) => tile(reader(), len).ok()?,
        (_, Some(PacketKind::S3F)) => custom(reader(), len).ok()?,
        (_, Some(PacketKind::S40)) => message(reader(), len).ok()?,
        (_, None) if id == CHAT => Some(message(reader(), len).ok().flatten().unwrap_or(0)),
        _ => Some(0),
    }
}

/// The evidence that a body gives of being one kind of packet; `None` or an error if it is not.
type Tested = Result<Option<u32>, DecodeError>;

fn chunk(mut input: Reader, len: usize, has_inflated_length: bool) -> Tested {
    let is_placed = is_chunk_pos(&mut input)? && input.u8("")? <= 1;
    input.bytes(if has_inflated_length { 6 } else { 4 }, "")?;
    let fills = usize::try_from(input.i32("")?) == Ok(len - input.offset());
    Ok((is_placed && fills).then_some(ENOUGH))
}

fn bulk(mut input: Reader, len: usize, has_lengths: bool) -> Tested {
    let count = usize::from(input.u16("")?);
    input.bytes(if has_lengths { 4 * count } else { 0 }, "")?;
    let (zlib_bytes, sky) = (input.i32("")?, input.u8("")?);
    let after_zlib =
        usize::try_from(zlib_bytes).ok().and_then(|n| (len - input.offset()).checked_sub(n));
    let fills = after_zlib == Some(10 * count) || after_zlib == Some(12 * count);
    Ok((count > 0 && sky <= 1 && fills).then_some(ENOUGH))
}

fn block(mut input: Reader, len: usize, is_named: bool) -> Tested {
    if is_named {
        input.i64("")?;
        let is_record = (1..=16).contains(&input.i32("")?) && input.string("")?.contains(':');
        return Ok(is_record.then_some(ENOUGH));
    }
    let (x, _, z) = (input.i32("")?, input.u8("")?, input.i32("")?);
    let is_placed = x.unsigned_abs() <= WORLD_RADIUS && z.unsigned_abs() <= WORLD_RADIUS;
    Ok((is_placed && (11..=32).contains(&len)).then_some(STARTED))
}

fn blocks(mut input: Reader) -> Tested {
    Ok(is_chunk_pos(&mut input)?.then_some(SOME))
}

fn join(mut input: Reader, len: usize) -> Tested {
    input.bytes(6, "")?;
    let is_known = input.u8("")? <= 3;
    input.u8("")?;
    let is_named = input.string("")?.starts_with(char::is_alphabetic);
    Ok((is_known && is_named && matches!(len - input.offset(), 0 | 4)).then_some(STARTED))
}

fn respawn(mut input: Reader, len: usize) -> Tested {
    input.i32("")?;
    let is_known = input.u8("")? <= 3 && input.u8("")? <= 3;
    input.string("")?;
    Ok((is_known && input.offset() == len).then_some(MUCH))
}

fn tile(mut input: Reader, len: usize) -> Tested {
    input.bytes(11, "")?;
    let fills = input.u16("")? == (len - input.offset()) as u16;
    Ok(Some(if fills && input.u16("")? == 0x1f8b { ENOUGH } else { 0 }))
}

fn custom(mut input: Reader, len: usize) -> Tested {
    let channel = input.string("")?;
    let is_name = channel.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    let fills = read_forge_length(&mut input)? == len - input.offset();
    Ok((is_name && fills).then_some(if channel.len() > 2 { ENOUGH } else { STARTED }))
}

/// A string of JSON, and nothing else.
fn message(mut input: Reader, len: usize) -> Tested {
    let fills = usize::try_from(input.var_int("")?) == Ok(len - input.offset());
    Ok((fills && matches!(input.u8("")?, b'{' | b'"')).then_some(MUCH))
}

fn is_chunk_pos(input: &mut Reader) -> Result<bool, DecodeError> {
    let (x, z) = (input.i32("")?, input.i32("")?);
    Ok(x.unsigned_abs().max(z.unsigned_abs()) <= WORLD_RADIUS / 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEEP_ALIVE: [u8; 6] = [5, 0x00, 9, 8, 7, 6];

    fn noise(len: usize) -> Vec<u8> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..len).map(|_| rng.u8(..)).collect()
    }

    #[test]
    fn four_packets_of_a_fixed_size_are_a_run_and_three_are_only_at_the_end() {
        let after_junk = |count| [vec![0; 7], KEEP_ALIVE.repeat(count)].concat();
        assert_eq!(find_frames(&after_junk(4), false), FrameSearch::Found(7));
        assert_eq!(find_frames(&after_junk(3), true), FrameSearch::Found(7));
        assert_eq!(find_frames(&after_junk(3), false), FrameSearch::NotBefore(7));
        assert_eq!(find_frames(&after_junk(2), true), FrameSearch::NotBefore(19));
    }

    #[test]
    fn one_chunk_packet_is_a_run_if_its_length_field_agrees_with_its_frame() {
        let packet = |zlib_bytes| [&[21, 0x21][..], &[0; 16], &[zlib_bytes, 1, 2, 3]].concat();
        assert_eq!(find_frames(&packet(3), true), FrameSearch::Found(0));
        assert_eq!(find_frames(&packet(4), true), FrameSearch::NotBefore(22));
    }

    #[test]
    fn random_bytes_have_no_run_until_packets_follow_them() {
        assert!(!ends_in_frames(&noise(20_000)));
        assert!(ends_in_frames(&[noise(100), KEEP_ALIVE.repeat(40)].concat()));
    }
}
