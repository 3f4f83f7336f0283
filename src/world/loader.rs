//! The one model of the game's chunk loader: what 1.7.10 does with a stored chunk.
//!
//! The game goes through these steps, and the first that fails decides the outcome.
//!
//! | Step | If it fails |
//! |---|---|
//! | The header's entry, the length and the compression byte | Generated anew |
//! | The root's type and name, which come from the first bytes inflated | Generated anew |
//! | The rest of the NBT, inflated while it is read | A crash |
//! | `Level` and its `Sections` are there | Generated anew |
//! | Each section's `Y`, and each array is there, of its type and long enough | A crash |
//! | No array that is sent is too long | It loads, and its packets are garbled |
//!
//! A sound chunk costs only [`storage_fault`] and [`tag_fault`], which look at what reading it has
//! already found.

use super::parse::parse_despite_faults;
use super::{Dimension, Parsed};
use crate::chunk::Plane;
use crate::nbt::{Cursor, RejectedTag, kind};
use crate::region::{BadEntry, BadShape, ChunkError, Damage, HeaderEntry, Outcome};
use crate::region::{Record, RecordReader, Region};
use crate::support::compress::InflateError;

/// Why the game cannot load a chunk that reads well here.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Unloadable {
    #[error("it has no HeightMap")]
    NoHeightMap,
    #[error("section {0} has no {tag}", tag = .1.tag())]
    NoPlane(u8, Plane),
    #[error(transparent)]
    SkyLight(BadShape),
    #[error(transparent)]
    RejectedTag(RejectedTag),
    #[error("its compression is {0}")]
    Compression(&'static str),
    #[error("its entry claims sectors past the end of the file")]
    MissingSectors,
}

/// Why the game takes a record for a missing one, whatever it holds.
pub(crate) fn storage_fault(record: &Record) -> Option<Unloadable> {
    if !record.is_known_to_the_game() {
        Some(Unloadable::Compression(record.storage()))
    } else if record.claims_missing_sectors {
        Some(Unloadable::MissingSectors)
    } else {
        None
    }
}

/// Why the game would not load these tags, however they are stored. A crash comes first.
pub(crate) fn tag_fault(parsed: &Parsed, dimension: &Dimension) -> Option<Unloadable> {
    if let Some(tag) = &parsed.rejected_tag {
        return Some(Unloadable::RejectedTag(tag.clone()));
    }
    if parsed.chunk.heights.is_none() {
        return Some(Unloadable::NoHeightMap);
    }
    if parsed.incomplete.is_some() {
        for (y, section) in parsed.chunk.sections() {
            let Some(plane) = section.missing_plane() else { continue };
            if plane != Plane::SkyLight || dimension.sky().has_sky {
                return Some(Unloadable::NoPlane(y, plane));
            }
        }
    }
    match &parsed.sky_light_fault {
        Some(fault) if dimension.sky().has_sky => Some(Unloadable::SkyLight(fault.clone())),
        _ => None,
    }
}

/// The outcome for a record that could be inflated.
pub(crate) fn outcome_of_record(record: &Record, dimension: &Dimension) -> Outcome {
    if storage_fault(record).is_some() {
        return Outcome::GeneratedAnew;
    }
    outcome_of_document(record.nbt, dimension)
}

/// The outcome for a chunk whose NBT reader is given these bytes, which may be cut off.
pub(crate) fn outcome_of_document(nbt: &[u8], dimension: &Dimension) -> Outcome {
    match read_failure(nbt) {
        Some(ReadFailure::Caught) => return Outcome::GeneratedAnew,
        Some(ReadFailure::Uncaught) => return Outcome::Crashes,
        None => {}
    }
    let Ok((parsed, faults)) = parse_despite_faults(nbt) else { return Outcome::Crashes };
    let by_shape = match &faults.worst {
        None | Some(BadShape::TooManyArrays(_)) => Outcome::Loads,
        Some(BadShape::NoLevel | BadShape::NoSections) => return Outcome::GeneratedAnew,
        Some(fault) if fault.is_long_array() => Outcome::Garbles,
        Some(_) => return Outcome::Crashes,
    };
    match tag_fault(&parsed, dimension) {
        None => by_shape,
        Some(Unloadable::SkyLight(fault)) if fault.is_long_array() => Outcome::Garbles,
        Some(_) => Outcome::Crashes,
    }
}

/// Adds the outcome to the error of a slot that could not be read, by reading it again as the game
/// does. It stays unknown where the cause is one of our limits, or lies outside the file.
pub(super) fn with_outcome(
    mut error: ChunkError,
    records: &mut RecordReader,
    (region, entry): (&Region, HeaderEntry),
    dimension: &Dimension,
) -> ChunkError {
    error.outcome = match &error.damage {
        Damage::Entry(BadEntry::TooLarge(_)) => None,
        Damage::Entry(_) => Some(Outcome::GeneratedAnew),
        Damage::Inflate(InflateError::Invalid { .. } | InflateError::CutOff { .. })
        | Damage::Nbt(_)
        | Damage::Shape(_)
        | Damage::Unsupported(_) => {
            records.read_as_the_game(region, entry, |nbt| outcome_of_document(nbt, dimension)).ok()
        }
        _ => None,
    };
    error
}

/// How the game's NBT reader fails on a document: a chunk's, or any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadFailure {
    /// With an I/O error, which its callers catch and go on from.
    Caught,
    /// With any other error. An I/O error inside the root is turned into one, "Loading NBT data".
    Uncaught,
}

pub(crate) fn read_failure(nbt: &[u8]) -> Option<ReadFailure> {
    let mut cursor = Cursor::new(nbt);
    let Ok(Some((root_kind, _name))) = cursor.entry() else { return Some(ReadFailure::Caught) };
    if cursor.rejected_string.is_some() {
        return Some(ReadFailure::Caught);
    }
    if cursor.skip(root_kind, 0).is_err() || cursor.rejected_by_game().is_some() {
        return Some(ReadFailure::Uncaught);
    }
    if root_kind == kind::COMPOUND { None } else { Some(ReadFailure::Caught) }
}

#[cfg(test)]
mod tests {
    use super::{ReadFailure, read_failure};

    #[test]
    fn a_failure_is_caught_only_before_or_after_the_roots_content() {
        assert_eq!(read_failure(b"\x0a\0\0\0 and more"), None);
        for caught in [&b""[..], b"\0\0\0\0", b"\x0a\0", b"\x01\0\0\x07", b"\x0a\0\x01\xff\0"] {
            assert_eq!(read_failure(caught), Some(ReadFailure::Caught), "{caught:?}");
        }
        let long_array = b"\x0a\0\0\x0c\0\0\0\0\0\0\0";
        for uncaught in [&b"\x0a\0\0"[..], b"\x0a\0\0\x0d\0\0\0", long_array] {
            assert_eq!(read_failure(uncaught), Some(ReadFailure::Uncaught), "{uncaught:?}");
        }
    }
}
