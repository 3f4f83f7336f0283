//! Inflating as the game does, for data that a strict reader refuses.
//!
//! The game parses NBT while it inflates, and stops at the root's End tag. So it never sees some
//! faults, such as a gzip checksum, and meets others only after part of the data has been read.

use std::borrow::Cow;

use flate2::bufread::GzDecoder;
use flate2::{Decompress, FlushDecompress, Status};

use super::MAX_INFLATED_BYTES;
use crate::nbt::Cursor;
use crate::support::compress::{InflateError, Inflater, REUSED_BYTES, Wrapper};

/// Java's `InflaterInputStream` takes this much stored data at a time.
const INPUT_STEP_BYTES: usize = 512;
/// The `BufferedInputStream` around it asks for this much at a time.
const OUTPUT_STEP_BYTES: usize = 8192;

/// A disk loses whole sectors of this size, and deflate hardly ever writes so many zeros in a row.
pub(crate) const DISK_SECTOR_BYTES: usize = 512;

/// Inflates a document of NBT. A fault that the game would not get as far as is no error, unless
/// the data was overwritten. Zeros and other data inflate into bytes that were never saved, which
/// can end the document early, and so leave out its later tags unnoticed.
///
/// `before_large` is called before much memory is taken.
pub(crate) fn inflate_document<'a>(
    inflater: &'a mut Inflater,
    wrapper: Wrapper,
    data: &[u8],
    mut before_large: impl FnMut(),
) -> Result<Cow<'a, [u8]>, InflateError> {
    match inflater.inflate(wrapper, data, MAX_INFLATED_BYTES, &mut before_large) {
        Err(error @ (InflateError::Invalid { .. } | InflateError::CutOff { .. }))
            if !has_turned_to_zeros(wrapper, data) =>
        {
            let received = bytes_that_the_game_receives(wrapper, data, before_large);
            if is_one_document(&received) { Ok(received.into()) } else { Err(error) }
        }
        outcome => outcome,
    }
}

/// Whether `bytes` are sound NBT and nothing more. One that has ended early leaves bytes over.
fn is_one_document(bytes: &[u8]) -> bool {
    Cursor::in_root(bytes)
        .is_ok_and(|mut cursor| cursor.compound(0).is_ok() && cursor.offset() == bytes.len())
}

/// Whether data that fails to inflate has zeros where a disk has lost it: at the end of its stream,
/// or for a whole sector.
fn has_turned_to_zeros(wrapper: Wrapper, data: &[u8]) -> bool {
    // The game never reads gzip's last eight bytes.
    let unread_bytes = if matches!(wrapper, Wrapper::Gzip) { 8 } else { 0 };
    let stream = &data[..data.len().saturating_sub(unread_bytes)];
    stream.ends_with(&[0; 4]) || memchr::memmem::find(stream, &[0; DISK_SECTOR_BYTES]).is_some()
}

/// What the game's NBT reader is given before the stream ends or fails. A step that fails gives
/// nothing, even if it had inflated some bytes by then.
pub(super) fn bytes_that_the_game_receives(
    wrapper: Wrapper,
    mut data: &[u8],
    mut before_large: impl FnMut(),
) -> Vec<u8> {
    let mut received = Vec::new();
    let mut inflater = match wrapper {
        Wrapper::Zlib => Decompress::new(true),
        Wrapper::Gzip => {
            // Making the decoder reads the header, and moves `data` past it.
            if GzDecoder::new(&mut data).header().is_none() {
                return received;
            }
            Decompress::new(false)
        }
    };
    let mut output = [0; OUTPUT_STEP_BYTES];
    for mut input in data.chunks(INPUT_STEP_BYTES) {
        loop {
            let (read_before, written_before) = (inflater.total_in(), inflater.total_out());
            let Ok(status) = inflater.decompress(input, &mut output, FlushDecompress::Sync) else {
                return received;
            };
            input = &input[(inflater.total_in() - read_before) as usize..];
            let written = (inflater.total_out() - written_before) as usize;
            if received.len() + written > MAX_INFLATED_BYTES {
                return received;
            }
            if received.len() + written > REUSED_BYTES {
                before_large();
            }
            received.extend_from_slice(&output[..written]);
            if status == Status::StreamEnd {
                return received;
            }
            if written == 0 {
                break;
            }
        }
    }
    received
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::compress::Deflater;

    fn received(stream: &[u8]) -> usize {
        bytes_that_the_game_receives(Wrapper::Zlib, stream, || ()).len()
    }

    #[test]
    fn a_wrong_checksum_costs_the_last_step_and_a_missing_one_nothing() {
        let mut stream = Deflater::default().zlib(&[7; 10_000]).to_vec();
        assert_eq!(received(&stream), 10_000);
        assert_eq!(received(&stream[..stream.len() - 4]), 10_000);
        *stream.last_mut().unwrap() ^= 1;
        assert_eq!(received(&stream), OUTPUT_STEP_BYTES);
    }
}
