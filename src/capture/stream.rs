//! A file of packets, and the settings that fit it.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::finding::{Code, Finding, Place};
use crate::payload::{Profile, Registry};
use crate::protocol::{PacketDecoder, RawPackets, StreamError, StreamErrorKind};
use crate::support::FileError;

/// The profile is judged on the stream up to this many packets with chunks.
const SAMPLED_CHUNK_PACKETS: usize = 16;

/// A file of packets. It is read more than once, so it cannot be a pipe.
#[derive(Clone, Debug)]
pub struct Stream {
    pub path: PathBuf,
    /// What to call it in messages.
    pub name: PathBuf,
    /// Whether its S21 packets have sky light; `None` to infer it.
    pub has_sky: Option<bool>,
}

impl Stream {
    pub fn new(path: &Path, has_sky: Option<bool>) -> Self {
        Self { path: path.to_owned(), name: path.to_owned(), has_sky }
    }

    /// The built-in profile with the fewest errors at the start of the stream.
    pub fn detect_profile(&self) -> Result<&'static Profile, FileError> {
        Ok(self.best_profile()?.1)
    }

    pub(crate) fn frames(&self, offset: u64) -> Result<RawPackets<File>, FileError> {
        let open = || {
            File::open(&self.path)
                .and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file))
        };
        Ok(RawPackets::new(open().map_err(|error| self.error(error))?, offset))
    }

    fn best_profile(&self) -> Result<(usize, &'static Profile), FileError> {
        let mut best = (usize::MAX, Registry::foundation().profile());
        for &profile in Profile::all() {
            let errors = self.sample_errors(&Registry::new(profile), None)?;
            if errors < best.0 {
                best = (errors, profile);
            }
        }
        Ok(best)
    }

    fn sample_errors(
        &self,
        registry: &Registry,
        has_sky: Option<bool>,
    ) -> Result<usize, FileError> {
        let mut decoder = PacketDecoder::new(registry, has_sky);
        let packets =
            self.frames(0)?.map_while(Result::ok).map(|frame| decoder.decode(&frame, None));
        let telling = packets.filter(|packet| {
            packet.as_ref().is_ok_and(|packet| !packet.payloads().is_empty()) || packet.is_err()
        });
        Ok(telling.take(SAMPLED_CHUNK_PACKETS).filter(Result::is_err).count())
    }

    /// Refuses a stream that other settings read far better, and names those.
    pub(crate) fn check_settings(&self, registry: &Registry) -> Result<(), FileError> {
        let errors = self.sample_errors(registry, self.has_sky)?;
        if errors == 0 {
            return Ok(());
        }
        if let Some(has_sky) = self.has_sky
            && 2 * self.sample_errors(registry, None)? < errors
        {
            let (has, flag) = if has_sky { ("no", "--sky") } else { ("a", "--no-sky") };
            return Err(self.error(format_args!("its chunks have {has} sky; leave out {flag}")));
        }
        match self.best_profile()? {
            (fewest, profile) if 2 * fewest < errors => Err(self.error(format_args!(
                "it does not fit the {} profile{}, but it fits {2}: use `--profile {2}`",
                registry.profile().name(),
                if registry.declared.is_empty() { "" } else { " with the registry's handlers" },
                profile.name()
            ))),
            _ => Ok(()),
        }
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> FileError {
        FileError::new(&self.name, None, cause)
    }

    pub(crate) fn finding(&self, error: &StreamError) -> Finding {
        let message = match error.kind {
            StreamErrorKind::Io(_) | StreamErrorKind::Frame(_) => {
                "The stream's framing is broken, so nothing after this point was read. It must hold whole, \
                 unencrypted 1.7.10 packets and nothing else."
            }
            _ => "A packet cannot be decoded, and was skipped.",
        };
        Finding::new(Code::PacketDamaged, message).at(Place::in_file(&self.name).with_detail(error))
    }
}
