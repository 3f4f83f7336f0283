//! The buffer that sectors are read into.

use wide::u8x32;

/// Bytes that start at a multiple of 32. A large `Vec<u8>` starts 16 bytes into a page, and on AMD's
/// Zen 3 the kernel takes over three times as long to copy a file's pages to such an address.
#[derive(Default)]
pub(super) struct SectorBuffer(Vec<u8x32>);

impl SectorBuffer {
    /// Its first `len` bytes. It grows if it has fewer, and keeps what it holds.
    pub fn first_mut(&mut self, len: usize) -> &mut [u8] {
        let elements = len.div_ceil(size_of::<u8x32>());
        if self.0.len() < elements {
            self.0.resize(elements, u8x32::ZERO);
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len]
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_aligned_and_keeps_its_bytes_as_it_grows() {
        let mut buffer = SectorBuffer::default();
        buffer.first_mut(5).copy_from_slice(b"chunk");
        assert_eq!(buffer.first_mut(1 << 20).len(), 1 << 20);
        assert!(buffer.bytes().starts_with(b"chunk"));
        assert_eq!(buffer.bytes().as_ptr().addr() % 32, 0);
    }
}
