//! Running a registry's handlers: encoding a chunk as a payload, and decoding one.

use std::ops::Range;

use super::Registry;
use crate::chunk::{Chunk, IDS, METADATA, SectionMask};
use crate::payload::envelope::AfterMask;
use crate::payload::{
    BlockChange, Declaration, DecodeError, EncodeError, Header, Outgoing, Payload, Reader, Request,
    Scope, UnmatchedHandlers, profile,
};
use crate::support::compress::REUSED_BYTES;

impl Registry {
    /// Encodes a chunk. What the profile cannot carry is sent as 0; see [`Payload::losses`].
    pub fn encode(&self, chunk: &Chunk, request: Request) -> Payload {
        let mut payload = Payload::default();
        // Its only error is the limit.
        let _ = self.encode_into(&self.prepare(chunk, request), &mut payload, usize::MAX);
        payload
    }

    /// Updates `chunk` as a client would. It then borrows from `payload`.
    ///
    /// The sections that are sent are created if they are missing, and a full payload drops the
    /// others. After an error the chunk may be partly updated.
    pub fn decode<'a>(
        &self,
        payload: &'a Payload,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        let mut input = Reader::new(&payload.bytes, false);
        self.decode_from(&mut input, &payload.header, chunk, |_, _| {})?;
        input.finish()
    }

    pub(crate) fn prepare<'c>(&self, chunk: &'c Chunk<'c>, request: Request) -> Outgoing<'c> {
        let Request { full, sections, has_sky } = request;
        let (mut narrowed, losses) = chunk.narrowed(self.profile.widths, full, sections);
        for plane in self.disabled().filter_map(profile::light_plane) {
            for (_, section) in narrowed.sections_mut(narrowed.mask()) {
                section.remove_plane(plane);
            }
        }
        let (pos, sections) = (chunk.pos(), narrowed.mask());
        let header = Header { pos, full, sections, add_sections: SectionMask::NONE, has_sky };
        let mut outgoing = Outgoing { header, stored: chunk, narrowed, losses };
        if self.profile.envelope.after_mask == AfterMask::AddMask {
            outgoing.header.add_sections = outgoing.add_sections();
        }
        outgoing
    }

    /// Reuses the buffers of `payload`. The limit keeps many handlers on one large array from
    /// taking all memory.
    pub(crate) fn encode_into(
        &self,
        chunk: &Outgoing,
        payload: &mut Payload,
        limit_bytes: usize,
    ) -> Result<(), EncodeError> {
        payload.bytes.clear();
        payload.bytes.shrink_to(REUSED_BYTES);
        payload.slices.clear();
        (payload.header, payload.losses) = (chunk.header, chunk.losses);
        payload.safe_budgets.clear();
        payload.wrong_lengths.clear();
        let Payload { bytes, slices, safe_budgets, wrong_lengths, .. } = payload;
        self.profile.framing.encode(&self.chunk_handlers, chunk, bytes, slices, limit_bytes)?;
        for (index, handler) in self.handlers().enumerate().filter(|&(_, one)| self.is_added(one)) {
            let safe_bytes = match (handler.declaration(), handler.scope()) {
                // It sends no stored array, so the chunk says nothing about it.
                (Some(declared), _) if declared.steps().is_empty() => handler.worst_case_bytes(16),
                (declared, Scope::Section) => {
                    let mask_bytes = declared.map_or(0, Declaration::mask_bytes);
                    handler.largest_section_bytes(chunk).saturating_mul(16) + mask_bytes
                }
                (_, Scope::Chunk) => 0,
            };
            safe_budgets.push((index, slices[index].len().max(safe_bytes)));
            let wrong = handler.declaration().and_then(|it| it.wrong_length(chunk.stored));
            wrong_lengths.extend(wrong.map(|wrong| (index, wrong)));
        }
        Ok(())
    }

    pub(crate) fn decode_from<'a>(
        &self,
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
        each_slice: impl FnMut(&str, Range<usize>),
    ) -> Result<(), DecodeError> {
        if header.full {
            chunk.retain_sections(header.sections);
        }
        let existing = chunk.mask();
        for (y, section) in chunk.sections_mut(header.sections) {
            // Planes of another layout would otherwise hide or add to the ones that arrive.
            if existing.contains(y) {
                section.convert(&IDS, self.profile.widths.ids);
                section.convert(&METADATA, self.profile.widths.metadata);
            }
        }
        self.profile.framing.decode(&self.chunk_handlers, input, header, chunk, each_slice)
    }

    /// Labels the slices of one payload whose sections are not known.
    pub(crate) fn label_slices(&self, input: &mut Reader) -> Result<(), DecodeError> {
        self.profile.framing.label_slices(&self.chunk_handlers, input)
    }

    /// The slices of a payload, without decoding them. `None` unless its framing has exactly these
    /// handlers. A profile without framing can only be split by the `expected_lengths`.
    pub(crate) fn split_payload<'p>(
        &self,
        payload: &'p [u8],
        expected_lengths: &[usize],
    ) -> Option<Vec<&'p [u8]>> {
        self.profile.framing.split(&self.chunk_handlers, payload, expected_lengths)
    }

    /// What a receiver makes of `change` after S23 (`single`) or S22.
    pub(crate) fn as_received(
        &self,
        change: &BlockChange,
        single: bool,
    ) -> Result<BlockChange, DecodeError> {
        let mut bytes = Vec::new();
        self.block_record(single).encode(change, &mut bytes);
        let input = &mut Reader::new(&bytes, false);
        self.block_record(single).decode(input, change.pos, &mut UnmatchedHandlers::default())
    }
}
