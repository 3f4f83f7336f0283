//! zlib and gzip: libdeflate with reused buffers, and flate2 to find out why that failed.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::{GzDecoder, GzEncoder, ZlibDecoder};
use flate2::{Compress, Compression, FlushCompress};
use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor};

/// Enough for nearly every chunk.
const FIRST_BYTES: usize = 256 << 10;
/// The most that a thread keeps. Larger data gets a buffer of its own, freed after use.
pub(crate) const REUSED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Wrapper {
    Zlib,
    Gzip,
}

/// Why compressed data cannot be inflated. Offsets count from its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum InflateError {
    #[error("the compressed data is invalid, or fails its checksum, near its byte {offset}")]
    Invalid { offset: usize },
    #[error("the compressed data is cut off after {offset} bytes")]
    CutOff { offset: usize },
    #[error("it inflates to more than the limit of {} MiB", limit_bytes >> 20)]
    TooLarge { limit_bytes: usize },
    /// The data itself is sound.
    #[error("there is not enough memory for the {} MiB that it inflates to", bytes >> 20)]
    OutOfMemory { bytes: usize },
}

#[derive(Default)]
pub(crate) struct Inflater {
    decompressor: Decompressor,
    /// Empty until it is first used.
    buffer: Vec<u8>,
}

impl Inflater {
    /// Inflates `data`, calling `before_large` before it allocates for more than [`REUSED_BYTES`].
    pub fn inflate(
        &mut self,
        wrapper: Wrapper,
        data: &[u8],
        limit_bytes: usize,
        before_large: impl FnOnce(),
    ) -> Result<Cow<'_, [u8]>, InflateError> {
        // gzip ends with its inflated size, which saves trying buffers that are too small.
        let expected_bytes = match (wrapper, data.last_chunk()) {
            (Wrapper::Gzip, Some(&size)) => {
                (u32::from_le_bytes(size) as usize).clamp(1, REUSED_BYTES)
            }
            _ => FIRST_BYTES,
        };
        if expected_bytes > self.buffer.len() {
            self.buffer = vec![0; expected_bytes.next_power_of_two()];
        }
        let mut inflate_into = |buffer: &mut [u8]| match wrapper {
            Wrapper::Zlib => self.decompressor.zlib_decompress(data, buffer),
            Wrapper::Gzip => self.decompressor.gzip_decompress(data, buffer),
        };
        loop {
            match inflate_into(&mut self.buffer) {
                Ok(len) => return Ok(Cow::Borrowed(&self.buffer[..len])),
                Err(DecompressionError::InsufficientSpace) if self.buffer.len() < REUSED_BYTES => {
                    self.buffer = vec![0; REUSED_BYTES.min(4 * self.buffer.len())];
                }
                Err(_) => break,
            }
        }
        // Measuring first costs no memory, so a bomb is refused before anything is allocated.
        let measured = measure(wrapper, data, limit_bytes)?;
        before_large();
        let bytes = measured.inflated_bytes;
        let mut large =
            bytemuck::try_zeroed_vec(bytes).map_err(|()| InflateError::OutOfMemory { bytes })?;
        inflate_into(&mut large)
            .map_err(|_| InflateError::Invalid { offset: measured.used_bytes })?;
        Ok(Cow::Owned(large))
    }
}

pub(crate) struct Measured {
    pub inflated_bytes: usize,
    /// Where the stream ends within the data.
    pub used_bytes: usize,
}

/// Streams through `data` without keeping what it holds.
pub(crate) fn measure(
    wrapper: Wrapper,
    data: &[u8],
    limit_bytes: usize,
) -> Result<Measured, InflateError> {
    let mut rest = data;
    let drain = |decoder: &mut dyn Read| {
        io::copy(&mut decoder.take(limit_bytes as u64 + 1), &mut io::sink())
    };
    let outcome = match wrapper {
        Wrapper::Zlib => drain(&mut ZlibDecoder::new(&mut rest)),
        Wrapper::Gzip => drain(&mut GzDecoder::new(&mut rest)),
    };
    let offset = data.len() - rest.len();
    match outcome {
        Ok(len) if len > limit_bytes as u64 => Err(InflateError::TooLarge { limit_bytes }),
        Ok(len) => Ok(Measured { inflated_bytes: len as usize, used_bytes: offset }),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(InflateError::CutOff { offset })
        }
        Err(_) => Err(InflateError::Invalid { offset }),
    }
}

/// The game's level, which is zlib's default.
const LEVEL: u32 = 6;

/// Deflates at the game's level. It allocates nothing until it is first used.
///
/// The default uses libdeflate, which is faster than the game's zlib and writes other bytes.
#[derive(Default)]
pub(crate) struct Deflater {
    is_exact: bool,
    libdeflate: Option<Compressor>,
    zlib: Option<Compress>,
    buffer: Vec<u8>,
}

impl Deflater {
    /// An exact one uses zlib itself.
    pub fn new(is_exact: bool) -> Self {
        Self { is_exact, ..Self::default() }
    }

    pub fn zlib(&mut self, data: &[u8]) -> &[u8] {
        // Both fail only for a buffer that is too small.
        let written = if self.is_exact { self.with_zlib(data) } else { self.with_libdeflate(data) };
        &self.buffer[..written.unwrap_or(0)]
    }

    fn with_libdeflate(&mut self, data: &[u8]) -> Option<usize> {
        let compressor =
            self.libdeflate.get_or_insert_with(|| Compressor::new(CompressionLvl::default()));
        make_room(&mut self.buffer, compressor.zlib_compress_bound(data.len()));
        compressor.zlib_compress(data, &mut self.buffer).ok()
    }

    fn with_zlib(&mut self, data: &[u8]) -> Option<usize> {
        let compressor =
            self.zlib.get_or_insert_with(|| Compress::new(Compression::new(LEVEL), true));
        compressor.reset();
        // zlib's own bound is less than a thousandth more than the data, and 13 bytes.
        make_room(&mut self.buffer, data.len() + data.len() / 1000 + 64);
        compressor.compress(data, &mut self.buffer, FlushCompress::Finish).ok()?;
        Some(compressor.total_out() as usize)
    }
}

fn make_room(buffer: &mut Vec<u8>, bytes: usize) {
    if buffer.len() < bytes || buffer.len() > bytes.max(REUSED_BYTES) {
        *buffer = vec![0; bytes];
    }
}

/// The size of two slices gzipped as one at level 6. It streams, so that huge data costs no copy.
pub(crate) fn gzipped_size([head, body]: [&[u8]; 2]) -> usize {
    let mut encoder = GzEncoder::new(head.chain(body), Compression::new(LEVEL));
    // Slices and the sink cannot fail.
    io::copy(&mut encoder, &mut io::sink()).unwrap_or(0) as usize
}
