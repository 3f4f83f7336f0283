//! Sources of packets: streams, captures, text and bare payloads; and slice folders.
//!
//! Each source of packets becomes a [`Stream`], the server's bytes in a file that can be read from
//! any frame on. A capture is read twice: a survey finds its connections, and then one of them is
//! reassembled.

mod conversation;
mod decimal;
mod fit;
mod link;
mod pcap;
mod runs;
mod slice_folder;
mod stream;
mod survey;
mod tcp;
mod text_format;

pub(crate) use conversation::Conversation;
#[cfg(feature = "cli")]
pub(crate) use fit::WrongSettings;
pub(crate) use pcap::{MAGIC_BYTES, is_capture};
pub(crate) use slice_folder::{ChunkFiles, SliceFolder, WHOLE_PAYLOAD};
pub use stream::{Stream, StreamOptions};
