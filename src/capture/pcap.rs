//! The records of a pcap or pcapng file.

use std::io::{self, Read};

use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError, create_reader};

use super::link::{Link, Segment};

/// This much of a file's start tells whether it is a capture.
pub(crate) const MAGIC_BYTES: usize = 4;
/// pcapng; then pcap with microseconds and with nanoseconds.
const MAGICS: [u32; 3] = [0x0a0d_0d0a, 0xa1b2_c3d4, 0xa1b2_3c4d];
/// Four times the most that tcpdump and Wireshark keep of a frame.
const MAX_RECORD_BYTES: usize = 1 << 20;
const MAX_INTERFACES: usize = 1 << 16;

/// How the files of other capture programs start.
const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (b"\x34\xcd\xb2\xa1", "modified pcap"),
    (b"\xa1\xb2\xcd\x34", "modified pcap"),
    (b"GMBU", "Microsoft Network Monitor"),
    (b"RTSS", "Microsoft Network Monitor"),
    (b"snoop\0\0\0", "snoop"),
    (b"XCP\0", "NetXRay"),
    (b"TRSNIFF data", "Sniffer"),
    (b"\x7fver", "OmniPeek"),
];

/// The name of the format, if `head` starts a capture that is neither pcap nor pcapng.
pub(super) fn other_format(head: &[u8]) -> Option<&'static str> {
    OTHER_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)).map(|&(_, name)| name)
}

pub(crate) fn is_capture(head: &[u8]) -> bool {
    head.first_chunk::<MAGIC_BYTES>().is_some_and(|&magic| {
        MAGICS.contains(&u32::from_le_bytes(magic)) || MAGICS.contains(&u32::from_be_bytes(magic))
    })
}

/// What of a capture could not be read.
#[derive(Default)]
pub(super) struct Unread {
    /// Where the file stops making sense, and how.
    pub rest: Option<(u64, Fault)>,
    /// The link type of some records, if it is none that is known here.
    pub link_type: Option<Linktype>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("the file is cut off inside a record")]
    CutOff,
    #[error("a record is damaged")]
    Damaged,
    #[error("a record is damaged, or past the limit of 1 MiB")]
    TooLarge,
    #[error("there are more interfaces than the limit of 65,536")]
    TooManyInterfaces,
}

/// Calls `each` with every TCP segment, and where in the file its record starts.
pub(super) fn for_each_segment(
    source: impl Read + Send,
    mut each: impl FnMut(u64, &Segment) -> io::Result<()>,
) -> io::Result<Unread> {
    let mut reader = create_reader(MAX_RECORD_BYTES, source)
        .map_err(|_| io::Error::other("the capture's header is damaged or cut off"))?;
    let (mut interfaces, mut unread, mut position) = (Vec::new(), Unread::default(), 0);
    let fault = loop {
        let (len, block) = match reader.next() {
            Ok(parsed) => parsed,
            Err(PcapError::Eof) => return Ok(unread),
            Err(PcapError::Incomplete(_)) => {
                if reader.data().len() >= MAX_RECORD_BYTES {
                    break Fault::TooLarge;
                }
                reader.refill().map_err(|_| io::Error::other("the capture cannot be read"))?;
                continue;
            }
            Err(PcapError::UnexpectedEof) => break Fault::CutOff,
            Err(PcapError::BufferTooSmall) => break Fault::TooLarge,
            Err(_) => break Fault::Damaged,
        };
        if let Some((interface, frame)) = frame_of(&block, &mut interfaces) {
            let Some(&link_type) = interfaces.get(interface) else { break Fault::Damaged };
            match Link::of_type(link_type.0).map(|link| link.segment(frame)) {
                Some(Some(segment)) => each(position, &segment)?,
                Some(None) => {}
                None => unread.link_type = Some(link_type),
            }
        }
        if interfaces.len() > MAX_INTERFACES {
            break Fault::TooManyInterfaces;
        }
        reader.consume_noshift(len);
        position += len as u64;
    };
    Ok(Unread { rest: Some((position, fault)), ..unread })
}

/// The frame in `block` and the index of its interface. Other blocks describe the interfaces.
fn frame_of<'b>(
    block: &'b PcapBlockOwned,
    interfaces: &mut Vec<Linktype>,
) -> Option<(usize, &'b [u8])> {
    match block {
        PcapBlockOwned::Legacy(record) => return Some((0, record.data)),
        PcapBlockOwned::NG(Block::SimplePacket(record)) => return Some((0, record.packet_data())),
        PcapBlockOwned::NG(Block::EnhancedPacket(record)) => {
            return Some((record.if_id as usize, record.packet_data()));
        }
        // The upper half tells of checksums at the ends of frames.
        PcapBlockOwned::LegacyHeader(header) => {
            interfaces.push(Linktype(header.network.0 & 0xffff))
        }
        PcapBlockOwned::NG(Block::InterfaceDescription(about)) => interfaces.push(about.linktype),
        PcapBlockOwned::NG(Block::SectionHeader(_)) => interfaces.clear(),
        PcapBlockOwned::NG(_) => {}
    }
    None
}
