//! The biomes: 256 bytes in full packets, or for EndlessIDs 256 u16 in every packet.

use crate::chunk::{Biomes, Chunk};
use crate::payload::{ChunkHandler, DecodeError, Header, Outgoing, Reader};

pub(in crate::payload) struct BiomeHandler {
    pub name: &'static str,
    pub wide: bool,
}

/// Wide biomes are little-endian in a save, and big-endian on the wire.
fn swapped(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.as_chunks().0.iter().flat_map(|&[first, second]| [second, first])
}

impl ChunkHandler for BiomeHandler {
    fn name(&self) -> &str {
        self.name
    }

    fn max_bytes(&self) -> usize {
        if self.wide { 512 } else { 256 }
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        let biomes = &chunk.narrowed.biomes;
        if self.wide {
            out.extend(swapped(biomes.wide.as_deref().unwrap_or_default()));
        } else if chunk.header().full {
            out.extend_from_slice(biomes.bytes_or_unset());
        }
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        if self.wide {
            let wide: Vec<u8> = swapped(input.bytes(512, "biomes")?).collect();
            chunk.biomes = Biomes { bytes: None, wide: Some(wide.into()) };
        } else if header.full {
            chunk.biomes = Biomes { bytes: Some(input.bytes(256, "biomes")?.into()), wide: None };
        }
        Ok(())
    }

    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        let (ours, theirs) = (&sent.narrowed.biomes, &received.biomes);
        if self.wide {
            ours.wide == theirs.wide
        } else {
            !sent.header().full || ours.bytes_or_unset() == theirs.bytes_or_unset()
        }
    }
}
