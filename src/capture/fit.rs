//! Which settings fit a stream, going by its first packets.

use super::Stream;
use crate::payload::envelope::MAX_FRAME_BYTES;
use crate::payload::{Profile, Registry};
use crate::protocol::{
    Connection, CutOffPacket, PacketDecoder, PacketKind, RawPacket, Stage, StreamErrorKind,
};

/// The sample ends with this many packets of chunks, or this many bytes.
const SAMPLED_CHUNK_PACKETS: usize = 16;
const SAMPLED_BYTES: usize = 8 << 20;
/// It takes no more S22, S23 and unloads than this.
const SAMPLED_BLOCK_PACKETS: usize = 64;

/// Other settings read a stream far better.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum WrongSettings {
    /// `given` is what the caller said about the sky.
    #[error("its chunks have {} sky", if *given { "no" } else { "a" })]
    Sky { given: bool },
    #[error(
        "it does not fit the {given} profile{}, but it fits {fitting}",
        if *is_customised { " with the registry's handlers" } else { "" }
    )]
    Profile { given: &'static str, is_customised: bool, fitting: &'static str },
}

/// The first packets whose layout depends on the profile.
struct Sample {
    frames: Vec<RawPacket>,
    /// What the server's mod list points to, or the default profile if there is no list.
    announced: &'static Profile,
}

/// The lower, the better a registry fits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    errors: usize,
    /// Handlers that only the packets or only the registry have.
    unmatched: usize,
}

impl Stream {
    /// The built-in profile that reads its start best. Of several, the one that its mods point to.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn detect_profile(&self) -> &'static Profile {
        let sample = Sample::of(self);
        let (score, profile) = sample.best_profile();
        if score.errors < sample.frames.len() {
            return profile;
        }
        // No whole packet decodes, which leaves the start of one that is cut off.
        let first = self.cut_off_packet(0).or(sample.frames.into_iter().next());
        first.and_then(|frame| profile_of_cut_off(&frame)).unwrap_or(profile)
    }

    /// The kind of packet that all of its bytes would be the body of, with `registry` or in any
    /// built-in profile.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn fitting_body(&self, registry: &Registry) -> Option<PacketKind> {
        let is_payload = matches!(self.unframed, Some(Stage::Payload(_)));
        if self.capture.is_some() || is_payload || self.bytes() > MAX_FRAME_BYTES as u64 {
            return None;
        }
        let built_in = Vec::from_iter(Profile::all().iter().map(|profile| Registry::new(profile)));
        for kind in PacketKind::BODIES {
            if self.unframed == Some(Stage::Body(kind)) {
                continue;
            }
            let body = self.as_one_packet(Stage::Body(kind)).ok()?;
            for registry in built_in.iter().chain([registry]) {
                let mut decoder = PacketDecoder::new(registry, None);
                if Connection::default().read(&mut decoder, &body, None).is_ok() {
                    return Some(kind);
                }
            }
        }
        let fits_cut_off = |kind| {
            let body = self.as_one_packet(Stage::Body(kind));
            body.is_ok_and(|body| profile_of_cut_off(&body).is_some())
        };
        if self.unframed.is_some() {
            return None;
        }
        [PacketKind::S21, PacketKind::S26].into_iter().find(|&kind| fits_cut_off(kind))
    }

    pub(crate) fn check_settings(&self, registry: &Registry) -> Result<(), WrongSettings> {
        let sample = Sample::of(self);
        let errors = sample.score(registry, self.has_sky).errors;
        if errors == 0 {
            return Ok(());
        }
        if let Some(given) = self.has_sky
            && 2 * sample.score(registry, None).errors < errors
        {
            return Err(WrongSettings::Sky { given });
        }
        match sample.best_profile() {
            (best, profile) if 2 * best.errors < errors => Err(WrongSettings::Profile {
                given: registry.profile().name(),
                is_customised: registry.is_customised(),
                fitting: profile.name(),
            }),
            _ => Ok(()),
        }
    }
}

/// The first built-in profile that reads what there is of a packet, with the fewest unknown slices.
fn profile_of_cut_off(frame: &RawPacket) -> Option<&'static Profile> {
    let read = |&profile: &&'static Profile| {
        let packet = CutOffPacket::read(&Registry::new(profile), frame, None)?;
        packet.fits.then_some((profile, packet.unknown_slices))
    };
    let best = Profile::all().iter().filter_map(read).min_by_key(|&(_, unknown)| unknown);
    best.map(|(profile, _)| profile)
}

impl Sample {
    fn of(stream: &Stream) -> Self {
        let any_registry = Registry::foundation();
        let mut decoder = PacketDecoder::new(&any_registry, None);
        let (mut connection, mut frames) = (Connection::default(), Vec::new());
        let (mut of_chunks, mut of_blocks, mut bytes) = (0, 0, 0);
        for frame in stream.frames(0).flatten() {
            match frame.kind() {
                Some(PacketKind::S3F) if frames.is_empty() => {
                    // What is wrong with it is for the replay to report.
                    let _ = connection.read(&mut decoder, &frame, None);
                    continue;
                }
                Some(PacketKind::S21 | PacketKind::S26) if !frame.is_unload() => of_chunks += 1,
                Some(kind) if kind.has_blocks() && of_blocks < SAMPLED_BLOCK_PACKETS => {
                    of_blocks += 1
                }
                None if matches!(frame.stage, Stage::Payload(_)) => of_chunks += 1,
                _ => continue,
            }
            bytes += frame.bytes.len();
            frames.push(frame);
            if of_chunks == SAMPLED_CHUNK_PACKETS || bytes >= SAMPLED_BYTES {
                break;
            }
        }
        let mods = &connection.mods;
        let announced =
            if mods.is_empty() { any_registry.profile() } else { Profile::of_mods(mods) };
        Self { frames, announced }
    }

    fn best_profile(&self) -> (Score, &'static Profile) {
        let scored = |profile| (self.score(&Registry::new(profile), None), profile);
        let mut best = scored(self.announced);
        for profile in Profile::all() {
            let other = scored(profile);
            if other.0 < best.0 {
                best = other;
            }
        }
        best
    }

    fn score(&self, registry: &Registry, has_sky: Option<bool>) -> Score {
        let (mut decoder, mut score) = (PacketDecoder::new(registry, has_sky), Score::default());
        let id_handler = registry.profile().id_handler();
        for frame in &self.frames {
            match decoder.decode(frame, None) {
                Ok(decoded) if !decoded.unmatched.absent.iter().any(|name| name == id_handler) => {
                    score.unmatched += decoded.unmatched.len();
                }
                // Its payloads do fit this profile.
                Err(error) if matches!(error.kind, StreamErrorKind::WrongSkyFlag(_)) => {
                    score.unmatched += 1;
                }
                _ => score.errors += 1,
            }
        }
        score
    }
}
