//! The first pass over a capture: which of its TCP connections are the game's.
//!
//! A sample of each direction is put in order and judged: by the packet that it opens with, or else
//! by whether it has a run of a server's frames. Ports say nothing.

use std::io::{self, Read};
use std::net::SocketAddr;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Conversation;
use super::conversation::Extent;
use super::link::Segment;
use super::pcap::{self, Unread};
use super::tcp::{Reassembly, Sequence};
use crate::protocol::{Opening, StreamErrorKind, ends_in_frames, frame_size};
use crate::support::words::{excerpt, list};

/// An error lists this many connections.
const LISTED_CONNECTIONS: usize = 20;

/// A direction is judged whenever it has this much.
const SAMPLE_BYTES: usize = 64 << 10;
/// How far frames are looked for after a late start: twice the largest.
const SEARCHED_BYTES: usize = 4 << 20;
/// Past either of these, every sample is judged as it is, and other traffic is forgotten.
const MAX_SAMPLED_BYTES: usize = 16 << 20;
const MAX_FLOWS: usize = 2 * MAX_CONNECTIONS;
const MAX_CONNECTIONS: usize = 10_000;
/// A SYN that comes late is at most this far before the data that overtook it.
const REORDERED_BYTES: i64 = 1 << 20;
/// 1.7.2 has the packets of 1.7.10.
const PROTOCOLS: [i32; 2] = [4, 5];

#[derive(Default)]
pub(super) struct Survey {
    /// In the order in which they begin.
    pub conversations: Vec<Conversation>,
    pub unread: Unread,
    /// The protocol number of a login from another version of the game, if there was one.
    pub other_protocol: Option<i32>,
    pub has_tcp: bool,
    /// By their two ends, the lower first.
    flows: FxHashMap<[SocketAddr; 2], Flow>,
    sampled_bytes: usize,
}

struct Flow {
    first_record: u64,
    /// What each end sent.
    sides: [Side; 2],
    is_closed: bool,
}

#[derive(Default)]
struct Side {
    sequence: Sequence,
    /// The offset of its first byte, if its SYN was captured.
    origin: Option<i64>,
    seen: Option<Range<i64>>,
    /// Repeated segments count each time.
    captured_bytes: u64,
    is_cut: bool,
    sample: Reassembly,
    judged_bytes: usize,
    opening: Option<Opening>,
    player: Option<String>,
    has_frames: bool,
}

impl Survey {
    pub fn of(source: impl Read + Send) -> io::Result<Self> {
        let mut survey = Self::default();
        survey.unread = pcap::for_each_segment(source, |at, segment| survey.add(at, segment))?;
        for (ends, flow) in std::mem::take(&mut survey.flows) {
            survey.close(ends, flow, u64::MAX)?;
        }
        survey.conversations.sort_by_key(|conversation| conversation.extent.records.start);
        Ok(survey)
    }

    /// The index of the connection with this number, or else of the largest that can be read among
    /// those with this name.
    pub fn choose(&self, wanted: Option<&str>) -> Result<usize, String> {
        let all = &self.conversations;
        let numbered = wanted.and_then(|text| text.parse::<usize>().ok()?.checked_sub(1));
        let named =
            (0..all.len()).filter(|&index| wanted.is_none_or(|name| all[index].is_called(name)));
        let largest = named.rev().max_by_key(|&index| (!all[index].is_encrypted, all[index].bytes));
        let Some(index) = numbered.filter(|&index| index < all.len()).or(largest) else {
            return Err(self.why_none(wanted.unwrap_or_default()));
        };
        let chosen = &all[index];
        if chosen.is_encrypted {
            return Err(format!("{chosen}: {}", StreamErrorKind::Encrypted));
        }
        if chosen.bytes == 0 {
            let cause = "the capture has nothing that the server sent; capture both directions";
            return Err(format!("{chosen}: {cause}"));
        }
        Ok(index)
    }

