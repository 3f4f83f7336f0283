//! The chunk handlers of the profiles.

use super::planes::{Planes, Presence};
use crate::chunk::{Biomes, Chunk, Field, Plane};
use crate::payload::{ChunkHandler, DecodeError, Header, Outgoing, Reader, Scope};

#[derive(Clone)]
pub(crate) struct BuiltInHandler {
    name: String,
    /// `[budgets]` in a registry file can change this. The worst case stays as it is.
    max_bytes: usize,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Planes(Planes),
    /// 256 bytes, in full packets only.
    Biomes,
    /// EndlessIDs: 256 u16, in every packet.
    WideBiomes,
    /// Bytes that a save does not hold. It sends an empty slice, and takes any.
    Opaque {
        most_bytes: usize,
        order: i32,
    },
}

impl BuiltInHandler {
    pub(in crate::payload) fn planes(name: &str, planes: &[Plane], presence: Presence) -> Self {
        let planes = Planes { planes: planes.into(), presence };
        let max_bytes = planes.worst_case_bytes(16);
        Self { name: name.into(), max_bytes, content: Content::Planes(planes) }
    }

    pub fn plane(name: &str, plane: Plane) -> Self {
        Self::planes(name, &[plane], Presence::Always)
    }

    pub fn levels(name: &str, field: &Field) -> Self {
        let planes = Vec::from_iter(field.parts.iter().map(|&(plane, _)| plane));
        Self::planes(name, &planes, Presence::Levels)
    }

    pub fn biomes(name: &str) -> Self {
        Self { name: name.into(), max_bytes: 256, content: Content::Biomes }
    }

    pub fn wide_biomes(name: &str) -> Self {
        Self { name: name.into(), max_bytes: 512, content: Content::WideBiomes }
    }

    pub fn opaque(name: &str, max_bytes: usize, order: i32) -> Self {
        let content = Content::Opaque { most_bytes: max_bytes, order };
        Self { name: name.into(), max_bytes, content }
    }

    pub fn with_budget(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }
}

/// Wide biomes are little-endian in a save, and big-endian on the wire.
fn swapped(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.as_chunks().0.iter().flat_map(|&[first, second]| [second, first])
}

impl ChunkHandler for BuiltInHandler {
    fn name(&self) -> &str {
        &self.name
    }

    fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        let biomes = &chunk.narrowed.biomes;
        match &self.content {
            Content::Planes(planes) => planes.encode(chunk, out),
            Content::Biomes if chunk.header.full => out.extend_from_slice(biomes.bytes_or_unset()),
            Content::WideBiomes => out.extend(swapped(biomes.wide.as_deref().unwrap_or_default())),
            Content::Biomes | Content::Opaque { .. } => {}
        }
    }

    fn known_bytes(&self, chunk: &Outgoing) -> Option<usize> {
        let Content::Planes(planes) = &self.content else { return None };
        Some(planes.encoded_bytes(chunk))
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        match &self.content {
            Content::Planes(planes) => planes.decode(input, header, chunk)?,
            Content::Biomes if header.full => {
                let bytes = input.bytes(256, "biomes")?;
                chunk.biomes = Biomes { bytes: Some(bytes.into()), wide: None };
            }
            Content::Biomes => {}
            Content::WideBiomes => {
                let wide: Vec<u8> = swapped(input.bytes(512, "biomes")?).collect();
                chunk.biomes = Biomes { bytes: None, wide: Some(wide.into()) };
            }
            Content::Opaque { .. } => {
                input.rest("run-time state");
            }
        }
        Ok(())
    }

    fn scope(&self) -> Scope {
        if matches!(self.content, Content::Planes(_)) { Scope::Section } else { Scope::Chunk }
    }

    fn order(&self) -> i32 {
        if let Content::Opaque { order, .. } = self.content { order } else { 0 }
    }

    fn worst_case_bytes(&self, sections: usize) -> usize {
        match &self.content {
            Content::Planes(planes) => planes.worst_case_bytes(sections),
            Content::Biomes => 256,
            Content::WideBiomes => 512,
            Content::Opaque { most_bytes, .. } => *most_bytes,
        }
    }

    fn round_trips(&self, sent: &Outgoing, received: &Chunk) -> bool {
        let (ours, theirs) = (&sent.narrowed.biomes, &received.biomes);
        match &self.content {
            Content::Planes(planes) => planes.round_trips(sent, received),
            Content::Biomes => {
                !sent.header.full || ours.bytes_or_unset() == theirs.bytes_or_unset()
            }
            Content::WideBiomes => ours.wide == theirs.wide,
            Content::Opaque { .. } => true,
        }
    }
}
