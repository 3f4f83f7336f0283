//! A cursor over received bytes that cannot panic, and that can label what it reads.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use crate::support::words::excerpt;

/// ChunkAPI reads no longer name.
const MAX_NAME_BYTES: usize = 1024;

/// Reads a handler's bytes. Integers are big-endian, unless the method ends in `_le`.
///
/// Every read takes a label. It is only formatted for an error or an explanation, so
/// `format_args!` costs nothing otherwise.
#[derive(Debug)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    offset: usize,
    end: usize,
    /// Whether `end` is the end of one handler's slice, not of all the data.
    is_slice: bool,
    spans: Option<Vec<Span>>,
}

/// A labelled run of bytes.
#[derive(Clone, Debug)]
pub struct Span {
    pub offset: usize,
    pub bytes: usize,
    pub label: String,
}

/// Bytes that do not hold what they should.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct DecodeError {
    /// The handler that was reading, if one was.
    pub handler: Option<String>,
    /// Where, from the start of the payload or of the packet.
    pub offset: usize,
    /// What is wrong.
    pub kind: DecodeErrorKind,
}

/// What is wrong with received bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// There are too few.
    Truncated {
        /// The label of what was being read.
        what: String,
        /// How many bytes that takes.
        needed: usize,
        /// How many there are.
        left: usize,
    },
    /// This many were not read.
    Leftover(usize),
    /// A value is impossible.
    Invalid(String),
    /// A block has a value of a handler that the registry lacks, and nothing says how long it is.
    UnknownBlockHandler,
}

impl Display for DecodeError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(handler) = &self.handler {
            write!(f, "handler {handler}: ")?;
        }
        let offset = self.offset;
        match &self.kind {
            DecodeErrorKind::Truncated { what, needed, left } => {
                write!(f, "{what} needs {needed} bytes at offset {offset}, but {left} remain")
            }
            DecodeErrorKind::Leftover(left) => {
                write!(f, "{left} bytes are left over at offset {offset}")
            }
            DecodeErrorKind::Invalid(cause) => write!(f, "{cause} (offset {offset})"),
            DecodeErrorKind::UnknownBlockHandler => write!(
                f,
                "the registry has no such block handler, and the packet cannot be read without \
                 the width of its value (offset {offset})"
            ),
        }
    }
}

impl<'a> Reader<'a> {
    /// How many bytes are left: in a profile with framing, of this handler's slice.
    pub fn remaining(&self) -> usize {
        self.end - self.offset
    }