    fn why_none(&self, wanted: &str) -> String {
        if !self.conversations.is_empty() {
            let numbered = (1..).zip(&self.conversations).take(LISTED_CONNECTIONS);
            let shown = list(numbered.map(|(number, one)| format!("{number} ({one})")));
            let more = if self.conversations.len() > LISTED_CONNECTIONS { " and more" } else { "" };
            return format!("it has no connection {:?}; there are {shown}{more}", excerpt(wanted));
        }
        let cause = if let Some(protocol) = self.other_protocol {
            format!("its login is of protocol {protocol}, and not of 5")
        } else if let Some(link) = self.unread.link_type {
            format!("its link type, {}, is not Ethernet, loopback, Linux cooked or raw IP", link.0)
        } else if let Some((position, fault)) = self.unread.rest {
            format!("at byte {position}, {fault}")
        } else if self.has_tcp {
            "none has a login or a server's packets. An online-mode connection is encrypted, and \
             cannot be recognised after its login; an offline-mode one can"
                .into()
        } else {
            "it has no TCP at all".into()
        };
        format!("the capture has no Minecraft 1.7.10 connection: {cause}")
    }

    fn add(&mut self, record: u64, segment: &Segment) -> io::Result<()> {
        self.has_tcp = true;
        let Segment { source, target, .. } = *segment;
        let (ends, sender) =
            if source <= target { ([source, target], 0) } else { ([target, source], 1) };
        // A client may use a port again.
        if segment.is_syn
            && self.flows.get(&ends).is_some_and(|flow| !flow.owns_syn(sender, segment))
            && let Some(flow) = self.flows.remove(&ends)
        {
            self.close(ends, flow, record)?;
        }
        let flow = self.flows.entry(ends).or_insert_with(|| Flow {
            first_record: record,
            sides: Default::default(),
            is_closed: false,
        });
        flow.is_closed |= segment.is_fin || segment.is_reset;
        self.sampled_bytes -= flow.sampled_bytes();
        flow.sides[sender].add(segment);
        self.sampled_bytes += flow.sampled_bytes();
        if self.sampled_bytes > MAX_SAMPLED_BYTES || self.flows.len() > MAX_FLOWS {
            self.make_room()?;
        }
        Ok(())
    }

    fn make_room(&mut self) -> io::Result<()> {
        for flow in self.flows.values_mut() {
            flow.judge();
        }
        self.sampled_bytes = 0;
        if self.flows.len() > MAX_FLOWS {
            self.flows.retain(|_, flow| flow.server().is_some());
            check_connections(self.flows.len())?;
        }
        Ok(())
    }

    /// `end` is where the records of the next connection between these ends start.
    fn close(&mut self, ends: [SocketAddr; 2], mut flow: Flow, end: u64) -> io::Result<()> {
        self.sampled_bytes -= flow.sampled_bytes();
        flow.judge();
        for side in &flow.sides {
            if let Some(Opening::Handshake { protocol, is_ping: false }) = side.opening
                && !PROTOCOLS.contains(&protocol)
            {
                self.other_protocol = self.other_protocol.max(Some(protocol));
            }
        }
        let Some(index) = flow.server() else { return Ok(()) };
        let (server, client) = (&flow.sides[index], &flow.sides[1 - index]);
        let seen = server.seen.clone().unwrap_or_default();
        let start = server.origin.unwrap_or(seen.start);
        self.conversations.push(Conversation {
            client: ends[1 - index],
            server: ends[index],
            player: server.player.clone().or_else(|| client.player.clone()),
            bytes: server.bytes(),
            is_encrypted: server.opening == Some(Opening::Encryption),
            extent: Extent {
                records: flow.first_record..end,
                offsets: start..seen.end.max(start),
                is_late: server.origin.is_none() && server.opening.is_none(),
                is_cut: server.is_cut,
            },
        });
        check_connections(self.conversations.len())
    }
}

