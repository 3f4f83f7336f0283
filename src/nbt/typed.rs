//! The bridge from checked NBT to fastnbt and serde.

use serde::de::DeserializeOwned;

use super::{Compound, Cursor, NbtError, kind, string};

/// At the game's 512, an unoptimised fastnbt overflows a thread's stack of 2 MiB.
const MAX_DEPTH: u32 = 128;

/// A compound does not have the shape of the type that was asked for, or nests too deeply.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DeserializeError(String);

impl Compound<'_> {
    /// Reads this compound into your own serde type, with fastnbt.
    ///
    /// Lone surrogates in strings become U+FFFD. Tags that nest more than 128 deep are an error.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, DeserializeError> {
        let original = self.to_document();
        let mut document = original.clone();
        let depth = Cursor::in_root(&original)
            .and_then(|mut cursor| make_readable(&mut cursor, kind::COMPOUND, &mut document))
            .map_err(|error| DeserializeError(error.to_string()))?;
        if depth > MAX_DEPTH {
            return Err(DeserializeError(format!(
                "tags nest {depth} deep, past the limit of {MAX_DEPTH}"
            )));
        }
        fastnbt::from_bytes(&document).map_err(|error| DeserializeError(error.to_string()))
    }
}

/// Rewrites, in `copy`, what the game accepts and fastnbt does not. Returns how deep the tags nest.
fn make_readable(cursor: &mut Cursor, kind: u8, copy: &mut [u8]) -> Result<u32, NbtError> {
    let repair_last = |len: usize, cursor: &Cursor, copy: &mut [u8]| {
        string::repair(&mut copy[cursor.offset() - len..cursor.offset()]);
    };
    let mut depth = 0;
    match kind {
        kind::STRING => repair_last(cursor.string()?.len(), cursor, copy),
        kind::COMPOUND => {
            while let Some((kind, name)) = cursor.entry()? {
                repair_last(name.len(), cursor, copy);
                depth = depth.max(1 + make_readable(cursor, kind, copy)?);
            }
        }
        kind::LIST => {
            let start = cursor.offset();
            let (element, len) = cursor.list_header()?;
            if len == 0 {
                // The type and the length, which the game lets be anything in an empty list.
                copy[start..cursor.offset()].fill(0);
            }
            for _ in 0..len {
                depth = depth.max(1 + make_readable(cursor, element, copy)?);
            }
        }
        _ => cursor.skip(kind, 0)?,
    }
    Ok(depth)
}
