//! Text files as people save them: UTF-8 or UTF-16 with a byte-order mark, with any line ends.
//!
//! Configs, registry files and golden files are all read here.

use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most that a config or registry file, or one line of any file, may hold.
const MAX_BYTES: usize = 16 << 20;

/// A config, registry or golden file cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line at fault, from 1, if there is one.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, line: Option<usize>, cause: impl Display) -> Self {
        Self { path: path.to_owned(), line, cause: cause.to_string() }
    }
}

impl Display for FileError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

pub(crate) fn open(path: &Path) -> Result<File, FileError> {
    File::open(path).map_err(|error| FileError::new(path, None, error))
}

/// The whole of a config or registry file, with every line ended by `\n`.
pub(crate) fn read(path: &Path, source: impl Read) -> Result<String, FileError> {
    let mut bytes = Vec::new();
    let read = source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| FileError::new(path, None, error))? > MAX_BYTES {
        return Err(FileError::new(path, None, "the file is larger than the limit of 16 MiB"));
    }
    let mut text = String::new();
    for_each_line(path, &bytes[..], |_, line| {
        text.extend([line, "\n"]);
        Ok(())
    })?;
    Ok(text)
}

/// Calls `each` with every line and its number; the cause that it returns is blamed on that line.
///
/// Bytes that are not UTF-8 become U+FFFD, as in Java, so a comment in an old code page is fine.
pub(crate) fn for_each_line(
    path: &Path,
    source: impl Read,
    mut each: impl FnMut(usize, &str) -> Result<(), String>,
) -> Result<(), FileError> {
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut reader = BufReader::new(decoder);
    let mut bytes = Vec::new();
    for number in 1.. {
        if !next_line(&mut reader, &mut bytes).map_err(|error| FileError::new(path, None, error))? {
            break;
        }
        let outcome = if bytes.contains(&0) {
            Err("the file is binary, or UTF-16 without a byte-order mark; save it as UTF-8".into())
        } else if bytes.len() > MAX_BYTES {
            Err("the line is longer than the limit of 16 MiB".into())
        } else {
            each(number, &String::from_utf8_lossy(&bytes))
        };
        outcome.map_err(|cause| FileError::new(path, Some(number), cause))?;
    }
    Ok(())
}

/// Reads up to LF, CRLF or CR, or until `line` has passed the limit. False at the end of the file.
fn next_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    while line.len() <= MAX_BYTES {
        let buffer = reader.fill_buf()?;
        let Some(end) = buffer.iter().position(|&byte| byte == b'\n' || byte == b'\r') else {
            let len = buffer.len();
            if len == 0 {
                break;
            }
            line.extend_from_slice(buffer);
            reader.consume(len);
            continue;
        };
        let is_return = buffer[end] == b'\r';
        line.extend_from_slice(&buffer[..end]);
        reader.consume(end + 1);
        if is_return && reader.fill_buf()?.first() == Some(&b'\n') {
            reader.consume(1);
        }
        return Ok(true);
    }
    Ok(!line.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        let utf16 = Vec::from_iter("\u{feff}é\r\n\r\nb".encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in ["é\n\nb\n".as_bytes(), "\u{feff}é\r\rb".as_bytes(), &utf16] {
            assert_eq!(read(Path::new("a"), bytes).unwrap(), "é\n\nb\n");
        }
        assert_eq!(read(Path::new("a"), &b"a\nb\0"[..]).unwrap_err().line, Some(2));
    }
}
