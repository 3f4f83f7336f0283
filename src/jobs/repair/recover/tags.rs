//! Copying NBT so that 1.7.10 can read it. Every tag that it can read already keeps its bytes.

use super::outcome::{Fix, Fixes, RemovedTag};
use crate::nbt::{Cursor, MAX_DEPTH, NbtError, decode_string, kind};

/// A branch that is too deep is cut back to here. Whatever made it grow would soon take it past
/// the limit again if it were cut right there.
const CUT_DEPTH: u32 = 256;
/// The depth of a chunk's lists of sections, tile entities and entities. Where the data breaks
/// off, they and the compounds around them are closed, and anything deeper is left out whole.
const CHUNK_LIST_DEPTH: u32 = 2;

pub(super) struct Copied<'a> {
    pub nbt: Vec<u8>,
    pub fixes: Fixes,
    /// The name of the tag in which the data breaks off, if it does. It is empty between two tags.
    pub broken_in: Option<&'a [u8]>,
}

/// Returns `None` if `document` does not even start like NBT.
pub(super) fn copy(document: &[u8]) -> Option<Copied<'_>> {
    let cursor = Cursor::new(document.strip_prefix(&[kind::COMPOUND])?);
    let copied = Copied { nbt: vec![kind::COMPOUND], fixes: Fixes::default(), broken_in: None };
    let mut copier = Copier { cursor, copied, rewritten_strings: 0 };
    copier.string().ok()?;
    copier.compound(0).ok()?;
    let Copier { mut copied, rewritten_strings, .. } = copier;
    if rewritten_strings > 0 {
        copied.fixes.add(Fix::RewriteStrings(rewritten_strings));
    }
    if !copied.fixes.removed_tags.is_empty() {
        copied.fixes.add(Fix::RemoveTags(copied.fixes.removed_tags.len()));
    }
    Some(copied)
}

/// Why a value could not be copied.
enum Stop {
    /// Nothing after this can be read.
    Broken,
    TooDeep,
    /// Only later versions of the game have this type.
    LongArray,
}

impl From<NbtError> for Stop {
    fn from(_: NbtError) -> Self {
        Self::Broken
    }
}

struct Copier<'a> {
    cursor: Cursor<'a>,
    copied: Copied<'a>,
    rewritten_strings: usize,
}

impl<'a> Copier<'a> {
    fn compound(&mut self, depth: u32) -> Result<(), Stop> {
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
    fn entry(&mut self, depth: u32, name: &mut &'a [u8]) -> Result<u8, Stop> {
        let entry_start = self.copied.nbt.len();
        let [kind] = *self.cursor.array()?;
        self.copied.nbt.push(kind);
        if kind == kind::END {
            return Ok(kind);
        }
        *name = self.string()?;
        let value_start = self.cursor.clone();
        let is_readable = match self.value(kind, depth + 1, name) {
            // Of two tags with one name the game takes the last, even if that is no list.
            Ok(()) => !(depth == 1 && *name == b"Sections" && kind != kind::LIST),
            Err(Stop::LongArray) => false,
            Err(Stop::TooDeep) if depth <= CUT_DEPTH => false,
            Err(stop) => return Err(stop),
        };
        if !is_readable {
            self.cursor = value_start.clone();
            self.cursor.skip_any_depth(kind)?;
            self.copied.nbt.truncate(entry_start);
            let size_bytes = self.cursor.since(&value_start).len();
            let name = decode_string(name).into();
            self.copied.fixes.removed_tags.push(RemovedTag { name, size_bytes });
        }
        Ok(kind)
    }

    fn value(&mut self, kind: u8, depth: u32, name: &'a [u8]) -> Result<(), Stop> {
        match kind {
            kind::LIST | kind::COMPOUND if depth > MAX_DEPTH => Err(Stop::TooDeep),
            kind::LIST => self.list(depth, name),
            kind::COMPOUND => self.compound(depth),
            kind::STRING => self.string().map(drop),
            kind::LONG_ARRAY => Err(Stop::LongArray),
            _ => {
                let start = self.cursor.clone();
                self.cursor.skip(kind, depth)?;
                self.copied.nbt.extend(self.cursor.since(&start));
                Ok(())
            }
        }
    }

    fn list(&mut self, depth: u32, name: &'a [u8]) -> Result<(), Stop> {
        // The length is not compared with what remains, since the data may be cut off.
        let [element_kind, length @ ..] = *self.cursor.array::<5>()?;
        // The game reads a list of negative length, or of End tags, as holding nothing.
        let len = if element_kind == kind::END { 0 } else { i32::from_be_bytes(length).max(0) };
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
    fn break_off(&mut self, start: usize, name: &'a [u8]) {
        self.copied.nbt.truncate(start);
        self.copied.broken_in.get_or_insert(name);
        self.cursor = Cursor::new(&[]);
    }

    /// Returns the string as it was stored.
    fn string(&mut self) -> Result<&'a [u8], Stop> {
        let stored = self.cursor.string()?;
        let written = as_java_writes(stored);
        self.rewritten_strings += usize::from(written != stored);
        self.copied.nbt.extend((written.len() as u16).to_be_bytes());
        self.copied.nbt.extend(written);
        Ok(stored)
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
        assert_eq!((copied.fixes.done.len(), copied.broken_in, &copied.nbt), (0, None, &sound));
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
        assert_eq!(copied.fixes.removed_tags, [RemovedTag { name: "new".into(), size_bytes: 17 }]);
        assert_eq!(fastnbt::from_bytes::<Value>(&copied.nbt).unwrap(), nbt!({"a": {"old": 1}}));

        let nested = |depth: u32| {
            let depth = depth as usize;
            let open = b"\x0a\0\x01a".repeat(depth);
            let close = vec![0; depth];
            [&b"\x0a\0\0"[..], &open, &close, b"\x01\0\x01b\x07\0"].concat()
        };
        assert!(copy(&nested(MAX_DEPTH)).unwrap().nbt == nested(MAX_DEPTH));
        assert!(copy(&nested(100_000)).unwrap().nbt == nested(CUT_DEPTH));
    }
}
