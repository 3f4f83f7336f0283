//! The structural pass: a cursor that checks every length against what remains.

use wide::u8x16;

use super::string::java_accepts;
use super::view::{Compound, List, Tag};

/// The game refuses a compound or list with more than this many around it.
pub(crate) const MAX_DEPTH: u32 = 512;
/// End tags take no bytes, so the data does not bound a list of them. The game makes an object for
/// each, and a longer list than this is taken to be more than its memory holds.
const MAX_END_TAGS: i32 = 1 << 24;

/// Tag type bytes.
pub(crate) mod kind {
    pub const END: u8 = 0;
    pub const BYTE: u8 = 1;
    pub const SHORT: u8 = 2;
    pub const INT: u8 = 3;
    pub const LONG: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const BYTE_ARRAY: u8 = 7;
    pub const STRING: u8 = 8;
    pub const LIST: u8 = 9;
    pub const COMPOUND: u8 = 10;
    pub const INT_ARRAY: u8 = 11;
    pub const LONG_ARRAY: u8 = 12;
}

/// Malformed NBT: what is wrong, and at which byte of the inflated data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault} at byte {offset}")]
pub struct NbtError {
    offset: usize,
    fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("the data ends inside a tag")]
    CutOff,
    #[error("the root is not a compound")]
    NotACompound,
    #[error("unknown tag type {0}")]
    UnknownType(u8),
    #[error("an array or list claims the impossible length {0}")]
    BadLength(i32),
    #[error("tags nest deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
}

/// How much of a rejected string a message quotes.
const QUOTED_BYTES: usize = 40;

/// Sound NBT that 1.7.10 throws on.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum RejectedTag {
    #[error("it has a string that Java cannot read, which starts \"{0}\"")]
    String(String),
    #[error("it has a long array, which only later versions of the game can read")]
    LongArray,
}

