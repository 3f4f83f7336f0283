//! The chunk handlers of the built-in profiles, and those that registry files declare.

mod add;
mod biome;
mod levels;
mod opaque;
mod placeholder;
mod plane;
mod tag;
mod with_budget;

pub(super) use add::{AddHandler, AddMask};
pub(super) use biome::BiomeHandler;
pub(super) use levels::LevelHandler;
pub(crate) use opaque::{OpaqueBlockHandler, OpaqueHandler};
pub(super) use placeholder::PlaceholderHandler;
pub(super) use plane::PlaneHandler;
pub(super) use tag::TagHandler;
pub(super) use with_budget::WithBudget;

use super::{DecodeError, Outgoing, Reader};
use crate::chunk::{Chunk, Plane, Section, SectionMask};

/// Reads one plane of section `y`, borrowing its bytes.
#[inline]
fn read_plane<'a>(
    input: &mut Reader<'a>,
    y: u8,
    section: &mut Section<'a>,
    plane: Plane,
) -> Result<(), DecodeError> {
    let bytes = input.bytes(plane.size_bytes(), format_args!("section {y} {}", plane.tag()))?;
    section.set_plane(plane, bytes).map_err(|error| input.invalid(error))
}

/// Reads a u16 that says which of the `sent` sections have a handler's array.
fn read_mask(
    input: &mut Reader,
    label: &str,
    sent: SectionMask,
) -> Result<SectionMask, DecodeError> {
    let mask = input.number(label, |bytes| SectionMask(u16::from_be_bytes(bytes)))?;
    check_mask(input, label, mask, sent)
}

fn check_mask(
    input: &Reader,
    label: &str,
    mask: SectionMask,
    sent: SectionMask,
) -> Result<SectionMask, DecodeError> {
    if mask.0 & !sent.0 != 0 {
        return Err(
            input.invalid(format_args!("the {label} {mask} names a section that is not sent"))
        );
    }
    Ok(mask)
}

/// Whether `plane` arrived as it was in every sent section.
fn plane_arrived(sent: &Outgoing, received: &Chunk, plane: Plane) -> bool {
    sent.sections().all(|(y, ours)| {
        received.section(y).is_some_and(|theirs| {
            !(ours.has(plane) || theirs.has(plane))
                || ours.plane_or_zeros(plane) == theirs.plane_or_zeros(plane)
        })
    })
}
