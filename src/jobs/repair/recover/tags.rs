//! Copying NBT so that 1.7.10 can read it. Every tag that it can read already keeps its bytes.

use crate::nbt::{decode_string, kind};
use crate::support::words::{count, excerpt};

/// The game refuses a compound or a list with more than this many around it.
const MAX_DEPTH: usize = 512;
/// A branch that is too deep is cut back to here. Whatever made it grow would soon take it past
/// the limit again if it were cut right there.
const CUT_DEPTH: usize = 256;
/// The depth of a chunk's lists of sections, tile entities and entities. Where the data breaks
/// off, they and the compounds around them are closed, and anything deeper is left out whole.
const CHUNK_LIST_DEPTH: usize = 2;

#[derive(Default)]
pub(super) struct Copied {
    pub nbt: Vec<u8>,
    rewritten_strings: usize,
    /// The name and size of each tag that was left out because the game cannot read it.
    pub removed: Vec<String>,
    /// Where the data breaks off, if it does: the tag's name, or an empty one between two tags.
    pub broken_in: Option<String>,
}

impl Copied {
    /// What was changed, as phrases that follow "Mend it:".
    pub fn fixes(&self) -> Vec<String> {
        let mut fixes = Vec::new();
        if self.rewritten_strings > 0 {
            fixes.push(format!("write {} as Java does", count(self.rewritten_strings, "string")));
        }
        if !self.removed.is_empty() {
            fixes.push(format!(
                "remove {} that 1.7.10 cannot read",
                count(self.removed.len(), "tag")
            ));
        }
        fixes
    }
}

/// `None` if `document` does not even start like NBT.
pub(super) fn copy(document: &[u8]) -> Option<Copied> {
    let rest = document.strip_prefix(&[kind::COMPOUND])?;
    let copied = Copied { nbt: vec![kind::COMPOUND], ..Copied::default() };
    let mut copier = Copier { rest, copied };
    copier.string().ok()?;
    copier.compound(0).ok()?;
    Some(copier.copied)
}

/// Why a value could not be copied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    /// Nothing after this can be read.
    Broken,
    TooDeep,
    /// A type that later games added.
    LongArray,
}

struct Copier<'a> {
    rest: &'a [u8],
    copied: Copied,
}

