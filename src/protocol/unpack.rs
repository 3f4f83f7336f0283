//! Inflating the zlib data of an S21 or S26, and checking each payload against the registry.

use std::borrow::Cow;

use super::envelope::Chunks;
use super::{StreamErrorKind, Trace};
use crate::chunk::{Chunk, ChunkPos, Plane};
use crate::payload::{
    DecodeError, DecodeErrorKind, Header, MAX_PAYLOAD_BYTES, Payload, Reader, Registry, Span,
    UnmatchedHandlers,
};
use crate::support::compress::{self, InflateError, Inflater, Wrapper};

/// `offset` is where the data starts in the stream. `has_sky` is for S21; `None` infers it.
pub(super) fn unpack(
    registry: &Registry,
    inflater: &mut Inflater,
    chunks: &Chunks,
    offset: u64,
    has_sky: Option<bool>,
    mut trace: Option<&mut Trace>,
) -> Result<(Vec<Payload>, UnmatchedHandlers), StreamErrorKind> {
    let inflated = if chunks.is_deflated {
        inflate(inflater, chunks.data, offset)?
    } else {
        Cow::Borrowed(chunks.data)
    };
    if let Some(trace) = &mut trace {
        trace.inflated = inflated.to_vec();
    }
    let unpacker =
        Unpacker { registry, chunks, inflated: &inflated, offset, labels: trace.is_some() };
    unpacker.check_declared_size()?;
    let flag = chunks.headers.first().is_none_or(|(header, _)| header.has_sky);
    let known_sky = if chunks.is_bulk { Some(flag) } else { has_sky };
    let reading = match known_sky {
        Some(has_sky) => unpacker.read(has_sky),
        None => unpacker.infer_sky(),
    };
    let is_flag_wrong = chunks.is_bulk && unpacker.fits_other_flag(&reading, flag);
    if let Some(trace) = trace {
        (trace.payloads, trace.starts) = (reading.spans, reading.starts);
    }
    if is_flag_wrong {
        return Err(StreamErrorKind::WrongSkyFlag(flag));
    }
    match reading.error {
        Some(error) => Err(unpacker.classify(error)),
        None => Ok((reading.payloads, reading.unmatched)),
    }
}

struct Unpacker<'a> {
    registry: &'a Registry,
    chunks: &'a Chunks<'a>,
    inflated: &'a [u8],
    offset: u64,
    labels: bool,
}

/// The payloads as they read with one answer to whether there is a sky.
#[derive(Default)]
struct Reading {
    payloads: Vec<Payload>,
    unmatched: UnmatchedHandlers,
    /// The first error that was met.
    error: Option<DecodeError>,
    spans: Vec<Span>,
    starts: Vec<(usize, ChunkPos)>,
}

impl<'a> Unpacker<'a> {
    fn check_declared_size(&self) -> Result<(), StreamErrorKind> {
        let lengths = self.chunks.headers.iter().map(|(_, len)| len.map(|len| len as u64));
        let Some(declared) = lengths.sum::<Option<u64>>() else { return Ok(()) };
        let cause = || self.with_size(&format!("but the packet declares {declared}"));
        match (self.inflated.len() as u64).cmp(&declared) {
            std::cmp::Ordering::Less => Err(StreamErrorKind::Short(cause())),
            std::cmp::Ordering::Greater => Err(StreamErrorKind::Overlong(cause())),
            std::cmp::Ordering::Equal => Ok(()),
        }
    }

    fn infer_sky(&self) -> Reading {
        let sections = self.chunks.headers.first().map_or(0, |(header, _)| header.sections.len());
        if sections == 0 {
            return self.read(true);
        }
        let mut without = self.read(false);
        // Whichever reading is nearer to the length gives the more useful error.
        let half_the_sky = sections * Plane::SkyLight.size_bytes() / 2;
        match without.error {
            None => {
                let is_unknown = self.sky_slice(&without).is_none();
                for payload in &mut without.payloads {
                    payload.is_sky_unknown = is_unknown;
                }
                without
            }
            Some(DecodeError { handler: None, kind: DecodeErrorKind::Leftover(left), .. })
                if left < half_the_sky =>
            {
                without
            }
            Some(_) => self.read(true),
        }
    }

    fn fits_other_flag(&self, reading: &Reading, flag: bool) -> bool {
        if reading.error.is_some() {
            return self.read(!flag).error.is_none();
        }
        // An empty slice of sky light is read whatever the flag says, but not by the game.
        let Some(index) = self.sky_slice(reading) else { return false };
        let has_sections = |payload: &Payload| !payload.header.sections.is_empty();
        flag && reading.payloads.iter().any(has_sections)
            && reading.payloads.iter().all(|payload| payload.slices[index].is_empty())
    }

