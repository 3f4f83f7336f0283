//! What a server sent, whatever form it came in.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;
use positioned_io::Cursor;

use super::pcap::{self, Fault};
use super::runs::FrameRun;
use super::survey::Survey;
use super::text_format::TextFormat;
use super::{Conversation, MAGIC_BYTES, is_capture};
use crate::finding::{Code, Finding, Place};
use crate::payload::MAX_PAYLOAD_BYTES;
use crate::protocol::{
    MAX_LENGTH_BYTES, RawPacket, RawPackets, Stage, StreamError, StreamErrorKind, frame_size,
};
use crate::store::sniff;
use crate::support::FileError;
use crate::support::words::count;

/// A payload may start with 64 KiB of block ids that all happen to be digits.
const HEAD_BYTES: u64 = 128 << 10;
const BUFFER_BYTES: usize = 128 << 10;

/// How to read a [`Stream`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StreamOptions {
    /// Which connection of a capture: its number from 1, the player's name, or the address and port
    /// of an end. By default the largest that is not encrypted.
    pub connection: Option<String>,
    /// Whether S21 packets have sky light. By default their lengths tell.
    pub has_sky: Option<bool>,
    /// Set if the bytes have no framing: they are one packet's body, or one payload.
    pub(crate) unframed: Option<Stage>,
}

/// What a server sent to one client: a file of framed packets, those as hex or decimal text, or a
/// connection in a pcap or pcapng capture. The content tells which.
///
/// What is not a plain file of packets is put in an unnamed temporary file, and not in memory.
#[derive(Debug)]
pub struct Stream {
    name: PathBuf,
    pub(crate) has_sky: Option<bool>,
    file: File,
    runs: Vec<FrameRun>,
    pub(crate) unframed: Option<Stage>,
    pub(crate) capture: Option<Capture>,
    /// How its text stops in the middle, if it was text and does.
    text_cut: Option<&'static str>,
}

/// What is known of the capture that a stream is from.
#[derive(Debug)]
pub(crate) struct Capture {
    pub conversations: Vec<Conversation>,
    /// The index of the connection that the stream is from.
    pub chosen: usize,
    unread: Option<(u64, Fault)>,
}

type Frames<'a> = Box<dyn Iterator<Item = Result<RawPacket, StreamError>> + Send + 'a>;