impl<'a> Copier<'a> {
    fn compound(&mut self, depth: usize) -> Result<(), Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop::TooDeep);
        }
        loop {
            let entry_start = self.copied.nbt.len();
            let mut name = &[][..];
            match self.entry(depth, &mut name) {
                Ok(kind::END) => return Ok(()),
                Ok(_) => {}
                Err(Stop::Broken) if depth < CHUNK_LIST_DEPTH => {
                    self.break_off(entry_start, name);
                    self.copied.nbt.push(kind::END);
                    return Ok(());
                }
                Err(stop) => return Err(stop),
            }
        }
    }

    /// Copies one entry of a compound, or its End tag, and returns its type.
    fn entry(&mut self, depth: usize, name: &mut &'a [u8]) -> Result<u8, Stop> {
        let entry_start = self.copied.nbt.len();
        let [kind] = self.take_array()?;
        self.copied.nbt.push(kind);
        if kind == kind::END {
            return Ok(kind);
        }
        *name = self.string()?;
        let value = self.rest;
        let is_readable = match self.value(kind, depth + 1, name) {
            // Of two tags with one name the game takes the last, even if that is no list.
            Ok(()) => !(depth == 1 && *name == b"Sections" && kind != kind::LIST),
            Err(Stop::LongArray) => false,
            Err(Stop::TooDeep) if depth <= CUT_DEPTH => false,
            Err(stop) => return Err(stop),
        };
        if !is_readable {
            self.rest = value;
            self.skip(kind)?;
            self.copied.nbt.truncate(entry_start);
            let size = count(value.len() - self.rest.len(), "byte");
            self.copied.removed.push(format!("{} ({size})", excerpt(&decode_string(name))));
        }
        Ok(kind)
    }

    fn value(&mut self, kind: u8, depth: usize, name: &[u8]) -> Result<(), Stop> {
        match kind {
            kind::STRING => self.string().map(drop),
            kind::LIST => self.list(depth, name),
            kind::COMPOUND => self.compound(depth),
            kind::LONG_ARRAY => Err(Stop::LongArray),
            _ => {
                let value = self.rest;
                self.skip_flat(kind)?;
                self.copied.nbt.extend(&value[..value.len() - self.rest.len()]);
                Ok(())
            }
        }
    }

    fn list(&mut self, depth: usize, name: &[u8]) -> Result<(), Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop::TooDeep);
        }
        let (element_kind, len) = self.list_header()?;
        self.copied.nbt.push(element_kind);
        let length_at = self.copied.nbt.len();
        self.copied.nbt.extend(len.to_be_bytes());
        for copied in 0..len {
            let element_start = self.copied.nbt.len();
            match self.value(element_kind, depth + 1, name) {
                Ok(()) => {}
                Err(Stop::Broken) if depth <= CHUNK_LIST_DEPTH => {
                    self.break_off(element_start, name);
                    self.copied.nbt[length_at..][..4].copy_from_slice(&copied.to_be_bytes());
                    break;
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(())
    }

    /// Drops what was copied from `start` on, and all that is still to be read.
    fn break_off(&mut self, start: usize, name: &[u8]) {
        self.copied.nbt.truncate(start);
        self.copied.broken_in.get_or_insert_with(|| excerpt(&decode_string(name)));
        self.rest = &[];
    }

    /// Returns the string as it was stored.
    fn string(&mut self) -> Result<&'a [u8], Stop> {
        let stored = self.take_string()?;
        let written = as_java_writes(stored);
        self.copied.rewritten_strings += usize::from(written != stored);
        self.copied.nbt.extend((written.len() as u16).to_be_bytes());
        self.copied.nbt.extend(written);
        Ok(stored)
    }

    /// Steps over a value of any depth, without recursion.
    fn skip(&mut self, mut kind: u8) -> Result<(), Stop> {
        enum Open {
            Compound,
            List { element_kind: u8, left: u32 },
        }
        let mut open = Vec::new();
        loop {
            match kind {
                kind::END => {
                    open.pop();
                }
                kind::COMPOUND => open.push(Open::Compound),
                kind::LIST => {
                    let (element_kind, left) = self.list_header()?;
                    open.push(Open::List { element_kind, left });
                }
                _ => self.skip_flat(kind)?,
            }
            kind = match open.last_mut() {
                None => return Ok(()),
                Some(Open::List { left: 0, .. }) => kind::END,
                Some(Open::List { element_kind, left }) => {
                    *left -= 1;
                    *element_kind
                }
                Some(Open::Compound) => {
                    let [kind] = self.take_array()?;
                    if kind != kind::END {
                        self.take_string()?;
                    }
                    kind
                }
            };
        }
    }

    /// Steps over a value that holds no other tags.
    fn skip_flat(&mut self, kind: u8) -> Result<(), Stop> {
        let bytes = match kind {
            kind::BYTE => 1,
            kind::SHORT => 2,
            kind::INT | kind::FLOAT => 4,
            kind::LONG | kind::DOUBLE => 8,
            kind::STRING => return self.take_string().map(drop),
            kind::BYTE_ARRAY => self.array_length()?,
            kind::INT_ARRAY => self.array_length()?.saturating_mul(4),
            kind::LONG_ARRAY => self.array_length()?.saturating_mul(8),
            _ => return Err(Stop::Broken),
        };
        self.take(bytes).map(drop)
    }

    /// The game reads a list of negative length, or of End tags, as holding nothing.
    fn list_header(&mut self) -> Result<(u8, u32), Stop> {
        let [element_kind] = self.take_array()?;
        let len = i32::from_be_bytes(self.take_array()?);
        Ok((element_kind, if element_kind == kind::END { 0 } else { len.max(0) as u32 }))
    }

    fn array_length(&mut self) -> Result<usize, Stop> {
        usize::try_from(i32::from_be_bytes(self.take_array()?)).map_err(|_| Stop::Broken)
    }

    fn take_string(&mut self) -> Result<&'a [u8], Stop> {
        let len = u16::from_be_bytes(self.take_array()?);
        self.take(len.into())
    }

    fn take_array<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        self.take(N)?.try_into().map_err(|_| Stop::Broken)
    }

    fn take(&mut self, bytes: usize) -> Result<&'a [u8], Stop> {
        self.rest.split_off(..bytes).ok_or(Stop::Broken)
    }
}

