//! One game connection of a capture: its two ends, and the bytes that its server sent.

use std::fmt::{self, Display, Formatter};
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::ops::Range;

use serde::Serialize;

use super::pcap;
use super::runs::{FrameRun, RunWriter};
use super::tcp::{Reassembly, Sequence};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Conversation {
    pub client: SocketAddr,
    pub server: SocketAddr,
    pub player: Option<String>,
    /// What the server sent.
    pub bytes: u64,
    #[serde(rename = "encrypted")]
    pub is_encrypted: bool,
    #[serde(skip)]
    pub(super) extent: Extent,
}

/// Where the server's bytes are.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    /// In the file.
    pub records: Range<u64>,
    /// As a [`Sequence`] over those records places them.
    pub offsets: Range<i64>,
    /// Whether the capture starts after the connection did.
    pub is_late: bool,
    /// Whether the capture kept only the start of some segment.
    pub is_cut: bool,
}

impl Display for Conversation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(player) = &self.player {
            write!(f, "{player} from ")?;
        }
        write!(f, "{} to {}", self.client, self.server)
    }
}

impl Conversation {
    /// Writes the server's bytes to `out`, and says which of them are whole frames.
    pub(super) fn extract(
        &self,
        capture: impl Read + Send,
        out: impl Write,
    ) -> io::Result<Vec<FrameRun>> {
        let Extent { records, offsets, is_late, .. } = &self.extent;
        let mut writer = RunWriter::new(out, *is_late);
        let mut write =
            |offset: i64, bytes: &[u8]| writer.push(offset.abs_diff(offsets.start), bytes);
        let (mut sequence, mut reassembly) =
            (Sequence::default(), Reassembly::starting_at(offsets.start));
        pcap::for_each_segment(capture, |record, segment| {
            if (segment.source, segment.target) == (self.server, self.client)
                && records.contains(&record)
                && let Some(offset) = sequence.place(segment)
            {
                reassembly.push(offset, segment.data, &mut write)?;
            }
            Ok(())
        })?;
        reassembly.finish(&mut write)?;
        writer.finish()
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        self.player.as_ref().is_some_and(|player| player.eq_ignore_ascii_case(name))
            || name.parse().is_ok_and(|end| [self.client, self.server].contains(&end))
    }
}
