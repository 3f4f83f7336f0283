//! The chunk handlers of the built-in profiles, and those that registry files declare.

mod built_in;
mod placeholder;
mod planes;
mod tag;

pub(crate) use built_in::BuiltInHandler;
pub(crate) use placeholder::OpaqueBlockHandler;
pub(super) use placeholder::PlaceholderHandler;
pub(super) use planes::Presence;
pub(super) use tag::TagHandler;
pub(crate) use tag::WrongLength;

use super::{DecodeError, Reader};
use crate::chunk::SectionMask;

/// Reads a u16 that says which of the `sent` sections have a handler's array.
fn read_mask(
    input: &mut Reader,
    label: &str,
    sent: SectionMask,
) -> Result<SectionMask, DecodeError> {
    let mask = input.number(label, |bytes| SectionMask(u16::from_be_bytes(bytes)))?;
    check_mask(input, label, mask, sent).map(|()| mask)
}

fn check_mask(
    input: &Reader,
    label: &str,
    mask: SectionMask,
    sent: SectionMask,
) -> Result<(), DecodeError> {
    if mask.0 & !sent.0 != 0 {
        let cause = format!("the {label} {mask} names a section that is not sent");
        return Err(input.invalid(cause));
    }
    Ok(())
}
