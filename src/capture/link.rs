//! Finding the TCP segment in a captured frame.

use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};

/// What comes before the IP header.
#[derive(Clone, Copy)]
pub(super) enum Link {
    /// With any VLAN tags.
    Ethernet,
    /// This many bytes that say nothing which the IP header does not.
    Ip(usize),
    /// Linux's "cooked" headers, which have the protocol at different places.
    Cooked { protocol_at: usize, header_bytes: usize },
}

pub(super) struct Segment<'a> {
    pub source: SocketAddr,
    pub target: SocketAddr,
    /// The sequence number of its first byte of data. A SYN takes the number before that.
    pub sequence: u32,
    pub is_syn: bool,
    pub is_fin: bool,
    pub is_reset: bool,
    pub data: &'a [u8],
    /// Whether the capture kept only its start.
    pub is_cut: bool,
}

impl Link {
    /// By the numbers of tcpdump.org's list.
    pub fn of_type(number: i32) -> Option<Self> {
        match number {
            1 => Some(Self::Ethernet),
            // BSD's loopback, which Windows and macOS use too.
            0 | 108 => Some(Self::Ip(4)),
            12 | 14 | 101 | 228 | 229 => Some(Self::Ip(0)),
            113 => Some(Self::Cooked { protocol_at: 14, header_bytes: 16 }),
            276 => Some(Self::Cooked { protocol_at: 0, header_bytes: 20 }),
            _ => None,
        }
    }

    /// `None` for all other traffic, and for the fragments of an IP packet.
    pub fn segment(self, frame: &[u8]) -> Option<Segment<'_>> {
        let packet = match self {
            Self::Ethernet => LaxSlicedPacket::from_ethernet(frame).ok()?,
            Self::Ip(header_bytes) => LaxSlicedPacket::from_ip(frame.get(header_bytes..)?).ok()?,
            Self::Cooked { protocol_at, header_bytes } => {
                let (header, rest) = frame.split_at_checked(header_bytes)?;
                let protocol = u16::from_be_bytes(*header[protocol_at..].first_chunk()?);
                LaxSlicedPacket::from_ether_type(EtherType(protocol), rest)
            }
        };
        let (Some(net), Some(TransportSlice::Tcp(tcp))) = (&packet.net, &packet.transport) else {
            return None;
        };
        let (source, target): (IpAddr, IpAddr) = match net {
            LaxNetSlice::Ipv4(ip) => {
                (ip.header().source().into(), ip.header().destination().into())
            }
            LaxNetSlice::Ipv6(ip) => {
                (ip.header().source().into(), ip.header().destination().into())
            }
            LaxNetSlice::Arp(_) => return None,
        };
        Some(Segment {
            source: SocketAddr::new(source, tcp.source_port()),
            target: SocketAddr::new(target, tcp.destination_port()),
            sequence: tcp.sequence_number().wrapping_add(tcp.syn().into()),
            is_syn: tcp.syn(),
            is_fin: tcp.fin(),
            is_reset: tcp.rst(),
            data: tcp.payload(),
            is_cut: net.ip_payload_ref()?.incomplete,
        })
    }
}
