//! A label for every byte of a stream.

use serde::Serialize;

use crate::capture::Stream;
use crate::payload::{Registry, Span};
use crate::protocol::{PacketDecoder, RawPacket, Trace};
use crate::support::FileError;

/// A run shows this many of its bytes.
pub const SHOWN_BYTES: usize = 12;

#[derive(Debug, Serialize)]
pub struct Explained {
    /// Where its frame starts in the stream.
    pub offset: u64,
    pub bytes: u64,
    /// `None` for a packet that cannot be decoded.
    pub id: Option<i32>,
    pub error: Option<String>,
    /// Its bytes as they are in the stream, with offsets into the stream.
    pub fields: Vec<Run>,
    /// Its zlib data, inflated, with offsets into that.
    pub payload: Vec<Run>,
}

#[derive(Debug, Serialize)]
pub struct Run {
    pub offset: u64,
    pub bytes: u64,
    /// The first [`SHOWN_BYTES`].
    pub hex: String,
    pub label: String,
}

/// Explains the packets one at a time, so a stream of any length costs little memory.
pub fn explain<'a>(
    stream: &Stream,
    registry: &'a Registry,
) -> Result<impl Iterator<Item = Explained> + use<'a>, FileError> {
    let total_bytes = stream.path.metadata().map_or(0, |metadata| metadata.len());
    let mut decoder = PacketDecoder::new(registry, stream.has_sky);
    Ok(stream.frames(0)?.map(move |frame| match frame {
        Ok(frame) => explain_frame(&mut decoder, &frame),
        Err(error) => {
            let (offset, bytes) = (error.offset, total_bytes.saturating_sub(error.offset));
            let rest =
                Run { offset, bytes, hex: String::new(), label: "not a whole packet".into() };
            Explained {
                offset,
                bytes,
                id: None,
                error: Some(error.kind.to_string()),
                fields: vec![rest],
                payload: Vec::new(),
            }
        }
    }))
}

fn explain_frame(decoder: &mut PacketDecoder, frame: &RawPacket) -> Explained {
    let mut trace = Trace::default();
    let packet = decoder.decode(frame, Some(&mut trace));
    Explained {
        offset: frame.offset,
        bytes: frame.bytes.len() as u64,
        id: packet.as_ref().ok().map(|packet| packet.id()),
        error: packet.err().map(|error| error.kind.to_string()),
        fields: runs(&frame.bytes, trace.frame, frame.offset),
        payload: runs(&trace.inflated, trace.payloads, 0),
    }
}

/// Whatever the decoder did not reach gets a run of its own.
fn runs(bytes: &[u8], mut spans: Vec<Span>, base: u64) -> Vec<Run> {
    let end = spans.last().map_or(0, |span| span.offset + span.bytes);
    if end < bytes.len() {
        spans.push(Span { offset: end, bytes: bytes.len() - end, label: "not understood".into() });
    }
    let run = |span: Span| Run {
        offset: base + span.offset as u64,
        bytes: span.bytes as u64,
        hex: crate::support::words::hex(&bytes[span.offset..][..span.bytes.min(SHOWN_BYTES)]),
        label: span.label,
    };
    spans.into_iter().map(run).collect()
}
