//! How the fields of the four packets differ between profiles. `docs/wire-format.md` has the
//! layouts.

/// The game's frame length is a VarInt of at most three bytes.
pub(crate) const MAX_FRAME_BYTES: usize = (1 << 21) - 1;
/// Far more than five chunks of any profile, and little enough for every thread to hold.
pub(crate) const MAX_PAYLOAD_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Envelope {
    pub after_mask: AfterMask,
    /// Whether S26 gives each payload's length.
    pub bulk_lengths: bool,
    /// Whether S23 has one i64, `x << 38 | y << 26 | z`, in place of i32 x, u8 y, i32 z.
    pub packed_position: bool,
    pub block_count: BlockCount,
    /// Whether a block's values are counted, and each has its handler's name before it.
    pub named_blocks: bool,
}

/// What follows the section mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AfterMask {
    /// A u16 of the sections that have an `Add` array.
    AddMask,
    /// A u16 that is always 0.
    Zero,
    /// In S21 an i32 inflated length; in S26 nothing.
    InflatedLength,
}

/// How S22 says how many blocks it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockCount {
    /// A u16 count, then an i32 length of all the records.
    ShortAndLength,
    Int,
    VarInt,
}
