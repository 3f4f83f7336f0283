//! Inflating as much of a record as can be, whatever its length and its compression byte say.

use flate2::{Decompress, FlushDecompress, Status};

use super::outcome::Checksum;
use crate::nbt::kind;
use crate::region::{DISK_SECTOR_BYTES, MAX_INFLATED_BYTES};

/// `data` starts with a zlib or gzip stream or with plain NBT, and may go on after its end.
pub(super) fn inflate(data: &[u8]) -> (Vec<u8>, Checksum) {
    if data.first() == Some(&kind::COMPOUND) {
        return (data.to_vec(), Checksum::Right);
    }
    let (bytes, checksum) = inflate_stream(data, false);
    if checksum == Checksum::Right {
        return (bytes, checksum);
    }
    // Zeros often inflate without an error, into bytes that were never saved.
    inflate_stream(before_zeros(data), true)
}

/// Tells quickly whether a zlib stream is whole, if it has been inflated already.
pub(super) fn ends_with_checksum(zlib: &[u8], inflated: &[u8]) -> bool {
    zlib.ends_with(&libdeflater::adler32(inflated).to_be_bytes())
}

fn before_zeros(data: &[u8]) -> &[u8] {
    let run = memchr::memmem::find(data, &[0; DISK_SECTOR_BYTES]).unwrap_or(data.len());
    let end = data[..run].iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    &data[..end]
}

/// The header is skipped unread, since the checksum shows whether it was the right one.
fn inflate_stream(data: &[u8], may_be_cut: bool) -> (Vec<u8>, Checksum) {
    let is_gzip = data.starts_with(b"\x1f\x8b");
    let stream = data.get(if is_gzip { gzip_header_bytes(data) } else { 2 }..).unwrap_or_default();
    let mut inflater = Decompress::new(false);
    let mut bytes = Vec::new();
    loop {
        if bytes.len() >= MAX_INFLATED_BYTES {
            return (Vec::new(), Checksum::Failed);
        }
        bytes.reserve(1 << 16);
        let rest = &stream[inflater.total_in() as usize..];
        match inflater.decompress_vec(rest, &mut bytes, FlushDecompress::None) {
            Ok(Status::StreamEnd) => break,
            Ok(_) if bytes.len() == bytes.capacity() => {}
            Ok(_) => return (bytes, Checksum::Missing),
            Err(_) => return (bytes, Checksum::Failed),
        }
    }
    let expected = if is_gzip {
        libdeflater::crc32(&bytes).to_le_bytes()
    } else {
        libdeflater::adler32(&bytes).to_be_bytes()
    };
    let trailer = &stream[inflater.total_in() as usize..];
    let is_right = trailer.starts_with(&expected) || (may_be_cut && expected.starts_with(trailer));
    (bytes, if is_right { Checksum::Right } else { Checksum::Failed })
}

/// Java writes only the fixed part. The `gzip` program adds the file's name.
fn gzip_header_bytes(data: &[u8]) -> usize {
    const FIXED_BYTES: usize = 10;
    const HAS_NAME: u8 = 8;
    match (data.get(3), data.get(FIXED_BYTES..)) {
        (Some(&HAS_NAME), Some(rest)) => {
            FIXED_BYTES + memchr::memchr(0, rest).map_or(0, |end| end + 1)
        }
        _ => FIXED_BYTES,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::compress::Deflater;

    fn sample() -> (Vec<u8>, Vec<u8>) {
        let mut rng = fastrand::Rng::with_seed(1);
        let plain = Vec::from_iter((0..200_000).map(|_| rng.u8(..7)));
        let stored = Deflater::default().zlib(&plain).to_vec();
        (plain, stored)
    }

    #[test]
    fn a_wrong_header_a_missing_checksum_and_bytes_after_the_end_do_no_harm() {
        let (plain, stored) = sample();
        let variants = [
            [&[0, 0], &stored[2..]].concat(),
            stored[..stored.len() - 3].to_vec(),
            [&stored[..], b"more"].concat(),
        ];
        for data in variants {
            assert!(inflate(&data) == (plain.clone(), Checksum::Right));
        }
    }

    #[test]
    fn a_tail_of_zeros_adds_no_byte_that_was_not_saved() {
        let (plain, mut stored) = sample();
        stored[30_000..].fill(0);
        let (bytes, checksum) = inflate(&stored);
        assert_eq!(checksum, Checksum::Missing);
        assert!(bytes.len() > 60_000 && plain.starts_with(&bytes));
    }

    #[test]
    fn a_wrong_checksum_is_not_trusted() {
        let (plain, mut stored) = sample();
        let trailer = stored.len() - 4;
        stored[trailer] ^= 1;
        assert!(inflate(&stored) == (plain, Checksum::Failed));
    }
}
