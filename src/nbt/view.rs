//! Borrowed views of NBT that has passed the structural check.

use std::borrow::Cow;

use super::{Cursor, NbtError, RejectedTag, decode_string, kind};

/// An NBT compound, such as a tile entity, borrowed from the chunk that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Compound<'a> {
    /// The entries and the closing End tag.
    bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct List<'a> {
    element: u8,
    len: usize,
    bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tag<'a> {
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    ByteArray(&'a [u8]),
    IntArray(&'a [[u8; 4]]),
    LongArray(&'a [[u8; 8]]),
    String(&'a [u8]),
    List(List<'a>),
    Compound(Compound<'a>),
}

impl<'a> Compound<'a> {
    /// Checks an uncompressed NBT document and returns its root.
    pub fn parse(document: &'a [u8]) -> Result<Self, NbtError> {
        Cursor::in_root(document)?.compound(0)
    }

    /// [`Compound::parse`], and what in the document 1.7.10 would throw on.
    pub(crate) fn parse_as_java(
        document: &'a [u8],
    ) -> Result<(Self, Option<RejectedTag>), NbtError> {
        let mut cursor = Cursor::in_root(document)?;
        Ok((cursor.compound(0)?, cursor.rejected_by_game()))
    }

    /// `bytes` must be entries and an End tag that a [`Cursor`] has accepted.
    pub(crate) fn checked(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// The byte, short, int or long called `name`.
    pub fn integer(&self, name: &str) -> Option<i64> {
        self.get(name)?.integer()
    }

    /// The string called `name`. What is not valid Unicode becomes U+FFFD.
    pub fn string(&self, name: &str) -> Option<Cow<'a, str>> {
        match self.get(name)? {
            Tag::String(bytes) => Some(decode_string(bytes)),
            _ => None,
        }
    }

    /// The byte array called `name`.
    pub fn byte_array(&self, name: &str) -> Option<&'a [u8]> {
        match self.get(name)? {
            Tag::ByteArray(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The values of the int array called `name`.
    pub fn int_array(&self, name: &str) -> Option<impl ExactSizeIterator<Item = i32> + use<'a>> {
        match self.get(name)? {
            Tag::IntArray(values) => Some(values.iter().copied().map(i32::from_be_bytes)),
            _ => None,
        }
    }

    /// The values of the long array called `name`.
    pub fn long_array(&self, name: &str) -> Option<impl ExactSizeIterator<Item = i64> + use<'a>> {
        match self.get(name)? {
            Tag::LongArray(values) => Some(values.iter().copied().map(i64::from_be_bytes)),
            _ => None,
        }
    }

    /// The compound called `name`.
    pub fn compound(&self, name: &str) -> Option<Compound<'a>> {
        self.get(name)?.compound()
    }

    /// The compounds in the list called `name`; none if there is no such list.
    pub fn compounds(&self, name: &str) -> impl Iterator<Item = Compound<'a>> + use<'a> {
        let list = match self.get(name) {
            Some(Tag::List(list)) => list,
            _ => List::checked(kind::END, 0, &[]),
        };
        list.compounds()
    }

    /// The size of this compound as a document of its own, with an unnamed root.
    pub fn document_bytes(&self) -> usize {
        ROOT_HEADER.len() + self.bytes.len()
    }

    /// The size that Forge counts against a packet's limit on NBT: that of the document, plus 4 for
    /// each tag and list element, the root included.
    pub(crate) fn bytes_counted_by_forge(&self) -> usize {
        self.document_bytes() + 4 * Tag::Compound(*self).count_tags()
    }

    /// This compound as an uncompressed document of its own.
    pub fn to_document(&self) -> Vec<u8> {
        self.document_parts().concat()
    }

    pub(crate) fn document_parts(&self) -> [&'a [u8]; 2] {
        [&ROOT_HEADER, self.bytes]
    }

    /// Its entries and its End tag, as they are stored.
    pub(crate) fn body(&self) -> &'a [u8] {
        self.bytes
    }

    pub(crate) fn int(&self, name: &str) -> Option<i32> {
        self.integer(name)?.try_into().ok()
    }

    /// The last entry of a name wins, as in the game.
    pub(crate) fn get(&self, name: &str) -> Option<Tag<'a>> {
        self.entries().filter(|(key, _)| *key == name.as_bytes()).last().map(|(_, tag)| tag)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'a [u8], Tag<'a>)> + use<'a> {
        let mut cursor = Cursor::new(self.bytes);
        std::iter::from_fn(move || {
            let (kind, name) = cursor.entry().ok()??;
            Some((name, cursor.value(kind, 0).ok()?))
        })
    }
}

const ROOT_HEADER: [u8; 3] = [kind::COMPOUND, 0, 0];

impl<'a> List<'a> {
    /// `bytes` must hold `len` values that a [`Cursor`] has accepted.
    pub fn checked(element: u8, len: usize, bytes: &'a [u8]) -> Self {
        Self { element, len, bytes }
    }

    pub fn iter(self) -> impl Iterator<Item = Tag<'a>> {
        let mut cursor = Cursor::new(self.bytes);
        (0..self.len).map_while(move |_| cursor.value(self.element, 0).ok())
    }

    pub fn compounds(self) -> impl Iterator<Item = Compound<'a>> {
        self.iter().map_while(Tag::compound)
    }
}

impl<'a> Tag<'a> {
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Byte(value) => Some(value.into()),
            Self::Short(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Long(value) => Some(value),
            _ => None,
        }
    }

    /// The int that the game reads from it: any number is cut to 32 bits, and any other tag is 0.
    pub fn as_game_int(self) -> i32 {
        match self {
            Self::Float(value) => value.floor() as i32,
            Self::Double(value) => value.floor() as i32,
            other => other.integer().unwrap_or(0) as i32,
        }
    }

    pub fn compound(self) -> Option<Compound<'a>> {
        match self {
            Self::Compound(compound) => Some(compound),
            _ => None,
        }
    }

    /// Itself, and all the tags and list elements within it.
    fn count_tags(self) -> usize {
        1 + match self {
            Self::List(list) => list.iter().map(Self::count_tags).sum(),
            Self::Compound(compound) => compound.entries().map(|(_, tag)| tag.count_tags()).sum(),
            _ => 0,
        }
    }

    /// The bytes that the value takes, without its type and name.
    pub fn value_bytes(self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Short(_) => 2,
            Self::Int(_) | Self::Float(_) => 4,
            Self::Long(_) | Self::Double(_) => 8,
            Self::ByteArray(array) => 4 + array.len(),
            Self::IntArray(array) => 4 + 4 * array.len(),
            Self::LongArray(array) => 4 + 8 * array.len(),
            Self::String(bytes) => 2 + bytes.len(),
            Self::List(list) => 5 + list.bytes.len(),
            Self::Compound(compound) => compound.bytes.len(),
        }
    }
}
