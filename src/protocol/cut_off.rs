//! Labelling an S21, an S26 or a bare payload that stops before its end, as pasted bytes often do.
//!
//! The bytes are padded with zeros and read as usual, so that every length that they declare is
//! there. The labels are then cut back to the real bytes.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::envelope::{Chunks, read_bulk, read_chunk};
use super::{PacketKind, RawPacket, Stage, Trace};
use crate::chunk::Chunk;
use crate::payload::{
    DecodeError, Header, MAX_HANDLERS, MAX_PAYLOAD_BYTES, Reader, Registry, Span,
};
use crate::support::words::count;

pub(crate) struct CutOffPacket {
    pub trace: Trace,
    /// Whether all that inflates reads as the registry's payloads.
    pub fits: bool,
    /// How many of its slices the registry lacks.
    pub unknown_slices: usize,
}

impl CutOffPacket {
    /// `None` unless `frame` carries chunks, and stops early, inside or after its payloads.
    pub fn read(registry: &Registry, frame: &RawPacket, has_sky: Option<bool>) -> Option<Self> {
        let has_chunks = matches!(frame.kind(), Some(PacketKind::S21 | PacketKind::S26));
        if !has_chunks && !matches!(frame.stage, Stage::Payload(_)) {
            return None;
        }
        let padded_frame = padded(&frame.bytes);
        let mut input = Reader::new(&padded_frame, true);
        let chunks = read_envelope(registry, frame, &mut input)?;
        let is_envelope_cut = input.offset() > frame.bytes.len();
        let data_end = frame.bytes.len().min(chunks.offset + chunks.data.len());
        let data = frame.bytes.get(chunks.offset..data_end)?;

        let mut trace =
            Trace { frame: cut_back(input.take_spans(), frame.bytes.len()), ..Trace::default() };
        if chunks.is_deflated {
            // What was inflated before the error is kept.
            let mut decoder = ZlibDecoder::new(data).take(MAX_PAYLOAD_BYTES as u64);
            if decoder.read_to_end(&mut trace.inflated).is_ok() && !is_envelope_cut {
                return None;
            }
        } else {
            trace.inflated = data.to_vec();
        }

        let (real_bytes, padded_payloads) = (trace.inflated.len(), padded(&trace.inflated));
        let mut input = Reader::new(&padded_payloads, true);
        let (mut outcome, mut unknown_slices) = (Ok(()), 0);
        for &(header, _) in &chunks.headers {
            if input.offset() >= real_bytes || outcome.is_err() {
                break;
            }
            // An S26 has its chunks' positions and masks at its end.
            outcome = if chunks.is_bulk && is_envelope_cut {
                registry.label_slices(&mut input)
            } else {
                trace.starts.push((input.offset(), header.pos));
                let has_sky = if chunks.is_bulk { header.has_sky } else { has_sky.unwrap_or(true) };
                let (header, chunk) = (Header { has_sky, ..header }, &mut Chunk::new(header.pos));
                registry.decode_from(&mut input, &header, chunk, |name, range| {
                    let is_unknown = range.start <= real_bytes && registry.index_of(name).is_none();
                    unknown_slices += usize::from(is_unknown);
                })
            };
        }
        if !chunks.is_deflated && input.offset() <= real_bytes {
            return None;
        }
        let is_in_padding = |error: DecodeError| error.offset >= real_bytes;
        let fits = real_bytes > 0
            && outcome.err().is_none_or(is_in_padding)
            && starts_with_count(&trace.inflated) == (registry.framing_bytes() > 0);
        trace.payloads = cut_back(input.take_spans(), real_bytes);
        Some(Self { trace, fits, unknown_slices })
    }

    /// The label of the last bytes that inflate, if the registry is right about them.
    pub fn last_label(&self) -> Option<&str> {
        if self.fits { Some(&self.trace.payloads.last()?.label) } else { None }
    }
}

fn read_envelope<'a>(
    registry: &Registry,
    frame: &'a RawPacket,
    input: &mut Reader<'a>,
) -> Option<Chunks<'a>> {
    if let Stage::Payload(header) = frame.stage {
        return Some(Chunks::bare(header, input.bytes(frame.bytes.len(), "payload").ok()?));
    }
    if frame.stage == Stage::Play {
        input.var_int("frame length").and_then(|_| input.var_int("packet id")).ok()?;
    }
    match frame.kind()? {
        PacketKind::S21 => read_chunk(registry.profile().envelope, input).ok(),
        PacketKind::S26 => read_bulk(registry.profile().envelope, input).ok(),
        _ => None,
    }
}

/// The system provides zeroed memory only as it is touched, so the padding costs next to nothing.
fn padded(bytes: &[u8]) -> Vec<u8> {
    let mut padded = vec![0; bytes.len() + MAX_PAYLOAD_BYTES];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

fn cut_back(mut spans: Vec<Span>, real_bytes: usize) -> Vec<Span> {
    spans.retain(|span| span.offset < real_bytes);
    if let Some(last) = spans.last_mut()
        && last.offset + last.bytes > real_bytes
    {
        // A value that was read partly from the padding is wrong.
        let name = last.label.split(" = ").next().unwrap_or_default();
        last.label = format!("{name}, cut off ({} in all)", count(last.bytes, "byte"));
        last.bytes = real_bytes - last.offset;
    }
    spans
}

/// Any bytes read as block ids, so this is all that tells a payload with framing from one without.
fn starts_with_count(payload: &[u8]) -> bool {
    payload.first_chunk().is_some_and(|&word| {
        let counts = [u32::from_be_bytes(word), u32::from_le_bytes(word)];
        counts.iter().any(|&count| (1..=MAX_HANDLERS).contains(&(count as usize)))
    })
}
