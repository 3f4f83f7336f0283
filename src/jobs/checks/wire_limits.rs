//! The two limits on NBT in a packet.

use crate::finding::{Code, Effect, Finding};
use crate::nbt::Compound;
use crate::support::compress::gzipped_size;
use crate::support::words::Grouped;
use crate::world::LevelDat;

/// Its length is a signed 16-bit number.
const MAX_GZIPPED_BYTES: usize = 32_767;
/// As Forge counts: see [`Compound::bytes_counted_by_forge`].
const MAX_COUNTED_BYTES: usize = 2 << 20;
/// gzip adds less than this to data of about that size.
const GZIP_OVERHEAD_BYTES: usize = 64;

/// Whether a document of this size, or anything in it, could pass a limit.
pub(super) fn may_pass(document_bytes: usize) -> bool {
    document_bytes + GZIP_OVERHEAD_BYTES > MAX_GZIPPED_BYTES
}

/// The size that passes a limit, in words, if this compound does.
pub(super) fn excess(nbt: Compound) -> Option<String> {
    if !may_pass(nbt.document_bytes()) {
        return None;
    }
    let counted_bytes = nbt.bytes_counted_by_forge();
    if counted_bytes > MAX_COUNTED_BYTES {
        return Some(format!("{} bytes as Forge counts them", Grouped(counted_bytes)));
    }
    let gzipped_bytes = gzipped_size(nbt.document_parts());
    if gzipped_bytes > MAX_GZIPPED_BYTES {
        return Some(format!("{} bytes gzipped", Grouped(gzipped_bytes)));
    }
    None
}

pub(crate) fn is_too_large_to_send(nbt: Compound) -> bool {
    excess(nbt).is_some()
}

/// `subject` passes a limit, which has this `result` unless the server lifts the limits.
pub(super) fn finding(code: Code, level: &LevelDat, subject: &str, result: &str) -> Finding {
    let passes = format!(
        "{subject} is too large for a packet: over 32,767 bytes gzipped, or 2 MiB inflated."
    );
    if level.features.lifts_packet_limits {
        let lifted = "This server's Hodgepodge lifts both limits, for players who have it too.";
        Finding::new(code, format!("{passes} {lifted}")).harmless()
    } else {
        Finding::new(code, format!("{passes} {result}")).with_effect(Effect::Kick)
    }
}