fn check_connections(count: usize) -> io::Result<()> {
    if count > MAX_CONNECTIONS {
        return Err(io::Error::other(
            "it has more than the limit of 10,000 game connections; filter it by the client's \
             address",
        ));
    }
    Ok(())
}

impl Flow {
    /// Whether a SYN belongs to this connection, and not to a new one.
    fn owns_syn(&self, sender: usize, syn: &Segment) -> bool {
        let side = &self.sides[sender];
        let offset = side.sequence.offset_of(syn.sequence);
        if self.is_closed {
            return false;
        }
        match (side.origin, &side.seen) {
            (Some(origin), _) => origin == offset,
            (None, Some(seen)) => (0..=REORDERED_BYTES).contains(&(seen.start - offset)),
            (None, None) => true,
        }
    }

    fn sampled_bytes(&self) -> usize {
        self.sides.iter().map(|side| side.sample.held_bytes()).sum()
    }

    fn judge(&mut self) {
        for side in &mut self.sides {
            side.judge();
        }
    }

    /// Which side is a server of the game that someone logs in to or plays on.
    fn server(&self) -> Option<usize> {
        for (index, side) in self.sides.iter().enumerate() {
            if let Some(Opening::Handshake { protocol, is_ping }) = side.opening {
                return (!is_ping && PROTOCOLS.contains(&protocol)).then_some(1 - index);
            }
        }
        // The answer to a ping looks like a refusal, so that proves nothing.
        let is_server = |&index: &usize| {
            let side = &self.sides[index];
            side.has_frames
                || matches!(side.opening, Some(Opening::Success(_) | Opening::Encryption))
        };
        (0..2).filter(is_server).max_by_key(|&index| self.sides[index].bytes())
    }
}

impl Side {
    fn add(&mut self, segment: &Segment) {
        let Some(offset) = self.sequence.place(segment) else { return };
        if segment.is_syn {
            self.origin = Some(offset);
        }
        let end = offset + segment.data.len() as i64;
        let seen = self.seen.get_or_insert(offset..end);
        *seen = seen.start.min(offset)..seen.end.max(end);
        self.captured_bytes += segment.data.len() as u64;
        self.is_cut |= segment.is_cut;
        if self.is_undecided() {
            self.sample.hold(offset, segment.data);
            if self.sample.held_bytes() >= SAMPLE_BYTES {
                self.judge();
            }
        }
    }

    /// How much it sent. Repeated segments inflate the captured bytes, and holes the range seen.
    fn bytes(&self) -> u64 {
        self.captured_bytes.min(self.seen.as_ref().map_or(0, |seen| seen.end.abs_diff(seen.start)))
    }

    fn is_undecided(&self) -> bool {
        let most_bytes = if self.origin.is_some() { 4 * SAMPLE_BYTES } else { SEARCHED_BYTES };
        self.opening.is_none() && !self.has_frames && self.judged_bytes < most_bytes
    }

    fn judge(&mut self) {
        for run in std::mem::take(&mut self.sample).into_runs() {
            if self.judged_bytes == 0 {
                self.read_opening(&run);
            }
            self.judged_bytes += run.len();
            if self.opening.is_none() && !self.has_frames {
                self.has_frames = ends_in_frames(&run);
            }
        }
    }

    fn read_opening(&mut self, bytes: &[u8]) {
        let Some((first, rest)) = split_opening(bytes) else { return };
        self.player = match (&first, split_opening(rest)) {
            // On its own it could be a keep-alive.
            (Opening::Start(_), _) => return,
            (Opening::Success(name), _) => Some(name.clone()),
            (Opening::Handshake { .. }, Some((Opening::Start(name), _))) => Some(name),
            _ => None,
        };
        self.opening = Some(first);
    }
}

fn split_opening(bytes: &[u8]) -> Option<(Opening, &[u8])> {
    let (frame, rest) = bytes.split_at_checked(frame_size(bytes).ok()??.total())?;
    Some((Opening::of_frame(frame)?, rest))
}