/// Keeps every sequence that Java's `readUTF` accepts. A four-byte character becomes a pair of
/// surrogates, and any other byte the Latin-1 character of that number.
fn as_java_writes(mut rest: &[u8]) -> Vec<u8> {
    let mut written = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let before = written.len();
        let accepted = match rest {
            [..=0x7f, ..] => 1,
            [0xc0..=0xdf, 0x80..=0xbf, ..] => 2,
            [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, ..] => 3,
            _ => 0,
        };
        if accepted > 0 {
            written.extend(&rest[..accepted]);
            rest = &rest[accepted..];
        } else if first >= 0xf0
            && let Some(Ok(character)) = rest.get(..4).map(str::from_utf8)
        {
            written.extend(cesu8::to_java_cesu8(character).iter());
            rest = &rest[4..];
        } else {
            written.extend(char::from(first).to_string().bytes());
            rest = &rest[1..];
        }
        if written.len() > usize::from(u16::MAX) {
            written.truncate(before);
            break;
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use fastnbt::{Value, nbt};

    use super::*;

    fn chunk() -> Vec<u8> {
        let tiles = nbt!([{"id": "Chest", "Items": [{"id": 1i16}]}, {"id": "Sign", "at": [I; 1]}]);
        fastnbt::to_bytes(&nbt!({"Level": {"TileEntities": tiles}})).unwrap()
    }

    #[test]
    fn sound_tags_keep_their_bytes() {
        let sound = chunk();
        let copied = copy(&sound).unwrap();
        assert_eq!((copied.fixes().len(), copied.broken_in, copied.nbt), (0, None, sound));
    }

    #[test]
    fn a_cut_at_any_byte_leaves_only_whole_elements() {
        let whole = chunk();
        let tiles = |document: &[u8]| {
            let root = crate::nbt::Compound::parse(document).unwrap();
            let level = root.compound("Level").into_iter();
            Vec::from_iter(
                level
                    .flat_map(|level| level.compounds("TileEntities"))
                    .map(|tile| tile.to_document()),
            )
        };
        let mut counts = Vec::new();
        for end in 3..whole.len() {
            let copied = copy(&whole[..end]).unwrap();
            assert!(copied.broken_in.is_some() && tiles(&whole).starts_with(&tiles(&copied.nbt)));
            counts.push(tiles(&copied.nbt).len());
        }
        counts.dedup();
        assert_eq!(counts, [0, 1, 2]);
    }

    #[test]
    fn only_what_java_rejects_is_written_anew() {
        let lone_surrogate = b"\xed\xa0\xbd";
        assert_eq!(as_java_writes(lone_surrogate), lone_surrogate);
        assert_eq!(as_java_writes("a\u{1f600}".as_bytes()), b"a\xed\xa0\xbd\xed\xb8\x80");
        assert_eq!(as_java_writes(b"caf\xe9 abc"), "café abc".as_bytes());
        assert_eq!(as_java_writes(&[0xff; 40_000]).len(), 65_534);
    }

    #[test]
    fn a_long_array_and_a_branch_of_any_depth_go_and_their_neighbours_stay() {
        let later = fastnbt::to_bytes(&nbt!({"a": {"new": [[L; 1]], "old": 1}})).unwrap();
        let copied = copy(&later).unwrap();
        assert_eq!(copied.removed, ["new (17 bytes)"]);
        assert_eq!(fastnbt::from_bytes::<Value>(&copied.nbt).unwrap(), nbt!({"a": {"old": 1}}));

        let nested = |depth: usize| {
            let open = b"\x0a\0\x01a".repeat(depth);
            let close = vec![0; depth];
            [&b"\x0a\0\0"[..], &open, &close, b"\x01\0\x01b\x07\0"].concat()
        };
        assert!(copy(&nested(MAX_DEPTH)).unwrap().nbt == nested(MAX_DEPTH));
        assert!(copy(&nested(100_000)).unwrap().nbt == nested(CUT_DEPTH));
    }
}