    /// The index of the slice with sky light, if both ends have its handler.
    fn sky_slice(&self, reading: &Reading) -> Option<usize> {
        let index = self.registry.sky_handler()?;
        let name = self.registry.handlers().nth(index)?.name();
        (!reading.unmatched.absent.iter().any(|absent| absent == name)).then_some(index)
    }

    fn read(&self, has_sky: bool) -> Reading {
        let mut reading = Reading::default();
        let mut input = Reader::new(self.inflated, self.labels);
        for &(header, length) in &self.chunks.headers {
            let header = Header { has_sky, ..header };
            if self.labels {
                reading.starts.push((input.offset(), header.pos));
            }
            let mut read =
                |input: &mut Reader<'a>| self.payload(input, header, &mut reading.unmatched);
            let payload = match length {
                Some(len) => input.within(len, "a payload", false, read),
                None => read(&mut input),
            };
            match payload {
                Ok(payload) => reading.payloads.push(payload),
                Err(error) => {
                    reading.error.get_or_insert(error);
                    // Where the lengths are known, the other payloads can still be labelled.
                    if !self.labels || length.is_none() {
                        break;
                    }
                }
            }
        }
        reading.error = reading.error.or_else(|| input.finish().err());
        reading.spans = input.take_spans();
        reading
    }

    /// Decodes a payload into a scratch chunk, which both checks it and finds its slices.
    fn payload(
        &self,
        input: &mut Reader<'a>,
        header: Header,
        unmatched: &mut UnmatchedHandlers,
    ) -> Result<Payload, DecodeError> {
        let start = input.offset();
        let mut found = vec![None; self.registry.handlers().len()];
        let mut payload = Payload { header, ..Payload::default() };
        self.registry.decode_from(input, &header, &mut Chunk::new(header.pos), |name, range| {
            let range = range.start - start..range.end - start;
            if let Some(index) = self.registry.index_of(name) {
                found[index] = Some(range);
            } else {
                unmatched.note_unknown(name);
                payload.unknown.push((name.into(), range));
            }
        })?;
        for (handler, range) in self.registry.handlers().zip(found) {
            if range.is_none() {
                unmatched.note_absent(handler.name());
            }
            payload.slices.push(range.unwrap_or_default());
        }
        payload.bytes = self.inflated[start..input.offset()].to_vec();
        Ok(payload)
    }

    /// Tells data of the wrong size from a payload that is wrong in itself.
    fn classify(&self, error: DecodeError) -> StreamErrorKind {
        let is_at_end =
            |left| self.chunks.is_deflated && error.offset + left == self.inflated.len();
        match error.kind {
            DecodeErrorKind::Truncated { left, .. } if is_at_end(left) => {
                StreamErrorKind::Short(self.with_size(&format!("and {error}")))
            }
            DecodeErrorKind::Leftover(left) if error.handler.is_none() && is_at_end(left) => {
                StreamErrorKind::Overlong(self.with_size(&format!("and {error}")))
            }
            _ => StreamErrorKind::Payload(error),
        }
    }

    fn with_size(&self, cause: &str) -> String {
        format!("from byte {} it inflates to {} bytes, {cause}", self.offset, self.inflated.len())
    }
}

/// `offset` is where `deflated` starts in the stream.
fn inflate<'i>(
    inflater: &'i mut Inflater,
    deflated: &[u8],
    offset: u64,
) -> Result<Cow<'i, [u8]>, StreamErrorKind> {
    let explain = |error| match error {
        InflateError::Invalid { offset: at } => StreamErrorKind::ZlibInvalid(offset + at as u64),
        InflateError::CutOff { offset: at } => StreamErrorKind::ZlibCutOff(offset + at as u64),
        _ => StreamErrorKind::Overlong(format!("from byte {offset} {error}")),
    };
    let inflated =
        inflater.inflate(Wrapper::Zlib, deflated, MAX_PAYLOAD_BYTES, || ()).map_err(explain)?;
    // libdeflate ignores what follows the stream, which ends in its checksum.
    if !deflated.ends_with(&libdeflater::adler32(&inflated).to_be_bytes()) {
        let measured = compress::measure(Wrapper::Zlib, deflated, MAX_PAYLOAD_BYTES);
        let end = measured.map_err(explain)?.used_bytes;
        let (extra, at) = (deflated.len() - end, offset + end as u64);
        let cause = format!("{extra} more bytes follow its end at byte {at}");
        return Err(StreamErrorKind::Overlong(cause));
    }
    Ok(inflated)
}
