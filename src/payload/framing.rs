//! What stands between the handlers' slices in a payload.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::unmatched::{MAX_HANDLERS, check_handler_count};
use super::{ChunkHandler, DecodeError, EncodeError, Header, Outgoing, Reader};
use crate::chunk::Chunk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framing {
    /// Nothing: each handler knows its own length from the header.
    Bare,
    /// Foundation: a big-endian i32 count, and an i32 length before each slice.
    Counted,
    /// ChunkAPI: the same but little-endian, sorted by name, with each name behind an i32 length.
    Named,
}

impl Framing {
    /// The bytes before the first handler.
    pub fn head_bytes(self) -> usize {
        if self == Self::Bare { 0 } else { 4 }
    }

    /// The bytes before the slice of the handler `name`.
    pub fn prefix_bytes(self, name: &str) -> usize {
        match self {
            Self::Bare => 0,
            Self::Counted => 4,
            Self::Named => 8 + name.len(),
        }
    }

    /// Gives up at the first handler that takes the payload past `limit_bytes`.
    pub fn encode(
        self,
        handlers: &[Arc<dyn ChunkHandler>],
        chunk: &Outgoing,
        out: &mut Vec<u8>,
        slices: &mut Vec<Range<usize>>,
        limit_bytes: usize,
    ) -> Result<(), EncodeError> {
        if self != Self::Bare {
            out.extend(self.word(handlers.len()));
        }
        for handler in handlers {
            if self == Self::Named {
                out.extend(self.word(handler.name().len()));
                out.extend(handler.name().as_bytes());
            }
            if self != Self::Bare {
                out.extend([0; 4]);
            }
            let start = out.len();
            handler.encode(chunk, out);
            // A handler that shortened the buffer must not put earlier slices out of range.
            out.resize(out.len().max(start), 0);
            if self != Self::Bare {
                let length = self.word(out.len() - start);
                out[start - 4..start].copy_from_slice(&length);
            }
            slices.push(start..out.len());
            if out.len() > limit_bytes {
                return Err(EncodeError::PayloadTooLarge(out.len()));
            }
        }
        Ok(())
    }

    /// Runs every handler on its slice, and tells `each_slice` its name and where that was.
    pub fn decode<'a>(
        self,
        handlers: &[Arc<dyn ChunkHandler>],
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
        mut each_slice: impl FnMut(&str, Range<usize>),
    ) -> Result<(), DecodeError> {
        match self {
            Self::Bare => {}
            Self::Counted => self.expect_count(input, handlers.len())?,
            Self::Named => return self.decode_named(handlers, input, header, chunk, each_slice),
        }
        for handler in handlers {
            let range = input.as_handler(handler.name(), |input| {
                self.read_slice(input, |slice| handler.decode(slice, header, chunk))
            })?;
            each_slice(handler.name(), range);
        }
        Ok(())
    }

    pub fn split<'p>(
        self,
        handlers: &[Arc<dyn ChunkHandler>],
        payload: &'p [u8],
        expected_lengths: &[usize],
    ) -> Option<Vec<&'p [u8]>> {
        let input = &mut Reader::new(payload, false);
        if self != Self::Bare {
            self.expect_count(input, handlers.len()).ok()?;
        }
        let mut slices = Vec::new();
        for (index, handler) in handlers.iter().enumerate() {
            if self == Self::Named && self.read_name(input).ok()? != handler.name() {
                return None;
            }
            slices.push(match self {
                Self::Bare => input.bytes(*expected_lengths.get(index)?, "").ok()?,
                Self::Counted | Self::Named => &payload[self.skip_slice(input, "").ok()?],
            });
        }
        input.finish().ok()?;
        Some(slices)
    }

    /// Labels the slices of one payload whose sections are not known.
    pub fn label_slices(
        self,
        handlers: &[Arc<dyn ChunkHandler>],
        input: &mut Reader,
    ) -> Result<(), DecodeError> {
        if self == Self::Bare {
            input.rest("payloads, which only the section masks could divide");
            return Ok(());
        }
        let count = self.read_word(input, "handler count")?;
        for index in 0..check_handler_count(input, count)? {
            let name = match self {
                Self::Named => self.read_name(&mut input.ahead())?,
                _ if count as usize == handlers.len() => handlers[index].name().into(),
                _ => format!("slice {}", index + 1).into(),
            };
            input.as_handler(&name, |input| {
                if self == Self::Named {
                    self.read_name(input)?;
                }
                self.skip_slice(input, "its bytes")
            })?;
        }
        Ok(())
    }

    /// As ChunkAPI's client does: by name, in any order, and skipping what it does not know.
    fn decode_named<'a>(
        self,
        handlers: &[Arc<dyn ChunkHandler>],
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
        mut each_slice: impl FnMut(&str, Range<usize>),
    ) -> Result<(), DecodeError> {
        let count = self.read_word(input, "handler count")?;
        let mut was_read = [false; MAX_HANDLERS];
        for _ in 0..check_handler_count(input, count)? {
            let name = self.read_name(&mut input.ahead())?;
            let index = handlers.iter().position(|handler| handler.name() == name);
            let range = input.as_handler(&name, |input| {
                self.read_name(input)?;
                let Some(index) = index else {
                    return self.skip_slice(input, "the slice of an unknown handler");
                };
                if std::mem::replace(&mut was_read[index], true) {
                    return Err(input.invalid("the payload has two slices of this name"));
                }
                self.read_slice(input, |slice| handlers[index].decode(slice, header, chunk))
            })?;
            each_slice(&name, range);
        }
        Ok(())
    }

    /// Slices without names cannot be matched if their number is wrong. They still get labels.
    fn expect_count(self, input: &mut Reader, ours: usize) -> Result<(), DecodeError> {
        let mut after_count = input.ahead();
        let count = self.read_word(&mut after_count, "handler count")?;
        if usize::try_from(count) == Ok(ours) {
            return self.read_word(input, "handler count").map(drop);
        }
        // The wrong count is the error, whatever else is wrong with the slices.
        let _ = self.label_slices(&[], input);
        Err(after_count
            .invalid(format_args!("the payload has {count} handlers, and the registry {ours}")))
    }

    fn read_slice<'a>(
        self,
        input: &mut Reader<'a>,
        read: impl FnOnce(&mut Reader<'a>) -> Result<(), DecodeError>,
    ) -> Result<Range<usize>, DecodeError> {
        if self == Self::Bare {
            let start = input.offset();
            return read(input).map(|()| start..input.offset());
        }
        let length = self.read_word(input, "length")?;
        let (start, len) = (input.offset(), input.size(length, "its length")?);
        input.within(len, "its slice", true, read).map(|()| start..start + len)
    }

    fn skip_slice(self, input: &mut Reader, label: &str) -> Result<Range<usize>, DecodeError> {
        self.read_slice(input, |slice| slice.bytes(slice.remaining(), label).map(drop))
    }

    fn read_name<'a>(self, input: &mut Reader<'a>) -> Result<Cow<'a, str>, DecodeError> {
        let len = self.read_word(input, "name length")?;
        input.name(len)
    }

    fn word(self, value: usize) -> [u8; 4] {
        let value = value as u32;
        if self == Self::Named { value.to_le_bytes() } else { value.to_be_bytes() }
    }

    fn read_word(self, input: &mut Reader, label: &str) -> Result<i32, DecodeError> {
        let convert = if self == Self::Named { i32::from_le_bytes } else { i32::from_be_bytes };
        input.number(label, convert)
    }
}