#[derive(Clone, Debug)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    total: usize,
    /// The first name or string passed that Java would reject.
    pub rejected_string: Option<&'a [u8]>,
    /// Whether a long array was passed. That type is newer than 1.7.10.
    pub has_long_array: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, total: bytes.len(), rejected_string: None, has_long_array: false }
    }

    /// A cursor at the first entry of a document's root compound.
    pub fn in_root(bytes: &'a [u8]) -> Result<Self, NbtError> {
        let mut cursor = Self::new(bytes);
        if bytes.first().is_some_and(|&first| first != kind::COMPOUND) {
            return Err(cursor.error(Fault::NotACompound));
        }
        cursor.entry()?;
        Ok(cursor)
    }

    /// What has been passed that 1.7.10 cannot read, though it is sound NBT.
    pub fn rejected_by_game(&self) -> Option<RejectedTag> {
        if let Some(string) = self.rejected_string {
            let start = &string[..string.len().min(QUOTED_BYTES)];
            return Some(RejectedTag::String(start.escape_ascii().to_string()));
        }
        self.has_long_array.then_some(RejectedTag::LongArray)
    }

    pub fn offset(&self) -> usize {
        self.total - self.rest.len()
    }

    /// The bytes passed since `earlier`, a clone of this cursor.
    pub fn since(&self, earlier: &Self) -> &'a [u8] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }

    /// The type and name of a compound's next entry, or `None` at its end.
    #[inline(always)]
    pub fn entry(&mut self) -> Result<Option<(u8, &'a [u8])>, NbtError> {
        match *self.array::<1>()? {
            [kind::END] => Ok(None),
            [kind] => Ok(Some((kind, self.string()?))),
        }
    }

    /// The element type and length of a list. As in the game, one of negative length is empty, and
    /// one of End tags holds nothing.
    #[inline]
    pub fn list_header(&mut self) -> Result<(u8, usize), NbtError> {
        let [element] = *self.array()?;
        let claimed = i32::from_be_bytes(*self.array()?);
        if claimed <= 0 || (element == kind::END && claimed <= MAX_END_TAGS) {
            return Ok((element, 0));
        }
        Ok((element, self.checked_length(claimed, 1)?))
    }

    /// Checks and returns one value, which has `depth` compounds and lists around it.
    #[inline(always)]
    pub fn value(&mut self, kind: u8, depth: u32) -> Result<Tag<'a>, NbtError> {
        Ok(match kind {
            kind::BYTE => Tag::Byte(i8::from_be_bytes(*self.array()?)),
            kind::SHORT => Tag::Short(i16::from_be_bytes(*self.array()?)),
            kind::INT => Tag::Int(i32::from_be_bytes(*self.array()?)),
            kind::LONG => Tag::Long(i64::from_be_bytes(*self.array()?)),
            kind::FLOAT => Tag::Float(f32::from_be_bytes(*self.array()?)),
            kind::DOUBLE => Tag::Double(f64::from_be_bytes(*self.array()?)),
            kind::BYTE_ARRAY => Tag::ByteArray(self.elements(1)?),
            kind::INT_ARRAY => Tag::IntArray(self.elements(4)?.as_chunks().0),
            kind::LONG_ARRAY => Tag::LongArray(self.long_array()?.as_chunks().0),
            kind::STRING => Tag::String(self.string()?),
            kind::LIST => {
                let (element, len) = self.list_header()?;
                let start = self.clone();
                self.skip_elements(element, len, depth)?;
                Tag::List(List::checked(element, len, self.since(&start)))
            }
            kind::COMPOUND => Tag::Compound(self.compound(depth)?),
            other => return Err(self.error(Fault::UnknownType(other))),
        })
    }

    pub fn compound(&mut self, depth: u32) -> Result<Compound<'a>, NbtError> {
        let start = self.clone();
        self.skip_compound(depth)?;
        Ok(Compound::checked(self.since(&start)))
    }

    /// Checks one value and steps over it.
    #[inline(always)]
    pub fn skip(&mut self, kind: u8, depth: u32) -> Result<(), NbtError> {
        if let Some(bytes) = number_bytes(kind) {
            return self.take(bytes).map(drop);
        }
        match kind {
            kind::BYTE_ARRAY => self.elements(1).map(drop),
            kind::INT_ARRAY => self.elements(4).map(drop),
            kind::LONG_ARRAY => self.long_array().map(drop),
            kind::STRING => self.string().map(drop),
            kind::LIST => {
                let (element, len) = self.list_header()?;
                self.skip_elements(element, len, depth)
            }
            kind::COMPOUND => self.skip_compound(depth),
            other => Err(self.error(Fault::UnknownType(other))),
        }
    }

    /// [`Cursor::skip`] for a value that may nest deeper than the game's limit. It is slower, and
    /// does not recurse.
    pub fn skip_any_depth(&mut self, mut kind: u8) -> Result<(), NbtError> {
        // For each open list, the type of its elements and how many are left. `None` is a compound.
        let mut open = Vec::new();
        loop {
            match kind {
                kind::END => drop(open.pop()),
                kind::COMPOUND => open.push(None),
                kind::LIST => open.push(Some(self.list_header()?)),
                _ => self.skip(kind, 0)?,
            }
            kind = match open.last_mut() {
                None => return Ok(()),
                Some(None) => self.entry()?.map_or(kind::END, |(kind, _)| kind),
                Some(Some((_, 0))) => kind::END,
                Some(Some((element, left))) => {
                    *left -= 1;
                    *element
                }
            };
        }
    }

    fn skip_compound(&mut self, depth: u32) -> Result<(), NbtError> {
        self.check_depth(depth)?;
        loop {
            self.rest = after_plain_numbers(self.rest);
            let Some((kind, _)) = self.entry()? else { return Ok(()) };
            self.skip(kind, depth + 1)?;
        }
    }

    fn skip_elements(&mut self, element: u8, len: usize, depth: u32) -> Result<(), NbtError> {
        self.check_depth(depth)?;
        for _ in 0..len {
            self.skip(element, depth + 1)?;
        }
        Ok(())
    }

    #[inline]
    fn check_depth(&self, depth: u32) -> Result<(), NbtError> {
        if depth > MAX_DEPTH { Err(self.error(Fault::TooDeep)) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<&'a [u8], NbtError> {
        let len = u16::from_be_bytes(*self.array()?);
        let ahead = self.rest;
        let bytes = self.take(len.into())?;
        if !is_short_ascii(ahead, bytes.len()) && self.rejected_string.is_none() {
            self.rejected_string = rejected(bytes);
        }
        Ok(bytes)
    }

    #[inline(always)]
    fn elements(&mut self, element_bytes: usize) -> Result<&'a [u8], NbtError> {
        let claimed = i32::from_be_bytes(*self.array()?);
        let len = self.checked_length(claimed, element_bytes)?;
        self.take(len * element_bytes)
    }

    fn long_array(&mut self) -> Result<&'a [u8], NbtError> {
        self.has_long_array = true;
        self.elements(8)
    }

    #[inline(always)]
    fn checked_length(&self, claimed: i32, least_element_bytes: usize) -> Result<usize, NbtError> {
        usize::try_from(claimed)
            .ok()
            .filter(|&len| len <= self.rest.len() / least_element_bytes)
            .ok_or_else(|| self.error(Fault::BadLength(claimed)))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<&'a [u8; N], NbtError> {
        let (head, rest) =
            self.rest.split_first_chunk().ok_or_else(|| self.error(Fault::CutOff))?;
        self.rest = rest;
        Ok(head)
    }

    #[inline]
    fn take(&mut self, len: usize) -> Result<&'a [u8], NbtError> {
        let (head, rest) =
            self.rest.split_at_checked(len).ok_or_else(|| self.error(Fault::CutOff))?;
        self.rest = rest;
        Ok(head)
    }

    #[inline]
    fn error(&self, fault: Fault) -> NbtError {
        NbtError { offset: self.offset(), fault }
    }
}

/// Most entries are numbers with short names. For speed, this steps over a run of those at once. It
/// stops at any other entry, and leaves it to the cursor to read or to reject.
#[inline(always)]
fn after_plain_numbers(mut entries: &[u8]) -> &[u8] {
    while let Some((&[kind, 0, name_len], name)) = entries.split_first_chunk()
        && let Some(value_len) = number_bytes(kind)
        && is_short_ascii(name, name_len.into())
        && let Some(rest) = name.get(usize::from(name_len) + value_len..)
    {
        entries = rest;
    }
    entries
}

/// The size of a number of this type. A table is faster here than a `match`, whose branch the
/// processor cannot predict.
#[inline(always)]
fn number_bytes(kind: u8) -> Option<usize> {
    [1, 2, 4, 8, 4, 8].get(usize::from(kind.wrapping_sub(kind::BYTE))).copied()
}

/// Whether the first `len` bytes are ASCII, for a `len` of up to 16, which nearly every name has.
/// It tests 16 bytes in one step, and ignores those past the name.
#[inline(always)]
fn is_short_ascii(bytes: &[u8], len: usize) -> bool {
    match bytes.first_chunk() {
        Some(&lanes) if len <= 16 => u8x16::from_array(lanes).to_bitmask() & ((1 << len) - 1) == 0,
        _ => false,
    }
}

#[inline(never)]
fn rejected(string: &[u8]) -> Option<&[u8]> {
    (!string.is_ascii() && !java_accepts(string)).then_some(string)
}
