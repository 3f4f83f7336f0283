//! Opening a file of packets.

use std::env;
use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use super::drafts::Drafts;
use crate::capture::Stream;
use crate::store::{PathKind, identify};

/// A stream that can be read more than once. One from a pipe is first copied to a temporary file.
pub struct StreamFile {
    pub stream: Stream,
    _copy: Option<TempPath>,
}

impl StreamFile {
    pub fn open(path: &Path, has_sky: Option<bool>, drafts: &Drafts) -> Result<Self> {
        let mut source: Box<dyn io::Read> = match path.metadata() {
            _ if path == Path::new("-") => Box::new(io::stdin()),
            Ok(metadata) if metadata.is_file() => {
                return Ok(Self { stream: Stream::new(path, has_sky), _copy: None });
            }
            _ => {
                ensure!(
                    !path.is_dir(),
                    "{} is a folder, not a packet stream; `encode -o` makes one",
                    path.display()
                );
                Box::new(File::open(path).with_context(|| path.display().to_string())?)
            }
        };
        let spooled = drafts
            .create(&env::temp_dir())
            .and_then(|(mut file, copy)| io::copy(&mut source, &mut file).map(|_| copy));
        let copy = spooled
            .with_context(|| format!("{}: cannot copy it to a temporary file", path.display()))?;
        Ok(Self {
            stream: Stream { path: copy.to_path_buf(), ..Stream::new(path, has_sky) },
            _copy: Some(copy),
        })
    }
}

/// Whether `path` may hold packets, and not regions.
pub fn is_stream(path: &Path) -> bool {
    matches!(identify(path), Ok((_, PathKind::Other | PathKind::Pipe)))
}
