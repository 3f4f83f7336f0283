//! A tile entity's description: the body of S35.
//!
//! That is i32 x, i16 y, i32 z, a u8 kind, and gzipped NBT behind an i16 length. The server does
//! not check that length, so it wraps, and the client fails on the bytes that are left over.

use crate::chunk::BlockPos;
use crate::nbt::Compound;
use crate::payload::{DecodeError, MAX_PAYLOAD_BYTES, Reader};
use crate::support::compress::{self, InflateError, Inflater, Wrapper};
use crate::support::words::{Grouped, count, excerpt};

/// From 2.4.6, Hodgepodge puts an i32 length after this one.
const LENGTH_ESCAPE: i16 = i16::MAX;
/// The most NBT that a client reads, without and with Hodgepodge.
const MAX_NBT_BYTES: usize = 2 << 20;
const MAX_EXTENDED_NBT_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub(crate) struct TileDescription {
    pub pos: BlockPos,
    /// Its share of the stream: its frame, or its entry in a batch.
    pub wire_bytes: usize,
    /// Whether its length has Hodgepodge's escape.
    pub is_escaped: bool,
    /// What is known of its NBT, or why no client can read that.
    nbt: Result<Nbt, String>,
    /// Its NBT as it was sent. It is kept only when the packet is being explained.
    pub gzipped: Vec<u8>,
}

#[derive(Debug, Default)]
struct Nbt {
    /// Its size as Forge counts it against the limit.
    counted_bytes: usize,
    id: Option<String>,
}

impl TileDescription {
    /// Reads all that is left of `input`. Its share of the stream began at `start`.
    pub(super) fn read(
        input: &mut Reader,
        start: usize,
        inflater: &mut Inflater,
    ) -> Result<Self, DecodeError> {
        let (x, y) = (input.i32("x")?, input.number("y", i16::from_be_bytes)?);
        let pos = BlockPos::new(x, y.into(), input.i32("z")?);
        input.u8("kind")?;
        let short = input.number("NBT length", i16::from_be_bytes)?;
        // Without Hodgepodge it is a plain length, and gzip's own mark comes next.
        let is_escaped = short == LENGTH_ESCAPE && input.ahead().u16("")? != 0x1f8b;
        let length = if is_escaped { input.i32("Hodgepodge's length")? } else { short.into() };
        let sent = input.rest("gzipped NBT");
        let nbt = read_nbt(length, sent, inflater);
        let gzipped = if input.is_labelling() { sent.to_vec() } else { Vec::new() };
        Ok(Self { pos, wire_bytes: input.offset() - start, is_escaped, nbt, gzipped })
    }

    /// The `id` in its NBT. Descriptions need not have one.
    pub fn id(&self) -> Option<&str> {
        self.nbt.as_ref().ok()?.id.as_deref()
    }

    /// Why a client would fail on it.
    pub(super) fn fault(&self, has_extended_limit: bool) -> Option<String> {
        match &self.nbt {
            Err(cause) => Some(cause.clone()),
            Ok(nbt) if nbt.counted_bytes > MAX_NBT_BYTES && !has_extended_limit => Some(format!(
                "its NBT counts as {} bytes, with 4 added for each tag, which is past the client's \
                 limit of 2 MiB",
                Grouped(nbt.counted_bytes)
            )),
            Ok(_) => None,
        }
    }
}

/// A negative length stands for no NBT.
fn read_nbt(length: i32, gzipped: &[u8], inflater: &mut Inflater) -> Result<Nbt, String> {
    let found = gzipped.len();
    if usize::try_from(length).unwrap_or(0) != found {
        return Err(if found > i16::MAX as usize && i32::from(found as i16) == length {
            format!(
                "its {} bytes of gzipped NBT are past the limit of 32,767, so their length wraps",
                Grouped(found)
            )
        } else {
            format!("its NBT has a length of {length}, with {} left", count(found, "byte"))
        });
    }
    if length < 0 {
        return Ok(Nbt::default());
    }
    let unreadable = |error: InflateError| format!("its NBT cannot be inflated: {error}");
    match inflater.inflate(Wrapper::Gzip, gzipped, MAX_PAYLOAD_BYTES, || ()) {
        Ok(document) => {
            let root = Compound::parse(&document);
            let root = root.map_err(|error| format!("its NBT is damaged: {error}"))?;
            let id = root.string("id").map(|id| excerpt(&id));
            Ok(Nbt { counted_bytes: root.bytes_counted_by_forge(), id })
        }
        // It is too large for every thread to hold, so it is only measured. Its bytes alone
        // are past 2 MiB.
        Err(InflateError::TooLarge { .. }) => {
            let measured = compress::measure(Wrapper::Gzip, gzipped, MAX_EXTENDED_NBT_BYTES);
            Ok(Nbt { counted_bytes: measured.map_err(unreadable)?.inflated_bytes, id: None })
        }
        Err(error) => Err(unreadable(error)),
    }
}
