//! The two limits on NBT in a packet.

use crate::finding::{Code, Effect, Finding};
use crate::support::compress::gzipped_size;
use crate::support::words::Grouped;
use crate::world::LevelDat;

/// Its length is a signed 16-bit number.
const MAX_GZIPPED_BYTES: usize = 32_767;
const MAX_INFLATED_BYTES: usize = 2 << 20;
/// gzip adds less than this to data of about that size.
const GZIP_OVERHEAD_BYTES: usize = 64;

/// Whether a document of this size, or anything in it, could pass a limit.
pub(super) fn may_pass(document_bytes: usize) -> bool {
    document_bytes + GZIP_OVERHEAD_BYTES > MAX_GZIPPED_BYTES
}

/// The size that passes a limit, in words, if the document in these two parts does.
pub(super) fn excess(document: [&[u8]; 2]) -> Option<String> {
    let inflated_bytes = document[0].len() + document[1].len();
    if inflated_bytes > MAX_INFLATED_BYTES {
        return Some(format!("{} bytes inflated", Grouped(inflated_bytes)));
    }
    if !may_pass(inflated_bytes) {
        return None;
    }
    let gzipped_bytes = gzipped_size(document);
    (gzipped_bytes > MAX_GZIPPED_BYTES).then(|| format!("{} bytes gzipped", Grouped(gzipped_bytes)))
}

/// `subject` passes a limit, which has this `result` unless the server lifts them.
pub(super) fn finding(code: Code, level: &LevelDat, subject: &str, result: &str) -> Finding {
    let passes =
        format!("{subject} passes a limit of the wire: 32,767 bytes gzipped, or 2 MiB inflated.");
    if level.features.lifts_packet_limits {
        let lifted = "This server's Hodgepodge lifts both, for players who have it too.";
        Finding::new(code, format!("{passes} {lifted}")).harmless()
    } else {
        Finding::new(code, format!("{passes} {result}")).with_effect(Effect::Kick)
    }
}
