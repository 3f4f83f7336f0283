//! Sources of packets: streams, captures, hex text and bare payloads.
//!
//! Each becomes a [`Stream`], the server's bytes in a file that can be read from any frame on. A
//! capture is read twice: a survey finds its connections, and then one of them is reassembled.

mod conversation;
mod fit;
mod hex;
mod link;
mod pcap;
mod runs;
mod stream;
mod survey;
mod tcp;

pub(crate) use conversation::Conversation;
pub(crate) use fit::WrongSettings;
pub(crate) use pcap::{MAGIC_BYTES, is_capture};
pub use stream::{Stream, StreamOptions};