    /// The next `len` bytes, borrowed from the payload.
    pub fn bytes(&mut self, len: usize, label: impl Display) -> Result<&'a [u8], DecodeError> {
        let bytes = self.take(len, &label)?;
        self.label(len, label);
        Ok(bytes)
    }

    /// The next byte.
    pub fn u8(&mut self, label: impl Display) -> Result<u8, DecodeError> {
        self.number(label, u8::from_be_bytes)
    }

    /// The next two bytes.
    pub fn u16(&mut self, label: impl Display) -> Result<u16, DecodeError> {
        self.number(label, u16::from_be_bytes)
    }

    /// The next four bytes.
    pub fn i32(&mut self, label: impl Display) -> Result<i32, DecodeError> {
        self.number(label, i32::from_be_bytes)
    }

    /// The next eight bytes.
    pub fn i64(&mut self, label: impl Display) -> Result<i64, DecodeError> {
        self.number(label, i64::from_be_bytes)
    }

    /// The next two bytes, little-endian.
    pub fn u16_le(&mut self, label: impl Display) -> Result<u16, DecodeError> {
        self.number(label, u16::from_le_bytes)
    }

    /// The next four bytes, little-endian.
    pub fn i32_le(&mut self, label: impl Display) -> Result<i32, DecodeError> {
        self.number(label, i32::from_le_bytes)
    }

    /// The next eight bytes, little-endian.
    pub fn i64_le(&mut self, label: impl Display) -> Result<i64, DecodeError> {
        self.number(label, i64::from_le_bytes)
    }

    /// A VarInt of up to five bytes.
    pub fn var_int(&mut self, label: impl Display) -> Result<i32, DecodeError> {
        let mut value = 0;
        for len in 1..=5 {
            let byte = self.take(1, &label)?[0];
            value |= i32::from(byte & 0x7f) << (7 * (len - 1));
            if byte < 0x80 {
                self.label(len, format_args!("{label} = {value}"));
                return Ok(value);
            }
        }
        Err(self.invalid(format_args!("{label} is a VarInt of more than 5 bytes")))
    }

    /// An error for an impossible value, at the current offset.
    pub fn invalid(&self, cause: impl Display) -> DecodeError {
        self.error(DecodeErrorKind::Invalid(cause.to_string()))
    }

    pub(crate) fn new(bytes: &'a [u8], labelled: bool) -> Self {
        let spans = if labelled { Some(Vec::new()) } else { None };
        Self { bytes, offset: 0, end: bytes.len(), is_slice: false, spans }
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    pub(crate) fn is_labelling(&self) -> bool {
        self.spans.is_some()
    }

    pub(crate) fn is_empty_slice(&self) -> bool {
        self.is_slice && self.remaining() == 0
    }

    pub(crate) fn take_spans(&mut self) -> Vec<Span> {
        self.spans.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn number<const N: usize, T: Display>(
        &mut self,
        label: impl Display,
        convert: impl FnOnce([u8; N]) -> T,
    ) -> Result<T, DecodeError> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N, &label)?);
        let value = convert(array);
        self.label(N, format_args!("{label} = {value}"));
        Ok(value)
    }

    /// A count or length, which must not be negative.
    pub(crate) fn size(&self, value: i32, label: &str) -> Result<usize, DecodeError> {
        value.try_into().map_err(|_| self.invalid(format_args!("{label} is {value}")))
    }

    /// A reader at the same place that labels nothing, to look ahead with.
    pub(crate) fn ahead(&self) -> Self {
        Self { spans: None, ..*self }
    }

    /// A handler's name, of `len` bytes.
    pub(crate) fn name(&mut self, len: i32) -> Result<Cow<'a, str>, DecodeError> {
        match usize::try_from(len) {
            Ok(len @ ..=MAX_NAME_BYTES) => self.text(len, "name"),
            _ => Err(self.invalid(format_args!("a handler's name is {len} bytes long"))),
        }
    }

    /// A VarInt length, and that much UTF-8.
    pub(crate) fn string(&mut self, label: &str) -> Result<Cow<'a, str>, DecodeError> {
        let len = self.var_int(format_args!("{label} length"))?;
        self.text(self.size(len, "a string's length")?, label)
    }

    /// All that is left.
    pub(crate) fn rest(&mut self, label: impl Display) -> &'a [u8] {
        let bytes = &self.bytes[self.offset..self.end];
        self.offset = self.end;
        self.label(bytes.len(), label);
        bytes
    }

    fn text(&mut self, len: usize, label: &str) -> Result<Cow<'a, str>, DecodeError> {
        let text = String::from_utf8_lossy(self.take(len, &label)?);
        if self.spans.is_some() {
            self.label(len, format_args!("{label} = {}", excerpt(&text)));
        }
        Ok(text)
    }

    pub(crate) fn finish(&self) -> Result<(), DecodeError> {
        match self.remaining() {
            0 => Ok(()),
            left => Err(self.error(DecodeErrorKind::Leftover(left))),
        }
    }

    /// Lets `read` see exactly the next `len` bytes, all of which it must use. Even if it fails,
    /// reading goes on after them.
    pub(crate) fn within<T>(
        &mut self,
        len: usize,
        label: &str,
        is_slice: bool,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        self.check(len, &label)?;
        let outer = (self.end, self.is_slice);
        (self.end, self.is_slice) = (self.offset + len, is_slice);
        let outcome = read(self).and_then(|value| self.finish().map(|()| value));
        self.rest("not understood");
        (self.end, self.is_slice) = outer;
        outcome
    }

    /// Puts a handler's name on the labels and the error of what `read` does.
    pub(crate) fn as_handler<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let first = self.spans.as_ref().map_or(0, Vec::len);
        let outcome = read(self);
        for span in self.spans.iter_mut().flat_map(|spans| &mut spans[first..]) {
            span.label = format!("{name}: {}", span.label);
        }
        outcome.map_err(|error| DecodeError { handler: Some(name.into()), ..error })
    }

    #[inline]
    fn take(&mut self, len: usize, label: &dyn Display) -> Result<&'a [u8], DecodeError> {
        self.check(len, label)?;
        self.offset += len;
        Ok(&self.bytes[self.offset - len..self.offset])
    }

    #[inline]
    fn check(&self, needed: usize, label: &dyn Display) -> Result<(), DecodeError> {
        if needed <= self.remaining() { Ok(()) } else { Err(self.truncated(needed, label)) }
    }

    #[cold]
    fn truncated(&self, needed: usize, label: &dyn Display) -> DecodeError {
        let left = self.remaining();
        self.error(DecodeErrorKind::Truncated { what: label.to_string(), needed, left })
    }

    #[inline]
    fn label(&mut self, bytes: usize, label: impl Display) {
        if let Some(spans) = &mut self.spans
            && bytes > 0
        {
            push_span(spans, self.offset - bytes, bytes, &label);
        }
    }

    fn error(&self, kind: DecodeErrorKind) -> DecodeError {
        DecodeError { handler: None, offset: self.offset, kind }
    }
}

#[cold]
fn push_span(spans: &mut Vec<Span>, offset: usize, bytes: usize, label: &dyn Display) {
    spans.push(Span { offset, bytes, label: label.to_string() });
}

pub(crate) fn push_var_int(out: &mut Vec<u8>, value: i32) {
    let mut rest = value as u32;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn var_ints_are_read_as_they_are_written() {
        for (value, len) in [(0, 1), (127, 1), (128, 2), (40_000, 3), (i32::MAX, 5), (-1, 5)] {
            let mut bytes = Vec::new();
            push_var_int(&mut bytes, value);
            assert_eq!((bytes.len(), Reader::new(&bytes, false).var_int("")), (len, Ok(value)));
        }
        assert!(Reader::new(&[0x80; 6], false).var_int("").is_err());
    }

    #[test]
    fn reading_goes_on_after_a_slice_that_was_not_used_up() {
        let mut input = Reader::new(&[1, 2, 3, 4], false);
        let error = input.within(3, "", true, |slice| slice.u8("")).unwrap_err();
        assert_eq!((error.offset, error.kind), (1, DecodeErrorKind::Leftover(2)));
        assert_eq!(input.u8(""), Ok(4));
    }
}
