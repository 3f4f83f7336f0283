//! Reading bytes from text: hex digits with any separators, a dump whose rows start with offsets,
//! or lists of decimal numbers.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::decimal::DecimalLists;
use crate::protocol::{FrameSearch, find_frames};
use crate::support::text::{self, FileError};

/// Besides white space. Arrays and strings of source code have these too.
const SEPARATORS: &[u8] = b":,;-[]{}()\"'";
const MIN_OFFSET_DIGITS: usize = 4;

const ODD_DIGITS: &str = "the number of hex digits is odd";

/// How the text is cut off, if it is.
type Decoded = Result<Option<&'static str>, FileError>;

#[derive(Clone, Copy)]
pub(super) enum TextFormat {
    Plain,
    Dump,
    /// What `hexdump` and `od` print without options: 16-bit words in the machine's byte order.
    WordDump,
    Decimal,
}

impl TextFormat {
    /// `None` unless `head`, the start of a file, is text.
    pub fn of(head: &[u8]) -> Option<Self> {
        let mut decoded = Vec::new();
        decoder(head).read_to_end(&mut decoded).ok()?;
        let text = String::from_utf8_lossy(&decoded);
        // The head may end inside a character.
        let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text);
        // A log may have colours, and text in any code page. Packets always have zeros.
        if !text.contains('\0') && DecimalLists::are_in(text) {
            return Some(Self::Decimal);
        }
        let is_binary =
            |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
        // A kick with nothing before it is a stream, and all text.
        if text.is_empty()
            || text.contains(is_binary)
            || find_frames(head, true) == FrameSearch::Found(0)
        {
            return None;
        }
        let first = text.lines().find(|line| !is_decoration(line)).unwrap_or_default();
        if starts_dump(first) {
            Some(Self::Dump)
        } else if starts_word_dump(first) {
            Some(Self::WordDump)
        } else {
            Some(Self::Plain)
        }
    }

    /// Says how the text stops in the middle, if it does. `path` is only for messages.
    pub fn decode(self, path: &Path, source: impl Read, out: impl Write) -> Decoded {
        match self {
            Self::Plain => decode_plain(path, source, out),
            Self::Dump => decode_dump(path, source, out).map(|()| None),
            Self::Decimal => decode_decimal(path, source, out),
            Self::WordDump => {
                let cause = "it is the output of plain `hexdump` or `od`, which swaps each pair of \
                             bytes; make it with `hexdump -Cv` or `xxd`";
                Err(FileError::new(path, None, cause))
            }
        }
    }
}