impl Stream {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>, options: &StreamOptions) -> Result<Self, FileError> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| FileError::new(path, None, error))?;
        if path.is_file() {
            Self::new(path, file, options)
        } else {
            Self::from_reader(path, file, options)
        }
    }

    /// Reads `source` to its end. `name` is only for messages.
    pub fn from_reader(
        name: impl AsRef<Path>,
        mut source: impl Read,
        options: &StreamOptions,
    ) -> Result<Self, FileError> {
        let name = name.as_ref();
        let mut copy = temporary_file(name)?;
        io::copy(&mut source, &mut copy).map_err(|error| {
            FileError::new(name, None, format_args!("cannot copy it to a temporary file: {error}"))
        })?;
        Self::new(name, copy, options)
    }

    fn new(name: &Path, mut file: File, options: &StreamOptions) -> Result<Self, FileError> {
        let failed = |error: io::Error| FileError::new(name, None, error);
        let mut text_cut = None;
        if let Some(format) = TextFormat::of(&head(&file, HEAD_BYTES).map_err(failed)?) {
            let decoded = temporary_file(name)?;
            text_cut = format.decode(name, Cursor::new(&file), BufWriter::new(&decoded))?;
            file = decoded;
        }
        let head = head(&file, HEAD_BYTES).map_err(failed)?;
        // A bare payload starts with block ids, which can be anything.
        if !matches!(options.unframed, Some(Stage::Payload(_))) || head.starts_with(b"PK\x03\x04") {
            check_format(&head).map_err(|cause| FileError::new(name, None, cause))?;
        }
        let bytes = file.metadata().map_err(failed)?.len();
        let mut stream = Self {
            name: name.to_owned(),
            has_sky: options.has_sky,
            file,
            runs: vec![FrameRun { offset: 0, position: 0, bytes }],
            unframed: options.unframed,
            capture: None,
            text_cut,
        };
        if options.unframed.is_some() {
            if bytes > MAX_PAYLOAD_BYTES as u64 {
                return Err(stream.error("it is past the limit of 16 MiB for one payload or body"));
            }
        } else if is_capture(&head) {
            stream.reassemble(options.connection.as_deref())?;
        }
        Ok(stream)
    }

    /// Replaces a capture with the server's side of one of its connections.
    fn reassemble(&mut self, wanted: Option<&str>) -> Result<(), FileError> {
        let survey = Survey::of(Cursor::new(&self.file)).map_err(|error| self.error(error))?;
        let chosen = survey.choose(wanted).map_err(|cause| self.error(cause))?;
        let extracted = temporary_file(&self.name)?;
        let out = BufWriter::with_capacity(BUFFER_BYTES, &extracted);
        let runs = survey.conversations[chosen].extract(Cursor::new(&self.file), out);
        (self.runs, self.file) = (runs.map_err(|error| self.error(error))?, extracted);
        let unread = survey.unread.rest;
        self.capture = Some(Capture { conversations: survey.conversations, chosen, unread });
        Ok(())
    }

    /// How many bytes its frames have.
    pub(crate) fn bytes(&self) -> u64 {
        self.runs.iter().map(|run| run.bytes).sum()
    }

    /// The offset after the run of frames that `offset` is in, or after the last.
    pub(crate) fn end_of_run(&self, offset: u64) -> u64 {
        self.runs_from(offset).first().or(self.runs.last()).map_or(0, FrameRun::end)
    }

    /// Its frames, from the one at `offset` on. A broken one ends its run.
    pub(crate) fn frames(&self, offset: u64) -> Frames<'_> {
        if let Some(stage) = self.unframed {
            return Box::new(std::iter::once(self.as_one_packet(stage)));
        }
        Box::new(self.runs_from(offset).iter().flat_map(move |run| {
            let start = offset.max(run.offset);
            let source = Cursor::new_pos(&self.file, run.position + (start - run.offset));
            RawPackets::new(source.take(run.end() - start), start)
        }))
    }

    /// All of its bytes, taken as a single packet without a frame.
    pub(super) fn as_one_packet(&self, stage: Stage) -> Result<RawPacket, StreamError> {
        let failed = |error: io::Error| StreamError {
            offset: 0,
            kind: StreamErrorKind::Io(error.to_string()),
        };
        Ok(RawPacket { offset: 0, bytes: head(&self.file, self.bytes()).map_err(failed)?, stage })
    }

    /// What there is of the packet at `offset`, if it is one whose fields are read, and the stream
    /// ends inside it.
    pub(crate) fn cut_off_packet(&self, offset: u64) -> Option<RawPacket> {
        if self.capture.is_some() || self.unframed.is_some() {
            return None;
        }
        let read = |most_bytes: usize| {
            let mut bytes = Vec::new();
            let mut rest = Cursor::new_pos(&self.file, offset).take(most_bytes as u64);
            rest.read_to_end(&mut bytes).ok().map(|_| bytes)
        };
        let size = frame_size(&read(MAX_LENGTH_BYTES)?).ok()??;
        let packet = RawPacket { offset, bytes: read(size.total())?, stage: Stage::Play };
        (packet.bytes.len() < size.total() && packet.kind().is_some()).then_some(packet)
    }

    fn runs_from(&self, offset: u64) -> &[FrameRun] {
        &self.runs[self.runs.partition_point(|run| run.end() <= offset)..]
    }

    /// How many bytes the server is known to have sent that are in no whole frame of the capture.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn lost_bytes(&self) -> u64 {
        self.sent_bytes() - self.bytes()
    }

    fn sent_bytes(&self) -> u64 {
        let Some(Capture { conversations, chosen, .. }) = &self.capture else {
            return self.bytes();
        };
        let offsets = &conversations[*chosen].extent.offsets;
        // The file may have grown between the two passes.
        offsets.end.abs_diff(offsets.start).max(self.end_of_run(u64::MAX))
    }

    /// The finding for text that stops in the middle of a byte or a list.
    pub(crate) fn cut_off_text(&self) -> Option<Finding> {
        let message = "The text is cut off, or has lost a digit. Its whole bytes were read.";
        Some(Finding::new(Code::PacketDamaged, message).at(self.place(self.text_cut?)))
    }

    /// One for each place where a capture lacks something.
    pub(crate) fn gaps(&self) -> Vec<Finding> {
        let Some(Capture { conversations, chosen, unread }) = &self.capture else {
            return Vec::new();
        };
        let extent = &conversations[*chosen].extent;
        let advice = if extent.is_cut {
            " It kept only the start of some segments: capture with no snap length."
        } else {
            ""
        };
        let message = format!(
            "The capture lacks part of the connection. The packets there are missing from the \
             counts and from the client's world; decoding goes on at the next whole one.{advice}"
        );
        let gap = |detail| Finding::new(Code::CaptureGap, &message).at(self.place(detail));
        let ends = [0].into_iter().chain(self.runs.iter().map(FrameRun::end));
        let starts = self.runs.iter().map(|run| run.offset).chain([self.sent_bytes()]);
        let mut findings = Vec::new();
        for (index, (from, to)) in ends.zip(starts).enumerate() {
            let lost = count(to - from, "byte");
            if index == 0 && extent.is_late {
                let detail = format!("it starts mid-connection; {lost} lost before a whole packet");
                findings.push(gap(detail));
            } else if from < to {
                findings.push(gap(format!("{lost} lost from byte {from} of the connection")));
            }
        }
        findings.extend(unread.map(|(position, fault)| {
            let detail = format!("at byte {position} of the capture, {fault}");
            if fault == Fault::CutOff {
                return gap(detail);
            }
            let message = "The capture file is damaged, and nothing after this point was read.";
            Finding::new(Code::PacketDamaged, message).at(self.place(detail))
        }));
        findings
    }

    pub(crate) fn error(&self, cause: impl Display) -> FileError {
        FileError::new(&self.name, None, cause)
    }

    pub(crate) fn place(&self, detail: impl Display) -> Place {
        Place::in_file(&self.name).with_detail(detail)
    }
}

/// Refuses a file that starts as some other format does, and names that.
fn check_format(head: &[u8]) -> Result<(), String> {
    let mut unzipped = [0; MAGIC_BYTES];
    if GzDecoder::new(head).read_exact(&mut unzipped).is_ok() && is_capture(&unzipped) {
        return Err("it is a gzipped capture; unpack it first".into());
    }
    if let Some(format) = pcap::other_format(head) {
        return Err(format!(
            "it is a capture in the {format} format; open it in Wireshark and save it as pcapng"
        ));
    }
    match sniff::recognise(head) {
        None | Some("text") => Ok(()),
        Some(format) if format.contains("zip") || format.ends_with("archive") => {
            Err(format!("it is {format}; unpack it, and give the capture or the packets inside"))
        }
        Some(format) => Err(format!("it is {format}")),
    }
}

fn head(file: &File, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    Cursor::new(file).take(most_bytes).read_to_end(&mut head).map(|_| head)
}

fn temporary_file(name: &Path) -> Result<File, FileError> {
    tempfile::tempfile().map_err(|error| {
        let folder = std::env::temp_dir();
        let cause = format!("cannot make a temporary file in {}: {error}", folder.display());
        FileError::new(name, None, cause)
    })
}
