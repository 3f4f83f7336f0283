//! One game connection of a capture: choosing it, and taking the server's bytes out.

use std::fmt::{self, Display, Formatter};
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::ops::Range;

use serde::Serialize;

use super::pcap;
use super::splice::{Run, Splicer};
use super::survey::Survey;
use super::tcp::{Reassembly, Sequence};
use crate::protocol::StreamErrorKind;
use crate::support::words::{excerpt, list};

/// An error lists this many.
const LISTED_CONNECTIONS: usize = 20;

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
    ) -> io::Result<Vec<Run>> {
        let Extent { records, offsets, is_late, .. } = &self.extent;
        let mut splicer = Splicer::new(out, *is_late);
        let mut splice =
            |offset: i64, bytes: &[u8]| splicer.push(offset.abs_diff(offsets.start), bytes);
        let (mut sequence, mut reassembly) =
            (Sequence::default(), Reassembly::starting_at(offsets.start));
        pcap::for_each_segment(capture, |record, segment| {
            if (segment.source, segment.target) == (self.server, self.client)
                && records.contains(&record)
                && let Some(offset) = sequence.place(segment)
            {
                reassembly.push(offset, segment.data, &mut splice)?;
            }
            Ok(())
        })?;
        reassembly.finish(&mut splice)?;
        splicer.finish()
    }

    fn is_called(&self, name: &str) -> bool {
        self.player.as_ref().is_some_and(|player| player.eq_ignore_ascii_case(name))
            || name.parse().is_ok_and(|end| [self.client, self.server].contains(&end))
    }
}

impl Survey {
    /// The index of the connection with this number, or else of the largest that can be read, among
    /// those with this name.
    pub(super) fn choose(&self, wanted: Option<&str>) -> Result<usize, String> {
        let all = &self.conversations;
        let numbered = wanted.and_then(|text| text.parse::<usize>().ok()?.checked_sub(1));
        let named =
            (0..all.len()).filter(|&index| wanted.is_none_or(|name| all[index].is_called(name)));
        let largest = named.rev().max_by_key(|&index| (!all[index].is_encrypted, all[index].bytes));
        let Some(index) = numbered.filter(|&index| index < all.len()).or(largest) else {
            return Err(self.why_none(wanted.unwrap_or_default()));
        };
        match &all[index] {
            chosen if chosen.is_encrypted => {
                Err(format!("{chosen}: {}", StreamErrorKind::Encrypted))
            }
            chosen if chosen.bytes == 0 => Err(format!(
                "{chosen}: the capture has nothing that the server sent; capture both directions"
            )),
            _ => Ok(index),
        }
    }

    fn why_none(&self, wanted: &str) -> String {
        if !self.conversations.is_empty() {
            let numbered = (1..).zip(&self.conversations).take(LISTED_CONNECTIONS);
            let shown = list(numbered.map(|(number, one)| format!("{number} ({one})")));
            let more = if self.conversations.len() > LISTED_CONNECTIONS { " and more" } else { "" };
            return format!("it has no connection {:?}; there are {shown}{more}", excerpt(wanted));
        }
        let cause = match (self.other_protocol, self.unread.link_type, self.unread.rest) {
            (Some(protocol), ..) => format!("its login is of protocol {protocol}, and not of 5"),
            (_, Some(link_type), _) => format!(
                "its link type, {}, is not Ethernet, loopback, Linux cooked or raw IP",
                link_type.0
            ),
            (_, _, Some((position, fault))) => format!("at byte {position}, {fault}"),
            _ if self.has_tcp => "none has a login or a server's packets. An online-mode connection is \
                                  encrypted, and cannot be recognised after its login; an offline-mode \
                                  one can"
                .into(),
            _ => "it has no TCP at all".into(),
        };
        format!("the capture has no Minecraft 1.7.10 connection: {cause}")
    }
}