fn decoder(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// It goes byte by byte, since one line may hold all of a long stream.
fn decode_plain(path: &Path, source: impl Read, mut out: impl Write) -> Decoded {
    let failed = |error: io::Error| FileError::new(path, None, error);
    let (mut digits, mut line) = (Digits::default(), 1);
    for byte in BufReader::new(decoder(source)).bytes().chain([Ok(b' ')]) {
        let byte = byte.map_err(failed)?;
        let value = digits.push(byte).map_err(|cause| FileError::new(path, Some(line), cause))?;
        if let Some(value) = value {
            out.write_all(&[value]).map_err(failed)?;
        }
        line += usize::from(byte == b'\n');
    }
    out.flush().map_err(failed)?;
    Ok(digits.high.map(|_| ODD_DIGITS))
}

#[derive(Default)]
struct Digits {
    /// The first digit of a byte.
    high: Option<u8>,
    /// Whether `0x` or `\x` came just before that, so that it may be the only one.
    has_prefix: bool,
    is_escaped: bool,
}

impl Digits {
    /// Returns the byte that `next` completes.
    fn push(&mut self, next: u8) -> Result<Option<u8>, String> {
        let is_escaped = std::mem::replace(&mut self.is_escaped, next == b'\\');
        if let Some(digit) = char::from(next).to_digit(16) {
            let byte = self.high.take().map(|high| high << 4 | digit as u8);
            match byte {
                Some(_) => self.has_prefix = false,
                None => self.high = Some(digit as u8),
            }
            return Ok(byte);
        }
        if next.eq_ignore_ascii_case(&b'x') && (is_escaped || self.high == Some(0)) {
            (self.high, self.has_prefix) = (None, true);
            return Ok(None);
        }
        let is_space = next.is_ascii_whitespace();
        if !is_space && next != b'\\' && !SEPARATORS.contains(&next) {
            let shown = next.escape_ascii();
            return Err(format!(
                "this is text, but `{shown}` is not a hex digit; keep only the bytes"
            ));
        }
        match (self.high, std::mem::take(&mut self.has_prefix)) {
            (Some(_), false) if !is_space => Err(ODD_DIGITS.into()),
            (Some(_), true) => Ok(self.high.take()),
            _ => Ok(None),
        }
    }
}

fn decode_dump(path: &Path, source: impl Read, mut out: impl Write) -> Result<(), FileError> {
    let mut written_bytes = 0;
    text::for_each_line(path, source, |_, line| {
        if is_decoration(line) {
            return Ok(());
        }
        if line.trim() == "*" {
            return Err("the dump leaves out repeated rows; make it with `-v`".into());
        }
        let (offset, rest) = split_offset(line).ok_or("a row of the dump has no offset")?;
        if u64::from_str_radix(offset, 16) != Ok(written_bytes) {
            return Err(format!(
                "the row's offset should be {written_bytes:#x}; a dump must be whole, and of one \
                 direction"
            ));
        }
        let bytes = row_bytes(rest);
        written_bytes += bytes.len() as u64;
        out.write_all(&bytes).map_err(|error| error.to_string())
    })?;
    out.flush().map_err(|error| FileError::new(path, None, error))
}

fn decode_decimal(path: &Path, source: impl Read, mut out: impl Write) -> Decoded {
    let mut lists = DecimalLists::default();
    text::for_each_line(path, source, |_, line| {
        out.write_all(&lists.read_line(line)?).map_err(|error| error.to_string())
    })?;
    let unclosed = lists.finish();
    let written = out.write_all(unclosed.as_deref().unwrap_or_default()).and_then(|()| out.flush());
    written.map_err(|error| FileError::new(path, None, error))?;
    Ok(unclosed.map(|_| "the last list of bytes is cut off before its `]`"))
}

/// A blank line, or the frame and the column numbers that Netty's logger draws.
fn is_decoration(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with("+-") || line.starts_with("|  0  1  2")
}

/// A payload may start with zeros too, but then in groups as wide as the others.
fn starts_dump(line: &str) -> bool {
    split_offset(line).is_some_and(|(offset, rest)| {
        let first = rest.split_whitespace().next().unwrap_or_default();
        offset.bytes().all(|digit| digit == b'0')
            && (matches!(first, ":" | "|") || first.len() == 2)
            && !row_bytes(rest).is_empty()
    })
}

/// Those tools print offsets of seven digits, which no whole number of bytes has.
fn starts_word_dump(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next() == Some("0000000") && words.next().is_some_and(|word| matches!(word.len(), 4 | 6))
}

fn split_offset(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start().trim_start_matches('|');
    let line = line.strip_prefix("0x").unwrap_or(line);
    let digits = line.bytes().take_while(u8::is_ascii_hexdigit).count();
    if digits >= MIN_OFFSET_DIGITS { Some(line.split_at(digits)) } else { None }
}

/// Stops before the column of characters, which may look like hex. A tab or two spaces come before
/// that column, but two spaces also split a row of sixteen single bytes in the middle.
fn row_bytes(row: &str) -> Vec<u8> {
    let (mut bytes, mut groups, mut spaces) = (Vec::new(), 0, 0);
    let row = row.trim_start_matches([':', '|']).trim_start();
    for word in row.split('\t').take(1).flat_map(|digits| digits.split(' ')) {
        if word.is_empty() {
            spaces += 1;
            continue;
        }
        let is_middle = spaces == 1 && groups == 8 && bytes.len() == 8;
        match hex::decode(word) {
            Ok(group) if spaces == 0 || is_middle => bytes.extend(group),
            _ => break,
        }
        (groups, spaces) = (groups + 1, 0);
    }
    bytes
}
