//! The chunk handlers of the built-in profiles, and those that registry files declare.

mod add;
mod biome;
mod levels;
mod opaque;
mod plane;
mod tag;

pub(super) use add::{AddHandler, AddMask};
pub(super) use biome::BiomeHandler;
pub(super) use levels::LevelHandler;
pub(crate) use opaque::{OpaqueBlockHandler, OpaqueHandler};
pub(super) use plane::PlaneHandler;
pub(super) use tag::TagHandler;

use super::{DecodeError, Outgoing, Reader};
use crate::chunk::{Chunk, Plane, Section};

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

/// Whether `plane` arrived as it was in every sent section.
fn plane_arrived(sent: &Outgoing, received: &Chunk, plane: Plane) -> bool {
    sent.sections().all(|(y, ours)| {
        received.section(y).is_some_and(|theirs| {
            !(ours.has(plane) || theirs.has(plane))
                || ours.plane_or_zeros(plane) == theirs.plane_or_zeros(plane)
        })
    })
}
