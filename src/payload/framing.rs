//! What stands between the handlers' slices in a payload.

use std::ops::Range;
use std::sync::Arc;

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

    /// Runs every handler on its slice, and tells `each_slice` where that was.
    pub fn decode<'a>(
        self,
        handlers: &[Arc<dyn ChunkHandler>],
        input: &mut Reader<'a>,
        header: &Header,
        chunk: &mut Chunk<'a>,
        mut each_slice: impl FnMut(Range<usize>),
    ) -> Result<(), DecodeError> {
        if self != Self::Bare {
            let count = self.read_word(input, "handler count")?;
            if usize::try_from(count) != Ok(handlers.len()) {
                let ours = handlers.len();
                return Err(input.invalid(format_args!(
                    "the payload has {count} handlers, and the registry {ours}"
                )));
            }
        }
        handlers.iter().try_for_each(|handler| {
            input.as_handler(handler.name(), |input| {
                let length = self.read_prefix(input, handler.name())?;
                let start = input.offset();
                match length {
                    Some(len) => input.within(len, "its slice", true, |slice| {
                        handler.decode(slice, header, chunk)
                    })?,
                    None => handler.decode(input, header, chunk)?,
                }
                each_slice(start..input.offset());
                Ok(())
            })
        })
    }

    fn read_prefix(self, input: &mut Reader, name: &str) -> Result<Option<usize>, DecodeError> {
        if self == Self::Bare {
            return Ok(None);
        }
        if self == Self::Named {
            let len = self.read_word(input, "name length")?;
            input.expect_name(len, name)?;
        }
        let length = self.read_word(input, "length")?;
        input.size(length, "its length").map(Some)
    }

    fn word(self, value: usize) -> [u8; 4] {
        if self == Self::Named {
            (value as u32).to_le_bytes()
        } else {
            (value as u32).to_be_bytes()
        }
    }

    fn read_word(self, input: &mut Reader, label: &str) -> Result<i32, DecodeError> {
        input.number(
            label,
            if self == Self::Named { i32::from_le_bytes } else { i32::from_be_bytes },
        )
    }
}
